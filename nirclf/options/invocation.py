"""The record of how a result was asked for, from which it can be reproduced."""

import os
import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nirclf.options.declare import OUTPUT, RUNNING
from nirclf.options.table import ARGUMENTS, MAY_BE_SEVERAL, OPTIONS, config_key
from nirclf.support.phrases import flag
from nirclf.support.sources import FileList, InMemory

_SPECIAL_IN_CMD = re.compile(r'[\s"&|<>^();]|^$')
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["$`\\!]')  # to a POSIX shell


def shell_word(word: str, is_windows: bool = os.name == "nt") -> str:
    """Quoted for this system's shell; where it can be, in a way that other shells take too."""
    if is_windows:
        return '"{}"'.format(word.replace('"', '""')) if _SPECIAL_IN_CMD.search(word) else word
    posix = shlex.quote(word)
    return posix if posix == word or _SPECIAL_IN_DOUBLE_QUOTES.search(word) else f'"{word}"'


@dataclass(frozen=True)
class Invocation:
    """A command and the options that were set. It is recorded with a result, and steers nothing."""

    command: str
    chosen: Mapping[str, Any] = field(default_factory=dict)
    python_call: str | None = None  # of an estimator, which can ask for what no command line can

    @property
    def settings(self) -> dict[str, Any]:
        """The options that bear on the result, as the entries of a config file."""
        return {config_key(name): value for name, value in self._plain_values().items()}

    @property
    def command_line(self) -> str:
        """A command that gives the same result, with no config file."""
        if self.python_call:
            return self.python_call
        plain = self._plain_values()
        words = ["nirclf", self.command]
        for argument in (plain.pop(name) for name in ARGUMENTS if name in plain):
            words += argument if isinstance(argument, list) else [argument]
        for name, value in plain.items():
            words += _words(name, value)
        return " ".join(map(shell_word, words))

    def changed(self, command: str, without: Collection[str], **more: Any) -> "Invocation":
        """Another command, with some of these options left out and others set."""
        kept = {name: value for name, value in self.chosen.items() if name not in without}
        return Invocation(command, kept | more)

    def _plain_values(self) -> dict[str, Any]:
        return {
            name: _plain(name, self.chosen[name])
            for name, option in OPTIONS.items()
            if name in self.chosen and option.panel not in (OUTPUT, RUNNING)
        }


def _plain(name: str, value: Any) -> Any:
    """The value as text, a number, a truth value or a list of texts."""
    if isinstance(value, FileList):
        return list(map(str, value.paths))
    if OPTIONS[name].is_list:
        return [f'"{one}"' if isinstance(one, str) and "," in one else str(one) for one in value]
    return str(value) if isinstance(value, tuple | Path | InMemory) else value


def _words(name: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [flag(name) if value else f"--no-{config_key(name)}"]
    if not isinstance(value, list):
        return [flag(name), str(value)]
    # A pipeline is a comma-separated list itself, and a path may hold a comma, so each has a flag.
    items = value if name in ("pipelines", *MAY_BE_SEVERAL) else [",".join(value)]
    return [word for item in items for word in (flag(name), item)]
