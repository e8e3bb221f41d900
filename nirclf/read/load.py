"""Load the training and test rows that the options describe."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from nirclf.data.columns import Columns, find_column
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.read.features import code_key
from nirclf.read.files import Hints, check_labels_order, read_sides, with_labels
from nirclf.read.new_rows import hints_like, read_like
from nirclf.read.sentinels import sentinel_warnings
from nirclf.read.table import LabelledTable, Table
from nirclf.read.training import Training, read_training
from nirclf.support.sources import InMemory, Source


class Loaded(NamedTuple):
    """The training rows, and the test rows if any were given apart."""

    training: Training
    test: Dataset | None = None
    shared: int = 0  # test rows whose group is in the training rows too

    @property
    def train(self) -> Dataset:
        """The training rows alone."""
        return self.training.rows


def load(options: DataOptions, test_labels: bool = True) -> Loaded:
    """Read the data. With `test_labels` false, the test rows' labels are never looked at."""
    if options.demo:
        options = _with_demo(options)
    if options.data is None:
        raise InputError("Give a DATA file, or --demo for the bundled tablets.")
    check_labels_order(options.data, options.labels)
    check_labels_order(options.test, options.test_labels)
    expected = [name for name in (options.target, options.group, options.weights) if name]
    hints = Hints.of(options, expected)
    hints = replace(hints, as_text=[*hints.as_text, *options.categorical])
    own, test = read_sides(options.data, hints)
    training = read_training(with_labels(own, options.labels, hints), options)
    if options.test or options.test_sheet:
        test = _read_test(
            options.test or options.data, options, own.features, training.rows.columns
        )
        if not options.test and isinstance(options.data, InMemory):
            raise InputError(f"--test-sheet needs a workbook, which {options.data} is not.")
    if test is None:
        if options.test_labels:
            raise InputError("--test-labels needs test rows; give them with --test.")
        return Loaded(training)

    table, train = test.features, training.rows
    if not (table.named and own.features.named) and len(table.names) == len(own.features.names):
        # A table without a header has the columns of one as wide.
        table = replace(table, names=own.features.names, named=own.features.named)
    test = LabelledTable(table, test.labels)
    rows = read_like(
        with_labels(test, options.test_labels, hints) if test_labels else test,
        train.columns,
        train.target,
        needed=range(len(train.columns.names)),
        label=train.target.name if test_labels else None,
        group=options.group,
    )
    is_measured = not rows.target.classes and rows.is_labelled
    warnings = [*training.warnings, *rows.warnings]
    warnings += sentinel_warnings(rows, rows.y if is_measured else None)
    training = replace(training, warnings=list(dict.fromkeys(warnings)))
    return Loaded(training, rows, _count_shared(own.features, table, options.group))


def _with_demo(options: DataOptions) -> DataOptions:
    """The demo's label is its grade; the assay that defines the grade is never a feature."""
    measured = options.family == "gaussian" or options.cut is not None
    target = options.target or ("assay" if measured else "grade")
    unused = tuple(name for name in ("assay", "grade") if name != target.lower())
    has_test = options.test or options.test_fraction is not None
    return replace(
        options,
        data=Path("demo:train"),
        test=options.test if has_test else Path("demo:test"),
        target=target,
        drop=options.drop + unused,
    )


def _read_test(path: Source, options: DataOptions, train: Table, columns: Columns) -> LabelledTable:
    sheet = options.test_sheet or (options.sheet if path != options.data else None)
    objects = tuple(pair for pair in options.objects if "_test=" in pair and path == options.data)
    hints = hints_like(Hints.of(options, train.names if train.named else ()), columns)
    hints = replace(hints, sheet=sheet, needs_sheet=bool(options.test_sheet), objects=objects)
    sides = read_sides(path, hints)
    return sides.test or sides.train


def _count_shared(train: Table, test: Table, group: str | None) -> int:
    ours, theirs = (find_column(table.names, group) for table in (train, test))
    if ours is None or theirs is None:
        return 0
    known = set(map(code_key, train.text(ours).rows()))
    return sum(code_key(text) in known for text in test.text(theirs).rows())
