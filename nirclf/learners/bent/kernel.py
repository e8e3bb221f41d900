"""Kernel ridge regression and kernel discriminant analysis, with a Matérn kernel."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nirclf.learners.bent.expanded import BentPath, BentPredictor
from nirclf.learners.classes import LinearLearner, closed_form_path
from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.path import StandardizedProblem, weighted_rows
from nirclf.learners.grid import Grid
from nirclf.learners.lda import LDA
from nirclf.learners.links import IDENTITY
from nirclf.learners.protocols import Design, Learner
from nirclf.learners.spectral import Components, times
from nirclf.support.arrays import ROUNDING, Flags, Floats
from nirclf.support.packing import pack, unpack

# Distances are taken along this many main directions. Spectra vary in no more ways than these,
# and a saved model need not hold whole spectra.
_MOST_DIRECTIONS = 40
# Training rows that a new one is compared with. Beyond these (Nyström's method), the cost grows
# in proportion to the rows, and not with their cube.
_MOST_LANDMARKS = 400
_JITTER = 1e-11  # lets the kernel matrix of duplicate rows be factored
# The kernel's variance is under 1, so these run from a nearly constant model to interpolation.
_LAMBDAS = np.geomspace(1, 1e-9, 28)
WIDTHS = (4.0, 2.0, 1.0)  # in median distances between rows, from the nearly linear on


def matern(squared_distances: Floats) -> Floats:
    """The kernel of smoothness 3/2, from distances in widths. Its tails extrapolate gently."""
    reach = np.sqrt(3 * squared_distances.clip(0))
    return (1 + reach) * np.exp(-reach)


def typical_square(squared_distances: Floats) -> float:
    """The median among the squared distances of rows that differ."""
    some = squared_distances[:: max(1, len(squared_distances) // _MOST_DIRECTIONS)]
    differing = some[some > ROUNDING * some.max()]
    return float(np.median(differing)) if len(differing) else 1.0


def _squared_distances(points: Floats, others: Floats) -> Floats:
    squares = (-2 * points) @ others.T
    squares += np.einsum("ij,ij->i", others, others)
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    return squares


@dataclass(frozen=True)
class Similarities:
    """A term for each landmark: a row's similarity to it."""

    centre: Floats
    directions: NDArray[Any]  # (columns, directions), in single precision as they are saved
    landmarks: NDArray[Any]  # (landmarks, directions), likewise
    width: float

    def __len__(self) -> int:
        return len(self.landmarks)

    def terms(self, x: Floats) -> Floats:
        """(rows, landmarks)."""
        return self.of_points((x - self.centre) @ self.directions)

    def of_points(self, points: Floats) -> Floats:
        """The same, for rows that are already projected."""
        return matern(_squared_distances(points, self.landmarks.astype(float)) / self.width**2)

    def uses(self, kept: Flags) -> Flags:
        """Every term needs every column that varies."""
        return np.logical_and.outer(kept.any(axis=1), self.directions.any(axis=1))

    def influence(self, coefficients: Floats, spreads: Floats) -> Floats:
        """The root mean square, over the landmarks, of the scores' slope per sd."""
        points = self.landmarks.astype(float) / self.width
        pulls = -3 * np.exp(-np.sqrt(3 * _squared_distances(points, points).clip(0)))
        moments = np.zeros((points.shape[1], points.shape[1]))
        for own in coefficients:
            slopes = points * (pulls @ own)[:, None] - pulls @ (own[:, None] * points)
            moments += slopes.T @ slopes / len(points)
        squares = ((self.directions @ moments) * self.directions).sum(axis=1)
        return np.sqrt(squares.clip(0)) * spreads / self.width

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        arrays = {name: pack(getattr(self, name)) for name in ("centre", "directions", "landmarks")}
        return arrays | {"width": self.width}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Similarities":
        """The inverse of `to_dict`."""
        arrays = {name: unpack(array) for name, array in saved.items() if name != "width"}
        return cls(width=saved["width"], **arrays)


@dataclass
class Kernel(Learner):
    """Ridge, or shrinkage LDA, on a row's similarities to the training rows."""

    width: float = WIDTHS[1]
    name = "kernel"
    title = "Kernel"
    method = "A kernel model is linear in a row's Matérn similarities to the training rows."
    is_linear = False

    @property
    def settings(self) -> Mapping[str, float]:
        """Its width."""
        return {"kernel_width": self.width}

    @property
    def refused_options(self) -> Mapping[str, str]:
        """As for LDA."""
        return {**LDA.refused_options, "stability": "keeps every column"}

    def grid(self, design: Design) -> Grid:
        """The same for any data, since similarities have no unit."""
        return Grid.fixed(_LAMBDAS)

    def fit_path(self, design: Design, values: Floats, is_final: bool = False) -> BentPath:
        """Fit in coordinates where the kernel's own penalty is a plain ridge."""
        from scipy.linalg import lapack

        unit, points = design.once("kernel points", lambda: _project(design))
        similarities = replace(unit, width=unit.width * self.width)
        among = similarities.of_points(similarities.landmarks.astype(float))
        np.fill_diagonal(among, 1 + _JITTER * len(among))
        root: Any = np.linalg.cholesky(among)
        whitener = lapack.dtrtri(root, lower=True)[0]
        has_all = len(points) == len(root)
        rows = weighted_rows(design.rows, design.weights)[0]
        whitened = replace(
            design,
            x=root if has_all else similarities.of_points(points) @ whitener.T,
            y=design.y[rows],
            rows=np.arange(len(rows)),
            weights=None if design.weights is None else design.weights[rows],
            standardize=False,
        )
        path = (LDA if design.classes else _RIDGE).coefficients(whitened, values)
        terms = np.arange(len(root))
        path = replace(path, slopes=times(path.dense(), whitener), columns=terms)
        return BentPath(similarities, np.arange(design.x.shape[1]), path)

    def load(self, saved: dict[str, Any]) -> BentPredictor:
        """Read its landmarks and their coefficients."""
        return BentPredictor.from_dict(saved, Similarities.from_dict(saved["expansion"]))


def _project(design: Design) -> tuple[Similarities, Floats]:
    """The similarities at a width of one median distance, and the training rows' points."""
    problem = LDA.standardized(replace(design, link=IDENTITY))
    z, rng = problem.problem.z[:-1], np.random.default_rng(0)
    if len(z) <= _MOST_DIRECTIONS:
        basis = np.eye(len(z))
    else:  # Halko's randomised range finder, with one power step
        basis = np.linalg.qr(z @ rng.standard_normal((z.shape[1], _MOST_DIRECTIONS)))[0]
        basis = np.linalg.qr(z @ (z.T @ basis))[0][:, : z.shape[1]]
    scales = problem.scales[:-1, None]
    varies = problem.problem.norms[:-1, None] > 0
    # Single precision has no room for extreme units, and distances are relative anyway.
    factors = np.where(varies, 1 / scales, 0.0)
    directions = (basis * factors / (factors.max() or 1.0)).astype(np.float32)
    points = z.T @ (directions * scales)
    size = np.abs(points).max() or 1.0
    stored = points.astype(np.float32) if _is_storable(size) else points
    # Copies of a row add nothing, and must not narrow the kernel where a weight would not.
    distinct = np.sort(np.unique(stored, axis=0, return_index=True)[1])
    landmarks = stored[np.sort(rng.permutation(distinct)[:_MOST_LANDMARKS])]
    wide = landmarks.astype(float)
    width = typical_square(_squared_distances(wide, wide)) ** 0.5
    return Similarities(problem.centres[:-1], directions, landmarks, width), points


def _is_storable(size: float) -> bool:
    limits = np.finfo(np.float32)
    return bool(limits.tiny / limits.eps < size < limits.max)


class _ClosedRidge(LinearLearner):
    """Ridge regression of an amount, with nothing to iterate."""

    name = title = "ridge"

    def grid(self, design: Design) -> Grid:
        return Grid.fixed(_LAMBDAS)

    def solve(self, problem: StandardizedProblem, values: Floats, is_final: bool) -> LambdaPath:
        from scipy.linalg import cho_factor, cho_solve

        z, y, weights = problem.problem.z[:-1], problem.problem.y, problem.problem.weights
        if len(values) > 1 or values[0] < _LAMBDAS[-1]:
            slopes = Components(z, weights).ridge(y, np.maximum(values, _JITTER))
        else:  # several times quicker for one lambda
            weighted = z * weights
            factor = cho_factor(weighted @ z.T + values[0] * np.eye(len(z)), check_finite=False)
            slopes = cho_solve(factor, weighted @ y[0])[None]
        return closed_form_path(problem, values, slopes[:, None], np.zeros((len(values), 1)))


_RIDGE = _ClosedRidge()
KERNEL = Kernel()
