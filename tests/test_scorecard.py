import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from nirclf.support.values import threshold
from nirclf.validate.outcome import Outcome
from nirclf.validate.scorecard import Scorecard, compare
from nirclf.validate.thresholds import Sweep
from tests.conftest import BASE

CARET = {
    "Accuracy": "accuracy",
    "Kappa": "kappa",
    "AccuracyNull": "no_information_rate",
    "AccuracyPValue": "accuracy_p",
    "McnemarPValue": "mcnemar_p",
    "Sensitivity": "sensitivity",
    "Specificity": "specificity",
    "Pos Pred Value": "precision",
    "Neg Pred Value": "npv",
    "Recall": "recall",
    "F1": "f1",
    "Prevalence": "prevalence",
    "Detection Rate": "detection_rate",
    "Detection Prevalence": "detection_prevalence",
    "Balanced Accuracy": "balanced_accuracy",
}
PUBLISHED = (
    "accuracy no_information_rate accuracy_p kappa mcnemar_p sensitivity specificity precision "
    "npv balanced_accuracy"
)


def from_counts(*tn_fp_fn_tp):
    truth, said = np.repeat([[0.0, 0, 1, 1], [0, 1, 0, 1]], tn_fp_fn_tp, axis=1)
    return Outcome(truth, said, np.array([1 - said, said]))


@pytest.mark.parametrize(
    ("counts", "interval", "figures"),
    [
        (
            (70, 5, 5, 34),
            (0.8446, 0.9571),
            (0.9123, 0.6579, 2.23e-10, 0.8051, 1, 0.8718, 0.9333, 0.8718, 0.9333, 0.9026),
        ),
        (
            (73, 2, 3, 36),
            (0.9006, 0.9856),
            (0.9561, 0.6579, 1.136e-14, 0.902, 1, 0.9231, 0.9733, 0.9474, 0.9605, 0.9482),
        ),
    ],
)
def test_published_confusion_tables(counts, interval, figures):
    metrics = Scorecard(from_counts(*counts)).metrics
    assert metrics["accuracy_ci"] == pytest.approx(interval, abs=5e-5)
    assert [metrics[name] for name in PUBLISHED.split()] == pytest.approx(figures, rel=1e-3, abs=0)


def test_carets_mcnemar():
    assert Scorecard(from_counts(40, 7, 3, 25)).metrics["mcnemar_p"] == pytest.approx(0.3427817)


@pytest.mark.parametrize("classes", [2, 4])
def test_agrees_with_scikit_learn(classes):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.ones(classes), 200)
    truth, said = rng.multinomial(1, shares).argmax(axis=1), shares.argmax(axis=1)
    card = Scorecard(Outcome(1.0 * truth, 1.0 * said, shares.T))
    average, scores = ("binary", shares[:, 1]) if classes == 2 else ("macro", shares)
    expected = {
        "f1": sk.f1_score(truth, said, average=average),
        "precision": sk.precision_score(truth, said, average=average),
        "kappa": sk.cohen_kappa_score(truth, said),
        "auc": sk.roc_auc_score(truth, scores, multi_class="ovr"),
        "log_loss": sk.log_loss(truth, shares),
        "brier": sk.brier_score_loss(truth, scores),
    }
    assert {name: card.metrics[name] for name in expected} == pytest.approx(expected)
    assert sum(row.rows for row in card.calibration) == 200


def test_regression_metrics():
    truth, said = np.array([1.0, 2, 3]), np.array([2.0, 2, 5])
    metrics = dict(Scorecard(Outcome(truth, said, np.empty((0, 3)))).metrics)
    rmse, line = (5 / 3) ** 0.5, stats.linregress(said, truth)
    low, high = metrics.pop("rmse_ci")
    assert low < rmse < high
    assert np.isnan([metrics.pop(name) for name in ("repeatability", "coverage", "accepted")]).all()
    assert metrics == pytest.approx(
        {"rmse": rmse, "mae": 1, "r2": -1.5, "bias": 1, "rpd": 1 / rmse, "sep": 1}
        | {"slope": line.slope, "intercept": line.intercept}
        | {"bias_p": stats.ttest_rel(said, truth).pvalue}
    )


def test_an_undefined_figure_is_shown_as_such_and_fails_a_gate(cli):
    command = [*BASE, "--lambda", 5]
    assert cli.run(*command)["test"]["metrics"]["precision"] is None
    assert "undefined" in cli.ok("evaluate", *command)
    done = cli("evaluate", *command, "--require", "precision>=0", "--require", "error<=1")
    assert (done.status, done.err.count("FAILED")) == (1, 1)
    assert "FAILED: precision>=0; for l1 it is undefined, with " in done.err


def test_gates_judge_every_run_and_the_whole_interval(cli):
    command = ["evaluate", *BASE, "--lambda", 0.05, "--penalty", "l1,l2", "--require"]
    assert cli(*command, "accuracy>=70%").status == 0
    assert cli(*command, "accuracy_ci>=0.7").status == 1
    assert "add %" in cli.refuses(*command, "error<=5")
    assert "recall" in cli.refuses(*command, "recal>0.5")


def test_the_paired_test_counts_rows_that_only_one_gets_right():
    comparison = compare("a", from_counts(20, 0, 0, 20), "b", from_counts(13, 7, 0, 20))
    assert (comparison.first_better, comparison.second_better) == (7, 0)
    assert comparison.p == pytest.approx(stats.binomtest(0, 7).pvalue)


MERITS = {
    "f1": lambda y, said: sk.f1_score(y, said),
    "fbeta:2": lambda y, said: sk.fbeta_score(y, said, beta=2),
    "balanced": lambda y, said: said[y].mean() * (1 - said[~y].mean()),
    "cost:1:5": lambda y, said: -(said & ~y).sum() - 5 * (~said & y).sum(),
}


@given(st.integers(0, 1000), st.sampled_from(sorted(MERITS)))
def test_a_threshold_rule_finds_the_best_cut(seed, rule):
    rng = np.random.default_rng(seed)
    shares = rng.integers(1, 6, 30) / 6
    y = np.r_[True, False, rng.random(28) < shares[2:]]
    chosen = Sweep.of(shares, 1.0 * y).tune(threshold(rule))
    best = max(MERITS[rule](y, shares > cut) for cut in np.r_[0, np.unique(shares)])
    assert MERITS[rule](y, shares > chosen) == pytest.approx(best)
