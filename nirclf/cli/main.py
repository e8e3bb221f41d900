"""The process: its streams, its signals and its exit status.

It imports little, so that Ctrl-C is heard from the first moment.
"""

import gc
import glob
import io
import os
import signal
import sys
import threading
from itertools import pairwise

_SIGNALLED = 128  # a shell adds the signal's number to this
_FAULT = 3
_OBJECTS_BETWEEN_COLLECTIONS = 400_000  # more than all the imports make
_SIGNAL_CHECK_SECONDS = 0.1  # on Windows a signal does not end a wait


def main() -> None:
    """The `nirclf` program."""
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # as it is for a background job
            signal.signal(number, _stop)
    # Threads go over splits. BLAS's own would only spin, and take time to start.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Imports make many objects and no garbage, and collecting among them costs a third of a run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    _prepare_streams()
    # The work has a thread of its own, so that a signal is heard even inside a long kernel.
    status = [_FAULT]
    arguments = with_wildcards_expanded(sys.argv[1:]) if os.name == "nt" else sys.argv[1:]
    worker = threading.Thread(target=lambda: status.append(run(arguments)), daemon=True)
    worker.start()
    while worker.is_alive():
        worker.join(_SIGNAL_CHECK_SECONDS)
    # Everything is flushed, and tearing down the libraries takes a tenth of a second.
    os._exit(status[-1])


def run(arguments: list[str]) -> int:
    """Run one command in this process, and return its exit status."""
    from nirclf.cli.failures import run_app

    return run_app(arguments)


def with_wildcards_expanded(arguments: list[str]) -> list[str]:
    """Windows shells leave `*.spc` to the program. A `?` stays, since it is a missing code too."""
    expanded = []
    for before, word in pairwise(["", *arguments]):
        is_pattern = "*" in word and not before.startswith("--")  # an option takes one value
        pattern = "*".join(map(glob.escape, word.split("*")))
        matches = glob.glob(pattern) if is_pattern else []  # noqa: PTH207  (it may be absolute)
        expanded += sorted(matches) or [word]
    return expanded


def _prepare_streams() -> None:
    """A closed stream discards what it is given, and a redirected one is UTF-8 in any locale."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115  (for the whole run)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def _stop(number: int, frame: object) -> None:
    try:
        if scratch := sys.modules.get("nirclf.support.scratch"):  # else there can be no files
            scratch.discard_all()
        show_cursor = b"\x1b[?25h\n" if os.isatty(2) else b""  # a progress bar hides it
        os.write(2, show_cursor + b"Interrupted.\n")
    finally:
        os._exit(_SIGNALLED + number)
