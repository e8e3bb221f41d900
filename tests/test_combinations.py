"""Every pair of options works, through to a saved model, or is refused for its own reason.

Pairs that work are tried several to a run. `make stress` tries each by itself.
"""

import json
import os
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from nirclf.options.commands import COMMANDS
from nirclf.options.declare import MODEL, SEARCH, VALIDATION
from nirclf.options.table import OPTIONS, spelling
from tests.refusals import REFUSALS
from tests.samples import spectra

# Each option, with any other that it cannot do without.
CHOICES = {
    "amount": "--target amount --family gaussian",
    "cut": "--target amount --cut median",
    "softmax": "--target kind",
    "ovr": "--target kind --multiclass ovr",
    "ovo": "--target kind --multiclass ovo",
    "positive": "--target kind --positive B",
    "unknown": "--target kind --unknown C",
    "one-class": "--target kind --positive B --family one-class",
    "l2": "--penalty l2",
    "enet": "--penalty enet --l1-ratio 0.5,0.9",
    "lda": "--penalty lda",
    "pls": "--penalty pls",
    "kernel": "--penalty kernel --kernel-width 2",
    "spline": "--penalty spline --features 1108,1130,site",
    "none": "--penalty none --features 1108,1130,site",
    "gd": "--penalty l2 --solver gd --iterations 50 --learning-rate 0.02",
    "lambda": "--lambda 0.01",
    "C": "--C 1",
    "grid": "--lambda-grid 0.1,0.01",
    "relax": "--relax",
    "snv": "--pretreat snv,sg1:5",
    "pca": "--pretreat msc,pca:3",
    "range": "--pretreat range:1104:1130,bin:2",
    "subset": "--max-features 4",
    "filters": "--max-features 3 --bandwidth 4",
    "balanced": "--balance weights",
    "under": "--balance under",
    "smote": "--balance smote",
    "group": "--group lot",
    "order": "--order day",
    "weights": "--weights mass",
    "impute": "--impute median",
    "unpenalized": "--unpenalized site",
    "unscaled": "--no-standardize",
    "threshold": "--threshold f1",
    "stability": "--stability --rule 1se",
    "auc": "--measure auc",
    "splits": "--splits 2 --val-fraction 0.4 --no-stratify --seed 1",
    "repeats": "--folds 2 --repeats 2",
    "given": "--splits-file splits.txt",
    "details": "--details --confidence 0.9",
}
SEARCHES = {
    "pipelines": "--pipelines none --pipelines msc,sg1:5",
    "linear": "--pipelines none --linear --top 2",
    "nested": "--pipelines none --linear --nested 2",
}
EVERY = CHOICES | SEARCHES
COLUMN_OF = {"--group": "lot", "--weights": "mass", "--order": "day"}


def flags_of(options):
    return {word for word in options.split() if word.startswith("--")}


def make_tables():
    table = spectra(110, 20, classes=0).rename(columns={"label": "amount"})
    rng = np.random.default_rng(0)
    table["amount"] += rng.normal(0, 0.3, len(table))
    return table.assign(
        grade=np.where(table.amount > 0.2, "High", "Low"),
        kind=pd.qcut(table.amount, 3, labels=list("ABC")),
        site=rng.choice(list("pqr"), len(table)),
        lot=np.arange(len(table)) // 2,
        day=np.arange(len(table)) // 2,
        mass=rng.integers(0, 4, len(table)),
    )


@pytest.fixture
def fit(cli, tmp_path):
    """Run a command on a table that has just the columns which its options name."""
    whole, written = make_tables(), set()
    (tmp_path / "splits.txt").write_text(
        "\n".join(" ".join(map(str, range(first, first + 40))) for first in (1, 41))
    )

    def run(command, options, *more):
        words = options.split()
        target = words[words.index("--target") + 1] if "--target" in words else "grade"
        kept = [target, *(column for flag, column in COLUMN_OF.items() if flag in words)]
        stem = "-".join(kept) + ("-gaps" if "--impute" in words else "")
        if stem not in written:
            table = whole.drop(
                columns=list({"amount", "grade", "kind", *COLUMN_OF.values()} - set(kept))
            )
            if "--impute" in words:
                table.loc[[3, 100], ["1108", "site"]] = np.nan
            table[:80].to_csv(f"{stem}-train.csv", index=False)
            table.iloc[80:, ::-1].to_csv(f"{stem}-test.csv", index=False)
            written.add(stem)
        if not {"--splits", "--folds", "--splits-file"} & set(words):
            words += ["--folds", "2"]
        test = f"{stem}-test.csv"
        files = [f"{stem}-train.csv", "--test", test, "--save", "model.json"]
        common = ["--target", target, "--covariates", "site", "--jobs", "1"]
        return cli(command, *files, *common, *words, *more), test

    return run


def command_for(names):
    return "search" if SEARCHES.keys() & set(names) else "evaluate"


def options_of(names):
    return " ".join(EVERY[name] for name in names)


def can_be_typed(one, other):
    """Two values of one option are alternatives, and each command has only its own options."""
    offered = set(map(spelling, COMMANDS[command_for([one, other])].accepted))
    these, those = flags_of(EVERY[one]), flags_of(EVERY[other])
    return not these & those and these | those <= offered


def reasons_for(one, other):
    return [
        reason
        for these, those, reason in REFUSALS
        if (one in these.split() and other in those.split())
        or (other in these.split() and one in those.split())
    ]


def covering(pairs):
    """A few lists of options that agree with each other, and hold each pair between them."""
    agree, left, runs = set(map(frozenset, pairs)), set(map(frozenset, pairs)), []
    for pair in pairs:
        if frozenset(pair) not in left:
            continue
        run = list(pair)
        while len(run) < MOST_IN_A_RUN:
            gains = {
                name: sum(frozenset([name, one]) in left for one in run)
                for name in EVERY
                if all(frozenset([name, one]) in agree for one in run)
            }
            if not any(gains.values()):
                break
            run.append(max(gains, key=gains.get))
        left -= set(map(frozenset, combinations(run, 2)))
        runs.append(run)
    return runs


MOST_IN_A_RUN = 6  # more would leave so small a table nothing to learn from
PAIRS = [pair for pair in combinations(EVERY, 2) if can_be_typed(*pair)]
WORKING = [pair for pair in PAIRS if not reasons_for(*pair)]


def test_every_option_of_a_fit_is_tried():
    accepted = {*COMMANDS["evaluate"].accepted, *COMMANDS["search"].accepted}
    of_a_fit = [name for name in accepted if OPTIONS[name].panel in (MODEL, VALIDATION, SEARCH)]
    assert set(map(spelling, of_a_fit)) <= flags_of(options_of(EVERY))


@pytest.mark.parametrize("name", CHOICES)
def test_alone_through_to_a_prediction(cli, fit, name):
    done, test_file = fit("evaluate", CHOICES[name])
    assert done.status == 0, done.err
    assert max(map(len, done.out.splitlines())) <= 80
    rows = pd.DataFrame(cli.json("predict", "model.json", test_file)["rows"])
    explained = cli.ok("explain", "model.json", test_file, "--row", 1)
    answer = rows.prediction[0]
    assert f"Prediction: {f'{answer:.7g}' if name == 'amount' else repr(answer)}" in explained


def test_a_pair_that_cannot_work_is_refused_for_its_own_reason(fit):
    for pair in PAIRS:
        if reasons := reasons_for(*pair):
            done, _ = fit(command_for(pair), options_of(pair))
            assert done.status == 2, pair
            assert any(reason in done.err for reason in reasons), (pair, done.err)


@pytest.mark.parametrize(
    "names", WORKING if os.environ.get("NIRCLF_STRESS") else covering(WORKING), ids="+".join
)
def test_every_other_pair_gives_a_model_that_scores_as_it_was_tested(cli, fit, names):
    done, test_file = fit(command_for(names), options_of(names), "--json")
    assert done.status == 0, done.err
    again = options_of(name for name in names if name in ("group", "unknown")).split()
    scored = cli.json("score", "model.json", test_file, *again)["runs"][0]["test"]
    tested = json.loads(done.out)["runs"][0]["test"]
    if {"unknown", "one-class"} & set(names):  # the fit's challenge has training rows too
        assert scored["metrics"]["accepted"] == tested["metrics"]["accepted"]
    else:
        assert scored == tested
