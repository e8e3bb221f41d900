"""Bring the spectra of several files to one quantity and one grid, or say which cannot be."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nirclf.data import grids
from nirclf.data.axis import Axis
from nirclf.data.quantity import Quantity, can_convert, converted
from nirclf.errors import InputError
from nirclf.read.instruments.scans import Scans
from nirclf.read.quantities import commonest, conversion_notes, mixture_text
from nirclf.read.source import check_cells
from nirclf.support.arrays import Flags, Floats
from nirclf.support.phrases import count, file_listing

_LEAST_SHARED = 0.5  # a file with less of the others' range is another kind of measurement


@dataclass(frozen=True, kw_only=True)
class Agreed:
    """The spectra on one grid. Each file is in either `values` or `faults`, by its name."""

    values: dict[str, Floats]
    faults: dict[str, str]
    positions: Floats | None  # rising
    unit: str
    quantity: Quantity
    notes: list[str]

    @property
    def width(self) -> int:
        """The number of channels."""
        return int(next(iter(self.values.values())).shape[1])


class Terms(NamedTuple):
    """How files that differ are treated."""

    tolerant: bool = False  # a file that cannot be used is only its own rows' fault
    are_apart: bool = False  # each is judged alone, so has gaps rather than shorten the others
    model_axis: Axis | None = None  # of the model that will judge them


def bring_together(source: str, files: Mapping[str, Scans | str], terms: Terms) -> Agreed:
    """The commonest quantity on the commonest grid, within the range that all files share.

    A file is its spectra, or a message of why it has none.
    """
    sound, faults, usual_name = _sort_out(files)
    if faults and not terms.tolerant:
        raise _refusal(faults)
    usual = sound[usual_name]
    grid, owner = usual, usual_name
    if terms.model_axis and not all(_has_same_grid(scans, usual) for scans in sound.values()):
        # Straight to the model's grid, as each file would go alone, and not by way of another's.
        models = _as_scans(terms.model_axis)
        if _reach(_in_unit(usual, models.unit), models).any():
            grid, owner = models, "the model"
    moved = {
        name: _in_unit(scans, grid.unit)
        for name, scans in sound.items()
        if not _has_same_grid(scans, grid)
    }
    is_kept = np.ones(grid.values.shape[1], bool)
    for scans in () if terms.are_apart else moved.values():
        is_kept &= _reach(scans, grid)
    if not is_kept.any():
        raise InputError(f"The files of {source} have no range in common.")
    check_cells(source, sum(len(scans.values) for scans in sound.values()) * len(is_kept))
    values = {}
    for name, scans in (sound | moved).items():
        own = converted(scans.values, scans.quantity, usual.quantity)
        if name in moved:
            own = grids.resample(own, _axis(scans), _axis(grid))
        values[name] = own if is_kept.all() else own[:, is_kept]
    notes = conversion_notes({name: one.quantity for name, one in sound.items()}, usual.quantity)
    return Agreed(
        values=values,
        faults=faults,
        positions=None if grid.positions is None else grid.positions[is_kept],
        unit=grid.unit,
        quantity=usual.quantity,
        notes=notes + _grid_notes(list(moved), owner, grid, is_kept),
    )


def _sort_out(files: Mapping[str, Scans | str]) -> tuple[dict[str, Scans], dict[str, str], str]:
    """The usable files, the others' faults, and a file of the commonest quantity and grid."""
    sound = {name: _rising(scans) for name, scans in files.items() if isinstance(scans, Scans)}
    faults = {name: fault for name, fault in files.items() if isinstance(fault, str)}
    faults |= {name: fault for name, scans in sound.items() if (fault := _axis_fault(name, scans))}
    sound = {name: scans for name, scans in sound.items() if name not in faults}
    if not sound:
        raise _refusal(faults)
    quantity = commonest(scans.quantity for scans in sound.values())
    usual = _on_commonest_grid(
        {name: one for name, one in sound.items() if one.quantity == quantity}
    )
    for name, scans in sound.items():
        if fault := _disagreement(name, scans, usual, sound[usual]):
            faults[name] = fault
    return {name: scans for name, scans in sound.items() if name not in faults}, faults, usual


def _as_scans(axis: Axis) -> Scans:
    no_values = np.empty((0, len(axis.positions)))
    return _rising(
        Scans(values=no_values, positions=axis.positions, unit=grids.plain_unit(axis.unit))
    )


def _refusal(faults: dict[str, str]) -> InputError:
    first, *others = faults
    more = f" Also unusable: {file_listing(others)}." if others else ""
    return InputError(faults[first] + more)


def _axis(scans: Scans) -> Floats:
    assert scans.positions is not None
    return scans.positions


def _rising(scans: Scans) -> Scans:
    """In rising order, and in nm rather than in micrometres, which could be taken for counts."""
    if scans.positions is None:
        return scans
    if scans.unit == grids.MICROMETRES:
        return _in_unit(scans, grids.NANOMETRES)
    if (np.diff(scans.positions) > 0).all():
        return scans
    order = np.argsort(scans.positions)
    return replace(scans, positions=scans.positions[order], values=scans.values[:, order])


def _in_unit(scans: Scans, unit: str) -> Scans:
    """An axis that states no unit is taken to have that of the others."""
    if not unit or scans.unit in ("", unit):
        return scans
    positions = grids.in_unit(_axis(scans), scans.unit, unit)
    is_real = _axis(scans) > 0  # a wavenumber of 0 has no wavelength
    return _rising(
        replace(scans, positions=positions[is_real], values=scans.values[:, is_real], unit=unit)
    )


def _axis_fault(name: str, scans: Scans) -> str | None:
    if not scans.values.size:
        return f"{name} holds no spectrum."
    if scans.positions is None:
        return None
    is_sound = np.isfinite(scans.positions).all() and (np.diff(scans.positions) > 0).all()
    return None if is_sound else f"{name} has points with no place of their own on its axis."


def _has_same_grid(one: Scans, other: Scans) -> bool:
    if one.positions is None or other.positions is None:
        return one.positions is other.positions and one.values.shape[1] == other.values.shape[1]
    if one.unit and other.unit and one.unit != other.unit:
        return False
    is_equal = np.array_equal(one.positions, other.positions)  # much the quicker test
    return is_equal or grids.same_channels(one.positions, other.positions)


def _on_commonest_grid(files: dict[str, Scans]) -> str:
    """A file with the grid of the most files; of two such grids, that with more points."""
    sharers: list[list[str]] = []
    for name, scans in files.items():
        same = next((names for names in sharers if _has_same_grid(scans, files[names[0]])), None)
        if same is None:
            sharers.append([name])
        else:
            same.append(name)
    most = max(sharers, key=lambda names: (len(names), files[names[0]].values.shape[1]))
    return next((name for name in most if files[name].unit), most[0])


def _reach(scans: Scans, usual: Scans) -> Flags:
    """Which of the usual channels the spectra cover."""
    if not scans.values.size:
        return np.zeros(len(_axis(usual)), bool)
    return grids.covered(_axis(scans), _axis(usual))


def _disagreement(name: str, scans: Scans, usual_name: str, usual: Scans) -> str | None:
    """Why the file cannot stand beside the usual one, if it cannot."""
    if not can_convert(scans.quantity, usual.quantity):
        return mixture_text(name, scans.quantity, usual_name, usual.quantity)
    if _has_same_grid(scans, usual):
        return None
    both = f"{name} has {_extent(scans)}, but {usual_name} has {_extent(usual)}"
    if scans.positions is None or usual.positions is None:
        return f"{both}, so their channels cannot be matched."
    moved = _in_unit(scans, usual.unit)
    reach = _reach(moved, usual)
    if reach.any() and _is_damaged_copy(moved, usual, reach):
        return f"{both}; it seems to have lost some."
    return f"{both}; they have too little in common." if reach.mean() < _LEAST_SHARED else None


def _is_damaged_copy(scans: Scans, usual: Scans, reach: Flags) -> bool:
    """Whether it has the usual grid less one end, as a file that was cut short has, or a line."""
    is_on_grid = grids.nearest_channels(_axis(usual), _axis(scans))[1].all()
    return bool(is_on_grid and not scans.is_counted and (reach[0] or reach[-1]) and not reach.all())


def _extent(scans: Scans) -> str:
    points = count(scans.values.shape[1], "point")
    if scans.positions is None:
        return f"{points} and no axis"
    return f"{points} from {_span(scans.positions, scans.unit)}"


def _span(positions: Floats, unit: str) -> str:
    return f"{positions[0]:g} to {positions[-1]:g} {unit}".rstrip()


def _grid_notes(moved: list[str], owner: str, usual: Scans, is_kept: Flags) -> list[str]:
    if not moved:
        return []
    note = f"Interpolated to the grid of {owner}: {count(len(moved), 'file')}, "
    note += f"{file_listing(moved)}."
    if not is_kept.all():
        shared = _span(_axis(usual)[is_kept], usual.unit)
        lost = count(int((~is_kept).sum()), "channel")
        note += f" Only {shared} is in every file, which leaves out {lost}."
    return [note]
