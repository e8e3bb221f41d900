"""Which columns are IDs, which is the label, and which are spectral channels."""

import math
import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from nirclf.data.dataset import name_key, wavelength
from nirclf.errors import InputError
from nirclf.read.cells import MISSING, label_key
from nirclf.read.table import Table
from nirclf.support.arrays import Floats
from nirclf.support.phrases import listing, quote

_ID_NAME = re.compile(
    r"(.* )?(id|no|nr|index|idx)|id .*|unnamed \d+|row ?names?|rows?|obs|x|#"
    r"|(sample|specimen|probe|name|tablet|row|record|patient|subject|scan|file|serial)"
    r" ?(id|name|num|number|code)?"
)
_SERIES = re.compile(r"(\D*)(\d+(?:\.\d+)?)\W*(?:nm)?\W*")
_MEASUREMENT = re.compile(r"[<>$€£]? ?[-+]?(\d[\d,]*[.,]\d+ ?\D{0,5}|\d+ ?%)|[$€£] ?\d[\d,]*")
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|std\.? ?dev\.?):?", re.IGNORECASE)
_DATE_NAME = re.compile(r"(.* )?(date|datum|datetime|timestamp)( .*)?")
_DATE = re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T]\d.*)?")
_SPLIT_WORD = re.compile(r"(train|test|cal|val)(ing|ibration|id|idation)?|", re.IGNORECASE)
_MANY_COLUMNS = 10
_FEWEST_TO_COUNT = 8  # in fewer rows, 1, 2, 3, ... may well be a measurement
_MOST_CLASSES = 50


def check_table(table: Table) -> None:
    """Refuse two columns of one name or wavelength, and a spreadsheet's summary row."""
    if words := table.words.get(0):
        for row in range(len(table))[-4:]:
            text = words.values[words.codes[row]]
            if _SUMMARY.fullmatch(text) and (words.codes == words.codes[row]).sum() == 1:
                raise InputError(
                    f"{table.where(row, 0)}: {quote(text)} marks a summary row; remove it."
                )
    waves = zip(map(wavelength, table.names), table.names, strict=True)
    keys = [name if math.isnan(wave) else wave for wave, name in waves]
    for key, times in Counter(keys).most_common(1):
        if times > 1:
            name = table.names[keys.index(key)]
            raise InputError(f"{table.source} has {times} columns called {quote(name)}.")


def is_named_like_id(name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return bool(_ID_NAME.fullmatch(name_key(spaced)))


def other_columns(table: Table) -> list[int]:
    """Those not named by a wavelength."""
    return [j for j, name in enumerate(table.names) if not wavelength(name) > 1]


def why_no_feature(table: Table, column: int) -> str | None:
    """The reason to leave a column out, if there is one."""
    name, rows = table.names[column], len(table)
    values = table.numbers[:, column]
    if not np.isfinite(values[0]) and table.empty_cells(column).all():
        return "empty"
    if column in table.row_names:
        return "ID" if column in table.words or _is_whole(values) else None
    texts = table.words[column].values[:50] if column in table.words else []
    if (
        _DATE_NAME.fullmatch(name_key(name))
        or 2 * sum(map(bool, map(_DATE.fullmatch, texts))) >= len(texts) > 0
    ):
        return "date"
    is_flag = name.lower() in ("train", "test") and set(texts) <= {"TRUE", "FALSE", ""}
    if len(texts) > 2 and (is_flag or all(map(_SPLIT_WORD.fullmatch, texts))):
        return "marks a split"
    like_id = is_named_like_id(name)
    if column in table.words and (like_id or not table.is_numeric(column)):
        words = table.words[column]
        present = [words.values[code] for code in np.unique(words.codes).tolist()]
        if _is_measured(table, column, present):
            return None
        # Beside a spectrum, a name that a few rows share is a sample's, whatever its heading.
        repeats = 12 if like_id else 6 if len(table.names) > _MANY_COLUMNS else 1
        if len(present) == rows > 1 or len(present) > max(10, rows / repeats):
            return "ID"
        return "free text" if len(present) > max(20, rows / 2) else None
    if not float(values[0]).is_integer() or not _is_whole(values):
        return None
    distinct = np.unique(values)
    counts_rows = len(distinct) == rows and distinct[0] in (0, 1) and np.ptp(distinct) == rows - 1
    if like_id and name.lower() != "x":
        return "ID" if len(distinct) == rows or len(distinct) > max(10, rows / 12) else None
    return "ID" if counts_rows and rows >= _FEWEST_TO_COUNT else None


def _is_measured(table: Table, column: int, present: list[str]) -> bool:
    values = table.numbers[:, column]
    if np.isfinite(values).all() and not _is_whole(values):
        return True
    marked = sum(bool(_MEASUREMENT.fullmatch(text)) for text in present[:200])
    return marked > max(5, len(present[:200]) / 2) and not is_named_like_id(table.names[column])


def is_category(table: Table, column: int) -> bool:
    """Text, other than a measurement with stray text in it or a unit after each number."""
    if table.is_numeric(column) or wavelength(table.names[column]) >= 100:
        return False
    words = table.words[column]
    return words.is_factor or not _is_measured(table, column, words.values)


def _is_whole(values: Floats) -> bool:
    return bool(np.all(values == np.round(values)))


def names_samples(table: Table, column: int, y: Floats) -> bool:
    """Whether a text column has many small levels, each with one label: it would leak them."""
    if not is_category(table, column):
        return False
    codes = table.words[column].codes
    levels, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return len(levels) > max(10, len(codes) / 12) and np.array_equal(y, y[first][inverse])


def id_column(table: Table, skip: Collection[int | None] = ()) -> int | None:
    """The best column to call rows by: a named ID before row names, and text before numbers."""
    suspects = [j for j in other_columns(table) if j not in skip]
    found = [j for j in suspects if why_no_feature(table, j) == "ID"]
    return min(found, key=lambda j: (j not in table.words, j in table.row_names), default=None)


def could_be_classes(table: Table, column: int) -> bool:
    values = table.numbers[:, column]
    if table.is_numeric(column):
        if len(np.unique(values[:200])) > _MOST_CLASSES:
            return False
        distinct = len(np.unique(values[np.isfinite(values)]))
        whole = _is_whole(values[np.isfinite(values)])
        return distinct <= 2 or distinct <= min(_MOST_CLASSES if whole else 10, len(table) / 3)
    words = table.words[column]
    labels = {label_key(words.values[code]) for code in np.unique(words.codes).tolist()} - MISSING
    return len(labels) <= max(2, len(table) / 2)


def guess_target(table: Table, candidates: list[int], measured: bool) -> int:
    """The one column that can be the label."""
    named = set(other_columns(table))
    candidates = [j for j in candidates if j in named or j in table.words]
    if measured:
        channels = set(series(table.names, candidates)) if table.named else set()
        able = [j for j in candidates if table.is_numeric(j) and j not in channels]
    else:
        able = [j for j in candidates if could_be_classes(table, j)]
        able = [j for j in able if len(np.unique(table.text(j).codes)) > 1] or able
    if len(able) == 1:
        return able[0]
    if able:
        names = listing(table.names[j] for j in able)
        more = " (a measured one needs --cut or --family gaussian)" * (not measured)
        raise InputError(f"{table.source}: the label could be {names}; choose with --target{more}.")
    hint = ""
    if 0 < len(candidates) < 6 and not measured:
        names = listing(table.names[j] for j in candidates)
        hint = f" For a measured amount ({names}), add --cut or --family gaussian."
    raise InputError(f"{table.source} has no column of labels; give --target or --labels.{hint}")


def series(names: list[str], columns: list[int]) -> dict[int, float]:
    """The largest family of numbered names among these columns, with each one's number."""
    waves = {j: wavelength(names[j]) for j in columns}
    families: dict[str, dict[int, float]] = {"": {j: w for j, w in waves.items() if w == w}}
    for j in columns:
        if waves[j] != waves[j] and (match := _SERIES.fullmatch(names[j])):
            families.setdefault(match[1], {})[j] = float(match[2])
    largest = max(families.values(), key=len)
    return largest if 2 * len(largest) >= len(columns) or len(largest) >= 10 else families[""]


def channel_runs(
    table: Table, numeric: list[int], features: list[int]
) -> tuple[tuple[int, ...], ...]:
    """The features that are channels, in wavelength order, cut at every gap.

    `numeric` has the file's numeric columns, chosen or not. Without numbered names they are all
    taken as channels, in the file's order.
    """
    position = series(table.names, numeric) or {j: float(i) for i, j in enumerate(numeric)}
    ordered = sorted(position, key=position.__getitem__)
    steps = np.diff([position[j] for j in ordered])
    beside = np.minimum(np.r_[steps[1:], np.inf], np.r_[np.inf, steps[:-1]])[: len(steps)]
    gap_before = np.r_[True, steps > 4 * beside]
    # A lone number far from the spectrum, such as a year, heads no channel.
    leaps = np.r_[True, steps > 50 * beside, True]
    strays = {
        j
        for j, lone in zip(ordered, leaps[:-1] & leaps[1:], strict=False)
        if lone and len(ordered) > _MANY_COLUMNS
    }
    feature_of = {j: index for index, j in enumerate(features) if j not in strays}
    runs: list[list[int]] = [[]]
    for j, gap in zip(ordered, gap_before, strict=False):
        if gap or j not in feature_of:
            runs.append([])
        if j in feature_of:
            runs[-1].append(feature_of[j])
    return tuple(tuple(run) for run in runs if run)
