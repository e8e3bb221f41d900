"""Race glmnet on the tablets study: 100 random splits by 100 lambdas.

usage: python -m benchmarks.study [FILE.RData]     (without a file: 195 of the demo's tablets)
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import nirclf
from benchmarks.harness import (
    NIRCLF,
    PENALTIES,
    exchange,
    glmnet,
    print_heading,
    print_row,
    run,
    seconds,
)
from nirclf.options.data import DataOptions
from nirclf.read.load import load
from tests.independent import kkt_residuals

LAMBDAS = np.linspace(0.15, 0.005, 100)
PROTOCOL = Path(__file__).parent.parent / "configs" / "study.toml"


def main(file: Path | None) -> None:
    loaded = load(DataOptions(data=file, demo=file is None))
    train, test = loaded.train if file else loaded.train.take(np.arange(195)), loaded.test
    x, y, rng = np.ascontiguousarray(train.x), train.y, np.random.default_rng(0)
    held_out = np.array([rng.permutation(len(y))[: int(0.3 * len(y))] for _ in range(100)])
    arrays = {"x": x, "y": y, "x_test": test.x, "y_test": test.y}
    curve = partial(nirclf.validation_curve, x, y, held_out, lambdas=LAMBDAS)
    curve()

    print_heading("Work", "glmnet, s", "nirclf, s", "Ratio", "glmnet's KKT", "nirclf's KKT")
    with exchange(**arrays, held_out=held_out.T, lambdas=LAMBDAS) as folder:
        for name, ratio in PENALTIES.items():
            glmnet("splits", "binomial", ratio, folder)
            theirs, ours = (
                np.fromfile(folder / "seconds")[0],
                seconds(partial(curve, l1_ratio=ratio)),
            )
            fits = np.fromfile(folder / "coefficients").reshape(len(held_out), len(LAMBDAS), -1)
            worst = np.max(
                [
                    _residuals(x, y, held, ratio, fit)
                    for held, fit in zip(held_out, fits, strict=True)
                ],
                axis=0,
            )
            print_row(
                f"Core, {name}",
                f"{theirs:.2f}",
                f"{ours:.3f}",
                f"{theirs / ours:.1f}",
                *(f"{kkt:.0e}" for kkt in worst),
            )

        source = [file]
        if file is None:
            source = [folder / "train.csv", "--test", folder / "test.csv"]
            for rows, path in ((train, source[0]), (test, source[2])):
                pd.DataFrame(rows.x, columns=rows.columns.names).assign(y=rows.codes).to_csv(
                    path, index=False
                )
        command = [*NIRCLF, "evaluate", *source, "--config", PROTOCOL]
        script = seconds(partial(glmnet, "script", "binomial", "1,0", folder))
        first = seconds(partial(run, command, NUMBA_CACHE_DIR=str(folder / "cache")), budget=1e-9)
        for name, ours in (
            ("Command, L1 and L2", seconds(partial(run, command), 6)),
            ("Its first run", first),
        ):
            print_row(name, f"{script:.2f}", f"{ours:.2f}", f"{script / ours:.1f}", "", "")

    print_heading("Core", "One thread, s", "Two threads, s", "Ratio")
    for name, ratio in PENALTIES.items():
        one, two = (seconds(partial(curve, l1_ratio=ratio, jobs=jobs)) for jobs in (1, 2))
        print_row(name, f"{one:.3f}", f"{two:.3f}", f"{one / two:.2f}")


def _residuals(
    x: np.ndarray, y: np.ndarray, held: np.ndarray, ratio: float, theirs: np.ndarray
) -> list[float]:
    x, y = np.delete(x, held, axis=0), np.delete(y, held)
    path = nirclf.fit_path(x, y, l1_ratio=ratio, lambdas=LAMBDAS)
    fits = (theirs[:, 0], theirs[:, 1:]), (path.intercepts, path.coefficients)
    return [(kkt_residuals(x, y, "binomial", ratio, LAMBDAS, *fit) / LAMBDAS).max() for fit in fits]


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
