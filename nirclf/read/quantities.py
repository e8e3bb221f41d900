"""The quantity that a table's channels hold: as a column states it, and where files differ."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from nirclf.data.quantity import Quantity, can_convert, converted
from nirclf.errors import InputError
from nirclf.read.channels import numbered_family
from nirclf.read.table import Table
from nirclf.support.phrases import count, file_listing

QUANTITY_HEADING = "quantity"
_SPELT = {quantity.value.casefold(): quantity for quantity in Quantity} | {"": Quantity.UNSTATED}


def commonest(quantities: Iterable[Quantity]) -> Quantity:
    """The quantity of the most files; of two such, absorbance, or else the first."""
    counts = Counter(quantities)
    return max(counts, key=lambda quantity: (counts[quantity], quantity == Quantity.ABSORBANCE))


def mixture_text(name: str, quantity: Quantity, other_name: str, other: Quantity) -> str:
    """Says that two files cannot be used together."""
    return (
        f"{name} {_holds(quantity)}, but {other_name} {_holds(other)}; "
        "there is no exact way from one to the other."
    )


def _holds(quantity: Quantity) -> str:
    return "does not say what it holds" if quantity == Quantity.UNSTATED else f"holds {quantity}"


def conversion_notes(quantities: Mapping[str, Quantity], wanted: Quantity) -> list[str]:
    """Which of these files are converted, from what."""
    notes = []
    for given in dict.fromkeys(quantities.values()):
        if given != wanted:
            names = [name for name, own in quantities.items() if own == given]
            files = f"{count(len(names), 'file')}, {file_listing(names)}"
            notes.append(f"Converted from {given} to {wanted}, like the others: {files}.")
    return notes


def as_quantity(table: Table, wanted: Quantity) -> Table:
    """The table with its channels converted."""
    if table.quantity == wanted:
        return table
    numbers, channels = table.numbers.copy(order="F"), _channels(table)
    numbers[:, channels] = converted(numbers[:, channels], table.quantity, wanted)
    return replace(table, numbers=numbers, quantity=wanted)


def with_stated_quantity(table: Table) -> Table:
    """Take a column such as `convert` writes out of the table, and into its `quantity`."""
    column = next((j for j in table.words if table.names[j] == QUANTITY_HEADING), None)
    if column is None or not _channels(table):
        return table
    words = table.words[column]
    in_use = np.delete(words.codes, list(table.misfit_rows()))
    texts = {code: words.values[code].casefold() for code in np.unique(in_use).tolist()}
    if not any(texts.values()) or not set(texts.values()) <= _SPELT.keys():
        return table
    usual = int(np.bincount(in_use).argmax())
    wanted, numbers, notes = _SPELT[texts[usual]], table.numbers, []
    for code, text in texts.items():
        if (given := _SPELT[text]) == wanted:
            continue
        rows = np.flatnonzero(words.codes == code)
        if not can_convert(given, wanted):
            other = table.where_row(int(np.argmax(words.codes == usual)))
            raise InputError(mixture_text(table.where_row(rows[0]), given, other, wanted))
        numbers, cells = numbers.copy(order="F"), np.ix_(rows, np.array(_channels(table)))
        numbers[cells] = converted(numbers[cells], given, wanted)
        notes.append(f"{table.source}: converted {count(len(rows), 'row')} of {given} to {wanted}.")
    table = replace(table, numbers=numbers, quantity=wanted).noting(notes)
    return table.columns([j for j in range(len(table.names)) if j != column])


def _channels(table: Table) -> list[int]:
    numeric = [j for j in range(len(table.names)) if table.is_numeric(j)]
    return list(numbered_family(table.names, numeric))
