"""Exact penalised logistic regression for near-infrared spectra and other tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nirclf.errors import CertificationError, InputError, NirclfWarning

if TYPE_CHECKING:
    from nirclf.api.functions import (
        convert,
        evaluate,
        explain,
        inspect,
        load_model,
        predict,
        score,
        search,
        select_channels,
        select_lambda,
        transfer,
        tsne,
    )
    from nirclf.api.paths import fit_path, validation_curve
    from nirclf.estimators import (
        PenalizedClassifier,
        PenalizedRegressor,
        SearchClassifier,
        SearchRegressor,
    )

__version__ = "0.2.0"
__all__ = [
    "CertificationError",
    "InputError",
    "NirclfWarning",
    "PenalizedClassifier",
    "PenalizedRegressor",
    "SearchClassifier",
    "SearchRegressor",
    "convert",
    "evaluate",
    "explain",
    "fit_path",
    "inspect",
    "load_model",
    "predict",
    "score",
    "search",
    "select_channels",
    "select_lambda",
    "transfer",
    "tsne",
    "validation_curve",
]
_HOMES = ("api.functions", "api.paths", "estimators")  # the cheapest to import first


def __getattr__(name: str) -> Any:
    # Lazily, so that the command line starts without any numerical library.
    if name not in __all__:
        raise AttributeError(f"module 'nirclf' has no attribute {name!r}")
    modules = (import_module(f"nirclf.{home}") for home in _HOMES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
