"""Against answers from glmnet, glm, caret and pROC, on data that the project does not ship."""

import json
import math

import numpy as np
import pandas as pd
import pytest

from tests.test_scorecard import CARET

STUDY_GRID = ["--lambda-grid", "0.005:0.15:100"]


def answers(shared, name):
    return json.loads((shared / "reference" / f"{name}.json").read_text())


def files(shared, name, ending="csv"):
    return [shared / f"data/{name}-train.{ending}", "--test", shared / f"data/{name}-test.{ending}"]


def assert_model(model, expected):
    assert model["intercept"] == pytest.approx(expected["intercept"], rel=1e-4)
    if "coefficients" in expected:
        assert model["coefficients"] == pytest.approx(expected["coefficients"], rel=1e-4)


def test_the_published_lambda(cli, shared):
    run = cli.run(shared / "data/data_nir_tablets.RData", "--lambda", 0.09287879)
    assert (run["test"]["confusion"]["fp"], run["test"]["confusion"]["fn"]) == (78, 42)
    assert_model(run["model"], answers(shared, "tablets")["published"])


@pytest.mark.parametrize("penalty", ["l1", "l2", "enet"])
def test_the_study_on_its_own_splits(cli, shared, penalty):
    expected = answers(shared, "tablets")[penalty]
    options = [
        "--penalty",
        penalty,
        "--splits-file",
        shared / "data" / expected["splits"],
        *STUDY_GRID,
        "--measure",
        "class",
    ]
    run, refit = cli.run(shared / "data/data_nir_tablets.RData", *options), expected["refit"]
    for side in ("train", "validation"):
        assert [point[side] for point in run["selection"]["curve"]] == pytest.approx(
            expected[side], abs=1e-7
        )
    assert run["selection"]["lambda"] == pytest.approx(refit["lambda"])
    assert run["model"]["nonzero"] == refit["nonzero"]
    assert (run["test"]["confusion"]["fp"], run["test"]["confusion"]["fn"]) == (
        refit["fp"],
        refit["fn"],
    )
    assert_model(run["model"], refit)


@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("unpenalised", "--penalty none --features radius,texture,smoothness"),
        ("l1", "--lambda 0.01"),
        ("l2", "--lambda 0.01 --penalty l2"),
        ("enet", "--lambda 0.01 --penalty enet"),
        ("l1_balanced_weights", "--lambda 0.01 --balance weights"),
    ],
)
def test_cancer(cli, shared, key, options):
    expected, run = (
        answers(shared, "cancer")[key],
        cli.run(*files(shared, "cancer"), *options.split(), "--save", "m.json"),
    )
    if "balanced" in key:  # glmnet's intercept is that of even classes; ours gives risks
        odds = run["model"]["threshold"] / (1 - run["model"]["threshold"])
        run["model"]["intercept"] -= math.log(odds)
    assert_model(run["model"], expected)
    metrics, test = run["test"]["metrics"], expected["test"]
    assert all(run["test"]["confusion"][cell] == test[cell] for cell in ("tn", "fp", "fn", "tp"))
    assert {name: metrics[ours] for name, ours in CARET.items()} == pytest.approx(
        {name: test["caret"][name] for name in CARET}, rel=1e-8
    )
    assert metrics["accuracy_ci"] == pytest.approx(
        [test["caret"]["AccuracyLower"], test["caret"]["AccuracyUpper"]]
    )
    assert metrics["auc"] == pytest.approx(test["auc"])
    # So near to 1, pROC's plain DeLong interval reaches too little below the estimate.
    assert 0.85 < metrics["auc_ci"][0] < test["auc_delong_ci"][0]
    assert metrics["auc"] < metrics["auc_ci"][1] <= 1
    if key == "unpenalised":
        for name in ("standard_errors", "deviance", "aic"):
            assert run["model"][name] == pytest.approx(expected[name], rel=1e-4)
        first = cli.json("predict", "m.json", shared / "data/cancer-test.csv")["rows"][0]
        assert first["probability"] == pytest.approx(expected["first_test_probability"])


@pytest.mark.parametrize("measure", ["class", "deviance", "auc"])
def test_folds_agree_with_cv_glmnet(cli, shared, measure):
    expected = answers(shared, "cancer")["l1_ten_folds"]
    grid = f"{expected['lambdas'][-1]}:{expected['lambdas'][0]}:50:log"
    options = [
        "--splits-file",
        shared / "data/cancer-folds.csv",
        "--lambda-grid",
        grid,
        "--measure",
        measure,
    ]
    selection = cli.run(*files(shared, "cancer"), *options)["selection"]
    for key in ("validation", "se"):
        assert [point[key] for point in selection["curve"]] == pytest.approx(
            expected[measure][key], rel=1e-4
        )
    for key in ("lambda_min", "lambda_1se"):
        assert selection[key] == pytest.approx(expected[measure][key])


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_wine(cli, shared, penalty):
    expected = answers(shared, "wine")[penalty]
    run = cli.run(
        *files(shared, "wine"), "--penalty", penalty, "--lambda", 0.02, "--save", "m.json"
    )
    for label, coefficients in expected["coefficients"].items():
        assert run["model"]["coefficients"][label] == pytest.approx(coefficients, rel=1e-4)
    assert 54 - np.trace(run["test"]["confusion"]["matrix"]) == expected["test_errors"]
    first = cli.json("predict", "m.json", shared / "data/wine-test.csv")["rows"][0]
    for label, share in expected["first_test_probabilities"].items():
        assert first[f"probability_{label}"] == pytest.approx(share, rel=1e-5)


def test_diamonds(cli, shared):
    expected = answers(shared, "diamonds")
    command = [*files(shared, "diamonds", "csv.gz"), "--target", "price", "--family", "gaussian"]
    assert cli.run(*command)["test"]["metrics"]["rmse"] == pytest.approx(
        expected["published_rmse"], rel=0.003
    )
    at_ten = cli.run(*command, "--lambda", 10)["test"]["metrics"]["rmse"]
    assert at_ten == pytest.approx(expected["one_column_a_level"]["l1_rmse_at_lambda_10"], rel=1e-6)


def test_spectra_are_told_from_gene_expression(shared):
    from nirclf.api.arrays import as_dataset

    found = {}
    for folder in filter(lambda path: path.is_dir(), (shared / "sets").iterdir()):
        table = pd.read_csv(folder / "train.csv.gz")
        found[folder.name] = as_dataset(
            table.drop(columns="label"), table.label, "multinomial", None
        ).is_spectral
    assert [name for name, is_spectral in found.items() if not is_spectral] == ["srbct"]
