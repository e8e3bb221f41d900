"""Which columns are IDs, which are categories, and which is the label."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from nirclf.data.axis import is_numbered, may_name_channel, names_channel, wavelength
from nirclf.data.columns import name_key
from nirclf.errors import InputError
from nirclf.read.cells import MISSING, label_key
from nirclf.read.channels import MANY_COLUMNS, numbered_family
from nirclf.read.table import Table
from nirclf.support.arrays import Floats
from nirclf.support.phrases import listing, quote

_ID_NAME = re.compile(
    r"(.* )?(id|no|nr|index|idx)|id .*|unnamed \d+|row ?names?|rows?|obs|x|#"
    r"|(sample|specimen|probe|name|tablet|row|record|patient|subject|scan|file|serial)"
    r" ?(id|name|num|number|code)?"
)
_MEASUREMENT = re.compile(r"[<>$€£]? ?[-+]?(\d[\d,]*[.,]\d+ ?\D{0,5}|\d+ ?%)|[$€£] ?\d[\d,]*")
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|std\.? ?dev\.?):?", re.IGNORECASE)
_DATE_NAME = re.compile(r"(.* )?(date|datum|datetime|timestamp)( .*)?")
_DATE = re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T]\d.*)?")
_SPLIT_WORD = re.compile(r"(train|test|cal|val)(ing|ibration|id|idation)?|", re.IGNORECASE)
_SUMMARY_ROWS = 4  # at the foot of a sheet: a total, a mean, a deviation and a spare
_FEWEST_TO_COUNT = 8  # in fewer rows, 1, 2, 3, ... may well be a measurement
_MOST_CLASSES = 50  # more whole numbers than this are counts or IDs
_MOST_FRACTIONAL_CLASSES = 10  # doses such as 0.5 and 1.5 can be classes, if they are few
_ROWS_PER_CLASS = 3  # numbers that repeat less often than this are measurements
_FEW_LEVELS = 10  # this many values make a category, however short the table is
_MOST_LEVELS = 20  # beyond these, text that seldom repeats is a remark
MOST_REPLICATES = 12  # rows that may share one sample's ID
_MOST_UNNAMED_REPLICATES = 6  # likewise, where the heading does not say that it is an ID
_PROBED_TEXTS = 50  # enough to recognise dates or the names of splits
_PROBED_VALUES = 200  # enough to recognise measurements
_FEW_MEASUREMENTS = 5  # this many texts like "5%" may be the levels of a category
_MOST_SUGGESTED = 5  # a longer list of columns would be no help in a message


def check_table(table: Table) -> None:
    """Refuse two columns of one name or wavelength, and a spreadsheet's summary row."""
    if words := table.words.get(0):
        for row in range(len(table))[-_SUMMARY_ROWS:]:
            text = words.values[words.codes[row]]
            if _SUMMARY.fullmatch(text) and (words.codes == words.codes[row]).sum() == 1:
                raise InputError(
                    f"{table.where(row, 0)}: {quote(text)} marks a summary row; remove it."
                )
    keys = [wavelength(name) if is_numbered(name) else name for name in table.names]
    if len(set(keys)) < len(keys):
        ((key, times),) = Counter(keys).most_common(1)
        name = table.names[keys.index(key)]
        raise InputError(f"{table.source} has {times} columns called {quote(name)}.")


def is_named_like_id(name: str) -> bool:
    """Whether a heading such as SampleID or row_no says that its column names the rows."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return bool(_ID_NAME.fullmatch(name_key(spaced)))


def other_columns(table: Table) -> list[int]:
    """The columns not named by a wavelength."""
    return [j for j, name in enumerate(table.names) if not may_name_channel(name)]


def why_no_feature(table: Table, column: int) -> str | None:
    """The reason to leave a column out, if there is one."""
    name, values = table.names[column], table.numbers[:, column]
    if not np.isfinite(values[0]) and table.empty_cells(column).all():
        return "empty"
    if column in table.row_names:
        return "ID" if column in table.words or _is_whole(values) else None
    texts = table.words[column].values[:_PROBED_TEXTS] if column in table.words else []
    if _holds_dates(name, texts):
        return "date"
    if _marks_split(name, texts):
        return "marks a split"
    if column in table.words and (is_named_like_id(name) or not table.is_numeric(column)):
        return _why_no_category(table, column)
    return "ID" if _is_numeric_id(name, values) else None


def _holds_dates(name: str, texts: list[str]) -> bool:
    if _DATE_NAME.fullmatch(name_key(name)):
        return True
    dates = [text for text in texts if _DATE.fullmatch(text)]
    return bool(texts) and 2 * len(dates) >= len(texts)


def _marks_split(name: str, texts: list[str]) -> bool:
    if len(texts) <= 2:  # one of them is the empty text, and a split has two sides
        return False
    is_flag = name.lower() in ("train", "test") and set(texts) <= {"TRUE", "FALSE", ""}
    return is_flag or all(map(_SPLIT_WORD.fullmatch, texts))


def _why_no_category(table: Table, column: int) -> str | None:
    words, rows = table.words[column], len(table)
    present = [words.values[code] for code in np.unique(words.codes).tolist()]
    if _is_measured(table, column, present):
        return None
    if is_named_like_id(table.names[column]):
        replicates = MOST_REPLICATES
    elif len(table.names) > MANY_COLUMNS:
        # Beside a spectrum, a name that a few rows share is a sample's, whatever its heading.
        replicates = _MOST_UNNAMED_REPLICATES
    else:
        replicates = 1
    if len(present) == rows > 1 or _has_small_levels(len(present), rows, replicates):
        return "ID"
    return "free text" if len(present) > max(_MOST_LEVELS, rows / 2) else None


def _is_numeric_id(name: str, values: Floats) -> bool:
    if not float(values[0]).is_integer() or not _is_whole(values):
        return False
    distinct, rows = np.unique(values), len(values)
    # R heads its row numbers X, but so does many a measurement.
    if is_named_like_id(name) and name.lower() != "x":
        return len(distinct) == rows or _has_small_levels(len(distinct), rows, MOST_REPLICATES)
    counts_rows = len(distinct) == rows and distinct[0] in (0, 1) and np.ptp(distinct) == rows - 1
    return bool(counts_rows) and rows >= _FEWEST_TO_COUNT


def _has_small_levels(levels: int, rows: int, replicates: int) -> bool:
    """Whether there are many levels, with fewer rows to each than `replicates` on average."""
    return levels > max(_FEW_LEVELS, rows / replicates)


def _is_measured(table: Table, column: int, present: list[str]) -> bool:
    values = table.numbers[:, column]
    if np.isfinite(values).all() and not _is_whole(values):
        return True
    probed = present[:_PROBED_VALUES]
    marked = [text for text in probed if _MEASUREMENT.fullmatch(text)]
    is_mostly_marked = len(marked) > max(_FEW_MEASUREMENTS, len(probed) / 2)
    return is_mostly_marked and not is_named_like_id(table.names[column])


def is_category(table: Table, column: int) -> bool:
    """Text, other than a measurement with stray text in it or a unit after each number."""
    if table.is_numeric(column) or names_channel(table.names[column]):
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
    is_many = _has_small_levels(len(levels), len(codes), MOST_REPLICATES)
    return is_many and np.array_equal(y, y[first][inverse])


def preferred_id(table: Table, ids: list[int]) -> int:
    """The best column to call rows by: a named ID before row names, then text before numbers."""
    return min(ids, key=lambda j: (j in table.row_names, j not in table.words))


def id_column(table: Table, skip: Collection[int | None] = ()) -> int | None:
    """The column to call rows by, if any holds IDs."""
    ids = [j for j in other_columns(table) if j not in skip and why_no_feature(table, j) == "ID"]
    return preferred_id(table, ids) if ids else None


def could_be_classes(table: Table, column: int) -> bool:
    """Whether the column has few enough different values to be labels."""
    values = table.numbers[:, column]
    if table.is_numeric(column):
        if len(np.unique(values[:_PROBED_VALUES])) > _MOST_CLASSES:
            return False
        finite = values[np.isfinite(values)]
        most = _MOST_CLASSES if _is_whole(finite) else _MOST_FRACTIONAL_CLASSES
        return len(np.unique(finite)) <= max(2, min(most, len(table) / _ROWS_PER_CLASS))
    words = table.words[column]
    labels = {label_key(words.values[code]) for code in np.unique(words.codes).tolist()} - MISSING
    return len(labels) <= max(2, len(table) / 2)


def guess_target(table: Table, candidates: list[int], measured: bool) -> int:
    """The one column that can be the label."""
    named = set(other_columns(table))
    candidates = [j for j in candidates if j in named or j in table.words]
    if measured:
        channels = set(numbered_family(table.names, candidates)) if table.named else set()
        able = [j for j in candidates if table.is_numeric(j) and j not in channels]
    else:
        able = [j for j in candidates if could_be_classes(table, j)]
        able = [j for j in able if len(np.unique(table.text(j).codes)) > 1] or able
    if len(able) == 1:
        return able[0]
    if able:
        names = listing(table.names[j] for j in able)
        more = "" if measured else " (a measured one needs --cut or --family gaussian)"
        raise InputError(f"{table.source}: the label could be {names}; choose with --target{more}.")
    hint = ""
    if 0 < len(candidates) <= _MOST_SUGGESTED and not measured:
        names = listing(table.names[j] for j in candidates)
        hint = f" For a measured amount ({names}), add --cut or --family gaussian."
    raise InputError(f"{table.source} has no column of labels; give --target or --labels.{hint}")
