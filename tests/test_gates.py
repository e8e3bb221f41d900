"""A gate passes only on evidence."""

import numpy as np
import pytest

from nirclf.report.screens.scores import verdict_text
from nirclf.support.values import gate
from nirclf.validate.gates import judge
from nirclf.validate.metrics import ACCEPTANCE_METRICS, CLASS_METRICS
from nirclf.validate.outcome import Outcome
from nirclf.validate.scorecard import Scorecard

OF_LIMITS = {"coverage", "mean_candidates", *ACCEPTANCE_METRICS}
OF_ALL_ROWS = {"error", "accuracy", "accuracy_ci", "no_information_rate", "log_loss", "brier"}


def verdict(text, truth, classes):
    truth = np.array(truth)
    outcome = Outcome(1.0 * truth, 1.0 * truth, np.eye(len(classes))[truth].T)
    return judge("l1", Scorecard(outcome), gate(text), classes)


@pytest.mark.parametrize("metric", ["bias", "intercept"])
@pytest.mark.parametrize(
    ("bound", "passing"),
    [("<=0.5", [-0.2, 0.2]), (">=-0.5", [-0.2, 0.2]), (">=0", [0.2, 50]), ("<-1", [-50])],
)
def test_a_tolerance_holds_on_both_sides(metric, bound, passing):
    truth, sign = np.arange(5.0), 1 if metric == "bias" else -1
    for offset in (-50, -0.2, 0.2, 50):
        card = Scorecard(Outcome(truth, truth + sign * offset, np.empty((0, 5))))
        assert judge("l1", card, gate(metric + bound), ()).passed == (offset in passing)


@pytest.mark.parametrize(
    ("classes", "truth", "also_passing"),
    [
        ("abc", [0, 0, 1, 1], set()),
        ("ac", [0, 0], {"specificity"}),
        (
            "ca",
            [1, 1],
            {"recall", "sensitivity", "prevalence", "detection_rate", "detection_prevalence"},
        ),
    ],
)
def test_an_untested_class_fails_every_gate_that_rests_on_it(classes, truth, also_passing):
    verdicts = {
        name: verdict(f"{name}>=0", truth, classes) for name in CLASS_METRICS.keys() - OF_LIMITS
    }
    assert {name for name, one in verdicts.items() if one.passed} == OF_ALL_ROWS | also_passing
    assert all(
        one.passed or "no test rows of 'c'" in verdict_text(one) for one in verdicts.values()
    )


def test_a_verdict_says_whose_figure_it_is():
    assert "'b' as the positive class" in verdict_text(verdict("recall>0.5", [0, 1], "ab"))
    assert "a mean over the 3 classes" in verdict_text(verdict("recall>0.5", [0, 1, 2], "abc"))
    assert "over all classes" in verdict_text(verdict("accuracy>0.5", [0, 1], "ab"))
