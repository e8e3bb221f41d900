"""The replicates found in real sets, in file order and shuffled, beside the publishers' groups."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import print_heading, print_row
from nirclf.data.columns import Columns
from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.validate.replicates.groups import has_company
from nirclf.workflows.grouping import infer_replicates

MOST_CLASSES = 25  # more whole numbers than this are amounts


def read(file: Path) -> tuple[Dataset, np.ndarray | None]:
    """A set's rows without its `group` column, and that column if it has one."""
    table = pd.read_csv(file)
    published = table.pop("group").factorize()[0] if "group" in table else None
    y, target = table.pop("label"), Target("label")
    if y.dtype.kind != "f" and y.nunique() <= MOST_CLASSES:
        y, classes = y.factorize()
        target = Target("label", tuple(map(str, classes)))
    columns = Columns.numbered(table.shape[1])
    return Dataset(table.to_numpy(float), np.asarray(y, float), columns, target), published


def groups_in(rows: Dataset) -> np.ndarray:
    """A group for each row, even if every row stands alone."""
    found = infer_replicates(rows)
    return found.groups if found else np.arange(len(rows))


def describe(groups: np.ndarray) -> str:
    """How many sets of rows there are, and how large."""
    sizes = np.bincount(groups)
    sizes = sizes[sizes > 1]
    return f"{len(sizes)} sets of {sizes.min()} to {sizes.max()}" if len(sizes) else "none"


def kept_whole(groups: np.ndarray, truth: np.ndarray) -> str:
    """The share of the true samples with several rows that lie in one group."""
    samples = np.unique(truth[has_company(truth)])
    return f"{np.mean([np.ptp(groups[truth == sample]) == 0 for sample in samples]):.0%}"


def report(file: Path, in_triplicate: bool) -> None:
    """Print one file's line."""
    rows, truth = read(file)
    if in_triplicate:
        truth = np.arange(len(rows)) // 3
    groups = groups_in(rows)
    shuffled = rows.take(np.random.default_rng(0).permutation(len(rows)))
    print_row(
        f"{file.parent.name}/{file.name.split('.')[0]}",
        len(rows),
        len(rows) - len(np.unique(rows.x, axis=0)),
        describe(groups),
        describe(groups_in(shuffled)),
        "" if truth is None else describe(truth),
        "" if truth is None else kept_whole(groups, truth),
    )


def main() -> None:
    """Report on every set in the folders."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="each holds SET/*.csv.gz")
    parser.add_argument(
        "--triplicates",
        nargs="*",
        default=[],
        metavar="SET",
        help="sets with no group column whose rows are known to come in threes",
    )
    options = parser.parse_args()
    print_heading("Set", "Rows", "Exact copies", "In file order", "Shuffled", "Known", "Kept whole")
    for folder in options.folders:
        for file in sorted(folder.glob("*/*.csv.gz")):
            report(file, file.parent.name in options.triplicates)


if __name__ == "__main__":
    main()
