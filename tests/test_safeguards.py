"""Inputs on which a plausible method would give a confident wrong answer."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import nirclf
from nirclf.learners.subset.capped import Capped
from nirclf.model.memory import _hash_rows
from tests.samples import problem, spectra

pytestmark = pytest.mark.filterwarnings("ignore::nirclf.NirclfWarning")
AMOUNT = {"family": "gaussian", "folds": 3}


def counts(rows, columns=20_000, seed=0):
    x = sparse.random_array((rows, columns), density=20 / columns, format="csr", rng=seed)
    x.data = np.ceil(3 * x.data)
    return x


def shares(result):
    return result.tables["importance"].set_index("column")["share"]


def test_a_gate_fails_when_most_rows_are_refused():
    model = nirclf.evaluate(demo=True, lambda_=0.001).model
    result = nirclf.score(model, "demo:instrument2", require=["accuracy>=0.5", "accepted<0.5"])
    assert [gate["passed"] for gate in result.to_dict()["gates"]] == [False, True]
    assert "refuses most" in result.failures[0]


def test_a_sparse_model_knows_its_training_rows():
    x, y = counts(300), np.arange(300) % 2
    model = nirclf.evaluate(x, labels=y, penalty="l2", lambda_=0.1, test_fraction=0).model
    assert np.mean(model.predict(x) == y.astype(str)) > 0.9
    assert not nirclf.score(model, x, labels=y, require="accuracy>=0.6").passed
    columns = np.arange(0, 20_000, 3)
    assert np.array_equal(_hash_rows(x, columns), _hash_rows(x.toarray(), columns))


@pytest.mark.parametrize("columns", [500, 20_000])
def test_copies_in_a_table_of_counts_stay_together(columns):
    twice = np.random.default_rng(0).permutation(600) % 300
    x, y = counts(300, columns)[twice], twice % 2
    result = nirclf.evaluate(x, labels=y, penalty="l2", lambda_=0.1)
    assert result.to_dict()["runs"][0]["test"]["metrics"]["auc"] < 0.7


def test_a_sparse_search_spares_a_column_and_fills_nothing_in():
    x, y = counts(300), np.arange(300) % 2
    result = nirclf.search(x, labels=y, penalty="l1", unpenalized="V1", folds=2, standardize=True)
    assert result.to_dict()["baseline"] is None
    assert "Baseline" not in result.to_text()


def test_a_search_does_not_let_poor_members_outvote_good_ones():
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 80)
    amounts = rng.normal(size=(1200, 2))
    bands = np.exp(-(((axis - np.array([[0.3], [0.7]])) / 0.08) ** 2))
    table = pd.DataFrame(
        amounts @ bands + rng.normal(0, 0.01, (1200, 80)), columns=1100 + np.arange(80)
    )
    table["label"] = np.where(np.abs(amounts[:, 0]) < 1, "within", "outside")
    result = nirclf.search(table[:200], test=table[200:], folds=5)
    assert result.to_dict()["runs"][0]["test"]["metrics"]["error"] < 0.06


def test_a_gap_in_every_spectrum_leaves_the_screen_something_to_rank():
    from nirclf.api.arrays import as_dataset
    from nirclf.select.search.screen import Screen
    from nirclf.support.values import Chain
    from nirclf.validate.splits import as_splits

    table = spectra(40, classes=0)
    x = table.drop(columns="label").to_numpy(copy=True)
    x[np.arange(40), np.arange(40)] = np.nan
    data = as_dataset(x, table.label.to_numpy(), "gaussian", None)
    (glance,) = Screen.of(data, as_splits(np.split(np.arange(40), 4))).glance(
        Chain(), [True], False
    )
    assert 0 < glance.error < 40 * table.label.var() / 2
    assert np.isnan(data.x).sum() == 40


def test_a_spline_follows_a_column_beyond_its_range():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((300, 4)), columns=list("abcd"))
    y = 10 * table.a + np.sin(6 * table.b) + rng.normal(0, 0.2, 300)
    model = nirclf.evaluate(table.assign(y=y), target="y", penalty="spline", **AMOUNT).model
    new = table[:50].assign(a=1.3)
    predicted = model.predict_table(new)
    assert predicted.prediction.to_numpy() == pytest.approx(13 + np.sin(6 * new.b), abs=0.8)
    assert "ok" not in set(predicted.status)


def test_a_splines_shares_follow_the_spread_of_each_effect():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.uniform(-1, 1, 2000), "noise": rng.random(2000)})
    table["flag"] = rng.choice(["no", "yes"], 2000)
    effects = {"x": 3 * np.abs(table.x), "flag": 3.0 * (table.flag == "yes")}
    table["y"] = sum(effects.values()) + rng.normal(0, 0.3, 2000)
    found = shares(nirclf.evaluate(table, target="y", penalty="spline", **AMOUNT))
    assert found["flag"] / found["x"] == pytest.approx(
        effects["flag"].std() / effects["x"].std(), rel=0.1
    )
    assert found["noise"] < 0.05


def test_shares_are_traced_through_components():
    rng, axis = np.random.default_rng(0), np.arange(40)
    amount = rng.normal(size=100)
    x = np.outer(amount, np.exp(-(((axis - 10) / 2) ** 2))) + rng.normal(0, 0.01, (100, 40))
    table = pd.DataFrame(x, columns=1100 + 2 * axis).assign(y=amount)
    result = nirclf.evaluate(table, target="y", pretreat="pca:2", penalty="kernel", **AMOUNT)
    assert shares(result).idxmax() == "1120"


def test_a_level_that_no_term_stands_for_is_unchecked():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"plan": rng.choice(["gold", "silver", "tin"], 200), "x": rng.random(200)})
    table["y"] = 5.0 * (table.plan == "gold") + table.x + rng.normal(0, 0.1, 200)
    model = nirclf.evaluate(table, target="y", **AMOUNT).model
    new = pd.DataFrame({"plan": ["gold", "platinum", "platinum"], "x": [0.5, 0.5, 50]})
    assert list(model.predict_table(new).status) == ["ok", "unchecked", "unknown"]


def test_levels_are_not_pooled_where_all_are_rare():
    rng = np.random.default_rng(0)
    shop = rng.permutation(1200) % 300
    y = rng.normal(0, 2, 300)[shop] + rng.normal(0, 0.5, 1200)
    table = pd.DataFrame({"shop": [f"shop {k}x" for k in shop], "x": rng.random(1200), "y": y})
    result = nirclf.evaluate(table, target="y", categorical="shop", family="gaussian", folds=10)
    assert result.to_dict()["runs"][0]["test"]["metrics"]["r2"] > 0.6


def test_correlated_columns_in_many_units_are_no_spectrum():
    x, y = problem(120, 20, "gaussian", correlation=0.9)
    names = [f"{letter} count" for letter in "abcdefghijklmnopqrst"]
    table = pd.DataFrame(x * 10.0 ** (np.arange(20) % 3), columns=names).assign(y=y)
    result = nirclf.search(table, target="y", penalty="l2", **AMOUNT)
    assert set(result.tables["leaderboard"].pretreat) == {"none"}


def test_no_splits_lasso_reads_more_than_the_budget(monkeypatch):
    sizes, fit_path = [], Capped.fit_path

    def noting(self, design, values, is_final=False):
        path = fit_path(self, design, values, is_final)
        sizes.extend(path.support().sum(axis=1)[: -1 if len(values) == 1 else None])
        return path

    monkeypatch.setattr(Capped, "fit_path", noting)
    x, y = problem(60, 200)
    nirclf.evaluate(x, labels=y, max_features=2, folds=5)
    assert max(sizes) == 2


def test_a_model_of_no_column_is_warned_of():
    x, _ = problem(60, 5)
    result = nirclf.evaluate(x, labels=np.arange(60) % 2, lambda_grid=[9, 8], folds=3)
    assert any("keeps no column" in warning for warning in result.warnings)


def test_an_estimator_says_what_its_filters_are():
    table = spectra(classes=0)
    x, y = table.drop(columns="label"), table.label
    estimator = nirclf.PenalizedRegressor(max_features=2, bandwidth=6, cv=3)
    assert estimator.fit(x, y).terms_[0] == "filter(1100)"
    with pytest.warns(nirclf.NirclfWarning, match="6 channels wide"):
        estimator.fit(x.to_numpy(), y)
    with pytest.raises(nirclf.InputError, match="only for"):
        nirclf.PenalizedRegressor(l1_ratio=[0.2, 0.9]).fit(x, y)
