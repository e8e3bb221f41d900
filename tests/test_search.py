import numpy as np
import pandas as pd
import pytest
from chemotools.scatter import MultiplicativeScatterCorrection
from scipy.signal import detrend, savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from nirclf.api.arrays import as_dataset
from nirclf.learners.links import LINKS
from nirclf.learners.table import LEARNERS
from nirclf.options.data import DataOptions
from nirclf.prepare.preparation import pretreat
from nirclf.prepare.steps import parse_chain
from nirclf.read.load import load
from nirclf.validate.folds import ModelSpec, prepare_fit
from tests.conftest import BASE
from tests.samples import problem, spectra

FEW = ["--pipelines", "none", "--pipelines", "snv,sg1:7", "--folds", 4]


def treated(data, steps):
    preparation, _ = pretreat(data, parse_chain(steps), False).learn(
        np.arange(len(data)), frozenset()
    )
    return pd.DataFrame(preparation.apply(data.x), columns=preparation.names)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("snv", lambda x: ((x.T - x.mean(axis=1)) / x.std(axis=1, ddof=1)).T),
        ("msc", MultiplicativeScatterCorrection().fit_transform),
        ("detrend:1", detrend),
        ("sg2:9:3", lambda x: savgol_filter(x, 9, 3, deriv=2)),
        ("absorbance", lambda x: np.log10(1 / x)),
        ("bin:4", lambda x: x.reshape(-1, 10, 4).mean(axis=2)),
        ("range:3:9", lambda x: x[:, 2:9]),
        ("pca:3", PCA(3).fit_transform),
    ],
)
def test_treatments_agree_with_other_implementations(steps, expected):
    table = spectra()
    data = as_dataset(table.iloc[:, :-1], table.label, "binomial", None)
    assert treated(data, steps).to_numpy() == pytest.approx(expected(data.x), abs=1e-9)


def test_baseline_removal_leaves_the_peak_whatever_the_other_rows():
    axis = np.linspace(0, 1, 200)
    peak = np.exp(-(((axis - 0.5) / 0.02) ** 2))
    x = np.array([peak + 3 * axis, peak + 1 - axis, 9 * np.sin(9 * axis)])
    every, some = (
        treated(as_dataset(x[:n], np.arange(n), "gaussian", None), "baseline").to_numpy()
        for n in (3, 2)
    )
    assert some == pytest.approx(np.array([peak, peak]), abs=0.05)
    assert np.array_equal(every[:2], some)


def test_only_channels_are_treated_in_order_and_never_across_a_gap(write):
    table = spectra().assign(mass=np.linspace(1.5, 9, 60))
    file = write(table.sample(frac=1, axis=1, random_state=0))
    data = load(DataOptions(data=file, features=("1100:1120", "1140:1160", "mass"))).train
    result = treated(data, "sg1:5")
    for first, last in (("1100", "1120"), ("1140", "1160")):
        assert result.loc[:, first:last].to_numpy() == pytest.approx(
            savgol_filter(table.loc[:, first:last], 5, 2, 1)
        )
    assert result.mass.to_numpy() == pytest.approx(table.mass)


def test_a_flat_spectrum_and_a_wide_window_are_explained(cli, write):
    assert "needs 15 channels, but there are only 12" in cli.refuses(
        "evaluate", *BASE, "--pretreat", "sg1"
    )
    table = spectra()
    table.iloc[40, :-1] = 0.3
    assert "'41' is a flat spectrum" in cli.refuses(
        "evaluate", write(table), "--pretreat", "snv", "--lambda", 0.1
    )


def test_pls_is_scikit_learns():
    x, y = problem(50, 30, "multinomial", 0.8, classes=3)
    fit = prepare_fit(
        pretreat(as_dataset(x, y, "multinomial", None), parse_chain("none"), False),
        ModelSpec(LEARNERS["pls"], LINKS["indicator"], standardize=False),
    )
    path = fit.fit_path(np.array([1.0, 4]))
    for scores, components in zip(path.scores(x), (1, 4), strict=True):
        other = PLSRegression(components, scale=False, tol=1e-16).fit(x, np.eye(3)[y.astype(int)])
        assert pytest.approx(other.predict(x), abs=1e-5) == scores.T


@pytest.mark.parametrize(("columns", "classes"), [(8, 2), (90, 3)])
def test_shrinkage_lda_is_lda_on_leave_one_out_ridge_scores(columns, classes):
    x, y = problem(40, columns, "multinomial", 0.8, classes)
    link, indicators = (
        "logistic" if classes == 2 else "softmax",
        np.eye(classes)[y.astype(int)][:, 1:],
    )
    fit = prepare_fit(
        pretreat(as_dataset(x, y, "multinomial", None), parse_chain("none"), False),
        ModelSpec(LEARNERS["lda"], LINKS[link], standardize=False),
    )
    ridge, mean = Ridge(40 * 0.5), indicators.mean(axis=0)
    left_out = (
        cross_val_predict(ridge, x, indicators, cv=LeaveOneOut()).reshape(40, -1)
        - (40 * mean - indicators) / 39
    )
    lda = LinearDiscriminantAnalysis(solver="lsqr").fit(left_out, y)
    expected = lda.predict_proba(ridge.fit(x, indicators).predict(x).reshape(40, -1) - mean)
    assert (
        pytest.approx(expected, abs=1e-4)
        == LINKS[link].respond(fit.fit_path(np.array([0.5])).scores(x))[0].T
    )


def test_each_leaderboard_command_reproduces_its_row(cli, write):
    document = cli.json("search", write(spectra(80)), *FEW, "--seed", 5)
    assert len(document["leaderboard"]) == 16
    for row in document["leaderboard"]:
        selection = cli.json(*row["command"].split()[1:])["runs"][0]["selection"]
        tuned = "components" if row["penalty"] == "pls" else "lambda"
        assert selection[tuned] == row[tuned]
        assert min(point["validation"] for point in selection["curve"]) == pytest.approx(
            row["validation"]
        )
    members = document["runs"][0]["model"]["members"]
    assert [(member["penalty"], member["weight"]) for member in members] == [
        (row["penalty"], row["weight"]) for row in document["leaderboard"] if row["in_model"]
    ]
    assert document["baseline"]["test"]["metrics"]["error"] < 0.3


def test_top_1_is_the_best_rows_own_model(cli, write):
    document = cli.json("search", write(spectra(80)), *FEW, "--top", 1)
    alone = cli.json(*document["leaderboard"][0]["command"].split()[1:])["runs"][0]
    assert document["runs"][0]["test"]["metrics"]["brier"] == pytest.approx(
        alone["test"]["metrics"]["brier"]
    )


def test_spectra_are_told_by_their_data_when_their_names_say_nothing(cli, write):
    table = spectra(60, 24)
    names = [f"{chr(97 + j)}_band" for j in range(24)]
    unnamed = cli.json(
        "search", write(table.set_axis([*names, "label"], axis=1)), "--folds", 2, "--penalty", "lda"
    )
    assert len({row["pretreat"] for row in unnamed["leaderboard"]}) > 5
    assert "Skipped 'sg1:31:2'" in " ".join(unnamed["notes"])
    table.iloc[:, :-1] = np.random.default_rng(0).random((60, 24))
    table.columns = [*names, "label"]
    assert {
        row["pretreat"] for row in cli.json("search", write(table), "--folds", 2)["leaderboard"]
    } == {"none"}


def test_the_space_can_be_set_in_a_config_file(cli, write, tmp_path):
    (tmp_path / "space.toml").write_text(
        '[search]\npipelines = ["snv", ["msc", "sg0:5"]]\npenalty = "enet"\nstandardize = true'
    )
    board = cli.json("search", write(spectra()), "--config", "space.toml")["leaderboard"]
    assert sorted((row["pretreat"], row["penalty"]) for row in board) == [
        ("msc,sg0:5:2", "enet"),
        ("snv", "enet"),
    ]


def test_on_shuffled_labels_the_nested_estimate_is_at_chance(cli, write):
    errors = []
    for seed in range(4):
        table = spectra(80, seed=seed)
        table["label"] = np.random.default_rng(seed).permutation(table.label)
        errors.append(
            cli.json("search", write(table), *FEW, "--nested", 4, "--test-fraction", 0)["nested"][
                "metrics"
            ]["error"]
        )
    assert np.mean(errors) == pytest.approx(0.5, abs=0.08)
    assert (
        cli.json("search", write(spectra(80)), *FEW, "--nested", 4)["nested"]["metrics"]["error"]
        < 0.25
    )
