"""How near a row lies to its nearest training rows, in one view.

Distances are whitened by the variation within the classes, so a change that good material never
shows counts for more than a larger one that it often does. Each is then set against the spacing
of the training rows at that spot, so a varied material is not held to a uniform one's standard.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from nirclf.support.arrays import ROUNDING, TINY, Floats, Indices
from nirclf.support.packing import pack, unpack

# The least variance that a direction is credited with, as a share of the total. The coarse floor
# is robust, and the fine one sees small changes in directions where the material hardly varies.
_FLOORS = np.array([1e-2, 1e-4])
_MOST_COMPONENTS = 48  # later ones lie under the fine floor in nearly any spectra
_MOST_BASIS_CELLS = 1_000_000  # bounds the saved model of a very wide table
_FEWEST_COMPONENTS = 8
_SPACING_NEIGHBOURS = 3  # few enough to be local, and enough to be steady
_SPACING_CAP = 0.9  # a quantile: a stray training row must not get a wide territory of its own
_SMALLEST_DISTANCE = 1e-3  # squared and whitened; in a narrow table equal rows are ordinary


@dataclass(frozen=True)
class Neighbourhood:
    """Some training rows, in the directions in which the classes vary and differ."""

    centre: Floats
    basis: Floats  # (features, directions), orthonormal
    variances: Floats  # within the classes, of each direction, as shares of the total
    total: Floats  # that total, as one number
    references: Floats  # (rows, directions), class by class
    class_starts: Indices  # each class's first reference, and the end of the last
    spacings: Floats  # (floors, rows): the squared distance from each reference to its neighbours

    @classmethod
    def learn(cls, x: Floats, classes: Indices, samples: Indices, kept: Indices) -> "Neighbourhood":
        """Learn from the rows of `x`, and keep those numbered in `kept` as references."""
        kept = kept[np.argsort(classes[kept], kind="stable")]
        centre = x.mean(axis=0)
        basis, variances, total = _directions(x - centre, classes)
        sizes = np.unique(classes[kept], return_counts=True)[1]
        references, outside = _project(x[kept] - centre, basis, total)
        return cls(
            centre=centre,
            basis=basis,
            variances=variances,
            total=np.array([total]),
            references=references,
            class_starts=np.r_[0, sizes.cumsum()],
            spacings=np.array(
                [_spacings(references, outside, variances, one, samples[kept]) for one in _FLOORS]
            ),
        )

    def measures(self, x: Floats, has_rivals: bool) -> list[Floats]:
        """Logarithms that grow as a row gets stranger: its distance at each floor, and its rivalry.

        Rivalry is the distance to the nearest class over that to the next. A foreign material is
        often as far from one as from another.
        """
        scores, outside = _project(x - self.centre, self.basis, self.total[0])
        coarse, fine = (self._to_each_class(scores, outside, k) for k in range(len(_FLOORS)))
        measures = [coarse.min(axis=0), fine.min(axis=0)]
        if has_rivals:
            nearest = np.partition(fine, 1, axis=0) if len(fine) > 1 else np.vstack([fine, fine])
            measures.append(nearest[0] / nearest[1])
        return [np.log(measure) for measure in measures]

    def _to_each_class(self, scores: Floats, outside: Floats, floor: int) -> Floats:
        """The least scaled, squared distance to a reference of each class: (classes, rows)."""
        weights = 1 / (self.variances + _FLOORS[floor])
        own = scores**2 @ weights + outside / _FLOORS[floor] + _SMALLEST_DISTANCE
        # One product gives every distance whole, which spares three passes over the result.
        distances = self._expanded[floor] @ np.vstack([scores.T, own, np.ones(len(own))])
        least = [distances[start:stop].min(axis=0) for start, stop in pairwise(self.class_starts)]
        return np.maximum(least, TINY)

    @cached_property
    def _expanded(self) -> list[Floats]:
        """For each floor, each reference's terms of |row - reference|^2 / sqrt(spacing)."""
        expanded = []
        for floor, spacing in zip(_FLOORS, self.spacings, strict=True):
            weighted = self.references / (self.variances + floor)
            own = np.einsum("ij,ij->i", weighted, self.references)
            terms = np.column_stack([-2 * weighted, np.ones(len(own)), own])
            expanded.append(terms / np.sqrt(spacing)[:, None])
        return expanded

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {one.name: pack(getattr(self, one.name)) for one in fields(self)}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Neighbourhood":
        """The inverse of `to_dict`."""
        return cls(**{name: unpack(array) for name, array in saved.items()})


def _project(centred: Floats, basis: Floats, total: float) -> tuple[Floats, Floats]:
    """The rows' scores, and their squared length outside the basis, in units of the total."""
    scores = centred @ basis
    outside = np.einsum("ij,ij->i", centred, centred) - np.einsum("ij,ij->i", scores, scores)
    return scores / np.sqrt(total), outside.clip(0) / total


def _directions(centred: Floats, classes: Indices) -> tuple[Floats, Floats, float]:
    """The main components within the classes, then whatever else their means differ in."""
    present, codes = np.unique(classes, return_inverse=True)
    means = np.array([centred[codes == code].mean(axis=0) for code in range(len(present))])
    within = centred - means[codes]
    rows, features = within.shape
    total = max(np.vdot(within, within), ROUNDING * np.vdot(centred, centred), TINY) / rows
    variances, vectors = np.linalg.eigh(within @ within.T if features > rows else within.T @ within)
    most = max(_FEWEST_COMPONENTS, min(_MOST_COMPONENTS, _MOST_BASIS_CELLS // features))
    variances, vectors = variances[::-1][:most], vectors[:, ::-1][:, :most]
    is_real = variances > np.sqrt(ROUNDING) * _FLOORS[-1] * total * rows
    variances, vectors = variances[is_real], vectors[:, is_real]
    basis = within.T @ vectors / np.sqrt(variances) if features > rows else vectors
    _, lengths, between = np.linalg.svd(means - means @ basis @ basis.T, full_matrices=False)
    between = between[lengths**2 > _SMALLEST_DISTANCE * _FLOORS[-1] * total]
    shares = np.r_[variances / (rows * total), np.zeros(len(between))]
    # The factorisation mends what rounding has left of their right angles.
    return np.linalg.qr(np.hstack([basis, between.T]))[0], shares, float(total)


def _spacings(
    references: Floats, outside: Floats, variances: Floats, floor: float, samples: Indices
) -> Floats:
    """Each reference's mean squared distance to the nearest ones of other samples."""
    whitened = references / np.sqrt(variances + floor)
    lengths = np.einsum("ij,ij->i", whitened, whitened)
    distances = (-2 * whitened) @ whitened.T + lengths
    distances[samples[:, None] == samples] = np.inf
    count = min(_SPACING_NEIGHBOURS, len(samples))
    nearest = np.partition(distances, count - 1)[:, :count]
    found = np.isfinite(nearest)
    spacings = np.where(found, nearest, 0).sum(axis=1) / found.sum(axis=1).clip(1)
    spacings = np.maximum(spacings + lengths + outside / floor, _SMALLEST_DISTANCE)
    return np.minimum(spacings, np.quantile(spacings, _SPACING_CAP))
