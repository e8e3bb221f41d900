"""A pre-treatment step together with what it has learnt."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nirclf.errors import InputError
from nirclf.prepare.steps import build_step, parse_step
from nirclf.prepare.steps.protocol import Names, Step, positions
from nirclf.support.arrays import Floats, Indices
from nirclf.support.values import Rule

__all__ = ["Names", "Treatment", "positions"]


@dataclass(frozen=True)
class Treatment:
    """A fitted step, ready for any rows."""

    rule: Rule
    runs: tuple[int, ...]  # the lengths of the stretches that it is given
    learnt: Floats | None = None

    @cached_property
    def step(self) -> Step:
        """The object that does the work."""
        return build_step(self.rule)

    @classmethod
    def learn(cls, rule: Rule, names: Names, spectra: Floats, rows: Indices) -> "Treatment":
        """Fit a step, which is shown no spectra but the training `rows`."""
        step, runs = build_step(rule), tuple(map(len, names))
        _check_width(rule, step, runs)
        training = spectra[rows] if step.learns_from_rows else spectra[:0]
        return cls(rule, runs, step.learn(names, training))

    def apply(self, spectra: Floats) -> Floats:
        """The treated spectra."""
        if not self.step.by_run or len(self.runs) == 1:
            return self.step.apply(spectra, self.learnt)
        stretches = np.split(spectra, np.cumsum(self.runs)[:-1], axis=1)
        return np.hstack([self.step.apply(stretch, self.learnt) for stretch in stretches])

    def rename(self, names: Names) -> Names:
        """The names of its output, given those of its input."""
        return self.step.rename(names, self.learnt)

    def to_dict(self) -> dict[str, Any]:
        """Its entry in a saved model."""
        learnt = None if self.learnt is None else self.learnt.tolist()
        return {"step": str(self.rule), "runs": self.runs, "learnt": learnt}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Treatment":
        """The inverse of `to_dict`."""
        learnt = None if saved["learnt"] is None else np.array(saved["learnt"], np.float64)
        return cls(parse_step(saved["step"]), tuple(saved["runs"]), learnt)


def _check_width(rule: Rule, step: Step, runs: tuple[int, ...]) -> None:
    width = min(runs, default=0) if step.by_run else sum(runs)
    if width < step.fewest_channels:
        where = "an unbroken stretch of them has" if step.by_run and len(runs) > 1 else "there are"
        raise InputError(
            f"--pretreat {rule} needs {step.fewest_channels} channels, but {where} only {width}."
        )
