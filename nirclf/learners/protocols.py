"""What the fold loop, a saved model and the reports ask of a learner.

A learner fits a path: one model for each value of the parameter that it tunes, simplest first.
Inherit from these protocols to get their defaults.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

from nirclf.learners.grid import Grid
from nirclf.learners.links import Link
from nirclf.support.arrays import Flags, Floats, Indices

Shared = TypeVar("Shared")


class Prices(NamedTuple):
    """What a model must measure to use each prepared column."""

    costs: Floats  # in input columns; infinite for one that it may not use
    units: Indices  # those with the same number, as a text column's terms, come together
    spent: int  # on the unpenalised columns
    places: Floats  # of filters along the axis; NaN for any other column
    least_gap: float  # between two filters


@dataclass(frozen=True)
class Design:
    """Prepared columns and a target. A learner may learn only from the `rows` among them."""

    x: Floats
    y: Floats  # numbers, or class codes from 0
    rows: Indices
    link: Link  # what the scores must mean
    classes: int  # 0 for an amount; the rows may lack some
    weights: Floats | None = None
    unpenalized: Indices | None = None
    standardize: bool = True
    prices: Prices | None = None  # if the learner has a budget of columns
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, key: Hashable, work: Callable[[], Shared]) -> Shared:
        """The result of work that several learners need. A changed copy starts afresh."""
        if key not in self._shared:
            self._shared[key] = work()
        return self._shared[key]


class Predictor(Protocol):
    """One point of a path."""

    @property
    def columns(self) -> Indices:
        """The prepared columns that bear on its scores."""

    def scores(self, x: Floats) -> Floats:
        """Its outputs, (outputs, rows), for rows that have every prepared column."""

    def to_dict(self) -> dict[str, Any]:
        """All that its learner's `load` needs, as JSON values."""


class FittedPath(Protocol):
    """The models of a grid, fitted on the same rows."""

    @property
    def columns(self) -> Indices:
        """The prepared columns that any of the models uses."""

    @property
    def kkt(self) -> Floats:
        """Each model's KKT residual as a share of lambda; NaN for a fit that has none."""

    @property
    def training_scores(self) -> Floats | None:
        """The scores of the fitted rows, if fitting left them as a by-product."""
        return None

    @property
    def training_mse(self) -> Floats | None:
        """Each model's mean squared error on the fitted rows, likewise."""
        return None

    def support(self) -> Flags:
        """Which of `columns` each model uses: (models, columns)."""

    def scores(self, narrowed: Floats, part: slice = slice(None)) -> Floats:
        """The outputs of a `part` of the models, (models, outputs, rows), given just `columns`."""

    def predictor(self, index: int) -> Predictor:
        """One of the models, by itself."""

    def placed(self, columns: Indices, width: int) -> "FittedPath":
        """The same models, where the columns that they were given are these among so many."""
        raise NotImplementedError("A learner whose path lacks this must refuse max_features.")


class Learner(Protocol):
    """A way to fit, as `--penalty` names it."""

    name: str
    title: str
    parameter: str = "lambda"  # what its grid holds
    l1_ratio: float = 0.0
    is_penalised: bool = True  # False marks the maximum-likelihood fit, which has nothing to tune
    method: str = ""  # a sentence for the report, unless it maximises its link's likelihood
    is_linear: bool = True  # in the prepared columns
    is_sparse: bool = False  # its penalty drops columns
    max_features: int | None = None  # its budget of measured columns

    @property
    def settings(self) -> Mapping[str, float]:
        """What tells it from others of its name, beside the L1 share."""
        return {}

    @property
    def refused_options(self) -> Mapping[str, str]:
        """The options that it cannot follow, each with the end of "... cannot apply, which"."""
        return {}

    def refusal(self, predicts_amount: bool) -> str | None:
        """Why it is no model for this kind of target, if it is none."""
        return None

    def with_l1_ratio(self, l1_ratio: float) -> "Learner":
        """Itself with that L1 share, if it takes one."""
        return self

    def check_optimum_exists(self, design: Design, names: Sequence[str]) -> None:
        """Refuse a design, whose columns have these names, that no value could fit."""
        return

    def grid(self, design: Design) -> Grid:
        """The values of its parameter that are worth trying."""

    def fit_path(self, design: Design, values: Floats, is_final: bool = False) -> FittedPath:
        """Fit each value. A final fit may spend more on accuracy than a split's."""

    def load(self, saved: dict[str, Any]) -> Predictor:
        """The predictor whose `to_dict` gave this."""


@dataclass
class Variant(Learner):
    """A learner that builds on another, and goes by that one's name."""

    base: Learner

    def __post_init__(self) -> None:
        self.name, self.title, self.method = self.base.name, self.base.title, self.base.method
        self.parameter, self.l1_ratio = self.base.parameter, self.base.l1_ratio
        self.is_linear = self.base.is_linear

    def check_optimum_exists(self, design: Design, names: Sequence[str]) -> None:
        """As the other learner does."""
        self.base.check_optimum_exists(design, names)

    def load(self, saved: dict[str, Any]) -> Predictor:
        """As the other learner does."""
        return self.base.load(saved)
