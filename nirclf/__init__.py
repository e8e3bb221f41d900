"""Exact penalised logistic regression for near-infrared spectra and other tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nirclf.api.paths import fit_path, load_model, validation_curve
    from nirclf.estimators import PenalizedClassifier, PenalizedRegressor

__version__ = "0.1.0"
__all__ = [
    "PenalizedClassifier",
    "PenalizedRegressor",
    "fit_path",
    "load_model",
    "validation_curve",
]


def __getattr__(name: str) -> Any:
    # Lazily, so that the command line starts without any numerical library.
    if name not in __all__:
        raise AttributeError(f"module 'nirclf' has no attribute {name!r}")
    module = "estimators" if name.startswith("Penalized") else "api.paths"
    return getattr(import_module(f"nirclf.{module}"), name)
