"""Inputs on which a default could give a confident wrong answer."""

import numpy as np
import pandas as pd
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
    assert not nirclf.evaluate(rows, family="gaussian", lambda_=0.1).warnings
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
