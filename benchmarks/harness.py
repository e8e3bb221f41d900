"""Timing, and running glmnet."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy import sparse

NIRCLF = [sys.executable, "-m", "nirclf"]
PENALTIES = {"lasso": 1.0, "ridge": 0.0, "enet": 0.5}


def seconds(work: Callable[[], object], budget: float = 3.0) -> float:
    """The best of up to five runs."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run(command: Sequence[object], **environment: str) -> bytes:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, env=os.environ | environment, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr.decode()}")
    return done.stdout


def peak_megabytes(command: Sequence[object]) -> float:
    # Through a small parent, since a child's peak starts from its parent's size.
    probe = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(run([sys.executable, "-c", probe, *command])) / (
        2**20 if sys.platform == "darwin" else 2**10
    )


@contextmanager
def exchange(**arrays: np.ndarray) -> Iterator[Path]:
    """A folder with these arrays as column-major doubles."""
    if sparse.issparse(x := arrays.get("x")):
        arrays |= {"x": x.data, "rows": x.indices, "starts": x.indptr}
    with tempfile.TemporaryDirectory() as folder:
        for name, values in arrays.items():
            np.asarray(values, float).T.tofile(Path(folder) / name)
        yield Path(folder)


def rscript() -> str:
    return shutil.which("Rscript") or sys.exit(
        "The benchmark needs R and glmnet: apt-get install r-cran-glmnet"
    )


def glmnet(race: str, family: str, alphas: object, folder: Path) -> None:
    run([rscript(), Path(__file__).with_name("glmnet.R"), race, family, alphas, folder])


def print_heading(*columns: str) -> None:
    print(f"\n{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
