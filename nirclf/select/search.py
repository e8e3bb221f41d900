"""Try pipelines on the same folds, each over its whole path, and rank them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.learners.glm.learner import ElasticNet
from nirclf.learners.grid import Grid
from nirclf.parallel.threads import Shared
from nirclf.prepare.preparation import Preparation, Pretreated, pretreat
from nirclf.prepare.steps import parse_chain
from nirclf.prepare.treatments import positions
from nirclf.select.curve import Curve
from nirclf.select.validation import Validation
from nirclf.support.values import Chain, Rule
from nirclf.validate.folds import ModelSpec, prepare_fit
from nirclf.validate.measures import BRIER, choose_measure

_WHOLE_SPECTRUM_CHAINS = (
    "none snv msc snv,detrend sg1:7 sg1:15 sg1:31 sg2:7 sg2:15 sg2:31 "
    "snv,sg1:15 snv,sg2:15 sg1:15,snv sg2:15,snv"
)
_PART_SPECTRUM_CHAINS = "none snv sg1:15 snv,sg1:15"
# Three overlapping halves and the four quarters, each from one quarter mark to another.
_PARTS = [(0, 2), (1, 3), (2, 4), (0, 1), (1, 2), (2, 3), (3, 4)]
_FEWEST_FOR_PARTS = 64  # channels, so that a quarter is still a spectrum


class Branch(NamedTuple):
    """A pre-treatment, and the models to try after it."""

    chain: Chain
    specs: list[ModelSpec]
    baselines: list[ModelSpec]


@dataclass(frozen=True)
class Candidate:
    """A pipeline and its validation curve."""

    chain: Chain
    spec: ModelSpec
    curve: Curve

    @property
    def options(self) -> str:
        """What tells `evaluate` to fit this pipeline."""
        learner = self.spec.learner
        words = [f"--pretreat {self.chain}"] if self.chain else []
        words.append(f"--penalty {learner.name}")
        if isinstance(learner, ElasticNet):
            words.append(f"--l1-ratio {learner.l1_ratio}")
        if not self.spec.standardize:
            words.append("--no-standardize")
        return " ".join(words)

    @property
    def tuning(self) -> float:
        """The best value of its learner's parameter."""
        return float(self.curve.grid[self.curve.best()])

    @property
    def validation(self) -> float:
        """Its measure at that value."""
        return float(self.curve.validation[self.curve.best()])

    @property
    def se(self) -> float:
        """The standard error of that measure."""
        return float(self.curve.se[self.curve.best()])


class Ranking(NamedTuple):
    """The pipelines that were tried, best first."""

    candidates: list[Candidate]
    baselines: list[Candidate]
    skipped: dict[str, str]  # the reason, for each pre-treatment that the data do not suit


def default_branches(
    data: Dataset, specs: list[ModelSpec], baselines: list[ModelSpec]
) -> list[Branch]:
    """The usual pre-treatments of the whole spectrum and of its parts; for a table, none."""
    if not data.is_spectral:
        return [Branch(Chain(), specs, baselines)]
    chains = map(parse_chain, _WHOLE_SPECTRUM_CHAINS.split())
    branches = [Branch(chain, specs, baselines) for chain in chains]
    places = positions(Preparation(data.columns).channel_names)
    if len(places) < _FEWEST_FOR_PARTS or any(spec.unpenalized for spec in specs):
        return branches
    # Parts multiply the work, so they get only the cheapest learner, at one scaling.
    cheapest = "lda" if any(spec.learner.name == "lda" for spec in specs) else "l2"
    scaled = any(spec.standardize for spec in specs)
    specs = [one for one in specs if one.learner.name == cheapest and one.standardize == scaled]
    baselines = [one for one in baselines if one.standardize == scaled]
    for first, last in _PARTS:
        part = places[first * len(places) // 4 : last * len(places) // 4]
        crop = Rule("range", (float(part[0]), float(part[-1])))
        for chain in map(parse_chain, _PART_SPECTRUM_CHAINS.split()):
            branches.append(Branch(Chain((*chain, crop)), specs, baselines))
    return branches


def rank_pipelines(
    validation: Validation,
    data: Dataset,
    branches: Sequence[Branch],
    *,
    impute: bool,
    may_skip: bool,
) -> Ranking:
    """Trace every branch. The baselines go by RMSECV, as their users would choose among them."""
    runner = validation.runner
    shared = runner.share(data)
    validation = replace(validation, runner=runner.without_progress())
    by_rmsecv = replace(validation, measure=choose_measure(None, len(data.target.classes), BRIER))
    candidates, baselines, skipped = [], [], {}
    for done, branch in enumerate(branches):
        runner.progress(f"Trying pre-treatments on {len(data):,} rows", done, len(branches))
        try:
            source = validation.runner.derive(pretreat, shared, branch.chain, impute)
            candidates += _trace(validation, source, branch.chain, branch.specs)
            baselines += _trace(by_rmsecv, source, branch.chain, branch.baselines)
        except InputError as refusal:
            if not (may_skip and branch.chain):
                raise
            skipped[str(branch.chain)] = str(refusal)
    return Ranking(sorted(candidates, key=_least_loss), sorted(baselines, key=_least_loss), skipped)


def _trace(
    validation: Validation, source: Shared, chain: Chain, specs: list[ModelSpec]
) -> list[Candidate]:
    grids = list(validation.runner.map("", _own_grid, source, specs))
    traced = validation.trace("", source, list(zip(specs, grids, strict=True)))
    return [Candidate(chain, spec, one.curve) for spec, one in zip(specs, traced, strict=True)]


def _own_grid(source: Pretreated, spec: ModelSpec) -> Grid:
    fit = prepare_fit(source, spec)
    fit.check_optimum_exists()
    return fit.grid()


def _least_loss(candidate: Candidate) -> float:
    return float(candidate.curve.loss.min())
