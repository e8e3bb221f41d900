"""Load the training and test rows that the options describe."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from nirclf.data.columns import Columns, find_columns
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.read.exclusion import check_excluded
from nirclf.read.features import class_key
from nirclf.read.files import Hints, check_labels_order, read_sides, with_labels
from nirclf.read.foreign import GENUINE, all_genuine, check_unknown
from nirclf.read.label_guess import guess_target, possible_targets
from nirclf.read.labels import LabelColumn
from nirclf.read.new_rows import Match, find_labels, hints_like
from nirclf.read.regrid import as_model_measured
from nirclf.read.roles import why_no_feature
from nirclf.read.rows import Rows, Sorting
from nirclf.read.scoring import TestRows, read_test_rows
from nirclf.read.sentinels import sentinel_warnings
from nirclf.read.table import LabelledTable, Table
from nirclf.read.training import Training, read_training
from nirclf.support.arrays import is_sparse
from nirclf.support.phrases import listing, quote
from nirclf.support.sources import InMemory, Source


class Loaded(NamedTuple):
    """The training rows, and the test rows if any were given apart."""

    training: Training
    test: Dataset | None = None
    test_sorting: Sorting = Sorting()

    @property
    def train(self) -> Dataset:
        """The training rows alone."""
        return self.training.rows

    @property
    def sortings(self) -> list[Sorting]:
        """Where the other rows of the training table went, and those of the test table."""
        return [self.training.sorting, self.test_sorting]

    @property
    def shared(self) -> int:
        """How many test rows have a group that is in the training rows too."""
        return self.training.sorting.count_shared(self.test_sorting)


def load(options: DataOptions, test_labels: bool = True) -> Loaded:
    """Read the data. With `test_labels` false, only --unknown looks at the test rows' labels."""
    loaded = _load(options, test_labels or bool(options.unknown))
    check_excluded(options, [sorting.exclusion for sorting in loaded.sortings])
    check_unknown(options.unknown, loaded.sortings)
    return loaded


def _load(options: DataOptions, test_labels: bool) -> Loaded:
    if options.demo:
        options = with_demo(options)
    if options.data is None:
        raise InputError("Give a DATA file, or --demo for the bundled tablets.")
    check_labels_order(options.data, options.labels)
    check_labels_order(options.test, options.test_labels)
    expected = (options.target, options.group, options.weights, options.order)
    hints = Hints.of(options, [name for name in expected if name])
    hints = replace(hints, as_text=[*hints.as_text, *options.categorical])
    hints = replace(hints, may_be_spectrum=False)  # one spectrum could not train a model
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

    table = test.features
    if not (table.named and own.features.named) and len(table.names) == len(own.features.names):
        # A table without a header has the columns of one as wide.
        table = replace(table, names=own.features.names, named=own.features.named)
    columns = training.rows.columns
    test = LabelledTable(as_model_measured(table, columns, range(len(columns.names))), test.labels)
    labels = None
    if test_labels:
        test = with_labels(test, options.test_labels, hints)
        labels = _find_test_labels(test, own.features, training, options)
    return _with_test(training, _sort_test(test.features, labels, training.rows, options))


def _sort_test(
    table: Table, labels: LabelColumn | None, train: Dataset, options: DataOptions
) -> TestRows:
    match = Match.of(
        table,
        train.columns,
        train.target,
        needed=range(len(train.columns.names)),
        label=None if labels is None else labels.name,
        group=options.group,
        id_name=None,
    )
    return read_test_rows(Rows.of(table, labels), match, options)


def _with_test(training: Training, test: TestRows) -> Loaded:
    rows, warnings = test.rows, [*training.warnings, *test.warnings]
    if rows is not None and not is_sparse(rows.x):
        is_measured = not rows.target.classes and rows.is_labelled
        warnings += sentinel_warnings(rows, rows.y if is_measured else None)
    return Loaded(replace(training, warnings=list(dict.fromkeys(warnings))), rows, test.sorting)


def _find_test_labels(
    test: LabelledTable, train: Table, training: Training, options: DataOptions
) -> LabelColumn | None:
    target, beside = training.rows.target, [options.group, options.order]
    labels = find_labels(test, target, target.name, beside, options.exclude)
    if training.has_labels:
        return labels
    labels = labels or _new_label_column(test.features, train)
    if labels is None:
        return all_genuine(test.features)
    names = dict.fromkeys(labels.table.text(labels.column).rows())
    if not options.unknown and GENUINE not in map(class_key, names):
        raise InputError(
            f"The training rows have no labels, so nothing says which of {listing(names)} in "
            f"{labels.table.source} is theirs. Label them, or call such test rows {quote(GENUINE)}."
        )
    return labels


def _new_label_column(test: Table, train: Table) -> LabelColumn | None:
    """The test rows' labels, under whatever heading, beside training rows that have none."""
    if not (test.named and train.named):
        return None
    places = find_columns(train.names, test.names)
    new = [j for j, place in enumerate(places) if place is None and not why_no_feature(test, j)]
    if not possible_targets(test, new, measured=False):
        return None
    return LabelColumn(test, guess_target(test, new, measured=False))


def with_demo(options: DataOptions) -> DataOptions:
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
    names = train.sparse.names if train.sparse else train.names
    hints = hints_like(Hints.of(options, names if train.named else ()), columns)
    hints = replace(hints, sheet=sheet, needs_sheet=bool(options.test_sheet), objects=objects)
    sides = read_sides(path, hints)
    return sides.test or sides.train
