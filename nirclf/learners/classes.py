"""What linear learners share: one path for any link, whichever classes the rows happen to hold."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nirclf.learners.glm.families import FAMILIES
from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.path import StandardizedProblem
from nirclf.learners.glm.solve import Solution
from nirclf.learners.linear import LinearPredictor
from nirclf.learners.links import (
    INDICATOR,
    LOGISTIC,
    ONE_AGAINST_ONE,
    ONE_AGAINST_REST,
    Link,
    class_pairs,
)
from nirclf.learners.protocols import Design, FittedPath, Learner
from nirclf.learners.side_by_side import in_one_array, side_by_side
from nirclf.support.arrays import Floats, Indices, dense

_CERTAIN = 1e6  # log-odds against a class that the training rows lack


class LinearLearner(Learner):
    """A learner that need only solve a standardised problem in which every class has rows."""

    takes_sparse = False

    @abstractmethod
    def solve(self, problem: StandardizedProblem, values: Floats, is_final: bool) -> LambdaPath:
        """Fit each value of the parameter."""

    def standardized(self, design: Design) -> StandardizedProblem:
        """The design's rows as the solver takes them."""
        return StandardizedProblem(
            design.x if self.takes_sparse else dense(design.x),
            design.y,
            FAMILIES[design.link.family],
            self.l1_ratio,
            rows=design.rows,
            classes=design.classes,
            weights=design.weights,
            unpenalized=design.unpenalized,
            scale=design.standardize,
        )

    def fit_path(self, design: Design, values: Floats, is_final: bool = False) -> FittedPath:
        """Fit each part of the design, and join their outputs."""
        paths = [self._fit_part(part, values, is_final) for part in parts_of(design)]
        return paths[0] if len(paths) == 1 else side_by_side(paths)

    def coefficients(self, design: Design, values: Floats, is_final: bool = False) -> LambdaPath:
        """The same path, with every output's coefficients in one array."""
        return in_one_array(self.fit_path(design, values, is_final))

    def load(self, saved: dict[str, Any]) -> LinearPredictor:
        """Read saved coefficients."""
        return LinearPredictor.from_dict(saved)

    def _fit_part(self, design: Design, values: Floats, is_final: bool) -> LambdaPath:
        present = present_classes(design)
        if len(present) == design.classes:
            return self.solve(self.standardized(design), values, is_final)
        constant = _constant_path(design, present, values)
        if len(present) < 2:
            return constant
        path = self.solve(self.standardized(among(design, present)), values, is_final)
        intercepts = constant.intercepts
        slopes = np.zeros((*intercepts.shape, len(path.columns)))
        intercepts[:, present], slopes[:, present] = path.intercepts, path.slopes
        return replace(path, intercepts=intercepts, slopes=slopes, training_scores=None)


def closed_form_path(
    problem: StandardizedProblem, values: Floats, slopes: Floats, intercepts: Floats
) -> LambdaPath:
    """Standardised coefficients on the input's scale, for fits that have no KKT residual."""
    beta = np.concatenate([slopes, intercepts[:, :, None]], axis=2)
    no_residual = np.full(len(values), np.nan)
    return problem.unscale(values, Solution(np.arange(beta.shape[2]), beta, no_residual))


def present_classes(design: Design) -> Indices:
    """The classes that have weight among the design's rows."""
    if not design.classes:
        return np.arange(0)
    weights = None if design.weights is None else design.weights[design.rows]
    return np.flatnonzero(np.bincount(design.y[design.rows].astype(np.int64), weights))


def among(design: Design, classes: Indices) -> Design:
    """The design with only these classes, numbered from 0."""
    return replace(design, y=np.searchsorted(classes, design.y).astype(float), classes=len(classes))


def parts_of(design: Design) -> list[Design]:
    """The two-class problems that the link is made of; or else the design itself."""
    split = _SPLITTERS.get(design.link)
    return list(split(design)) if split else [design]


def fittable_parts(design: Design) -> Iterator[Design]:
    """Each part among the classes that it has rows of, unless that leaves only one."""
    for part in parts_of(design):
        present = present_classes(part)
        if len(present) == part.classes:
            yield part
        elif len(present) > 1:
            yield among(part, present)


def _against_the_rest(design: Design) -> Iterator[Design]:
    for code in range(design.classes):
        yield replace(design, y=1.0 * (design.y == code), link=LOGISTIC, classes=2)


def _in_pairs(design: Design) -> Iterator[Design]:
    codes = design.y[design.rows]
    for first, second in class_pairs(design.classes):
        rows = design.rows[(codes == first) | (codes == second)]
        yield replace(design, y=1.0 * (design.y == second), rows=rows, link=LOGISTIC, classes=2)


_SPLITTERS: dict[Link, Callable[[Design], Iterator[Design]]] = {
    ONE_AGAINST_REST: _against_the_rest,
    ONE_AGAINST_ONE: _in_pairs,
}


def _constant_path(design: Design, present: Indices, values: Floats) -> LambdaPath:
    """Models without columns, which rule out every class but the present ones."""
    never, always = (0.0, 1.0) if design.link == INDICATOR else (-_CERTAIN, _CERTAIN)
    scores = np.full(design.classes, never)
    scores[present] = always
    if design.link == LOGISTIC:
        scores = scores[1:]
    return LambdaPath(
        lambdas=values,
        kkt=np.zeros(len(values)),
        intercepts=np.tile(scores, (len(values), 1)),
        slopes=np.zeros((len(values), len(scores), 0)),
        columns=np.arange(0),
        width=design.x.shape[1],
    )
