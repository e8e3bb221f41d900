"""Each command as a function, with its options as keywords."""

import inspect as introspection
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from nirclf.api.running import run_command, write_outputs
from nirclf.errors import warn
from nirclf.options.commands import COMMANDS
from nirclf.options.resolve import resolve_keywords
from nirclf.options.table import OPTIONS, shown_default

if TYPE_CHECKING:
    from nirclf.api.channels import ChannelsResult
    from nirclf.api.conversion import ConversionResult
    from nirclf.api.evaluation import EvaluationResult
    from nirclf.api.explanation import ExplanationResult
    from nirclf.api.exploration import InspectionResult, MapResult
    from nirclf.api.prediction import PredictionResult
    from nirclf.api.transferring import TransferResult
    from nirclf.model.model import Model

Function = TypeVar("Function", bound=Callable[..., Any])
_TERMINAL_ONLY = {"json", "color", "debug", "quiet"}  # they do nothing where nothing is printed


def _with_options(function: Function) -> Function:
    """Put a command's options in its function's signature and help, as a notebook shows them."""
    command = COMMANDS[function.__name__.replace("_", "-")]
    names = [one for one in command.accepted if one not in {*command.arguments, *_TERMINAL_ONLY}]
    signature = introspection.signature(function)
    *arguments, _ = signature.parameters.values()
    keywords = [
        introspection.Parameter(
            _keyword(name), introspection.Parameter.KEYWORD_ONLY, default=_default(name)
        )
        for name in names
    ]
    function.__signature__ = signature.replace(parameters=arguments + keywords)  # type: ignore[attr-defined]
    summary = introspection.cleandoc(function.__doc__ or "")
    function.__doc__ = "\n".join([summary, "", "Options", "-------", *map(_help, names)])
    return function


def _default(name: str) -> Any:
    return None if OPTIONS[name].is_list else OPTIONS[name].default


def _keyword(name: str) -> str:
    return "C" if name == "c" else name


def _help(name: str) -> str:
    option = OPTIONS[name]
    if option.is_switch:
        return f"{_keyword(name)}={option.usual is not True}\n    {option.help}"
    default = f" Default: {shown_default(name)}." if shown_default(name) else ""
    return f"{_keyword(name)} : {option.metavar}\n    {option.help}{default}"


def _run(command: str, /, **options: Any) -> Any:
    spec = resolve_keywords(command, options)
    result = run_command(spec)
    write_outputs(result, spec)
    warn(result.warnings)
    return result


@_with_options
def inspect(data: Any = None, **options: Any) -> "InspectionResult":
    """Give the sizes and class balance, and say what is wrong with the data."""
    return _run("inspect", data=data, **options)


@_with_options
def tsne(data: Any = None, **options: Any) -> "MapResult":
    """Map all the rows, and the training rows, in two dimensions."""
    return _run("tsne", data=data, **options)


@_with_options
def select_lambda(data: Any = None, **options: Any) -> "EvaluationResult":
    """Trace the validation curve and pick lambda, without reading test labels."""
    return _run("select-lambda", data=data, **options)


@_with_options
def select_channels(data: Any = None, **options: Any) -> "ChannelsResult":
    """Find how few channels will do, and which, without reading test labels."""
    return _run("select-channels", data=data, **options)


@_with_options
def evaluate(data: Any = None, **options: Any) -> "EvaluationResult":
    """Select lambda, refit, and score the test rows."""
    return _run("evaluate", data=data, **options)


@_with_options
def search(data: Any = None, **options: Any) -> "EvaluationResult":
    """Try pre-treatments and penalties, average the best, and compare with PLS."""
    return _run("search", data=data, **options)


@_with_options
def predict(model: Any = None, data: Any = None, **options: Any) -> "PredictionResult":
    """Label new rows with a model, or with the file of a saved one."""
    return _run("predict", model=model, data=data, **options)


@_with_options
def score(model: Any = None, data: Any = None, **options: Any) -> "EvaluationResult":
    """Give a model's scorecard on labelled rows."""
    return _run("score", model=model, data=data, **options)


@_with_options
def transfer(model: Any = None, data: Any = None, **options: Any) -> "TransferResult":
    """Make a model work on the instrument that measured `data`."""
    return _run("transfer", model=model, data=data, **options)


@_with_options
def explain(model: Any = None, data: Any = None, **options: Any) -> "ExplanationResult":
    """Give a model's coefficients and boundary, or one row's terms."""
    return _run("explain", model=model, data=data, **options)


@_with_options
def convert(data: Any = None, **options: Any) -> "ConversionResult":
    """Give any input, such as a folder of an instrument's files, as one table."""
    return _run("convert", data=data, **options)


def load_model(file: str | PathLike[str]) -> "Model":
    """Read a saved model, from this release or any earlier one."""
    from nirclf.model.storage import read_model

    return read_model(Path(file))
