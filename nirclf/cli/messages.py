"""Messages and progress, on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from nirclf.options.output import OutputOptions
from nirclf.parallel.threads import Progress
from nirclf.report.text import printable


def tell(text: str) -> None:
    """Print a line that is no part of the result."""
    print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def progress_bar(options: OutputOptions) -> Iterator[Progress | None]:
    """A function that shows progress, if anyone is watching."""
    if options.quiet or not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, no_color=None if options.color else True)
    with progress.Progress(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Working", total=None)
        yield lambda label, done, total: bar.update(
            task, description=label, completed=done, total=total
        )
