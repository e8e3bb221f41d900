"""What an auditor needs to tie a report to its run, its files and its model."""

import hashlib
import os
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from nirclf import __version__
from nirclf.errors import InputError
from nirclf.model.acceptance.limits import HeldOutLimits
from nirclf.model.model import Model
from nirclf.model.storage import dump_model
from nirclf.options.specification import Specification
from nirclf.read.load import with_demo
from nirclf.read.source import DEMO_FILES, source_name
from nirclf.report.screens.scores import verdict_text
from nirclf.support.folders import below, shared_depth
from nirclf.support.phrases import count
from nirclf.support.sources import InMemory, Source, files_of, has_many_files, paths_of
from nirclf.support.writing import as_bytes
from nirclf.workflows.records import Evaluation

# The options that name an input, and what the record calls each.
_ROLES = {
    "model": "Model",
    "against": "Rival model",
    "data": "Data",
    "labels": "Labels",
    "test": "Test data",
    "test_labels": "Test labels",
    "splits_file": "Splits",
    "config": "Config",
}


class Entry(NamedTuple):
    """A line of the record."""

    label: str
    text: str
    sha256: str = ""
    style: str = "plain"  # or command, good or bad


class Audit(NamedTuple):
    """The record of a run."""

    date: str
    entries: list[Entry]


class _Input(NamedTuple):
    role: str
    source: Source
    files: list[Path]  # none for a pipe, or for what Python passed
    states: list[tuple[int, int] | None]


class Stamp(NamedTuple):
    """When a run ended, and how its files stood then.

    They are hashed only for a report, which Python may ask for after they have been changed.
    """

    seconds: float
    inputs: list[_Input]

    @classmethod
    def now(cls, spec: Specification) -> "Stamp":
        """For a run that has just ended."""
        inputs = []
        for name, source in _sources(spec).items():
            files = _regular_files(source)
            inputs.append(_Input(_ROLES[name], source, files, list(map(_state, files))))
        return cls(time.time(), inputs)


def audit(record: Evaluation, stamp: Stamp, model_files: Mapping[str, str]) -> Audit:
    """The record of a run, which wrote these models."""
    date, model = _date(stamp.seconds), (record.best or record.runs[0]).model
    gates = [
        Entry("Gate", verdict_text(verdict), style="good" if verdict.passed else "bad")
        for verdict in record.verdicts
    ]
    entries = [
        Entry("Date", date),
        Entry("Software", f"nirclf {__version__}"),
        Entry("Command", record.spec.invocation.command_line, style="command"),
        *map(_input_entry, stamp.inputs),
        *_value_entries(record, model, stamp),
        *(Entry("Model written", name, _text_sha256(text)) for name, text in model_files.items()),
        *_exclusion_entries(record, model),
        Entry("Confidence", _confidence_text(model)),
        *(gates or [Entry("Gates", "None was set.")]),
    ]
    return Audit(date, entries)


def _sources(spec: Specification) -> dict[str, Source]:
    sources = {name: spec.value(name) for name in _ROLES}
    if spec.data.demo and spec.data.model:
        sources["data"] = spec.data.data or Path("demo:test")
    elif spec.data.demo:
        options = with_demo(spec.data)
        sources |= {"data": options.data, "test": options.test}
    return {name: source for name, source in sources.items() if source is not None}


def _regular_files(source: Source) -> list[Path]:
    files = [DEMO_FILES.get(str(file), file) for file in files_of(source)]
    are_regular = all(str(file) != "-" and file.is_file() for file in files)
    return [file.absolute() for file in files] if are_regular else []


def _state(file: Path) -> tuple[int, int] | None:
    if not file.is_file():
        return None
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _date(seconds: float) -> str:
    """In the local zone; or in UTC, if SOURCE_DATE_EPOCH fixes it for a reproducible run."""
    if fixed := os.environ.get("SOURCE_DATE_EPOCH"):
        try:
            moment = datetime.fromtimestamp(int(fixed), UTC)
        except (ValueError, OverflowError, OSError):
            raise InputError("SOURCE_DATE_EPOCH must be whole seconds since 1970.") from None
    else:
        moment = datetime.fromtimestamp(seconds, UTC).astimezone()
    return moment.isoformat(sep=" ", timespec="seconds")


def _input_entry(one: _Input) -> Entry:
    name = source_name(one.source)
    if isinstance(one.source, InMemory) and isinstance(one.source.content, Model):
        saved = dump_model(one.source.content)
        return Entry(one.role, "From Python; hashed as it would be saved", _text_sha256(saved))
    if not one.files:
        return Entry(one.role, f"{name}: not a file, so its values are hashed below.")
    if list(map(_state, one.files)) != one.states:
        return Entry(one.role, f"{name}: changed or removed since the run.", style="bad")
    if not has_many_files(one.source):
        return Entry(one.role, name, _file_sha256(one.files[0]))
    # The names count too, since they are the IDs and the classes.
    depth = shared_depth([path.absolute() for path in paths_of(one.source)])
    names = {below(file, depth).as_posix(): file for file in one.files}
    lines = "".join(f"{_file_sha256(names[own])}  {own}\n" for own in sorted(names))
    text = f"{name}: {count(len(names), 'file')}, hashed as the sorted list that sha256sum gives"
    return Entry(one.role, text, _text_sha256(lines))


def _file_sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _value_entries(record: Evaluation, model: Model, stamp: Stamp) -> Iterator[Entry]:
    """The training values, by which a model names its data; the others if no file holds them."""
    if digest := model.provenance.get("data_sha256"):
        yield Entry("Training values", "As read, and as the model records them", str(digest))
    if all(one.files for one in stamp.inputs):
        return
    if record.test:
        yield Entry("Test values", "As read", record.test.sha256())
    if record.foreign:
        yield Entry("Foreign values", "As read", record.foreign.sha256())


def _exclusion_entries(record: Evaluation, model: Model) -> Iterator[Entry]:
    yield Entry("Excluded", _ids_text(record.excluded))
    if record.train is None and (earlier := model.provenance.get("excluded")):
        yield Entry("Excluded from training", _ids_text(earlier))


def _ids_text(ids: list[str]) -> str:
    return f"{count(len(ids), 'ID')}: {', '.join(map(repr, ids))}" if ids else "None."


def _confidence_text(model: Model) -> str:
    if not isinstance(model.limits, HeldOutLimits):
        return "None applies: the model has no limits from held-out samples."
    held_out = model.limits.held_out
    text = f"{model.confidence * 100:.4g}%, from {count(len(held_out.samples), 'held-out sample')}"
    if held_out.supported < model.confidence:
        text += f", which support only {held_out.supported:.1%}"
    return f"{text}."


def _text_sha256(text: str) -> str:
    return hashlib.sha256(as_bytes(text)).hexdigest()
