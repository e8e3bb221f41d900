"""What the text of one cell means."""

import math
import re
import unicodedata

MISSING = frozenset(
    ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "NULL", "null", "#N/A", "<NA>", "?"]
)
# As numbers, codes like 007 would lose digits; as booleans, labels their spelling.
VERBATIM = re.compile(r"0\d+|\d{16,}|true|false", re.IGNORECASE)
_DIGITS = 15  # a float holds this many exactly, so a number comes back as it was typed
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_PLAIN = {
    mark: re.compile(rf"[-+]?(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}", re.ASCII)
    for mark in ".,"
}
# Beside decimal commas, 1.234 alone might be a slip for 1,234, so it is not taken for thousands.
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,' ’])\d{3}(?:\1\d{3})*(?:\.\d*)?", re.ASCII),  # noqa: RUF001
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?!\.\d{3}$)([.' ])\d{3}(?:\1\d{3})*(?:,\d*)?", re.ASCII),
}
# (1.5) and 1.5- are negative. Without a mark they may be levels, as the grade 3- is.
_BOOKKEEPERS_MINUS = re.compile(r"\((\d+[.,][\d.,]+)\)|(\d+[.,][\d.,]+)-")
_FULL_WIDTH = range(0xFF01, 0xFF5F)  # ASCII as East Asian keyboards type it
_TO_ASCII = {code: unicodedata.normalize("NFKC", chr(code)) for code in _FULL_WIDTH}
_TO_ASCII[ord("\N{MINUS SIGN}")] = "-"
_CURRENCY = re.compile(r" ?[$€£¥₹] ?")
_THREE_DECIMALS = re.compile(r"\.\d{3}$")  # in money, these are more likely to be thousands


def tidy(text: str) -> str:
    """Without padding or invisible differences."""
    if not text.isascii():
        text = re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFC", text))
    return " ".join(text.split())


def to_number(text: str, decimal: str = ".") -> float:
    """NaN for anything but a number."""
    if not text.isascii():
        text = text.translate(_TO_ASCII)
    if text.endswith((")", "-")) and (negative := _BOOKKEEPERS_MINUS.fullmatch(text)):
        text = f"-{negative[1] or negative[2]}"
    if _PLAIN[decimal].fullmatch(text):
        return float(text.replace(",", "."))
    if grouped := _GROUPED[decimal].fullmatch(text):
        return float(text.replace(grouped[1], "").replace(",", "."))
    return math.nan


def to_amounts(texts: list[str], decimal: str) -> list[float] | None:
    """The numbers in a column of money, such as $45,000; None unless all is of one currency."""
    amounts = []
    signs: set[str] = set()
    for text in texts:
        if text in MISSING:
            amounts.append(math.nan)
            continue
        digits = _CURRENCY.sub("", text, count=1)
        if digits.startswith("(") and digits.endswith(")"):  # as accountants write a loss
            digits = f"-{digits[1:-1]}"
        amounts.append(to_number(digits, decimal))
        if digits == text or math.isnan(amounts[-1]) or _THREE_DECIMALS.search(digits):
            return None
        signs.update(map(str.strip, _CURRENCY.findall(text)))
    return amounts if len(signs) == 1 else None


def is_number(text: str) -> bool:
    """Whether the text is a number under either decimal mark."""
    return not (math.isnan(to_number(text, ".")) and math.isnan(to_number(text, ",")))


def number_text(value: float) -> str:
    """A number as a cell would hold it; empty for NaN."""
    return "" if math.isnan(value) else f"{value:.{_DIGITS}g}"


def label_key(label: str) -> str:
    """What two spellings of a label have in common."""
    if not label.isascii():
        label = label.translate(_TO_ASCII)
    return number_text(to_number(label)) or tidy(label).casefold()
