"""Awkward random problems. `make stress` runs thousands."""

import os

import numpy as np
import pytest
from scipy import sparse

import nirclf
from tests.independent import assert_certified
from tests.samples import library, problem

BATCH = 50
PROBLEMS = int(os.environ.get("NIRCLF_STRESS", 300))


def awkward(seed):
    rng = np.random.default_rng(seed)
    family = rng.choice(["binomial", "binomial", "multinomial", "gaussian"])
    rows, columns = rng.choice([4, 7, 15, 40, 120, 400]), rng.choice([1, 2, 5, 30, 150, 500])
    x, y = problem(rows, columns, family, rng.choice([0, 0.9, 0.9999]), rng.integers(3, 6), seed)
    if rng.random() < 0.4:
        copies = rng.integers(columns, size=(2, 1 + columns // 3))
        x[:, copies[0]] = x[:, copies[1]] + rng.choice([0, 1e-12, 1e-8, 1e-4]) * x[:, copies[0]]
    if rng.random() < 0.2:
        x = np.round(x) if rng.random() < 0.5 else x**5
    if family != "gaussian":
        kind = rng.random()
        if kind < 0.25:
            y = 1.0 * (x[:, 0] > np.median(x[:, 0])) * (1 + (family == "multinomial") * (y > 1))
        elif kind < 0.45:
            y[4:] = 0
        y[: 2 + (family == "multinomial")] = np.arange(2 + (family == "multinomial"))
    else:
        y = y * 10.0 ** rng.integers(-3, 5)
    is_rescaled = rng.random() < 0.4
    if is_rescaled:
        x = (x + rng.choice([0, 30])) * 10 ** rng.uniform(-7, 7, columns)
    options = {"l1_ratio": rng.choice([0, 1e-6, 1e-3, 0.05, 0.5, 0.99, 1 - 1e-7, 1, 1])}
    if rng.random() < 0.3:
        options["weights"] = 10 ** (rng.choice([1, 5]) * rng.uniform(-1, 1, rows))
    # A separating unpenalised column has no finite optimum, and far from the origin its growing
    # coefficient loses the last digits to rounding; docs/methods.md states that limit.
    if rng.random() < 0.25 and columns > 2 and not is_rescaled:
        options["unpenalized"] = [0, 1]
        x[:, 1] = np.arange(rows) < rng.integers(1, 4)  # a rare level, which may separate
    return x, y, str(family), options, rng


@pytest.mark.parametrize("batch", range(PROBLEMS // BATCH))
@pytest.mark.filterwarnings("ignore:The classes are separated")
def test_awkward_problems_are_certified(batch):
    for seed in range(batch * BATCH, (batch + 1) * BATCH):
        x, y, family, options, rng = awkward(seed)
        path = nirclf.fit_path(x, y, family, **options)
        assert_certified(x, y, path, family, **options)
        far_down = path.lambdas[0] * 10 ** rng.uniform(-6, -3)
        assert_certified(
            x, y, nirclf.fit_path(x, y, family, lambdas=[far_down], **options), family, **options
        )


@pytest.mark.parametrize("batch", range(PROBLEMS // BATCH // 3))
@pytest.mark.filterwarnings("ignore:The classes are separated")
def test_sparse_problems_are_certified(batch):
    for seed in range(batch * BATCH, (batch + 1) * BATCH):
        x, y, family, options, rng = awkward(seed)
        x[rng.random(x.shape) < rng.choice([0, 0.5, 0.9], x.shape[1])] = 0
        path = nirclf.fit_path(sparse.csc_array(x), y, family, **options)
        assert_certified(x, y, path, family, **options)


@pytest.mark.parametrize("seed", range(PROBLEMS // BATCH))
def test_many_classes_are_certified_with_no_room_for_a_whole_factor(seed, monkeypatch):
    monkeypatch.setattr("nirclf.learners.glm.kernels.state._USUAL_ORDER", 20)
    monkeypatch.setattr("nirclf.learners.glm.solve._BLOCK_CELLS", 200)
    rng = np.random.default_rng(seed)
    x, y = library(rng.integers(6, 14), rng.integers(3, 9), rng.choice([25, 60]), seed)
    options = {"l1_ratio": [1, 0.5, 0][seed % 3]}
    if rng.random() < 0.3:
        options["weights"] = rng.uniform(0.1, 1, len(y))
    path = nirclf.fit_path(x, y, "multinomial", **options)
    assert_certified(x, y, path, "multinomial", **options)
