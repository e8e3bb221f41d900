"""MATLAB's .mat: find the spectra, their axis and their labels among its variables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nirclf.data.axis import LOWEST_SURE_WAVELENGTH, wavelength
from nirclf.errors import InputError
from nirclf.read.formats.r_splits import names_labels
from nirclf.read.instruments.matlab_variables import Matrix, Variables, load_variables
from nirclf.read.instruments.scans import Scans
from nirclf.read.instruments.stated import check_axis, is_axis, quantity_of, unit_in
from nirclf.support.arrays import Floats
from nirclf.support.phrases import listing, quote, suggestion

_AXIS_NAME = re.compile(
    r"wave\w*|(wl|wn|wvl|nm|lambda|freq\w*|x?_?axis\w*)s?(_\w+)?", re.IGNORECASE
)
_SPECTRA_NAME = re.compile(r"x|spectra|spc|data", re.IGNORECASE)
_MOST_RESPONSES = 20  # a matrix with more columns holds spectra
_SHORTEST_QUANTITY_NAME = 3  # a variable called A, R or T could be anything
_OPAQUE_CURE = (
    "MATLAB's tables, strings and categoricals cannot be read; save them with table2array or "
    "cellstr."
)
Columns = dict[str, Sequence[str] | Floats]


def read(source: str, path: Path, objects: tuple[str, ...] = ()) -> Scans:
    """The spectra, with the variables that have a value for each. `objects` may name x and y."""
    variables = load_variables(source, path)
    chosen = _chosen(source, variables, objects)
    name = chosen.get("x") or _spectra_name(source, variables, chosen.get("y"))
    spectra = variables.matrices.pop(name)
    if not spectra.is_dataset:
        spectra = _with_axis(source, spectra, variables, chosen.get("y"))
    positions = _positions(source, spectra)
    notes = [f"{source}: {_OPAQUE_CURE}"] if variables.has_opaque else []
    if spectra.has_exclusions:
        notes.append(f"{source}: rows and channels that {quote(name)} excludes are read too.")
    title = _last_part(name) if len(_last_part(name)) >= _SHORTEST_QUANTITY_NAME else ""
    return Scans(
        values=np.ascontiguousarray(spectra.values),
        positions=positions,
        unit="" if positions is None else unit_in(spectra.axis_title),
        quantity=quantity_of(title, spectra.values),
        names=spectra.row_names,
        columns=_columns(source, spectra, variables, chosen.get("y")),
        notes=notes,
    )


def _last_part(name: str) -> str:
    return name.rpartition(".")[2]


def _names_axis(name: str) -> bool:
    return bool(_AXIS_NAME.fullmatch(_last_part(name)))


def _chosen(source: str, variables: Variables, objects: Sequence[str]) -> dict[str, str]:
    chosen = {}
    for pair in objects:
        role, _, name = pair.partition("=")
        if role not in ("x", "y"):
            raise InputError(f"--objects: {source} is a MATLAB file, which takes only x and y.")
        known = [*variables.matrices, *(variables.texts if role == "y" else ())]
        if name not in known:
            hint = suggestion(name, known) or f" It has {listing(known) or 'none'}."
            raise InputError(f"--objects: {source} has no matrix or vector {quote(name)}.{hint}")
        chosen[role] = name
    return chosen


def _spectra_name(source: str, variables: Variables, labels: str | None) -> str:
    shapes = {
        name: matrix.values.shape
        for name, matrix in variables.matrices.items()
        if name != labels and not _names_axis(name) and matrix.values.size > 1
    }
    tables = [name for name in shapes if min(shapes[name]) > 1]
    unlabelled = [name for name in tables if not names_labels(name)]
    wide = [name for name in unlabelled if shapes[name][1] > _MOST_RESPONSES]
    names = wide or unlabelled or tables or list(shapes)
    names = [name for name in names if _SPECTRA_NAME.fullmatch(_last_part(name))] or names
    if not names:
        cure = f" {_OPAQUE_CURE}" if variables.has_opaque else ""
        raise InputError(f"{source} holds no two-dimensional matrix of spectra.{cure}")
    if len(names) > 1:
        raise InputError(f"{source}: x could be {listing(names)}; name it with --objects x=NAME.")
    return names[0]


def _vectors(variables: Variables) -> dict[str, Floats]:
    return {
        name: matrix.values.ravel()
        for name, matrix in variables.matrices.items()
        if min(matrix.values.shape) == 1
    }


def _with_axis(source: str, spectra: Matrix, variables: Variables, labels: str | None) -> Matrix:
    """A plain matrix with a spectrum to a row, and the axis that lies beside it."""
    vectors = {name: vector for name, vector in _vectors(variables).items() if name != labels}
    values = spectra.values.T if _is_turned(spectra.values, variables, labels) else spectra.values
    rows, points = values.shape
    fitting = [name for name in vectors if len(vectors[name]) == points]
    names = [name for name in fitting if _names_axis(name)]
    if not names and rows != points:
        names = [
            name
            for name in fitting
            if is_axis(vectors[name]) and vectors[name].min() >= LOWEST_SURE_WAVELENGTH
        ]
    if not names:
        misfits = [name for name in vectors if _names_axis(name) and len(vectors[name]) > 2]
        has_other_tables = len(_vectors(variables)) < len(variables.matrices)  # it may be theirs
        if misfits and not has_other_tables:
            raise InputError(f"{source}: {quote(misfits[0])} and the spectra differ in length.")
        return replace(spectra, values=values)
    # Of an axis in two units, either will do.
    axes = {vectors[name].tobytes() for name in names}
    in_wavenumbers = sum(unit_in(_last_part(name)) == "cm-1" for name in names)
    if len(axes) > 1 and (len(names), in_wavenumbers) != (2, 1):
        raise InputError(f"{source}: the axis could be {listing(names)}; save only one of them.")
    title = _last_part(names[0]).replace("_", " ")
    return replace(spectra, values=values, axis=vectors[names[0]], axis_title=title)


def _is_turned(values: Floats, variables: Variables, labels: str | None) -> bool:
    """Whether each spectrum is a column, as the length of the axis or of the labels shows."""
    rows, columns = values.shape
    lengths = {name: len(vector) for name, vector in _vectors(variables).items()}
    lengths |= {name: len(texts) for name, texts in variables.texts.items()}
    axes = {lengths[name] for name in lengths if _names_axis(name)}
    if axes & {rows, columns}:
        return columns not in axes
    labelled = {lengths[name] for name in lengths if name == labels or names_labels(name)}
    if labelled & {rows, columns}:
        return rows not in labelled
    return columns == 1


def _positions(source: str, spectra: Matrix) -> Floats | None:
    if spectra.axis is None:
        named = np.array([wavelength(name) for name in spectra.column_names])
        return named if is_axis(named) else None
    if len(spectra.axis) != spectra.values.shape[1]:
        raise InputError(f"{source}: its axis and its spectra differ in length.")
    check_axis(source, spectra.axis)
    return spectra.axis


def _columns(source: str, spectra: Matrix, variables: Variables, labels: str | None) -> Columns:
    """The variable that is named as y; or else each that has a value for every spectrum."""
    rows = len(spectra.values)
    if labels is not None:
        if columns := _variable_columns(labels, variables, rows):
            return columns
        raise InputError(f"{source}: {quote(labels)} has no value for each of the {rows} spectra.")
    columns = dict(spectra.classes)
    if rows == 1:  # every constant in the file would fit
        return columns
    responses = [
        name
        for name, matrix in variables.matrices.items()
        if min(matrix.values.shape) == 1 or _holds_responses(name, matrix)
    ]
    for name in [*responses, *variables.texts]:
        if not _names_axis(name):
            for heading, column in _variable_columns(name, variables, rows).items():
                columns[f"{name}.{heading}" if heading in columns else heading] = column
    return columns


def _holds_responses(name: str, matrix: Matrix) -> bool:
    is_narrow = matrix.values.shape[1] <= _MOST_RESPONSES
    return is_narrow and (matrix.is_dataset or names_labels(name))


def _variable_columns(name: str, variables: Variables, rows: int) -> Columns:
    heading = _last_part(name)
    if name not in variables.matrices:
        texts = variables.texts.get(name, [])
        return {heading: texts} if len(texts) == rows else {}
    matrix = variables.matrices[name]
    values = matrix.values.T if matrix.values.shape == (1, rows) else matrix.values
    if len(values) != rows:
        return {}
    headings = matrix.column_names
    if len(set(headings)) != values.shape[1] or not all(headings):
        numbered = [f"{heading}{j + 1}" for j in range(values.shape[1])]
        headings = numbered if len(numbered) > 1 else [heading]
    # A column for each class, with a 1 under the row's own, is one column of classes.
    if len(headings) > 1 and np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all():
        return {heading: [headings[j] for j in values.argmax(axis=1)]}
    return dict(zip(headings, values.T, strict=True))
