"""Pieces of messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import PurePath

# Enough to recognise a name, while the message around it still fits a line or two.
_LONGEST_QUOTE = 60
_ELLIPSIS = "..."


def count(number: int, noun: str) -> str:
    """A number with its noun: 1 row, 2 rows, 3 classes."""
    if number == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"


def quote(text: str) -> str:
    """A user's text, shortened and on one line."""
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - len(_ELLIPSIS)] + _ELLIPSIS
    return repr(text)


def listing(texts: Iterable[str], most: int = 6) -> str:
    """The first few texts, quoted, and how many more there are."""
    texts = list(texts)
    shown = ", ".join(quote(text) for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def file_listing(paths: Iterable[str], most: int = 3) -> str:
    """The first few files without their folders, which could leave no room for their names."""
    return listing((PurePath(path).name for path in paths), most)


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or nothing if none is near."""
    close = get_close_matches(wrong, list(known), n=1)
    return f" Did you mean {quote(close[0])}?" if close else ""


def flag(name: str) -> str:
    """The command-line spelling of a setting."""
    return "--C" if name == "c" else "--" + name.strip("_").replace("_", "-")
