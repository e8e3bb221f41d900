"""What a model says of some rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nirclf.errors import InputError
from nirclf.support.arrays import Flags, Floats
from nirclf.support.phrases import count

_BANDS = ("low", "medium", "high")
_BAND_ODDS = 7 / 3  # the cuts lie this factor either side of the threshold's odds
_MANY_OUTLIERS = 0.1  # five times the share of ordinary rows that are flagged


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """A model's answer for each row."""

    ids: Sequence[str]
    classes: tuple[str, ...]
    values: Floats  # class codes, or amounts
    probabilities: Floats  # (classes, rows); an amount has no classes
    threshold: float
    outliers: Flags | None  # None if the rows lack the columns to tell
    warnings: list[str]  # about these rows' cells

    def __len__(self) -> int:
        return len(self.values)

    @property
    def labels(self) -> Any:
        """Each row's class by name, or its amount."""
        return np.array(self.classes)[self.values.astype(np.int64)] if self.classes else self.values

    @property
    def flagged(self) -> int:
        """How many rows are unlike the training rows."""
        return 0 if self.outliers is None else int(self.outliers.sum())

    def columns(self, band_cuts: Sequence[float] | None = None) -> dict[str, list[Any]]:
        """The table that `predict` writes. None stands for an empty cell."""
        empty: list[Any] = [None] * len(self)
        columns = {
            "id": list(self.ids),
            "prediction": self.labels.tolist(),
            "probability": empty,
            "band": empty,
            "outlier": empty if self.outliers is None else self.outliers.tolist(),
        }
        if len(self.classes) == 2:
            columns["probability"] = self.probabilities[1].tolist()
            columns["band"] = self._bands(band_cuts)
        elif band_cuts:
            raise InputError("--bands is for a model of two classes.")
        elif self.classes:
            columns["probability"] = self.probabilities.max(axis=0).tolist()
            for label, own in zip(self.classes, self.probabilities, strict=True):
                columns[f"probability_{label}"] = own.tolist()
        return columns

    def _bands(self, cuts: Sequence[float] | None) -> list[str]:
        if cuts is None:
            against = 1 - self.threshold
            factors = (_BAND_ODDS, 1 / _BAND_ODDS)
            cuts = [self.threshold / (self.threshold + against * factor) for factor in factors]
        places = np.searchsorted(cuts, self.probabilities[1], "right")
        return list(np.array(_BANDS, object)[places])


class WarningTally:
    """The warnings about a file whose rows are predicted a piece at a time."""

    def __init__(self, *predictions: Prediction) -> None:
        self.rows = 0
        self._flagged = 0
        self._about_cells: dict[str, None] = {}  # in order, and each once
        for prediction in predictions:
            self.add(prediction)

    def add(self, prediction: Prediction) -> None:
        """Count one more piece."""
        self.rows += len(prediction)
        self._flagged += prediction.flagged
        self._about_cells |= dict.fromkeys(prediction.warnings)

    @property
    def warnings(self) -> list[str]:
        """Of all the pieces so far."""
        warnings = list(self._about_cells)
        if self._flagged > _MANY_OUTLIERS * self.rows:
            warnings.append(
                f"{self._flagged:,} of {count(self.rows, 'row')} lie outside the training rows' "
                "range; distrust their predictions."
            )
        return warnings
