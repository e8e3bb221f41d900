"""Installed fonts for labels in a script that the usual font lacks."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_USUAL = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """The usual font and others that together have the text's characters; none if it has all."""
    if text.isascii():
        return []
    usual = font_manager.get_font(font_manager.findfont(_USUAL))
    return _families_with(frozenset(_lacking(usual, set(text) - {"\n"})))


@cache
def _families_with(characters: frozenset[str]) -> list[str]:
    families, wanted = [], set(characters)
    # Matplotlib's own list is as old as its cache, so the system is asked afresh.
    for file in sorted(font_manager.findSystemFonts()) if wanted else ():
        with suppress(OSError, RuntimeError, NotImplementedError):  # not a font that it can draw
            font = FT2Font(file)
            if (lacking := _lacking(font, wanted)) != wanted:
                font_manager.fontManager.addfont(file)
                families.append(font.family_name)
                wanted = lacking
        if not wanted:
            break
    return [_USUAL, *families] if families else []


def _lacking(font: FT2Font, characters: set[str]) -> set[str]:
    return {character for character in characters if not font.get_char_index(ord(character))}
