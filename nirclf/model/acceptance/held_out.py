"""What a model said of training samples that it had not seen, and the limits that this supports.

Every limit is a conformal quantile: the next sample is as likely to fall in any of the m + 1 gaps
among m held-out ones. A sample counts once, however often it was scanned.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from nirclf.support.arrays import Floats, Indices
from nirclf.support.packing import pack, unpack
from nirclf.support.samples import Samples

_SLACK = 1e-9  # so that rounding cannot make 19 / 20 fall short of 0.95


@dataclass(frozen=True)
class HeldOut:
    """A record for each held-out row. It holds no name, and nothing of the row's columns."""

    sample_of: Indices  # numbered from 0
    truth: Floats  # a class code, or the amount
    responses: Floats  # (classes, rows) of probabilities, or (1, rows) of amounts
    novelty: Floats  # NaN if there are no numbers to measure it by

    @cached_property
    def samples(self) -> Samples:
        """The independent units among the records."""
        return Samples(self.sample_of)

    @property
    def scans(self) -> Indices:
        """The records of each sample."""
        return self.samples.sizes

    @property
    def supported(self) -> float:
        """The highest confidence that so many samples can vouch for."""
        return len(self.samples) / (len(self.samples) + 1)

    def by_sample(self) -> "HeldOut | None":
        """A record for each sample, from the mean of its rows. None unless each has one truth."""
        samples = self.samples
        if not samples.has_replicates or not samples.agree_on(self.truth):
            return None
        return HeldOut(
            sample_of=np.arange(len(samples)),
            truth=self.truth[samples.first_rows],
            responses=samples.means(self.responses),
            novelty=samples.means(self.novelty),
        )

    def novelty_limit(self, confidence: float) -> float:
        """The score that a new sample of known material stays within."""
        return conformal_limit(self.novelty, self.samples, confidence)

    def half_width(self, confidence: float) -> float:
        """The error that the prediction of a new sample's amount stays within."""
        return conformal_limit(np.abs(self.responses[0] - self.truth), self.samples, confidence)

    def least_probabilities(self, confidence: float) -> Floats:
        """For each class, the probability below which it can be ruled out.

        A class with enough samples sets its own, so that a rare class is covered as often as a
        common one. A smaller class takes the lower of its own lowest and that of all the classes.
        """
        codes = self.truth.astype(np.int64)
        doubt = -self.responses[codes, np.arange(len(codes))]
        limits = np.full(len(self.responses), conformal_limit(doubt, self.samples, confidence))
        for code in np.unique(codes):
            own = np.flatnonzero(codes == code)
            samples = Samples.of(self.sample_of[own], len(own))
            limit = conformal_limit(doubt[own], samples, confidence)
            has_enough = len(samples) >= samples_needed(confidence)
            limits[code] = limit if has_enough else max(limit, limits[code])
        return -limits

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {one.name: pack(getattr(self, one.name)) for one in fields(self)}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "HeldOut":
        """The inverse of `to_dict`."""
        return cls(**{name: unpack(array) for name, array in saved.items()})


def samples_needed(confidence: float) -> int:
    """The fewest held-out samples that support a confidence."""
    return int(np.ceil(confidence / (1 - confidence) - _SLACK))


def conformal_limit(values: Floats, samples: Samples, confidence: float) -> float:
    """The least value that covers that share of the rows of new samples.

    With too few samples for that, it is the value that covers that share of the worst one's rows.
    """
    if len(samples) < samples_needed(confidence):
        by_sample = (values[samples.of_row == sample] for sample in range(len(samples)))
        return float(max(np.quantile(own, confidence, method="higher") for own in by_sample))
    order = np.argsort(values)
    covered = np.cumsum(1 / samples.sizes[samples.of_row[order]]) / (len(samples) + 1)
    return float(
        values[order[np.searchsorted(covered, confidence - _SLACK).clip(0, len(order) - 1)]]
    )
