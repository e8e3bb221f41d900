"""Where rows come from: a file, a folder, several of those, or a table in memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nirclf.support.folders import contents


@dataclass(frozen=True, eq=False)
class InMemory:
    """A frame from pandas, polars or Arrow, a mapping of columns, or an array."""

    content: Any
    name: str  # what messages call it

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class FileList:
    """Several files or folders, whose rows are joined."""

    paths: tuple[Path, ...]

    def __str__(self) -> str:
        return f"{self.paths[0]} (and {len(self.paths) - 1:,} more)"


Source = Path | FileList | InMemory


def paths_of(source: Source | None) -> tuple[Path, ...]:
    """The files and folders as they were given."""
    if isinstance(source, FileList):
        return source.paths
    return (source,) if isinstance(source, Path) else ()


def is_folder(path: Path) -> bool:
    """Whether it names a folder, and not stdin."""
    return str(path) != "-" and path.is_dir()


def has_many_files(source: Source | None) -> bool:
    """Whether it is a folder or a list."""
    return isinstance(source, FileList) or (isinstance(source, Path) and is_folder(source))


def files_of(source: Source | None) -> list[Path]:
    """Every file that reading the source may open."""
    return [
        file
        for path in paths_of(source)
        for file in (contents(path).files if is_folder(path) else [path])
    ]
