"""Models that bend, the search's screen, and how its members are joined."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import Ridge

import nirclf
from nirclf.api.arrays import as_dataset
from nirclf.learners.bent import kernel
from nirclf.model.blend import sharpened
from nirclf.select.search import screen
from nirclf.select.search.weights import best_sharpness, greedy_weights
from nirclf.support.values import Chain
from nirclf.validate.splits import Sampler
from tests.conftest import ROOT
from tests.samples import problem, spectra

pytestmark = pytest.mark.filterwarnings("ignore::nirclf.NirclfWarning")
AMOUNT = "--family", "gaussian", "--target", "label"


def curved(rows=600):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-2, 2, (rows, 4)), columns=["heat", "time", "load", "idle"])
    label = table.heat**2 + (table.time > 0) * (table.load > 0) * 2 + rng.normal(0, 0.2, rows)
    return table.assign(label=label)


def test_the_kernel_model_is_kernel_ridge_with_a_free_intercept():
    x, y = problem(60, 5, "gaussian")
    options = {"penalty": "kernel", "lambda_": 1e-3, "kernel_width": 1, "standardize": False}
    table = pd.DataFrame(x, columns=list("abcde")).assign(label=y)
    model = nirclf.evaluate(
        table[:40], target="label", family="gaussian", test_fraction=0, **options
    ).model
    gram = Matern(model.members[0].predictor.expansion.width, nu=1.5)(x, x[:40])
    system = np.block([[gram[:40] + 40e-3 * np.eye(40), np.ones((40, 1))], [np.ones(40), 0]])
    solved = np.linalg.solve(system, np.r_[y[:40], 0])
    assert model.predict(table) == pytest.approx(gram @ solved[:-1] + solved[-1], abs=1e-5)


@pytest.mark.parametrize("penalty", ["kernel", "spline"])
def test_it_bends_is_saved_and_is_explained(cli, write, penalty, monkeypatch):
    monkeypatch.setattr(kernel, "_MOST_LANDMARKS", 150)
    table = curved()
    fitting = write(table), *AMOUNT, "--folds", 3, "--save", "m.json"
    linear, bent = cli.json("evaluate", *fitting, "--penalty", f"l2,{penalty}")["runs"]
    assert bent["test"]["metrics"]["rmse"] < 0.4 * linear["test"]["metrics"]["rmse"]
    errors = nirclf.load_model("m.json").predict(table) - table.label
    assert errors.std() <= bent["test"]["metrics"]["rmse"]
    shares = {one["column"]: one["share"] for one in cli.json("explain", "m.json")["importance"]}
    assert max(shares, key=shares.get) == "heat"
    assert min(shares, key=shares.get) == "idle"
    screen = cli.ok("explain", "m.json", "--out", "out")
    assert Path("out/importance.png").exists()
    assert penalty == "kernel" or ("heat from" in screen and " x load" in screen)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("penalty", ["pls", "kernel"])
def test_probabilities_of_classes_are_about_right(penalty, classes):
    table = spectra(1200, classes=classes)
    model = nirclf.evaluate(table[:200], penalty=penalty, folds=4, test_fraction=0).model
    new = table[200:]
    hits = np.mean(model.predict(new) == new.label)
    assert hits > 0.65
    assert model.predict_proba(new).max(axis=1).mean() == pytest.approx(hits, abs=0.07)


@pytest.mark.parametrize("is_scaled", [False, True])
def test_the_screen_gives_what_refitting_each_fold_would(is_scaled, monkeypatch):
    monkeypatch.setattr(screen, "_SHRINKAGES", np.array([0.01]))
    x, y = problem(40, 60, "gaussian", correlation=0.8)
    splits = Sampler(40, None, np.arange(40) // 2).folds(4, 1, np.random.default_rng(0))
    (glance,) = screen.Screen.of(as_dataset(x, y, "gaussian", None), splits).glance(
        Chain(), [is_scaled], with_kernel=False
    )
    squares = 0
    for number, split in enumerate(splits):
        others = np.concatenate([one.held_out for one in (splits[2:], splits[:2])[number // 2]])
        z = x / x[others].std(axis=0) if is_scaled else x
        fit = Ridge(0.01 * 40 * z.var(axis=0).sum()).fit(z[split.train(40)], y[split.train(40)])
        squares += np.sum((fit.predict(z[split.held_out]) - y[split.held_out]) ** 2)
    assert glance.error == pytest.approx(squares)


def test_weights_go_to_members_whose_errors_cancel():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=200)
    errors = np.array([shared, -shared, *(shared + rng.normal(size=(3, 200)))])[:, None]
    weights = greedy_weights(errors, np.arange(200), most=5)
    assert weights[:2] == pytest.approx([0.5, 0.5], abs=0.05)


@pytest.mark.parametrize("power", [0.5, 1, 2])
def test_calibration_undoes_timid_or_bold_probabilities(power):
    rng = np.random.default_rng(0)
    truth = rng.dirichlet(np.ones(3), 3000).T
    codes = (rng.random(3000) > truth.cumsum(axis=0)).sum(axis=0)
    found = best_sharpness(sharpened(truth, power), codes, np.ones(3000))
    assert found == pytest.approx(1 / power, rel=0.12)


def test_a_search_bends_unless_it_is_told_not_to(cli, write):
    options = "search", write(curved(300)), *AMOUNT, "--folds", 3
    free, linear = cli.json(*options), cli.json(*options, "--linear")
    assert {row["penalty"] for row in linear["leaderboard"]} == {"l1", "l2"}
    errors = [one["runs"][0]["test"]["metrics"]["rmse"] for one in (free, linear)]
    assert errors[0] < 0.5 * errors[1]
    assert "contradict" in cli.refuses(*options, "--linear", "--penalty", "kernel")


def test_noise_in_triplicate_stays_at_chance_in_a_default_search():
    rng = np.random.default_rng(0)
    samples = np.cumsum(rng.normal(size=(60, 70)), axis=1).repeat(3, axis=0)
    table = pd.DataFrame(samples + rng.normal(0, 0.05, samples.shape), columns=range(1100, 1170))
    table["label"] = np.repeat(rng.permutation(60) % 2, 3)
    found = nirclf.search(table, folds=3, nested=3, test_fraction=0).to_dict()
    assert found["nested"]["metrics"]["error"] > 0.33


def test_a_rows_spline_pieces_add_up_to_its_score(cli):
    folder = ROOT / "tests" / "formats" / "3"
    screen = cli.ok("explain", folder / "spline.json", folder / "rows.csv", "--row", 2)
    *terms, score = map(float, re.findall(r" (-?\d+\.\d{6})$", screen.partition("Terms")[2], re.M))
    assert len(terms) > 3
    assert sum(terms) == pytest.approx(score, abs=1e-4)
