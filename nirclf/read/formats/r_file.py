"""Read an R file in a process of its own, since a damaged one can crash pyreadr's C library."""

import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from nirclf.errors import InputError
from nirclf.read.formats.r_splits import find_sides, is_whole
from nirclf.read.formats.reader import Hints, Reader
from nirclf.read.table import Table, TablePair

_RECURSION_LIMIT = 50_000  # rdata descends one level for each object in a workspace


class RReader(Reader):
    """A workspace (.RData) or a single object (.rds)."""

    def read(self, source: str, path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
        """The splits among the file's objects, always whole."""
        yield _read_sides(source, path, hints.objects)

    def read_labels(self, source: str, path: Path, hints: Hints) -> Table:
        """The file's only object."""
        tables = _ask("all", source, path)
        if len(tables) != 1:
            raise InputError(f"{source} must hold one vector or data frame to serve as labels.")
        return next(iter(tables.values()))


def _read_sides(source: str, path: Path, objects: Sequence[str]) -> TablePair:
    """By the quick reader of flat objects, if that finds all it should; else by the full one."""
    with suppress(InputError):
        tables = _ask("flat", source, path)
        sides = find_sides(source, tables, objects)
        if is_whole(sides, tables):
            return sides
    return find_sides(source, _ask("all", source, path), objects)


def _ask(reader: str, source: str, path: Path) -> dict[str, Table]:
    program = f"import sys; sys.path[:] = {sys.path!r}; import {__name__} as child; child.answer()"
    command = [sys.executable, "-I", "-c", program, reader, source, str(path)]
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL) as child:
        import pandas  # noqa: F401  (the results need it, and this process has time to spare)

        answered, _ = child.communicate()
    if child.returncode:
        raise InputError(f"{source} is damaged, or is not an R data file.")
    reply: dict[str, Table] | InputError = pickle.loads(answered)
    if isinstance(reply, InputError):
        raise reply
    return reply


def answer() -> None:
    """In the child process: read the file, and write its tables or the refusal to stdout."""
    import gc
    import os

    gc.disable()
    reader, source, path = sys.argv[1:]
    sys.setrecursionlimit(_RECURSION_LIMIT)
    if reader == "flat":
        sys.modules["xarray"] = None  # type: ignore[assignment]  # slow, and only for 3-D arrays
    from nirclf.read.formats import r_objects

    read = r_objects.read_flat if reader == "flat" else r_objects.read_all
    reply: dict[str, Table] | InputError
    try:
        reply = read(source, Path(path))
    except InputError as refusal:
        reply = refusal
    pickle.dump(reply, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.flush()
    os._exit(0)  # tearing down pandas takes longer than the reading did
