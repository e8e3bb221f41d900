"""The files that a folder or a list stands for, and what their places say of them."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from nirclf.support.folders import below, contents, shared_depth, unpacked_name
from nirclf.support.sources import Source, is_folder, paths_of
from nirclf.support.writing import is_among

_CLASS = "class"  # heads the subfolders' names
_FOLDER = "folder"  # heads their whole paths, where those say more


class Entry(NamedTuple):
    """A file to read."""

    path: Path
    relative: Path  # to the folder that holds all the files
    subfolder: str = ""  # the one that names its class
    is_listed: bool = True  # given by name, so never skipped

    @classmethod
    def alone(cls, name: str) -> "Entry":
        """A file that is read by itself."""
        return cls(Path(name), Path(Path(name).name))

    @property
    def kind(self) -> str:
        """Its extension. OPUS and ASD count their files in it, so all numbers are one kind."""
        extension = unpacked_name(self.relative).suffix.lower()
        return ".0" if extension[1:].isdecimal() else extension

    @property
    def names(self) -> tuple[str, str, str, str]:
        """What it could be called, the shortest first: s1, s1.0, wool/s1 and wool/s1.0."""
        file = unpacked_name(self.relative)
        return file.stem, file.name, (file.parent / file.stem).as_posix(), file.as_posix()


def find_entries(source: Source, labels: Collection[Path]) -> tuple[list[Entry], list[Path]]:
    """The files that may hold rows, each once, and the strays. A file of `labels` is a stray."""
    given = paths_of(source)
    homes = [Path(os.path.normpath(_home(path).absolute())) for path in given]
    depth, has_one_home = shared_depth(homes), len(set(homes)) == 1
    entries: dict[Path, Entry] = {}
    strays: list[Path] = []
    for path, home in zip(given, homes, strict=True):
        files, others = contents(path) if is_folder(path) else ([path], [])
        strays += others
        for file in files:
            if file.exists() and is_among(file, labels):
                strays.append(file)
                continue
            inner = file.relative_to(_home(path))
            own_folder = "" if has_one_home else home.name
            subfolder = inner.parts[0] if len(inner.parts) > 1 else own_folder
            relative = below(home, depth) / inner
            entries.setdefault(relative, Entry(file, relative, subfolder, is_listed=file == path))
    return list(entries.values()), strays


def _home(path: Path) -> Path:
    return path if is_folder(path) else path.parent


def file_ids(entries: Sequence[Entry]) -> list[str]:
    """Each file's name, in the shortest form that tells them all apart."""
    for form in zip(*(entry.names for entry in entries), strict=True):
        if len(set(form)) == len(entries):
            return list(form)
    return [entry.relative.as_posix() for entry in entries]


def file_aliases(entries: Sequence[Entry]) -> list[tuple[str, ...]]:
    """What a table of labels may call each file, the most exact first; empty where it may not.

    A name that is used in two subfolders could mean either. Without its extension a name may
    stand for several files, as s1 does for the scans s1.0 and s1.1.
    """
    places = {(entry.names[0], entry.relative.parent) for entry in entries}
    folders_with = Counter(stem for stem, _ in places)
    aliases: list[tuple[str, ...]] = []
    for entry in entries:
        stem, name, long_stem, long_name = entry.names
        if folders_with[stem] > 1:
            stem = name = ""
        aliases.append((long_name, name, long_stem, stem))
    return aliases


def subfolder_columns(entries: Sequence[Entry], taken: Collection[str]) -> dict[str, list[str]]:
    """Each file's class and, where folders are nested, its own folder, which may be a sample's."""
    classes = [entry.subfolder for entry in entries]
    if not any(classes):
        return {}
    folders = [entry.relative.parent.as_posix() for entry in entries]
    columns = {_CLASS: classes}
    if len(set(folders)) > len(set(classes)) or _CLASS in taken:
        columns[_FOLDER] = folders
    return {heading: texts for heading, texts in columns.items() if heading not in taken}
