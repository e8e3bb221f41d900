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
_BLANK = b" \t\r\n,;|"  # all that an empty row holds
_BYTE_ORDER_MARK = "\ufeff".encode()


@contextmanager
def without_repeated_header(path: Path, layout: Layout) -> Iterator[Path]:
    """The file itself; or a copy with blank lines wherever the lines above the data recur."""
    with path.open("rb") as stream:
        above = [_bare(line) for line in islice(stream, layout.skipped)]
    if not _is_telling(layout) or not _may_recur(path, above):
        yield path
        return
    repeats = set(above)
    blanked = 0
    with scratch_file() as copy:
        with path.open("rb") as old, copy.open("wb") as new:
            new.writelines(islice(old, layout.skipped))
            for line in old:
                is_repeat = _bare(line) in repeats and bool(line.strip(_BLANK))
                blanked += is_repeat
                new.write(b"\n" if is_repeat else line)
        yield copy if blanked else path


def _bare(line: bytes) -> bytes:
    return line.removeprefix(_BYTE_ORDER_MARK).strip()


def _is_telling(layout: Layout) -> bool:
    """Whether a line like the header could be no sample."""
    if layout.names is None or layout.width < 2:
        return False
    return layout.width >= _FEWEST_NUMBERS or not all(map(is_number, filter(None, layout.names)))


def _may_recur(path: Path, above: list[bytes]) -> bool:
    """A quick search for the header, which is the longest line above the data or the last."""
    for sought in {max(above, key=len)[:_SOUGHT_BYTES], above[-1][:_SOUGHT_BYTES]}:
        seen = sum(block.count(sought) for block in blocks(path, _SEARCHED_BYTES))
        if seen > sum(line.count(sought) for line in above):
            return True
    return False
