"""Choose the features among a training table's columns, and say why the others are left out."""

from dataclasses import dataclass

import numpy as np

from nirclf.data.axis import names_channel
from nirclf.data.columns import find_column, select_columns
from nirclf.data.smoothness import FEWEST_CHANNELS
from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.read import roles
from nirclf.read.channels import find_channels
from nirclf.read.kinds import is_category
from nirclf.read.long_format import refuse_long_format
from nirclf.read.soundness import check_table
from nirclf.read.table import Table
from nirclf.support.arrays import Floats
from nirclf.support.phrases import quote

_BESIDE_SPECTRUM = "beside the spectrum"
_GIVES_ORDER = "gives the order"
_MOST_REASONS = 4  # more would not fit a one-line message


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What the options and the contents say of a table's columns."""

    listed: list[int]  # by --features
    covariates: list[int]
    categorical: set[int]
    dropped: set[int]
    id: int | None
    group: int | None
    label: int | None = None
    taken: set[int]  # the group, the weights and the label
    left_out: dict[int, str]  # column: reason

    @property
    def wanted(self) -> set[int]:
        """The columns that the user has called features."""
        return {*self.listed, *self.covariates}

    @property
    def spoken_for(self) -> set[int]:
        """The columns that cannot be the label, unless --target says so."""
        return {*self.taken, *self.left_out, *self.dropped, *self.wanted}


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Each column's part. All are numbered as in the table."""

    features: list[int]
    categories: set[int]
    numeric: list[int]  # whether they are features or not
    channels: list[int]  # likewise
    ids: list[int]
    id: int | None  # the one to call rows by
    guessed_ids: list[str]  # the headings of numbers that are IDs by their values alone
    left_out: dict[int, str]  # column: reason

    @property
    def spectrum(self) -> list[int]:
        """The channels, if they are enough for a spectrum."""
        return _as_spectrum(self.channels)

    @property
    def naming(self) -> list[int]:
        """The columns that name the rows, first the one to call them by."""
        return [j for j in dict.fromkeys((self.id, *self.ids)) if j is not None]

    def notes(self, known: Roles) -> list[str]:
        """How to bring back what was left out on a guess, or for standing beside the spectrum."""
        notes = [
            f"{quote(name)} seems to number the rows or samples, so it is taken for an ID; if it "
            "is a measurement, --covariates brings it back."
            for name in self.guessed_ids
        ]
        if _BESIDE_SPECTRUM in self.left_out.values() and not known.covariates:
            notes.append(
                "--covariates brings in a column that will be known when new rows are predicted."
            )
        return notes


def first_roles(table: Table, options: DataOptions) -> Roles:
    """The roles that do not depend on the labels."""
    check_table(table)
    listed = select_columns(table.names, options.features, "--features")
    covariates = select_columns(table.names, options.covariates, "--covariates")
    categorical = set(select_columns(table.names, options.categorical, "--categorical"))
    left_out = _unfit_columns(table, {*listed, *covariates, *categorical})
    id_column = None
    if options.id:
        id_column = select_columns(table.names, [options.id], "--id")[0]
        if id_column in (*listed, *covariates):
            raise InputError(f"{quote(options.id)} is the ID, so it cannot be a feature.")
        left_out[id_column] = "ID"
    if (order := find_column(table.names, options.order)) is not None:
        if order in (*listed, *covariates):
            name = quote(table.names[order])
            raise InputError(f"{name} gives the --order, so it cannot be a feature.")
        if left_out.get(order) != "ID":
            left_out[order] = _GIVES_ORDER
    group = find_column(table.names, options.group)
    weights = find_column(table.names, options.weights)
    return Roles(
        listed=listed,
        covariates=covariates,
        categorical=categorical,
        dropped=set(select_columns(table.names, options.drop, "--drop")),
        id=id_column,
        group=group,
        taken={j for j in (group, weights) if j is not None},
        left_out=left_out,
    )


def _unfit_columns(table: Table, declared: set[int]) -> dict[int, str]:
    suspects = {*roles.other_columns(table), *np.flatnonzero(np.isnan(table.numbers[0])).tolist()}
    suspects = {
        j for j in suspects - declared if not names_channel(table.names[j]) or is_category(table, j)
    }
    return {j: reason for j in suspects if (reason := roles.why_no_feature(table, j))}


def choose_columns(table: Table, known: Roles, y: Floats) -> Choice:
    """Settle every column's part, now that the labels are known."""
    if known.id is not None and known.id == known.label:
        raise InputError(f"{quote(table.names[known.id])} is the label, so it cannot be the ID.")
    unusable = {*known.taken, *known.left_out}
    usable = [j for j in range(len(table.names)) if j not in unusable]
    categories = known.categorical | {j for j in usable if is_category(table, j)}
    numeric = [j for j in usable if j not in categories]
    channels = find_channels(table, numeric)
    spectrum = set(_as_spectrum(channels)) - known.dropped

    undecided = [j for j in usable if j not in spectrum and j not in known.covariates]
    reasons = known.left_out | _reasons(table, known, undecided, y, bool(spectrum))
    left_out = {j: reasons[j] for j in sorted(reasons.keys() - known.taken)}
    asked = dict.fromkeys([*known.listed, *known.covariates]) if known.listed else usable
    excluded = {*known.taken, *left_out, *known.dropped}
    features = [j for j in asked if j not in excluded]
    _check_features(table, features, known.wanted, left_out)
    if not spectrum and not known.listed and known.group is None:
        refuse_long_format(table, features, known.label, y)

    ids = [j for j, reason in left_out.items() if reason == "ID"]
    return Choice(
        features=features,
        categories=categories,
        numeric=numeric,
        channels=channels,
        ids=ids,
        id=_id_to_show(table, known, ids),
        guessed_ids=_guessed_ids(table, known, ids),
        left_out=left_out,
    )


def _as_spectrum(channels: list[int]) -> list[int]:
    return channels if len(channels) >= FEWEST_CHANNELS else []


def _reasons(
    table: Table, known: Roles, columns: list[int], y: Floats, has_spectrum: bool
) -> dict[int, str]:
    """Why any of these columns, which could be features, are not."""
    reasons, listed = {}, set(known.listed)
    for j in columns:
        if j in listed:
            continue
        if j not in known.categorical and roles.names_samples(table, j, y, has_spectrum):
            reasons[j] = "ID"
        elif table.names[j] in table.subfolders:
            reasons[j] = "names the subfolder"
        elif has_spectrum and not listed and j not in known.dropped:
            reasons[j] = _BESIDE_SPECTRUM
    if has_spectrum or listed or known.group is not None:
        return reasons
    ids = [j for j, why in (known.left_out | reasons).items() if why == "ID"]
    numeric = [j for j in columns if j not in known.categorical and j not in table.words]
    subject = roles.subject_column(table, numeric, y)
    if subject is not None and not any(roles.is_fixed_within(table, subject, j) for j in ids):
        reasons[subject] = "ID"
    return reasons


def _id_to_show(table: Table, known: Roles, ids: list[int]) -> int | None:
    if known.id is not None:
        return known.id
    return roles.preferred_id(table, ids) if ids else known.group


def _check_features(
    table: Table, features: list[int], wanted: set[int], left_out: dict[int, str]
) -> None:
    if not features:
        shown = list(left_out.items())[:_MOST_REASONS]
        reasons = ", ".join(f"{quote(table.names[j])} ({why})" for j, why in shown)
        hint = f" Left out: {reasons}; --features brings a column back." if left_out else ""
        raise InputError(f"No column of {table.source} is left to use as a feature.{hint}")
    if unheaded := table.row_names.intersection(features).difference(wanted):
        j = min(unheaded)
        raise InputError(
            f"{table.source}: column {j + 1} has measurements but no heading. "
            f"Give it one, or leave it out with --drop {quote(table.names[j])}."
        )


def _guessed_ids(table: Table, known: Roles, ids: list[int]) -> list[str]:
    sure = {*table.row_names, *table.words, *known.dropped, known.id}
    return [table.names[j] for j in ids if j not in sure and not roles.has_id_heading(table, j)]
