"""What the fitting and scoring workflows find. The reports only show these."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from nirclf.data.dataset import Challenge, Dataset
from nirclf.model.model import Model
from nirclf.options.specification import Specification
from nirclf.validate.gates import Verdict, judge, judge_no_worse
from nirclf.validate.scorecard import Comparison, Scorecard
from nirclf.workflows.testing import Trial

if TYPE_CHECKING:  # `score` has no use for the solver
    from nirclf.learners.glm.comparison import Trace
    from nirclf.learners.glm.inference import Inference
    from nirclf.select.choose import Selection
    from nirclf.select.search.candidates import Candidate
    from nirclf.workflows.calibration import HeldOutRows


@dataclass(frozen=True, kw_only=True)
class Run:
    """One model, how it was chosen, and how it did on rows that it had not seen."""

    model: Model
    selection: "Selection | None" = None
    held_out: "HeldOutRows | None" = None  # of the training rows
    trial: Trial | None = None
    inference: "Inference | None" = None
    trace: "Trace | None" = None  # of another solver
    finish: "Callable[[], Run] | None" = None  # if the model's limits were deferred

    @cached_property
    def whole_model(self) -> Model:
        """The model with its limits and its provenance, which `model` may still lack."""
        return self.finish().model if self.finish else self.model

    @property
    def scorecard(self) -> Scorecard | None:
        """Its figures on the test rows, if there were any."""
        return self.trial.scorecard if self.trial else None


@dataclass(frozen=True, kw_only=True)
class SearchSummary:
    """What a search tried, beside the model that it chose."""

    ranked: "list[Candidate]"
    weights: list[float]  # of each in the model
    screened: int  # pipelines that got a first look
    command: str  # reproduces any of them, once that one's options are added
    baseline: Run | None  # a sparse table has none
    rmsecv: float  # of the baseline
    nested: Scorecard | None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The outcome of `select-lambda`, `evaluate`, `search` or `score`."""

    spec: Specification
    train: Dataset | None = None  # None for a saved model
    test: Dataset | None
    challenge: Challenge | None = None
    runs: list[Run]
    best: Run | None = None  # on validation; the one to save
    scheme: str = ""  # the validation splits in words, if any were drawn
    comparisons: list[Comparison] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    excluded: list[str] = field(default_factory=list)  # the IDs that --exclude left out
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    search: SearchSummary | None = None
    rival: Run | None = None  # the model of --against
    is_about_curves: bool = False  # as `select-lambda` is, rather than about the models

    @property
    def foreign(self) -> Dataset | None:
        """The rows of the challenge."""
        return self.challenge.rows if self.challenge else None

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Each gate, for each run. Test rows that trained a model are no evidence for it."""
        gates, verdicts = self.spec.output.require, []
        for run in self.runs if gates else ():
            trial = run.trial.without_training_rows() if run.trial else None
            scorecard, model = trial.scorecard if trial else None, run.model
            verdicts += [
                judge_no_worse(model.name, self.comparisons, gate)
                if gate.is_no_worse
                else judge(model.name, scorecard, gate, model.classes)
                for gate in gates
            ]
        return verdicts
