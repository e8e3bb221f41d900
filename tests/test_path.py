import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import ElasticNet, LogisticRegression

import nirclf
from nirclf.errors import CertificationError, InputError
from nirclf.learners.glm.families import FAMILIES
from nirclf.learners.glm.kernels import newton
from nirclf.learners.glm.path import StandardizedProblem
from tests.independent import assert_certified, path_residuals
from tests.samples import problem


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0.01, 0])
@pytest.mark.parametrize("shape", [(40, 300, 0.99), (900, 12, 0.5), (70, 70, 0)])
def test_every_fit_is_optimal(family, l1_ratio, shape):
    x, y = problem(shape[0], shape[1], family, shape[2])
    path = nirclf.fit_path(x, y, family, l1_ratio)
    assert_certified(x, y, path, family, l1_ratio)
    reported = path.kkt * path.lambdas
    assert reported == pytest.approx(
        path_residuals(x, y, path, family, l1_ratio), rel=0.05, abs=1e-11
    )


def test_the_check_can_fail():
    x, y = problem(50, 10)
    path = nirclf.fit_path(x, y, lambdas=[0.02])
    path.coefficients[0] *= 1.0001
    with pytest.raises(AssertionError):
        assert_certified(x, y, path)


def test_the_grid_starts_where_the_first_column_enters():
    x, y = problem(60, 20)
    path = nirclf.fit_path(x, y)
    assert not path.coefficients[0].any()
    assert nirclf.fit_path(x, y, lambdas=[path.lambdas[0] * 0.999]).coefficients.any()


def test_lambdas_come_back_largest_first_with_their_own_fits():
    x, y = problem(60, 20)
    path = nirclf.fit_path(x, y, lambdas=[0.001, 0.1, 0.01, 0.1])
    assert path.lambdas.tolist() == [0.1, 0.1, 0.01, 0.001]
    assert_certified(x, y, path)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_agrees_with_scikit_learn(family):
    x, y = problem(80, 6, family, classes=3)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    other = LogisticRegression(
        C=1 / (80 * 0.03), l1_ratio=0.4, solver="saga", tol=1e-12, max_iter=10**5
    )
    path = nirclf.fit_path(x, y, family, 0.4, [0.03])
    assert np.atleast_2d(path.coefficients[0]) == pytest.approx(other.fit(x, y).coef_, abs=1e-5)


def test_the_gaussian_ridge_part_is_scaled_as_in_glmnet():
    x, y = problem(80, 6, "gaussian")
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), 50 * y
    l1, l2 = 2 * 0.3, 2 * 0.7 / y.std()
    other = ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2), tol=1e-14).fit(x, y)
    assert nirclf.fit_path(x, y, "gaussian", 0.3, [2]).coefficients[0] == pytest.approx(
        other.coef_, rel=1e-4
    )


@given(
    st.integers(0, 10**6),
    st.sampled_from(list(FAMILIES)),
    st.sampled_from([0, 0.5]),
    st.sampled_from([5, 90]),
)
def test_integer_weights_equal_repeated_rows(seed, family, l1_ratio, columns):
    x, y = problem(45, columns, family, classes=3, seed=seed)
    counts = np.random.default_rng(seed).integers(0, 4, len(y))
    counts[np.unique(y, return_index=True)[1]] = 1
    weighted = nirclf.fit_path(x, y, family, l1_ratio, [0.05], weights=counts)
    repeated = nirclf.fit_path(x.repeat(counts, axis=0), y.repeat(counts), family, l1_ratio, [0.05])
    assert weighted.coefficients == pytest.approx(repeated.coefficients, abs=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("l1_ratio", [0, 0.3, 1])
def test_unpenalised_columns_and_unscaled_ones(family, l1_ratio):
    x, y = problem(90, 150, family, 0.9)
    x *= np.geomspace(0.1, 10, 150)
    options = {"unpenalized": [3, 70], "standardize": False}
    path = nirclf.fit_path(x, y, family, l1_ratio, **options)
    assert_certified(x, y, path, family, l1_ratio, **options)
    assert path.coefficients[..., [3, 70]].all()


def test_memory_order_and_type_do_not_matter_and_the_input_is_untouched():
    x, y = problem(30, 8)
    x = x.astype(np.float32).astype(float)
    x.flags.writeable = False
    expected = nirclf.fit_path(x, y).coefficients
    for same in (
        np.asfortranarray(x),
        x.astype(np.float32),
        x.repeat(2, axis=1)[:, ::2],
        x.tolist(),
    ):
        assert np.array_equal(nirclf.fit_path(same, y).coefficients, expected)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_a_familys_loss_mean_and_null_model_agree(family):
    x, y = problem(40, 2, family.name, classes=3)
    fitted = StandardizedProblem(x, y, family, 1.0, classes=len(np.unique(y))).problem
    scores = np.random.default_rng(0).normal(size=fitted.y.shape)
    step = np.zeros_like(scores)
    step[-1] = 1e-4
    below, at, above = (family.row_losses(scores + k * step, fitted.y) for k in (-1, 0, 1))
    assert (above - below) / 2e-4 == pytest.approx((family.mean(scores) - fitted.y)[-1], abs=1e-7)
    assert ((above - 2 * at + below) / 1e-8).max() <= family.curvature_bound + 1e-5
    null = family.null_intercepts(fitted.y, fitted.weights)[:, None]
    assert family.mean(null)[:, 0] == pytest.approx(fitted.y @ fitted.weights)


def test_importing_the_solver_loads_neither_numba_nor_scipy():
    code = (
        "import sys; from nirclf.learners.glm import comparison, inference; "
        "print({'numba', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_uncertified_fit_is_an_error(monkeypatch, cli):
    monkeypatch.setattr(newton, "solve_path", lambda *arguments: None)
    with pytest.raises(CertificationError):
        nirclf.fit_path(*problem(30, 5))
    assert cli("evaluate", "--demo", "--lambda", 0.1).status == 3


@pytest.mark.parametrize(
    "change",
    [
        {"x": np.full((30, 5), np.nan)},
        {"y": np.zeros(30)},
        {"y": np.arange(30) % 3},
        {"y": np.ones(29)},
        {"l1_ratio": 2},
        {"lambdas": [-1]},
        {"family": "poisson"},
        {"weights": -np.ones(30)},
        {"unpenalized": [5]},
    ],
)
def test_bad_arguments_are_refused(change):
    x, y = problem(30, 5)
    with pytest.raises(InputError):
        nirclf.fit_path(**{"x": x, "y": y} | change)
