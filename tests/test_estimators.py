import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import nirclf
from nirclf import PenalizedClassifier, PenalizedRegressor
from tests.samples import problem


@parametrize_with_checks([PenalizedClassifier(), PenalizedRegressor()])
def test_scikit_learns_contract(estimator, check):
    check(estimator)


def test_selects_as_the_validation_curve_does():
    x, y = problem(80, 30)
    held_out = [test for _, test in KFold(5).split(x)]
    fitted = PenalizedClassifier(cv=KFold(5), measure="deviance").fit(x, np.where(y, "b", "a"))
    assert fitted.lambda_ == nirclf.validation_curve(x, y, held_out, measure="deviance").lambda_min
    assert fitted.coef_ == pytest.approx(
        nirclf.fit_path(x, y, lambdas=[fitted.lambda_]).coefficients, abs=1e-5
    )


def test_a_splitters_training_rows_are_respected():
    x, y = problem(90, 5, "gaussian")
    pairs = list(TimeSeriesSplit(2).split(x))[:1]
    before = PenalizedRegressor(cv=pairs, lambdas=[0.1, 0.01]).fit(x, y).curve_.validation
    y[60:] = 0
    assert np.array_equal(
        PenalizedRegressor(cv=pairs, lambdas=[0.1, 0.01]).fit(x, y).curve_.validation, before
    )


def test_in_a_pipeline_and_a_grid_search():
    x, y = problem(90, 8, "gaussian")
    pipeline = make_pipeline(StandardScaler(), PenalizedRegressor())
    search = GridSearchCV(pipeline, {"penalizedregressor__alpha": [100, 0.01]}).fit(x, y)
    assert search.best_estimator_[-1].lambda_ == 0.01
    assert search.best_score_ > 0.5
