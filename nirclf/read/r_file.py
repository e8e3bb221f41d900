"""Read an R file in a process of its own, since a damaged one can crash pyreadr's C library."""

import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nirclf.errors import InputError
from nirclf.read.r_splits import TablePair, find_sides, is_whole
from nirclf.read.table import Table

R_SIGNATURES = (
    *(b"RD%c%d" % (kind, version) for kind in b"XAB" for version in (2, 3)),
    b"X\n\0",
    b"A\n2\n",
    b"A\n3\n",
    b"A\r\n3\r\n",
    b"B\n\3\0",
)


def read_r_file(source: str, path: Path, objects: Sequence[str]) -> TablePair:
    with suppress(InputError):
        tables = _ask("flat", source, path)
        sides = find_sides(source, tables, objects)
        if is_whole(sides, tables):
            return sides
    return find_sides(source, _ask("all", source, path), objects)


def read_r_labels(source: str, path: Path) -> Table:
    tables = _ask("all", source, path)
    if len(tables) != 1:
        raise InputError(f"{source} must hold one vector or data frame to serve as labels.")
    return next(iter(tables.values()))


def _ask(reader: str, source: str, path: Path) -> dict[str, Table]:
    program = f"import sys; sys.path[:] = {sys.path!r}; import {__name__} as child; child.answer()"
    command = [sys.executable, "-I", "-c", program, reader, source, str(path)]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode:
        raise InputError(f"{source} is damaged, or is not an R data file.")
    reply: dict[str, Table] | InputError = pickle.loads(done.stdout)
    if isinstance(reply, InputError):
        raise reply
    return reply


def answer() -> None:
    """The child's side."""
    import gc
    import os

    gc.disable()
    reader, source, path = sys.argv[1:]
    sys.setrecursionlimit(50_000)  # rdata descends one level for each object in a workspace
    if reader == "flat":
        sys.modules["xarray"] = None  # type: ignore[assignment]  # slow, and only for 3-D arrays
    from nirclf.read import r_objects

    reply: dict[str, Table] | InputError
    try:
        reply = (r_objects.read_flat if reader == "flat" else r_objects.read_all)(
            source, Path(path)
        )
    except InputError as refusal:
        reply = refusal
    pickle.dump(reply, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.flush()
    os._exit(0)  # tearing down pandas takes longer than the reading did
