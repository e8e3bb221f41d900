"""Temporary files that are removed even when a run is interrupted."""

import secrets
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# The shared temporary folder must not show a user's data to others.
_PRIVATE_MODE = 0o600
# A file that will be kept gets what any new file would, after the umask.
_ORDINARY_MODE = 0o666

_live: set[Path] = set()
# Held for steps that must not be cut in two. An interrupted run takes it before it exits.
uninterrupted = threading.RLock()


@contextmanager
def scratch_file(beside: Path | None = None) -> Iterator[Path]:
    """A new, empty file: a private one, or one that can be renamed to `beside`."""
    folder = Path(tempfile.gettempdir()) if beside is None else beside.parent
    path = folder / f".nirclf-{secrets.token_hex(8)}"
    try:
        with uninterrupted:
            _live.add(path)
            path.touch(_PRIVATE_MODE if beside is None else _ORDINARY_MODE, exist_ok=False)
        yield path
    finally:
        _discard(path)


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
    _live.discard(path)


def discard_all() -> None:
    """Remove every scratch file and let no other be made, just before the process exits."""
    uninterrupted.acquire()
    for path in list(_live):
        _discard(path)
