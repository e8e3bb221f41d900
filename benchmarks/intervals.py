"""How often the intervals cover, the tests reject a true null, and a tuned recall is reached.

usage: python -m benchmarks.intervals [--runs N] [--only TEXT]

Each cell is the worst over equal and unequal samples and over each correlation within a sample.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special

from benchmarks.harness import print_heading, print_row
from nirclf.errors import InputError
from nirclf.learners.glm.inference import fit_unpenalised, infer
from nirclf.learners.glm.learner import UNPENALISED
from nirclf.learners.links import usual_link
from nirclf.learners.protocols import Design
from nirclf.validate.metrics import CLASS_METRICS, NUMBER_METRICS
from nirclf.validate.outcome import Outcome
from nirclf.validate.recall_threshold import Positives
from nirclf.validate.scorecard import compare

SAMPLES = (10, 20, 50, 200)
SCANS = (1, 3, 10)
CORRELATIONS = (0.0, 0.5, 1.0)
LEVEL = 0.05


class Layout(NamedTuple):
    """How simulated rows fall into samples."""

    samples: int
    scans: int
    correlation: float = 0.0
    is_unequal: bool = False  # then sizes are geometric, with `scans` as their mean


class Rows:
    """One draw of a layout."""

    def __init__(self, layout: Layout, rng: np.random.Generator) -> None:
        self.layout, self.rng = layout, rng
        sizes = layout.scans
        if layout.is_unequal:
            sizes = rng.geometric(1 / layout.scans, layout.samples)
        self.groups = np.repeat(np.arange(layout.samples), sizes)

    def of_sample(self) -> np.ndarray:
        """A standard normal value that a sample's rows share."""
        return self.rng.normal(size=self.layout.samples)[self.groups]

    def noise(self) -> np.ndarray:
        """Standard normal values, correlated within a sample."""
        shared, own = self.layout.correlation, self.rng.normal(size=len(self.groups))
        return np.sqrt(shared) * self.of_sample() + np.sqrt(1 - shared) * own

    def labels(self, classes: int = 2, mixed: bool = False) -> np.ndarray:
        """Equally common classes: one to a sample, or mixed as in a batch."""
        return 1.0 * ((np.arange(len(self.groups)) if mixed else self.groups) % classes)

    def called(self, accuracy: float, mixed: bool = False) -> Outcome:
        """The outcome of a classifier with this true accuracy."""
        truth = self.labels(mixed=mixed)
        said = np.where(special.ndtr(self.noise()) < accuracy, truth, 1 - truth)
        return Outcome(truth, said, np.array([1 - said, said]), self.groups)

    def measured(self, errors: np.ndarray) -> Outcome:
        """The outcome of a calibration with these errors."""
        return Outcome(np.zeros(len(errors)), errors, np.empty((0, len(errors))), self.groups)


def covers(name: str, outcome: Outcome, truth: float) -> bool:
    """Whether the named interval holds the true value."""
    low, high = (CLASS_METRICS | NUMBER_METRICS)[name].compute(outcome)
    return low <= truth <= high


def accuracy_covered(accuracy: float, rows: Rows) -> bool:
    """Of a classifier with this true accuracy."""
    return covers("accuracy_ci", rows.called(accuracy), accuracy)


def auc_covered(area: float, rows: Rows, mixed: bool = False) -> bool:
    """Of normal scores with this true AUC."""
    truth = rows.labels(mixed=mixed)
    p = special.expit(rows.noise() + np.sqrt(2) * special.ndtri(area) * (truth - 0.5))
    outcome = Outcome(truth, 1.0 * (p > 0.5), np.array([1 - p, p]), rows.groups)
    return covers("auc_ci", outcome, area)


def rmse_covered(freedom: float, rows: Rows) -> bool:
    """Of errors from Student's t, which is normal at infinite degrees of freedom."""
    errors = rows.noise()
    if np.isfinite(freedom):
        variances = (freedom - 2) / rows.rng.chisquare(freedom, rows.layout.samples)
        errors *= np.sqrt(variances)[rows.groups]
    return covers("rmse_ci", rows.measured(errors), 1.0)


def rejects(name: str, outcome: Outcome) -> bool:
    """Whether the named test rejects its null."""
    return (CLASS_METRICS | NUMBER_METRICS)[name].compute(outcome) < LEVEL


def bowker_rejects(rows: Rows) -> bool:
    """In batches of three classes, where a batch's errors all lean one way."""
    truth = rows.labels(classes=3, mixed=True)
    said = (truth + np.digitize(rows.noise(), [-0.7, 0.7]) - 1) % 3
    return rejects("mcnemar_p", Outcome(truth, said, np.eye(3)[said.astype(int)].T, rows.groups))


def comparison_rejects(draw: Callable[[Rows], Outcome], rows: Rows) -> bool:
    """Whether two equally good models are said to differ."""
    return compare("one", draw(rows), "other", draw(rows)).p < LEVEL


def coefficient_rejects(classes: int, rows: Rows) -> float:
    """Whether an unpenalised model finds an effect of noise; NaN if it has no finite fit."""
    x, y = np.column_stack([rows.of_sample(), rows.noise()]), rows.noise()
    if classes:
        y = np.floor(classes * special.ndtr(y))
    design = Design(x=x, y=y, rows=np.arange(len(y)), link=usual_link(classes), classes=classes)
    try:
        problem = UNPENALISED.standardized(design)
        path = fit_unpenalised(problem, "ab")
    except InputError:
        return np.nan
    return float(infer(problem, path, "ab", None, rows.groups).p_values[-1, 1] < LEVEL)


def recall_reached(recall: float, rows: Rows) -> float:
    """The true recall of a threshold that was tuned on these positive rows."""
    every_row = np.arange(len(rows.groups))
    positives = Positives.of(special.expit(rows.noise()), every_row, rows.groups, None)
    return special.ndtr(-special.logit(positives.threshold(recall)))


Trial = Callable[[Rows], float]
INTERVALS: dict[str, Trial] = {
    **{f"Accuracy of {x}": partial(accuracy_covered, x) for x in (0.6, 0.85, 0.97)},
    **{f"AUC of {x}": partial(auc_covered, x) for x in (0.6, 0.85, 0.98)},
    "AUC of 0.85, in batches": partial(auc_covered, 0.85, mixed=True),
    "RMSE, normal errors": partial(rmse_covered, np.inf),
    "RMSE, t(5) errors": partial(rmse_covered, 5),
    "RMSE, t(3) errors": partial(rmse_covered, 3),
}
TESTS: dict[str, Trial] = {
    "accuracy_p": lambda rows: rejects("accuracy_p", rows.called(0.5)),
    "accuracy_p, in batches": lambda rows: rejects("accuracy_p", rows.called(0.5, mixed=True)),
    "mcnemar_p": lambda rows: rejects("mcnemar_p", rows.called(0.7)),
    "mcnemar_p, three classes in batches": bowker_rejects,
    "bias_p": lambda rows: rejects("bias_p", rows.measured(rows.noise())),
    "Two classifiers": partial(comparison_rejects, lambda rows: rows.called(0.7)),
    "Two calibrations": partial(comparison_rejects, lambda rows: rows.measured(rows.noise())),
    "Coefficient, gaussian": partial(coefficient_rejects, 0),
    "Coefficient, binomial": partial(coefficient_rejects, 2),
    "Coefficient, multinomial": partial(coefficient_rejects, 3),
}
RECALLS: dict[str, Trial] = {f"recall:{x}": partial(recall_reached, x) for x in (0.8, 0.95)}


def rate(trial: Trial, layout: Layout, runs: int) -> float:
    """The trial's mean over seeded draws of the layout."""
    rng = np.random.default_rng([layout.samples, layout.scans])
    return float(np.nanmean([trial(Rows(layout, rng)) for _ in range(runs)]))


def layouts(samples: int, scans: int) -> list[Layout]:
    """Every way in which so many scans are tried."""
    if scans == 1:
        return [Layout(samples, scans)]
    return [Layout(samples, scans, *way) for way in product(CORRELATIONS, (False, True))]


def main() -> None:
    """Print the three tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="draws of each layout")
    parser.add_argument("--only", default="", help="only the rows whose name has this text")
    options = parser.parse_args()
    for title, trials, worst in (
        ("Coverage", INTERVALS, min),
        ("True nulls rejected", TESTS, max),
        ("Mean recall", RECALLS, min),
    ):
        print_heading(title, *(f"{samples} samples: 1, 3, 10 scans" for samples in SAMPLES))
        for name, trial in trials.items():
            if options.only in name:
                print_row(name, *(_cell(trial, worst, n, options.runs) for n in SAMPLES))


def _cell(trial: Trial, worst: Callable[..., float], samples: int, runs: int) -> str:
    rates = (worst(rate(trial, one, runs) for one in layouts(samples, scans)) for scans in SCANS)
    return ", ".join(f"{one:.1%}" for one in rates)


if __name__ == "__main__":
    main()
