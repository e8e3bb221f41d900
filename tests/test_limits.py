"""Limits hold at their stated confidence on new samples, and refuse what is foreign."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nirclf
from nirclf.model.acceptance.held_out import conformal_limit, samples_needed
from nirclf.support.samples import Samples
from tests.samples import materials, spectra

pytestmark = pytest.mark.filterwarnings("ignore::nirclf.NirclfWarning")
QUICK = {"penalty": "lda", "lambda_": 0.1, "test_fraction": 0}
AMOUNT = {"family": "gaussian", "penalty": "l2", "lambda_": 1e-3, "test_fraction": 0}


@given(st.integers(19, 120), st.integers(1, 4), st.sampled_from([0.5, 0.9, 0.95]))
def test_a_limit_is_the_conformal_order_statistic_however_often_samples_are_scanned(
    size, scans, confidence
):
    values = np.random.default_rng(size).normal(size=size)
    samples = Samples(np.arange(size).repeat(scans))
    rank = int(np.ceil(round((size + 1) * confidence, 6)))
    assert conformal_limit(values.repeat(scans), samples, confidence) == np.sort(values)[rank - 1]


def test_the_samples_that_a_confidence_needs():
    assert [samples_needed(one) for one in (0.9, 0.95, 0.99)] == [9, 19, 99]


@pytest.mark.parametrize(("lots", "scans"), [(10, 1), (20, 1), (10, 3)])
def test_known_material_is_accepted_at_the_stated_rate(lots, scans):
    new = materials("AB", 300, seed=99)
    shares = [
        nirclf.evaluate(materials("AB", lots, scans, seed), group="lot", **QUICK)
        .model.predict_table(new)["outlier"]
        .mean()
        for seed in range(12)
    ]
    assert 0.015 < np.mean(shares) < 0.08


def test_a_foreign_material_is_unknown_however_sure_the_classifier_is():
    model = nirclf.evaluate(materials("AB", 20), **QUICK).model
    foreign = model.predict_table(materials("C", 20, seed=1))
    assert set(foreign["status"]) == {"unknown"} and foreign["distance"].min() > 1
    assert set(foreign["prediction"]) <= {"A", "B"} and foreign["outlier"].all()


def test_candidates_cover_each_class_and_mark_the_unsure_rows():
    model = nirclf.evaluate(spectra(1200, classes=3), **QUICK).model
    new = spectra(1500, classes=3, seed=1)
    rows = model.predict_table(new)
    is_held = pd.Series(
        [truth in own for truth, own in zip(new.label, rows.candidates, strict=True)]
    )
    assert is_held.groupby(new.label).mean().between(0.9, 0.995).all()
    accepted = rows[rows.status != "unknown"]
    assert list(accepted.status == "unsure") == [len(own) > 1 for own in accepted.candidates]
    assert all(said in own for said, own in zip(rows.prediction, rows.candidates, strict=True))


def test_intervals_follow_the_confidence_without_a_refit():
    model = nirclf.evaluate(spectra(500, classes=0), **AMOUNT).model
    new = spectra(2000, classes=0, seed=1)
    for confidence in (0.5, 0.8, 0.95):
        rows = model.predict_table(new, confidence=confidence)
        assert new.label.between(rows.low, rows.high).mean() == pytest.approx(confidence, abs=0.04)


def test_an_amount_beyond_the_calibration_is_flagged():
    table = spectra(1500, classes=0)
    model = nirclf.evaluate(table[table.label.abs() < 0.3][:200], **AMOUNT).model
    rows = model.predict_table(table)
    is_beyond = (rows.high < -0.3) | (rows.low > 0.3)
    assert is_beyond.sum() > 50 and rows.outlier[is_beyond].all()
    assert "out_of_range" in set(rows.status[is_beyond])
    assert "out_of_range" not in set(rows.status[rows.prediction.abs() < 0.29])


def test_a_model_no_better_than_the_mean_passes_nothing():
    table = spectra(80, classes=0).assign(label=np.random.default_rng(0).normal(size=80))
    result = nirclf.evaluate(table, family="gaussian", folds=5, test_fraction=0)
    assert "hardly better than the training mean" in " ".join(result.warnings)
    assert "ok" not in set(result.model.predict_table(spectra(50, seed=1))["status"])


def test_few_samples_say_what_they_support():
    result = nirclf.evaluate(materials("AB", 5, scans=6), group="lot", **QUICK)
    assert "10 training samples can vouch for a confidence of only 90.9%" in " ".join(result.notes)


def test_test_rows_do_not_move_the_limits():
    train, options = materials("AB", 15), {"penalty": "lda", "lambda_": 0.1, "unknown": ["C"]}
    one, other = (
        nirclf.evaluate(train, test=materials("ABC", 4, seed=seed), **options).model
        for seed in (1, 2)
    )
    pd.testing.assert_frame_equal(one.predict_table(train), other.predict_table(train))


def test_a_saved_model_keeps_its_limits_and_names_only_excluded_rows(cli, write):
    table = materials("AB", 12, scans=2)
    done = cli(
        "evaluate", write(table), "--group", "lot", "--exclude", "lot-A3", "--lambda", 0.01,
        "--confidence", 0.9, "--save", "model.json",
    )  # fmt: skip
    assert "could be roughly rebuilt" in " ".join(done.out.split())
    saved = Path("model.json").read_text()
    assert {lot for lot in table.lot if lot in saved} == {"lot-A3"}
    assert json.loads(saved)["provenance"]["excluded"] == ["lot-A3"]
    model = nirclf.load_model("model.json")
    stricter, usual = (model.predict_table(table, confidence=one).distance for one in (0.5, 0.9))
    assert list(model.predict_table(table).distance) == list(usual) and (stricter > usual).all()
