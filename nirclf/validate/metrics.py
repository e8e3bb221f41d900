"""The one table of test metrics. NaN stands for a figure that is undefined."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nirclf.support.arrays import Floats
from nirclf.validate.intervals import Interval, accuracy_share, auc_interval, rmse_interval
from nirclf.validate.measures import area_under_roc
from nirclf.validate.outcome import Outcome, ratio
from nirclf.validate.significance import symmetry_test, t_test

# Keeps the log-loss finite when a model is certain and wrong.
_SMALLEST_PROBABILITY = 1e-15

_NEGATIVE = (0,)
_POSITIVE = (1,)
_BOTH = (0, 1)


def _beats_commonest(outcome: Outcome) -> float:
    """The one-sided test against always naming the commonest class."""
    return accuracy_share(outcome).p_above(outcome.commonest)


def _kappa(outcome: Outcome) -> float:
    chance = outcome.by_class["prevalence"] @ outcome.by_class["detection_prevalence"]
    return float(ratio(outcome.accuracy - chance, 1 - chance))


def _balanced_accuracy(outcome: Outcome) -> float:
    """The mean recall, as in --measure balanced."""
    return outcome.of_class("recall" if len(outcome.matrix) > 2 else "balanced_accuracy")


def _log_loss(outcome: Outcome) -> float:
    right = (outcome.probabilities * outcome.indicators).sum(axis=0)
    return float(-np.log(right.clip(_SMALLEST_PROBABILITY)).mean())


def _brier(outcome: Outcome) -> float:
    squares = (outcome.probabilities - outcome.indicators) ** 2
    return float(squares[1].mean() if len(squares) == 2 else squares.sum(axis=0).mean())


def _spread(outcome: Outcome, values: Floats) -> float:
    """The sd. That of one sample's scans would say nothing about other samples."""
    if len(outcome.samples) < 2:
        return np.nan
    return float(values.std(ddof=1)) if np.ptp(values) else 0.0


def _r2(outcome: Outcome) -> float:
    if not _spread(outcome, outcome.truth) > 0:
        return np.nan
    return float(1 - ratio(outcome.rmse**2, outcome.truth.var()))


def _rpd(outcome: Outcome) -> float:
    return float(ratio(_spread(outcome, outcome.truth), outcome.rmse))


def _slope(outcome: Outcome) -> float:
    """Of the least-squares line of measured on predicted."""
    if not _spread(outcome, outcome.predicted) > 0:
        return np.nan
    centred = outcome.predicted - outcome.predicted.mean()
    return float(ratio(centred @ (outcome.truth - outcome.truth.mean()), centred @ centred))


def _intercept(outcome: Outcome) -> float:
    return float(outcome.truth.mean() - _slope(outcome) * outcome.predicted.mean())


def _mean(values: Any) -> float:
    return float(np.mean(values)) if values is not None and len(values) else np.nan


def _share_refused(distances: Floats | None) -> float:
    """Undefined if no row could be checked."""
    if distances is None or np.isnan(distances).all():
        return np.nan
    return _mean(distances > 1)


def _unknown_auc(outcome: Outcome) -> float:
    """The chance that a foreign row lies further out than a known one."""
    known, foreign = outcome.distances, outcome.foreign_distances
    if known is None or foreign is None or np.isnan(distances := np.r_[known, foreign]).any():
        return np.nan
    is_foreign = np.r_[np.zeros(len(known)), np.ones(len(foreign))]
    return float(area_under_roc(distances[None], is_foreign, np.ones(len(distances)))[0])


def repeatability(outcome: Outcome) -> float:
    """The pooled sd of the predictions for the scans of one sample."""
    samples, predicted = outcome.samples, outcome.predicted
    if not samples.has_replicates or not samples.agree_on(outcome.truth):
        return np.nan
    deviations = predicted - samples.means(predicted)[samples.of_row]
    return float(np.sqrt(deviations @ deviations / (len(predicted) - len(samples))))


class Metric(NamedTuple):
    """A figure's name in reports, how it is computed, and what a gate on it must know."""

    label: str
    compute: Callable[[Outcome], float | Interval]
    most: float = 1.0  # a gate that asks for more is a mistake
    rests_on: tuple[int, ...] = ()  # which of two classes need test rows; if any, all of several do
    is_by_class: bool = False  # it is the positive class's, or a mean over several classes
    is_offset: bool = False  # it is best at zero, and as bad below as above


def _of_class(label: str, name: str, rests_on: tuple[int, ...]) -> Metric:
    return Metric(
        label, lambda outcome: outcome.of_class(name), rests_on=rests_on, is_by_class=True
    )


ACCEPTANCE_METRICS = {
    "accepted": Metric("Known rows accepted", lambda one: 1 - _share_refused(one.distances)),
    "unknown_refused": Metric(
        "Foreign rows refused", lambda one: _share_refused(one.foreign_distances)
    ),
    "unknown_auc": Metric("AUC of the distance, foreign against known", _unknown_auc),
}
CLASS_METRICS = {
    "error": Metric("Error rate", lambda outcome: float(np.mean(outcome.errors != 0))),
    "accuracy": Metric("Accuracy", lambda outcome: outcome.accuracy),
    "accuracy_ci": Metric(
        "Accuracy, 95% interval", lambda outcome: accuracy_share(outcome).interval()
    ),
    "no_information_rate": Metric("No-information rate", lambda outcome: outcome.commonest),
    "accuracy_p": Metric("p (accuracy above that rate)", _beats_commonest, rests_on=_BOTH),
    "kappa": Metric("Kappa", _kappa, rests_on=_BOTH),
    "mcnemar_p": Metric("p (errors symmetric, McNemar)", symmetry_test, rests_on=_BOTH),
    "sensitivity": _of_class("Sensitivity", "recall", _POSITIVE),
    "recall": _of_class("Recall", "recall", _POSITIVE),
    "specificity": _of_class("Specificity", "specificity", _NEGATIVE),
    "precision": _of_class("Precision", "precision", _BOTH),
    "npv": _of_class("Negative predictive value", "npv", _BOTH),
    "f1": _of_class("F1", "f1", _BOTH),
    "prevalence": _of_class("Prevalence", "prevalence", _POSITIVE),
    "detection_rate": _of_class("Detection rate", "detection_rate", _POSITIVE),
    "detection_prevalence": _of_class("Detection prevalence", "detection_prevalence", _POSITIVE),
    "balanced_accuracy": Metric(
        "Balanced accuracy", _balanced_accuracy, rests_on=_BOTH, is_by_class=True
    ),
    "auc": _of_class("AUC", "auc", _BOTH),
    "auc_ci": Metric("AUC, 95% interval", auc_interval, rests_on=_BOTH, is_by_class=True),
    "log_loss": Metric("Log-loss", _log_loss, most=np.inf),
    "brier": Metric("Brier score", _brier, most=2.0),
    "coverage": Metric("Candidates that hold the truth", lambda one: _mean(one.is_covered)),
    "mean_candidates": Metric(
        "Mean candidates", lambda one: _mean(one.candidate_counts), most=np.inf
    ),
    **ACCEPTANCE_METRICS,
}
NUMBER_METRICS = {
    "rmse": Metric("RMSE", lambda outcome: outcome.rmse, most=np.inf),
    "rmse_ci": Metric("RMSE, 95% interval", rmse_interval, most=np.inf),
    "mae": Metric("MAE", lambda outcome: float(np.abs(outcome.errors).mean()), most=np.inf),
    "r2": Metric("R2", _r2),
    "sep": Metric("SEP", lambda outcome: _spread(outcome, outcome.errors), most=np.inf),
    "bias": Metric(
        "Bias", lambda outcome: float(outcome.errors.mean()), most=np.inf, is_offset=True
    ),
    "bias_p": Metric("p (no bias)", lambda outcome: t_test(outcome.errors, outcome.samples)),
    "slope": Metric("Slope", _slope, most=np.inf),
    "intercept": Metric("Intercept", _intercept, most=np.inf, is_offset=True),
    "rpd": Metric("RPD", _rpd, most=np.inf),
    "repeatability": Metric("Repeatability (sd)", repeatability, most=np.inf),
    "coverage": Metric("Intervals that hold the truth", lambda one: _mean(one.is_covered)),
    "accepted": ACCEPTANCE_METRICS["accepted"],
}


def metrics_for(classes: int) -> dict[str, Metric]:
    """The metrics of a model with so many classes; 0 for a measured target."""
    return {0: NUMBER_METRICS, 1: ACCEPTANCE_METRICS}.get(classes, CLASS_METRICS)
