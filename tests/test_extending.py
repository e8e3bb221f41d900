"""A learner that the package has never heard of, and that is not linear, works throughout."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nirclf
from nirclf.learners.grid import Grid
from nirclf.learners.protocols import FittedPath, Learner
from nirclf.learners.table import LEARNERS


@dataclass
class Vote:
    """The log-odds of the second class among the nearest stored rows."""

    x: np.ndarray
    y: np.ndarray
    neighbours: int

    @property
    def columns(self):
        return np.arange(self.x.shape[1])

    def scores(self, x):
        nearest = np.argsort(((x[:, None] - self.x) ** 2).sum(axis=2))[:, : self.neighbours]
        votes = self.y[nearest].sum(axis=1)
        return np.log((votes + 0.5) / (self.neighbours - votes + 0.5))[None]

    def to_dict(self):
        return {"x": self.x.tolist(), "y": self.y.tolist(), "k": self.neighbours}


class Votes(FittedPath):
    def __init__(self, votes):
        self.votes = votes

    @property
    def columns(self):
        return self.votes[0].columns

    @property
    def kkt(self):
        return np.full(len(self.votes), np.nan)

    def support(self):
        return np.ones((len(self.votes), len(self.columns)), bool)

    def scores(self, narrowed, part=slice(None)):
        return np.array([vote.scores(narrowed) for vote in self.votes[part]])

    def predictor(self, index):
        return self.votes[index]


class NearestNeighbours(Learner):
    name, title, parameter = "knn", "Nearest neighbours", "neighbours"

    def grid(self, design):
        return Grid.fixed(np.array([99.0, 31, 9, 3]))

    def fit_path(self, design, values, is_final=False):
        return Votes([Vote(design.x[design.rows], design.y[design.rows], int(k)) for k in values])

    def load(self, saved):
        return Vote(np.array(saved["x"]), np.array(saved["y"]), saved["k"])


@pytest.fixture
def rings(monkeypatch, write):
    monkeypatch.setitem(LEARNERS, "knn", NearestNeighbours())
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["east", "north"])
    return write(table.assign(ring=np.where(np.hypot(table.east, table.north) > 1.2, "out", "in")))


def test_is_validated_saved_loaded_and_reported(cli, rings):
    fitting = "evaluate", rings, "--penalty", "l2,knn", "--folds", 4
    linear, toy = cli.json(*fitting, "--save", "m.json", "--out", "out")["runs"]
    assert toy["test"]["metrics"]["error"] < 0.1 < 0.3 < linear["test"]["metrics"]["error"]
    assert [point["neighbours"] for point in toy["selection"]["curve"]] == [99, 31, 9, 3]
    assert "Nearest neighbours" in cli.ok(*fitting, "--details", "--stability")
    assert "Nearest neighbours" in Path("out/report.html").read_text("utf-8")
    assert Path("out/boundary-knn.png").exists()

    model, scored = nirclf.load_model("m.json"), pd.read_csv("out/test-predictions-knn.csv")
    assert model.name == "knn"
    probabilities = model.predict_proba(pd.read_csv(rings).iloc[scored.id - 1])
    assert probabilities[:, 1] == pytest.approx(scored.probability_out)
    assert "not linear" in cli.ok("explain", "m.json", "--out", "explained")
    row = cli.json("explain", "m.json", rings, "--row", scored.id[0])["row"]
    assert row["prediction"] == scored.prediction[0]


def test_joins_a_search_and_the_estimators(cli, rings):
    found = cli.json("search", rings, "--penalty", "l2,knn", "--top", 3, "--out", "out")
    assert [one["penalty"] for one in found["runs"][0]["model"]["members"]] == ["knn", "knn", "l2"]
    assert "neighbours" in cli.ok("select-lambda", rings, "--penalty", "knn", "--folds", 3)
    table = pd.read_csv(rings)
    x, y = table[["east", "north"]], table.ring
    assert nirclf.PenalizedClassifier("knn").fit(x, y).score(x, y) > 0.9
