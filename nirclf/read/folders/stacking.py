"""Join tables with the same columns, one under another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nirclf.data.axis import names_channel, stated_unit, wavelength
from nirclf.data.columns import find_columns
from nirclf.data.grids import plain_unit, same_channels
from nirclf.data.quantity import can_convert
from nirclf.errors import InputError
from nirclf.read.quantities import as_quantity, commonest, conversion_notes, mixture_text
from nirclf.read.source import check_cells
from nirclf.read.table import LabelledTable, Table, Words, from_frame
from nirclf.support.phrases import count, listing


def stack_sides(source: str, sides: Sequence[LabelledTable]) -> LabelledTable:
    """The rows of all, with the labels that each holds apart."""
    labels = [side.labels for side in sides if side.labels is not None]
    features = stack(source, [side.features for side in sides])
    if labels and len(labels) < len(sides):
        raise InputError(f"{labels[0].source} holds labels apart, but other files of {source} not.")
    return LabelledTable(features, stack(source, labels) if labels else None)


def stack(source: str, tables: Sequence[Table]) -> Table:
    """One table in the first one's columns, whose rows remember their files."""
    first = tables[0]
    for table in tables[1:]:
        if difference := column_difference(first, table):
            raise InputError(f"{table.source} cannot be joined to {first.source}: {difference}.")
    check_cells(source, sum(map(len, tables)) * len(first.names))
    tables, notes = _in_one_quantity(tables)
    tables = [
        table.columns([j for j in _places(first, table) if j is not None]) for table in tables
    ]
    worded = {j for table in tables for j in table.words}
    typed = {j for table in tables for j in table.typed} - worded
    faults = [table.row_faults() for table in tables]
    return Table(
        source=source,
        names=first.names,
        numbers=np.asfortranarray(np.vstack([table.numbers for table in tables])),
        words={j: _chained([table.text(j) for table in tables]) for j in sorted(worded)},
        typed={j: _chained([table.text(j) for table in tables]) for j in sorted(typed)},
        places=np.concatenate([table.places for table in tables]),
        place=first.place if all(table.place == first.place for table in tables) else "row",
        named=first.named,
        row_names=first.row_names,
        notes=(*(note for table in tables for note in table.notes), *notes),
        quantity=tables[0].quantity,
        files=_chained([_files(table) for table in tables]),
        faults=_chained(faults) if any(any(own.values) for own in faults) else None,
    )


def column_difference(first: Table, other: Table) -> str | None:
    """How the other table's columns differ from the first one's, in whatever order they stand."""
    if first.named != other.named:
        return "only one of them has a header"
    if not first.named and len(first.names) != len(other.names):
        return f"it has {count(len(other.names), 'column')}, not {len(first.names):,}"
    units = [_channel_unit(table) for table in (first, other)]
    if all(units) and units[0] != units[1]:
        return f"its channels are in {units[1]}, not {units[0]}"
    places = _places(first, other)
    lacking = [name for name, j in zip(first.names, places, strict=True) if j is None]
    extra = [other.names[j] for j in sorted(set(range(len(other.names))).difference(places))]
    parts = [f"lacks {listing(lacking, most=3)}"] if lacking else []
    parts += [f"adds {listing(extra, most=3)}"] if extra else []
    return f"it {', and '.join(parts)}" if parts else None


def with_subfolders(table: Table, columns: dict[str, list[str]]) -> Table:
    """The table with these columns after its own."""
    if not columns:
        return table
    more = from_frame(table.source, pd.DataFrame(columns, dtype=object), list(columns))
    return replace(table.beside(more), subfolders=tuple(columns))


def _channels(table: Table) -> list[int]:
    """The columns named by a wavelength, in rising order."""
    channels = [j for j, name in enumerate(table.names) if names_channel(name)]
    return sorted(channels, key=lambda j: wavelength(table.names[j]))


def _channel_unit(table: Table) -> str:
    return plain_unit(next((stated_unit(name) for name in table.names if names_channel(name)), ""))


def _places(first: Table, other: Table) -> list[int | None]:
    """Where each of the first table's columns stands in the other."""
    if first.names == other.names:
        return list(range(len(first.names)))
    places = find_columns(other.names, first.names)
    ours, theirs = _channels(first), _channels(other)
    if None in places and ours:
        positions = [
            np.array([wavelength(table.names[j]) for j in channels])
            for table, channels in ((first, ours), (other, theirs))
        ]
        if same_channels(*positions):
            for our, their in zip(ours, theirs, strict=True):
                places[our] = their
    return places


def _in_one_quantity(tables: Sequence[Table]) -> tuple[list[Table], list[str]]:
    wanted = commonest(table.quantity for table in tables)
    usual = next(table for table in tables if table.quantity == wanted)
    for table in tables:
        if not can_convert(table.quantity, wanted):
            raise InputError(mixture_text(table.source, table.quantity, usual.source, wanted))
    notes = conversion_notes({table.source: table.quantity for table in tables}, wanted)
    return [as_quantity(table, wanted) for table in tables], notes


def _chained(columns: Sequence[Words]) -> Words:
    starts = np.cumsum([0, *(len(column.values) for column in columns)])
    codes = np.concatenate([one.codes + at for one, at in zip(columns, starts, strict=False)])
    texts = [text for column in columns for text in column.values]
    return Words.merged(codes, texts, all(column.is_factor for column in columns))


def _files(table: Table) -> Words:
    return table.files or Words(np.zeros(len(table), np.int64), [table.source])
