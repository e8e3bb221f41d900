import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

import nirclf
from tests.conftest import BASE, CASES, ROOT
from tests.samples import problem, spectra

ALL_ROWS = ["--test-fraction", 0]


def frame(rows=120, columns=3, family="binomial", **options):
    x, y = problem(rows, columns, family, **options)
    return pd.DataFrame(x, columns=list("abcdefgh"[:columns])).assign(label=y)


def test_the_base_case_has_glmnets_coefficients(cli):
    expected = json.loads((CASES / "reference.json").read_text())
    model = cli.run(*BASE, "--lambda", 0.05)["model"]
    assert model["coefficients"] == pytest.approx(
        {k: b for k, b in expected["coefficients"].items() if b}, rel=1e-4
    )


def test_c_is_scikit_learns(cli, write):
    table = frame()
    options = ["--penalty", "l2", "--C", 0.1, "--no-standardize", *ALL_ROWS]
    other = LogisticRegression(C=0.1, tol=1e-10).fit(table[list("abc")], table.label)
    assert list(cli.run(write(table), *options)["model"]["coefficients"].values()) == pytest.approx(
        other.coef_[0], rel=1e-5
    )


def test_max_features_and_the_one_standard_error_rule(cli):
    run = cli.run("--demo", "--max-features", 4, "--rule", "1se", "--splits", 10)
    selection = run["selection"]
    allowed = [point for point in selection["curve"] if point["nonzero"] <= 4]
    best = min(allowed, key=lambda point: round(point["validation"], 10))
    within = [
        point["lambda"]
        for point in allowed
        if point["validation"] <= best["validation"] + best["se"]
    ]
    assert (selection["lambda_min"], run["model"]["lambda"]) == (best["lambda"], max(within))
    assert 0 < selection["model_min"]["nonzero"] <= 4


def test_an_unpenalised_column_always_stays_in(cli):
    assert list(
        cli.run(*BASE, "--lambda", 5, "--unpenalized", "1110")["model"]["coefficients"]
    ) == ["1110"]


def test_text_gets_a_column_a_level_or_a_reference_level(cli):
    command = [ROOT / "data/synthetic-granules.csv", "--target", "hardness", "--family", "gaussian"]
    ridge, plain = (
        cli.run(*command, *more)["model"]
        for more in (["--penalty", "l2", "--lambda", 1], ["--penalty", "none"])
    )
    assert set(ridge["coefficients"]) - set(plain["coefficients"]) == {"binder=HPMC"}
    assert plain["coefficients"]["binder=PVP"] == pytest.approx(10, abs=3)


def test_least_squares_inference(cli, write):
    table = frame(columns=1, family="gaussian")
    model = cli.run(
        write(table), "--target", "label", "--family", "gaussian", "--penalty", "none", *ALL_ROWS
    )["model"]
    line = stats.linregress(table.a, table.label)
    assert model["standard_errors"] == pytest.approx(
        {"(Intercept)": line.intercept_stderr, "a": line.stderr}
    )
    assert model["p"]["a"] == pytest.approx(line.pvalue, rel=1e-5, abs=0)


def test_a_two_by_k_table_has_the_textbook_standard_errors(cli, write):
    counts = {
        ("u", "A"): 20,
        ("u", "B"): 9,
        ("u", "C"): 12,
        ("v", "A"): 10,
        ("v", "B"): 25,
        ("v", "C"): 14,
    }
    table = pd.DataFrame(
        [(*key, size) for key, size in counts.items()] * 2, columns=["site", "label", "n"]
    )
    options = ["--target", "label", "--weights", "n", "--penalty", "none", *ALL_ROWS]
    model = cli.run(write(table), *options)["model"]
    assert model["odds_ratios"]["B"]["site=v"] == pytest.approx(20 * 25 / (9 * 10))
    assert model["standard_errors"]["B"]["site=v"] == pytest.approx(
        np.sqrt(sum(0.5 / n for n in (20, 9, 10, 25)))
    )


def test_separation_and_rank_deficiency_are_named(cli, write):
    table, command = frame(), ["--penalty", "none", "--target", "label"]
    assert "'twice'" in cli.refuses(
        "evaluate", write(table.assign(twice=2 * table.a - table.b)), *command
    )
    quasi = table.assign(flag=table.label * (table.a > 0))
    assert "separated by 'flag'" in cli.refuses("evaluate", write(quasi), *command)
    jointly = table.assign(label=table.a + table.b > 0).drop(columns="c")
    assert "separated by 'a', 'b'" in cli.refuses("evaluate", write(jointly), *command)


def test_only_a_curved_feature_is_pointed_out(cli, write):
    table = frame(600)
    assert not cli.json("evaluate", write(table), "--penalty", "none")["warnings"]
    table["label"] = table.b + 2 * table.a**2 - 2 + np.random.default_rng(0).logistic(size=600) > 0
    (warning,) = cli.json("evaluate", write(table), "--penalty", "none")["warnings"]
    assert warning.startswith("'a' is clearly not linear")


@pytest.mark.parametrize("solver", ["gd", "lbfgs", "saga"])
def test_other_solvers_reach_the_exact_answer_on_five_rows(cli, write, solver):
    table = pd.DataFrame(
        {"hours": [1, 2, 3, 4, 5], "sleep": [7, 5, 8, 4, 6.5], "passed": [0, 0, 1, 0, 1]}
    )
    command = [write(table), "--penalty", "l2", "--lambda", 0.1]
    exact, other = cli.run(*command)["model"], cli.run(*command, "--solver", solver)["model"]
    assert len(exact["coefficients"]) == 2
    assert other["coefficients"] == pytest.approx(exact["coefficients"], rel=1e-3)
    if solver == "gd":
        assert other["kkt"] <= 1e-6
        assert (np.diff(other["solver"]["losses"]) <= 1e-15).all()


def test_an_unfinished_solver_warns_and_a_diverging_one_is_refused(cli):
    command = ["evaluate", *BASE, "--penalty", "l2", "--lambda", 0.1, "--solver", "gd"]
    assert "KKT residual" in cli.json(*command, "--iterations", 3)["warnings"][0]
    assert "diverges" in cli.refuses(*command, "--learning-rate", 100)


@pytest.mark.parametrize("scheme", ["softmax", "ovr", "ovo"])
def test_classes_with_few_rows_work(cli, write, scheme):
    table = spectra(60, classes=3)
    table.loc[:1, "label"] = "rare"
    run = cli.run(write(table), "--multiclass", scheme, "--splits", 15, "--no-stratify")
    assert run["test"]["confusion"]["labels"] == ["A", "B", "C", "rare"]
    assert run["test"]["metrics"]["error"] < 0.45


def test_one_vs_rest_and_one_vs_one_are_binary_fits(cli, write):
    table = frame(family="multinomial", classes=3)
    command, x, y = [write(table), "--lambda", 0.02, *ALL_ROWS], table[list("abc")], table.label
    for scheme, key, rows in (("ovr", "2", y >= 0), ("ovo", "2 vs 1", y >= 1)):
        model = cli.run(*command, "--multiclass", scheme)["model"]
        assert model["intercept"][key] == pytest.approx(
            nirclf.fit_path(x[rows], y[rows] == 2, lambdas=[0.02]).intercepts[0], abs=1e-5
        )


def test_smote_with_text_columns_and_a_recall_rule_catch_more(cli, write):
    table = frame(400).assign(site=list("xy") * 200)
    table = table[(table.label == 0) | (table.index % 4 == 0)]
    command = [write(table), "--target", "label", "--lambda", 0.01]
    plain = cli.run(*command)["test"]["metrics"]["recall"]
    for more in (["--balance", "smote"], ["--threshold", "recall:0.95"]):
        assert cli.run(*command, *more)["test"]["metrics"]["recall"] > plain


def test_stability_counts_the_splits_own_fits(cli, write, tmp_path):
    table = spectra()
    folds = np.arange(60).reshape(12, 5).T
    np.savetxt(tmp_path / "folds.csv", folds + 1, "%d", ",")
    run = cli.run(write(table), "--splits-file", "folds.csv", "--stability")
    rests = [table.drop(fold) for fold in folds]
    paths = [
        nirclf.fit_path(rest.iloc[:, :-1], rest.label, lambdas=[run["model"]["lambda"]])
        for rest in rests
    ]
    shares = pd.DataFrame([path.coefficients[0] != 0 for path in paths], columns=table.columns[:-1])
    assert run["stability"]["columns"] == {
        name: share for name, share in shares.mean().items() if share
    }
    for band in run["stability"]["bands"]:
        assert band["frequency"] == shares.loc[:, band["first"] : band["last"]].any(axis=1).mean()


@pytest.mark.parametrize("name", ["regression", "unpenalized", "risk"])
def test_the_example_configs_run_cleanly(cli, name):
    document = cli.json("evaluate", "--config", ROOT / "configs" / f"{name}.toml")
    metrics = document["runs"][0]["test"]["metrics"]
    assert metrics.get("auc", metrics.get("r2")) > 0.75
    assert not document["warnings"]
