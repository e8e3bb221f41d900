"""Pieces of messages."""

from collections.abc import Iterable
from difflib import get_close_matches


def count(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"


def quote(text: str) -> str:
    """A user's text, shortened and on one line."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(texts: Iterable[str], most: int = 6) -> str:
    texts = list(texts)
    shown = ", ".join(quote(text) for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def suggestion(wrong: str, known: Iterable[str]) -> str:
    close = get_close_matches(wrong, list(known), n=1)
    return f" Did you mean {quote(close[0])}?" if close else ""


def flag(name: str) -> str:
    """The command-line spelling of a setting."""
    return "--C" if name == "c" else "--" + name.strip("_").replace("_", "-")
