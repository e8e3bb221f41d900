"""The feature columns, and finding a column by its name."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from nirclf.data.axis import Axis, is_numbered, spelt_positions, wavelength
from nirclf.data.quantity import Quantity
from nirclf.errors import InputError
from nirclf.support.arrays import Indices
from nirclf.support.phrases import listing, quote, suggestion

MISSING_LEVEL = "(missing)"  # a gap in a text column is a level like any other
_SIGNIFICANT_DIGITS = 7  # what survives of a wavelength that was stored in single precision


def numbered_names(count: int) -> list[str]:
    """V1, V2, ...: what columns without a heading are called."""
    return [f"V{j + 1}" for j in range(count)]


def name_key(name: str) -> str:
    """What two spellings of a column's name have in common."""
    if is_numbered(name):
        return f"{wavelength(name):.{_SIGNIFICANT_DIGITS}g}"
    return re.sub(r"[\W_]+", " ", name.casefold()).strip() or name


def find_columns(names: Sequence[str], wanted: Sequence[str]) -> list[int | None]:
    """Where each wanted name stands: as written, or else in its only other spelling."""
    exact = {name: j for j, name in enumerate(names)}
    if all(name in exact for name in wanted):
        return [exact[name] for name in wanted]
    loose: dict[str, int | None] = {}
    for j in sorted(exact[name] for name in exact.keys() - set(wanted)):
        key = name_key(names[j])
        loose[key] = None if key in loose else j
    return [exact[name] if name in exact else loose.pop(name_key(name), None) for name in wanted]


def find_column(names: Sequence[str], wanted: str | None) -> int | None:
    """Where one name stands; None if it is absent, or none is wanted."""
    return find_columns(names, [wanted])[0] if wanted else None


def select_columns(names: Sequence[str], items: Sequence[str], option: str) -> list[int]:
    """The columns that an option lists, by name or by wavelength range."""
    chosen: list[int] = []
    for item, found in zip(items, find_columns(names, items), strict=True):
        ends = [wavelength(end.strip()) for end in item.split(":")]
        if found is not None:
            chosen.append(found)
        elif len(ends) == 2 and not any(map(math.isnan, ends)):
            positions = spelt_positions(names)
            inside = [j for j, at in enumerate(positions) if min(ends) <= at <= max(ends)]
            if not inside:
                raise InputError(f"{option}: no channel lies in the range {item}.")
            chosen += inside
        else:
            hint = suggestion(item, names) or f" There are {listing(names)}."
            raise InputError(f"{option}: there is no column {quote(item)}.{hint}")
    return list(dict.fromkeys(chosen))


class Fills(Enum):
    """Which cells without a number are filled. Any other is refused."""

    NOTHING = "nothing"
    ORDINARY = "ordinary"  # gaps outside the channels
    CHANNELS_TOO = "channels too"  # with --impute: any gap, and words such as <LOD
    ANY_CELL = "any cell"  # also text with a digit in it


@dataclass(frozen=True)
class Columns:
    """What each column of a dataset's matrix is."""

    names: tuple[str, ...]
    levels: dict[int, tuple[str, ...]] = field(default_factory=dict)  # of text columns
    runs: tuple[tuple[int, ...], ...] = ()  # unbroken stretches of channels, by wavelength
    named: bool = True  # False if the table had no header
    id_name: str | None = None  # the column that the rows are called by
    other_ids: tuple[str, ...] = ()  # the other columns that named the training rows
    # `runs` takes any numbers for channels if there are no others; these are known to be.
    sure_channels: frozenset[int] = frozenset()
    often_empty: frozenset[int] = frozenset()  # so often that new rows may all lack them
    quantity: Quantity = Quantity.UNSTATED  # of the channels
    missing: tuple[str, ...] = ()  # declared codes for a missing value
    fills: Fills = Fills.NOTHING

    @classmethod
    @lru_cache(maxsize=1)  # naming the columns can take a fifth of a small path's time
    def numbered(cls, count: int) -> "Columns":
        """The columns of a bare matrix, taken as one run of channels."""
        return cls(tuple(numbered_names(count)), runs=(tuple(range(count)),), named=False)

    @cached_property
    def channels(self) -> Indices:
        """The columns that form the spectrum, in wavelength order."""
        return np.array([j for run in self.runs for j in run], np.int64)

    @cached_property
    def numeric(self) -> Indices:
        """The columns that are not text."""
        return np.array([j for j in range(len(self.names)) if j not in self.levels], np.int64)

    @cached_property
    def axis(self) -> Axis | None:
        """Where the channels lie, unless their names only count them."""
        return Axis.from_names([self.names[j] for j in self.channels])

    @property
    def id_names(self) -> tuple[str, ...]:
        """All the columns that named the training rows."""
        return self.other_ids if self.id_name is None else (self.id_name, *self.other_ids)

    def take(self, kept: Sequence[int]) -> "Columns":
        """These columns, renumbered."""
        place = {j: index for index, j in enumerate(kept)}
        runs = (tuple(place[j] for j in run if j in place) for run in self.runs)
        return replace(
            self,
            names=tuple(self.names[j] for j in kept),
            levels={place[j]: levels for j, levels in self.levels.items() if j in place},
            runs=tuple(filter(None, runs)),
            sure_channels=frozenset(place[j] for j in self.sure_channels if j in place),
            often_empty=frozenset(place[j] for j in self.often_empty if j in place),
        )

    def to_dict(self) -> dict[str, Any]:
        """Its entry in a saved model."""
        return {
            "names": self.names,
            "named": self.named,
            "id": self.id_name,
            "other_ids": self.other_ids,
            "levels": {self.names[j]: levels for j, levels in self.levels.items()},
            "runs": self.runs,
            "sure_channels": sorted(self.sure_channels),
            "quantity": self.quantity.value,
            "often_empty": sorted(self.often_empty),
            "missing": self.missing,
            "fills": self.fills.value,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Columns":
        """The inverse of `to_dict`."""
        names = tuple(saved["names"])
        return cls(
            names=names,
            levels={names.index(name): tuple(own) for name, own in saved["levels"].items()},
            runs=tuple(map(tuple, saved["runs"])),
            named=saved["named"],
            id_name=saved["id"],
            other_ids=tuple(saved["other_ids"]),
            sure_channels=frozenset(saved["sure_channels"]),
            quantity=Quantity(saved["quantity"]),
            often_empty=frozenset(saved["often_empty"]),
            missing=tuple(saved["missing"]),
            fills=Fills(saved["fills"]),
        )
