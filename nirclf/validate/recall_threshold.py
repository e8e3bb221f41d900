"""The threshold that reaches a recall on new rows, not only on those that chose it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from nirclf.support.arrays import ROUNDING, Floats, Indices
from nirclf.support.phrases import count, quote
from nirclf.support.samples import Samples, effective_count

_SUREST = 1e-15  # keeps the log-odds finite
_JUST_BELOW = 1e-6  # in log-odds: a row is called positive only above the threshold
_CONFIDENCE = 0.95
_NOTABLE_SHORTFALL = 0.02  # of recall; a promise that is closer than this needs no remark


@dataclass(frozen=True)
class Positives:
    """The log-odds that a model gave to positive rows, with each sample counted once."""

    log_odds: Floats  # of each row, rising
    shares: Floats  # each row's part of the evidence; they sum to 1
    samples: float

    @classmethod
    def of(
        cls, probability: Floats, rows: Indices, groups: Indices | None, weights: Floats | None
    ) -> "Positives":
        """From a probability for each of `rows`, which may repeat and index the other two."""
        distinct, position = np.unique(rows, return_inverse=True)
        each_time = special.logit(probability.clip(_SUREST, 1 - _SUREST))
        log_odds = np.bincount(position, each_time) / np.bincount(position)
        samples = Samples.of(None if groups is None else groups[distinct], len(distinct))
        shares = (1.0 if weights is None else weights[distinct]) / samples.sizes[samples.of_row]
        order = np.argsort(log_odds)
        worth = effective_count(samples.totals(shares))
        return cls(log_odds[order], shares[order] / shares.sum(), worth)

    def threshold(self, recall: float) -> float:
        """The highest threshold whose recall on new rows averages at least this."""
        spare = self._spare(recall)
        if spare >= 0:
            missed = np.searchsorted(self.samples * self.shares.cumsum()[:-1], spare, "right")
            cut = self.log_odds[missed]
        else:
            cut = self.log_odds[0] - self._margin(recall)
        return float(special.expit(max(cut, special.logit(_SUREST)) - _JUST_BELOW))

    def promise(self, recall: float, label: str) -> str | None:
        """What so few samples can vouch for, unless that is nearly the recall itself."""
        spare, samples = self._spare(recall), self.samples
        rank = max(0, math.floor(spare)) + 1
        assured = special.betaincinv(samples + 1 - rank, rank, 1 - _CONFIDENCE)
        if spare >= 0 and not assured < recall - _NOTABLE_SHORTFALL:
            return None
        basis = f"The threshold rests on {count(round(samples), 'sample')} of {quote(label)}"
        floor = f"at least {assured:.0%} with {_CONFIDENCE:.0%} confidence"
        if spare >= 0:
            return f"{basis}, which promise a recall of {100 * recall:g}% on average, and {floor}."
        vouched = (
            f"{basis}, which can promise a recall of {samples / (samples + 1):.1%} on average, "
            f"and {floor}."
        )
        if recall == 1:
            return vouched
        needed = math.ceil(recall / (1 - recall) - ROUNDING)
        return (
            f"{vouched} To aim for {100 * recall:g}% it is set below them all; promising that "
            f"takes {needed:,} samples."
        )

    def _spare(self, recall: float) -> float:
        """How many samples may be missed, allowing that the next one may be lower than any."""
        return (self.samples + 1) * (1 - recall) - 1 + ROUNDING

    def _margin(self, recall: float) -> float:
        """How far below the lowest row to go, if the tail is exponential with the rows' sd."""
        if recall == 1:  # no margin would be enough, so catch just the rows that were seen
            return 0.0
        freedom = max(1.0, self.samples - 1)
        deviations = self.log_odds - self.shares @ self.log_odds
        spread = math.sqrt(self.shares @ deviations**2 * self.samples / freedom)
        excess = 1 / ((self.samples + 1) * (1 - recall))  # misses at the lowest, to those allowed
        # This tends to spread * log(excess), and is larger where the spread is itself uncertain.
        return spread * freedom * math.expm1(math.log(excess) / freedom)
