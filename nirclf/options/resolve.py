"""From flags or Python keywords, and a config file, to a specification."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from nirclf.errors import InputError
from nirclf.options.commands import COMMANDS
from nirclf.options.specification import Specification
from nirclf.options.table import MAY_BE_SEVERAL, OPTIONS, RIVALS, config_key, label
from nirclf.support.phrases import quote, suggestion
from nirclf.support.sources import FileList, InMemory

_NAME_OF_KEY = {config_key(name): name for name in OPTIONS}
_MAY_BE_IN_MEMORY = ("data", "test", "labels", "test_labels", "model", "against", "reference")
_LISTS_OF_NAMES = (
    "exclude",
    "unknown",
    "features",
    "drop",
    "covariates",
    "categorical",
    "unpenalized",
)
_NOT_A_FILE = re.compile(r"-|demo:\w+")


def resolve(command: str, given: Mapping[str, Any]) -> Specification:
    """Parse the options that are set, and lay them over those of the config file."""
    accepted = COMMANDS[command].accepted
    chosen = {}
    for keyword, raw in given.items():
        name, raw = _identify(keyword, raw)
        if name not in accepted:
            hint = suggestion(keyword, accepted)
            raise InputError(f"{command} has no option {quote(keyword)}.{hint}")
        if not _is_unset(name, raw):
            chosen[name] = parse_option(name, raw, label(name))
    stored = _read_config(chosen["config"]) if "config" in chosen else {}
    displaced = set(_displaced(chosen))
    stored = {name: stored[name] for name in stored if name in accepted and name not in displaced}
    return Specification.of(command, **stored | chosen)


def resolve_keywords(command: str, keywords: Mapping[str, Any]) -> Specification:
    """As `resolve`, for Python, where each item of a list of names is one whole name."""
    given = dict(keywords)
    for name, raw in keywords.items():
        if name not in OPTIONS or not _is_collection(raw):
            continue
        if name in _LISTS_OF_NAMES:
            given[name] = ['"' + str(item).replace('"', '""') + '"' for item in raw]
        elif OPTIONS[name].metavar == "COL":
            cure = "pass the values as labels=" if name == "target" else "add them to the frame"
            raise InputError(f"{name} takes the name of a column; {cure}.")
    return resolve(command, given)


def parse_option(name: str, raw: Any, called: str) -> Any:
    """An option's value, from text as typed or from Python's or TOML's own types."""
    option = OPTIONS[name]
    if name in MAY_BE_SEVERAL and isinstance(raw, Iterator):  # such as Path.glob gives
        raw = list(raw)
    if _lists_files(name, raw):
        paths = tuple(dict.fromkeys(_parse_text(name, _as_text(one), called) for one in raw))
        return FileList(paths) if len(paths) > 1 else paths[0]
    if name in _MAY_BE_IN_MEMORY and not isinstance(raw, str | PathLike):
        return InMemory(raw, f"the {name.replace('_', ' ')} in memory")
    if option.is_switch:
        if raw not in (True, False):
            raise InputError(f"{called} takes true or false.")
        return bool(raw)
    if not option.is_list:
        return _parse_text(name, _as_text(raw), called)
    items = raw if _is_collection(raw) else [raw]
    parsed = (value for item in items for value in _parse_text(name, _as_text(item), called))
    return tuple(dict.fromkeys(parsed))


def _lists_files(name: str, raw: Any) -> bool:
    if name not in MAY_BE_SEVERAL or not isinstance(raw, list | tuple):
        return False
    return bool(raw) and all(isinstance(one, str | PathLike) for one in raw)


def _identify(written: str, raw: Any) -> tuple[str | None, Any]:
    """The option that a key or keyword names, and its value; no-stratify is stratify, negated."""
    key = written.lower().strip("_").replace("_", "-")
    if key not in _NAME_OF_KEY and key.startswith("no-") and isinstance(raw, bool | None):
        return _NAME_OF_KEY.get(key.removeprefix("no-")), None if raw is None else not raw
    return _NAME_OF_KEY.get(key), raw


def _is_unset(name: str, raw: Any) -> bool:
    return raw is None or (OPTIONS[name].is_list and isinstance(raw, list | tuple) and not raw)


def _is_collection(raw: Any) -> bool:
    return isinstance(raw, Iterable) and not isinstance(raw, str)


def _as_text(raw: Any) -> str:
    if _is_collection(raw):
        return ",".join(map(_as_text, raw))
    return str(fspath(raw) if isinstance(raw, PathLike) else raw)


def _parse_text(name: str, text: str, called: str) -> Any:
    try:
        return OPTIONS[name].parse(text)
    except (ValueError, RuntimeError) as expected:
        raise InputError(f"{called} cannot be {quote(text)}: expected {expected}.") from None


def _displaced(chosen: Mapping[str, Any]) -> Iterator[str]:
    """The options of a config file that give way to these."""
    for ways in RIVALS:
        unused = [way for way in ways if chosen.keys().isdisjoint(way)]
        if len(unused) < len(ways):
            yield from (name for way in unused for name in way)
    if "penalty" in chosen and "enet" not in chosen["penalty"]:
        yield "l1_ratio"
    if "penalty" in chosen and "kernel" not in chosen["penalty"]:
        yield "kernel_width"


def _read_config(file: Path) -> dict[str, Any]:
    stored = {}
    for written, raw in _config_entries(file):
        name, raw = _identify(written, raw)
        if name is None or name == "config" or isinstance(raw, dict):
            hint = suggestion(written.lower(), _NAME_OF_KEY.keys() - {"config"})
            raise InputError(f"{file} has an unknown key, {quote(written)}.{hint}")
        if _is_unset(name, raw):
            continue
        if name in _MAY_BE_IN_MEMORY and not _lists_files(name, raw):
            raw = _as_text(raw)
        value = parse_option(name, raw, f"{written} in {file}")
        stored[name] = _relative_to(file.parent, value)
    return stored


def _relative_to(folder: Path, value: Any) -> Any:
    if isinstance(value, FileList):
        return FileList(tuple(_relative_to(folder, path) for path in value.paths))
    is_file = isinstance(value, Path) and not _NOT_A_FILE.fullmatch(str(value))
    return folder / value if is_file else value


def _config_entries(file: Path) -> Iterator[tuple[str, Any]]:
    try:
        document = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not TOML in UTF-8: {error}.") from None
    panels = {option.panel for option in OPTIONS.values()}
    for heading, content in document.items():
        # Tables only group the keys, as --help does.
        if heading.title() in panels and isinstance(content, dict):
            yield from content.items()
        else:
            yield heading, content
