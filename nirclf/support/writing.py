"""Files written whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path

from nirclf.errors import InputError
from nirclf.support.scratch import scratch_file

Content = str | bytes | Path  # a path stands for the bytes of that file


def check_folder(folder: Path) -> None:
    """Refuse a folder that could not be made."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {folder}: {nearest} is not a folder.")


def check_file(path: Path, inputs: Collection[Path]) -> None:
    """Refuse to replace an input, or anything but a regular file."""
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file.")
    if any(given.exists() and given.samefile(path) for given in inputs):
        raise InputError(f"Will not write {path}: it is an input of this run.")


def write_files(files: Mapping[Path, Content], inputs: Collection[Path] = ()) -> None:
    """Write each beside its place, and move them there only once all are complete."""
    for path in files:
        check_file(path, inputs)
    try:
        with ExitStack() as stack:
            staged = {}
            for path, content in files.items():
                target = path.resolve()
                target.parent.mkdir(parents=True, exist_ok=True)
                staged[target] = stack.enter_context(scratch_file(beside=target))
                _write(staged[target], content)
            for target, complete in staged.items():
                if target.exists():
                    shutil.copymode(target, complete)
                complete.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _write(path: Path, content: Content) -> None:
    with path.open("wb") as stream:
        if isinstance(content, Path):
            with content.open("rb") as source:
                shutil.copyfileobj(source, stream)
        elif isinstance(content, str):
            stream.write(content.encode(errors="backslashreplace"))
        else:
            stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
