"""Linear splines of each column and a few products of two, on the certified solver."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from nirclf.errors import InputError
from nirclf.learners.bent.expanded import BentPath, BentPredictor
from nirclf.learners.glm.learner import ELASTIC_NET, RIDGE
from nirclf.learners.glm.path import weighted_rows
from nirclf.learners.grid import Grid
from nirclf.learners.protocols import Design, Learner
from nirclf.support.arrays import TINY, Flags, Floats, Indices, dense

MOST_COLUMNS = 400  # with several terms each, more would be slow and nothing that one could read
_MOST_TERMS = 400  # for the columns' own curves, beyond one for each
_ROWS_A_PRODUCT = 40  # training rows that pay for one more product
_MOST_PRODUCTS = 40
_COARSE_PIECES = 3  # of a column within a product: its low, middle and high values
_SAMPLED_ROWS = 10_000  # enough to tell which products the curves leave out
_PILOT_RIDGE = 2.0  # over the rows: a prior sd of about 0.7 for each piece's rise
_LAMBDAS = 24  # many small terms make the validation curve flat
# The last lambda, times the rows. A precise amount gains from far less shrinkage than classes do.
_LIGHTEST_FOR_CLASSES = 0.2
_LIGHTEST_FOR_AMOUNTS = 0.002
_FIT = ELASTIC_NET.with_l1_ratio(0.2)  # drops flat pieces, and shares a rise among the others


@dataclass(frozen=True)
class Ramps:
    """Each term is a ramp, which rises from 0 to 1 between two knots, or a product of two.

    A column's ramps add up to a broken line. Beyond the training range, that goes on at its
    overall slope, as a linear model would: a level line would hide a row that is out of range.
    """

    columns: Indices  # (2, terms); the second is -1 for a lone ramp
    lows: Floats  # (2, terms)
    highs: Floats
    means: Floats  # of each term over the training rows
    spreads: Floats
    width: int

    def __len__(self) -> int:
        return self.columns.shape[1]

    def terms(self, x: Floats) -> Floats:
        """(rows, terms)."""
        by_column, paired = np.ascontiguousarray(x.T), self.columns[1] >= 0
        terms = self._ramps(by_column, 0, slice(None))
        terms[paired] *= self._ramps(by_column, 1, paired)
        lows, highs = self._ranges
        beyond = (by_column - by_column.clip(lows, highs)) / (highs - lows)
        rows = np.flatnonzero(beyond.any(axis=0))
        terms[np.ix_(~paired, rows)] += beyond[np.ix_(self.columns[0, ~paired], rows)]
        return terms.T

    @cached_property
    def _ranges(self) -> tuple[Floats, Floats]:
        """Each column's lowest and highest knot, as (columns, 1)."""
        lows, highs = np.full(self.width, np.inf), np.full(self.width, -np.inf)
        np.minimum.at(lows, self.columns[0], self.lows[0])
        np.maximum.at(highs, self.columns[0], self.highs[0])
        has_knots = lows < highs
        return np.where(has_knots, lows, 0)[:, None], np.where(has_knots, highs, 1)[:, None]

    def _ramps(self, by_column: Floats, side: int, which: slice | Flags) -> Floats:
        lows, highs = self.lows[side, which, None], self.highs[side, which, None]
        ramps = by_column[self.columns[side, which]]
        ramps -= lows
        ramps /= highs - lows
        return np.clip(ramps, 0, 1, out=ramps)

    def uses(self, kept: Flags) -> Flags:
        """The columns in the kept terms."""
        return kept @ self._incidence() > 0

    def influence(self, coefficients: Floats, spreads: Floats) -> Floats:
        """The sd of each column's line over the training rows; two columns share a product's."""
        is_lone, own = self.columns[1] < 0, self.columns[0]
        # A ramp is 1 wherever a later one of its column is above 0, which fixes their covariance.
        is_before = is_lone & is_lone[:, None] & (own == own[:, None])
        is_before &= self.lows[0, :, None] < self.lows[0]
        covariances = np.diag(self.spreads**2) + 2 * is_before * np.outer(
            1 - self.means, self.means
        )
        variances = ((coefficients @ covariances.T) * coefficients).sum(axis=0)
        incidence = self._incidence()
        return np.sqrt((variances / incidence.sum(axis=1) @ incidence).clip(0))

    def _incidence(self) -> Floats:
        return (self.columns[:, :, None] == np.arange(self.width)).sum(axis=0, dtype=float)

    def names(self, column_names: Sequence[str]) -> list[str]:
        """Each term in words. A ramp from 0 to 1, as a level's is, goes by its column's name."""

        def name(j: int, low: float, high: float) -> str:
            knots = "" if (low, high) == (0, 1) else f" from {low:.4g} to {high:.4g}"
            return column_names[j] + knots

        ramps = zip(self.columns.T, self.lows.T, self.highs.T, strict=True)
        return [
            " x ".join(name(*ramp) for ramp in zip(*term, strict=True) if ramp[0] >= 0)
            for term in ramps
        ]

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {name: np.asarray(value).tolist() for name, value in asdict(self).items()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Ramps":
        """The inverse of `to_dict`."""
        numbers = {
            name: np.array(saved[name], float) for name in ("lows", "highs", "means", "spreads")
        }
        return cls(np.array(saved["columns"], np.int64), width=saved["width"], **numbers)


class Splines(Learner):
    """An additive model with a few interactions, all chosen on the training rows of each fit."""

    name = "spline"
    title = "Splines"
    method = "A spline model is an elastic net on broken lines of the columns, and a few products."
    l1_ratio = _FIT.l1_ratio
    is_linear = False

    @property
    def refused_options(self) -> Mapping[str, str]:
        """Those that are about the columns themselves."""
        options = ("c", "solver", "unpenalized", "relax")
        return dict.fromkeys(options, "fits terms of its own making")

    def grid(self, design: Design) -> Grid:
        """From the empty model down. The terms share a scale, so the rows say how far to go."""
        top = _FIT.grid(self._expanded(design)[1]).values[0]
        lightest = _LIGHTEST_FOR_CLASSES
        if not design.classes:
            lightest = _LIGHTEST_FOR_AMOUNTS * (design.y[design.rows].std() or 1.0)
        return Grid.fixed(np.geomspace(top, min(top / 10, lightest / len(design.rows)), _LAMBDAS))

    def fit_path(self, design: Design, values: Floats, is_final: bool = False) -> BentPath:
        """Make the terms, and fit each lambda."""
        ramps, expanded = self._expanded(design)
        return BentPath(
            ramps, np.arange(ramps.width), _FIT.coefficients(expanded, values, is_final)
        )

    def load(self, saved: dict[str, Any]) -> BentPredictor:
        """Read its knots and coefficients."""
        return BentPredictor.from_dict(saved, Ramps.from_dict(saved["expansion"]))

    def _expanded(self, design: Design) -> tuple[Ramps, Design]:
        return design.once("splines", lambda: _expand(design))


def _expand(design: Design) -> tuple[Ramps, Design]:
    if design.x.shape[1] > MOST_COLUMNS:
        raise InputError(
            f"--penalty spline takes up to {MOST_COLUMNS} columns and levels, and there are "
            f"{design.x.shape[1]:,}. Choose some with --features, or use another penalty."
        )
    rows, weights = weighted_rows(design.rows, design.weights)
    x = np.asfortranarray(dense(design.x[rows]))
    own = replace(design, x=x, y=design.y[rows], rows=np.arange(len(rows)), weights=weights)
    own = replace(own, standardize=False, unpenalized=None)
    continuous = sum(len(np.unique(column[:_SAMPLED_ROWS])) > _COARSE_PIECES for column in x.T)
    pieces = max(2, min(round(len(rows) ** (1 / 3)), _MOST_TERMS // max(1, 2 * continuous)))
    curves = _curves(x, pieces)
    ramps = _joined(curves, _products(own, curves))
    terms = ramps.terms(x)
    return replace(ramps, means=terms.mean(axis=0), spreads=terms.std(axis=0)), replace(
        own, x=terms
    )


def _curves(x: Floats, pieces: int) -> Ramps:
    """Knots at quantiles of the rows, and of the distinct values, which a spike of zeros hides."""
    shares, ramps = np.linspace(0, 1, pieces + 1), []
    for j, column in enumerate(x.T):
        values = np.sort(column)
        distinct = values[np.r_[True, np.diff(values) > 0]]
        picks = [one[(shares * (len(one) - 1)).round().astype(int)] for one in (values, distinct)]
        knots = np.unique(np.concatenate(picks))
        ramps += [(j, low, high) for low, high in pairwise(knots)]
    columns, lows, highs = np.array(ramps or [(0, x[0, 0], x[0, 0] + 1)]).T
    none = np.full(len(columns), -1)
    return Ramps(
        columns=np.array([columns, none], np.int64),
        lows=np.array([lows, 0 * none]),
        highs=np.array([highs, -none]),
        means=np.zeros(len(columns)),
        spreads=np.ones(len(columns)),
        width=x.shape[1],
    )


def _products(design: Design, curves: Ramps) -> Ramps:
    """The products of coarse ramps that say most of what the curves alone leave unexplained."""
    most = min(_MOST_PRODUCTS, len(design.rows) // _ROWS_A_PRODUCT)
    rows = np.random.default_rng(0).permutation(len(design.rows))[:_SAMPLED_ROWS]
    assert design.weights is not None
    x, y, weights = design.x[rows], design.y[rows], design.weights[rows]
    pilot = replace(design, x=curves.terms(x), y=y, rows=np.arange(len(x)), weights=weights)
    scale = 1.0 if design.classes else y.std() or 1.0  # ridge's lambda has the amount's unit
    path = RIDGE.fit_path(pilot, np.array([scale * _PILOT_RIDGE / len(x)]))
    fitted = design.link.respond(path.predictor(0).scores(pilot.x))
    truth = y == np.arange(design.classes)[:, None] if design.classes else y[None]
    variances = (fitted * (1 - fitted)).sum(axis=0) if design.classes else np.ones(len(x))

    coarse = _curves(x, _COARSE_PIECES)
    factors = coarse.terms(x)
    factors = factors - np.average(factors, axis=0, weights=weights * variances + TINY)
    # Rao's score test of each product.
    gains = sum(((factors.T * (weights * own)) @ factors) ** 2 for own in truth - fitted)
    information = (factors.T**2 * (weights * variances)) @ factors**2
    gains = gains / (information + _PILOT_RIDGE / len(x))
    sources = coarse.columns[0]
    gains[sources[:, None] >= sources] = 0.0
    best = np.argsort(-gains, axis=None, kind="stable")[: min(most, np.count_nonzero(gains))]
    pairs = np.array(np.unravel_index(best, gains.shape))
    return Ramps(
        columns=sources[pairs],
        lows=coarse.lows[0, pairs],
        highs=coarse.highs[0, pairs],
        means=np.zeros(len(best)),
        spreads=np.ones(len(best)),
        width=x.shape[1],
    )


def _joined(first: Ramps, second: Ramps) -> Ramps:
    return Ramps(
        columns=np.hstack([first.columns, second.columns]),
        lows=np.hstack([first.lows, second.lows]),
        highs=np.hstack([first.highs, second.highs]),
        means=np.hstack([first.means, second.means]),
        spreads=np.hstack([first.spreads, second.spreads]),
        width=first.width,
    )
