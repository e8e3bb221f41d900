"""Find the row of a table of labels that names each spectrum's file."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from nirclf.read.table import Table
from nirclf.support.arrays import Indices

_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")
_FOLDERS = re.compile(r".*[/\\]")
_PUNCTUATION = re.compile(r"[\W_]+")
_BESIDE_LETTER = re.compile(r"(?<!\d) | (?!\d)")  # between digits a mark counts: 1-11 is not 11-1
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_SCAN_SUFFIX = re.compile(r"[\W_]+[^\W_]+$|(?<=\d)[^\W\d_]$")  # as in M01_2 and M01a


def match_file_names(
    features: Table, labels: Table, columns: Sequence[int]
) -> tuple[int, Indices] | None:
    """That of the labels' columns which names the most spectra, and each one's row or -1."""
    assert features.file_names is not None
    aliases = [features.file_names.aliases.get(name, ()) for name in features.text(0).rows()]
    # One row may also label all the scans of its sample, if none has a row of its own.
    samples = [tuple(_SCAN_SUFFIX.sub("", name) for name in own[-2:]) for own in aliases]
    for names in (aliases, samples):
        found = {j: _rows_named(names, labels.text(j).rows()) for j in columns}
        best = max(found, key=lambda j: _merit(labels, j, found[j]), default=None)
        if best is not None and found[best].max() >= 0:
            return best, found[best]
    return None


def _merit(labels: Table, column: int, rows: Indices) -> tuple[int, bool]:
    """A row's number may happen to be a file's name, so it comes last among equals."""
    return int((rows >= 0).sum()), column not in labels.row_names


def _rows_named(aliases: list[tuple[str, ...]], texts: list[str]) -> Indices:
    """By the strictest comparison that finds a row, and never by one that could find two."""
    rows = np.full(len(aliases), -1)
    row_of = {text: row for row, text in enumerate(texts) if text}
    for key_of in _COMPARISONS:
        spelling_of = _only_spellings(list(row_of), key_of)
        for rank in range(max(map(len, aliases))):
            names = [own[rank] if own else "" for own in aliases]
            is_clear = set(_only_spellings(names, key_of).values())
            for spectrum in np.flatnonzero(rows < 0).tolist():
                name = names[spectrum]
                if name in is_clear and key_of(name) in spelling_of:
                    rows[spectrum] = row_of[spelling_of[key_of(name)]]
        if rows.min() >= 0:
            break
    return rows


def _only_spellings(texts: list[str], key_of: Callable[[str], str]) -> dict[str, str]:
    """By its key, each text that shares that with no other."""
    keys = {text: key_of(text) for text in set(texts)}
    uses = Counter(keys.values())
    return {key: text for text, key in keys.items() if key and uses[key] == 1}


def _plain(name: str) -> str:
    """Without case, spaces or punctuation."""
    return _BESIDE_LETTER.sub("", _PUNCTUATION.sub(" ", name.casefold()))


def _bare(name: str) -> str:
    """Also without an extension, or the zeros that a spreadsheet drops."""
    return _LEADING_ZEROS.sub("", _plain(_EXTENSION.sub("", name)))


def _bare_without_folders(name: str) -> str:
    return _bare(_FOLDERS.sub("", name))


_COMPARISONS: tuple[Callable[[str], str], ...] = (str, _plain, _bare, _bare_without_folders)
