"""A frame, a mapping or an array, as the table that it would be in a CSV file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from nirclf.data.columns import numbered_names
from nirclf.errors import InputError
from nirclf.read.cells import MISSING, VERBATIM, to_number
from nirclf.read.formats.reader import Hints
from nirclf.read.table import Table, from_object, from_sparse
from nirclf.support.arrays import dense, is_sparse, stays_sparse
from nirclf.support.phrases import quote
from nirclf.support.sources import InMemory

_LONGEST_NUMBER = 10**15  # a longer whole number is a code, which a float could not tell apart
# What pandas calls a column of Python objects that are all numbers or missing.
_NUMBER_TYPES = ("floating", "integer", "integer-na", "mixed-integer-float", "decimal", "empty")


def read_rows(source: InMemory, hints: Hints) -> Table:
    """The source as data, where a vector is one row."""
    return _read(source, hints, vector_is_row=True)


def read_labels(source: InMemory, hints: Hints) -> Table:
    """The source as labels, where a vector is one column."""
    table = _read(source, hints, vector_is_row=False)
    if not table.named and len(table.names) - len(table.row_names) == 1:
        return replace(table, names=["y", *table.names[1:]])
    return table


def check_same_order(rows: InMemory, labels: InMemory) -> None:
    """Refuse pandas labels whose index lists the rows in another order; either could be meant."""
    if not all(isinstance(one.content, pd.DataFrame | pd.Series) for one in (rows, labels)):
        return
    ours, theirs = rows.content.index, labels.content.index
    are_numbers = ours.dtype.kind in "iu" and ours.name is None  # any other index is joined on
    if are_numbers and not ours.equals(theirs) and ours.sort_values().equals(theirs.sort_values()):
        raise InputError(
            "The labels' index is the data's in another order. To match by index, give "
            "labels.loc[data.index]; to match by position, labels.to_numpy()."
        )


def _read(source: InMemory, hints: Hints, vector_is_row: bool) -> Table:
    content = source.content
    if is_sparse(content) and content.ndim == 2 and stays_sparse(content):
        return from_sparse(source.name, content, numbered_names(content.shape[1]))
    try:
        frame = _to_pandas(dense(content))
        if isinstance(frame, pd.Series):
            frame = frame.to_frame().T if vector_is_row else frame.to_frame()
        frame = _with_plain_index(frame)
        ids = {j for j, name in enumerate(frame.columns) if _is_text_id(frame, j, name, hints)}
        frame = _with_plain_columns(frame, ids)
    except (TypeError, ValueError, OverflowError, nw.exceptions.NarwhalsError) as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{source} cannot be read as a table: {reason}.") from None
    if frame.empty:
        raise InputError(f"{source} has no {'columns' if len(frame) else 'rows'}.")
    return from_object(source.name, frame, unparsed=ids)


def _is_text_id(frame: pd.DataFrame, column: int, name: object, hints: Hints) -> bool:
    if not isinstance(name, str) or not hints.may_hold_ids(name):
        return False
    cells = frame.iloc[:, column]
    is_text = pd.api.types.infer_dtype(cells) == "string"
    return is_text and not any(map(VERBATIM.fullmatch, cells.dropna().unique()))


def _to_pandas(content: Any) -> "pd.DataFrame | pd.Series[Any]":
    if isinstance(content, pd.DataFrame) and content.columns.dtype.kind == "i":
        are_positions = content.columns.sort_values().equals(pd.RangeIndex(content.shape[1]))
        return content.sort_index(axis=1) if are_positions else content
    if isinstance(content, pd.DataFrame | pd.Series):
        return content
    if isinstance(content, pd.Categorical):
        return pd.Series(content)
    if isinstance(content, Mapping):
        return pd.DataFrame({name: _column(name, cells) for name, cells in content.items()})
    arrow = nw.dependencies.get_pyarrow()  # None unless the caller has imported it
    if arrow is not None and isinstance(content, arrow.RecordBatch):
        content = arrow.Table.from_batches([content])
    if arrow is not None and isinstance(content, arrow.Table) and content.schema.pandas_metadata:
        return content.to_pandas()  # which knows the columns that were a pandas index
    wrapped = nw.from_native(content, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    # Column by column, because polars needs pyarrow to convert a whole frame.
    if isinstance(wrapped, nw.DataFrame):
        return pd.DataFrame({column.name: _values(column) for column in wrapped.iter_columns()})
    if isinstance(wrapped, nw.Series):
        return pd.Series(_values(wrapped), name=wrapped.name or None)
    return _from_array(content)


def _column(name: object, cells: Any) -> Any:
    """One entry of a mapping, where a lone value is a column of one."""
    column = _to_pandas([cells] if _is_cell(cells) else cells)
    if isinstance(column, pd.DataFrame):
        raise ValueError(f"{quote(str(name))} holds more than one column")
    # pandas aligns columns by their index, so only one that came with an index may have one.
    return column if column is cells else column.array


def _values(column: "nw.Series[Any]") -> Any:
    if column.dtype.is_float() or (column.dtype.is_integer() and not column.null_count()):
        return column.to_numpy()
    if isinstance(column.dtype, nw.Enum):
        return pd.Categorical(column.to_list(), list(column.dtype.categories), ordered=True)
    if column.implementation.is_pyarrow() and nw.is_ordered_categorical(column):
        return column.to_native().to_pandas().array
    return pd.Series(column.to_list(), dtype=object)


def _from_array(content: Any) -> "pd.DataFrame | pd.Series[Any]":
    # NumPy would turn a list that mixes numbers and text into text, and NaN into 'nan'.
    array = np.asanyarray(content, dtype=None if hasattr(content, "dtype") else object)
    if array.ndim == 0:
        kind = type(content).__name__
        raise TypeError(f"give a data frame, a dict of columns or an array, not {quote(kind)}")
    if array.ndim > 2:
        raise ValueError(f"it has {array.ndim} dimensions")
    if array.ndim == 1 and not array.dtype.names:
        return pd.Series(array)
    return pd.DataFrame(array, copy=False)


def _with_plain_index(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index becomes columns. Any other names the rows, unless it only numbers them."""
    if not frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        named = [name for name in frame.index.names if name is not None]
        if copied := [name for name in named if name in frame.columns]:
            frame = frame.reset_index(copied, drop=True)
        if own := [name for name in named if name not in copied]:
            # The copy joins a wide frame's columns, without which pandas warns of their number.
            frame = frame.copy().reset_index(own)
    if frame.index.dtype.kind in "iu":
        return frame
    return frame.set_axis(frame.index.to_flat_index().map(str))


def _with_plain_columns(frame: pd.DataFrame, ids: set[int]) -> pd.DataFrame:
    """Each column as NumPy's numbers or as text."""
    if all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in frame.dtypes):
        return frame
    plain = {
        j: _texts(column) if j in ids else _plain(column)
        for j, (_, column) in enumerate(frame.items())
    }
    return pd.DataFrame(plain, index=frame.index).set_axis(frame.columns, axis=1)


def _plain(column: "pd.Series[Any]") -> Any:
    kind = column.dtype
    is_ordered = isinstance(kind, pd.CategoricalDtype) and kind.ordered
    if is_ordered and column.cat.categories.inferred_type in ("string", "interval"):
        return column.array
    if column.dtype.kind == "f":
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind in "iu":
        return _numbers(column)
    cells = column.astype(object).where(column.notna(), None)
    content = pd.api.types.infer_dtype(cells)
    if content in _NUMBER_TYPES:
        return _numbers(cells)
    if content != "string" and not all(map(_is_cell, cells)):
        raise ValueError(f"each cell of {quote(str(column.name))} must be one real number or text")
    if content == "datetime":
        cells = cells.infer_objects()  # so that dates are written without a time of midnight
    return _parsed(_texts(cells))


def _numbers(column: "pd.Series[Any]") -> Any:
    numbers = column.to_numpy(np.float64, na_value=np.nan)
    is_long = np.abs(numbers) >= _LONGEST_NUMBER
    if is_long.any() and pd.api.types.infer_dtype(column) == "integer":
        return _texts(column.astype(object))
    return numbers


def _texts(column: "pd.Series[Any]") -> Any:
    return np.where(column.isna(), "", column.astype(str).to_numpy(object))


def _parsed(texts: Any) -> Any:
    """Text that is all numbers or gaps becomes numbers, unless it holds codes like 007."""
    numbers = {}
    for text in pd.unique(texts):
        numbers[text] = to_number(text)
        if VERBATIM.fullmatch(text) or (np.isnan(numbers[text]) and text not in MISSING):
            return texts
    return np.array([numbers[text] for text in texts])


def _is_cell(value: object) -> bool:
    return not (pd.api.types.is_list_like(value) or isinstance(value, complex | np.complexfloating))
