"""On fresh splits of real sets: how often intervals and candidates hold the truth."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import nirclf
from benchmarks.harness import print_heading, print_row
from benchmarks.sets import RealSet, channels, real_sets

SCANS = 3
SCAN_NOISE = 0.01  # of each channel's sd: scans of a sample differ far less than samples do
FIGURES = ["coverage", "accepted", "size", "empty"]


def pooled(one: RealSet) -> pd.DataFrame:
    """Both sides as one table. The sides may number their groups alike, so they are told apart."""
    sides = [one.train, one.test]
    if "group" in one.train:
        sides = [
            side.assign(group=f"{k}-" + side["group"].astype(str)) for k, side in enumerate(sides)
        ]
    return pd.concat(sides, ignore_index=True)


def in_triplicate(table: pd.DataFrame) -> pd.DataFrame:
    """Each row as several noisy scans, with nothing but their likeness to say so."""
    spectra = channels(table).repeat(SCANS, axis=0)
    spectra += (
        SCAN_NOISE * spectra.std(axis=0) * np.random.default_rng(0).normal(size=spectra.shape)
    )
    scans = table.loc[table.index.repeat(SCANS)].reset_index(drop=True)
    names = scans.columns.drop(["label", "group"], errors="ignore")
    return pd.concat([scans.drop(columns=names), pd.DataFrame(spectra, columns=names)], axis=1)


def figures(one: RealSet, table: pd.DataFrame, seed: int) -> list[float]:
    """Of one split. The size is the mean candidates, or the interval's width over the RMSEP."""
    result = nirclf.evaluate(table, seed=seed, folds=5, penalty="l2", **one.options)
    rows = result.tables["test-predictions"]
    metrics = result.tables["metrics"].set_index("metric")["value"]
    if one.has_classes:
        size = metrics["mean_candidates"]
        empty = ((rows["candidates"] == "") & (rows["status"] != "unknown")).sum()
    else:
        size, empty = (rows["high"] - rows["low"]).mean() / metrics["rmse"], 0
    return [metrics["coverage"], metrics["accepted"], size, empty]


def print_figures(name: str, means: pd.Series) -> None:
    """One line."""
    coverage, accepted, size, empty = means
    print_row(name, f"{coverage:.1%}", f"{accepted:.1%}", f"{size:.2f}", f"{empty:g}")


def main() -> None:
    """Print each set's means over the splits, then those of the classes and of the amounts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--triplicate", action="store_true", help=in_triplicate.__doc__)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", nirclf.NirclfWarning)
    print_heading("Set", "Covered", "Accepted", "Size", "Empty")
    by_kind: dict[str, list[pd.Series]] = {}
    for one in real_sets(arguments.folders, arguments.only):
        if one.train["label"].nunique() == 1:
            continue
        table = in_triplicate(pooled(one)) if arguments.triplicate else pooled(one)
        by_split = [figures(one, table, seed) for seed in range(arguments.splits)]
        means = pd.DataFrame(by_split, columns=FIGURES).mean()
        by_kind.setdefault("classes" if one.has_classes else "amounts", []).append(means)
        print_figures(one.name, means)
    for kind, sets in by_kind.items():
        print_figures(f"Mean of {len(sets)} sets of {kind}", pd.DataFrame(sets).mean())


if __name__ == "__main__":
    main()
