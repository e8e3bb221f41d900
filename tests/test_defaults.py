"""Inputs on which a default could give a confident wrong answer."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import nirclf
from nirclf.report.plots.fonts import families_for
from tests.samples import spectra

pytestmark = pytest.mark.filterwarnings("ignore::nirclf.NirclfWarning")


def table(rows, offset=0.0, strength=1.5, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(rows, 4)).round(3), columns=["age", "load", "speed", "depth"])
    return x.assign(y=1 * (strength * x.age + offset + rng.logistic(size=rows) > 0))


def metrics(result):
    return result.to_dict()["runs"][0]["test"]["metrics"]


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_gets_a_model_that_ranks(seed):
    assert metrics(nirclf.evaluate(table(2500, -3.2, 0.8, seed), target="y"))["auc"] > 0.6


@pytest.mark.parametrize("penalty", ["l1", "l2", "enet"])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_grid_reaches_the_useful_lambdas_in_any_unit(penalty, unit):
    def loss(factor):
        rows = spectra(200, 20)
        rows.iloc[:, :-1] *= factor
        return metrics(nirclf.evaluate(rows, penalty=penalty, standardize=False, folds=5))["brier"]

    assert loss(unit) < 1.5 * loss(1)


def test_the_grid_reaches_a_column_in_a_far_smaller_unit():
    rows = table(600, strength=3).assign(age=lambda rows: 1e-5 * rows.age)
    result = nirclf.evaluate(rows, target="y", penalty="l2", standardize=False, folds=5)
    assert metrics(result)["auc"] > 0.85


def test_separation_is_never_passed_off_as_a_fit():
    rows = table(120).assign(y=lambda rows: 1 * (rows.age + rows.load > 0))
    for command in (nirclf.evaluate, nirclf.search):
        with pytest.raises(nirclf.InputError, match="separated by 'age', 'load'"):
            command(rows, unpenalized="age,load", folds=3)
    with pytest.raises(nirclf.InputError, match="separated"):
        nirclf.fit_path(rows.drop(columns="y"), rows.y, lambdas=[0.1, 0])
    with pytest.warns(nirclf.NirclfWarning, match="separated"):
        nirclf.fit_path(rows.drop(columns="y"), rows.y, lambdas=[0.1], unpenalized=[0, 1])


@pytest.mark.parametrize(
    ("derived", "named"),
    [
        (lambda rows: {"logwage": np.log(rows.wage).round(5)}, "'logwage' alone"),
        (lambda rows: {"tips": rows.wage - 3 * rows.load}, "'load', 'tips' together"),
    ],
)
def test_an_amount_that_is_given_away_is_named(derived, named):
    rows = table(300).drop(columns="y")
    rows["wage"] = np.exp(3 + 0.5 * rows.age + np.random.default_rng(1).normal(0, 0.5, 300))
    options = {"target": "wage", "family": "gaussian", "lambda_": 0.1}
    assert not any("away" in text for text in nirclf.evaluate(rows, **options).warnings)
    assert named in " ".join(nirclf.evaluate(rows.assign(**derived(rows)), **options).warnings)


@pytest.mark.parametrize("slip", [10, 0.1])
def test_a_slipped_decimal_point_is_named_by_its_sample(slip):
    rows = spectra(80, 8, classes=0).assign(sample=[f"S{k:03d}" for k in range(80)])
    rows["label"] = 3.5 + 0.2 * rows.label
    assert "'S017'" not in " ".join(nirclf.evaluate(rows, family="gaussian", lambda_=0.1).warnings)
    rows.loc[17, "label"] *= slip
    assert "'S017'" in nirclf.evaluate(rows, family="gaussian", lambda_=0.1).warnings[0]


def test_a_search_with_closed_forms_does_not_call_every_fit_certified():
    assert "Every fit is" not in str(nirclf.search(table(80), target="y", folds=3))


def test_help_shows_no_value_for_a_switch(cli):
    assert "<bool>" not in cli("--help").out + cli("score", "-h").out


def test_a_label_in_another_script_gets_a_font_that_has_it():
    from matplotlib.font_manager import findfont, get_font

    assert families_for("Low é") == []
    families = families_for("合格")
    if not families:
        pytest.skip("no installed font has Chinese characters")
    assert get_font(findfont(families[-1])).get_char_index(ord("合"))


@pytest.mark.parametrize("balance", ["weights", "under", "over", "smote"])
def test_balancing_moves_the_calls_and_leaves_the_probabilities_risks(balance):
    rows = table(3000, -3.5)
    result = nirclf.evaluate(rows, target="y", lambda_=0.005, balance=balance)
    assert metrics(result)["recall"] > 0.6
    assert result.model.predict_proba(rows)[:, 1].mean() == pytest.approx(rows.y.mean(), rel=0.25)


@pytest.mark.parametrize("multiclass", ["softmax", "ovr", "ovo"])
def test_balancing_several_classes_does_too(tmp_path, multiclass):
    rows = table(3000)
    noisy = rows.age + np.random.default_rng(1).normal(size=3000)
    rows["y"] = np.digitize(noisy, [1, 2.4])
    options = {"target": "y", "lambda_": 0.002, "balance": "weights", "multiclass": multiclass}
    nirclf.evaluate(rows, save=tmp_path / "m.json", **options)
    model = nirclf.load_model(tmp_path / "m.json")
    shares = np.bincount(rows.y) / 3000
    assert model.predict_proba(rows).mean(axis=0) == pytest.approx(shares, rel=0.2)
    assert (model.predict(rows[rows.y == 2]) == "2").mean() > 0.55


def test_no_gate_passes_on_training_rows(cli, write):
    rows = spectra(150)
    data = write(rows[:100])
    cli.ok("evaluate", data, "--lambda", 0.01, "--test-fraction", 0, "--save", "m.json")
    used = list(cli.json("explain", "m.json")["model"]["coefficients"])
    again, gate = rows[:100].sample(80, random_state=0), ("--require", "accuracy>=0.5")
    for shown in (again.iloc[:, ::-1], again[[*used, "label"]]):
        done = cli("score", "m.json", write(shown, "again.csv"), *gate)
        assert (done.status, "trained" in done.err) == (1, True)
    assert cli("evaluate", data, "--test", write(again, "a.csv"), "--C", 9, *gate).status == 1
    mixed = cli.json("score", "m.json", write(rows[70:], "mixed.csv"), *gate)
    assert mixed["data"]["test"]["rows"] == 50
    assert "30 of 80" in mixed["warnings"][0]


def test_equal_rows_of_a_narrow_table_with_many_twins_are_ordinary():
    rows = table(200).round()
    model = nirclf.evaluate(rows, target="y", lambda_=0.01, test_fraction=0).model
    assert nirclf.score(model, rows, require="accuracy>0.5").passed


def test_score_counts_the_samples_of_the_column_that_grouped_the_training_rows():
    rows = table(400).assign(lot=np.arange(400) // 40)
    result = nirclf.evaluate(rows[:200], test=rows[200:], target="y", group="lot", lambda_=0.01)
    assert metrics(nirclf.score(result.model, rows[200:])) == metrics(result)


def test_fit_path_has_the_commands_sign():
    rows = spectra(60, 5)
    model = nirclf.evaluate(rows, lambda_=0.02, penalty="l2", test_fraction=0).tables[
        "coefficients"
    ]
    path = nirclf.fit_path(rows.drop(columns="label"), rows.label, l1_ratio=0, lambdas=[0.02])
    assert path.coefficients[0] == pytest.approx(model.coefficient[1:].to_numpy(), rel=1e-4)


def test_a_pandas_index_is_neither_a_feature_nor_a_silent_mismatch():
    rows = table(200).sort_values("y").reset_index(drop=True).sample(frac=1, random_state=0)
    result = nirclf.evaluate(pa.Table.from_pandas(rows), target="y", lambda_=0.01)
    assert result.to_dict()["data"]["features"] == 4
    assert result.model.predict_table(rows).index.equals(rows.index)
    with pytest.raises(nirclf.InputError, match="another order"):
        nirclf.evaluate(rows.drop(columns="y"), labels=rows.y.sort_index())
