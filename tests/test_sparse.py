"""Tables that are mostly zeros stay sparse, and give what their full form gives."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import nirclf
from nirclf.prepare import preparation
from nirclf.support import arrays, capacity
from nirclf.validate.splits import Sampler
from tests.conftest import BASE
from tests.independent import assert_certified
from tests.samples import sparse_problem

pytestmark = pytest.mark.filterwarnings("ignore::nirclf.NirclfWarning")


@pytest.fixture
def _never_filled(monkeypatch):
    monkeypatch.setattr(arrays, "_FEWEST_SPARSE_CELLS", 0)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_path_and_a_curve(form, family):
    x, y = sparse_problem(300, 80, 0.05, family)
    path = nirclf.fit_path(form(x), y, family)
    assert_certified(x.toarray(), y, path, family)
    held_out = [np.arange(k, 300, 3) for k in range(3)]
    curves = [
        nirclf.validation_curve(one, y, held_out, family, lambdas=path.lambdas[:40]).validation
        for one in (form(x), x.toarray())
    ]
    assert curves[0] == pytest.approx(curves[1], rel=1e-4)


@pytest.mark.usefixtures("_never_filled")
@pytest.mark.parametrize("penalty", ["l1", "l2", "lda", "kernel"])
def test_an_estimator(penalty):
    x, y = sparse_problem(200, 60, 0.08)
    fits = [nirclf.PenalizedClassifier(penalty, alpha=0.02).fit(one, y) for one in (x, x.toarray())]
    assert fits[0].predict_proba(x) == pytest.approx(fits[1].predict_proba(x.toarray()), abs=1e-5)
    assert set(fits[0].model_.predict_table(x.toarray()).status) <= {"ok", "unsure", "unknown"}


def test_a_libsvm_file(cli, monkeypatch):
    x, y = sparse_problem(400, 70, 0.08)
    for name, rows in (("train.svm", slice(300)), ("test.svm", slice(300, None))):
        dump_svmlight_file(x.toarray()[rows], y[rows], name, zero_based=False)
    fitting = "train.svm", "--test", "test.svm", "--folds", 3
    in_full = cli.run(*fitting)
    monkeypatch.setattr(arrays, "_FEWEST_SPARSE_CELLS", 0)
    document = cli.json("evaluate", *fitting, "--save", "m.json", "--out", "out")
    assert "stays sparse" in " ".join(document["notes"])
    (run,) = document["runs"]
    assert run["model"]["coefficients"] == pytest.approx(in_full["model"]["coefficients"], abs=1e-5)
    assert run["test"]["confusion"] == in_full["test"]["confusion"]
    assert cli.json("score", "m.json", "test.svm")["runs"][0]["test"] == run["test"]
    assert len(cli.json("predict", "m.json", "test.svm")["rows"]) == 100
    assert "Prediction" in cli.ok("explain", "m.json", "test.svm", "--row", 2)
    assert "Test error" in cli.ok("search", *fitting)
    assert cli.ok("inspect", "train.svm")
    assert "sparse" in cli.refuses("convert", "train.svm")
    assert "sparse" in cli.refuses("evaluate", *fitting, "--pretreat", "snv")


@pytest.mark.parametrize("more", [[], ["--balance", "smote"], ["--penalty", "lda"], ["--relax"]])
def test_a_text_column_of_many_levels(cli, write, monkeypatch, more):
    rng = np.random.default_rng(0)
    sites = rng.integers(30, size=600)
    table = pd.DataFrame({"site": [f"at {k}" for k in sites], "load": rng.normal(1e4, 1, 600)})
    table["label"] = np.where(np.sin(sites) + table.load - 1e4 + rng.normal(size=600) > 0, "y", "n")
    fitting = write(table), "--target", "label", "--categorical", "site", "--lambda", 0.02, *more
    in_full = cli.run(*fitting, "--splits", 2)
    monkeypatch.setattr(preparation, "_FEWEST_SPARSE_COLUMNS", 0)
    run = cli.run(*fitting, "--splits", 2)
    assert run["model"]["coefficients"] == pytest.approx(in_full["model"]["coefficients"], abs=1e-5)
    assert run["test"]["confusion"] == in_full["test"]["confusion"]


def test_a_job_that_cannot_fit_is_refused_with_a_cure_that_works(cli, monkeypatch):
    monkeypatch.setattr(capacity, "memory_bytes", lambda: 100_000)
    assert "Use --jobs 1." in cli.refuses("evaluate", *BASE, "--jobs", 8)
    cli.ok("evaluate", *BASE, "--jobs", 1, "--folds", 2)


def test_many_random_splits_are_drawn_only_when_they_are_needed():
    splits = Sampler(100_000, None, None).random_splits(100_000, 0.3, np.random.default_rng(0))
    assert splits[99_950:][7].number == 99_957
    assert np.array_equal(splits[99_950:][7].held_out, splits[99_957].held_out)
    assert not np.array_equal(splits[0].held_out, splits[100].held_out)
