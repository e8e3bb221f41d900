"""A validation curve, and the point of it that each rule picks."""

from dataclasses import dataclass

import numpy as np

from nirclf.support.arrays import Floats
from nirclf.validate.measures import Measure

_TIE = 1e-12  # equal counts can differ by this share once they are averaged
_NEAR_THE_END = 10  # points; a noisy curve may still be falling when its best lies this close


@dataclass(frozen=True)
class Curve:
    """The measure at each value of a grid, from the simplest model on."""

    grid: Floats
    train: Floats
    validation: Floats
    se: Floats
    kkt: Floats  # the worst over the splits
    measure: Measure

    @property
    def lambdas(self) -> Floats:
        """The grid of a penalised model, largest lambda first."""
        return self.grid

    @property
    def lambda_min(self) -> float:
        """The best lambda."""
        return float(self.grid[self.best()])

    @property
    def lambda_1se(self) -> float:
        """The largest lambda within a standard error of the best."""
        return float(self.grid[self.best(standard_errors=1)])

    @property
    def loss(self) -> Floats:
        """The validation figures, signed so that lower is better."""
        return -self.validation if self.measure.maximise else self.validation

    def best(self, standard_errors: float = 0.0) -> int:
        """The place of the simplest model within that many standard errors of the best."""
        return self.first_within(self.bound(standard_errors)) or 0

    def bound(self, standard_errors: float) -> float:
        """The loss that lies so many standard errors above the least."""
        best = self.first_within(self.loss.min()) or 0
        return float(self.loss[best] + standard_errors * np.nan_to_num(self.se[best]))

    def first_within(self, bound: float) -> int | None:
        """The place of the simplest model whose loss is no more, if there is one."""
        is_within = self.loss <= bound + _TIE * abs(bound)
        return int(is_within.argmax()) if is_within.any() else None

    def may_improve(self) -> bool:
        """Whether the best lies near the end; a tie counts, since error rates move in steps."""
        best = self.loss.min()
        perfect = -1.0 if self.measure.maximise else 0.0
        near = max(1, min(_NEAR_THE_END, len(self.loss) // 10))
        is_perfect = best - perfect <= _TIE * (self.loss[0] - perfect)  # in any unit
        return not is_perfect and bool(self.loss[-near:].min() <= best + _TIE * abs(best))

    def followed_by(self, other: "Curve") -> "Curve":
        """This curve, continued along more of the grid."""
        return Curve(
            grid=np.r_[self.grid, other.grid],
            train=np.r_[self.train, other.train],
            validation=np.r_[self.validation, other.validation],
            se=np.r_[self.se, other.se],
            kkt=np.r_[self.kkt, other.kkt],
            measure=self.measure,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Tuned:
    """Something that is taken at the best point of its curve."""

    curve: Curve

    @property
    def validation(self) -> float:
        """The measure there."""
        return float(self.curve.validation[self.curve.best()])

    @property
    def se(self) -> float:
        """Its standard error."""
        return float(self.curve.se[self.curve.best()])
