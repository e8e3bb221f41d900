"""The steps that `select-lambda`, `evaluate` and `search` have in common."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nirclf import __version__
from nirclf.data.dataset import Dataset, select_columns
from nirclf.errors import InputError
from nirclf.model.model import Member, Model
from nirclf.options.options import Settings
from nirclf.options.resolve import as_plain, command_line
from nirclf.parallel.threads import Runner
from nirclf.select.curve import Validation
from nirclf.support.arrays import Floats
from nirclf.support.phrases import quote
from nirclf.validate.folds import ModelSpec
from nirclf.validate.measures import MEASURES
from nirclf.validate.scorecard import Comparison, Scorecard, check_gates
from nirclf.validate.splits import Split
from nirclf.validate.thresholds import Sweep
from nirclf.workflows.results import Evaluation, Run
from nirclf.workflows.study import Study, draw_splits


@dataclass(frozen=True)
class Fitting:
    """A command at work on some training rows."""

    command: str
    settings: Settings
    train: Dataset
    runner: Runner

    @cached_property
    def splits(self) -> tuple[list[Split], str]:
        return draw_splits(self.train, self.settings, prefer_folds=self.command == "search")

    @cached_property
    def validation(self) -> Validation:
        for_classes = "brier" if self.command == "search" else "class"
        measure = self.settings.measure or (for_classes if self.train.target.classes else "mse")
        return Validation(self.runner, self.splits[0], len(self.train), MEASURES[measure])

    @property
    def scheme(self) -> str:
        """The splits in words, if any were drawn."""
        return self.splits[1] if "splits" in vars(self) else ""

    def recipe(self, penalty: str) -> ModelSpec:
        settings, classes = self.settings, len(self.train.target.classes)
        link = {0: "identity", 2: "logistic"}.get(classes, settings.multiclass)
        free = select_columns(self.train.columns.names, settings.unpenalized, "--unpenalized")
        if len(free) == len(self.train.columns.names):
            raise InputError("--unpenalized lists every column; use --penalty none.")
        if penalty == "lda" and (free or not classes):
            raise InputError("--penalty lda is for classes, and cannot leave a column unpenalised.")
        return replace(
            ModelSpec.of(link, penalty, settings.l1_ratio, settings.standardize),
            unpenalized=frozenset(() if penalty == "none" else free),
            balance=settings.balance,
            seed=settings.seed,
        )

    def threshold(self, held_out_responses: Callable[[], Floats]) -> float:
        """The given threshold, or the rule's best on the validation rows of every split."""
        rule = self.settings.threshold
        if isinstance(rule, float):
            return rule
        rows, train = np.concatenate([split.held_out for split in self.splits[0]]), self.train
        weights = None if train.weights is None else train.weights[rows]
        return Sweep.of(held_out_responses()[1], train.y[rows], weights).tune(rule)

    def result(
        self, study: Study, runs: list[Run], best: Run | None, comparisons: list[Comparison]
    ) -> Evaluation:
        return Evaluation(
            self.command,
            self.settings,
            study.train,
            study.test,
            runs,
            self.scheme,
            best,
            comparisons,
            study.left_out,
            study.notes,
            study.warnings,
        )


def check_test(study: Study) -> None:
    """Refuse now what would fail after the fitting."""
    check_gates(study.settings.require, len(study.train.target.classes))
    if study.test is None and study.settings.require:
        raise InputError("--require needs test rows; give --test or a --test-fraction.")
    if study.test and not study.test.is_labelled:
        raise InputError(
            f"The test rows have no {quote(study.train.target.name)}; give it with --test-labels."
        )


def assemble(command: str, study: Study, members: list[Member], threshold: float) -> Model:
    train, settings = study.train, study.settings
    if not (settings.save or settings.out):
        return Model(train.columns, train.target, tuple(members), threshold)
    space = study.checks.space
    return Model(
        train.columns,
        train.target,
        tuple(members),
        threshold,
        space and space[0],
        _provenance(command, study),
    )


def _provenance(command: str, study: Study) -> dict[str, Any]:
    train, digest = study.train, hashlib.sha256()
    for values in (*train.x.T, train.y):
        digest.update(values.astype("<f8").tobytes())
    return {
        "nirclf_version": __version__,
        "command": command_line(command, study.settings),
        "settings": as_plain(study.settings),
        "seed": study.settings.seed,
        "training_rows": len(train),
        "data_sha256": digest.hexdigest(),
    }


def score_on(test: Dataset | None, model: Model) -> Scorecard | None:
    return Scorecard(model.outcome(test)) if test and test.is_labelled else None
