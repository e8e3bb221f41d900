"""The Typer application, built from the tables of commands and options."""

import inspect
import os
import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import typer

from nirclf import __version__
from nirclf.errors import InputError
from nirclf.options.commands import COMMANDS, Command
from nirclf.options.table import MAY_BE_SEVERAL, OPTIONS, shown_default, spelling
from nirclf.support.phrases import flag, quote


def is_completing() -> bool:
    """Whether a shell is asking what may follow, in which case the words are not in `argv`."""
    return "_NIRCLF_COMPLETE" in os.environ


def _show_help(context: typer.Context, asked: bool) -> None:
    if asked:
        print(context.get_help())
        raise typer.Exit


# In place of Typer's own, which shows "<bool>" as if it took a value.
_HELP = typer.Option(
    False, "--help", "-h", metavar=" ", help="Show this help.", callback=_show_help, is_eager=True
)


def _parameters(name: str, command: Command) -> Iterator[inspect.Parameter]:
    """Values arrive as text, or None if unset; `resolve` parses them and fills in the rest."""
    option, default = OPTIONS[name], shown_default(name)
    is_repeatable = option.is_list or name in MAY_BE_SEVERAL
    kind: Any = bool if option.is_switch else list[str] if is_repeatable else str
    shown: dict[str, Any] = {
        "metavar": option.metavar or " ",
        "help": f"{option.help} Default: {default}." if default else option.help,
        "show_default": False,
    }
    if name in command.arguments:
        declared = {name: typer.Argument(None, **shown)}
    else:
        panel = None if name in command.common.split() else f"More: {option.panel.lower()}"
        declared = {name: typer.Option(None, spelling(name), rich_help_panel=panel, **shown)}
    if option.usual is True:  # the plain form is only there to overrule a config file
        declared = {f"no_{name}": declared[name], name: typer.Option(None, flag(name), hidden=True)}
    for key, info in declared.items():
        yield inspect.Parameter(
            key, inspect.Parameter.KEYWORD_ONLY, default=info, annotation=kind | None
        )


def _check_data_files(files: list[str], arguments: list[str]) -> None:
    """Refuse a word that DATA would swallow: `--test test/*` must not put test files among it."""
    if len(files) < 2:
        return
    starts = [i for i in range(len(arguments)) if arguments[i : i + len(files)] == files]
    before = " ".join(arguments[max(0, starts[0] - 2) : starts[0]]) if starts else ""
    if not starts or re.search(r"^--(test|reference) |(^| )--(test|reference)=", before):
        raise InputError(
            f"It is unclear whether {quote(files[-1])} is part of DATA. Give DATA's files together "
            "and before the options, each of which takes one value; --test takes a folder too."
        )


def _callback(name: str, arguments: list[str]) -> Callable[..., int]:
    command = COMMANDS[name]

    def call(help: bool, **flags: Any) -> int:
        # First, as Python 3.11 took 25 ms longer over it at the end of a long chain of imports.
        import numpy  # noqa: F401

        from nirclf.cli.delivery import run_and_print
        from nirclf.options.resolve import resolve

        _check_data_files(flags.get("data") or [], arguments)
        return run_and_print(resolve(name, flags))

    accepted = command.accepted if name in arguments or is_completing() else []
    parameters = [one for key in accepted for one in _parameters(key, command)]
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters.append(inspect.Parameter("help", keyword, default=_HELP, annotation=bool))
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call


def _show_version(asked: bool) -> None:
    if asked:
        print(f"nirclf {__version__}")
        raise typer.Exit


def build_app(arguments: list[str]) -> Callable[..., Any]:
    """Only a command that the arguments name gets its options, which halves the start-up."""
    app = typer.Typer(
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": []},
    )

    @app.callback(epilog="Start with: nirclf evaluate --demo")
    def nirclf(
        version: Annotated[
            bool,
            typer.Option(
                "--version",
                help="Show the version.",
                callback=_show_version,
                is_eager=True,
            ),
        ] = False,
        help: bool = _HELP,
    ) -> None:
        """Classify NIR spectra and other tables, or predict an amount, with an honest error."""

    for name, command in COMMANDS.items():
        register = app.command(name, help=command.summary, epilog=f"Example: {command.example}")
        register(_callback(name, arguments))
    program = typer.main.get_command(app)
    for switch in program.params:  # Typer shows "<bool>" after a switch, as if it took a value
        switch.metavar = " "
    return program
