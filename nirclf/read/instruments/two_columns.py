"""One spectrum as text: a column of wavelengths and one of values, among whatever else."""

import re
from pathlib import Path

import numpy as np

from nirclf.data.axis import LOWEST_SURE_WAVELENGTH
from nirclf.data.quantity import Quantity
from nirclf.errors import InputError
from nirclf.read.instruments.number_rows import check_last_number
from nirclf.read.instruments.scans import Scans
from nirclf.read.instruments.stated import check_axis, is_axis, quantity_in, quantity_of, unit_in
from nirclf.read.instruments.text_rows import TextRows, find_rows
from nirclf.read.roles import marks_an_id
from nirclf.read.source import decoded
from nirclf.support.arrays import Floats
from nirclf.support.phrases import count

_AXIS_HEADING = re.compile(
    r"\W*(wave.?(len|num)\w*|wave|wellen\w+|longueur d.onde|wl|wvl|wn|lambda|λ|raman.?shift"
    r"|x(?= ?[(\[](nm|cm|1/cm))|nm|nanomet\w+|[uµμ]m|micro(met|n)\w*|cm\W*1|1/cm)"
    r"\W*((in )?(nm|[uµμ]?m|cm\W*1?|1/cm|nanomet\w+|micro\w+)\W*)?",
    re.IGNORECASE,
)
_COUNTER_HEADING = re.compile(r"pixels?|index|point|", re.IGNORECASE)
_UNIT_SUFFIX = r"\W*([(\[].*[)\]])?"
# Columns that go with one measurement, and name no further sample.
_COMPANION_HEADING = re.compile(
    rf"(ref(erence)?|dark|background|white|sd|std|stdev|error|uncertainty)"
    rf"( signal| intensity| counts| spectrum)?{_UNIT_SUFFIX}",
    re.IGNORECASE,
)
_SIGNAL_HEADING = re.compile(
    rf"(sample|raw|target)( signal| intensity| counts)?{_UNIT_SUFFIX}", re.IGNORECASE
)
_QUANTITY_HEADING = re.compile(
    rf"%? ?(abs(orbance)?|reflect(ance|ion)|transmi(ttance|ssion)|intensity|counts|(?<=%)[rt]"
    rf"|log.?1/[rt]){_UNIT_SUFFIX}",
    re.IGNORECASE,
)
_X_UNITS = re.compile(r"\W*x[ _-]?(?:units?|axis(?: units?)?|label)\b\W+(.+)", re.IGNORECASE)
_Y_UNITS = re.compile(r"\W*y[ _-]?(?:units?|axis(?: units?)?|label)\b[\s:=,;]+(.+)", re.IGNORECASE)
_POINTS = re.compile(
    r"\W*(?:npoints|digital resolution|number of (?:measurement points|pixels in spectrum))"
    r"\W+(\d{1,9})\b",
    re.IGNORECASE,
)
_FEWEST_UNNAMED_POINTS = 50  # a shorter series is too easily something else
_HIGHEST_POSITION = 60_000  # the far ultraviolet in cm-1; times and serial numbers lie above
_YEARS = (1700, 2100)
_STEP_FACTOR = 2  # neighbouring steps of an axis differ less than this
_REGULAR_SHARE = 0.9  # of the steps; the rest may be joins between detectors
_STEP_ROUNDING = 0.05  # what printing leaves of an even step
_ROUND_DECIMALS = 2  # a step that a person chose has no more
_MOST_ROUGHNESS = 0.5  # mean squared step over variance, which is 2 for unrelated rows
_MOST_CLASSES = 10  # so few whole numbers are labels


def read(source: str, path: Path) -> Scans:
    """The spectrum, with the unit and quantity that its headings or metadata state."""
    with decoded(source, path) as plain:
        text = plain.read_text("utf_8_sig", errors="replace")
    rows = find_rows(source, text.splitlines())
    check_last_number(source, text)
    columns = _columns(rows)
    if columns is None:
        raise InputError(
            f"{source} holds no single spectrum: it has {rows.numbers.shape[1]} columns, and no "
            "headings say which are the wavelengths and the values."
        )
    positions, values = (rows.numbers[:, column] for column in columns)
    x_heading, y_heading = (rows.headings[column] if rows.headings else "" for column in columns)
    x_words, y_words = _stated(_X_UNITS, rows), _stated(_Y_UNITS, rows)
    if any("interferogram" in words.lower() for words in (y_heading, y_words)):
        raise InputError(f"{source} holds an interferogram, not a spectrum.")
    check_axis(source, positions)
    # Sorted labels, such as an ID and a value, may lie in a folder beside the spectra.
    is_stated = (
        bool(x_words) or _names_axis(x_heading) or quantity_in(y_heading) != Quantity.UNSTATED
    )
    is_an_id = marks_an_id(x_heading)
    if not is_stated and (is_an_id or _counts_rows(positions)):
        raise InputError(f"{source} holds no spectrum: its first column only numbers the rows.")
    stated_points = int(_stated(_POINTS, rows) or 0)
    if len(values) < stated_points:
        raise InputError(f"{source} has {count(len(values), 'point')}, but states {stated_points}.")
    return Scans(
        values=np.where(np.isinf(values), np.nan, values)[None],
        positions=positions,
        unit=unit_in(x_words) or unit_in(x_heading.replace("_", " ")),
        quantity=quantity_of(y_words or y_heading, values),
    )


def is_sure_spectrum(lines: list[str]) -> bool:
    """Whether the first lines of a file can be nothing but one spectrum."""
    try:
        rows = find_rows("", lines)
    except InputError:
        return False
    columns = _columns(rows)
    if columns is None:
        return False
    positions, values = (rows.numbers[:, column] for column in columns)
    with np.errstate(all="ignore"):
        if not is_axis(positions) or not _is_regular(positions) or _are_labels(values):
            return False
        if unit_in(_stated(_X_UNITS, rows)):
            return True
        if rows.headings and not _is_metadata(rows.headings):
            return _names_axis(rows.headings[columns[0]])
        return _looks_like_spectrum(positions, values)


def _stated(pattern: re.Pattern[str], rows: TextRows) -> str:
    return next((match[1] for match in map(pattern.match, rows.metadata) if match), "")


def _names_axis(heading: str) -> bool:
    return bool(_AXIS_HEADING.fullmatch(heading.replace("_", " ")))


def _is_metadata(cells: list[str]) -> bool:
    """Whether a line that is as wide as the rows is a name with its value, or a marker."""
    return cells[0].endswith((":", "=")) or cells[0].startswith(">>")


def _columns(rows: TextRows) -> tuple[int, int] | None:
    """The columns of the axis and the values; None if further ones may be other samples."""
    if rows.numbers.shape[1] == 2:
        return 0, 1
    headings = {
        column: heading
        for column, heading in enumerate(rows.headings)
        if column > 0 or not _COUNTER_HEADING.fullmatch(heading)
    }
    axes = [column for column, heading in headings.items() if _names_axis(heading)]
    measured = {
        column: quantity_in(heading)
        for column, heading in headings.items()
        if _QUANTITY_HEADING.fullmatch(heading)
    }
    signals = [column for column in headings if _SIGNAL_HEADING.fullmatch(headings[column])]
    companions = [column for column in headings if _COMPANION_HEADING.fullmatch(headings[column])]
    known = {*axes, *measured, *signals, *companions}
    # Two columns of one quantity are two samples, and a lone "sample" may be a column of IDs.
    are_several = len(set(measured.values())) < len(measured) or len(signals) > len(companions)
    if not axes or not measured or known != headings.keys() or are_several:
        return None
    ratios = [column for column in measured if measured[column] != Quantity.INTENSITY]
    return axes[0], min(ratios or measured)


def _counts_rows(positions: Floats) -> bool:
    return positions[0] in (0, 1) and bool((np.diff(positions) == 1).all())


def _is_regular(positions: Floats) -> bool:
    steps = np.diff(positions)
    ratios = steps[1:] / steps[:-1]
    is_even = (ratios < _STEP_FACTOR) & (ratios > 1 / _STEP_FACTOR)
    return bool(is_even.mean() >= _REGULAR_SHARE)


def _are_labels(values: Floats) -> bool:
    return bool((values == np.round(values)).all()) and 1 < len(np.unique(values)) <= _MOST_CLASSES


def _looks_like_spectrum(positions: Floats, values: Floats) -> bool:
    """Whether smooth values stand beside numbers that are no row counts, years or times."""
    values = values[np.isfinite(values)]
    low, high = positions.min(), positions.max()
    are_years = _YEARS[0] <= low and high <= _YEARS[1] and high - low < len(positions) + 1
    is_in_range = low >= LOWEST_SURE_WAVELENGTH and high <= _HIGHEST_POSITION
    if len(values) < _FEWEST_UNNAMED_POINTS or are_years or not is_in_range:
        return False
    # A spectrum may start with nothing but noise, so an interferometer's odd step is enough.
    step = (high - low) / (len(positions) - 1)
    is_even = np.allclose(np.abs(np.diff(positions)), step, rtol=_STEP_ROUNDING)
    if is_even and not np.isclose(step, round(step, _ROUND_DECIMALS), rtol=1e-6):
        return True
    return bool(np.mean(np.diff(values) ** 2) <= _MOST_ROUGHNESS * values.var())
