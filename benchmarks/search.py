"""The default search's test error beside cv.glmnet's and the PLS-DA baseline's."""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.model_selection import train_test_split

from benchmarks.harness import NIRCLF, exchange, glmnet, print_heading, print_row, run

METHODS = ["search", "cv.glmnet", "PLS-DA"]


def splits(
    folder: Path, options: argparse.Namespace
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame, int]]:
    train, test = (pd.read_csv(folder / f"{part}.csv.gz") for part in ("train", "test"))
    pooled = pd.concat([train, test])
    pooled = pooled[~pooled.drop(columns="label").duplicated()]
    share = len(test) / (len(train) + len(test))
    for seed in range(3 if options.published else 10):
        fresh = train_test_split(pooled, test_size=share, stratify=pooled.label, random_state=seed)
        yield *((train, test) if options.published else fresh), seed


def errors(train: pd.DataFrame, test: pd.DataFrame, seed: int) -> list[float]:
    """Each method's test error in percent, then the search's seconds."""
    classes = np.unique(train.label)
    x, x_test = (part.drop(columns="label").to_numpy() for part in (train, test))
    with exchange(x=x, y=np.searchsorted(classes, train.label), x_test=x_test) as folder:
        glmnet("labels", "multinomial" if len(classes) > 2 else "binomial", 1, folder)
        theirs = np.mean(classes[np.fromfile(folder / "labels").astype(int)] != test.label)
        train.to_csv(folder / "train.csv", index=False)
        test.to_csv(folder / "test.csv", index=False)
        files = [folder / "train.csv", "--test", folder / "test.csv", "--target", "label"]
        start = time.perf_counter()
        result = json.loads(run([*NIRCLF, "search", *files, "--seed", seed, "--json"]))
        elapsed = time.perf_counter() - start
    ours, baseline = (
        one["test"]["metrics"]["error"] for one in (result["runs"][0], result["baseline"])
    )
    return [100 * ours, 100 * theirs, 100 * baseline, elapsed]


def main(options: argparse.Namespace) -> None:
    print_heading("Set", *(f"{method}, %" for method in METHODS), "Search, s")
    results = []
    for file in sorted(options.sets.glob("*/train.csv.gz")):
        if file.parent.name not in options.skip:
            results.append([errors(*split) for split in splits(file.parent, options)])
            print_row(file.parent.name, *(f"{mean:.1f}" for mean in np.mean(results[-1], axis=0)))
    table = np.array(results)  # (sets, splits, figures)
    print_row("Mean", *(f"{mean:.2f}" for mean in table.mean(axis=(0, 1))[:3]), "")
    print()
    for column, method in enumerate(METHODS[1:], 1):
        gains = (table[..., column] - table[..., 0]).mean(axis=0)
        margin = stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains)
        print(
            f"{method} less search: {gains.mean():.2f} points (95% interval over splits "
            f"{gains.mean() - margin:.2f} to {gains.mean() + margin:.2f})"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="a folder of NAME/train.csv.gz and test.csv.gz")
    parser.add_argument(
        "--published", action="store_true", help="the given splits, with three seeds"
    )
    parser.add_argument("--skip", action="append", default=[], help="a set to leave out")
    main(parser.parse_args())
