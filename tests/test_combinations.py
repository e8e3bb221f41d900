"""Every pair of options works, through to a saved model, or is refused for a known reason."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.samples import spectra

OPTIONS = [
    "--target amount --family gaussian",
    "--target amount --cut median",
    "--target kind",
    "--target kind --multiclass ovr",
    "--target kind --multiclass ovo",
    "--target kind --positive B",
    "--penalty l2",
    "--penalty enet",
    "--penalty lda",
    "--penalty none --features 1108,1130,site",
    "--penalty l2 --solver gd --iterations 50",
    "--C 1",
    "--pretreat snv,sg1:5",
    "--pretreat msc,pca:3",
    "--pretreat range:1104:1130,bin:2",
    "--balance weights",
    "--balance under",
    "--balance smote",
    "--group lot",
    "--weights mass",
    "--impute median",
    "--unpenalized site",
    "--no-standardize",
    "--max-features 4",
    "--threshold f1",
    "--stability --rule 1se",
    "--measure auc",
    "--details",
]
REASONS = [
    "is for classes",
    "is only for",
    "is for two classes",
    "contradict each other",
    "needs a penalty",
    "cannot apply to l2",
    "supports neither",
    "cannot apply to lda",
    "needs --multiclass softmax",
    "channels, but",
    "asks too much",
    "holds no channel",
    "rank deficient",
    "are separated by",
    "is too few",
    "whole spectrum",
]


def are_alternatives(one, other):
    return one.split()[0] == other.split()[0]


def write_tables(target, has_gaps):
    table = spectra(150, 20, classes=0).rename(columns={"label": "amount"})
    rng = np.random.default_rng(0)
    table["amount"] += rng.normal(0, 0.3, 150)
    table["grade"] = np.where(table.amount > 0.2, "High", "Low")
    table["kind"] = pd.qcut(table.amount, 3, labels=list("ABC"))
    table = table.drop(columns=list({"amount", "grade", "kind"} - {target}))
    table = table.assign(
        site=rng.choice(list("pqr"), 150), lot=np.arange(150) // 2, mass=rng.integers(0, 4, 150)
    )
    if has_gaps:
        table.loc[[3, 140], ["1108", "site"]] = np.nan
    table[:110].to_csv("train.csv", index=False)
    table[110:].to_csv("test.csv", index=False)
    table.iloc[110:, ::-1].to_csv("reversed.csv", index=False)


def check(cli, command, options):
    target = options[options.index("--target") + 1] if "--target" in options else "grade"
    write_tables(target, "--impute" in options)
    unused = [
        column
        for flag, column in (("--group", "lot"), ("--weights", "mass"))
        if flag not in options
    ]
    common = [
        "--target",
        target,
        "--covariates",
        "site",
        "--folds",
        3,
        *(word for column in unused for word in ("--drop", column)),
    ]
    arguments = [command, "train.csv", "--test", "test.csv", *common, *options]
    done = cli(*arguments, "--save", "model.json")
    if done.status:
        assert done.status == 2, (options, done.err)
        assert any(reason in done.err for reason in REASONS), (options, done.err)
        return False
    assert (
        max(map(len, (line for line in done.out.splitlines() if not line.startswith("nirclf"))))
        <= 80
    )
    test = cli.json(*arguments)["runs"][0]["test"]
    group = ["--group", "lot"] if "--group" in options else []
    scored = cli.json("score", "model.json", "reversed.csv", *group)
    assert scored["runs"][0]["test"] == test, options
    rows = pd.DataFrame(cli.json("predict", "model.json", "reversed.csv")["rows"])
    if "confusion" in test:
        called = [(rows.prediction == label).sum() for label in test["confusion"]["labels"]]
        assert called == np.sum(test["confusion"]["matrix"], axis=0).tolist()
    else:
        assert (rows.prediction - pd.read_csv("test.csv").amount).mean() == pytest.approx(
            test["metrics"]["bias"]
        )
    assert "Prediction" in cli.ok("explain", "model.json", "reversed.csv", "--row", 1)
    assert "score" in cli.ok("explain", "model.json")
    Path("model.json").unlink()
    return True


@pytest.mark.parametrize("option", OPTIONS)
def test_alone_and_in_pairs(cli, option):
    assert check(cli, "evaluate", option.split())
    for one, other in combinations(OPTIONS, 2):
        if one == option and not are_alternatives(one, other):
            check(cli, "evaluate", f"{one} {other}".split())


@pytest.mark.parametrize(
    "option",
    [
        one
        for one in OPTIONS
        if not any(word in one for word in ("none", "gd", "--C", "--pretreat", "--max", "--rule"))
    ],
)
def test_in_a_search(cli, option):
    assert check(
        cli, "search", [*option.split(), "--pipelines", "none", "--pipelines", "msc,sg1:5"]
    )
