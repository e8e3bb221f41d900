"""Files that were joined end to end, so that the header comes again."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from nirclf.read.cells import is_number
from nirclf.read.formats.layout import Layout
from nirclf.read.source import blocks
from nirclf.support.scratch import scratch_file

_SEARCHED_BYTES = 1 << 20  # of the file at a time
_SOUGHT_BYTES = 200  # of the header: enough to tell it from data
_FEWEST_NUMBERS = 8  # a sample could equal a shorter header that is all numbers
_BYTE_ORDER_MARK = "\ufeff".encode()


@contextmanager
def without_repeated_header(path: Path, layout: Layout) -> Iterator[Path]:
    """The file itself; or a copy with blank lines wherever the lines above the data recur."""
    with path.open("rb") as stream:
        above = [_bare(line) for line in islice(stream, layout.skipped)]
    if not _is_telling(layout) or not _recurs(path, max(above, key=len), above):
        yield path
        return
    repeats = set(above)
    with scratch_file() as copy:
        with path.open("rb") as old, copy.open("wb") as new:
            new.writelines(islice(old, layout.skipped))
            new.writelines(b"\n" if _bare(line) in repeats else line for line in old)
        yield copy


def _bare(line: bytes) -> bytes:
    return line.removeprefix(_BYTE_ORDER_MARK).strip()


def _is_telling(layout: Layout) -> bool:
    """Whether a line like the header could be no sample."""
    if layout.names is None or layout.width < 2:
        return False
    return layout.width >= _FEWEST_NUMBERS or not all(map(is_number, filter(None, layout.names)))


def _recurs(path: Path, line: bytes, above: list[bytes]) -> bool:
    sought = line[:_SOUGHT_BYTES]
    seen = sum(block.count(sought) for block in blocks(path, _SEARCHED_BYTES))
    return seen > sum(other.count(sought) for other in above)
