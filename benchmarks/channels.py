"""The test error of the best K channels, beside release 0.1's and abess's."""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import nirclf
from benchmarks.harness import print_heading, print_row
from benchmarks.sets import RealSet, channels, real_sets, run_command

METHODS = ["nirclf", "0.1", "abess"]
ABESS_RIDGES = [0, 1e-5, 1e-3, 1e-1]  # it chooses among them on five folds


def ours(real: RealSet, budget: int) -> float:
    result = nirclf.evaluate(real.train, test=real.test, max_features=budget, **real.options)
    return real.figure(result.to_dict()["runs"][0])


def released(real: RealSet, budget: int, command: Path) -> float:
    # On its usual hundred splits, a set of twenty classes would take most of an hour.
    document = run_command([command, "evaluate"], real, "--max-features", budget, "--folds", 10)
    return real.figure(document["runs"][0])


def with_abess(real: RealSet, budget: int) -> float:
    import abess

    x, x_test, truth = channels(real.train), channels(real.test), real.test["label"].to_numpy()
    varies = x.std(axis=0) > 0
    x, x_test = (
        (part[:, varies] - x.mean(axis=0)[varies]) / x.std(axis=0)[varies] for part in (x, x_test)
    )
    settings = {"support_size": [budget], "alpha": ABESS_RIDGES, "cv": 5}
    if not real.has_classes:
        model = abess.LinearRegression(**settings).fit(x, real.train["label"].to_numpy())
        return float(np.sqrt(np.mean((model.predict(x_test) - truth) ** 2)))
    classes, codes = np.unique(real.train["label"], return_inverse=True)
    kind = abess.LogisticRegression if len(classes) == 2 else abess.MultinomialRegression
    called = kind(**settings).fit(x, codes).predict(x_test).astype(int)
    return 100 * float(np.mean(classes[called] != truth))


def main(options: argparse.Namespace) -> None:
    warnings.simplefilter("ignore")
    print_heading("Set", "K", *METHODS, *(f"{method}, s" for method in METHODS))
    rows = []
    for real in real_sets(options.sets, options.only):
        for budget in (3, 6) if real.train["label"].nunique() > 1 else ():
            figures, seconds = [], []
            for method, *more in ((ours,), (released, options.old), (with_abess,)):
                start = time.perf_counter()
                figures.append(method(real, budget, *more))
                seconds.append(time.perf_counter() - start)
            print_row(real.name, budget, *(f"{one:.3g}" for one in (*figures, *seconds)))
            rows.append((real.has_classes, budget, *figures))
    table = pd.DataFrame(rows, columns=["has_classes", "K", *METHODS]).set_index("K")
    classes, amounts = (table.loc[table.has_classes == kind, METHODS] for kind in (True, False))
    print("\nMean test error on classes, %\n", classes.groupby("K").mean().round(2))
    ratios = np.log(amounts.div(amounts["0.1"], axis=0)).groupby("K").mean()
    print("\nRMSEP over 0.1's, geometric mean\n", np.exp(ratios).round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+", help="folders of NAME/train.csv.gz")
    parser.add_argument("--old", type=Path, required=True, help="release 0.1's nirclf command")
    parser.add_argument("--only", action="append", help="a set to run")
    main(parser.parse_args())
