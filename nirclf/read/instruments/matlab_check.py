"""Check the structure of a Level 5 MAT-file, which SciPy trusts: a damaged one can crash it."""

import math
import struct
import zlib
from collections.abc import Iterator

from nirclf.read.source import MAX_CELLS

HEADER_BYTES = 128
_TAG_BYTES = 8  # elements are also padded to a multiple of this
_MATRIX = 14
_COMPRESSED = 15
_PLAIN_TYPES = frozenset([1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18])  # numbers and text
_CELL = 1
_STRUCT = 2
_OBJECT = 3
_CHAR = 4
_SPARSE = 5
_FUNCTION = 16
_OPAQUE = 17
# How many plain elements start an array of each class. Numbers have flags, shape, name and data.
_PLAIN_PARTS = {_CELL: 3, _STRUCT: 5, _OBJECT: 6, _SPARSE: 6, _FUNCTION: 3, _OPAQUE: 4}
_NUMERIC_PARTS = 4
_COMPLEX_FLAG = 0x800
_CLASS_MASK = 0xFF
_MOST_UNPACKED_BYTES = 8 * MAX_CELLS
_MOST_DEPTH = 50  # of arrays within arrays


def unpacked(content: bytes) -> bytes:
    """The same file without compression. Raises ValueError if its parts do not add up."""
    order = "<" if content[HEADER_BYTES - 2 : HEADER_BYTES] == b"IM" else ">"
    parts = [content[:HEADER_BYTES]]
    room = _MOST_UNPACKED_BYTES
    for kind, body in _elements(memoryview(content)[HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            stream = zlib.decompressobj()
            element = stream.decompress(body, room)
            room -= len(element)
            _require(stream.eof and room > 0)
            ((kind, body),) = _elements(memoryview(element), order)
        _require(kind == _MATRIX)
        _check_array(body, order, depth=0)
        parts += [struct.pack(f"{order}II", kind, len(body)), bytes(body)]
    return b"".join(parts)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("The parts of a MAT-file do not add up.")


def _elements(content: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    place = 0
    while place < len(content):
        kind, size = struct.unpack_from(f"{order}II", content, place)
        start = place + _TAG_BYTES
        if kind >> 16:  # a small element lies within its tag
            kind, size, start = kind & 0xFFFF, kind >> 16, place + _TAG_BYTES // 2
            _require(size <= _TAG_BYTES // 2)
            place += _TAG_BYTES
        else:
            place = start + size + (0 if kind == _COMPRESSED else -size % _TAG_BYTES)
        _require(start + size <= len(content))
        yield kind, content[start : start + size]


def _check_array(content: memoryview, order: str, depth: int) -> None:
    if not content:
        return
    elements = list(_elements(content, order))
    flags, _ = struct.unpack(f"{order}II", elements[0][1])
    array_class = flags & _CLASS_MASK
    plain = _PLAIN_PARTS.get(array_class, _NUMERIC_PARTS)
    if flags & _COMPLEX_FLAG:
        _require(array_class > _CHAR and array_class not in (_FUNCTION, _OPAQUE))
        plain += 1
    _require(depth < _MOST_DEPTH and len(elements) >= plain)
    _require(all(kind in _PLAIN_TYPES for kind, _ in elements[:plain]))
    heads = [body for _, body in elements[:plain]]
    _require(len(elements) - plain == _members(array_class, heads, order, len(content)))
    for kind, body in elements[plain:]:
        _require(kind == _MATRIX and len(body) % _TAG_BYTES == 0)
        _check_array(body, order, depth + 1)


def _members(array_class: int, heads: list[memoryview], order: str, size: int) -> int:
    """How many arrays this one must hold, by its shape and fields."""
    if array_class in (_FUNCTION, _OPAQUE):
        return 1
    shape = [length for (length,) in struct.iter_unpack(f"{order}i", heads[1])]
    cells = math.prod(shape)
    _require(len(shape) >= 2 and min(shape) >= 0 and max(shape) <= MAX_CELLS)
    _require(cells <= size or array_class == _SPARSE)
    if array_class in (_STRUCT, _OBJECT):
        (name_length,) = struct.unpack(f"{order}i", heads[-2])
        _require(name_length > 0)
        return cells * (len(heads[-1]) // name_length)
    return cells if array_class == _CELL else 0
