"""glmnet's relaxed fit: a blend of a sparse model and the unpenalised one on the same columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.learner import RIDGE
from nirclf.learners.grid import Grid
from nirclf.learners.protocols import Design, Variant
from nirclf.learners.side_by_side import in_one_array
from nirclf.support.arrays import Floats, Indices, dense

GAMMAS = (1.0, 0.75, 0.5, 0.25, 0.0)  # glmnet's, from the least relaxed on
_SPARE_ROWS = 3  # as in glmnet, a model with fewer is too large to refit
# Separated classes have no unpenalised optimum. This ridge gives them one, and moves no other.
_FAINT_RIDGE = 1e-9


@dataclass
class Relaxed(Variant):
    """`gamma` of the penalised coefficients, and the rest of the unpenalised ones."""

    gamma: float

    @property
    def settings(self) -> Mapping[str, float]:
        """Its gamma."""
        return {**self.base.settings, "gamma": self.gamma}

    def grid(self, design: Design) -> Grid:
        """The penalised model's."""
        return self.base.grid(design)

    def fit_path(self, design: Design, values: Floats, is_final: bool = False) -> LambdaPath:
        """Blend the two paths, which every gamma shares."""

        def both_paths() -> tuple[LambdaPath, LambdaPath]:
            path = in_one_array(self.base.fit_path(design, values, is_final))
            return path, _unpenalised(design, path)

        key = "relaxed", self.name, self.l1_ratio, values.tobytes(), is_final
        path, free = design.once(key, both_paths)
        return replace(
            free,
            intercepts=self.gamma * path.intercepts + (1 - self.gamma) * free.intercepts,
            slopes=self.gamma * path.slopes + (1 - self.gamma) * free.slopes,
        )


def _unpenalised(design: Design, path: LambdaPath) -> LambdaPath:
    """The refit of each lambda's columns. Where they are too many, the last refit stands."""
    intercepts, slopes = path.intercepts.copy(), path.slopes.copy()
    refits: dict[bytes, tuple[Floats, Floats]] = {}
    latest = None
    for index, is_kept in enumerate(path.support()):
        kept = np.flatnonzero(is_kept)
        if 0 < len(kept) <= len(design.rows) - _SPARE_ROWS:
            if kept.tobytes() not in refits:
                refits[kept.tobytes()] = _refit(design, path, kept)
            latest = refits[kept.tobytes()]
        if latest and len(kept):
            intercepts[index], slopes[index] = latest
    return replace(
        path, intercepts=intercepts, slopes=slopes, training_scores=None, training_mse=None
    )


def _refit(design: Design, path: LambdaPath, kept: Indices) -> tuple[Floats, Floats]:
    narrowed = replace(
        design, x=dense(design.x[:, path.columns[kept]]), unpenalized=None, standardize=True
    )
    fit = RIDGE.coefficients(narrowed, np.array([_FAINT_RIDGE if design.classes else 0.0]))
    slopes = np.zeros(path.slopes.shape[1:])
    slopes[:, kept] = fit.dense()[0]
    return fit.intercepts[0], slopes
