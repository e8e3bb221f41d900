"""A pre-treatment step together with what it has learnt."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from nirclf.errors import InputError
from nirclf.prepare.steps import build_step, parse_step
from nirclf.prepare.steps.filters import FilterReadings
from nirclf.prepare.steps.protocol import FollowsAxis, Names, Places, Step, Windows, positions
from nirclf.prepare.steps.spacing import uneven_places
from nirclf.support.arrays import Floats, Indices
from nirclf.support.values import Rule

__all__ = ["Names", "Treatment", "positions"]


@dataclass(frozen=True)
class Treatment:
    """A fitted step, ready for any rows."""

    rule: Rule
    runs: tuple[int, ...]  # the lengths of the stretches that it is given
    learnt: Floats | None = None
    places: Places | None = None  # None if the axis is even, or the step takes no notice
    is_done: bool = False  # by the instrument, whose filters are real

    @cached_property
    def step(self) -> Step:
        """The object that does the work."""
        return FilterReadings(*self.rule.numbers) if self.is_done else build_step(self.rule)

    @cached_property
    def windows(self) -> Windows | None:
        """The channels behind each value that it gives; None if all are behind each."""
        return self.step.windows(self.runs, self.learnt)

    @classmethod
    def learn(cls, rule: Rule, names: Names, spectra: Floats, rows: Indices) -> "Treatment":
        """Fit a step, which is shown no spectra but the training `rows`."""
        step, runs = build_step(rule), tuple(map(len, names))
        _check_width(rule, step, runs)
        training = spectra[rows] if step.learns_from_rows else spectra[:0]
        places = uneven_places(names) if isinstance(step, FollowsAxis) else None
        return cls(rule, runs, step.learn(names, training), places)

    def apply(self, spectra: Floats) -> Floats:
        """The treated spectra."""
        if not self.step.by_run or len(self.runs) == 1:
            return self._apply_to(spectra, slice(None))
        stretches = pairwise(accumulate(self.runs, initial=0))
        return np.hstack([self._apply_to(spectra, slice(*ends)) for ends in stretches])

    def _apply_to(self, spectra: Floats, stretch: slice) -> Floats:
        if self.places is not None and isinstance(self.step, FollowsAxis):
            return self.step.apply_along(spectra[:, stretch], self.places[stretch])
        return self.step.apply(spectra[:, stretch], self.learnt)

    def rename(self, names: Names) -> Names:
        """The names of its output, given those of its input."""
        return self.step.rename(names, self.learnt)

    def to_dict(self) -> dict[str, Any]:
        """Its entry in a saved model."""
        learnt = None if self.learnt is None else self.learnt.tolist()
        return {"step": str(self.rule), "runs": self.runs, "learnt": learnt, "places": self.places}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Treatment":
        """The inverse of `to_dict`."""
        learnt = None if saved["learnt"] is None else np.array(saved["learnt"], np.float64)
        places = None if saved["places"] is None else tuple(saved["places"])
        return cls(parse_step(saved["step"]), tuple(saved["runs"]), learnt, places)


def _check_width(rule: Rule, step: Step, runs: tuple[int, ...]) -> None:
    width = min(runs, default=0) if step.by_run else sum(runs)
    if width < step.fewest_channels:
        where = "an unbroken stretch of them has" if step.by_run and len(runs) > 1 else "there are"
        raise InputError(
            f"--pretreat {rule} needs {step.fewest_channels} channels, but {where} only {width}."
        )
