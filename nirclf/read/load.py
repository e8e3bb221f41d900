"""Load the training and test rows that the settings describe."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from nirclf.data.dataset import Dataset, find_column
from nirclf.errors import InputError
from nirclf.options.options import Settings
from nirclf.read.features import distinct_labels, encode
from nirclf.read.files import Hints, read_sides, with_labels
from nirclf.read.new_rows import read_like
from nirclf.read.r_splits import LabelledTable
from nirclf.read.table import Table
from nirclf.read.training import Training, read_training


class Loaded(NamedTuple):
    training: Training
    test: Dataset | None = None
    shared: int = 0  # test rows whose group is in the training rows too

    @property
    def train(self) -> Dataset:
        return self.training.rows


def load(settings: Settings, test_labels: bool = True) -> Loaded:
    if settings.demo:
        settings = _with_demo(settings)
    if settings.data is None:
        raise InputError("Give a DATA file, or --demo for the bundled tablets.")
    expected = [name for name in (settings.target, settings.group, settings.weights) if name]
    hints = Hints(settings.sheet, settings.decimal, settings.objects, expected)
    own, test = read_sides(settings.data, hints)
    training = read_training(with_labels(own, settings.labels, hints), settings)
    if settings.test or settings.test_sheet:
        test = _read_test(settings.test or settings.data, settings, own.features)
        if not settings.test and {test.features.place, own.features.place} == {"line"}:
            raise InputError(f"--test-sheet needs a workbook, which {settings.data} is not.")
    if test is None:
        if settings.test_labels:
            raise InputError("--test-labels needs test rows; give them with --test.")
        return Loaded(training)

    table, train = test.features, training.rows
    if not (table.named and own.features.named) and len(table.names) == len(own.features.names):
        # A table without a header has the columns of one as wide.
        table = replace(table, names=own.features.names, named=own.features.named)
    test = with_labels(
        LabelledTable(table, test.labels), settings.test_labels if test_labels else None, hints
    )
    every, label = range(len(train.columns.names)), train.target.name if test_labels else None
    rows = read_like(test, train.columns, train.target, every, bool(settings.impute), label)
    return Loaded(training, rows, _count_shared(own.features, table, settings.group))


def _with_demo(settings: Settings) -> Settings:
    """The demo's label is its grade; the assay that defines the grade is never a feature."""
    measured = settings.family == "gaussian" or settings.cut is not None
    target = settings.target or ("assay" if measured else "grade")
    unused = tuple(name for name in ("assay", "grade") if name != target.lower())
    has_test = settings.test or "test_fraction" in settings.given
    return replace(
        settings,
        data=Path("demo:train"),
        test=settings.test if has_test else Path("demo:test"),
        target=target,
        drop=settings.drop + unused,
    )


def _read_test(path: Path, settings: Settings, train: Table) -> LabelledTable:
    sheet = settings.test_sheet or (settings.sheet if path != settings.data else None)
    objects = tuple(pair for pair in settings.objects if "_test=" in pair and path == settings.data)
    sides = read_sides(
        path, Hints(sheet, settings.decimal, objects, train.names if train.named else ())
    )
    return sides.test or sides.train


def _count_shared(train: Table, test: Table, group: str | None) -> int:
    ours, theirs = (find_column(table.names, group) for table in (train, test))
    if ours is None or theirs is None:
        return 0
    return int((encode(test.text(theirs), list(distinct_labels(train.text(ours)))) >= 0).sum())
