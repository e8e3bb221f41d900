"""Tell the binary instrument formats by a file's first bytes, whatever its name."""

import struct

# The second byte of a GRAMS file says which layout follows.
SPC_NEW = b"K"
SPC_NEW_BIG_ENDIAN = b"L"
SPC_OLD = b"M"

OMNIC_SERIES = b"Spectral Exte File"

_OPUS = b"\n\n\xfe\xfe"
_OMNIC = b"Spectral Data File"
_PERKIN_ELMER = b"PEPE"
_ASD = (b"ASD", b"asd", b"as2", b"as3", b"as4", b"as5", b"as6", b"as7", b"as8")
# A workbook is a zip archive, whose second byte is that of a GRAMS file.
_ZIP = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
# The unused fields of a header are zero. No text has so many zeros in a row, even in UTF-32.
_UNUSED_FIELD = bytes(6)
_HEADER_SIZE = 512
# Far above any spectrum's points or a map's spectra, and below what four letters read as.
_LARGEST_COUNT = 2**27
# The fields that are checked end here in either GRAMS layout.
_SPC_FIELDS_SIZE = 28


def is_opus(start: bytes) -> bool:
    """Whether this is the start of a Bruker OPUS file."""
    return start.startswith(_OPUS)


def is_omnic(start: bytes) -> bool:
    """Whether this is the start of a Thermo OMNIC spectrum, group or series."""
    return start.startswith((_OMNIC, OMNIC_SERIES)) and _has_binary_header(start)


def is_perkin_elmer(start: bytes) -> bool:
    """Whether this is the start of a PerkinElmer block file."""
    return start.startswith(_PERKIN_ELMER) and _has_binary_header(start)


def is_asd(start: bytes) -> bool:
    """Whether this is the start of an ASD file."""
    return start.startswith(_ASD) and _has_binary_header(start)


def is_spc(start: bytes) -> bool:
    """Whether this is the start of a GRAMS file. One byte marks it, so its counts must fit too."""
    if len(start) < _SPC_FIELDS_SIZE or start.startswith(_ZIP) or not _has_binary_header(start):
        return False
    version = start[1:2]
    if version == SPC_OLD:
        (points,) = struct.unpack_from("<f", start, 4)
        return 1 <= points < _LARGEST_COUNT and points.is_integer()
    if version in (SPC_NEW, SPC_NEW_BIG_ENDIAN):
        order = "<" if version == SPC_NEW else ">"
        points, spectra = struct.unpack_from(f"{order}I16xI", start, 4)
        return max(points, spectra) < _LARGEST_COUNT
    return False


def _has_binary_header(start: bytes) -> bool:
    return _UNUSED_FIELD in start[:_HEADER_SIZE]
