"""The Typer application: which command takes which options."""

import inspect
import logging
from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple

import typer

from nirclf import __version__
from nirclf.options.options import DEFAULTS, OPTIONS
from nirclf.support.phrases import flag

_FILE = "demo sheet decimal objects"
_READING = (
    f"{_FILE} test test_sheet target labels test_labels positive cut features drop group weights "
    "impute family"
)
_MODEL = "test_fraction penalty l1_ratio multiclass unpenalized standardize balance"
_PATH = "pretreat lambda_grid max_features rule stability"
_SPLITS = (
    "splits val_fraction stratify folds repeats splits_file measure seed jobs scheduler details"
)
_FIXED = "lambda_ c solver learning_rate iterations"
_RESULT = "threshold save require"
_ALWAYS = "json out quiet color config debug"


class Command(NamedTuple):
    summary: str
    example: str
    arguments: tuple[str, ...]
    options: str

    @property
    def accepted(self) -> list[str]:
        listed = f"{self.options} {_ALWAYS}".split()
        return [*self.arguments, *(name for name in OPTIONS if name in listed)]


COMMANDS = {
    "inspect": Command(
        "Show the sizes and class balance, and what is wrong with the data.",
        "nirclf inspect train.csv --test test.csv",
        ("data",),
        _READING,
    ),
    "tsne": Command(
        "Map all the rows, and the training rows, in two dimensions.",
        "nirclf tsne --demo --out out/tsne",
        ("data",),
        f"{_READING} pretreat perplexity seed jobs",
    ),
    "select-lambda": Command(
        "Draw the validation curve and pick lambda, without reading test labels.",
        "nirclf select-lambda --demo --penalty l1 --rule 1se",
        ("data",),
        f"{_READING} {_MODEL} {_PATH} {_SPLITS}",
    ),
    "evaluate": Command(
        "Select lambda, refit, and score the test rows.",
        "nirclf evaluate --demo --penalty l1,l2 --out out/demo",
        ("data",),
        f"{_READING} {_MODEL} {_PATH} {_SPLITS} {_RESULT} {_FIXED}",
    ),
    "search": Command(
        "Try pre-treatments and penalties, average the best, and compare with PLS.",
        "nirclf search --demo --save model.json",
        ("data",),
        f"{_READING} {_MODEL} {_SPLITS} {_RESULT} pretreat pipelines top nested",
    ),
    "predict": Command(
        "Label new rows with a saved model, as CSV.",
        "nirclf predict model.json batch.csv > labels.csv",
        ("model", "data"),
        f"{_FILE} bands jobs",
    ),
    "score": Command(
        "Give a saved model's scorecard on labelled rows.",
        "nirclf score model.json checked.csv --require 'recall>=0.9'",
        ("model", "data"),
        f"{_FILE} target labels require details",
    ),
    "explain": Command(
        "Show a saved model's coefficients and boundary, or one row's terms.",
        "nirclf explain model.json batch.csv --row 3",
        ("model", "data"),
        f"{_FILE} row details",
    ),
}


def shown_default(name: str) -> str:
    default = getattr(DEFAULTS, name)
    if isinstance(default, tuple):
        return ",".join(default)
    return "" if default is None or isinstance(default, bool) else f"{default}".removesuffix(".0")


def spelling(name: str) -> str:
    return f"--no-{flag(name)[2:]}" if getattr(DEFAULTS, name) is True else flag(name)


def _parameters(name: str, is_argument: bool) -> Iterator[inspect.Parameter]:
    """Values arrive as text, or None if unset; `resolve` parses them and fills in the rest."""
    option, default = OPTIONS[name], shown_default(name)
    kind: Any = list[str] if option.repeatable else str if option.metavar else bool
    shown: dict[str, Any] = {
        "metavar": option.metavar or " ",
        "help": option.help + f" Default: {default}." * bool(default),
        "show_default": False,
    }
    if is_argument:
        declared = {name: typer.Argument(None, **shown)}
    else:
        declared = {name: typer.Option(None, spelling(name), rich_help_panel=option.group, **shown)}
    if getattr(DEFAULTS, name) is True:  # the plain form is only there to overrule a config file
        declared = {f"no_{name}": declared[name], name: typer.Option(None, flag(name), hidden=True)}
    for key, info in declared.items():
        yield inspect.Parameter(
            key, inspect.Parameter.KEYWORD_ONLY, default=info, annotation=kind | None
        )


def _callback(name: str, with_options: bool) -> Callable[..., int]:
    command = COMMANDS[name]

    def call(**flags: Any) -> int:
        from nirclf.cli import commands
        from nirclf.cli.output import check_destinations
        from nirclf.options.resolve import resolve

        given = {key: value for key, value in flags.items() if value is not None and value != []}
        for key in [key for key in given if key.startswith("no_")]:
            given[key.removeprefix("no_")] = not given.pop(key)
        settings = resolve(given, command.accepted)
        logging.getLogger("nirclf").setLevel(logging.ERROR if settings.quiet else logging.INFO)
        check_destinations(settings)
        status: int = getattr(commands, name.replace("-", "_"))(settings)
        return status

    accepted = command.accepted if with_options else []
    parameters = [one for key in accepted for one in _parameters(key, key in command.arguments)]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call


def _show_version(asked: bool) -> None:
    if asked:
        print(f"nirclf {__version__}")
        raise typer.Exit


def build_app(arguments: list[str]) -> typer.Typer:
    """Only a command that the arguments name gets its options, which halves the start-up."""
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback(epilog="Example: nirclf evaluate --demo")
    def nirclf(
        version: Annotated[
            bool,
            typer.Option(
                "--version",
                metavar=" ",
                help="Show the version.",
                callback=_show_version,
                is_eager=True,
            ),
        ] = False,
    ) -> None:
        """Classify NIR spectra and other tables with exact penalised logistic regression."""

    for name, command in COMMANDS.items():
        register = app.command(name, help=command.summary, epilog=f"Example: {command.example}")
        register(_callback(name, name in arguments))
    return app
