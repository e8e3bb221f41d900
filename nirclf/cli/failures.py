"""From any failure to one line and an exit status."""

import logging
import sys

import typer

from nirclf.cli.app import build_app, is_completing
from nirclf.cli.messages import show, tell
from nirclf.errors import InputError, NirclfError

_ONLY_SHOW_TEXT = {"--help", "-h", "--version"}
_FOR_COMPLETION = {"--show-completion", "--install-completion"}


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def run_app(arguments: list[str]) -> int:
    """Run the command that the arguments name, and return its exit status."""
    logger = logging.getLogger("nirclf")
    logger.handlers, logger.propagate = [_Notices()], False
    arguments = arguments or ["--help"]
    try:
        status = build_app(arguments)(arguments, prog_name="nirclf", standalone_mode=False)
        show("")  # flushes what Typer printed
        return int(status or 0)
    except SystemExit as exited:
        if is_completing() or _FOR_COMPLETION.intersection(arguments):
            return int(exited.code or 0)
        # This is how Typer meets a closed pipe, which must never count as a passed gate.
        return 0 if _ONLY_SHOW_TEXT.intersection(arguments) else NirclfError.exit_status
    except Exception as error:
        if "--debug" in arguments:
            sys.excepthook(type(error), error, error.__traceback__)
        failure = _as_expected(error)
        tell(f"Error: {failure}")
        return failure.exit_status


def _as_expected(error: Exception) -> NirclfError:
    if isinstance(error, NirclfError):
        return error
    if isinstance(error, typer.TyperException):
        return InputError(error.format_message())
    if isinstance(error, OSError):
        where = f": {error.filename}" if error.filename else ""
        return InputError(f"{error.strerror or error}{where}.")
    if isinstance(error, MemoryError):
        return NirclfError("There is not enough memory; try --jobs 1, or fewer columns.")
    return NirclfError(f"internal fault, {error!r}. Add --debug to see where.")
