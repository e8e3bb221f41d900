"""What the fitting and scoring commands return."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from nirclf.data.dataset import Dataset
from nirclf.model.model import Model
from nirclf.options.options import Settings
from nirclf.validate.scorecard import Comparison, Scorecard, Verdict, judge

if TYPE_CHECKING:  # `score` must not load the solver
    from nirclf.learners.glm.comparison import Trace
    from nirclf.learners.glm.inference import Inference
    from nirclf.select.choose import Selection
    from nirclf.select.search import Candidate


@dataclass(frozen=True)
class Run:
    model: Model
    selection: "Selection | None" = None
    scorecard: Scorecard | None = None
    inference: "Inference | None" = None
    trace: "Trace | None" = None


@dataclass(frozen=True)
class SearchSummary:
    ranked: "list[Candidate]"
    command: str  # reproduces any of them, once that one's options are added
    baseline: Run
    rmsecv: float  # of the baseline
    nested: Scorecard | None


@dataclass(frozen=True)
class Evaluation:
    command: str
    settings: Settings
    train: Dataset | None
    test: Dataset | None
    runs: list[Run]
    scheme: str = ""  # the validation splits, in words
    best: Run | None = None  # on validation; the one to save
    comparisons: list[Comparison] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    search: SearchSummary | None = None

    @property
    def verdicts(self) -> list[Verdict]:
        return [
            judge(run.model.name, run.scorecard, gate)
            for run in self.runs
            if run.scorecard
            for gate in self.settings.require
        ]
