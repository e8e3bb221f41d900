"""Parsers for option values. Each raises ValueError with what it expected."""

import csv
import math
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def _short(value: float) -> str:
    return repr(value).removesuffix(".0")


class Rule(NamedTuple):
    """A name with numbers after it, such as sg1:15:2 or recall:0.95."""

    name: str
    numbers: tuple[float, ...] = ()

    def __str__(self) -> str:
        return ":".join([self.name, *map(_short, self.numbers)])


class Grid(NamedTuple):
    low: float
    high: float
    size: int
    log: bool

    def __str__(self) -> str:
        return f"{_short(self.low)}:{_short(self.high)}:{self.size}" + ":log" * self.log


class Gate(NamedTuple):
    metric: str
    comparison: str
    bound: float

    def __str__(self) -> str:
        return f"{self.metric}{self.comparison}{_short(self.bound)}"


class Chain(tuple[Rule, ...]):
    """Pre-treatment steps, in order."""

    def __str__(self) -> str:
        return ",".join(map(str, self)) or "none"


def number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) < 1e100:
        raise ValueError("a number" + ", with a decimal point" * ("," in text))
    return value


def bounded(
    low: float, high: float = math.inf, *, above: bool = False, below: bool = False
) -> Callable[[str], float]:
    """A number from `low` to `high`; `above` and `below` leave out those ends."""

    def parse(text: str) -> float:
        value = number(text)
        if not low <= value <= high or (above and value == low) or (below and value == high):
            start = f"above {low:g}" if above else f"of at least {low:g}"
            end = f" and {'below' if below else 'at most'} {high:g}" * (high < math.inf)
            raise ValueError(f"a number {start}{end}")
        return value

    return parse


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"\d{1,18}", text.strip()) or not low <= int(text) <= high:
            raise ValueError(f"a whole number from {low:,} to {high:,}")
        return int(text)

    return parse


def choice(*allowed: str, **aliases: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        word = text.strip().lower()
        if aliases.get(word, word) not in allowed:
            raise ValueError("one of " + ", ".join(allowed))
        return aliases.get(word, word)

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
penalty = choice("l1", "l2", "enet", "lda", "none", lasso="l1", ridge="l2", elasticnet="enet")


def grid(text: str) -> Grid:
    parts = text.strip().lower().split(":")
    log = parts[-1] == "log"
    try:
        low, high, size = parts[:-1] if log else parts
        smallest, largest = sorted([positive(low), positive(high)])
        parsed = Grid(smallest, largest, whole(1, 10_000)(size), log)
        if (smallest == largest) == (parsed.size == 1):
            return parsed
    except ValueError:
        pass
    raise ValueError("LO:HI:N or LO:HI:N:log, with 0 < LO < HI and N from 2 to 10,000")


def cut(text: str) -> float | str:
    try:
        return "median" if text.strip().lower() == "median" else number(text)
    except ValueError:
        raise ValueError("a number or median") from None


_THRESHOLD_RULES: dict[str, list[Callable[[str], float]]] = {
    "balanced": [],
    "f1": [],
    "fbeta": [positive],
    "recall": [bounded(0, 1, above=True)],
    "cost": [positive, positive],
}


def threshold(text: str) -> float | Rule:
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


# Each step's numbers: their parsers and defaults.
_WINDOW, _DEGREE = whole(3, 100_001), whole(0, 9)
_STEPS: dict[str, list[tuple[Callable[[str], float], float]]] = {
    "snv": [],
    "msc": [],
    "absorbance": [],
    "detrend": [(_DEGREE, 2)],
    "sg0": [(_WINDOW, 15), (_DEGREE, 2)],
    "sg1": [(_WINDOW, 15), (_DEGREE, 2)],
    "sg2": [(_WINDOW, 15), (_DEGREE, 2)],
    "baseline": [(positive, 1e5)],
    "range": [(number, math.nan), (number, math.nan)],
    "bin": [(whole(2, 100_000), 4)],
    "pca": [(whole(1, 100_000), 10)],
}


def step(text: str) -> Rule:
    written, *parts = text.strip().lower().split(":")
    name = choice(*_STEPS, smooth="sg0", sg="sg0")(written)
    expected = _STEPS[name]
    if len(parts) > len(expected):
        raise ValueError(f"at most {len(expected)} numbers after {name}")
    numbers = [parse(part) for (parse, _), part in zip(expected, parts, strict=False)]
    numbers += [default for _, default in expected[len(parts) :]]
    if name == "range" and not numbers[0] < numbers[1]:
        raise ValueError("range:LOW:HIGH, in wavelengths or channel numbers")
    if name.startswith("sg") and not (numbers[0] % 2 and int(name[2]) <= numbers[1] < numbers[0]):
        raise ValueError(
            f"{name}:WINDOW:DEGREE, with an odd window and {name[2]} <= degree < window"
        )
    return Rule(name, tuple(numbers))


def chain(text: str) -> Chain:
    if text.strip().lower() == "none":
        return Chain()
    steps = Chain(step(part) for part in text.split(","))
    if any(rule.name == "pca" for rule in steps[:-1]):
        raise ValueError("pca as the last step, since its components are no spectrum")
    return steps


def gate(text: str) -> Gate:
    match = re.fullmatch(r"\s*(\w+)\s*(>=|<=|>|<)([^%]+)(%?)\s*", text)
    if not match:
        raise ValueError(
            "a test such as 'recall>=0.9', in quotes so that the shell leaves it alone"
        )
    return Gate(match[1].lower(), match[2], number(match[3]) / (100 if match[4] else 1))


def bands(text: str) -> tuple[float, ...]:
    try:
        low, high = map(probability, text.replace(":", ",").split(","))
        if low < high:
            return low, high
    except ValueError:
        pass
    raise ValueError("two rising probabilities, such as 0.3,0.7")


def r_object(text: str) -> str:
    role, _, name = text.partition("=")
    if role.strip() not in ("x", "y", "x_test", "y_test") or not name.strip():
        raise ValueError("ROLE=NAME pairs, where ROLE is x, y, x_test or y_test")
    return f"{role.strip()}={name.strip()}"
