"""Try pipelines on the same folds, each over its whole path, and rank them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.learners.grid import Ladder
from nirclf.prepare.preparation import Preparation, Pretreated, pretreat
from nirclf.prepare.treatments import positions
from nirclf.select.choose import ladder_for
from nirclf.select.curve import Curve, Validation
from nirclf.support.values import Chain, Rule, chain
from nirclf.validate.folds import ModelSpec, prepare_fit

_CHAINS = (
    "none snv msc snv,detrend sg1:7 sg1:15 sg1:31 sg2:7 sg2:15 sg2:31 "
    "snv,sg1:15 snv,sg2:15 sg1:15,snv sg2:15,snv"
)
_CHAINS_BY_RANGE = "none snv sg1:15 snv,sg1:15"
_QUARTERS = [(0, 2), (1, 3), (2, 4), (0, 1), (1, 2), (2, 3), (3, 4)]
_FEWEST_FOR_RANGES = 64


class Branch(NamedTuple):
    """A pre-treatment, and the recipes to try after it."""

    chain: Chain
    recipes: list[ModelSpec]


@dataclass(frozen=True)
class Candidate:
    chain: Chain
    recipe: ModelSpec
    curve: Curve

    @property
    def options(self) -> str:
        """What tells `evaluate` to fit this pipeline."""
        recipe = self.recipe
        words = [f"--pretreat {self.chain}"] * bool(self.chain) + [f"--penalty {recipe.penalty}"]
        words += [f"--l1-ratio {recipe.l1_ratio}"] * (recipe.penalty == "enet")
        return " ".join(words + ["--no-standardize"] * (not recipe.standardize))

    @property
    def lambda_(self) -> float:
        return self.curve.lambda_min

    @property
    def validation(self) -> float:
        return float(self.curve.validation[self.curve.best()])

    @property
    def se(self) -> float:
        return float(self.curve.se[self.curve.best()])


def default_branches(data: Dataset, recipes: list[ModelSpec]) -> list[Branch]:
    if not data.is_spectral:
        return [Branch(Chain(), recipes)]
    branches = [Branch(chain(text), recipes) for text in _CHAINS.split()]
    # Parts of the spectrum multiply the work, so they get only the cheapest fit and the baseline.
    penalties = {recipe.penalty for recipe in recipes}
    cheap = {"pls", "lda" if "lda" in penalties else "l2"}
    scaled = any(recipe.standardize for recipe in recipes)
    few = [one for one in recipes if one.penalty in cheap and one.standardize == scaled]
    places = positions(Preparation(data.columns).channel_names)
    if len(places) < _FEWEST_FOR_RANGES or recipes[0].unpenalized:
        return branches
    for first, last in _QUARTERS:
        part = places[first * len(places) // 4 : last * len(places) // 4]
        crop = Rule("range", (float(part[0]), float(part[-1])))
        branches += [Branch(Chain((*chain(text), crop)), few) for text in _CHAINS_BY_RANGE.split()]
    return branches


def _ladder(source: Pretreated, recipe: ModelSpec) -> Ladder:
    return ladder_for(prepare_fit(source, recipe))


def try_branches(
    validation: Validation,
    baseline: Validation,
    data: Dataset,
    branches: Sequence[Branch],
    impute: bool,
    skip_unfit: bool,
) -> tuple[list[Candidate], list[Candidate], dict[str, str]]:
    """The ranked candidates, the ranked PLS ones, and the reason for each branch skipped."""
    runner = validation.runner
    quiet, shared = runner.without_progress(), runner.share(data)
    found: dict[bool, list[Candidate]] = {False: [], True: []}
    skipped = {}
    for done, (steps, recipes) in enumerate(branches):
        runner.progress(f"Trying pre-treatments on {len(data):,} rows", done, len(branches))
        try:
            source = quiet.derive(pretreat, shared, steps, impute)
            plans = list(zip(recipes, quiet.map("", _ladder, source, recipes), strict=True))
            for is_baseline, judge in ((False, validation), (True, baseline)):
                own = [plan for plan in plans if (plan[0].penalty == "pls") == is_baseline]
                traced = replace(judge, runner=quiet).trace("", source, own)
                found[is_baseline] += [
                    Candidate(steps, recipe, one.curve)
                    for (recipe, _), one in zip(own, traced, strict=True)
                ]
        except InputError as refusal:
            if not (skip_unfit and steps):
                raise
            skipped[str(steps)] = str(refusal)
    ranked = [sorted(found[key], key=lambda one: np.min(one.curve.loss)) for key in (False, True)]
    return ranked[0], ranked[1], skipped
