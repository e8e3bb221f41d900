"""Messages and progress on stderr, and files written whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from nirclf.errors import InputError
from nirclf.options.options import Settings
from nirclf.options.resolve import input_files
from nirclf.report.blocks import printable
from nirclf.support.scratch import scratch_file


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def progress_bar(settings: Settings) -> Iterator[Any]:
    """A function that shows progress, if anyone is watching."""
    if settings.quiet or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, no_color=None if settings.color else True)
    with Progress(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Working", total=None)
        yield lambda label, done, total: bar.update(
            task, description=label, completed=done, total=total
        )


def check_destinations(settings: Settings) -> None:
    """Refuse before the work what would fail after it."""
    if settings.save:
        _check_file(settings.save, settings)
    for folder in filter(None, [settings.out, settings.save and settings.save.parent]):
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"Cannot write to {folder}: {nearest} is not a folder.")


def _check_file(path: Path, settings: Settings) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file.")
    if any(given.exists() and given.samefile(path) for given in input_files(settings)):
        raise InputError(f"Will not write {path}: it is an input of this run.")


def write_files(files: Mapping[Path, str | bytes | Path], settings: Settings) -> None:
    """Write each beside its place, and move them there only once all are complete."""
    for path in files:
        _check_file(path, settings)
    try:
        with ExitStack() as stack:
            staged = {}
            for path, content in files.items():
                target = path.resolve()
                target.parent.mkdir(parents=True, exist_ok=True)
                staged[target] = stack.enter_context(scratch_file(beside=target))
                _write(staged[target], content)
            for target, complete in staged.items():
                if target.exists():
                    shutil.copymode(target, complete)
                complete.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _write(path: Path, content: str | bytes | Path) -> None:
    with path.open("wb") as stream:
        if isinstance(content, Path):
            with content.open("rb") as source:
                shutil.copyfileobj(source, stream)
        else:
            stream.write(
                content.encode(errors="backslashreplace") if isinstance(content, str) else content
            )
        stream.flush()
        os.fsync(stream.fileno())
