"""The failures that a user can meet, each with its exit status, and warnings in Python."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class NirclfError(Exception):
    """A failure whose message is complete without a traceback."""

    exit_status = 3


class InputError(NirclfError, ValueError):
    """A file, an option or an argument cannot be used as given."""

    exit_status = 2


class CertificationError(NirclfError, ArithmeticError):
    """A fit did not reach the KKT tolerance."""


class RowError(InputError):
    """Some rows cannot be used. Whoever knows the rows' names can say which."""

    def __init__(self, rows: list[int], reason: str) -> None:
        super().__init__(rows, reason)
        self.rows, self.reason = rows, reason

    def __str__(self) -> str:
        return f"Row {self.rows[0] + 1} {self.reason}"


class NirclfWarning(UserWarning):
    """What a command would print as a warning, raised through `warnings` in Python."""


def warn(messages: Iterable[str]) -> None:
    """Raise warnings that point at the user's line, not at one of nirclf's."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("nirclf."):
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, NirclfWarning, stacklevel=level)
