"""Forms of a learner that are tuned beside lambda: glmnet's relaxed fit, and the L1 share."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import nirclf
from tests.conftest import BASE
from tests.samples import problem


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_relaxed_fit_blends_the_lasso_with_the_refit_of_its_columns(family):
    x, y = problem(400, 30, family)
    is_amount = family == "gaussian"
    estimator = nirclf.PenalizedRegressor if is_amount else nirclf.PenalizedClassifier
    alpha = 0.3 if is_amount else 0.06
    lasso = estimator(alpha=alpha).fit(x, y).coef_.ravel()
    relaxed = estimator(alpha=alpha, relax=True, cv=5).fit(x, y)
    free = LinearRegression() if is_amount else LogisticRegression(C=np.inf, tol=1e-10)
    refit = np.zeros(30)
    refit[lasso != 0] = free.fit(x[:, lasso != 0], y).coef_.ravel()
    gamma = relaxed.gamma_
    assert gamma < 1
    assert relaxed.coef_.ravel() == pytest.approx(gamma * lasso + (1 - gamma) * refit, abs=1e-5)


def test_a_relaxed_fit_of_separated_wide_classes_is_certified_and_saved(cli):
    run = cli.run(*BASE, "--relax", "--folds", 3, "--rule", "1se", "--save", "m.json")
    forms = run["selection"]["forms"]
    assert [one["gamma"] for one in forms] == [1, 0.75, 0.5, 0.25, 0]
    assert run["selection"]["kkt"] <= 1e-6
    assert nirclf.load_model("m.json").members[0].settings == {"gamma": run["model"]["gamma"]}


def test_l1_shares_are_tuned_on_the_same_splits(cli):
    options = *BASE, "--penalty", "enet", "--splits", 5
    alone = {share: cli.run(*options, "--l1-ratio", share) for share in (0.9, 0.1)}
    losses = {
        share: min(point["validation"] for point in run["selection"]["curve"])
        for share, run in alone.items()
    }
    tuned = cli.run(*options, "--l1-ratio", "0.1,0.9")
    assert {one["l1_ratio"]: one["validation"] for one in tuned["selection"]["forms"]} == losses
    assert tuned["model"] == alone[min(losses, key=losses.get)]["model"]
