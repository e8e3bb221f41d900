"""The spectra of one file or of many, as a table with an ID for each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nirclf.data.columns import numbered_names
from nirclf.read.cells import exact_text, tidy
from nirclf.read.channels import channel_names
from nirclf.read.folders.agreement import Agreed, Terms, bring_together
from nirclf.read.folders.entries import Entry, file_aliases, file_ids, subfolder_columns
from nirclf.read.instruments.scans import Scans
from nirclf.read.source import source_name
from nirclf.read.table import FileNames, Table, Words, from_frame
from nirclf.support.phrases import count

_ID = "id"


class SpectrumFile(NamedTuple):
    """A file's spectra, or the message that says why it has none."""

    entry: Entry
    scans: Scans | str


def spectra_table(source: str, files: Sequence[SpectrumFile], terms: Terms) -> Table:
    """A row for each spectrum. A file that is unusable but tolerated has rows with a fault."""
    entries = [file.entry for file in files]
    paths = [source_name(entry.path) for entry in entries]
    named = {path: file.scans for path, file in zip(paths, files, strict=True)}
    agreed = bring_together(source, named, terms)
    own_names = [_own_names(file.scans) for file in files]
    file_of_row = np.repeat(np.arange(len(files)), list(map(len, own_names)))

    ids, aliases = _row_names(entries, own_names)
    columns = {_ID: ids} | _stored_columns(files, own_names)
    folders = subfolder_columns([entries[file] for file in file_of_row], taken=columns)
    frame = pd.DataFrame(columns | folders, dtype=object)
    head = from_frame(source, frame, list(frame.columns))
    numbers = np.full((len(head), len(head.names) + agreed.width), np.nan, order="F")
    numbers[:, : len(head.names)] = head.numbers
    starts = np.searchsorted(file_of_row, np.arange(len(files)))
    for path, start in zip(paths, starts.tolist(), strict=True):
        if (values := agreed.values.get(path)) is not None:
            numbers[start : start + len(values), len(head.names) :] = values
    faults = [agreed.faults.get(path, "") for path in paths]
    return replace(
        head,
        names=[*head.names, *_channel_names(agreed)],
        numbers=numbers,
        places=np.arange(len(head)) - starts[file_of_row] + 1,
        place="spectrum",
        notes=(*_readers_notes(named), *agreed.notes),
        quantity=agreed.quantity,
        files=Words(file_of_row, paths),
        faults=Words.merged(file_of_row, faults) if agreed.faults else None,
        file_names=FileNames(
            aliases=dict(zip(map(tidy, ids), aliases, strict=True)),
            is_order_given=all(entry.is_listed for entry in entries),
        ),
        subfolders=tuple(folders),
    )


def _own_names(scans: Scans | str) -> list[str]:
    """What tells a file's spectra apart: their names, or else their numbers."""
    if isinstance(scans, str) or len(scans.values) == 1:
        return [""]
    names = [tidy(name) for name in scans.names]
    if len(names) == len(scans.values) and all(names) and len(set(names)) > 1:
        return names
    return [str(number + 1) for number in range(len(scans.values))]


def _row_names(
    entries: list[Entry], own_names: list[list[str]]
) -> tuple[list[str], list[tuple[str, ...]]]:
    """Each row's ID, and all that a table of labels may call it."""
    ids, aliases = [], []
    for name, others, own in zip(file_ids(entries), file_aliases(entries), own_names, strict=True):
        for spectrum in own:
            ids.append(f"{name}_{spectrum}" if spectrum else name)
            is_only_number = spectrum.isdecimal() and len(entries) > 1  # every file has a 1
            aliases.append((ids[-1], "" if is_only_number else spectrum, *others))
    return ids, aliases


def _stored_columns(
    files: Sequence[SpectrumFile], own_names: list[list[str]]
) -> dict[str, list[str]]:
    """What the files hold beside their spectra, with gaps for those that hold less."""
    stored = [{} if isinstance(file.scans, str) else file.scans.columns for file in files]
    return {
        f"stored {heading}" if heading == _ID else heading: [
            cell if isinstance(cell, str) else exact_text(float(cell))
            for columns, rows in zip(stored, own_names, strict=True)
            for cell in columns.get(heading, [""] * len(rows))
        ]
        for heading in dict.fromkeys(heading for columns in stored for heading in columns)
    }


def _channel_names(agreed: Agreed) -> list[str]:
    if agreed.positions is None:
        return numbered_names(agreed.width)
    return channel_names(agreed.positions, agreed.unit)


def _readers_notes(files: dict[str, Scans | str]) -> list[str]:
    """Each note once, however many files it is said of."""
    said_of: dict[str, list[tuple[str, str]]] = {}
    for name, scans in files.items():
        for note in () if isinstance(scans, str) else scans.notes:
            said_of.setdefault(note.replace(name, ""), []).append((name, note))
    notes = []
    for (_, note), *others in said_of.values():
        likewise = f" Likewise in {count(len(others), 'other file')}." if others else ""
        notes.append(note + likewise)
    return notes
