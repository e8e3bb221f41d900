"""The folder of --out, in which a run replaces its own earlier files and touches no others."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from nirclf.errors import InputError
from nirclf.options.specification import Specification
from nirclf.support.folders import MANIFEST, MANIFEST_FORMAT
from nirclf.support.writing import Content, as_bytes, check_file, is_among, write_files

# These fill a folder with the same kind of thing, so each clears away the other's files. Any other
# command clears only its own: scoring into a model's folder must not remove the model.
_SAME_JOB = {"search": "evaluate"}


class _Entry(NamedTuple):
    job: str
    sha256: str


def write_folder(
    folder: Path,
    files: Mapping[str, Content],
    spec: Specification,
    also: Mapping[Path, Content] | None = None,
) -> list[Path]:
    """Write the files, and `also` some elsewhere, all or nothing. Return the folder's own."""
    also = also or {}
    job = _SAME_JOB.get(spec.invocation.command, spec.invocation.command)
    earlier = _read_manifest(folder)
    for name in files:
        check_file(folder / name, spec.input_files)
    if earlier is not None:
        _refuse_to_replace_others(folder, files.keys() - earlier.keys(), list(also))
    entries = {name: entry for name, entry in (earlier or {}).items() if (folder / name).is_file()}
    spared = [*spec.input_files, *also]
    stale = [
        name
        for name, entry in entries.items()
        if entry.job == job and name not in files and not is_among(folder / name, spared)
        if entry.sha256 == _digest(folder / name)  # one that the user has edited is theirs now
    ]
    entries = {name: entry for name, entry in entries.items() if name not in stale}
    entries |= {name: _Entry(job, _digest(content)) for name, content in files.items()}
    manifest = {
        "format": MANIFEST_FORMAT,
        "files": {name: one._asdict() for name, one in entries.items()},
    }
    own = {folder / name: content for name, content in files.items()}
    write_files(
        {**own, folder / MANIFEST: json.dumps(manifest, indent=1) + "\n", **also},
        spec.input_files,
        remove=[folder / name for name in stale],
    )
    return list(own)


def _read_manifest(folder: Path) -> dict[str, _Entry] | None:
    """The files that earlier runs wrote. None for an earlier run's folder that has no list."""
    if not (folder / MANIFEST).exists():
        return None if {"runs", "embeddings", "checks", "model"} & _result_keys(folder) else {}
    try:
        document = json.loads((folder / MANIFEST).read_bytes())
        if document["format"] == MANIFEST_FORMAT:
            listed = document["files"].items()
            return {name: _Entry(**entry) for name, entry in listed if Path(name).name == name}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    raise InputError(f"{folder / MANIFEST} is not nirclf's; give --out another folder.")


def _result_keys(folder: Path) -> set[str]:
    try:
        keys = set(json.loads((folder / "result.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return set()
    return keys if "warnings" in keys else set()


def _refuse_to_replace_others(folder: Path, names: set[str], named_by_user: list[Path]) -> None:
    for path in sorted(folder / name for name in names):
        if path.is_file() and not is_among(path, named_by_user):
            raise InputError(
                f"Will not replace {path}, which --out did not write. Move it, or give --out "
                "another folder."
            )


def _digest(content: Content) -> str:
    if isinstance(content, Path):
        with content.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    return hashlib.sha256(as_bytes(content)).hexdigest()
