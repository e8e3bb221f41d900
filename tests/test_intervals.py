"""Intervals, tests and thresholds count samples, not scans."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import nirclf
from benchmarks.intervals import INTERVALS, RECALLS, TESTS, Layout, Rows, rate
from nirclf.report.screens.scores import error_headline
from nirclf.validate.outcome import Outcome
from nirclf.validate.recall_threshold import Positives
from nirclf.validate.scorecard import Scorecard, compare
from tests.test_scorecard import from_counts

LAYOUTS = [Layout(20, 1), Layout(14, 3, 0.5), Layout(20, 10, 1.0, is_unequal=True)]


def scanned(outcome, scans):
    rows = np.arange(len(outcome.truth)).repeat(scans)
    return Outcome(
        outcome.truth[rows], outcome.predicted[rows], outcome.probabilities[:, rows], 7 * rows
    )


def ranked(truth, scores):
    p = special.expit(scores)
    return Outcome(1.0 * truth, 1.0 * (p > 0.5), np.array([1 - p, p]))


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@pytest.mark.parametrize("name", INTERVALS)
def test_an_interval_covers(name, layout):
    assert rate(INTERVALS[name], layout, runs=500) >= 0.92


@pytest.mark.parametrize("layout", LAYOUTS[1:], ids=str)
@pytest.mark.parametrize("name", TESTS)
def test_a_true_null_is_seldom_rejected(name, layout):
    assert rate(TESTS[name], layout, runs=200 if "Coefficient" in name else 1000) <= 0.07


@pytest.mark.parametrize("layout", [Layout(5, 1), Layout(15, 1), Layout(30, 10, 1.0)], ids=str)
def test_a_recall_is_reached_on_average(layout):
    assert 0.95 <= rate(RECALLS["recall:0.95"], layout, runs=1000) < 0.98


@given(st.integers(1, 300), st.floats(0, 1))
def test_single_rows_get_the_exact_binomial_interval(rows, share):
    right = round(rows * share)
    metrics = Scorecard(from_counts(0, 0, rows - right, right)).metrics
    assert metrics["accuracy_ci"] == pytest.approx(stats.binomtest(right, rows).proportion_ci())


@given(st.integers(0, 1000), st.integers(2, 10))
def test_copies_of_a_row_add_no_evidence(seed, scans):
    rng = np.random.default_rng(seed)
    rows = Rows(Layout(24, 1), rng)
    truth = rows.labels()
    classes = [ranked(truth, rows.noise() + truth - 0.5) for _ in range(2)]
    amounts = [rows.measured(rows.noise()) for _ in range(2)]
    for one, other in (classes, amounts):
        once, often = Scorecard(one).metrics, Scorecard(scanned(one, scans)).metrics
        for name in once:
            if name.endswith(("_ci", "_p")):
                assert often[name] == pytest.approx(once[name], nan_ok=True), name
        assert compare("a", scanned(one, scans), "b", scanned(other, scans)).p == pytest.approx(
            compare("a", one, "b", other).p
        )


def test_one_wrong_scan_does_not_narrow_the_interval():
    perfect = scanned(from_counts(7, 0, 0, 7), 10)
    flawed = replace(perfect, predicted=np.r_[1, perfect.predicted[1:]])
    bounds = [Scorecard(one).metrics["accuracy_ci"][0] for one in (flawed, perfect)]
    assert bounds[0] < bounds[1] == pytest.approx(0.768, abs=1e-3)
    assert "23.2%, from 14 samples" in error_headline(Scorecard(perfect))


def test_a_perfect_ranking_of_few_rows_leaves_doubt():
    for each, least, most in ((2, 0.2, 0.5), (10, 0.7, 0.85), (200, 0.98, 0.995)):
        low, high = Scorecard(from_counts(each, 0, 0, each)).metrics["auc_ci"]
        assert least < low < most < high == 1


@pytest.mark.parametrize("area", [0.7, 0.9, 0.98])
def test_the_aucs_interval_is_not_needlessly_wide(area):
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    shift = np.sqrt(2) * special.ndtri(area) * truth
    cards = [Scorecard(ranked(truth, rng.normal(size=400) + shift)).metrics for _ in range(200)]
    needed = 2 * 1.96 * np.std([card["auc"] for card in cards])
    assert np.mean([np.ptp(card["auc_ci"]) for card in cards]) < 1.3 * needed


def test_the_scans_of_one_sample_give_no_spread():
    said = np.array([2.0, 2.1, 2.3])
    card = Scorecard(Outcome(np.full(3, 0.1), said, np.empty((0, 3)), np.zeros(3, int)))
    for name in ("rmse_ci", "sep", "bias_p", "slope", "intercept", "r2", "rpd"):
        assert np.isnan(card.metrics[name]).all(), name
    assert error_headline(card).endswith("on 3 rows of 1 sample.")


@pytest.fixture
def batches():
    rows = Rows(Layout(25, 5, 0.8, is_unequal=True), np.random.default_rng(0))
    return pd.DataFrame({"a": rows.of_sample(), "b": rows.noise(), "y": rows.noise()}).assign(
        lot=rows.groups
    )


def unpenalised(cli, table):
    table.to_csv("lots.csv", index=False)
    options = "--target y --group lot --family gaussian --penalty none --test-fraction 0"
    return cli.run("lots.csv", *options.split())["model"]


def test_standard_errors_are_those_of_leaving_out_each_sample(cli, batches):
    def fit(rows):
        return np.linalg.lstsq(rows[["a", "b"]].assign(one=1), rows.y)[0][:2]

    shifts = np.array([fit(batches[batches.lot != lot]) - fit(batches) for lot in range(25)])
    errors = unpenalised(cli, batches)["standard_errors"]
    assert [errors["a"], errors["b"]] == pytest.approx(np.sqrt((shifts**2).sum(axis=0)))


def test_an_effect_seen_in_one_sample_has_no_standard_error(cli, batches):
    errors = unpenalised(cli, batches.assign(c=1.0 * (batches.lot == 3)))["standard_errors"]
    assert errors["c"] is None
    assert errors["a"] > 0


def test_the_curves_standard_error_counts_samples(cli, batches):
    curves, once = [], batches.drop_duplicates("lot")
    for table in (once, once.loc[once.index.repeat(2)]):
        table.to_csv("lots.csv", index=False)
        options = "--target y --group lot --family gaussian --folds 25 --lambda-grid 0.01:0.1:2"
        run = cli.run("lots.csv", *options.split(), "--test-fraction", 0)
        curves.append([point["se"] for point in run["selection"]["curve"]])
    assert curves[1] == pytest.approx(curves[0])


def test_neither_scans_nor_splits_count_as_more_positives():
    p = np.random.default_rng(0).random(15)
    once = Positives.of(p, np.arange(15), None, None)
    rows = np.tile(np.arange(45), 30)
    often = Positives.of(p[rows // 3], rows, np.arange(45) // 3, None)
    for recall in (0.8, 0.95, 1):
        assert often.threshold(recall) == pytest.approx(once.threshold(recall))
    assert (p > once.threshold(0.8)).sum() == 13
    assert "15 samples of 'bad', which can promise a recall of 93.8%" in often.promise(0.95, "bad")


@pytest.mark.parametrize("command", ["evaluate", "search"])
def test_a_threshold_from_few_positives_says_so(cli, command):
    y = 1 * (np.arange(60) < 15)
    x = np.random.default_rng(0).normal(size=(60, 3)) + y[:, None]
    pd.DataFrame(x, columns=list("abc")).assign(y=y).to_csv("few.csv", index=False)
    options = "--target y --threshold recall:0.95 --test-fraction 0 --folds 5"
    assert "takes 19 samples" in " ".join(cli.json(command, "few.csv", *options.split())["notes"])


def test_the_empty_model_still_reaches_its_recall(cli):
    y = 1 * (np.arange(100) < 45)
    x = np.random.default_rng(0).normal(size=(100, 3))
    table = pd.DataFrame(x, columns=list("abc")).assign(y=y)
    table.to_csv("noise.csv", index=False)
    options = "--target y --threshold recall:0.3 --test-fraction 0 --lambda 9 --folds 7"
    cli.ok("evaluate", "noise.csv", *options.split(), "--save", "m.json")
    assert set(map(str, nirclf.load_model("m.json").predict(table))) == {"1"}
