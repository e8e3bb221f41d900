"""Which of two classes is the positive one, when the user does not say."""

from collections.abc import Sequence

from nirclf.read.cells import to_number
from nirclf.read.features import class_key

_RARE_SHARE = 1 / 3  # a class with less of the rows is the one that people set out to detect
# Labels that say which is the event, with that one last.
_ORDERED_PAIRS = (
    ("no", "yes"),
    ("n", "y"),
    ("false", "true"),
    ("f", "t"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("-", "+"),
    ("absent", "present"),
    ("low", "high"),
)


def is_first_positive(labels: Sequence[str], first_share: float, is_factor: bool) -> bool:
    """Of two labels in sorted order, or in a factor's; the first has this share of the rows."""
    first, second = map(class_key, labels)
    if (first, second) in _ORDERED_PAIRS or to_number(first) <= 0 < to_number(second):
        return False
    if (second, first) in _ORDERED_PAIRS:
        return not is_factor
    if is_factor and not _could_be_sorted(labels):
        return False
    return first_share < _RARE_SHARE


def _could_be_sorted(labels: Sequence[str]) -> bool:
    """Whether R or pandas would give the levels this order unasked."""
    first, second = labels
    is_alphabetical = first < second or first.casefold() < second.casefold()
    return is_alphabetical or to_number(first) < to_number(second)
