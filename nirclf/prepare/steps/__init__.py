"""The one table of pre-treatment steps, and the parsers that read it.

To add a step, write a class that follows `protocol.Step` and give it a line in `STEPS`.
"""

import math
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from nirclf.support.values import Chain, Rule, bounded, choice, number, positive, whole

if TYPE_CHECKING:
    from nirclf.prepare.steps.protocol import Step

# More than any instrument has, so that a larger count can only be a slip.
_MOST_CHANNELS = 100_000


class Parameter(NamedTuple):
    """One of the numbers after a step's name."""

    parse: Callable[[str], float]
    default: float


class Listing(NamedTuple):
    """How a step is written, and which class does its work."""

    # The class is named, not imported, since `--help` reads this module and must not load NumPy.
    implementation: str
    parameters: tuple[Parameter, ...] = ()  # the class is given these, in order
    check: Callable[..., None] | None = None  # raises ValueError if they do not go together
    aliases: tuple[str, ...] = ()


def _check_window(derivative: int, window: int, degree: int) -> None:
    if window % 2 == 0 or not derivative <= degree < window:
        raise ValueError(
            f"sg{derivative}:WINDOW:DEGREE, with an odd window and {derivative} <= degree < window"
        )


def _check_range(low: float, high: float) -> None:
    if not low < high:
        raise ValueError("range:LOW:HIGH, in wavelengths or channel numbers")


# A parabola follows both a curved baseline and the top of a band.
_DEGREE = Parameter(whole(0, 9), default=2)
# About 30 nm at the usual spacing, which is narrower than a near-infrared band.
_WINDOW = Parameter(whole(3, _MOST_CHANNELS + 1), default=15)
# The middle of the span, 1e2 to 1e9, over which asymmetric least squares is used.
# Beyond 1e12, its equations cannot be solved in double precision.
_STIFFNESS = Parameter(bounded(1e-12, 1e12), default=1e5)
# Its weights usually settle within ten rounds, and it stops when they do.
_ROUNDS = Parameter(whole(1, 1000), default=50)
# NaN fails the range's check, so both ends must be given.
_END = Parameter(number, default=math.nan)
# In nm, that of a usual near-infrared interference filter.
_BANDWIDTH = Parameter(positive, default=10)
# Four channels to a bin halve independent noise.
_BIN_WIDTH = Parameter(whole(2, _MOST_CHANNELS), default=4)
# Spectra seldom vary in more independent ways.
_COMPONENTS = Parameter(whole(1, _MOST_CHANNELS), default=10)

STEPS = {
    "snv": Listing("scaling.StandardNormalVariate"),
    "msc": Listing("scaling.ScatterCorrection"),
    "absorbance": Listing("scaling.Absorbance"),
    "detrend": Listing("baselines.Detrend", (_DEGREE,)),
    "sg0": Listing(
        "smoothing.Smooth", (_WINDOW, _DEGREE), partial(_check_window, 0), aliases=("smooth", "sg")
    ),
    "sg1": Listing("smoothing.FirstDerivative", (_WINDOW, _DEGREE), partial(_check_window, 1)),
    "sg2": Listing("smoothing.SecondDerivative", (_WINDOW, _DEGREE), partial(_check_window, 2)),
    "baseline": Listing("baselines.AsymmetricBaseline", (_STIFFNESS, _ROUNDS)),
    "filter": Listing("filters.Filters", (_BANDWIDTH,)),
    "range": Listing("reduction.Range", (_END, _END), _check_range),
    "bin": Listing("reduction.Bin", (_BIN_WIDTH,)),
    "pca": Listing("reduction.PrincipalComponents", (_COMPONENTS,)),
}


def build_step(rule: Rule) -> "Step":
    """The object that does what the rule asks."""
    module, _, name = STEPS[rule.name].implementation.rpartition(".")
    return getattr(import_module(f"{__name__}.{module}"), name)(*rule.numbers)


def parse_step(text: str) -> Rule:
    """A step such as sg1:15, with its defaults filled in. ValueError says what was expected."""
    written, *parts = text.strip().lower().split(":")
    aliases = {alias: name for name, listing in STEPS.items() for alias in listing.aliases}
    name = choice(*STEPS, **aliases)(written)
    parameters, check = STEPS[name].parameters, STEPS[name].check
    if len(parts) > len(parameters):
        raise ValueError(f"at most {len(parameters)} numbers after {name}")
    given = [parameter.parse(part) for parameter, part in zip(parameters, parts, strict=False)]
    defaults = [parameter.default for parameter in parameters[len(parts) :]]
    if check is not None:
        check(*given, *defaults)
    return Rule(name, (*given, *defaults))


def parse_chain(text: str) -> Chain:
    """Steps parted by commas, or `none`. ValueError says what was expected."""
    if text.strip().lower() == "none":
        return Chain()
    chain = Chain(parse_step(part) for part in text.split(","))
    for rule in chain[:-1]:
        if not build_step(rule).gives_spectrum:
            raise ValueError(f"{rule.name} as the last step, since its components are no spectrum")
    return chain
