"""The search's test AUC on ordinary tables, beside gradient boosting's on the same rows."""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import nirclf
from benchmarks.harness import print_heading, print_row

# Each file's label, and the columns that only name its rows. A number means that it has no header.
TABLES: dict[str, tuple[str | int, list[str]]] = {
    "titanic.csv": ("Survived", ["PassengerId", "Name", "Ticket", "Cabin"]),
    "Telco-Customer-Churn.csv.gz": ("Churn", ["customerID"]),
    "stroke.csv.gz": ("stroke", ["id"]),
    "Caravan.csv.gz": ("Purchase", []),
    "adult-train.csv.gz": (14, []),
    "mammography.csv.gz": (6, []),
}


def splits(file: Path, seeds: int) -> Iterator[list[pd.DataFrame]]:
    label, names = TABLES[file.name]
    header = None if isinstance(label, int) else 0
    table = pd.read_csv(file, header=header, skipinitialspace=True).drop(columns=names)
    is_rarer = table[label] == table[label].value_counts().idxmin()
    table = table.drop(columns=label).add_prefix("column ").assign(label=is_rarer.astype(int))
    for seed in range(seeds):
        yield train_test_split(table, test_size=0.3, stratify=table.label, random_state=seed)


def searched(train: pd.DataFrame, test: pd.DataFrame) -> float:
    result = nirclf.search(train, test=test, target="label", jobs=1)
    return result.to_dict()["runs"][0]["test"]["metrics"]["auc"]


def boosted(train: pd.DataFrame, test: pd.DataFrame) -> float:
    both = pd.concat([train, test]).drop(columns="label")
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude="number"), "category"))
    model = HistGradientBoostingClassifier(random_state=0).fit(both[: len(train)], train.label)
    return roc_auc_score(test.label, model.predict_proba(both[len(train) :])[:, 1])


def main(options: argparse.Namespace) -> None:
    warnings.simplefilter("ignore")
    print_heading("Table", "Search", "Boosting", "Search, s")
    means = []
    for name in options.only or TABLES:
        figures = []
        for train, test in splits(options.folder / name, options.seeds):
            start = time.perf_counter()
            figures.append(
                (searched(train, test), time.perf_counter() - start, boosted(train, test))
            )
        ours, seconds, theirs = np.mean(figures, axis=0)
        means.append((ours, theirs))
        print_row(name.partition(".")[0], f"{ours:.3f}", f"{theirs:.3f}", f"{seconds:.1f}")
    print_row("Mean", *(f"{mean:.3f}" for mean in np.mean(means, axis=0)), "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"holds {', '.join(TABLES)}")
    parser.add_argument("--only", action="append", help="a table to run")
    parser.add_argument("--seeds", type=int, default=3, help="how many splits of each")
    main(parser.parse_args())
