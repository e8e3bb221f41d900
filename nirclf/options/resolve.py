"""From flags and a config file to settings, and back to a command line."""

import re
import shlex
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from nirclf.errors import InputError
from nirclf.options.options import DEFAULTS, OPTIONS, OUTPUT, RUNNING, Settings
from nirclf.support.phrases import flag, quote, suggestion
from nirclf.support.values import Rule

# Ways of saying one thing. A flag displaces its rivals from the config file.
_RIVALS: list[list[tuple[str, ...]]] = [
    [("data",), ("demo",)],
    [("pretreat",), ("pipelines",)],
    [("test",), ("test_fraction",)],
    [("lambda_",), ("c",), ("lambda_grid", "max_features", "rule", "stability")],
    [("splits", "val_fraction"), ("folds", "repeats"), ("splits_file",)],
]
_KEYS = {flag(name)[2:].lower(): name for name in OPTIONS if name != "config"}


def resolve(flags: dict[str, Any], accepted: Collection[str]) -> Settings:
    """Merge the flags that were set over the config file, skipping other commands' keys."""
    chosen = {name: _parse(name, raw, _label(name)) for name, raw in flags.items()}
    stored = _read_config(chosen["config"]) if "config" in chosen else {}
    stored = {name: value for name, value in stored.items() if name in accepted}
    for sides in _RIVALS:
        if any(name in chosen for side in sides for name in side):
            losers = [side for side in sides if chosen.keys().isdisjoint(side)]
            stored = {name: stored[name] for name in stored if not any(name in s for s in losers)}
    if "enet" not in chosen.get("penalty", ["enet"]):
        stored.pop("l1_ratio", None)
    merged = stored | chosen
    settings = Settings(**merged, given=frozenset(merged))
    for reason in _contradictions(settings):
        raise InputError(reason)
    return settings


def _label(name: str) -> str:
    return name.upper() if name in ("data", "model") else flag(name)


def _parse(name: str, raw: Any, label: str) -> Any:
    option = OPTIONS[name]
    if not option.metavar:
        if not isinstance(raw, bool):
            raise InputError(f"{label} takes true or false.")
        return raw
    items = raw if isinstance(raw, list) else [raw]
    texts = [",".join(map(str, item)) if isinstance(item, list) else str(item) for item in items]
    parsed = []
    for text in texts if option.repeatable else [",".join(texts)]:
        try:
            parsed.append(option.parse(text))
        except (ValueError, RuntimeError) as expected:
            raise InputError(f"{label} cannot be {quote(text)}: expected {expected}.") from None
    if not option.repeatable:
        return parsed[0]
    return tuple(dict.fromkeys(item for group in parsed for item in group)) or getattr(
        DEFAULTS, name
    )


def _read_config(file: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not TOML in UTF-8: {error}.") from None
    stored = {}
    for heading, content in document.items():
        # Tables only group the keys, as --help does.
        is_group = heading.title() in {option.group for option in OPTIONS.values()}
        entries = content if is_group and isinstance(content, dict) else {heading: content}
        for written, raw in entries.items():
            key = written.lower().replace("_", "-")
            if key.removeprefix("no-") in _KEYS.keys() - {key} and isinstance(raw, bool):
                key, raw = key.removeprefix("no-"), not raw
            if key not in _KEYS or isinstance(raw, dict):
                raise InputError(
                    f"{file} has an unknown key, {quote(written)}.{suggestion(key, _KEYS)}"
                )
            value = _parse(_KEYS[key], raw, f"{written} in {file}")
            is_file = isinstance(value, Path) and not re.fullmatch(r"-|demo:\w+", str(value))
            stored[_KEYS[key]] = file.parent / value if is_file else value
    return stored


def _contradictions(settings: Settings) -> Iterator[str]:
    changed = {
        name for name in settings.given if getattr(settings, name) != getattr(DEFAULTS, name)
    }
    for sides in _RIVALS:
        used = [next(filter(changed.__contains__, side), None) for side in sides]
        names = [_label(name) for name in used if name]
        if len(names) > 1:
            yield f"{names[0]} and {names[1]} contradict each other; give one of them."
    if settings.family == "gaussian":
        for name in ("threshold", "balance", "positive", "cut", "multiclass", "c"):
            if name in settings.given and (name in changed or name == "threshold"):
                yield f"{flag(name)} is for classes, but --family gaussian predicts a number."
    if settings.measure and (settings.measure in ("mse", "mae")) != (settings.family == "gaussian"):
        kind = "classes" if settings.family == "gaussian" else "--family gaussian"
        yield f"--measure {settings.measure} is only for {kind}."
    if "l1_ratio" in settings.given and "enet" not in settings.penalty:
        yield "--l1-ratio is only for --penalty enet."
    if settings.penalty == ("none",):
        for name in ("lambda_", "c", "lambda_grid", "max_features", "rule", "stability"):
            if name in changed and getattr(settings, name):
                yield f"{flag(name)} needs a penalty, but --penalty is none."
    if settings.solver in ("gd", "lbfgs") and not {"l2", "none"} >= set(settings.penalty):
        yield f"--solver {settings.solver} cannot fit an L1 penalty; use --penalty l2 or none."
    if settings.solver != "auto" and (settings.unpenalized or settings.multiclass != "softmax"):
        yield f"--solver {settings.solver} supports neither --unpenalized nor ovr and ovo."
    if settings.solver in ("lbfgs", "saga") and settings.family == "gaussian":
        yield f"--solver {settings.solver} is for classes; a gaussian model takes auto or gd."
    if "learning_rate" in changed and settings.solver != "gd":
        yield "--learning-rate is only for --solver gd."
    if "iterations" in changed and settings.solver == "auto":
        yield "--iterations is only for --solver gd, lbfgs or saga."
    if settings.splits_file and "test_fraction" in settings.given and settings.test_fraction:
        yield "--splits-file counts the rows of the whole file, so --test-fraction cannot take any."
    if settings.max_features and "l2" in settings.penalty:
        yield "--max-features cannot apply to l2, which keeps every column; use l1 or enet."
    fixed = settings.lambda_ is not None or settings.c is not None
    if settings.save and len(settings.penalty) > 1 and fixed:
        yield "--save needs one --penalty when lambda is fixed: no validation says which is best."
    if settings.nested and settings.splits_file:
        yield "--nested cannot follow --splits-file, which counts the rows of the whole table."
    if settings.row and not (settings.data or settings.demo):
        yield "--row needs DATA to take the row from."
    if [str(file) for file in input_files(settings)].count("-") > 1:
        yield "Only one input can come from stdin."


def input_files(settings: Settings) -> list[Path]:
    names = ("data", "test", "labels", "test_labels", "splits_file", "config", "model")
    return [getattr(settings, name) for name in names if getattr(settings, name)]


def as_plain(settings: Settings) -> dict[str, Any]:
    """The settings that were chosen and bear on the result, as config entries."""
    plain: dict[str, Any] = {}
    for key, name in _KEYS.items():
        value = getattr(settings, name)
        is_default = value == getattr(DEFAULTS, name) and name not in settings.given
        if is_default or value is None or OPTIONS[name].group in (OUTPUT, RUNNING):
            continue
        if OPTIONS[name].repeatable:
            plain[key] = [f'"{v}"' if isinstance(v, str) and "," in v else str(v) for v in value]
        else:
            plain[key] = str(value) if isinstance(value, tuple | Path | Rule) else value
    return plain


def command_line(command: str, settings: Settings) -> str:
    """A command that gives the same result, with no config file."""
    plain = as_plain(settings)
    words = ["nirclf", command, *(plain.pop(key) for key in ("model", "data") if key in plain)]
    for key, value in plain.items():
        if isinstance(value, bool):
            words.append(f"--{key}" if value else f"--no-{key}")
        elif isinstance(value, list):
            for item in value if key == "pipelines" else [",".join(value)]:
                words += [f"--{key}", item]
        else:
            words += [flag(_KEYS[key]), str(value)]
    return shlex.join(words)
