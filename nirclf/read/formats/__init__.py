"""The file formats. To add one, write its `Reader` and give it a line in `FORMATS`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from nirclf.read.formats.reader import Reader
from nirclf.read.source import first_bytes


@dataclass(frozen=True)
class Format:
    """How to tell a kind of file, and where its reader is."""

    recognises: Callable[[Path], bool]
    reader: str  # module:class in this package; a name, as readers import slow libraries


def starts_with(*signatures: bytes) -> Callable[[Path], bool]:
    """A test of whether a file begins with any of these bytes."""
    longest = max(map(len, signatures))
    return lambda path: first_bytes(path, longest).startswith(signatures)


_R_WORKSPACES = (b"RDX2", b"RDX3", b"RDA2", b"RDA3", b"RDB2", b"RDB3")
_R_OBJECTS = (b"X\n\0", b"A\n2\n", b"A\n3\n", b"A\r\n3\r\n", b"B\n\3\0")

# The first that recognises a file reads it. Text has no signature, so it comes last.
FORMATS = (
    Format(starts_with(*_R_WORKSPACES, *_R_OBJECTS), "r_file:RReader"),
    Format(starts_with(b"PK\x03\x04"), "workbook:WorkbookReader"),
    Format(starts_with(b"\xd0\xcf\x11\xe0"), "workbook:OldWorkbookReader"),
    Format(Path.is_file, "text:TextReader"),
)


def reader_for(path: Path) -> Reader:
    """The reader of an unpacked file. Its content decides, not its name."""
    found = next(entry for entry in FORMATS if entry.recognises(path))
    return resolve_name(f"{__name__}.{found.reader}")()
