"""Files written whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from nirclf.errors import InputError
from nirclf.support.scratch import scratch_file, uninterrupted

Content = str | bytes | Path  # a path stands for the bytes of that file


def as_bytes(content: str | bytes) -> bytes:
    """Text as UTF-8."""
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def check_folder(folder: Path) -> None:
    """Refuse a folder that could not be made."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {folder}: {nearest} is not a folder.")


def is_among(path: Path, others: Collection[Path]) -> bool:
    """Whether an existing file is one of the others, under any name."""
    return any(other.exists() and other.samefile(path) for other in others)


def check_file(path: Path, inputs: Collection[Path]) -> None:
    """Refuse to replace an input, or anything but a regular file."""
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file.")
    if is_among(path, inputs):
        raise InputError(f"Will not write {path}: it is an input of this run.")


def write_files(
    files: Mapping[Path, Content], inputs: Collection[Path] = (), remove: Collection[Path] = ()
) -> None:
    """Write these files and remove those; or, if any step fails, change nothing."""
    for path in files:
        check_file(path, inputs)
    with ExitStack() as stack:
        staged: dict[Path, Path | None] = dict.fromkeys(remove)
        for path, content in files.items():
            with _naming(path):
                target = path.resolve()
                target.parent.mkdir(parents=True, exist_ok=True)
                staged[target] = complete = stack.enter_context(scratch_file(beside=target))
                _write(complete, content)
                if target.exists():
                    shutil.copymode(target, complete)
        with uninterrupted:
            _move_into_place(staged)


def _move_into_place(staged: Mapping[Path, Path | None]) -> None:
    """Each old file is set aside first, so that it can be put back if a later one is locked."""
    with ExitStack() as set_aside, ExitStack() as undo:
        for target, complete in staged.items():
            with _naming(target):
                if complete and len(staged) == 1:  # one rename is all or nothing by itself
                    complete.replace(target)
                    return
                if target.exists():
                    old = set_aside.enter_context(scratch_file(beside=target))
                    target.replace(old)
                    undo.callback(old.replace, target)
                if complete:
                    complete.replace(target)
                    undo.callback(target.unlink)
        undo.pop_all()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Nothing was changed.") from None


def _write(path: Path, content: Content) -> None:
    with path.open("r+b") as stream:  # not "w", which would make a discarded file again
        if isinstance(content, Path):
            with content.open("rb") as source:
                shutil.copyfileobj(source, stream)
        else:
            stream.write(as_bytes(content))
        stream.flush()
        os.fsync(stream.fileno())
