"""Which columns are no features, and which of those name the rows."""

import re
from collections.abc import Collection

import numpy as np

from nirclf.data.axis import may_name_channel
from nirclf.data.columns import name_key
from nirclf.read import numbering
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
_R_ROW_HEADING = re.compile(r"X(\.\d)?|\.\.\.1")  # what R calls row numbers that it reads back
_FEW_LEVELS = 10  # this many values make a category, however short the table is
_MOST_LEVELS = 20  # beyond these, text that seldom repeats is a remark
MOST_REPLICATES = 12  # rows that may share one sample's ID
_MOST_UNNAMED_REPLICATES = 6  # likewise, where the heading does not say that it is an ID
_PROBED_ROWS = 500  # enough to rule out most columns without sorting a tall one
_PROBED_TEXTS = 50  # enough to recognise dates or the names of splits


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
    if column == 0 and table.file_names:
        return "ID"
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
    return "ID" if is_numeric_id(table, column) else None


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


def is_numeric_id(table: Table, column: int) -> bool:
    """Whether a column of numbers names the rows, by its heading or by counting them."""
    name, values = table.names[column], table.numbers[:, column]
    is_named = has_id_heading(table, column)
    if is_named:
        values = values[~np.isnan(values)]
    if not len(values) or not float(values[0]).is_integer() or not is_whole(values):
        return False
    if not is_named:
        return numbering.counts_rows(values, _has_r_row_heading(table, column))
    levels, rows = len(np.unique(values)), len(values)
    if levels == rows:
        return True
    is_many = _has_small_levels(levels, rows, MOST_REPLICATES)
    return is_many and (_is_surely_id_name(name) or numbering.repeat_like_scans(values))


def marks_an_id(heading: str) -> bool:
    """Whether the heading alone does. X heads R's row numbers, but many a measurement too."""
    return is_named_like_id(heading) and heading.lower() != "x"


def has_id_heading(table: Table, column: int) -> bool:
    """Whether its heading marks it as an ID."""
    return marks_an_id(table.names[column])


def _has_r_row_heading(table: Table, column: int) -> bool:
    """Whether it is a leading X with no Y to make it a coordinate."""
    names = [table.names[j] for j in range(column + 1) if j not in table.row_names]
    return all(map(_R_ROW_HEADING.fullmatch, names)) and "Y" not in table.names


def _has_small_levels(levels: int, rows: int, replicates: int) -> bool:
    """Whether there are many levels, with fewer rows to each than `replicates` on average."""
    return levels > max(_FEW_LEVELS, rows / replicates)


def names_samples(table: Table, column: int, y: Floats, is_beside_spectrum: bool) -> bool:
    """Whether a column has many small levels, each with one label: it would leak them.

    Beside a spectrum a sample may have any number of scans, and a heading like an ID's is enough.
    """
    is_text = is_category(table, column)
    if not is_text and not (is_beside_spectrum and is_whole(table.numbers[:, column])):
        return False
    codes = table.text(column).codes
    if not _has_sample_levels(codes, is_beside_spectrum):
        return False
    if is_beside_spectrum and is_named_like_id(table.names[column]):
        return True
    if is_text and numbering.has_one_label_each(codes, y):
        return True
    if not is_beside_spectrum or not numbering.repeat_enough(codes, y):
        return False
    # It is no feature in any case, so less evidence will do.
    if is_text or numbering.repeat_like_scans(codes):
        return numbering.has_like_labels(codes, y)
    values = table.numbers[:, column]
    return numbering.has_one_label_each(codes, y) and not numbering.may_be_measured(values, y)


def _has_sample_levels(codes: Floats | Indices, allows_any_size: bool = False) -> bool:
    """Whether there are many levels, each of a few rows or of one stretch of the file."""
    is_any_size = allows_any_size or numbering.stand_together(codes)
    replicates = len(codes) if is_any_size else MOST_REPLICATES
    return _has_small_levels(len(np.unique(codes)), len(codes), replicates)


def subject_column(table: Table, numeric: list[int], y: Floats) -> int | None:
    """The column that numbers the samples under an ordinary heading, if one does.

    Of several, the others are what was measured once for each sample, such as its weight.
    """
    is_whole_at_top = table.numbers[0, numeric] == np.round(table.numbers[0, numeric])
    suspects = np.array(numeric, np.int64)[is_whole_at_top].tolist()
    found = [j for j in suspects if _numbers_samples(table.numbers[:, j], y)]
    return max(found, key=lambda j: numbering.consecutive_share(table.numbers[:, j]), default=None)


def is_fixed_within(table: Table, column: int, ids: int) -> bool:
    """Whether the IDs repeat, and the column has one number for each."""
    codes = table.text(ids).codes
    if 2 * len(np.unique(codes)) > len(codes):
        return False
    return numbering.has_one_label_each(codes, table.numbers[:, column])


def _numbers_samples(values: Floats, y: Floats) -> bool:
    probed = slice(_PROBED_ROWS)
    if not numbering.has_one_label_each(values[probed], y[probed]) or not is_whole(values):
        return False
    return (
        _has_sample_levels(values)
        and numbering.repeat_like_scans(values)
        and numbering.has_one_label_each(values, y)
        and numbering.repeat_enough(values, y)
        and not numbering.may_be_measured(values, y)
    )


def preferred_id(table: Table, ids: list[int]) -> int:
    """The best column to call rows by: a key headed ID, then text, then numbers, then row names."""
    if len(ids) == 1 or (table.file_names and ids[0] == 0):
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
