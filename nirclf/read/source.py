"""Open an input, unpacked and within the size limits."""

import bz2
import gzip
import lzma
import math
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from charset_normalizer import from_bytes

from nirclf.errors import InputError
from nirclf.support.phrases import listing
from nirclf.support.scratch import scratch_file
from nirclf.support.sources import Source

MAX_CELLS = 250_000_000  # 2 GB as floats, of which a fit holds several copies
MAX_UNPACKED_BYTES = 4 * 2**30  # so that a small archive cannot fill the disk
_COPY_BYTES = 1 << 22  # copied between checks of that limit
_ENCODING_BYTES = 1 << 19  # enough text to judge an encoding by
_NEWLINE_BYTES = 1 << 18  # longer than the first line of a wide table
_MOST_QUOTED_LINES = 1000  # a quote that is still open after these is a stray one
ZIP_SIGNATURE = b"PK\x03\x04"
_WORKBOOK_PARTS = frozenset(["[Content_Types].xml", "content.xml"])  # .xlsx and .ods are zips too
_NO_TABLE = re.compile(r"\..*|readme.*|licen[cs]e.*", re.IGNORECASE)  # what else a zip may hold
_UNICODE = ["utf_8", "utf_16"]
_WESTERN = "cp1252"
_OTHER_SCRIPTS = ["gb18030", "cp1251", "cp932"]
_WESTERN_ALLOWANCE = 0.1  # of charset_normalizer's "chaos", which accents alone raise
DEMO_FILES = {
    f"demo:{part}": Path(__file__).parent.parent / "demo" / f"tablets-{part}.csv.gz"
    for part in ("train", "test", "instrument2")
}
_UNPACKING_ERRORS = (EOFError, OSError, lzma.LZMAError, zlib.error)
_DECOMPRESSORS: dict[re.Pattern[bytes], Callable[[Path], Any]] = {
    re.compile(b"\x1f\x8b"): gzip.open,
    re.compile(b"BZh[1-9]1AY"): bz2.open,
    re.compile(b"\xfd7zXZ"): lzma.open,
}


def source_name(source: Source) -> str:
    """What messages call a source."""
    return "stdin" if str(source) == "-" else str(source)


def check_cells(name: str, cells: int) -> None:
    """Refuse a table that is too large to hold."""
    if cells > MAX_CELLS:
        raise InputError(f"{name} has more than {MAX_CELLS:,} cells, which is the limit.")


def check_unpacked(name: str, size: int) -> None:
    """Refuse a file that unpacks to too many bytes."""
    if size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES / 2**30:g} GiB"
        raise InputError(f"{name} unpacks to more than {limit}, which is the limit.")


def first_bytes(file: Path, count: int = 8) -> bytes:
    """The start of a file, where its signature is."""
    with file.open("rb") as stream:
        return stream.read(count)


@contextmanager
def open_input(path: Path) -> Iterator[Path]:
    """A regular file with the unpacked bytes. A pipe is copied to disk."""
    name = source_name(path)
    is_stdin = str(path) == "-"
    path = DEMO_FILES.get(name, path)
    with ExitStack() as stack:
        try:
            if is_stdin or not path.is_file():
                pipe = sys.stdin.buffer if is_stdin else stack.enter_context(path.open("rb"))
                path = stack.enter_context(scratch_file())
                _copy(name, pipe, path)
            start = first_bytes(path)
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None
        if start.startswith(ZIP_SIGNATURE):
            path = stack.enter_context(_unzipped(name, path))
            start = first_bytes(path)
        for magic, decompress in _DECOMPRESSORS.items():
            if magic.match(start):
                packed = stack.enter_context(decompress(path))
                path = stack.enter_context(scratch_file())
                try:
                    _copy(name, packed, path)
                except _UNPACKING_ERRORS as error:
                    raise InputError(f"{name} cannot be unpacked: {error}.") from None
                if first_bytes(path).startswith(ZIP_SIGNATURE):
                    path = stack.enter_context(_unzipped(name, path))
        yield path


@contextmanager
def _unzipped(name: str, path: Path) -> Iterator[Path]:
    """The one file in a zip archive; or the archive itself, if it is a workbook."""
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(zipfile.ZipFile(path))
            if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                member = stack.enter_context(archive.open(_only_member(name, archive)))
                path = stack.enter_context(scratch_file())
                _copy(name, member, path)
        except (zipfile.BadZipFile, *_UNPACKING_ERRORS, RuntimeError, UnicodeError) as error:
            raise InputError(f"{name} cannot be unpacked: {error}.") from None
        yield path


def _only_member(name: str, archive: zipfile.ZipFile) -> str:
    members = [
        member
        for member in archive.namelist()
        if not member.endswith("/") and not _NO_TABLE.fullmatch(PurePosixPath(member).name)
    ]
    if len(members) != 1:
        held = listing(members) if members else "no table"
        raise InputError(f"{name} holds {held}; a zip archive must hold just one table.")
    return members[0]


def _copy(name: str, source: IO[bytes], target: Path) -> None:
    with target.open("wb") as copy:
        while block := source.read(_COPY_BYTES):
            copy.write(block)
            check_unpacked(name, copy.tell())


@contextmanager
def decoded(source: str, path: Path, declared: str | None = None) -> Iterator[Path]:
    """The file itself, or a copy in UTF-8."""
    encoding = declared or _encoding(source, path)
    try:
        # pandas miscounts the lines to skip when they end in a bare carriage return.
        if encoding == "utf_8" and not re.search(b"\r[^\n]", first_bytes(path, _NEWLINE_BYTES)):
            yield path
            return
        with scratch_file() as copy:
            with path.open(encoding=encoding) as old, copy.open("w", encoding="utf_8") as new:
                shutil.copyfileobj(old, new)
            yield copy
    except UnicodeError:
        fault = f"is not text in {declared}" if declared else "mixes text encodings"
        raise InputError(f"{source} {fault}; save it as UTF-8.") from None


def _encoding(source: str, path: Path) -> str:
    # ASCII reads the same in each encoding, so the other words are the ones to judge.
    telling = next((block for block in blocks(path, _ENCODING_BYTES) if not block.isascii()), b"")
    if b"\0" not in telling:  # UTF-16 cannot be cut into words like this
        words = telling.translate(bytes.maketrans(b",;", b"  ")).split()
        telling = b" ".join(dict.fromkeys(word for word in words if not word.isascii()))
    # An accent stands among plain letters, while other scripts fill whole words.
    others = _OTHER_SCRIPTS if re.search(rb"[\x80-\xff]{2}", telling) else []
    encodings = [*_UNICODE, _WESTERN, *others]
    chaos = {
        encoding: match.chaos
        for match in from_bytes(telling, cp_isolation=encodings, threshold=100)
        for encoding in match.could_be_from_charset
    }
    if not chaos:
        raise InputError(f"{source} is in an unknown encoding; give --encoding, or save as UTF-8.")
    # Valid Unicode is no accident, while nearly anything passes as cp1252.
    allowance = dict.fromkeys(_UNICODE, math.inf) | {_WESTERN: _WESTERN_ALLOWANCE}
    possible = [encoding for encoding in encodings if encoding in chaos]
    return min(possible, key=lambda encoding: chaos[encoding] - allowance.get(encoding, 0))


def blocks(path: Path, size: int) -> Iterator[bytes]:
    """Whole lines, about `size` bytes at a time, and never half of a quoted field."""
    with path.open("rb") as stream, path.open("rb") as ahead:
        while True:
            ahead.seek(stream.tell() + size)
            ahead.readline()
            end = ahead.tell()
            if ahead.peek(1).startswith(b"\0"):  # in UTF-16 a line feed has a second byte
                end += 1
            lines = [stream.read(end - stream.tell())]
            # Searching is much quicker than counting, and most blocks have no quote.
            quotes = lines[0].count(b'"') if b'"' in lines[0] else 0
            while quotes % 2 and len(lines) < _MOST_QUOTED_LINES:
                lines.append(stream.readline())
                quotes += lines[-1].count(b'"')
            if not lines[0]:
                return
            yield b"".join(lines)
