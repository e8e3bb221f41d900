"""Tell the text formats and MATLAB's apart, without importing their readers."""

import re
from pathlib import Path

_JCAMP = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|\$\$[^\r\n]*+)*+##\s*(?:TITLE|JCAMP.?DX)\s*=", re.IGNORECASE
)
_JCAMP_CORE = re.compile(rb"##\s*(?:JCAMP.?DX|DATA.?TYPE|X.?UNITS|XY.?DATA)\s*=", re.IGNORECASE)
_SED_FIELDS = (b"Version:", b"Instrument:", b"Measurement:", b"Channels:", b"Data:")
_SIG = re.compile(rb"(?:\xef\xbb\xbf)?\s*/\*\*\* (?:Spectra Vista|GER )")
_MATLAB_VERSIONS = (b"\x00\x01IM", b"\x01\x00MI", b"\x00\x02IM", b"\x02\x00MI")
_MATLAB_VERSION_PLACE = slice(124, 128)
# Level 4 has no signature, but starts with a type, two sizes, a flag and a counted name.
_MATLAB_4 = re.compile(
    rb"[\x00-\x34]\0{3}(?:...\0){2}[\0\1]\0{3}(.)\0{3}([A-Za-z]\w*\0)", re.DOTALL
)
_LARGEST_SPECTRUM_BYTES = 32 << 20  # a million points
_JUDGED_BYTES = 1 << 15  # any metadata, and hundreds of points
_LONGEST_LINE = 200  # on average; a wide table's lines are longer


def is_jcamp(start: bytes) -> bool:
    """Whether a file that starts so is JCAMP-DX."""
    return bool(_JCAMP.match(start) and _JCAMP_CORE.search(start))


def is_sed(start: bytes) -> bool:
    """Whether a file that starts so is Spectral Evolution's."""
    lines = b"\n" + start.replace(b"\r", b"\n")
    return all(b"\n" + field in lines for field in _SED_FIELDS)


def is_sig(start: bytes) -> bool:
    """Whether a file that starts so is Spectra Vista's."""
    return bool(_SIG.match(start))


def is_matlab(start: bytes) -> bool:
    """Whether a file that starts so is a MAT-file of any version."""
    if start[_MATLAB_VERSION_PLACE] in _MATLAB_VERSIONS:
        return True
    old = _MATLAB_4.match(start)
    return old is not None and ord(old[1]) == len(old[2])


def is_one_spectrum(path: Path) -> bool:
    """Whether a text file surely holds one spectrum, and no table of samples."""
    if path.stat().st_size > _LARGEST_SPECTRUM_BYTES:
        return False
    with path.open("rb") as stream:
        start = stream.read(_JUDGED_BYTES)
    # Only the ASCII matters here, and without its zero bytes UTF-16 has the same.
    lines = start.replace(b"\0", b"").decode("ascii", errors="ignore").splitlines()
    if len(start) > _LONGEST_LINE * len(lines):
        return False
    from nirclf.read.instruments.two_columns import is_sure_spectrum

    return is_sure_spectrum(lines[:-1])  # the last line may be cut
