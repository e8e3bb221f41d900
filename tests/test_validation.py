import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import nirclf
from nirclf.api.arrays import as_dataset
from nirclf.learners.glm.learner import LASSO
from nirclf.learners.links import LOGISTIC
from nirclf.parallel.threads import Runner
from nirclf.prepare.preparation import pretreat
from nirclf.prepare.steps import parse_chain
from nirclf.validate.folds import ModelSpec, PathRequest, crossfit
from nirclf.validate.measures import area_under_roc
from nirclf.validate.splits import Sampler, as_splits
from tests.conftest import BASE
from tests.samples import problem, spectra

LAMBDAS = [0.2, 0.05, 0.01]
BY_HAND = {
    "class": lambda y, p: np.mean((p > 0.5) != y),
    "brier": lambda y, p: np.mean((p - y) ** 2),
    "deviance": lambda y, p: -2 * np.log(np.where(y, p, 1 - p).clip(1e-5, 1 - 1e-5)).mean(),
    "auc": roc_auc_score,
    "balanced": lambda y, p: balanced_accuracy_score(y, p > 0.5),
}


def by_hand(x, y, held_out, measure, l1_ratio=1.0):
    """(splits, train or validation, lambdas)"""
    figures = []
    for held in held_out:
        train = np.setdiff1d(range(len(y)), held)
        path = nirclf.fit_path(x[train], y[train], l1_ratio=l1_ratio, lambdas=LAMBDAS)
        shares = 1 / (1 + np.exp(-(path.coefficients @ x.T + path.intercepts[:, None])))
        figures.append(
            [[BY_HAND[measure](y[rows], p[rows]) for p in shares] for rows in (train, held)]
        )
    return np.array(figures)


@pytest.mark.parametrize("measure", BY_HAND)
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_random_splits_get_the_nadeau_bengio_error(measure, l1_ratio):
    x, y = problem(60, 80)
    rng = np.random.default_rng(0)
    held_out = [rng.permutation(60)[:18] for _ in range(7)]
    curve = nirclf.validation_curve(
        x, y, held_out, l1_ratio=l1_ratio, lambdas=LAMBDAS, measure=measure
    )
    train, validation = by_hand(x, y, held_out, measure, l1_ratio).transpose(1, 0, 2)
    assert curve.train == pytest.approx(train.mean(axis=0))
    assert curve.validation == pytest.approx(validation.mean(axis=0))
    assert curve.se == pytest.approx(validation.std(axis=0, ddof=1) * np.sqrt(1 / 7 + 18 / 42))


def test_repeated_folds_average_each_repeats_standard_error():
    x, y = problem(53, 10)
    repeats = [np.array_split(np.random.default_rng(seed).permutation(53), 5) for seed in range(3)]
    errors = []
    for folds in repeats:
        losses, sizes = by_hand(x, y, folds, "brier")[:, 1], [len(fold) for fold in folds]
        spread = (losses - np.average(losses, 0, sizes)) ** 2
        errors.append(np.sqrt(np.average(spread, 0, sizes) / 4))
    every = [fold for folds in repeats for fold in folds]
    curve = nirclf.validation_curve(x, y, every, lambdas=LAMBDAS, measure="brier")
    assert curve.se == pytest.approx(np.mean(errors, axis=0))


def test_leave_one_out_takes_its_error_over_rows():
    x, y = problem(20, 4)
    folds = np.arange(20)[:, None]
    curve = nirclf.validation_curve(x, y, folds, lambdas=LAMBDAS, measure="brier")
    assert curve.se == pytest.approx(
        by_hand(x, y, folds, "brier")[:, 1].std(axis=0, ddof=1) / 20**0.5
    )


@pytest.mark.parametrize(("l1_ratio", "floor"), [(1, 1e-6), (0, 1e-8)])
@pytest.mark.parametrize("unit", [1, 1e-6])
def test_the_grid_grows_while_its_end_wins(l1_ratio, floor, unit):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((40, 3)) @ rng.standard_normal((3, 50))
    folds = np.arange(40).reshape(4, 10)
    exact = nirclf.validation_curve(x, unit * x[:, 0], folds, "gaussian", l1_ratio)
    assert exact.lambdas[-1] / exact.lambdas[0] <= 1.001 * floor
    assert (np.diff(exact.lambdas) < 0).all()
    noise = nirclf.validation_curve(
        rng.random((40, 50)), rng.random(40), folds, "gaussian", l1_ratio
    )
    assert len(noise.lambdas) == 100


def test_ties_go_to_the_larger_lambda():
    x = np.r_[-np.arange(1.0, 11), np.arange(1.0, 11)][:, None] + np.repeat([-9, 9], 10)[:, None]
    curve = nirclf.validation_curve(
        x, x[:, 0] > 0, np.arange(20).reshape(4, 5).T, lambdas=LAMBDAS, measure="class"
    )
    assert (curve.validation.tolist(), curve.lambda_min) == ([0, 0, 0], 0.2)


def test_a_users_grid_whose_edge_wins_gets_a_warning(cli):
    narrow = cli.json("select-lambda", "--demo", "--lambda-grid", "0.02:0.1:4", "--splits", 3)
    assert "edge" in narrow["warnings"][0]
    assert not cli.json("select-lambda", "--demo", "--splits", 3)["warnings"]


@pytest.mark.parametrize("steps", ["none", "snv,msc,pca:3"])
@pytest.mark.parametrize("balance", ["none", "weights", "under", "over", "smote"])
def test_changing_held_out_rows_leaves_a_splits_model_unchanged(steps, balance):
    table = spectra()
    x, y, held = (
        table.iloc[:, :-1].to_numpy(copy=True),
        table.label.to_numpy(copy=True),
        np.arange(0, 60, 4),
    )
    x[1, 5] = np.nan

    def model():
        source = pretreat(as_dataset(x, y, "binomial", None), parse_chain(steps), impute=True)
        trial = PathRequest(ModelSpec(LASSO, LOGISTIC, balance=balance), np.array(LAMBDAS))
        ((path,),) = crossfit(
            Runner(), "", source, [trial], as_splits([held]), lambda fold: fold.path
        )
        return np.c_[path.intercepts, path.dense()[:, 0]]

    before = model()
    x[held], y[held] = 100 * np.random.default_rng(0).random(x[held].shape), "Low"
    assert before[:, 1:].any()
    assert np.array_equal(model(), before)


def test_test_rows_steer_no_choice(cli, write):
    table, options = spectra(90), ["--threshold", "f1", "--pretreat", "msc", "--folds", 4]
    train, test = write(table[:60], "train.csv"), table[60:]
    first = cli.run(train, "--test", write(test), *options)
    other = test.assign(label=test.label.to_numpy()[::-1], **{"1110": 9.0})
    second = cli.run(train, "--test", write(other), *options)
    assert (first["selection"], first["model"]) == (second["selection"], second["model"])
    assert first["test"] != second["test"]


def test_select_lambda_reads_no_test_label(cli, write):
    table = spectra(90)
    train, test = write(table[:60], "train.csv"), write(table[60:].assign(label="unknown"))
    assert "test" not in cli.json("select-lambda", train, "--test", test, "--folds", 3)["runs"][0]
    assert "unknown" in cli.refuses("evaluate", train, "--test", test)


def test_both_commands_hold_out_the_same_rows_and_say_so(cli, write):
    data = write(spectra(80))
    selected, evaluated = (
        cli.json(command, data, "--splits", 5) for command in ("select-lambda", "evaluate")
    )
    assert selected["runs"][0]["selection"] == evaluated["runs"][0]["selection"]
    assert evaluated["data"]["test"] == {"rows": 20, "classes": {"Low": 10, "High": 10}}
    assert "held out" in cli.ok("select-lambda", data, "--splits", 5)
    assert cli.json("evaluate", data, "--test-fraction", 0, "--lambda", 0.1)["data"]["test"] is None


def test_the_median_cut_is_learnt_without_the_held_out_rows(cli, write):
    table = spectra(80, classes=0)
    document = cli.json("evaluate", write(table), "--cut", "median", "--lambda", 0.1)
    assert document["data"]["train"]["classes"] == {"Low": 30, "High": 30}
    assert document["data"]["cut"] != table.label.median()


def test_output_does_not_depend_on_jobs_but_on_the_seed(cli):
    command = [
        "evaluate",
        *BASE,
        "--penalty",
        "l1,l2",
        "--balance",
        "over",
        "--splits",
        12,
        "--json",
    ]
    assert cli.ok(*command, "--jobs", 1) == cli.ok(*command, "--jobs", 3)
    assert cli.run(*command[1:-1])["selection"] != cli.run(*command[1:-1], "--seed", 1)["selection"]


@pytest.mark.parametrize("balance", ["none", "weights", "under", "over", "smote"])
def test_nothing_lifts_noise_above_chance(cli, write, balance):
    table = spectra(240, 20).assign(
        label=np.random.default_rng(3).permutation(["a"] * 180 + ["b"] * 60)
    )
    options = [
        "--balance",
        balance,
        "--threshold",
        "balanced",
        "--measure",
        "balanced",
        "--folds",
        5,
    ]
    run = cli.run(write(table), *options, "--test-fraction", 0, "--lambda-grid", "0.001:0.1:5:log")
    assert max(point["validation"] for point in run["selection"]["curve"]) < 0.58


@given(st.integers(0, 10**6), st.integers(2, 5), st.booleans())
def test_folds_are_stratified_grouped_and_repeated(seed, count, is_grouped):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(40), rng.integers(1, 4, 40) if is_grouped else 1)
    strata = (groups < 10).astype(int)
    folds = Sampler(len(groups), strata, groups).folds(count, 2, rng)
    for repeat in (folds[:count], folds[count:]):
        assert sorted(np.concatenate([fold.held_out for fold in repeat])) == list(
            range(len(groups))
        )
        assert np.ptp([strata[fold.held_out].sum() for fold in repeat]) <= (3 if is_grouped else 1)
        for fold in repeat:
            assert not set(groups[fold.held_out]) & set(groups[fold.train(len(groups))])


@given(st.lists(st.integers(2, 40), min_size=2, max_size=5), st.floats(0.1, 0.5))
def test_a_random_split_keeps_every_class_in_training(sizes, fraction):
    strata = np.repeat(range(len(sizes)), sizes)
    held = Sampler(len(strata), strata, None).hold_out(fraction, np.random.default_rng(0))
    assert len(held) == max(1, int(fraction * len(strata) + 1e-9))
    taken = np.bincount(strata[held], minlength=len(sizes))
    assert (taken < sizes).all()
    assert np.abs(taken - fraction * np.array(sizes)).max() <= 1


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans(), st.integers(1, 3)), max_size=30))
def test_auc_with_ties_and_weights(rows):
    scores, y, weights = np.array([(1, 0, 1), (2, 1, 1), *rows], float).T
    assert area_under_roc(scores[None], y, weights)[0] == pytest.approx(
        roc_auc_score(y, scores, sample_weight=weights)
    )


def test_a_screen_for_a_rare_class_does_not_get_the_empty_model(cli, write):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.standard_normal((500, 3)), columns=list("abc"))
    table["label"] = table.a - 3.5 + rng.logistic(size=500) > 0
    run = cli.run(write(table), "--threshold", "recall:0.9", "--folds", 5)
    assert run["selection"]["measure"] == "deviance"
    assert run["model"]["coefficients"]["a"] > 0.4


def test_folds_that_lack_a_class_do_not_flatter_balanced_accuracy():
    x, y = np.random.default_rng(0).random((100, 3)), np.arange(100) < 4
    curve = nirclf.validation_curve(
        x, y, np.arange(100).reshape(10, 10).T, lambdas=[9], measure="balanced"
    )
    assert curve.validation == pytest.approx([0.5])


def test_a_class_that_is_a_minority_in_its_groups_is_still_stratified():
    groups, strata = np.arange(100) // 5, 1 * np.isin(np.arange(100), [0, 5, 10, 15])
    for seed in range(10):
        assert (
            strata[Sampler(100, strata, groups).hold_out(0.25, np.random.default_rng(seed))].sum()
            == 1
        )


def test_rows_of_no_weight_are_neither_fitted_nor_scored(cli, write):
    table = spectra(80, classes=0).assign(w=[0] * 10 + [1] * 70)
    table.loc[:9, "label"] = 1000
    options = ["--target", "label", "--family", "gaussian", "--weights", "w", "--folds", 3]
    assert cli.run(write(table), *options) == cli.run(write(table[10:]), *options)
    with pytest.raises(ValueError, match="weight of 0"):
        nirclf.validation_curve(
            table.iloc[:, :3], table.label, [np.arange(10, 80)], "gaussian", weights=table.w
        )
