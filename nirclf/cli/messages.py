"""Results on stdout; messages and progress on stderr. Nobody need be reading either."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from nirclf.options.output import OutputOptions
from nirclf.report.text import printable
from nirclf.support.progress import watching_reading

if TYPE_CHECKING:
    from nirclf.parallel.threads import Progress


def show(text: str) -> None:
    """Print part of the result. A reader that has left changes no exit status."""
    with suppress(BrokenPipeError):
        sys.stdout.write(text)
        sys.stdout.flush()


def tell(text: str) -> None:
    """Print a line that is no part of the result."""
    with suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def progress_bar(options: OutputOptions) -> Iterator["Progress | None"]:
    """A function that shows progress, if anyone is watching."""
    if options.quiet or not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, no_color=None if options.color else True)
    with progress.Progress(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Working", total=None)

        def update(label: str, done: int, total: int) -> None:
            bar.update(task, description=label, completed=done, total=total)

        with watching_reading(update):
            yield update
