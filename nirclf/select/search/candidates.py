"""Validate pipelines on the same folds. Each task is a whole pipeline, or a few that share work."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.learners.bent.kernel import KERNEL
from nirclf.parallel.threads import Runner, Shared
from nirclf.prepare.preparation import pretreat
from nirclf.select.curve import Tuned
from nirclf.select.validation import Validation, path_responses
from nirclf.support.arrays import Floats
from nirclf.support.values import Chain
from nirclf.validate.folds import ModelSpec, prepare_fit
from nirclf.validate.measures import BRIER, MSE


class Entry(NamedTuple):
    """A pipeline that is yet to be tuned."""

    chain: Chain
    spec: ModelSpec
    is_baseline: bool = False


@dataclass(frozen=True, eq=False)
class Candidate(Tuned):
    """A pipeline, its validation curve, and its answers at the best point of that."""

    chain: Chain
    spec: ModelSpec
    responses: Floats  # (classes, each split's held-out rows in turn)
    is_baseline: bool

    @property
    def options(self) -> str:
        """What tells `evaluate` to fit this pipeline."""
        learner = self.spec.learner
        words = [f"--pretreat {self.chain}"] if self.chain else []
        words.append(f"--penalty {learner.name}")
        if learner.name == "enet":
            words.append(f"--l1-ratio {learner.l1_ratio}")
        if learner.name == KERNEL.name:
            words.append(f"--kernel-width {learner.settings['kernel_width']:g}")
        if not self.spec.standardize:
            words.append("--no-standardize")
        return " ".join(words)

    @property
    def loss(self) -> float:
        """Its best figure, signed so that lower is better."""
        return float(self.curve.loss.min())

    @property
    def tuning(self) -> float:
        """The best value of its learner's parameter."""
        return float(self.curve.grid[self.curve.best()])


def validate_entries(
    validation: Validation, data: Shared, entries: Iterable[Entry], impute: bool
) -> tuple[list[Candidate], dict[Chain, InputError]]:
    """The candidates, and the refusal of each pre-treatment that the data do not suit."""
    tasks: dict[object, list[Entry]] = {}
    for entry in entries:
        learner = entry.spec.learner
        # Learners of one name share their design, and all of them a search for a subset.
        key = (
            entry.chain,
            entry.spec.standardize,
            entry.is_baseline,
            learner.max_features or learner.name,
        )
        tasks.setdefault(key, []).append(entry)
    within_task = replace(validation, runner=Runner(1), traces_training=False)
    work = partial(_validate, within_task, impute)
    results = validation.runner.map("Validating pipelines", work, data, list(tasks.values()))
    candidates, refusals = [], {}
    for task, result in zip(tasks.values(), results, strict=True):
        if isinstance(result, InputError):
            refusals[task[0].chain] = result
        else:
            candidates += result
    return candidates, refusals


def _validate(
    validation: Validation, impute: bool, data: Dataset, entries: list[Entry]
) -> list[Candidate] | InputError:
    try:
        source = pretreat(data, entries[0].chain, impute)
        fit, plans = prepare_fit(source, entries[0].spec), []
        for entry in entries:
            fit = fit.for_spec(entry.spec)
            fit.check_optimum_exists()
            plans.append((entry.spec, fit.grid()))
        if entries[0].is_baseline:  # it goes by its RMSECV, as its users would
            validation = replace(validation, measure=BRIER if data.target.classes else MSE)
        traces = validation.trace("", source, plans, path_responses)
    except InputError as refusal:
        return refusal
    candidates = []
    for entry, traced in zip(entries, traces, strict=True):
        index, by_split = traced.kept_at(traced.curve.best())
        responses = np.hstack([own[index] for own in by_split])
        candidates.append(
            Candidate(entry.chain, entry.spec, responses, entry.is_baseline, curve=traced.curve)
        )
    return candidates
