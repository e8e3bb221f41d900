"""The warnings about a batch of predictions, which may come a piece at a time."""

import math

from nirclf.model.acceptance.held_out import samples_needed
from nirclf.model.acceptance.limits import FixedLimits, HeldOutLimits, Limits
from nirclf.model.prediction import Prediction
from nirclf.support.phrases import count

_STANDARD_ERRORS = 3  # so many make a false alarm rare, even in a lab's daily batches
_WHOLE_BATCH = 0.5  # with so many flagged, the batch is foreign as a whole
_FEWEST_FLAGGED = 2  # one row is flagged by chance too often to be news


class Tally:
    """Counts the rows that a model flags."""

    def __init__(self, limits: Limits, confidence: float, noun: str = "row") -> None:
        self.rows = 0
        self._limits, self._confidence, self._noun = limits, confidence, noun
        self._flagged = 0
        self._about_cells: dict[str, None] = {}  # in order, and each once

    def add(self, prediction: Prediction) -> "Tally":
        """Count one more piece."""
        self.rows += len(prediction)
        self._flagged += int(prediction.is_flagged.sum())
        self._about_cells |= dict.fromkeys(prediction.warnings)
        return self

    @property
    def exceeds_chance(self) -> bool:
        """Whether more rows are flagged than ordinary material would give."""
        if self._flagged < _FEWEST_FLAGGED:
            return False
        expected, uncertainty = self._limits.false_alarms(self._confidence)
        error = math.sqrt(expected * max(0, 1 - expected) / self.rows + uncertainty**2)
        return self._flagged / self.rows > expected + _STANDARD_ERRORS * error

    @property
    def _advice(self) -> str:
        if self._flagged < _WHOLE_BATCH * self.rows:
            return "look for a foreign material or a change of instrument"
        return "if they come from another instrument, move the model there with nirclf transfer"

    @property
    def warnings(self) -> list[str]:
        """Of all the pieces so far."""
        warnings = [*self._about_cells, *blindness_warnings(self._limits)]
        if self.exceeds_chance:
            expected, _ = self._limits.false_alarms(self._confidence)
            warnings.append(
                f"{self._flagged:,} of {count(self.rows, self._noun)} lie outside the training "
                f"rows' range, where chance explains about {expected:.0%}; distrust their "
                f"predictions, and {self._advice}."
            )
        return warnings


def blindness_warnings(limits: Limits) -> list[str]:
    """A warning if no prediction of an amount can be `ok`."""
    if not (isinstance(limits, HeldOutLimits) and limits.is_blind):
        return []
    return [
        "On held-out samples this model is hardly better than the training mean, so it cannot "
        "tell whether an amount is within its range: no prediction is better than unsure. Check "
        "the worst residuals and any columns that were left out, widen the calibration, or try "
        "search."
    ]


def confidence_notes(limits: Limits, confidence: float, is_asked: bool) -> list[str]:
    """What keeps a model's limits from having that confidence, if anything does."""
    if isinstance(limits, HeldOutLimits):
        held_out = limits.held_out
        if len(held_out.samples) >= samples_needed(confidence):
            return []
        return [
            f"{count(len(held_out.samples), 'training sample')} can vouch for a confidence of only "
            f"{held_out.supported:.1%} in the limits; {confidence:.4g} needs "
            f"{samples_needed(confidence):,}."
        ]
    if is_asked and isinstance(limits, FixedLimits) and limits.domain:
        return ["This model's limits are fixed at about 98%; refit it to choose the confidence."]
    return []
