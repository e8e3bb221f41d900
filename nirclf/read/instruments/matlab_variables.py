"""The matrices, lists of text and Eigenvector DataSets in a MAT-file."""

import io
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat
from scipy.io.matlab import MatlabOpaque, matfile_version

from nirclf.errors import InputError
from nirclf.read.cells import number_text
from nirclf.read.instruments.matlab_check import unpacked
from nirclf.read.source import check_cells
from nirclf.support.arrays import Floats

_LEVEL_5 = 1  # SciPy's major version for all that MATLAB calls v5 to v7
_HDF5 = 2
_DATASET_FIELDS = frozenset(["data", "label", "axisscale"])
_SMALL_CELLS = 1_000_000  # of a sparse matrix that is cheap to fill in, however empty
_MOST_CELLS_PER_VALUE = 1000  # a sparser matrix holds no spectra
_ROWS = 0
_COLUMNS = 1


@dataclass(frozen=True, kw_only=True)
class Matrix:
    """Numbers, with what a DataSet says of them."""

    values: Floats
    is_dataset: bool = False
    axis: Floats | None = None
    axis_title: str = ""
    row_names: list[str] = field(default_factory=list)
    column_names: list[str] = field(default_factory=list)
    classes: dict[str, list[str]] = field(default_factory=dict)
    has_exclusions: bool = False


@dataclass
class Variables:
    """A file's variables by name. A structure's fields are named as in MATLAB: data.x."""

    matrices: dict[str, Matrix] = field(default_factory=dict)
    texts: dict[str, list[str]] = field(default_factory=dict)
    has_opaque: bool = False  # a table, string or categorical array, whose layout is not public


def load_variables(source: str, path: Path) -> Variables:
    """All that can be read of the file."""
    content = path.read_bytes()
    variables = Variables()
    try:
        version, _ = matfile_version(io.BytesIO(content))
        if version == _HDF5:
            raise InputError(
                f"{source} is a MATLAB v7.3 file; save it again with save(..., '-v7')."
            )
        with warnings.catch_warnings(action="ignore"):
            loaded = loadmat(io.BytesIO(unpacked(content) if version == _LEVEL_5 else content))
            for name, value in loaded.items():
                if not name.startswith("__"):
                    _add(source, variables, name, value)
    except InputError:
        raise
    except Exception:  # SciPy raises errors of many kinds for a damaged file
        raise InputError(f"{source} is damaged or cut short, or is no MATLAB file.") from None
    return variables


def _add(source: str, variables: Variables, name: str, value: Any) -> None:
    if sparse.issparse(value):
        # A shape costs no bytes, so damage can make it huge.
        if value.shape[0] * value.shape[1] > max(_SMALL_CELLS, _MOST_CELLS_PER_VALUE * value.nnz):
            return
        check_cells(source, value.shape[0] * value.shape[1])
        value = value.tocsc()
        value.check_format()
        value = value.toarray()
    if isinstance(value, MatlabOpaque):
        variables.has_opaque = True
    elif not isinstance(value, np.ndarray) or value.size == 0:
        return
    elif value.dtype.names and value.size == 1:
        fields = {key: value.flat[0][key] for key in value.dtype.names}
        if fields.keys() >= _DATASET_FIELDS and _is_matrix(fields["data"]):
            variables.matrices[name] = _dataset(fields)
            return
        for key, member in fields.items():
            _add(source, variables, f"{name}.{key}", member)
    elif _is_matrix(value):
        variables.matrices[name] = Matrix(values=np.asarray(value, np.float64))
    elif texts := _texts(value):
        variables.texts[name] = texts


def _is_matrix(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "biuf"


def _texts(value: Any) -> list[str]:
    """The rows of a character matrix, or the cells of a list of words or single numbers."""
    if value.size == 0 or value.size != max(value.shape):
        return []
    if value.dtype.kind == "U":
        return [str(row).strip() for row in value.flat]
    if value.dtype.kind != "O":
        return []
    texts = []
    for cell in value.flat:
        if not isinstance(cell, np.ndarray) or cell.size > 1 or cell.dtype.kind not in "Ubiuf":
            return []
        item = cell.item() if cell.size else ""
        texts.append(item.strip() if isinstance(item, str) else number_text(float(item)))
    return texts


def _sets(fields: dict[str, Any], key: str, mode: int) -> list[tuple[Any, str]]:
    """A DataSet keeps such a field as cells of (mode, content or title, set)."""
    if key not in fields or fields[key].size == 0:
        return []
    cells = np.atleast_3d(fields[key])[mode]
    titles = [" ".join(_texts(title)) for title in cells[-1]]
    return list(zip(cells[0], titles, strict=True))


def _dataset(fields: dict[str, Any]) -> Matrix:
    values = np.asarray(fields["data"], np.float64)
    axes = [pair for pair in _sets(fields, "axisscale", _COLUMNS) if pair[0].size]
    included = [_sets(fields, "include", mode) for mode in (_ROWS, _COLUMNS)]
    return Matrix(
        values=values,
        is_dataset=True,
        axis=np.asarray(axes[0][0], np.float64).ravel() if axes else None,
        axis_title=axes[0][1] if axes else "",
        row_names=_labels(fields, _ROWS, values.shape[_ROWS]),
        column_names=_labels(fields, _COLUMNS, values.shape[_COLUMNS]),
        classes=_classes(fields, len(values)),
        has_exclusions=any(
            sets[0][0].size < length
            for sets, length in zip(included, values.shape, strict=True)
            if sets
        ),
    )


def _labels(fields: dict[str, Any], mode: int, length: int) -> list[str]:
    sets = (_texts(content) for content, _ in _sets(fields, "label", mode))
    return next((texts for texts in sets if len(texts) == length), [])


def _classes(fields: dict[str, Any], rows: int) -> dict[str, list[str]]:
    """Each set of the rows' classes, by the names in its lookup table if it has one."""
    lookups = list(fields["classlookup"][_ROWS]) if np.size(fields.get("classlookup", [])) else []
    classes: dict[str, list[str]] = {}
    for index, (codes, title) in enumerate(_sets(fields, "class", _ROWS)):
        if codes.size != rows:
            continue
        names = {}
        if index < len(lookups) and lookups[index].size:
            names = dict(zip(*map(_texts, lookups[index].T), strict=True))
        if not title or title in classes:
            title = f"class {index + 1}" if classes else "class"
        numbers = ["" if np.isnan(code) else number_text(float(code)) for code in codes.flat]
        classes[title] = [names.get(number, number) for number in numbers]
    return classes
