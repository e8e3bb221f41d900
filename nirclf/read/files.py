"""Any source as tables: a file of any format, a folder or a list of them, or a table in memory."""

from collections.abc import Iterator
from dataclasses import replace

from nirclf.errors import InputError
from nirclf.read.formats import reader_for
from nirclf.read.formats.reader import Hints
from nirclf.read.gaps import with_gaps
from nirclf.read.quantities import with_stated_quantity
from nirclf.read.regrid import with_unit
from nirclf.read.source import open_input, source_name
from nirclf.read.table import LabelledTable, Table, TablePair
from nirclf.support.sources import FileList, InMemory, Source, is_folder

__all__ = ["Hints", "check_labels_order", "read_pieces", "read_sides", "read_table", "with_labels"]


def read_table(source: Source) -> Table:
    """One whole table; of a file with both splits, the training one."""
    return read_sides(source, Hints()).train.features


def read_sides(path: Source, hints: Hints) -> TablePair:
    """The whole source, with its labels and test rows if it holds those apart."""
    (sides,) = read_pieces(path, hints, threads=0)
    if not len(sides.train.features):
        raise InputError(f"{source_name(path)} has no rows.")
    return sides


def read_pieces(path: Source, hints: Hints, threads: int) -> Iterator[TablePair]:
    """The source whole; or, given threads, a text table in pieces of bounded size."""
    if isinstance(path, InMemory):
        from nirclf.read import memory

        yield _pair_with_gaps(TablePair.of(memory.read_rows(path, hints)), hints)
        return
    if isinstance(path, FileList) or is_folder(path):
        from nirclf.read.folders.reading import read_files

        # Rows that come in pieces are judged one by one, as `predict` does.
        yield _pair_with_gaps(read_files(path, hints, are_apart=bool(threads)), hints)
        return
    with open_input(path) as unpacked:
        name = source_name(path)
        for pair in reader_for(name, unpacked, hints).read(name, unpacked, hints, threads):
            yield _pair_with_gaps(pair, hints)


def with_labels(side: LabelledTable, path: Source | None, hints: Hints) -> LabelledTable:
    """The same rows with the labels from this source, if one is given."""
    if path is None:
        return side
    if isinstance(path, InMemory):
        from nirclf.read import memory

        return LabelledTable(
            side.features, with_gaps(memory.read_labels(path, hints), hints.missing)
        )
    assert not isinstance(path, FileList)  # only rows can be given as a list
    hints = replace(hints, may_be_spectrum=False)
    with open_input(path) as unpacked:
        name = source_name(path)
        labels = reader_for(name, unpacked, hints).read_labels(name, unpacked, hints)
    return LabelledTable(side.features.noting(labels.notes), with_gaps(labels, hints.missing))


def check_labels_order(rows: Source | None, labels: Source | None) -> None:
    """Refuse labels in memory that could be matched to the rows in two ways."""
    if isinstance(rows, InMemory) and isinstance(labels, InMemory):
        from nirclf.read import memory

        memory.check_same_order(rows, labels)


def _pair_with_gaps(pair: TablePair, hints: Hints) -> TablePair:
    def side_with_gaps(side: LabelledTable) -> LabelledTable:
        labels = None if side.labels is None else with_gaps(side.labels, hints.missing)
        features = with_stated_quantity(with_gaps(side.features, hints.missing))
        return LabelledTable(with_unit(features, hints.unit), labels)

    test = None if pair.test is None else side_with_gaps(pair.test)
    return TablePair(side_with_gaps(pair.train), test)
