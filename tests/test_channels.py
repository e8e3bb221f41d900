"""The best few channels: what is found, what is counted, and what a filter model accepts."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nirclf
from nirclf.api.arrays import as_dataset
from nirclf.prepare.preparation import pretreat
from nirclf.prepare.steps import parse_chain
from tests.samples import problem, spectra

pytestmark = pytest.mark.filterwarnings("ignore::nirclf.NirclfWarning")


def model_of(table, **options):
    return nirclf.evaluate(table, target="label", folds=3, **options).to_dict()["runs"][0]["model"]


@pytest.mark.parametrize("width", [40, 1500, 5000], ids=["whole", "row by row", "shortlisted"])
def test_finds_channels_that_say_nothing_alone(width):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, width))
    x[:, 20] = x[:, 0] + 0.3 * x[:, 20]
    y = x[:, 20] - x[:, 0] + 0.01 * rng.normal(size=120)
    x[:, 0] += 0.2 * y  # keeps the pair on the shortlist of a very wide table
    fitted = nirclf.PenalizedRegressor(max_features=2, cv=3).fit(x, y)
    assert np.flatnonzero(fitted.coef_).tolist() == [0, 20]


@pytest.mark.parametrize("seed", range(4))
def test_is_about_as_good_as_trying_every_set(seed):
    x, y = problem(300, 14, "gaussian", correlation=0.9, seed=seed)

    def squares(columns):
        return np.linalg.lstsq(np.c_[np.ones(300), x[:, columns]], y)[1][0]

    found = np.flatnonzero(nirclf.PenalizedRegressor("l2", max_features=3).fit(x, y).coef_)
    assert len(found) == 3
    assert squares(found) <= 1.005 * min(squares(list(one)) for one in combinations(range(14), 3))


@pytest.mark.parametrize("multiclass", ["softmax", "ovr", "ovo"])
def test_every_class_uses_the_same_columns(multiclass):
    model = model_of(spectra(120, classes=4), max_features=3, multiclass=multiclass)
    assert {name for own in model["coefficients"].values() for name in own} == {*model["reads"]}
    assert len(model["reads"]) == 3


def test_on_noise_the_validation_error_stays_at_chance():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(100, 500))).add_prefix("V")
    table["label"] = np.arange(100) % 2
    options = {"target": "label", "measure": "class", "test_fraction": 0, "max_features": 6}
    result = nirclf.select_channels(table, **options)
    assert min(one["validation"] for one in result.to_dict()["runs"][0]["channels"]) > 0.35
    curve = nirclf.select_lambda(table, **options).tables["curve"]
    assert curve.validation.min() > 0.35


def test_a_text_column_counts_once_and_an_unpenalised_one_counts_too():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
    table["site"] = rng.choice(list("pqrstu"), 300)
    table["shift"] = rng.choice(list("klmnovwxyz"), 300)
    effect = table.site.map(dict(zip("pqrstu", [2, -2, 1, -1, 0, 3], strict=True)))
    table["label"] = effect + 0.3 * table.a + rng.normal(0, 0.5, 300)
    assert model_of(table, family="gaussian", max_features=2)["reads"] == ["a", "site"]
    forced = model_of(table, family="gaussian", max_features=2, unpenalized="d")
    assert forced["reads"] == ["d", "site"]


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from(["sg1:5", "sg0:3", "bin:2", "absorbance", "range:3:50", "filter:1.5"]),
        min_size=1,
        max_size=2,
    ),
    st.integers(0, 12),
)
def test_a_value_depends_on_no_channel_but_those_that_it_is_said_to_need(steps, column):
    chain = parse_chain(",".join(sorted(set(steps), key=lambda step: step != "absorbance")))
    x = np.random.default_rng(0).uniform(1, 2, (4, 60))
    preparation = pretreat(as_dataset(x, np.arange(4.0), "gaussian", None), chain, False).done
    needed = preparation.needs(np.array([column]))
    assert len(needed) < 30
    others = np.where(np.isin(np.arange(60), needed), x, np.nan)
    assert preparation.apply(others, needed)[:, column] == pytest.approx(
        preparation.apply(x)[:, column]
    )


def test_a_derivatives_window_counts_in_full(cli, write):
    table = spectra(90)
    fitting = "evaluate", write(table), "--folds", 3, "--pretreat", "sg1:5"
    reads = cli.json(*fitting, "--max-features", 11, "--save", "m.json")["runs"][0]["model"][
        "reads"
    ]
    assert 5 <= len(reads) <= 11
    model = nirclf.load_model("m.json")
    assert model.predict_proba(table[reads]) == pytest.approx(model.predict_proba(table))
    assert "5 channels" in cli.refuses(*fitting, "--max-features", 4)


def test_a_step_that_reads_everything_is_refused_or_counted(cli, write):
    fitting = "evaluate", write(spectra()), "--folds", 3, "--pretreat", "snv"
    assert "whole spectrum" in cli.refuses(*fitting, "--max-features", 3)
    assert "reads all 40 channels" in cli.ok(*fitting)


@pytest.mark.parametrize("command", ["evaluate", "search"])
def test_a_filter_model_takes_spectra_or_readings(cli, write, command):
    table = spectra(90, 80)
    options = "--max-features", 3, "--bandwidth", 12, "--folds", 3, "--save", "m.json"
    reads = cli.json(command, write(table), *options)["runs"][0]["model"]["reads"]
    centres, axis = np.array(reads, float), table.columns[:-1].to_numpy(float)
    assert len(centres) == 3
    assert np.diff([axis[0] + 6, *centres, axis[-1] - 6]).min() >= 6
    passed = np.exp(-4 * np.log(2) * ((axis - centres[:, None]) / 12) ** 2)
    readings = pd.DataFrame(table.iloc[:, :-1].to_numpy() @ passed.T / passed.sum(1), columns=reads)

    model = nirclf.load_model("m.json")
    with pytest.warns(nirclf.NirclfWarning, match="taken as the filters' readings"):
        from_readings = model.predict_table(readings)
    assert from_readings.probability.tolist() == pytest.approx(
        model.predict_table(table).probability.tolist(), abs=1e-3
    )
    assert (from_readings.status == "unknown").mean() < 0.1
    assert "unchecked" not in set(from_readings.status)
    with pytest.warns(nirclf.NirclfWarning):
        for faulty in (0 * readings, 1000 * readings, readings * [1.5, *[1] * (len(reads) - 1)]):
            assert set(model.predict_table(faulty).status) == {"unknown"}
        rounded = model.predict_table(readings.rename(columns=lambda name: float(name) + 0.2))
    assert rounded.equals(from_readings)
    with pytest.raises(nirclf.InputError, match=f"no column '{reads[0]}'"):
        model.predict(readings.iloc[:, 1:].assign(note="x"))
    labelled = write(readings.assign(label=table.label), "readings.csv")
    assert "Test error" in cli.ok("score", "m.json", labelled)
    assert "Prediction" in cli.ok("explain", "m.json", labelled, "--row", 1)
    cut = write(table.drop(columns=f"{centres[1] + 2:g}"), "cut.csv")
    assert "has no column" in cli.refuses("predict", "m.json", cut)


def test_select_channels_marks_the_fewest_and_reads_no_test_label(cli, write):
    table = spectra(120, classes=0)
    options = "--family", "gaussian", "--target", "label", "--max-features", 6
    test = write(table[90:].drop(columns="label"), "test.csv")
    (run,) = cli.json("select-channels", write(table[:90]), "--test", test, *options)["runs"]
    rows = run["channels"]
    assert [one["count"] for one in rows] == [len(one["columns"]) for one in rows] == [*range(1, 7)]
    best = min(rows, key=lambda one: one["validation"])
    fewest = next(one for one in rows if one["validation"] <= best["validation"] + best["se"])
    assert 1 < fewest["count"] == run["fewest"]
    assert [one["column"] for one in run["chosen"]] == fewest["columns"]
    assert all(one["low"] <= one["high"] for one in run["chosen"])
    assert run["command"].endswith(f"--max-features {run['fewest']}")
