"""Race one path and a 10-fold curve on many shapes of data, on glmnet's own lambdas."""

import argparse
import multiprocessing
import subprocess
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import nirclf
from benchmarks.harness import PENALTIES, exchange, glmnet, print_heading, print_row, seconds
from tests.independent import kkt_residuals
from tests.samples import library, problem, sparse_problem

EVERY, LASSO = list(PENALTIES), ["lasso"]
# rows, columns, family, correlation of neighbours, classes; and the penalties
SHAPES = {
    "wide": ((200, 20_000, "binomial"), EVERY),
    "smooth": ((300, 1000, "binomial", 0.99), EVERY),
    "tall": ((50_000, 50, "binomial"), EVERY),
    "square": ((2000, 2000, "binomial"), LASSO),
    "four classes": ((300, 1000, "multinomial"), EVERY),
    "gaussian square": ((1000, 1000, "gaussian", 0.5), LASSO),
    "ten classes": ((500, 500, "multinomial", 0.5, 10), EVERY),
    "gaussian tall": ((40_000, 100, "gaussian"), LASSO),
    "gaussian wide": ((200, 20_000, "gaussian"), LASSO),
}
MORE_SHAPES = {
    "just wide": ((500, 650, "binomial", 0.5), EVERY),
    "just tall": ((650, 500, "binomial", 0.5), EVERY),
    "middling": ((5000, 300, "binomial", 0.5), EVERY),
    "four classes, tall": ((10_000, 50, "multinomial"), EVERY),
    "tall x 10": ((500_000, 50, "binomial"), LASSO),
    "wide x 10": ((200, 200_000, "binomial"), LASSO),
    "smooth, rows x 10": ((3000, 1000, "binomial", 0.99), LASSO),
    "smooth, columns x 10": ((300, 10_000, "binomial", 0.99), LASSO),
}
# How each is made from a seed, its family and its penalties. They race glmnet alone.
LARGE_SHAPES = {
    "50 materials": (partial(library, 50), "multinomial", EVERY),
    "100 materials": (partial(library, 100), "multinomial", EVERY),
    "sparse": (partial(sparse_problem, 50_000, 20_000, 0.002, "gaussian"), "gaussian", LASSO),
    "sparse classes": (partial(sparse_problem, 50_000, 20_000, 0.002), "binomial", LASSO),
}
PEER_SECONDS = 20
OUR_SECONDS = 90  # for a large shape's path


def problems(
    options: argparse.Namespace,
) -> Iterator[tuple[str, np.ndarray, np.ndarray, str, list[str]]]:
    for name, (shape, penalties) in (MORE_SHAPES if options.more else SHAPES).items():
        if name in (options.only or [name]):
            yield name, *problem(*shape, seed=options.seed), shape[2], penalties
    for name, (make, family, penalties) in () if options.more else LARGE_SHAPES.items():
        if name in (options.only or [name]):
            yield name, *make(seed=options.seed), family, penalties
    for file in sorted(options.sets.glob("*/train.csv.gz")) if options.sets else ():
        table = pd.read_csv(file)
        y = 1.0 * pd.factorize(table.pop("label"))[0]
        yield (
            file.parent.name,
            table.to_numpy(),
            y,
            "multinomial" if y.max() > 1 else "binomial",
            LASSO,
        )


@cache
def peer_python(name: str) -> Path | None:
    home = Path(sys.prefix) / "peers" / name
    python = home / "bin" / "python"
    steps = [sys.executable, "-m", "venv", home], [python, "-m", "pip", "install", name]
    failed = any(
        subprocess.run(step, capture_output=True, check=False).returncode for step in steps
    )
    return None if failed else python


def race_peer(
    name: str, family: str, ratio: float, folder: Path, ours: float, worst: partial
) -> str:
    if name == "adelie" and family == "multinomial":
        return "other objective"
    if peer_python(name) is None:
        return "will not install"
    command = [
        peer_python(name),
        Path(__file__).with_name("peer.py"),
        name,
        family,
        str(ratio),
        folder,
    ]
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=PEER_SECONDS)
    except subprocess.TimeoutExpired:
        return f"over {PEER_SECONDS} s"
    except subprocess.CalledProcessError:
        return "fails"
    theirs, *fit = np.load(folder / "peer.npz").values()
    return f"{theirs / ours:.1f} ({worst(*fit)})"


def worst_residual(
    x: np.ndarray, y: np.ndarray, family: str, ratio: float, lambdas: np.ndarray, *fit: np.ndarray
) -> str:
    lambdas = lambdas[: len(fit[0])]
    return f"{(kkt_residuals(x, y, family, ratio, lambdas, *fit) / lambdas).max():.0e}"


def finishes(work: partial) -> bool:
    """Tried in a process of its own, which can be stopped."""
    trial = multiprocessing.get_context("fork").Process(target=work)
    trial.start()
    trial.join(OUR_SECONDS)
    is_done = not trial.is_alive()
    trial.kill()
    return is_done


def main(options: argparse.Namespace) -> None:
    peers = [] if options.no_peers else ["scikit-learn", "adelie"]
    nirclf.fit_path(*problem(20, 5))
    print_heading("Shape", "Penalty", "Path, s (KKT)", "glmnet", *peers, "10 folds, s", "cv.glmnet")
    for name, x, y, family, penalties in problems(options):
        folds = np.empty(len(y), int)
        folds[np.lexsort((np.random.default_rng(0).random(len(y)), y))] = np.arange(len(y)) % 10
        held_out = [np.flatnonzero(folds == k) for k in range(10)]
        for penalty in (one for one in penalties if one in (options.penalty or penalties)):
            ratio = PENALTIES[penalty]
            with exchange(x=x, y=y, folds=folds) as folder:
                glmnet("path", family, ratio, folder)
                lambdas, theirs = (
                    np.fromfile(folder / "lambdas"),
                    np.fromfile(folder / "seconds")[0],
                )
                worst = partial(worst_residual, x, y, family, ratio, lambdas)
                fit = (
                    np.fromfile(folder / "coefficients")
                    .reshape(-1, len(lambdas), 1 + x.shape[1])
                    .swapaxes(0, 1)
                )
                fit_path = partial(nirclf.fit_path, x, y, family, ratio, lambdas)
                if sparse.issparse(x) and not finishes(fit_path):
                    print_row(name, penalty, f"over {OUR_SECONDS}", f"glmnet: {theirs:.3g} s")
                    continue
                ours, path = seconds(fit_path), fit_path()
                cells = [
                    f"{ours:.3g} ({worst(path.intercepts, path.coefficients)})",
                    f"{theirs / ours:.1f} ({worst(fit[..., 0], fit[..., 1:])})",
                    *(
                        ""
                        if name in LARGE_SHAPES
                        else race_peer(peer, family, ratio, folder, ours, worst)
                        for peer in peers
                    ),
                ]
                if not options.no_folds:
                    glmnet("folds", family, ratio, folder)
                    ours = seconds(
                        partial(nirclf.validation_curve, x, y, held_out, family, ratio, lambdas)
                    )
                    cells += [f"{ours:.3g}", f"{np.fromfile(folder / 'seconds')[0] / ours:.1f}"]
            print_row(f"{name}, {len(y):,} x {x.shape[1]:,}", penalty, *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sets", type=Path, help="a folder of NAME/train.csv.gz, with a label column"
    )
    parser.add_argument(
        "--more", action="store_true", help="the sizes between and beyond the usual"
    )
    parser.add_argument("--only", action="append", help="a shape's name")
    parser.add_argument("--no-peers", action="store_true", help="race glmnet alone")
    parser.add_argument("--penalty", action="append", choices=EVERY, help="one to race")
    parser.add_argument("--no-folds", action="store_true", help="race one path alone")
    parser.add_argument("--seed", type=int, default=1)
    main(parser.parse_args())
