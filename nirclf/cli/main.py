"""The process: from arguments to an exit status."""

import gc
import logging
import os
import sys
import threading
from contextlib import suppress

import typer

from nirclf.cli.app import build_app
from nirclf.errors import NirclfError

_BAD_INPUT, _FAULT, _INTERRUPTED = 2, 3, 130


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def run(arguments: list[str]) -> int:
    """Run one command in this process, and return its exit status."""
    logger = logging.getLogger("nirclf")
    logger.handlers, logger.propagate = [_Notices()], False
    try:
        status = build_app(arguments)(
            arguments or ["--help"], prog_name="nirclf", standalone_mode=False
        )
        with suppress(BrokenPipeError):
            sys.stdout.flush()
        return int(status or 0)
    except (BrokenPipeError, SystemExit):  # Typer turns a closed pipe into an exit
        return 0
    except Exception as error:
        from nirclf.cli.messages import tell

        if "--debug" in arguments:
            sys.excepthook(type(error), error, error.__traceback__)
        status, message = _explain(error)
        tell(f"Error: {message}")
        return status


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, NirclfError):
        return error.exit_status, str(error)
    if isinstance(error, typer.TyperException):
        return _BAD_INPUT, error.format_message()
    if isinstance(error, OSError):
        return _BAD_INPUT, f"{error.strerror or error}" + f": {error.filename}" * bool(
            error.filename
        ) + "."
    if isinstance(error, MemoryError):
        return _FAULT, "There is not enough memory; try --jobs 1, or fewer columns."
    return _FAULT, f"internal fault, {error!r}. Add --debug to see where."


def main() -> None:
    """The `nirclf` program."""
    # Threads go over splits. BLAS's own would only spin, and take time to start.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Imports make many objects and no garbage, and collecting among them costs a third of a run.
    gc.set_threshold(400_000)
    with suppress(AttributeError):
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    # The work has a thread of its own, so that Ctrl-C is heard even inside a long kernel.
    status = [_FAULT]
    worker = threading.Thread(target=lambda: status.append(run(sys.argv[1:])), daemon=True)
    try:
        worker.start()
        while worker.is_alive():
            worker.join(0.5)
    except KeyboardInterrupt:
        from nirclf.support.scratch import discard_all

        discard_all()
        os.write(
            2, b"\x1b[?25h\n" * sys.stderr.isatty() + b"Interrupted.\n"
        )  # shows the cursor again
        status.append(_INTERRUPTED)
    # Everything is flushed, and tearing down the libraries takes a tenth of a second.
    os._exit(status[-1])
