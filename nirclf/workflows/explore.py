"""`inspect` and `tsne`."""

from dataclasses import dataclass

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.explore.checks import Finding
from nirclf.parallel.threads import Runner
from nirclf.prepare.preparation import pretreat
from nirclf.support.arrays import Floats
from nirclf.support.phrases import count
from nirclf.workflows.study import Study


@dataclass(frozen=True)
class Inspection:
    study: Study
    findings: list[Finding]

    @property
    def warnings(self) -> list[str]:
        return self.study.warnings + [found.warning for found in self.findings if found.is_problem]


def inspect(study: Study) -> Inspection:
    checks = study.checks
    findings = [checks.constant_columns(), checks.duplicate_columns(), checks.giveaways()]
    if study.train.target.classes:
        findings += [checks.rare_classes(), checks.imbalance()]
    findings += [checks.rows_per_feature(False), checks.collinearity(False), study.replicates]
    findings += [checks.outliers(), checks.repeated_test_rows(), checks.drift()]
    return Inspection(study, findings)


@dataclass(frozen=True)
class Maps:
    study: Study
    points: dict[str, Floats]  # "all" has the training rows, then the test rows
    y: Floats


def tsne(study: Study, runner: Runner) -> Maps:
    from threadpoolctl import threadpool_limits

    from nirclf.explore.tsne import ITERATIONS, embed

    settings, train = study.settings, study.train
    perplexity = settings.perplexity
    if perplexity >= len(train):
        if "perplexity" in settings.given or len(train) < 4:
            raise InputError(f"--perplexity must be below the {count(len(train), 'training row')}.")
        perplexity = (len(train) - 1) / 3
        study.notes.append(f"With so few rows the perplexity is {perplexity:.3g}.")
    if not len(study.checks.varies):
        raise InputError("No feature varies among the training rows, so there is nothing to map.")
    sides = [side for side in (train, study.test) if side]
    design = _comparable_columns(train, sides, study)
    points: dict[str, Floats] = {}
    for name, rows in {"all": len(design), "train": len(train)}.items():
        if name == "train" and not study.test:
            points[name] = points["all"]
            continue

        def advance(done: int, label: str = f"Mapping {name} rows") -> None:
            runner.progress(label, done, ITERATIONS)

        advance(0)
        with threadpool_limits(runner.jobs, "openmp"):
            points[name] = embed(design[:rows], perplexity, settings.seed, advance)
    return Maps(study, points, np.concatenate([side.y for side in sides]))


def _comparable_columns(train: Dataset, sides: list[Dataset], study: Study) -> Floats:
    """Prepared as for a fit. Channels share a unit; other columns are scaled to be comparable."""
    settings, rows = study.settings, np.arange(len(train))
    source = pretreat(train, settings.pretreat, bool(settings.impute))
    preparation = source.for_new_rows(source.learn(rows, frozenset())[0], rows)
    design = np.vstack([preparation.apply(side.x) for side in sides])
    if not train.is_spectral or len(train.columns.channels) < len(train.columns.names):
        spread = design[rows].std(axis=0)
        design /= np.where(np.ptp(design[rows], axis=0) > 0, spread, 1.0)
    return design
