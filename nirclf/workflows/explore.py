"""`inspect` and `tsne`."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from nirclf.errors import InputError
from nirclf.explore.checks import Finding
from nirclf.options.fitting import USUAL_PERPLEXITY
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.prepare.preparation import pretreat
from nirclf.support.arrays import Floats, dense
from nirclf.support.phrases import count
from nirclf.workflows.study import Study, study_to_explore

_NEIGHBOURS_A_PERPLEXITY = 3  # t-SNE looks at this many times the perplexity


@dataclass(frozen=True)
class Inspection:
    """A study, and the result of every check on it."""

    spec: Specification
    study: Study
    findings: list[Finding]

    @property
    def warnings(self) -> list[str]:
        """The study's own, and each finding that is a problem."""
        return self.study.warnings + [found.warning for found in self.findings if found.is_problem]


def inspect(spec: Specification, runner: Runner) -> Inspection:
    """Run every data check."""
    study = study_to_explore(spec)
    checks = study.checks
    findings = [checks.constant_columns(), checks.duplicate_columns(), checks.giveaways()]
    if not study.train.target.classes:
        findings += [checks.stray_amounts(), checks.rows_per_feature(False)]
    elif not spec.data.is_one_class:
        findings += [checks.rare_classes(), checks.imbalance(), checks.rows_per_feature(False)]
    findings += [checks.collinearity(False), study.replicates]
    findings += [checks.outliers(), checks.repeated_test_rows(), checks.drift()]
    return Inspection(spec, study, findings)


@dataclass(frozen=True)
class Maps:
    """Two-dimensional maps of "all" the rows, training rows first, and of the "train" rows."""

    spec: Specification
    study: Study
    points: dict[str, Floats]
    y: Floats
    notes: list[str]


def tsne(spec: Specification, runner: Runner) -> Maps:
    """Map all the rows, and the training rows by themselves."""
    from threadpoolctl import threadpool_limits

    from nirclf.explore.tsne import ITERATIONS, embed

    study = study_to_explore(spec)
    perplexity, notes = _perplexity(spec.model.perplexity, len(study.train))
    if not len(study.checks.varies):
        raise InputError("No feature varies among the training rows, so there is nothing to map.")
    columns = _comparable_columns(study, spec)

    def map_of(name: str, rows: Floats) -> Floats:
        def advance(label: str, done: int) -> None:
            runner.progress(label, done, ITERATIONS)

        report = partial(advance, f"Mapping {name} rows")
        report(0)
        with threadpool_limits(runner.jobs, "openmp"):
            return embed(rows, perplexity, spec.validation.seed, report)

    of_all = map_of("all", columns)
    of_train = map_of("train", columns[: len(study.train)]) if study.test else of_all
    y = np.concatenate([side.y for side in (study.train, study.test) if side])
    return Maps(spec, study, {"all": of_all, "train": of_train}, y, study.notes + notes)


def _perplexity(asked: float | None, rows: int) -> tuple[float, list[str]]:
    """The perplexity to use, with a note if the usual one is too large."""
    if (asked or USUAL_PERPLEXITY) < rows:
        return asked or USUAL_PERPLEXITY, []
    most = (rows - 1) / _NEIGHBOURS_A_PERPLEXITY
    if asked or most < 1:
        raise InputError(f"--perplexity must be below the {count(rows, 'training row')}.")
    return most, [f"With so few rows the perplexity is {most:.3g}."]


def _comparable_columns(study: Study, spec: Specification) -> Floats:
    """Prepared as for a fit. Channels share a unit; other columns are scaled to be comparable."""
    train, rows = study.train, np.arange(len(study.train))
    source = pretreat(train, spec.model.steps, bool(spec.data.impute))
    preparation = source.for_new_rows(source.learn(rows, frozenset())[0], rows)
    columns = np.vstack([dense(preparation.apply(side.x)) for side in (train, study.test) if side])
    if not train.is_spectral or len(train.columns.channels) < len(train.columns.names):
        varies = np.ptp(columns[rows], axis=0) > 0
        columns /= np.where(varies, columns[rows].std(axis=0), 1.0)
    return columns
