"""An instrument's own file as a table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from nirclf.read.folders.agreement import Terms
from nirclf.read.folders.entries import Entry
from nirclf.read.folders.spectra import SpectrumFile, spectra_table
from nirclf.read.formats import MATLAB, ONE_SPECTRUM
from nirclf.read.formats.reader import Hints, Reader
from nirclf.read.instruments.scans import Scans
from nirclf.read.table import TablePair


@dataclass(frozen=True)
class InstrumentReader(Reader):
    """Any format with a module in `read/instruments`."""

    module: str

    def read(self, source: str, path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
        """A row for each spectrum, named after the file."""
        scans = read_scans(self.module, source, path, hints)
        file = SpectrumFile(Entry.alone(source), scans)
        yield TablePair.of(spectra_table(source, [file], Terms()))


def read_scans(module: str, source: str, path: Path, hints: Hints) -> Scans:
    """The spectra of an unpacked file, by the reader in that module."""
    read = import_module(f"nirclf.read.instruments.{module}").read
    scans = read(source, path, hints.objects) if module == MATLAB.reader else read(source, path)
    return replace(
        scans, unit=scans.unit or hints.unit or "", is_counted=module != ONE_SPECTRUM.reader
    )
