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
# Any other word before a number makes a name, as in Lot 12.
_CURRENCY = (
    r"[A-Z]{0,2}[$€£¥₹₩₽₺₪]|(?:kr|Fr|Rs|Rp)\.?|zł|Kč"
    r"|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|BRL|MXN|ZAR|KRW|SGD|HKD"
)
# One letter straight after a whole number makes a name too, as in 12B.
_UNIT = r"[%‰°]\D{0,5}|(?:(?<= )|(?=\D\D))[^\W\d_][^\d_]{0,7}"
_DIGITS_AND_MARKS = r"[-+−]?(?!0\d)[.,]?\d(?:[\d.,'’ ]*\d)?"  # noqa: RUF001
_AMOUNTS = (
    re.compile(rf"(?P<sign>[-+]?)(?P<unit>{_CURRENCY}) ?(?P<digits>{_DIGITS_AND_MARKS})"),
    re.compile(rf"(?P<sign>)(?P<digits>{_DIGITS_AND_MARKS}) ?(?P<unit>{_CURRENCY}|{_UNIT})"),
    re.compile(r"(?P<sign>[-+]?)(?P<digits>\d+[.,]\d+)(?P<unit>[gmsl])"),
)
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
    """The numbers in a column such as $45,000 or 12.5 %; None unless all have the same unit."""
    numerals, units = [], set()
    for text in texts:
        if text in MISSING:
            numerals.append("")
        elif parted := _part_amount(text):
            numerals.append(parted[0])
            units.add(parted[1])
        else:
            return None
    if len(units) != 1:
        return None
    if re.fullmatch(_CURRENCY, units.pop()) and any(map(_THREE_DECIMALS.search, numerals)):
        return None
    # The table's mark was judged by its bare numbers, of which none may have had one.
    for mark in (decimal, "," if decimal == "." else "."):
        amounts = [to_number(numeral, mark) for numeral in numerals]
        if sum(map(math.isnan, amounts)) == numerals.count(""):
            return amounts
    return None


def _part_amount(text: str) -> tuple[str, str] | None:
    """The numeral and the unit, if the text has both."""
    if text.startswith("(") and text.endswith(")"):  # as accountants write a loss
        text = f"-{text[1:-1]}"
    for pattern in _AMOUNTS:
        if match := pattern.fullmatch(text):
            return match["sign"] + match["digits"], match["unit"]
    return None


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


def exact_text(value: float) -> str:
    """The shortest text that gives the very same number back; empty for NaN."""
    return "" if math.isnan(value) else repr(value).removesuffix(".0")
