"""What the fitting and scoring workflows find. The reports only show these."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.model.memory import recognise
from nirclf.model.model import Model
from nirclf.model.prediction import Prediction
from nirclf.options.specification import Specification
from nirclf.validate.gates import Verdict, judge
from nirclf.validate.outcome import Outcome
from nirclf.validate.scorecard import Comparison, Scorecard

if TYPE_CHECKING:  # `score` has no use for the solver
    from nirclf.learners.glm.comparison import Trace
    from nirclf.learners.glm.inference import Inference
    from nirclf.select.choose import Selection
    from nirclf.select.search import Candidate


@dataclass(frozen=True, kw_only=True)
class Run:
    """One model, how it was chosen, and how it did on the test rows."""

    model: Model
    selection: "Selection | None" = None
    scorecard: Scorecard | None = None
    inference: "Inference | None" = None
    trace: "Trace | None" = None  # of another solver


@dataclass(frozen=True, kw_only=True)
class SearchSummary:
    """What a search tried, beside the model that it chose."""

    ranked: "list[Candidate]"
    command: str  # reproduces any of them, once that one's options are added
    baseline: Run
    rmsecv: float  # of the baseline
    nested: Scorecard | None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The outcome of `select-lambda`, `evaluate`, `search` or `score`."""

    spec: Specification
    train: Dataset | None = None  # None for a saved model
    test: Dataset | None
    runs: list[Run]
    best: Run | None = None  # on validation; the one to save
    scheme: str = ""  # the validation splits in words, if any were drawn
    comparisons: list[Comparison] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    search: SearchSummary | None = None
    is_about_curves: bool = False  # as `select-lambda` is, rather than about the models

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Each gate, for each run."""
        gates = self.spec.output.require
        evidence = [(run.model, self._evidence(run)) for run in self.runs] if gates else []
        return [
            judge(model.name, scorecard, gate, model.classes)
            for model, scorecard in evidence
            for gate in gates
        ]

    def _evidence(self, run: Run) -> Scorecard | None:
        """The scorecard of the test rows that did not train the model."""
        if self.test is None or not (is_known := recognise(run.model.memory, self.test)).any():
            return run.scorecard
        return (
            None
            if is_known.all()
            else score_on(self.test.take(np.flatnonzero(~is_known)), run.model)
        )


def outcome_of(rows: Dataset, prediction: Prediction) -> Outcome:
    """A prediction beside the truth."""
    return Outcome(rows.y, prediction.values, prediction.probabilities, rows.groups)


def score_on(test: Dataset | None, model: Model) -> Scorecard | None:
    """The model's scorecard, if there are labelled test rows."""
    return Scorecard(outcome_of(test, model.judge(test))) if test and test.is_labelled else None
