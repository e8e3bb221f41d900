"""Rows in memory, and what their columns and labels mean."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from nirclf.errors import InputError, RowError
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import listing, quote, suggestion

_FEWEST_CHANNELS = 16
_UNIT = r"nm|[uµμ]m|cm\^?[-.⁻]?[1¹]|1/cm"
_WAVELENGTH = re.compile(
    r"(?:x|nm|wl|wn|abs|wave[a-z]*)?[ _.]?"
    rf"(\d{{1,9}}(?:[.,]\d+)?(?:e[+-]\d\d)?)[ _.(]*({_UNIT})?[.)]?",
    re.IGNORECASE,
)


@lru_cache(maxsize=1 << 15)
def wavelength(name: str) -> float:
    """The number in a name like 1100, X1100, 1100.0 or 1100 nm; NaN in any other."""
    match = _WAVELENGTH.fullmatch(name)
    return float(match[1].replace(",", ".")) if match else np.nan


def name_key(name: str) -> str:
    """What two spellings of a column's name have in common."""
    value = wavelength(name)
    if value == value:
        return f"{value:.7g}"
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
    return find_columns(names, [wanted])[0] if wanted else None


def select_columns(names: Sequence[str], items: Sequence[str], option: str) -> list[int]:
    """The columns that an option lists, by name or by wavelength range."""
    chosen: list[int] = []
    for item, found in zip(items, find_columns(names, items), strict=True):
        ends = [wavelength(end.strip()) for end in item.split(":")]
        if found is not None:
            chosen.append(found)
        elif len(ends) == 2 and not np.isnan(ends).any():
            inside = [
                j for j, name in enumerate(names) if min(ends) <= wavelength(name) <= max(ends)
            ]
            if not inside:
                raise InputError(f"{option}: no channel lies in the range {item}.")
            chosen += inside
        else:
            hint = suggestion(item, names) or f" There are {listing(names)}."
            raise InputError(f"{option}: there is no column {quote(item)}.{hint}")
    return list(dict.fromkeys(chosen))


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...]
    levels: dict[int, tuple[str, ...]] = field(default_factory=dict)  # of text columns
    runs: tuple[tuple[int, ...], ...] = ()  # unbroken stretches of channels, by wavelength
    named: bool = True
    id_name: str | None = None  # the column that the rows are called by

    @classmethod
    def numbered(cls, count: int) -> "Columns":
        return cls(tuple(f"V{j + 1}" for j in range(count)), {}, (tuple(range(count)),), False)

    @cached_property
    def channels(self) -> Indices:
        return np.array([j for run in self.runs for j in run], np.int64)

    @cached_property
    def numeric(self) -> Indices:
        return np.array([j for j in range(len(self.names)) if j not in self.levels], np.int64)

    @cached_property
    def wavelengths(self) -> Floats | None:
        """Of the channels, unless their names only count them."""
        values = np.array([wavelength(self.names[j]) for j in self.channels])
        counted = len(values) < 1 or np.isnan(values).any() or values[0] in (0, 1)
        return None if counted else values

    @cached_property
    def unit(self) -> str:
        """As the names give it; else nanometres, if the range is the near infrared's."""
        if self.wavelengths is None:
            return ""
        match = _WAVELENGTH.fullmatch(self.names[self.channels[0]])
        if match and match[2]:
            return match[2]
        return "nm" if self.wavelengths[0] >= 300 and self.wavelengths[-1] <= 2600 else ""


@dataclass(frozen=True)
class Target:
    """What is predicted. Of two classes the positive one is last; a number has none."""

    name: str
    classes: tuple[str, ...] = ()
    cut: float | None = None  # a measured target above this is High
    rest: tuple[str, ...] = ()  # the labels pooled into the negative class

    @property
    def positive(self) -> str | None:
        return self.classes[1] if len(self.classes) == 2 else None

    def apply_cut(self, values: Floats) -> Floats:
        is_positive = (values > (self.cut or 0.0)) == (self.positive == "High")
        return np.where(np.isnan(values), np.nan, is_positive)


@dataclass(frozen=True)
class Dataset:
    x: Floats  # a text column holds the numbers of its levels; NaN is missing
    y: Floats  # class codes from 0, or measured values; NaN if the labels were not read
    columns: Columns
    target: Target
    ids: Sequence[str] | None = None
    groups: Indices | None = None
    weights: Floats | None = None
    absent: frozenset[int] = frozenset()  # columns that the file lacks, held as zeros

    def __len__(self) -> int:
        return len(self.x)

    @property
    def codes(self) -> Indices:
        return self.y.astype(np.int64)

    @property
    def is_labelled(self) -> bool:
        return not np.isnan(self.y).any()

    @cached_property
    def is_spectral(self) -> bool:
        """Whether neighbouring channels move together, far more than distant ones do."""
        channels = self.columns.channels
        if len(channels) < _FEWEST_CHANNELS:
            return False
        z = np.nan_to_num(self.x[:: max(1, len(self) // 200)][:, channels])
        z = z - z.mean(axis=0)
        z /= np.sqrt((z * z).sum(axis=0)) + 1e-300
        near, far = ((z[:, lag:] * z[:, :-lag]).sum(axis=0) for lag in (1, len(channels) // 3))
        return bool(np.median(near) > 0.5 and 1 - np.median(far) > 1.5 * (1 - np.median(near)))

    @property
    def has_channels(self) -> bool:
        return self.columns.wavelengths is not None or self.is_spectral

    def class_counts(self) -> dict[str, int]:
        if not self.target.classes or not self.is_labelled:
            return {}
        counts = np.bincount(self.codes, minlength=len(self.target.classes))
        return dict(zip(self.target.classes, counts.tolist(), strict=True))

    def level_warnings(self, columns: Iterable[int]) -> list[str]:
        return [
            f"{quote(self.columns.names[j])} has a level that the training rows lack; "
            "such rows get no term for that column."
            for j in columns
            if j in self.columns.levels and (self.x[:, j] < 0).any()
        ]

    def with_levels_of(self, train: "Dataset") -> "Dataset":
        """Renumbered to the levels that those rows have; any other becomes -1."""
        x, levels = self.x.copy(order="K") if self.columns.levels else self.x, {}
        for j, names in self.columns.levels.items():
            present = np.flatnonzero(np.bincount(train.x[:, j].astype(np.int64)))
            x[:, j] = np.where(np.isin(x[:, j], present), np.searchsorted(present, x[:, j]), -1)
            levels[j] = tuple(names[k] for k in present.tolist())
        return replace(self, x=x, columns=replace(self.columns, levels=levels))

    def row_name(self, row: int) -> str:
        return str(row + 1) if self.ids is None else self.ids[row]

    @contextmanager
    def naming_rows(self, what: str) -> Iterator[None]:
        try:
            yield
        except RowError as error:
            raise InputError(f"{what} {quote(self.row_name(error.row))} {error.reason}") from None

    def take(self, rows: Indices) -> "Dataset":
        return replace(
            self,
            x=self.x[rows],
            y=self.y[rows],
            ids=[self.row_name(row) for row in rows.tolist()],
            groups=None if self.groups is None else self.groups[rows],
            weights=None if self.weights is None else self.weights[rows],
        )
