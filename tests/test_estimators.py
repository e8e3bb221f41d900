import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import nirclf
from nirclf import PenalizedClassifier, PenalizedRegressor, SearchClassifier, SearchRegressor
from tests.samples import problem, spectra

pytestmark = pytest.mark.filterwarnings("ignore::nirclf.NirclfWarning")


@parametrize_with_checks(
    [PenalizedClassifier(), PenalizedRegressor(), SearchClassifier(cv=3), SearchRegressor(cv=3)]
)
def test_scikit_learns_contract(estimator, check):
    check(estimator)


def test_selects_as_the_validation_curve_does():
    x, y = problem(80, 30)
    held_out = [test for _, test in KFold(5).split(x)]
    fitted = PenalizedClassifier(cv=KFold(5), measure="deviance").fit(x, np.where(y, "b", "a"))
    assert fitted.lambda_ == nirclf.validation_curve(x, y, held_out, measure="deviance").lambda_min
    assert fitted.coef_ == pytest.approx(
        nirclf.fit_path(x, y, lambdas=[fitted.lambda_]).coefficients, abs=1e-5
    )


def test_a_splitters_training_rows_are_respected():
    x, y = problem(90, 5, "gaussian")
    pairs = list(TimeSeriesSplit(2).split(x))[:1]
    before = PenalizedRegressor(cv=pairs, lambdas=[0.1, 0.01]).fit(x, y).curve_.validation
    y[60:] = 0
    assert np.array_equal(
        PenalizedRegressor(cv=pairs, lambdas=[0.1, 0.01]).fit(x, y).curve_.validation, before
    )


def test_in_a_pipeline_and_a_grid_search():
    x, y = problem(90, 8, "gaussian")
    pipeline = make_pipeline(StandardScaler(), PenalizedRegressor())
    search = GridSearchCV(pipeline, {"penalizedregressor__alpha": [100, 0.01]}).fit(x, y)
    assert search.best_estimator_[-1].lambda_ == 0.01
    assert search.best_score_ > 0.5


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (
            PenalizedClassifier(pretreat="snv", threshold="f1"),
            "evaluate --pretreat snv --threshold f1",
        ),
        (
            PenalizedClassifier("l2", class_weight="balanced"),
            "evaluate --penalty l2 --balance weights",
        ),
        (SearchClassifier(pipelines=["snv", "sg1:7"]), "search --pipelines snv --pipelines sg1:7"),
    ],
)
def test_gives_the_commands_model(cli, write, estimator, options):
    table = spectra(80)
    common = "--folds", 10, "--test-fraction", 0, "--positive", "Low", "--save", "m.json"
    cli.ok(*options.split(), write(table), *common)
    x, saved = table.drop(columns="label"), nirclf.load_model("m.json")
    estimator.fit(x, table.label)
    assert list(estimator.classes_) == ["High", "Low"]
    assert estimator.predict_proba(x) == pytest.approx(saved.predict_proba(x), abs=1e-9)
    assert list(estimator.predict(x)) == list(saved.predict(x))
    assert list(estimator.decision_function(x) > 0) == list(estimator.predict(x) == "Low")


def test_a_frames_columns_have_a_files_roles_and_are_matched_by_name():
    x, y = problem(120, 3)
    frame = pd.DataFrame(x, columns=["age", "load", "depth"])
    frame = frame.assign(site=np.where(y + x[:, 0] > 0.5, "north", "south"))
    fitted = PenalizedClassifier("l2", alpha=0.01).fit(frame, y)
    assert "site=south" in fitted.terms_
    expected = fitted.predict_proba(frame)
    assert np.array_equal(fitted.predict_proba(frame.iloc[:, ::-1]), expected)
    assert np.array_equal(fitted.predict_proba(pl.DataFrame(frame.to_dict("list"))), expected)
    assert np.array_equal(fitted.predict_proba(frame.to_numpy()), expected)
    with pytest.warns(nirclf.NirclfWarning, match="'site' has a level"):
        fitted.predict(frame.assign(site="east"))


def test_coefficients_line_up_with_a_frame_that_has_an_id():
    x, y = problem(60, 2, "gaussian")
    frame = pd.DataFrame({"age": x[:, 0], "sample": [f"S{k}" for k in range(60)], "load": x[:, 1]})
    with pytest.warns(nirclf.NirclfWarning, match="'sample'"):
        fitted = PenalizedRegressor(alpha=0.01).fit(frame, y)
    first, second = PenalizedRegressor(alpha=0.01).fit(x, y).coef_
    assert fitted.coef_ == pytest.approx([first, 0, second])


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"penalty": "none", "max_features": 1}, "needs a penalty"),
        ({"penalty": "none", "alpha": 0.1}, "needs a penalty"),
        ({"penalty": None}, "one name"),
        ({"penalty": "l2", "relax": True}, "keeps every column"),
        ({"alpha": 0.1, "max_features": 1}, "contradict"),
        ({"pretreat": "sg1:4"}, "odd window"),
        ({"measure": "mse"}, "only for"),
    ],
)
def test_refuses_as_the_commands_do(parameters, reason):
    with pytest.raises(nirclf.InputError, match=reason):
        PenalizedClassifier(**parameters).fit(*problem(40, 3))


@pytest.mark.parametrize("groups_are_given", [True, False])
def test_a_number_of_folds_keeps_replicates_together(groups_are_given):
    rng, samples = np.random.default_rng(0), np.repeat(range(60), 3)
    rng.shuffle(samples)
    x = rng.normal(size=(60, 200))[samples] + 0.05 * rng.normal(size=(180, 200))
    given = {"groups": samples} if groups_are_given else {}
    fitted = PenalizedClassifier("l2", cv=5, measure="class").fit(x, samples % 2, **given)
    assert fitted.curve_.validation.min() > 0.25


def test_a_frame_is_its_columns_as_scikit_learn_has_them():
    x, y = problem(99, 2, "gaussian")
    frame = pd.DataFrame({"day": np.arange(1, 100), "is_hot": x[:, 0] > 0, 7: x[:, 1]})
    frame = frame.rename(columns=str).set_axis(pd.Index(y, name="answer"))
    fitted = PenalizedRegressor(alpha=0.01).fit(frame, y + frame.day)
    as_array = PenalizedRegressor(alpha=0.01).fit(frame.to_numpy(float), y + frame.day)
    assert fitted.coef_ == pytest.approx(as_array.coef_)
    numbered = pd.DataFrame(x)
    fitted.fit(numbered, y)
    assert np.array_equal(fitted.predict(numbered.iloc[:, ::-1]), fitted.predict(x))


def test_a_fitted_estimator_does_not_grow_with_its_rows():
    x, y = problem(30_000, 30)
    some, all_ = (
        len(pickle.dumps(PenalizedClassifier(alpha=0.05).fit(x[:rows], y[:rows])))
        for rows in (10_000, 30_000)
    )
    assert all_ - some < x[10_000:].nbytes / 10


def test_limits_that_are_set_late_are_those_of_the_rows_as_they_were():
    x, y = problem(80, 5)
    new = x[:10] + 1
    expected = PenalizedClassifier(alpha=0.05).fit(x, y).model_.predict_table(new)
    fitted = PenalizedClassifier(alpha=0.05).fit(x, y)
    x[:], y[:] = 0, 0
    assert expected.distance.notna().all()
    assert pickle.loads(pickle.dumps(fitted)).model_.predict_table(new).equals(expected)


def test_a_failed_fit_leaves_no_model():
    x, y = problem(40, 3)
    fitted = PenalizedClassifier(alpha=0.05).fit(x, y)
    assert fitted.model_.provenance["command"] == "nirclf.PenalizedClassifier(alpha=0.05)"
    with pytest.raises(nirclf.InputError, match="needs two"):
        fitted.fit(x, np.arange(40) == 0)
    with pytest.raises(NotFittedError):
        fitted.predict(x)
