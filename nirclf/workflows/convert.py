"""`convert`."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nirclf.data.axis import LOWEST_SURE_WAVELENGTH, are_years, stated_unit
from nirclf.data.columns import find_column, select_columns
from nirclf.data.grids import plain_unit
from nirclf.data.quantity import Quantity
from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.read.cells import exact_text
from nirclf.read.channels import channel_names, numbered_family
from nirclf.read.files import Hints, check_labels_order, read_sides, with_labels
from nirclf.read.folders.stacking import stack
from nirclf.read.joining import with_label_columns
from nirclf.read.quantities import QUANTITY_HEADING
from nirclf.read.roles import id_column
from nirclf.read.table import LabelledTable, Table, Words
from nirclf.support.arrays import Floats

_ID = "id"
_SPLIT = "split"  # heads the column that marks the test rows of an R file


@dataclass(frozen=True)
class Conversion:
    """Any input as one table."""

    spec: Specification
    columns: list[tuple[str, Words | Floats]]  # the ID, the other columns, then the channels
    notes: list[str]


def convert(spec: Specification, runner: Runner) -> Conversion:
    """Read the rows, and put their columns in order."""
    table = _read(spec.data)
    if table.sparse:
        raise InputError(f"{table.source} is a large sparse table, which a CSV would fill in.")
    own_id = _id_column(table, spec.data)
    numeric = [j for j in range(len(table.names)) if j != own_id and table.is_numeric(j)]
    channels = _channels(table, numeric)
    others = [j for j in range(len(table.names)) if j != own_id and j not in channels]
    columns = [(_ID, np.arange(1.0, len(table) + 1) if own_id is None else table.text(own_id))]
    for j in others:
        name = table.names[j]
        columns.append((f"stored {name}" if name == _ID else name, _cells(table, j)))
    if table.quantity != Quantity.UNSTATED:
        columns.append((QUANTITY_HEADING, _repeated(table.quantity.value, len(table))))
    columns += [(name, _cells(table, j)) for j, name in channels.items()]
    return Conversion(spec, columns, list(dict.fromkeys(table.notes)))


def _read(options: DataOptions) -> Table:
    source = Path("demo:train") if options.demo else options.data
    if source is None:
        raise InputError("Give a DATA file, or --demo for the bundled tablets.")
    check_labels_order(source, options.labels)
    hints = Hints.of(options)
    train, test = read_sides(source, hints)
    table = _flat(with_labels(train, options.labels, hints))
    if test is None:
        return table
    if train.labels and test.labels and len(train.labels.names) == len(test.labels.names):
        test = test._replace(labels=replace(test.labels, names=train.labels.names))  # y_test is y
    sides = [_marked(table, "train"), _marked(_flat(test), "test")]
    return stack(table.source, sides)


def _flat(side: LabelledTable) -> Table:
    return side.features if side.labels is None else with_label_columns(side.features, side.labels)


def _repeated(text: str, rows: int) -> Words:
    return Words(np.zeros(rows, np.int64), [text])


def _marked(table: Table, split: str) -> Table:
    numbers, words = np.full((len(table), 1), np.nan), {0: _repeated(split, len(table))}
    return table.beside(Table(table.source, [_SPLIT], numbers, words, table.places))


def _id_column(table: Table, options: DataOptions) -> int | None:
    if options.id:
        return select_columns(table.names, [options.id], "--id")[0]
    headed = find_column(table.names, _ID)
    return id_column(table) if headed is None else headed


def _channels(table: Table, numeric: list[int]) -> dict[int, str]:
    """The channels in rising order, each with its name. Numbers that only count keep theirs."""
    position = numbered_family(table.names, numeric)
    if not position or are_years(list(position.values())):
        return {}
    ordered = sorted(position, key=position.__getitem__)
    names = [table.names[j] for j in ordered]
    units = {plain_unit(stated_unit(name)) for name in names}
    is_axis = position[ordered[0]] >= LOWEST_SURE_WAVELENGTH and len(units) == 1
    if is_axis and len(set(position.values())) == len(position):
        names = channel_names(np.array([position[j] for j in ordered]), units.pop())
    return dict(zip(ordered, names, strict=True))


def _cells(table: Table, column: int) -> Words | Floats:
    """As typed where that was kept, unless a decimal comma or the like must become plain."""
    values = table.numbers[:, column]
    if column not in table.words and column not in table.typed:
        return values
    words = table.text(column)
    texts = list(words.values)
    for code, row in zip(*np.unique(words.codes, return_index=True), strict=True):
        is_plain = texts[code].replace(".", "", 1).isalnum()
        if not is_plain and np.isfinite(values[row]):
            texts[code] = exact_text(float(values[row]))
    return words._replace(values=texts)
