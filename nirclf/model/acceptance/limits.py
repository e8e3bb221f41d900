"""From a row's responses and novelty to its distance, candidates, interval and range check."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.model.acceptance.held_out import HeldOut
from nirclf.model.acceptance.novelty import Novelty
from nirclf.model.acceptance.readings import ReadingsNovelty
from nirclf.model.domain import Domain
from nirclf.support.arrays import TINY, Flags, Floats, Indices
from nirclf.support.packing import pack, unpack

_OUTSIDE_TWO_LIMITS = 0.02  # T2 and Q each leave out a hundredth of ordinary rows
# A model that explains less than this answers near the mean whatever it is shown. Its predictions
# then stay within the calibration's range even when the amounts do not.
_LEAST_R2 = 0.1
_MOST_GAPS = 0.5  # the share of its numbers that a row may lack, and still have a distance
_LARGEST_LOG_DISTANCE = 200.0  # keeps the distance of a wild row finite


class Assessment(NamedTuple):
    """How far each row's prediction can be trusted."""

    distance: Floats  # with 1 as the limit of acceptance; NaN if it cannot be measured
    is_out_of_range: Flags
    is_unsure: Flags
    candidates: Flags | None = None  # (classes, rows)
    half_widths: Floats | None = None  # of an amount's prediction interval


class Answers(NamedTuple):
    """What a model says of some rows, before any limit is applied."""

    responses: Floats
    decided: Floats
    novelty: Floats
    scans: Indices  # how many rows each is the mean of


class Limits(Protocol):
    """What a model knows of its training material."""

    def novelty_of(self, rows: Dataset) -> Floats:
        """Each row's novelty, which can be averaged over scans; NaN without the columns for it."""

    def assess(self, answers: Answers, confidence: float) -> Assessment:
        """Hold the answers to the limits at a confidence."""

    def false_alarms(self, confidence: float) -> tuple[float, float]:
        """The share of ordinary rows that are flagged, and the standard error of that share."""

    def column_means(self, width: int) -> Floats:
        """The training rows' mean of each input column; NaN where it is not known."""


@dataclass(frozen=True)
class FixedLimits(Limits):
    """The 99% limits on T2 and Q of a format 1 model; or, with no domain, no limits at all."""

    domain: Domain | None = None

    def novelty_of(self, rows: Dataset) -> Floats:
        """The logarithm of the larger distance over its limit."""
        domain = self.domain
        if domain is None or not rows.absent.isdisjoint(domain.columns.tolist()):
            return np.full(len(rows), np.nan)
        squares = (domain.distances(rows.x) / domain.limits[:, None]).max(axis=0)
        return np.log(squares + TINY) / 2

    def assess(self, answers: Answers, confidence: float) -> Assessment:
        """Only a distance, whatever the confidence."""
        none = np.zeros(len(answers.novelty), bool)
        return Assessment(_distance(answers.novelty), is_out_of_range=none, is_unsure=none)

    def false_alarms(self, confidence: float) -> tuple[float, float]:
        """Limits from few rows may flag twice as many as they should."""
        return _OUTSIDE_TWO_LIMITS, _OUTSIDE_TWO_LIMITS

    def column_means(self, width: int) -> Floats:
        """Those of the domain's columns."""
        means = np.full(width, np.nan)
        if self.domain:
            means[self.domain.columns] = self.domain.mean
        return means


@dataclass(frozen=True)
class HeldOutLimits(Limits):
    """Limits at any confidence, from what the model said of samples that it had not seen."""

    novelty: Novelty | None  # None for a table with no numbers
    held_out: HeldOut
    amounts: tuple[float, float] | None  # the lowest and highest in training; None for classes
    means: Floats  # of the input columns
    readings: ReadingsNovelty | None = None  # for a model that was made to read a few columns

    @cached_property
    def held_out_samples(self) -> HeldOut | None:
        """The same by sample, if the training samples were scanned several times."""
        return self.held_out.by_sample()

    @property
    def is_blind(self) -> bool:
        """Whether it predicts an amount hardly better than the training mean would."""
        if self.amounts is None:
            return False
        truth, predicted = self.held_out.truth, self.held_out.responses[0]
        return bool(np.mean((predicted - truth) ** 2) > (1 - _LEAST_R2) * truth.var())

    def novelty_of(self, rows: Dataset) -> Floats:
        """The novelty score."""
        if self.novelty is None or not rows.absent.isdisjoint(self.novelty.views.columns.tolist()):
            return np.full(len(rows), np.nan)
        scores = self.novelty.score(rows.x)
        if len(rows.columns_with_gaps):  # a filled gap looks ordinary, whatever the sample is
            gaps = np.isnan(rows.x[:, self.novelty.views.columns]).mean(axis=1)
            scores[gaps > _MOST_GAPS] = np.nan
        return scores

    def assess(self, answers: Answers, confidence: float) -> Assessment:
        """A mean of as many scans as the training samples had gets those samples' limits."""
        by_row = self._assess_with(self.held_out, answers, confidence)
        is_averaged = answers.scans >= max(2, np.median(self.held_out.scans))
        if not is_averaged.any() or self.held_out_samples is None:
            return by_row
        by_sample = self._assess_with(self.held_out_samples, answers, confidence)
        return Assessment._make(
            None if theirs is None or own is None else np.where(is_averaged, theirs, own)
            for theirs, own in zip(by_sample, by_row, strict=True)
        )

    def _assess_with(self, held_out: HeldOut, answers: Answers, confidence: float) -> Assessment:
        """Hold the answers to the limits that these records set."""
        rows = len(answers.novelty)
        distance = _distance(answers.novelty - held_out.novelty_limit(confidence))
        if self.amounts is None:
            candidates = answers.responses >= held_out.least_probabilities(confidence)[:, None]
            candidates[answers.decided.astype(np.int64), np.arange(rows)] = True
            return Assessment(
                distance, np.zeros(rows, bool), candidates.sum(axis=0) > 1, candidates
            )
        half_width, (lowest, highest) = held_out.half_width(confidence), self.amounts
        # Noise alone carries a sample at either end past it, as the held-out ones show.
        lowest = np.clip(held_out.responses.min(), lowest - half_width, lowest)
        highest = np.clip(held_out.responses.max(), highest, highest + half_width)
        is_out_of_range = (answers.decided < lowest) | (answers.decided > highest)
        is_unsure = np.full(rows, self.is_blind)
        return Assessment(
            distance, is_out_of_range, is_unsure, half_widths=np.full(rows, half_width)
        )

    def false_alarms(self, confidence: float) -> tuple[float, float]:
        """By the distance, and for an amount by the two ends of its range."""
        gaps = len(self.held_out.samples) + 1
        share = 1 - min(confidence, self.held_out.supported) + (2 / gaps if self.amounts else 0)
        return share, float(np.sqrt(share * max(0, 1 - share) / gaps))

    def column_means(self, width: int) -> Floats:
        """Those of all the training rows."""
        return self.means

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {
            "novelty": self.novelty.to_dict() if self.novelty else None,
            "held_out": self.held_out.to_dict(),
            "amounts": self.amounts,
            "means": pack(self.means),
            "readings": self.readings.to_dict() if self.readings else None,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "HeldOutLimits":
        """The inverse of `to_dict`."""
        return cls(
            novelty=Novelty.from_dict(saved["novelty"]) if saved["novelty"] else None,
            held_out=HeldOut.from_dict(saved["held_out"]),
            amounts=tuple(saved["amounts"]) if saved["amounts"] else None,
            means=unpack(saved["means"]),
            readings=ReadingsNovelty.from_dict(saved["readings"]) if saved["readings"] else None,
        )


def _distance(log_ratio: Floats) -> Floats:
    return np.exp(np.minimum(log_ratio, _LARGEST_LOG_DISTANCE))
