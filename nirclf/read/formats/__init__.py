"""The file formats. To add one, write its `Reader` and give it a line in `FORMATS`."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from nirclf.data.axis import LOWEST_SURE_WAVELENGTH
from nirclf.data.smoothness import FEWEST_CHANNELS
from nirclf.errors import InputError
from nirclf.read.formats.reader import Hints, Reader
from nirclf.read.instruments import binary_signatures, text_signatures
from nirclf.read.source import ZIP_SIGNATURE, first_bytes


@dataclass(frozen=True)
class Format:
    """How to tell a kind of file, and where its reader is."""

    recognises: Callable[[Path], bool]
    reader: str  # module:class in this package; a name, as readers import slow libraries
    has_sheets: bool = False
    is_instrument: bool = False  # then `reader` is a module in read/instruments


def starts_with(*signatures: bytes) -> Callable[[Path], bool]:
    """A test of whether a file begins with any of these bytes."""
    longest = max(map(len, signatures))
    return lambda path: first_bytes(path, longest).startswith(signatures)


def _instrument(is_start_of: Callable[[bytes], bool], module: str) -> Format:
    return Format(
        lambda path: is_start_of(first_bytes(path, _SIGNATURE_BYTES)), module, is_instrument=True
    )


def _is_ods(path: Path) -> bool:
    if not first_bytes(path).startswith(ZIP_SIGNATURE):
        return False
    with zipfile.ZipFile(path) as archive:
        return "content.xml" in archive.namelist()


def _is_libsvm(path: Path) -> bool:
    return bool(_LIBSVM_START.match(first_bytes(path, _LIBSVM_BYTES)))


_SIGNATURE_BYTES = 4096  # the part of an instrument's file that shows its format
_NARROW_LINE_BYTES = 60  # two numbers, however many digits they have
_DOUBTFUL_SPECTRUM_BYTES = 1 << 20  # a longer file is not read twice on the off chance
_LIBSVM_BYTES = 4096  # enough to get past comments, and rows that are all zeros
_LIBSVM_START = re.compile(
    rb"(?:(?:#.*|[-+\d.eE]*[ \r]*)\n)*[-+\d.eE]+[ \t]+(?:qid:\d+ )?\d+:[-+\d.eE]+"
    rb"(?:[ \t]+\d+:|[ \t\r]*[#\n]|\s*$)"
)
_R_WORKSPACES = (b"RDX2", b"RDX3", b"RDA2", b"RDA3", b"RDB2", b"RDB3")
_R_OBJECTS = (b"X\n\0", b"A\n2\n", b"A\n3\n", b"A\r\n3\r\n", b"B\n\3\0")

MATLAB = _instrument(text_signatures.is_matlab, "matlab")
ONE_SPECTRUM = Format(text_signatures.is_one_spectrum, "two_columns", is_instrument=True)
TEXT = Format(Path.is_file, "text:TextReader")

# The first that recognises a file reads it. Text has no signature, so it comes last.
FORMATS = (
    Format(starts_with(*_R_WORKSPACES, *_R_OBJECTS), "r_file:RReader"),
    Format(_is_ods, "calamine:CalamineReader", has_sheets=True),
    Format(starts_with(ZIP_SIGNATURE), "xlsx:XlsxReader", has_sheets=True),
    Format(starts_with(b"\xd0\xcf\x11\xe0"), "calamine:CalamineReader", has_sheets=True),
    Format(starts_with(b"PAR1\x15", b"ARROW1\0"), "arrow:ArrowReader"),
    MATLAB,
    _instrument(binary_signatures.is_opus, "opus"),
    _instrument(binary_signatures.is_omnic, "omnic"),
    _instrument(binary_signatures.is_perkin_elmer, "perkin_elmer"),
    _instrument(binary_signatures.is_asd, "asd"),
    _instrument(binary_signatures.is_spc, "spc"),
    _instrument(text_signatures.is_jcamp, "jcamp"),
    _instrument(text_signatures.is_sed, "sed"),
    _instrument(text_signatures.is_sig, "sig"),
    Format(_is_libsvm, "libsvm:LibsvmReader"),
    ONE_SPECTRUM,
    TEXT,
)


def could_be_spectrum(path: Path) -> bool:
    """Whether text reads as one spectrum, though it is too short or rough to be surely that."""
    start = first_bytes(path, _SIGNATURE_BYTES)
    is_narrow = len(start) <= _NARROW_LINE_BYTES * len(start.splitlines())
    if not is_narrow or path.stat().st_size > _DOUBTFUL_SPECTRUM_BYTES:
        return False
    from nirclf.read.instruments import two_columns

    try:
        positions = two_columns.read(path.name, path).positions
    except InputError:
        return False
    if positions is None or len(positions) < FEWEST_CHANNELS:
        return False
    return bool(positions.min() >= LOWEST_SURE_WAVELENGTH)


def format_of(path: Path, may_be_spectrum: bool = True) -> Format:
    """The format of an unpacked file. Its content decides, not its name."""
    possible = (entry for entry in FORMATS if may_be_spectrum or entry is not ONE_SPECTRUM)
    return next(entry for entry in possible if entry.recognises(path))


def reader_for(source: str, path: Path, hints: Hints) -> Reader:
    """The reader of an unpacked file."""
    found = format_of(path, hints.may_be_spectrum)
    is_wide = len(hints.expected) >= FEWEST_CHANNELS  # so two columns cannot be the table sought
    if found is TEXT and hints.may_be_spectrum and is_wide and could_be_spectrum(path):
        found = ONE_SPECTRUM
    if hints.needs_sheet and not found.has_sheets:
        raise InputError(f"--test-sheet needs a workbook, which {source} is not.")
    if found.is_instrument:
        return resolve_name(f"{__name__}.instrument:InstrumentReader")(found.reader)
    return resolve_name(f"{__name__}.{found.reader}")()
