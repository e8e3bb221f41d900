"""The certified solver as a learner, under each of its penalties."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nirclf.learners.classes import LinearLearner, fittable_parts
from nirclf.learners.glm.existence import check_free_columns
from nirclf.learners.glm.kernels.state import SparseColumns
from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.path import KKT_TOLERANCE, StandardizedProblem
from nirclf.learners.grid import Grid, automatic_lambdas
from nirclf.learners.protocols import Design
from nirclf.support.arrays import Floats, dense, is_sparse

_FINAL_AIM = 1e-9  # on collinear columns, coefficients need more accuracy than predictions do
# With thousands of columns in the model, small lambdas are by far the dearest. So a sparse table
# goes down its grid in short stretches, and only while validation improves.
_SPARSE_START = 30
_SPARSE_STRIDE = 10


@dataclass
class PenalizedGLM(LinearLearner):
    """Maximum likelihood under a penalty with a fixed L1 share."""

    name: str
    title: str
    l1_ratio: float
    is_penalised: bool = True

    def __post_init__(self) -> None:
        self.is_sparse, self.takes_sparse = self.l1_ratio > 0, self.is_penalised

    @property
    def refused_options(self) -> Mapping[str, str]:
        """A fit can be relaxed only if its penalty picks the columns."""
        return {} if self.is_sparse else {"relax": "keeps every column; use l1 or enet"}

    def grid(self, design: Design) -> Grid:
        """Lambdas from the smallest that keeps no column downwards."""
        lambda_max, spreads = 0.0, np.ones(1)
        for problem in map(self.standardized, fittable_parts(design)):
            if problem.lambda_max > lambda_max:
                lambda_max = problem.lambda_max
                spreads = spreads if design.standardize else _spreads(problem)
        grid = automatic_lambdas(
            lambda_max,
            self.l1_ratio,
            spreads,
            is_wide=len(design.rows) < design.x.shape[1],
            is_amount=not design.classes,
        )
        if is_sparse(design.x) and self.l1_ratio > 0:
            return replace(grid, start=_SPARSE_START, stride=_SPARSE_STRIDE)
        return grid

    def solve(self, problem: StandardizedProblem, values: Floats, is_final: bool) -> LambdaPath:
        """Fit each lambda, to a certified optimum."""
        return problem.fit(values, _FINAL_AIM if is_final else KKT_TOLERANCE)

    def check_optimum_exists(self, design: Design, names: Sequence[str]) -> None:
        """Refuse unpenalised columns that part the classes, since no penalty holds them back."""
        if design.unpenalized is None or not design.classes:
            return
        free = replace(design, x=dense(design.x[:, design.unpenalized]), unpenalized=None)
        for part in fittable_parts(free):
            check_free_columns(self.standardized(part), [names[j] for j in design.unpenalized])


def _spreads(problem: StandardizedProblem) -> Floats:
    """The sd of each penalised column that varies."""
    z, weights = problem.problem.z, problem.problem.weights
    if isinstance(z, SparseColumns):  # they only size the grid, so the weights matter little
        spreads = problem.problem.norms / np.sqrt(len(weights))
    else:
        spreads = np.sqrt(np.einsum("ji,ji,i->j", z, z, weights))
    return spreads[(spreads > 0) & (problem.penalty_factors > 0)]


class ElasticNet(PenalizedGLM):
    """A mixture of the two penalties, in the user's proportion."""

    def with_l1_ratio(self, l1_ratio: float) -> "ElasticNet":
        """The mixture with that L1 share."""
        return replace(self, l1_ratio=l1_ratio)


LASSO = PenalizedGLM("l1", "L1 (lasso)", l1_ratio=1.0)
RIDGE = PenalizedGLM("l2", "L2 (ridge)", l1_ratio=0.0)
ELASTIC_NET = ElasticNet("enet", "Elastic net", l1_ratio=0.5)
UNPENALISED = PenalizedGLM("none", "Unpenalised", l1_ratio=0.0, is_penalised=False)
