"""Which columns are no features, and which of those name the rows."""

import re
from collections.abc import Collection

import numpy as np

from nirclf.data.axis import may_name_channel
from nirclf.data.columns import name_key
from nirclf.read.cells import MISSING
from nirclf.read.channels import MANY_COLUMNS
from nirclf.read.kinds import is_category, is_whole
from nirclf.read.table import Table
from nirclf.support.arrays import Flags, Floats, Indices

_ID_WORD = re.compile(r"(.* )?id|id .*")
_ID_NAME = re.compile(
    r"unnamed \d+|row ?names?|rows?|obs|x|#|no|nr|index|idx"
    r"|(sample|specimen|probe|name|tablet|row|record|patient|subject|scan|file|serial)"
    r" ?(id|name|num|number|code|no|nr|index|idx)?"
)
_DOUBTFUL_ID_NAME = re.compile(r".* (no|nr|index|idx)")  # such as batch_no, but also glucose_index
_DATE_NAME = re.compile(r"(.* )?(date|datum|datetime|timestamp)( .*)?")
_DATE = re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T]\d.*)?")
_SPLIT = r"train(ing)?|test(ing)?|cal(ib|ibration)?|val(id|idation)?|tun(e|ing)|dev|hold ?out"
_SPLIT_QUALIFIER = r"set|data|ext(ernal)?|int(ernal)?|independent|cross|is|in|\d+"
_SPLIT_NAME = re.compile(
    rf"(({_SPLIT_QUALIFIER}) ?)?({_SPLIT}|pred(iction)?)( ?({_SPLIT_QUALIFIER}))*"
)
_FEWEST_TO_COUNT = 8  # in fewer rows, 1, 2, 3, ... may well be a measurement
_FEW_LEVELS = 10  # this many values make a category, however short the table is
_MOST_LEVELS = 20  # beyond these, text that seldom repeats is a remark
MOST_REPLICATES = 12  # rows that may share one sample's ID
_MOST_UNNAMED_REPLICATES = 6  # likewise, where the heading does not say that it is an ID
_PROBED_TEXTS = 50  # enough to recognise dates or the names of splits
_REGULAR_SHARE = 0.8  # of samples have the usual number of scans; a few are lost or repeated


def heading_words(name: str) -> str:
    """As lower-case words: PassengerId is passenger id."""
    return name_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def is_named_like_id(name: str) -> bool:
    """Whether a heading such as SampleID or row_no suggests that its column names the rows."""
    patterns = (_ID_WORD, _ID_NAME, _DOUBTFUL_ID_NAME)
    heading = heading_words(name)
    return any(pattern.fullmatch(heading) for pattern in patterns)


def other_columns(table: Table) -> list[int]:
    """The columns not named by a wavelength."""
    return [j for j, name in enumerate(table.names) if not may_name_channel(name)]


def why_no_feature(table: Table, column: int) -> str | None:
    """The reason to leave a column out, if there is one."""
    name, values = table.names[column], table.numbers[:, column]
    if np.isnan(values[0]) and missing_cells(table, column).all():
        return "empty"
    if column in table.row_names:
        return "ID" if column in table.words or is_whole(values) else None
    texts = table.words[column].values[:_PROBED_TEXTS] if column in table.words else []
    if _holds_dates(name, texts):
        return "date"
    if _marks_split(name, texts):
        return "marks a split"
    if is_category(table, column) or _holds_typed_ids(table, column):
        return _why_no_category(table, column)
    return "ID" if _is_numeric_id(name, values) else None


def missing_cells(table: Table, column: int) -> Flags:
    """Which rows are empty in this column, or have a mark such as NA."""
    words = table.words.get(column)
    if words is None:
        return np.isnan(table.numbers[:, column])
    return np.array([text in MISSING for text in words.values])[words.codes]


def _holds_typed_ids(table: Table, column: int) -> bool:
    """Whether the column was kept as text, and has a heading that leaves no doubt."""
    if column in table.typed:
        return bool(_ID_WORD.fullmatch(heading_words(table.names[column])))
    if column not in table.words or table.names[column].lower() == "x":
        return False
    return _is_surely_id_name(table.names[column])


def _is_surely_id_name(name: str) -> bool:
    heading = heading_words(name)
    return bool(_ID_WORD.fullmatch(heading) or _ID_NAME.fullmatch(heading))


def _holds_dates(name: str, texts: list[str]) -> bool:
    if _DATE_NAME.fullmatch(name_key(name)):
        return True
    dates = [text for text in texts if _DATE.fullmatch(text)]
    return bool(texts) and 2 * len(dates) >= len(texts)


def _marks_split(name: str, texts: list[str]) -> bool:
    if len(texts) <= 2:  # one of them is the empty text, and a split has two sides
        return False
    keys = set(map(name_key, texts)) - {""}
    if keys <= {"true", "false", "t", "f"}:
        return bool(_SPLIT_NAME.fullmatch(heading_words(name)))
    return all(map(_SPLIT_NAME.fullmatch, keys))


def _why_no_category(table: Table, column: int) -> str | None:
    words, rows = table.text(column), len(table)
    present = [words.values[code] for code in np.unique(words.codes).tolist()]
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
    # R heads its row numbers X, but so does many a measurement.
    is_named = is_named_like_id(name) and name.lower() != "x"
    if is_named:
        values = values[~np.isnan(values)]
    if not len(values) or not float(values[0]).is_integer() or not is_whole(values):
        return False
    distinct, rows = np.unique(values), len(values)
    if not is_named:
        is_count = len(distinct) == rows and distinct[0] in (0, 1) and np.ptp(distinct) == rows - 1
        return bool(is_count) and rows >= _FEWEST_TO_COUNT
    if len(distinct) == rows:
        return True
    is_many = _has_small_levels(len(distinct), rows, MOST_REPLICATES)
    return is_many and (_is_surely_id_name(name) or _repeats_like_scans(values))


def _repeats_like_scans(values: Floats) -> bool:
    """Whether equal values stand together or come equally often, as a measurement's do not."""
    counts = np.unique(values, return_counts=True)[1]
    stretches = 1 + np.count_nonzero(np.diff(values))
    is_regular = np.bincount(counts).max() >= _REGULAR_SHARE * len(counts)
    return bool(is_regular or len(counts) >= _REGULAR_SHARE * stretches)


def _has_small_levels(levels: int, rows: int, replicates: int) -> bool:
    """Whether there are many levels, with fewer rows to each than `replicates` on average."""
    return levels > max(_FEW_LEVELS, rows / replicates)


def has_one_label_each(codes: Indices, y: Floats) -> bool:
    """Whether rows with the same code always have the same label."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.array_equal(y, y[first][inverse])


def names_samples(table: Table, column: int, y: Floats, is_beside_spectrum: bool) -> bool:
    """Whether a column has many small levels, each with one label: it would leak them.

    Beside a spectrum a sample may have any number of scans, and a heading like an ID's is enough.
    """
    is_named = is_beside_spectrum and is_named_like_id(table.names[column])
    if not (is_category(table, column) or (is_named and is_whole(table.numbers[:, column]))):
        return False
    codes = table.text(column).codes
    replicates = len(table) if is_beside_spectrum else MOST_REPLICATES
    is_many = _has_small_levels(len(np.unique(codes)), len(codes), replicates)
    return is_many and (is_named or has_one_label_each(codes, y))


def preferred_id(table: Table, ids: list[int]) -> int:
    """The best column to call rows by: a key headed ID, then text, then numbers, then row names."""
    if len(ids) == 1:
        return ids[0]
    return min(
        ids, key=lambda j: (j in table.row_names, not _is_key(table, j), j not in table.words)
    )


def _is_key(table: Table, column: int) -> bool:
    if not _ID_WORD.fullmatch(heading_words(table.names[column])):
        return False
    words = table.words.get(column)
    return len(np.unique(table.numbers[:, column] if words is None else words.codes)) == len(table)


def id_columns(table: Table, skip: Collection[int | None] = ()) -> list[int]:
    """The columns that name the rows."""
    return [j for j in other_columns(table) if j not in skip and why_no_feature(table, j) == "ID"]


def id_column(table: Table, skip: Collection[int | None] = ()) -> int | None:
    """The column to call rows by, if any holds IDs."""
    ids = id_columns(table, skip)
    return preferred_id(table, ids) if ids else None
