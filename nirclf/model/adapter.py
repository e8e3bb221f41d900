"""Spectra from another instrument, made to look like those that trained the model."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from nirclf.support.arrays import Floats, Indices
from nirclf.support.packing import pack, unpack


@dataclass(frozen=True, kw_only=True)
class Correction:
    """The map x -> scale * x + offset + x @ readers' @ writers, on the channels."""

    offset: Floats
    readers: Floats  # (directions, channels)
    writers: Floats
    scale: float = 1.0

    @classmethod
    def by_offset(cls, offset: Floats) -> "Correction":
        """The same spectrum added to every row."""
        none = np.zeros((0, len(offset)))
        return cls(offset=offset, readers=none, writers=none)

    def apply(self, spectra: Floats) -> Floats:
        """The corrected spectra."""
        corrected = self.scale * spectra + self.offset
        if len(self.readers):
            corrected += (spectra @ self.readers.T) @ self.writers
        return corrected

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        arrays = {one.name: getattr(self, one.name) for one in fields(self) if one.name != "scale"}
        return {name: pack(array) for name, array in arrays.items()} | {"scale": self.scale}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Correction":
        """The inverse of `to_dict`."""
        arrays = {name: unpack(array) for name, array in saved.items() if name != "scale"}
        return cls(scale=float(saved["scale"]), **arrays)


@dataclass(frozen=True, kw_only=True)
class Adapter:
    """What a transferred model does to a row before anything else."""

    channels: Indices  # the input columns that it corrects
    sources: Indices  # the column that each is read from: its own, or past an edge the last there
    correction: Correction  # for the prediction
    # The distance gets only the mean shift: a filter would also hide what makes a material foreign.
    shift: Floats

    def for_prediction(self, x: Floats) -> Floats:
        """The rows with their spectra corrected."""
        return self._with_spectra(x, self.correction.apply(x[:, self.sources]))

    def for_distance(self, x: Floats) -> Floats:
        """The rows with their spectra shifted."""
        return self._with_spectra(x, x[:, self.sources] + self.shift)

    def needs(self, columns: Indices) -> Indices:
        """The input columns from which these corrected ones are made."""
        is_used = np.isin(self.channels, columns) | bool(len(self.correction.readers))
        return np.union1d(np.setdiff1d(columns, self.channels), self.sources[is_used])

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        arrays = {name: pack(getattr(self, name)) for name in ("channels", "sources", "shift")}
        return arrays | {"correction": self.correction.to_dict()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Adapter":
        """The inverse of `to_dict`."""
        return cls(
            channels=unpack(saved["channels"]),
            sources=unpack(saved["sources"]),
            correction=Correction.from_dict(saved["correction"]),
            shift=unpack(saved["shift"]),
        )

    def _with_spectra(self, x: Floats, spectra: Floats) -> Floats:
        x = x.copy(order="K")
        x[:, self.channels] = spectra
        return x
