"""Labelled rows to judge a model on: a test file, or the file that `score` is given."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from nirclf.data.columns import Columns, select_columns
from nirclf.data.dataset import Challenge, Dataset
from nirclf.data.target import Target
from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.read.cells import tidy
from nirclf.read.exclusion import check_excluded, without_excluded
from nirclf.read.features import class_key, refuse_empty_columns
from nirclf.read.foreign import all_genuine, check_unknown, part_foreign
from nirclf.read.groups import has_column
from nirclf.read.new_rows import Match, find_labels, labelled_rows
from nirclf.read.regrid import as_model_measured
from nirclf.read.rows import Rows, Sorting
from nirclf.read.table import LabelledTable
from nirclf.read.times import read_times
from nirclf.support.phrases import count, listing, quote


class ToScore(NamedTuple):
    """The rows of a file, sorted out for `score`."""

    rows: Dataset | None  # None if all are foreign
    challenge: Challenge | None
    excluded: list[str]  # the IDs that --exclude left out
    notes: list[str]
    warnings: list[str]  # those of `rows` and of the challenge


class TestRows(NamedTuple):
    """The rows of the model's own classes, if there are any, and where the others went."""

    rows: Dataset | None
    sorting: Sorting
    warnings: list[str]


def read_to_score(
    table: LabelledTable,
    columns: Columns,
    target: Target,
    options: DataOptions,
    *,
    needed: Collection[int],
    group: str | None,
) -> ToScore:
    """A file's labelled rows in a model's columns. A `group` that is given must be there."""
    table = table._replace(features=as_model_measured(table.features, columns, needed))
    features, label = table.features, options.target or target.name
    _check_foreign_to(target, options.unknown)
    if options.id:
        select_columns(features.names, [options.id], "--id")
    if group and not has_column(table, group):
        raise InputError(f"--group: {features.source} has no column {quote(group)}.")
    match = Match.of(features, columns, target, needed, label, group=group, id_name=options.id)
    labels = find_labels(table, target, label, [group], options.exclude)
    if labels is None and target.genuine is not None and not options.target:
        labels = all_genuine(features, target.genuine)
    rows, sorting, warnings = read_test_rows(Rows.of(features, labels), match, options)
    if rows is not None and not rows.is_labelled:
        raise InputError(
            f"{features.source} has no column {quote(label)}; give --target or --labels."
        )
    check_excluded(options, [sorting.exclusion])
    check_unknown(options.unknown, [sorting])
    notes = list(sorting.notes)
    if options.exclude:
        excluded = count(sorting.exclusion.rows, "row")
        notes.insert(0, f"Left out by --exclude {listing(options.exclude)}: {excluded}.")
    return ToScore(rows, sorting.challenge, list(options.exclude), notes, warnings)


def read_test_rows(rows: Rows, match: Match, options: DataOptions) -> TestRows:
    """Leave out the excluded rows and the unlabelled ones, and set the foreign ones apart."""
    refuse_empty_columns(rows.table, match.found, match.columns, match.needed)
    rows, exclusion = without_excluded(rows, match.ids, match.group, options.exclude)
    warnings = list(rows.table.notes)
    rows, unlabelled = labelled_rows(rows, match.target, options.unknown)
    warnings += unlabelled
    parted = part_foreign(rows, options.unknown, match.target.genuine)
    known, challenge = None, None
    if len(parted.known):
        known = _with_times(match.read(parted.known), parted.known, options.order)
        known = replace(known, warnings=(*warnings, *known.warnings))
        warnings = list(known.warnings)
    if parted.foreign is not None:
        challenge = Challenge(match.read_unlabelled(parted.foreign), parted.materials)
        warnings += challenge.rows.warnings
    sorting = Sorting(
        exclusion=exclusion,
        challenge=challenge,
        labels=parted.labels,
        groups=parted.known.group_names(match.group),
        notes=parted.notes,
    )
    return TestRows(known, sorting, list(dict.fromkeys(warnings)))


def _with_times(data: Dataset, rows: Rows, order: str | None) -> Dataset:
    """Test rows need no times, so a fault in those costs only the check that they are later."""
    if not order or not has_column(rows.side, order):
        return data
    try:
        return replace(data, times=read_times(rows.side, order))
    except InputError as error:
        warning = f"The test rows may be no later than the training rows. {error}"
        return replace(data, warnings=(*data.warnings, warning))


def _check_foreign_to(target: Target, unknown: Collection[str]) -> None:
    if unknown and not target.classes:
        raise InputError("--unknown is for classes, but this model predicts a number.")
    learnt = set(map(class_key, target.classes + target.rest))
    if own := [label for label in unknown if class_key(tidy(label)) in learnt]:
        raise InputError(f"--unknown is for foreign materials, but the model knows {listing(own)}.")
