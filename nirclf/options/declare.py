"""How an option is declared: as a dataclass field that carries its help and its parser."""

from collections.abc import Callable
from dataclasses import field
from pathlib import Path
from typing import Any, NamedTuple

# The panels of --help, which are also the tables that a config file may use.
DATA = "Data"
MODEL = "Model"
VALIDATION = "Validation"
SEARCH = "Search"
OUTPUT = "Output"
RUNNING = "Running"


class Option(NamedTuple):
    """All that the command line, config files, Python and the docs know of an option."""

    panel: str
    metavar: str  # empty for a switch
    help: str
    parse: Callable[[str], Any]
    default: Any
    usual: Any  # what an unset option amounts to

    @property
    def is_switch(self) -> bool:
        """Whether it takes no value."""
        return not self.metavar

    @property
    def is_list(self) -> bool:
        """Whether it may be given several times."""
        return type(self.default) is tuple


def option(
    panel: str,
    metavar: str,
    help: str,
    parse: Callable[[str], Any] = str,
    default: Any = None,
    *,
    usual: Any = None,
) -> Any:
    """Declare an option. One whose absence means something has no `default`, but a `usual`."""
    declared = Option(panel, metavar, help, parse, default, default if usual is None else usual)
    return field(default=default, metadata={"option": declared})


def switch(panel: str, help: str, default: bool = False) -> Any:
    """Declare an option that is on or off. One that is on by default is spelt --no-NAME."""
    return option(panel, "", help, default=default)


def path(text: str) -> Path:
    """Parse the name of a file or folder."""
    if not text or "\0" in text:
        raise ValueError("a path")
    return Path(text).expanduser()
