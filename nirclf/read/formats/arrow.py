"""Parquet and Feather files, which need the optional pyarrow."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from nirclf.errors import InputError
from nirclf.read import memory
from nirclf.read.formats.reader import Hints, Reader
from nirclf.read.source import check_cells, first_bytes
from nirclf.read.table import TablePair
from nirclf.support.sources import InMemory


class ArrowReader(Reader):
    """A Parquet or Feather file, read as the data frame that it stores."""

    def read(self, source: str, path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
        """The whole table."""
        if find_spec("pyarrow") is None:
            raise InputError(
                f"{source} is a Parquet or Feather file, which needs pyarrow. "
                'Run pip install ".[parquet]" in the nirclf folder.'
            )
        from pyarrow import ArrowException, dataset

        kind = "parquet" if first_bytes(path).startswith(b"PAR1") else "feather"
        try:
            stored = dataset.dataset(path, format=kind)
            check_cells(source, stored.count_rows() * len(stored.schema))
            frame = stored.to_table().to_pandas(integer_object_nulls=True)
        except (ArrowException, OSError) as error:
            reason = " ".join(str(error).replace(str(path), source).split()).rstrip(".")
            raise InputError(f"{source} is not a readable {kind.title()} file: {reason}.") from None
        yield TablePair.of(memory.read_rows(InMemory(frame, source), hints))
