"""New spectra on a model's own axis, in its own quantity."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nirclf.data import grids
from nirclf.data.axis import Axis, stated_unit
from nirclf.data.columns import Columns
from nirclf.data.quantity import Quantity, can_convert
from nirclf.errors import InputError
from nirclf.read.channels import numbered_family
from nirclf.read.quantities import as_quantity
from nirclf.read.table import Table
from nirclf.support.arrays import Flags, Floats, Indices
from nirclf.support.phrases import listing

_FEWEST_TO_INTERPOLATE = 10  # fewer are a filter instrument's, with nothing known between them
_COARSEST = 5  # times the model's step; a grid coarser than this has lost the bands' shapes


class _Channels(NamedTuple):
    """A table's channels, in rising order of their positions."""

    columns: Indices
    positions: Floats

    def in_unit(self, unit: str, wanted: str) -> "_Channels":
        positions = grids.in_unit(self.positions, unit, wanted)
        order = np.argsort(positions)
        return _Channels(self.columns[order], positions[order])


def with_unit(table: Table, unit: str | None) -> Table:
    """The table with this unit in its channels' names, if they state none."""
    if unit is None or (found := _channels_of(table)) is None:
        return table
    bare = {j for j in found[0].columns.tolist() if not stated_unit(table.names[j])}
    names = [f"{name} {unit}" if j in bare else name for j, name in enumerate(table.names)]
    return replace(table, names=names)


def as_model_measured(table: Table, columns: Columns, needed: Collection[int]) -> Table:
    """The table with its spectra in the model's quantity and channels. Its notes say what changed.

    A channel that cannot be had is left out, for the matching of columns to refuse if it matters.
    """
    table = _in_quantity(table, columns.quantity)
    wanted = [columns.names[j] for j in columns.channels]
    if columns.axis is None or not table.named or set(wanted) <= set(table.names):
        return table
    if (found := _channels_of(table)) is None:
        return table
    own, axis = found
    given, positions = _on_common_scale(table, own, axis, columns), columns.axis.positions
    nearest, is_same = grids.nearest_channels(given.positions, positions)
    if is_same.all() or not _is_another_grid(given.positions, positions):
        names = dict(
            zip(
                given.columns[nearest[is_same]].tolist(),
                np.array(wanted)[is_same].tolist(),
                strict=True,
            )
        )
        return _renamed(table, names, given.columns)
    is_covered = grids.covered(given.positions, positions)
    _refuse_uncovered(table, axis, columns, np.isin(columns.channels, list(needed)) & ~is_covered)
    values = grids.resample(table.numbers[:, given.columns], given.positions, positions[is_covered])
    note = (
        f"{table.source}: its {len(given.columns):,} channels, {axis.span}, are interpolated to "
        f"the model's, {columns.axis.span}."
    )
    names_covered = np.array(wanted)[is_covered].tolist()
    return _with_channels(table, given.columns, names_covered, values).noting([note])


def _channels_of(table: Table) -> tuple[_Channels, Axis] | None:
    family = numbered_family(table.names, list(range(len(table.names))))
    ordered = sorted(family, key=family.__getitem__)
    axis = Axis.from_names([table.names[j] for j in ordered])
    if axis is None or not np.diff(axis.positions).all():
        return None
    return _Channels(np.array(ordered), axis.positions), axis


def _in_quantity(table: Table, wanted: Quantity) -> Table:
    given = table.quantity
    if given == wanted:
        return table
    if given == Quantity.UNSTATED:
        return table.noting([f"{table.source} states no quantity, and is taken for {wanted}."])
    if wanted == Quantity.UNSTATED:
        return table.noting(
            [f"{table.source} holds {given}; the training rows stated no quantity."]
        )
    if not can_convert(given, wanted):
        raise InputError(
            f"{table.source} holds {given}, but the model was trained on {wanted}, and neither "
            "can be converted to the other."
        )
    note = f"{table.source}: {given} is converted to {wanted}, as the model was trained on."
    return as_quantity(table, wanted).noting([note])


def _on_common_scale(table: Table, own: _Channels, axis: Axis, columns: Columns) -> _Channels:
    """The channels in the model's unit. A unit that was only guessed yields to the numbers."""
    assert columns.axis is not None
    wanted = columns.axis
    overlaps = own.positions[0] <= wanted.positions[-1] and wanted.positions[0] <= own.positions[-1]
    is_stated = bool(stated_unit(table.names[own.columns[0]]))
    model_states = bool(stated_unit(columns.names[columns.channels[0]]))
    if overlaps and not (is_stated and model_states):
        if is_stated and wanted.unit and grids.plain_unit(axis.unit) != wanted.unit:
            raise InputError(
                f"{table.source} is in {axis.unit}, and the model's axis, {wanted.span}, only "
                f"seems to be in {wanted.unit}. Refit the model with --unit to settle it."
            )
        return own
    if axis.unit and wanted.unit:
        return own.in_unit(grids.plain_unit(axis.unit), grids.plain_unit(wanted.unit))
    if len(own.columns) < _FEWEST_TO_INTERPOLATE:
        return own
    cure = "give it with --unit" if wanted.unit else "refit the model with --unit"
    raise InputError(
        f"{table.source} covers {axis.span}, and the model {wanted.span}. If that is another "
        f"unit, {cure}."
    )


def _is_another_grid(given: Floats, wanted: Floats) -> bool:
    """False for some of the model's own channels, unless they are a regular, coarser grid."""
    inside = given[(wanted[0] <= given) & (given <= wanted[-1])]
    if len(given) < _FEWEST_TO_INTERPOLATE or len(wanted) < 2:
        return False
    if len(inside) < 2:
        return True
    if np.median(np.diff(inside)) > _COARSEST * np.median(np.diff(wanted)):
        return False
    places, is_same = grids.nearest_channels(wanted, inside)
    strides = np.diff(places)
    return not is_same.all() or bool(strides.min() == strides.max() > 1)


def _refuse_uncovered(table: Table, axis: Axis, columns: Columns, is_lacking: Flags) -> None:
    if not is_lacking.any():
        return
    assert columns.axis is not None
    lacking = listing(f"{at:g}" for at in columns.axis.positions[is_lacking])
    raise InputError(
        f"{table.source} covers {axis.span}, and lacks channels that the model needs: {lacking}. "
        "Nothing is extrapolated: refit on the range that both instruments have, with --features "
        "LO:HI."
    )


def _renamed(table: Table, names: dict[int, str], channels: Indices) -> Table:
    """Unmatched channels get names that match nothing, as their numbers may be in another unit."""
    names = {j: f"({table.names[j]})" for j in channels.tolist()} | names
    return replace(table, names=[names.get(j, name) for j, name in enumerate(table.names)])


def _with_channels(table: Table, old: Indices, names: list[str], values: Floats) -> Table:
    """The table's other columns, followed by these channels."""
    others = table.columns(np.delete(np.arange(len(table.names)), old).tolist())
    return others.beside(Table(table.source, names, values, words={}, places=table.places))
