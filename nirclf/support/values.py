"""Parsers for option values. Each raises ValueError with what it expected."""

import codecs
import csv
import math
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}

# Far beyond any real setting, yet small enough to square without overflow.
_LARGEST_NUMBER = 1e100
# A finer grid would only be slower, so a larger size is taken for a slip.
_LARGEST_GRID = 10_000
# What the objects in an R file can stand for.
_R_ROLES = ("x", "y", "x_test", "y_test")
_NO_WORSE = "no-worse"


def _short(value: float) -> str:
    return repr(value).removesuffix(".0")


class Rule(NamedTuple):
    """A name with numbers after it, such as sg1:15:2 or recall:0.95."""

    name: str
    numbers: tuple[float, ...] = ()

    def __str__(self) -> str:
        return ":".join([self.name, *map(_short, self.numbers)])


class GridRange(NamedTuple):
    """`size` values from `low` to `high`, spaced evenly or by equal ratios."""

    low: float
    high: float
    size: int
    log: bool

    def __str__(self) -> str:
        text = f"{_short(self.low)}:{_short(self.high)}:{self.size}"
        return f"{text}:log" if self.log else text


class GridList(tuple[float, ...]):
    """Values given one by one, largest first."""

    def __str__(self) -> str:
        return ",".join(map(_short, self))


class Limits(NamedTuple):
    """The two ends of a specification."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{_short(self.low)},{_short(self.high)}"


class Gate(NamedTuple):
    """A test that a metric must pass, such as recall>=0.9."""

    metric: str
    comparison: str
    bound: float

    @property
    def is_no_worse(self) -> bool:
        """Whether it compares the model with a rival, rather than a metric with a bound."""
        return self.metric == _NO_WORSE

    def __str__(self) -> str:
        if self.is_no_worse:
            return self.metric
        return f"{self.metric}{self.comparison}{_short(self.bound)}"


class Chain(tuple[Rule, ...]):
    """Pre-treatment steps, in order."""

    def __str__(self) -> str:
        return ",".join(map(str, self)) or "none"


def number(text: str) -> float:
    """A finite number."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) < _LARGEST_NUMBER:
        raise ValueError("a number, with a decimal point" if "," in text else "a number")
    return value


def bounded(
    low: float, high: float = math.inf, *, above: bool = False, below: bool = False
) -> Callable[[str], float]:
    """A number from `low` to `high`; `above` and `below` leave out those ends."""

    def parse(text: str) -> float:
        value = number(text)
        too_low = value <= low if above else value < low
        too_high = value >= high if below else value > high
        if too_low or too_high:
            expected = f"a number above {low:g}" if above else f"a number of at least {low:g}"
            if high < math.inf:
                expected += f" and below {high:g}" if below else f" and at most {high:g}"
            raise ValueError(expected)
        return value

    return parse


def whole(low: int, high: int) -> Callable[[str], int]:
    """A whole number from `low` to `high`."""

    def parse(text: str) -> int:
        if not re.fullmatch(r"\d{1,18}", text.strip()) or not low <= int(text) <= high:
            raise ValueError(f"a whole number from {low:,} to {high:,}")
        return int(text)

    return parse


def choice(*allowed: str, **aliases: str) -> Callable[[str], str]:
    """One of the allowed words, or an alias for it, in any case."""

    def parse(text: str) -> str:
        word = text.strip().lower()
        word = aliases.get(word, word)
        if word not in allowed:
            raise ValueError("one of " + ", ".join(allowed))
        return word

    return parse


def each(parse: Callable[[str], object]) -> Callable[[str], list[object]]:
    """A comma-separated list; an item that holds a comma goes in double quotes."""

    def parse_list(text: str) -> list[object]:
        try:
            items = [item.strip() for item in next(csv.reader([text], skipinitialspace=True), [])]
        except csv.Error:
            items = []
        if not any(items):
            raise ValueError("a comma-separated list")
        return [parse(item) for item in items if item]

    return parse_list


positive = bounded(0, above=True)
probability = bounded(0, 1, above=True, below=True)


def grid(text: str) -> GridRange | GridList:
    """LO:HI:N, LO:HI:N:log, or a list of lambdas."""
    if ":" not in text:
        return GridList(sorted(map(bounded(0), text.split(",")), reverse=True))
    parts = text.strip().lower().split(":")
    log = parts[-1] == "log"
    try:
        low, high, size = parts[:-1] if log else parts
        smallest, largest = sorted([positive(low), positive(high)])
        parsed = GridRange(smallest, largest, whole(1, _LARGEST_GRID)(size), log)
        is_one_point = smallest == largest
        if (is_one_point and parsed.size == 1) or (not is_one_point and parsed.size > 1):
            return parsed
    except ValueError:
        pass
    raise ValueError(f"LO:HI:N or LO:HI:N:log, with 0 < LO < HI and N from 2 to {_LARGEST_GRID:,}")


def cut(text: str) -> float | Limits | str:
    """Where a measured target is cut into classes: a number, two of them, or `median`."""
    try:
        if "," not in text:
            return "median" if text.strip().lower() == "median" else number(text)
        low, high = map(number, text.split(","))
        if low < high:
            return Limits(low, high)
    except ValueError:
        pass
    raise ValueError("a number or median, or LO,HI with LO below HI; decimals take a point")


# The parsers of the numbers after each rule.
_THRESHOLD_RULES: dict[str, list[Callable[[str], float]]] = {
    "balanced": [],
    "f1": [],
    "fbeta": [positive],
    "recall": [bounded(0, 1, above=True)],
    "cost": [positive, positive],
}


def threshold(text: str) -> float | Rule:
    """A probability, or a rule that chooses one."""
    name, *parts = text.strip().lower().split(":")
    try:
        if name not in _THRESHOLD_RULES:
            return probability(text)
        pairs = zip(_THRESHOLD_RULES[name], parts, strict=True)
        return Rule(name, tuple(parse(part) for parse, part in pairs))
    except ValueError:
        raise ValueError(
            "a probability between 0 and 1, or balanced, f1, fbeta:B, recall:R or cost:FP:FN"
        ) from None


def gate(text: str) -> Gate:
    """A metric, a comparison and a bound, which may be a percentage; or `no-worse`."""
    if text.strip().lower() == _NO_WORSE:
        return Gate(_NO_WORSE, "", 0.0)
    match = re.fullmatch(r"\s*(\w+)\s*(>=|<=|>|<)([^%]+)(%?)\s*", text)
    if not match:
        raise ValueError(
            'a test such as "recall>=0.9", in double quotes so that the shell leaves it alone'
        )
    metric, comparison, bound, percent = match.groups()
    metric = metric.lower().replace("rmsep", "rmse")  # as the screen calls it
    return Gate(metric, comparison, number(bound) / 100 if percent else number(bound))


def bands(text: str) -> tuple[float, ...]:
    """Two rising probabilities."""
    try:
        low, high = map(probability, text.replace(":", ",").split(","))
        if low < high:
            return low, high
    except ValueError:
        pass
    raise ValueError("two rising probabilities, such as 0.3,0.7")


def r_object(text: str) -> str:
    """ROLE=NAME: which object of an R file plays that role."""
    role, _, name = text.partition("=")
    if role.strip() not in _R_ROLES or not name.strip():
        raise ValueError("ROLE=NAME pairs, where ROLE is x, y, x_test or y_test")
    return f"{role.strip()}={name.strip()}"


def encoding(text: str) -> str:
    """The name of a text encoding that Python knows."""
    try:
        "".encode(text.strip())  # unlike a lookup, this refuses codecs that are not for text
        return codecs.lookup(text.strip()).name
    except (LookupError, ValueError):
        raise ValueError("an encoding, such as utf-8, cp1252 or gb18030") from None
