"""The one table of test metrics. NaN stands for a figure that is undefined."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from nirclf.validate.outcome import Outcome, ratio

Interval = tuple[float, float]

# What lies beyond each end of a 95% interval.
_TAIL = 0.025
# Keeps the log-loss finite when a model is certain and wrong.
_SMALLEST_PROBABILITY = 1e-15


def exact_interval(hits: int, trials: int) -> Interval:
    """Clopper and Pearson's, at 95%."""
    low = special.betaincinv(hits, trials - hits + 1, _TAIL) if hits else 0.0
    high = special.betaincinv(hits + 1, trials - hits, 1 - _TAIL) if hits < trials else 1.0
    return float(low), float(high)


def _beats_commonest(outcome: Outcome) -> float:
    """The one-sided binomial test against always naming the commonest class."""
    correct = int(outcome.matrix.trace())
    return float(special.bdtrc(correct - 1, len(outcome.truth), outcome.commonest))


def _kappa(outcome: Outcome) -> float:
    chance = outcome.by_class["prevalence"] @ outcome.by_class["detection_prevalence"]
    return float(ratio(outcome.accuracy - chance, 1 - chance))


def _symmetry(outcome: Outcome) -> float:
    """McNemar's test with continuity correction; for several classes, Bowker's."""
    above = np.triu_indices(len(outcome.matrix), 1)
    one_way, other_way = outcome.matrix[above], outcome.matrix.T[above]
    gaps = np.abs(one_way - other_way)
    if len(gaps) == 1:
        gaps = np.maximum(gaps - 1, 0)
    return float(special.chdtrc(len(gaps), ratio(gaps**2, one_way + other_way).sum()))


def _delong(outcome: Outcome) -> Interval:
    """DeLong's interval for the AUC of two classes."""
    probability = outcome.probabilities[-1]
    events, others = (np.sort(probability[outcome.truth == label]) for label in (1, 0))
    if len(outcome.probabilities) > 2 or min(len(events), len(others)) < 2:
        return np.nan, np.nan
    variance = 0.0
    for own, rest in ((events, others), (others, events)):
        placements = np.searchsorted(rest, own, "left") + np.searchsorted(rest, own, "right")
        variance += np.var(placements / (2 * len(rest)), ddof=1) / len(own)
    area, margin = outcome.of_class("auc"), special.ndtri(1 - _TAIL) * np.sqrt(variance)
    return max(0.0, float(area - margin)), min(1.0, float(area + margin))


def _balanced_accuracy(outcome: Outcome) -> float:
    """The mean recall, as in --measure balanced."""
    return outcome.of_class("recall" if len(outcome.matrix) > 2 else "balanced_accuracy")


def _log_loss(outcome: Outcome) -> float:
    right = (outcome.probabilities * outcome.indicators).sum(axis=0)
    return float(-np.log(right.clip(_SMALLEST_PROBABILITY)).mean())


def _brier(outcome: Outcome) -> float:
    squares = (outcome.probabilities - outcome.indicators) ** 2
    return float(squares[1].mean() if len(squares) == 2 else squares.sum(axis=0).mean())


def _spread(outcome: Outcome) -> float:
    return float(outcome.truth.std(ddof=1)) if len(outcome.truth) > 1 else np.nan


class Metric(NamedTuple):
    """A figure's name in reports, and how it is computed."""

    label: str
    compute: Callable[[Outcome], float | Interval]
    most: float = 1.0  # a gate that asks for more is a mistake


def _of_class(label: str, name: str) -> Metric:
    return Metric(label, lambda outcome: outcome.of_class(name))


CLASS_METRICS = {
    "error": Metric("Error rate", lambda outcome: float(np.mean(outcome.errors != 0))),
    "accuracy": Metric("Accuracy", lambda outcome: outcome.accuracy),
    "accuracy_ci": Metric(
        "Accuracy, 95% interval",
        lambda outcome: exact_interval(int(outcome.matrix.trace()), len(outcome.truth)),
    ),
    "no_information_rate": Metric("No-information rate", lambda outcome: outcome.commonest),
    "accuracy_p": Metric("p (accuracy above that rate)", _beats_commonest),
    "kappa": Metric("Kappa", _kappa),
    "mcnemar_p": Metric("p (errors symmetric, McNemar)", _symmetry),
    "sensitivity": _of_class("Sensitivity", "recall"),
    "recall": _of_class("Recall", "recall"),
    "specificity": _of_class("Specificity", "specificity"),
    "precision": _of_class("Precision", "precision"),
    "npv": _of_class("Negative predictive value", "npv"),
    "f1": _of_class("F1", "f1"),
    "prevalence": _of_class("Prevalence", "prevalence"),
    "detection_rate": _of_class("Detection rate", "detection_rate"),
    "detection_prevalence": _of_class("Detection prevalence", "detection_prevalence"),
    "balanced_accuracy": Metric("Balanced accuracy", _balanced_accuracy),
    "auc": _of_class("AUC", "auc"),
    "auc_ci": Metric("AUC, 95% interval", _delong),
    "log_loss": Metric("Log-loss", _log_loss, most=np.inf),
    "brier": Metric("Brier score", _brier, most=2.0),
}
NUMBER_METRICS = {
    "rmse": Metric("RMSE", lambda outcome: outcome.rmse, most=np.inf),
    "mae": Metric("MAE", lambda outcome: float(np.abs(outcome.errors).mean()), most=np.inf),
    "r2": Metric("R2", lambda outcome: float(1 - ratio(outcome.rmse**2, outcome.truth.var()))),
    "bias": Metric("Bias", lambda outcome: float(outcome.errors.mean()), most=np.inf),
    "rpd": Metric("RPD", lambda outcome: float(ratio(_spread(outcome), outcome.rmse)), most=np.inf),
}


def metrics_for(classes: int) -> dict[str, Metric]:
    """The metrics of a model with so many classes; 0 for a measured target."""
    return CLASS_METRICS if classes else NUMBER_METRICS
