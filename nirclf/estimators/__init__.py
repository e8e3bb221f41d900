"""scikit-learn estimators, which take the same route as the commands."""

from nirclf.estimators.penalized import PenalizedClassifier, PenalizedRegressor
from nirclf.estimators.search import SearchClassifier, SearchRegressor

__all__ = ["PenalizedClassifier", "PenalizedRegressor", "SearchClassifier", "SearchRegressor"]
