"""Every table and vector in an R file, by pyreadr or, where that falls short, by rdata."""

import re
import struct
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nirclf.data.columns import numbered_names
from nirclf.read.cells import number_text
from nirclf.read.formats.r_splits import names_labels
from nirclf.read.source import check_cells
from nirclf.read.table import SparseCells, Table, from_object, from_sparse
from nirclf.support.arrays import MOST_SPARSE_COLUMNS, dense, is_sparse, stays_sparse

_AXIS_ATTRIBUTE = re.compile(r"wave\w*|wl|xaxis\.values")  # where packages keep a matrix's axis
# pyreadr ignores attributes, so it would misread an object that has one of these.
_NEEDS_ATTRIBUTES = (b"integer64", b"xaxis.values")
_NA_INTEGER = -(2**31)
_SECONDS = {"Date": 86_400, "POSIXct": 1}  # in the unit of each class of time


def read_flat(source: str, path: Path) -> dict[str, Table]:
    """What pyreadr reads; nothing if it fails or loses columns, which it does silently."""
    content = path.read_bytes()
    if any(word in content for word in _NEEDS_ATTRIBUTES):
        return {}
    import pyreadr

    try:
        with warnings.catch_warnings(action="ignore"):
            frames = pyreadr.read_r(str(path))
            listed = pyreadr.list_objects(str(path))
    except Exception:
        return {}
    widths = {entry["object_name"]: len(entry["columns"]) for entry in listed}
    tables = {}
    for name, frame in frames.items():
        if isinstance(frame, pd.DataFrame):
            is_vector = list(frame.columns) == [name]
            if (frame.columns.hasnans and not is_vector) or frame.shape[1] < widths.get(name, 0):
                return {}
            tables[name or ""] = _table(source, name or "", frame)
    framed = [frame for name, frame in frames.items() if widths.get(name, 0) and name not in frame]
    return {} if _lost_row_numbers(content, framed) else tables


def _lost_row_numbers(content: bytes, frames: list[pd.DataFrame]) -> bool:
    """Whether a data frame has integer row names. R stores the plain 1 to n as just NA and n."""
    if b"row.names" not in content:
        return False
    unnamed = Counter(len(frame) for frame in frames if frame.index.dtype.kind in "iu")
    return any(
        sum(content.count(struct.pack(">ii", _NA_INTEGER, n)) for n in (rows, -rows)) < times
        for rows, times in unnamed.items()
    )


def read_all(source: str, path: Path) -> dict[str, Table]:
    """Lists are opened, and their members named as R would: data$x."""
    from rdata.parser import parse_data

    with warnings.catch_warnings(action="ignore"):
        parsed = parse_data(path.read_bytes())
        converter = _Converter(source, parsed.extra.encoding or "utf_8")
        objects = _pairs(parsed.object) if _kind(parsed.object) == "LIST" else {"": parsed.object}
        found = (pair for name, node in objects.items() for pair in converter.frames(name, node))
        return {name: _table(source, name, frame) for name, frame in found}


def _table(source: str, name: str, frame: pd.DataFrame | SparseCells) -> Table:
    if isinstance(frame, SparseCells):
        return from_sparse(f"{name} in {source}" if name else source, *frame)
    check_cells(source, frame.size)
    if names_labels(name.rpartition("$")[2]) and _is_indicator(frame):
        levels = [str(level) for level in frame.columns]
        classes = pd.Categorical.from_codes(frame.to_numpy().argmax(axis=1), pd.Index(levels))
        frame = pd.DataFrame({name.rpartition("$")[2]: classes}, index=frame.index)
    table = from_object(source, frame.rename(columns={None: "y"}) if None in frame else frame)
    return replace(table, source=f"{name} in {source}" if name else source)


def _is_indicator(frame: pd.DataFrame) -> bool:
    """Whether there is a column for each class, and each row has a 1 under its own."""
    if frame.shape[1] < 2 or not frame.columns.is_unique:
        return False
    return bool(frame.isin([0, 1]).all(axis=None) and (frame.sum(axis=1) == 1).all())


def _axis_names(attributes: dict[str, Any]) -> list[str]:
    """The wavelengths that an object keeps in an attribute or a slot, if it does."""
    for key, node in attributes.items():
        if _AXIS_ATTRIBUTE.fullmatch(key) and _kind(node) in ("INT", "REAL"):
            return list(map(number_text, _numbers(node).tolist()))
    return []


def _numbers(node: Any) -> Any:
    return np.ma.filled(node.value.astype(np.float64), np.nan)


def _long_integers(node: Any) -> Any:
    """bit64 keeps an integer's bits in a double. Too long for one, it is an ID and stays text."""
    integers = np.ma.getdata(node.value).astype(np.float64).view(np.int64)
    is_missing = integers == np.iinfo(np.int64).min
    numbers = np.where(is_missing, np.nan, integers)
    if (np.abs(numbers) > 2**53).any():
        return np.where(is_missing, "", integers.astype(str)).astype(object)
    return numbers


def _times(seconds: Any) -> Any:
    """Dates and times as the text that a CSV file would hold."""
    is_known = np.isfinite(seconds)
    moments = np.where(is_known, seconds, 0).astype(np.int64).astype("datetime64[s]")
    return np.where(is_known, np.datetime_as_string(moments, unit="auto"), "").astype(object)


def _resolve(node: Any) -> Any:
    return node.referenced_object if node.info.type.name == "REF" else node


def _kind(node: Any) -> str:
    return str(_resolve(node).info.type.name)


def _pairs(node: Any) -> dict[str, Any]:
    """A pairlist, which is how R stores both a workspace and attributes."""
    pairs = {}
    while node is not None and _kind(node) == "LIST":
        if node.tag is not None:
            pairs[_resolve(node.tag).value.value.decode(errors="replace")] = _resolve(node.value[0])
        node = node.value[1]
    return pairs


class _Converter:
    """rdata's own converter refuses matrix columns, and a file that holds any function."""

    def __init__(self, source: str, encoding: str) -> None:
        self.source, self.encoding = source, encoding

    def strings(self, node: Any) -> list[Any]:
        """The values of a character vector; none for any other node."""
        from rdata.conversion import convert_char

        if node is None or _kind(node) != "STR":
            return []
        return [convert_char(char, default_encoding=self.encoding) for char in node.value]

    def frames(self, name: str, node: Any) -> Iterator[tuple[str, pd.DataFrame]]:
        """The object as a named frame, or each member of a plain list as one."""
        attributes = _pairs(node.attributes)
        classes = self.strings(attributes.get("class"))
        if _kind(node) == "VEC" and not classes:
            keys = self.strings(attributes.get("names")) or range(1, len(node.value) + 1)
            for key, member in zip(keys, node.value, strict=True):
                yield from self.frames(f"{name}${key}" if name else str(key), _resolve(member))
        elif (frame := self.frame(name.rpartition("$")[2] or "y", node)) is not None:
            yield name, frame

    def frame(self, name: str, node: Any) -> Any:
        """A data frame, matrix or vector as a frame or as sparse cells; else None."""
        attributes = _pairs(node.attributes)
        if "data.frame" in self.strings(attributes.get("class")):
            return self._data_frame(node, attributes, axis=[])
        if _kind(node) == "S4" and "data" in attributes:  # a data frame wrapped with its axis
            inner = _pairs(attributes["data"].attributes)
            if "data.frame" in self.strings(inner.get("class")):
                return self._data_frame(attributes["data"], inner, _axis_names(attributes))
        values = self._sparse(attributes) if _kind(node) == "S4" else self._values(node, attributes)
        if values is None:
            return None
        shape = attributes.get("dim", attributes.get("Dim"))
        if shape is None or len(shape.value) == 1:
            return pd.DataFrame({name: values}, index=self.strings(attributes.get("names")) or None)
        if len(shape.value) > 2:
            return None
        labels = attributes.get("dimnames", attributes.get("Dimnames"))
        rows, columns = map(self.strings, labels.value if labels else (None, None))
        if is_sparse(values):
            if stays_sparse(values) and values.shape[1] <= MOST_SPARSE_COLUMNS:
                names = [str(one) for one in columns] or numbered_names(values.shape[1])
                return SparseCells(values, names)
            check_cells(self.source, values.shape[0] * values.shape[1])
        matrix = np.asarray(dense(values)).reshape(tuple(shape.value), order="F")
        if not columns and len(axis := _axis_names(attributes)) == matrix.shape[1]:
            columns = axis
        return pd.DataFrame(matrix, index=rows or None, columns=columns or None)

    def _values(self, node: Any, attributes: dict[str, Any]) -> Any:
        if _kind(node) == "STR":
            return np.array(self.strings(node), object)
        if _kind(node) == "LGL":
            return np.array(node.value.tolist(), object)
        if _kind(node) not in ("INT", "REAL"):
            return None
        classes = self.strings(attributes.get("class"))
        if "integer64" in classes:
            return _long_integers(node)
        numbers = _numbers(node)
        if unit := next((_SECONDS[name] for name in classes if name in _SECONDS), None):
            return _times(numbers * unit)
        if "levels" not in attributes:
            return numbers
        levels = self.strings(attributes["levels"])
        labels = np.array([None, *levels], object)[np.nan_to_num(numbers).astype(int)]
        return pd.Categorical(labels, [level for level in levels if level is not None])

    def _sparse(self, slots: dict[str, Any]) -> Any:
        from scipy import sparse

        (kind, *_) = self.strings(slots.get("class")) or [""]
        if kind not in ("dgeMatrix", "dgCMatrix", "dgRMatrix", "dgTMatrix"):
            return None
        shape, values = tuple(slots["Dim"].value.tolist()), slots["x"].value
        if kind == "dgeMatrix":
            return values
        if kind == "dgTMatrix":
            return sparse.coo_array((values, (slots["i"].value, slots["j"].value)), shape)
        build, index = (sparse.csc_array, "i") if kind == "dgCMatrix" else (sparse.csr_array, "j")
        matrix = build((values, slots[index].value, slots["p"].value), shape)
        matrix.check_format()
        return matrix

    def _stacked(self, node: Any) -> pd.DataFrame | None:
        """A list of numeric vectors of one length, such as spectra, with one to a row."""
        members = [_resolve(member) for member in node.value] if _kind(node) == "VEC" else []
        if not members or any(_kind(member) not in ("INT", "REAL") for member in members):
            return None
        headings = {tuple(self.strings(_pairs(one.attributes).get("names"))) for one in members}
        if len({len(member.value) for member in members}) > 1 or len(headings) > 1:
            return None
        return pd.DataFrame(
            np.array(list(map(_numbers, members))), columns=[*headings.pop()] or None
        )

    def _data_frame(
        self, node: Any, attributes: dict[str, Any], axis: list[str]
    ) -> pd.DataFrame | None:
        parts = []
        given = self.strings(attributes.get("names"))
        for written, number, column in zip(
            given, numbered_names(len(given)), node.value, strict=True
        ):
            name = number if written is None else written
            part = self.frame(name, _resolve(column))
            if part is None:
                part = self._stacked(_resolve(column))
            if part is None:  # any other list can be neither a feature nor a label
                continue
            if part.shape[1] == 1:
                part.columns = pd.Index([name])
            elif isinstance(part.columns, pd.RangeIndex):
                counted = [f"{name}.{j + 1}" for j in range(part.shape[1])]
                part.columns = pd.Index(axis if len(axis) == len(counted) else counted)
            parts.append(part.reset_index(drop=True))
        if not parts:
            return None
        frame = pd.concat(parts, axis=1)
        row_names = self.strings(attributes.get("row.names"))
        numbers = attributes.get("row.names")
        if not row_names and numbers is not None and not np.ma.is_masked(numbers.value):
            row_names = list(map(str, numbers.value))  # as left by taking a subset
        return frame.set_axis(row_names) if row_names else frame
