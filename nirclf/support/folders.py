"""The files in a folder of data, sorted by their names alone."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

MANIFEST = "manifest.json"  # lists what --out wrote in its folder
MANIFEST_FORMAT = "nirclf-manifest"
_PACKED = (".gz", ".bz2", ".xz", ".zip")
_HIDDEN = re.compile(r"\..*|~\$.*|__MACOSX|__pycache__")  # ~$ marks a workbook as open
_NO_DATA = re.compile(
    r"(readme|licen[cs]e)(\W.*)?|.*\.(json|toml|ya?ml|ini|cfg|xml|log|db|lnk|bak|tmp"
    r"|md|pdf|docx?|pptx?|rtf|html?|png|jpe?g|gif|bmp|tiff?|svg|py|r|m|ipynb|sh|bat|exe)",
    re.IGNORECASE,
)


class Contents(NamedTuple):
    """What a folder and its subfolders hold, in the order of their names."""

    files: list[Path]  # those that may be data
    strays: list[Path]


def contents(folder: Path) -> Contents:
    """Hidden files, documents, pictures and the folders of --out are strays."""
    found = Contents([], [])
    for path, is_stray in _walk(folder, frozenset()):
        (found.strays if is_stray else found.files).append(path)
    return found


def unpacked_name(file: Path) -> Path:
    """The file's name without an ending such as .gz."""
    return file.with_suffix("") if file.suffix.lower() in _PACKED else file


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[tuple[Path, bool]]:
    above |= {folder.resolve()}
    for path in sorted(folder.iterdir(), key=_counting_order):
        if _HIDDEN.fullmatch(path.name):
            yield path, True
        elif not path.is_dir():
            yield path, bool(_NO_DATA.fullmatch(path.name)) or _is_no_input(path)
        elif path.resolve() in above or _holds_results(path):
            yield path, True
        else:
            yield from _walk(path, above)


def _counting_order(path: Path) -> tuple[list[str | int], str]:
    """Sorts scan2 before scan10."""
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], path.name


def _holds_results(folder: Path) -> bool:
    manifest = folder / MANIFEST
    return manifest.is_file() and MANIFEST_FORMAT.encode() in manifest.read_bytes()


def _is_no_input(path: Path) -> bool:
    """Whether it is a pipe or the like, or the file that the shell has opened for our output."""
    try:
        return os.path.samestat(path.stat(), os.fstat(1)) or not path.is_file()
    except OSError:  # a broken link, which is refused by name when it is read
        return False


def shared_depth(paths: Sequence[PurePath]) -> int:
    """How many leading parts some absolute paths share; none if they are on two drives."""
    return len(os.path.commonprefix([path.parts for path in paths]))  # noqa: RUF071 (whole parts)


def below(path: PurePath, depth: int) -> Path:
    """An absolute path without so many leading parts. If all stay, its drive becomes a folder."""
    if depth:
        return Path(*path.parts[depth:])
    return Path(path.drive.strip(":\\"), *path.parts[1:])
