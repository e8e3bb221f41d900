"""Find the few columns of a design that together say most of its target."""

from itertools import cycle, groupby

import numpy as np

from nirclf.learners.glm.kernels.standardize import standardize
from nirclf.learners.glm.kernels.swaps import Candidates, Members, improve_from
from nirclf.learners.glm.path import weighted_rows
from nirclf.learners.links import softmax
from nirclf.learners.protocols import Design
from nirclf.support.arrays import ROUNDING, Floats, Indices, dense

_STARTS = 24  # spread along the spectrum; more gave no better models
# Added to the correlations' diagonal, each for a third of the starts. The least lets a set rest
# on the small difference of two neighbours, and the most does not.
_RIDGES = (1e-8, 1e-6, 1e-4)
_WHOLE_MATRIX = 1024  # columns, up to which one product is quicker than a row at a time
_MOST_CANDIDATES = 4096  # of more, half are the best singly and half an even sample


class SubsetSearch:
    """A design's training rows, ready to be searched under any budget."""

    def __init__(self, design: Design) -> None:
        assert design.prices is not None
        rows, self.weights = weighted_rows(design.rows, design.weights)
        self.roots = np.sqrt(self.weights)
        z = standardize(dense(design.x), rows, self.weights, scale=True)[0][:-1]
        z *= self.roots
        y = design.y[rows]
        self.indicators = 1.0 * (y == np.unique(y)[:, None]) if design.classes else None
        self.target = _directions(
            y[None] if self.indicators is None else self.indicators, self.weights
        )
        self.forced = np.arange(0) if design.unpenalized is None else design.unpenalized

        prices = design.prices
        self.units = prices.units
        leaders, handicaps = self._summarise_units(z)
        self.columns = np.r_[self.forced, self._shortlist(z, leaders)]
        z = np.ascontiguousarray(z[self.columns])
        loads, total = self.target @ z.T, np.einsum("ji,ji->j", z, z)
        is_whole = len(z) <= _WHOLE_MATRIX
        costs = np.where(total > 0, prices.costs[self.columns], np.inf)
        costs[: len(self.forced)] = 0.0
        self.candidates = Candidates(
            z=z,
            loads=loads,
            variances=np.array([total, total - (loads**2).sum(axis=0)]),
            correlations=z @ z.T if is_whole else np.empty((len(z), len(z))),
            is_known=np.full(len(z), is_whole),
            costs=costs,
            handicaps=handicaps[self.columns],
            places=prices.places[self.columns],
            least_gap=prices.least_gap,
            forced=len(self.forced),
        )

    def best(self, budget: int, most_terms: int) -> Indices:
        """The prepared columns of the best set that costs no more, beside the unpenalised ones."""
        costs, forced = self.candidates.costs, len(self.forced)
        affordable = forced + np.flatnonzero(costs[forced:] <= budget)
        if not len(affordable):
            return self.forced
        most, width = forced + min(budget, len(affordable), most_terms), len(costs)
        members = Members(
            columns=np.empty(most, np.int64),
            factors=np.empty((2, most, width)),
            residuals=np.empty((2, width)),
            ratios=np.empty(width),
        )
        firsts = affordable[np.linspace(0, len(affordable) - 1, _STARTS).astype(np.int64)]
        found = set()
        for first, ridge in dict.fromkeys(zip(firsts.tolist(), cycle(_RIDGES))):
            size = improve_from(self.candidates, members, float(budget), first, ridge)
            found.add(tuple(sorted(members.columns[:size].tolist())))
        ordered = sorted(found, key=lambda one: (len(one), one))
        losses = np.concatenate(
            [self._losses(np.array([*own])) for _, own in groupby(ordered, len)]
        )
        chosen = self.columns[list(ordered[losses.argmin()])]
        return np.flatnonzero(np.isin(self.units, self.units[chosen]))

    def _summarise_units(self, z: Floats) -> tuple[Indices, Floats]:
        """Put each text column's terms, as their best combination, in the first term's place.

        Return each free unit's first column, and a handicap for every column: Akaike's.
        """
        _, leaders, sizes = np.unique(self.units, return_index=True, return_counts=True)
        is_free = ~np.isin(leaders, self.forced)
        handicaps = np.ones(len(z))
        for leader in leaders[is_free & (sizes > 1)].tolist():
            terms = z[self.units == self.units[leader]]
            effects, _, rank, _ = np.linalg.lstsq(terms @ terms.T, terms @ self.target.T, ROUNDING)
            _, strengths, scores = np.linalg.svd(effects.T @ terms, full_matrices=False)
            z[leader] = scores[0] if strengths.any() else 0.0
            handicaps[leader] = np.exp(2 * max(0, rank - 1) / z.shape[1])
        return np.sort(leaders[is_free]), handicaps

    def _shortlist(self, z: Floats, columns: Indices) -> Indices:
        if len(columns) <= _MOST_CANDIDATES:
            return columns
        half = _MOST_CANDIDATES // 2
        strengths = ((self.target @ z.T) ** 2).sum(axis=0)[columns]
        even = np.linspace(0, len(columns) - 1, half).astype(np.int64)
        return columns[np.union1d(np.argsort(-strengths)[:half], even)]

    def _losses(self, sets: Indices) -> Floats:
        """How badly each of some equally large sets predicts, which Wilks's lambda only hints at.

        Lambda rewards parting classes that are apart already, and an amount's outliers.
        """
        z, ridge = self.candidates.z[sets], _RIDGES[0] * np.eye(sets.shape[1])
        total = z @ z.transpose(0, 2, 1) + ridge
        handicaps = self.candidates.handicaps[sets].prod(axis=1)
        if self.indicators is None:
            return handicaps * self._left_out_error(z, total)
        return handicaps * self._discriminant_brier(z, total, self.indicators)

    def _left_out_error(self, z: Floats, total: Floats) -> Floats:
        solved = np.linalg.inv(total) @ z
        residuals = self.target - (self.target @ solved.transpose(0, 2, 1)) @ z
        slack = (1 - self.weights - (solved * z).sum(axis=1)).clip(ROUNDING)
        return ((residuals / slack[:, None]) ** 2).sum(axis=(1, 2))

    def _discriminant_brier(self, z: Floats, total: Floats, indicators: Floats) -> Floats:
        priors = indicators @ self.weights
        means = z @ (indicators * self.roots).T / priors
        within = total - (means * priors) @ means.transpose(0, 2, 1)
        directions = np.linalg.solve(within, means)
        intercepts = np.log(priors) - (means * directions).sum(axis=1) / 2
        scores = directions.transpose(0, 2, 1) @ z / self.roots + intercepts[:, :, None]
        return ((softmax(scores) - indicators) ** 2).sum(axis=1) @ self.weights


def _directions(targets: Floats, weights: Floats) -> Floats:
    """An orthonormal basis of the centred targets, weighted as the columns are."""
    centred = (targets - (targets @ weights)[:, None]) * np.sqrt(weights)
    _, strengths, directions = np.linalg.svd(centred, full_matrices=False)
    return directions[: max(1, np.count_nonzero(strengths > ROUNDING * strengths[0]))]
