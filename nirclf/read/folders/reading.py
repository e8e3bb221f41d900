"""Read a folder or a list of files, telling its data from what else lies there."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nirclf.errors import InputError
from nirclf.read.folders.agreement import Terms
from nirclf.read.folders.entries import Entry, find_entries, subfolder_columns
from nirclf.read.folders.spectra import SpectrumFile, spectra_table
from nirclf.read.folders.stacking import column_difference, stack_sides, with_subfolders
from nirclf.read.formats import ONE_SPECTRUM, could_be_spectrum, format_of, reader_for
from nirclf.read.formats.instrument import read_scans
from nirclf.read.formats.reader import Hints
from nirclf.read.instruments.scans import Scans
from nirclf.read.quantities import with_stated_quantity
from nirclf.read.source import first_bytes, open_input, source_name
from nirclf.read.table import LabelledTable, Table, TablePair
from nirclf.support.phrases import count, listing
from nirclf.support.progress import report_reading
from nirclf.support.sources import Source

# A file with one of these endings is meant as data, so it is refused rather than skipped.
_SPECTRUM_KINDS = frozenset(
    [".0", ".asd", ".dpt", ".dx", ".jcamp", ".jdx", ".sed", ".sig", ".sp", ".spa", ".spc", ".spg"]
)
_TABLE_KINDS = frozenset([".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".feather", ".rds"])
_OPENING_BYTES = 200  # enough for the first cell of a text file, or a line of a few numbers
_NUMBERS_ONLY = re.compile(rb"[-+\d.,;\seE]*")
_PROBED_FILES = 5  # enough that a stray or two are outnumbered
_MOST_SKIPPED_NAMES = 20  # more would fill the screen


class _Look(NamedTuple):
    """What a first look at a file shows."""

    scans: Scans | str | None  # its spectra, or why they are unusable; None if it shows none
    opening: bytes


def read_files(source: Source, hints: Hints, are_apart: bool) -> TablePair:
    """All the rows. If `are_apart`, a model judges each alone, so none may change another."""
    name = source_name(source)
    entries, strays = find_entries(source, hints.label_files)
    spectra, others = _read_spectra(entries, hints)
    sides: dict[Entry, LabelledTable] = {}
    if spectra:
        terms = Terms(hints.tolerant, are_apart, hints.axis if are_apart else None)
        side = LabelledTable(spectra_table(name, spectra, terms))
        sides = _read_tables([entry for entry in others if entry.is_listed], hints)
        if sides:
            side = _in_order(stack_sides(name, [side, *sides.values()]).features, entries)
    else:
        sides = _read_tables(others, hints)
        if not sides:
            raise InputError(f"{name} holds no spectra and no tables.")
        side = _stacked(name, sides)
    skipped = [*strays, *(entry.path for entry in others if entry not in sides)]
    table = side.features.noting(_skipped_notes(source, skipped))
    return TablePair(side._replace(features=table))


def _read_spectra(entries: list[Entry], hints: Hints) -> tuple[list[SpectrumFile], list[Entry]]:
    """The files of spectra, sound or broken, and the other files."""
    looks = {}
    for done, entry in enumerate(entries):
        report_reading(done, len(entries))
        looks[entry] = _look_at(entry, hints)
    found = {entry: look.scans for entry, look in looks.items() if look.scans is not None}
    if not found:
        found = {entry: _as_text_spectrum(entry, hints) for entry in _doubtful_spectra(entries)}
    # A file that is not plainly a spectrum is meant as one if it begins as those beside it do,
    # or has their extension and nothing that can be read.
    alike = {(entry.kind, start) for entry in found for start in (looks[entry].opening, b"")}
    for entry, look in looks.items():
        is_meant = (entry.kind, look.opening) in alike or entry.kind in _SPECTRUM_KINDS
        if is_meant and entry not in found:
            found[entry] = _as_text_spectrum(entry, hints)
    spectra = [SpectrumFile(entry, found[entry]) for entry in entries if entry in found]
    return spectra, [entry for entry in entries if entry not in found]


def _look_at(entry: Entry, hints: Hints) -> _Look:
    name = source_name(entry.path)
    try:
        with open_input(entry.path) as unpacked:
            kind, opening = format_of(unpacked), _opening(unpacked)
            if not kind.is_instrument:
                return _Look(None, opening)
            try:
                return _Look(read_scans(kind.reader, name, unpacked, hints), opening)
            except InputError as error:
                return _Look(str(error), opening)
    except InputError:
        if entry.is_listed:
            raise
        return _Look(None, b"")


def _doubtful_spectra(entries: list[Entry]) -> list[Entry]:
    """Those of the first few files that read as one spectrum each, if most do."""
    probed, able = entries[:_PROBED_FILES], []
    for entry in probed:
        with suppress(InputError), open_input(entry.path) as unpacked:
            if could_be_spectrum(unpacked):
                able.append(entry)
    return able if 2 * len(able) > len(probed) else []


def _opening(text: Path) -> bytes:
    """The first cell of a file, without its digits; the same for all that start with numbers."""
    start = first_bytes(text, _OPENING_BYTES).strip()
    if not start:
        return b""
    line = start.splitlines()[0]
    if _NUMBERS_ONLY.fullmatch(line):
        return b"0"
    return re.sub(rb"\d+", b"#", re.split(rb"[,;\t:=]", line)[0]) + b","


def _as_text_spectrum(entry: Entry, hints: Hints) -> Scans | str:
    name = source_name(entry.path)
    try:
        with open_input(entry.path) as unpacked:
            return read_scans(ONE_SPECTRUM.reader, name, unpacked, hints)
    except InputError as error:
        if entry.kind in _SPECTRUM_KINDS:
            return f"{name} is damaged, or is not the kind of file that its name says."
        return str(error)


def _read_tables(entries: list[Entry], hints: Hints) -> dict[Entry, LabelledTable]:
    """The tables. A file of an unusual kind, such as notes.txt, counts only if it fits them."""
    kinds = Counter(entry.kind for entry in entries)
    usual = _TABLE_KINDS.intersection(kinds) or {kind for kind, _ in kinds.most_common(1)}
    sides, doubtful = {}, set()
    for done, entry in enumerate(entries):
        report_reading(done, len(entries))
        if not (entry.is_listed or entry.kind in usual):
            doubtful.add(entry)
        try:
            sides[entry] = _read_table(entry, hints)
        except InputError:
            if entry not in doubtful:
                raise
    sure = [side.features for entry, side in sides.items() if entry not in doubtful]
    return {
        entry: side
        for entry, side in sides.items()
        if entry not in doubtful or not column_difference(sure[0], side.features)
    }


def _read_table(entry: Entry, hints: Hints) -> LabelledTable:
    name = source_name(entry.path)
    with open_input(entry.path) as unpacked:
        (pair,) = reader_for(name, unpacked, hints).read(name, unpacked, hints, threads=0)
    if pair.test is not None:
        raise InputError(f"{name} holds test rows too, so it cannot be joined to other files.")
    return pair.train._replace(features=with_stated_quantity(pair.train.features))


def _stacked(name: str, sides: dict[Entry, LabelledTable]) -> LabelledTable:
    side = stack_sides(name, list(sides.values()))
    if all(entry.is_listed for entry in sides):  # 2023/a.csv and 2024/b.csv are only batches
        return side
    entries = [entry for entry, own in sides.items() for _ in range(len(own.features))]
    table = side.features
    columns = subfolder_columns(entries, taken=[heading.lower() for heading in table.names])
    return side._replace(features=with_subfolders(table, columns))


def _in_order(table: Table, entries: list[Entry]) -> LabelledTable:
    """The rows in the order in which their files were given."""
    assert table.files is not None
    turn = {source_name(entry.path): number for number, entry in enumerate(entries)}
    turns = [turn[file] for file in table.files.rows()]
    return LabelledTable(table.take(np.argsort(turns, kind="stable")))


def _skipped_notes(source: Source, skipped: Sequence[Path]) -> list[str]:
    if not skipped:
        return []
    if isinstance(source, Path):
        skipped = [path.relative_to(source) for path in skipped]
    names = listing((path.as_posix() for path in skipped), _MOST_SKIPPED_NAMES)
    return [f"Skipped in {source}, as not among its data: {count(len(skipped), 'file')}, {names}."]
