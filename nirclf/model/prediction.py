"""What a model says of some rows, or of some samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nirclf.errors import InputError
from nirclf.model.acceptance.limits import Answers, Assessment
from nirclf.support.arrays import Flags, Floats

OK = "ok"
UNSURE = "unsure"
UNKNOWN = "unknown"
OUT_OF_RANGE = "out_of_range"
UNCHECKED = "unchecked"
INVALID = "invalid"

_BANDS = ("low", "medium", "high")
_BAND_ODDS = 7 / 3  # the cuts lie this factor either side of the threshold's odds
_KEPT_WHEN_INVALID = ("id", "status", "scans")


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """A model's answer for each row. The figures of an invalid row are only placeholders."""

    ids: Sequence[str]
    classes: tuple[str, ...]
    threshold: float
    answers: Answers
    assessment: Assessment
    faults: dict[int, str] = field(default_factory=dict)  # by row, why it is invalid
    warnings: list[str] = field(default_factory=list)  # about these rows' cells
    # For a sample, the share of its scans that agree with it; or the sd of their amounts.
    agreement: Floats | None = None

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def values(self) -> Floats:
        """Class codes, or amounts."""
        return self.answers.decided

    @property
    def probabilities(self) -> Floats:
        """(classes, rows); an amount has no classes."""
        return self.answers.responses[: len(self.classes)]

    @property
    def labels(self) -> NDArray[Any]:
        """Each row's class by name, or its amount."""
        if len(self.classes) == 1:  # there is no nearest class to fall back on
            return np.where(self.status == UNKNOWN, f"not {self.classes[0]}", self.classes[0])
        return np.array(self.classes)[self.values.astype(np.int64)] if self.classes else self.values

    @cached_property
    def is_invalid(self) -> Flags:
        """Which rows could not be judged."""
        return np.isin(np.arange(len(self)), list(self.faults))

    @cached_property
    def status(self) -> NDArray[Any]:
        """Each row's status: the gravest that applies."""
        distance = self.assessment.distance
        applies = {
            INVALID: self.is_invalid,
            UNKNOWN: distance > 1,
            OUT_OF_RANGE: self.assessment.is_out_of_range,
            UNCHECKED: np.isnan(distance),
            UNSURE: self.assessment.is_unsure,
        }
        return np.select(list(applies.values()), list(applies), OK)

    @property
    def is_flagged(self) -> Flags:
        """Which rows are unlike the training rows, or beyond their range."""
        return np.isin(self.status, (UNKNOWN, OUT_OF_RANGE))

    def covers(self, truth: Floats) -> Flags | None:
        """Whether each row's candidates or interval hold the truth; None if it has neither."""
        candidates, half_widths = self.assessment.candidates, self.assessment.half_widths
        if candidates is not None:
            return candidates[truth.astype(np.int64), np.arange(len(self))]
        return None if half_widths is None else np.abs(self.values - truth) <= half_widths

    def columns(self, band_cuts: Sequence[float] | None = None) -> dict[str, list[Any]]:
        """The table that `predict` writes. None stands for an empty cell."""
        if band_cuts and len(self.classes) != 2:
            raise InputError("--bands is for a model of two classes.")
        columns = self._answer_columns(band_cuts) | self.trust_columns()
        if self.agreement is not None:
            columns |= {"scans": self.answers.scans.tolist(), "agreement": _cells(self.agreement)}
        for name in columns.keys() - _KEPT_WHEN_INVALID:
            for row in self.faults:
                columns[name][row] = None
        return columns

    def trust_columns(self) -> dict[str, list[Any]]:
        """The columns that say how far to trust each answer."""
        columns: dict[str, list[Any]] = {"status": self.status.tolist()}
        if self.classes:
            columns["candidates"] = self._candidate_lists()
        columns["distance"] = _cells(self.assessment.distance)
        if not self.classes:
            half_widths = self.assessment.half_widths
            margin = np.nan if half_widths is None else half_widths
            columns |= {"low": _cells(self.values - margin), "high": _cells(self.values + margin)}
        return columns

    def _answer_columns(self, band_cuts: Sequence[float] | None) -> dict[str, list[Any]]:
        is_judged = self.status != UNCHECKED
        columns = {
            "id": list(self.ids),
            "prediction": self.labels.tolist(),
            "probability": [None] * len(self),
            "band": [None] * len(self),
            "outlier": np.where(is_judged, self.is_flagged, np.array(None)).tolist(),
        }
        if len(self.classes) == 2:
            columns["probability"] = self.probabilities[1].tolist()
            columns["band"] = self._bands(band_cuts)
        elif len(self.classes) > 2:
            called = self.values.astype(np.int64), np.arange(len(self))
            columns["probability"] = self.probabilities[called].tolist()
            for label, own in zip(self.classes, self.probabilities, strict=True):
                columns[f"probability_{label}"] = own.tolist()
        return columns

    def _bands(self, cuts: Sequence[float] | None) -> list[Any]:
        if cuts is None:
            against = 1 - self.threshold
            factors = (_BAND_ODDS, 1 / _BAND_ODDS)
            cuts = [self.threshold / (self.threshold + against * factor) for factor in factors]
        places = np.searchsorted(cuts, self.probabilities[1], "right")
        return list(np.array(_BANDS, object)[places])

    def _candidate_lists(self) -> list[Any]:
        candidates = self.assessment.candidates
        if candidates is None:
            return [None] * len(self)
        if len(self.classes) == 1:
            candidates = (self.status != UNKNOWN)[None]
        lists: list[list[str]] = [[] for _ in range(len(self))]
        for label, is_candidate in zip(self.classes, candidates, strict=True):
            for row in np.flatnonzero(is_candidate).tolist():
                lists[row].append(label)
        return lists


def _cells(values: Floats) -> list[Any]:
    is_known = ~np.isnan(values)
    return list((values if is_known.all() else np.where(is_known, values, np.array(None))).tolist())
