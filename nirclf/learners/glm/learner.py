"""The certified solver as a learner, under each of its penalties."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from nirclf.learners.classes import LinearLearner, among, parts_of, present_classes
from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.glm.path import KKT_TOLERANCE, StandardizedProblem
from nirclf.learners.grid import Grid, automatic_lambdas
from nirclf.learners.protocols import Design
from nirclf.support.arrays import Floats

_FINAL_AIM = 1e-9  # on collinear columns, coefficients need more accuracy than predictions do


@dataclass
class PenalizedGLM(LinearLearner):
    """Maximum likelihood under a penalty with a fixed L1 share."""

    name: str
    title: str
    l1_ratio: float
    is_penalised: bool = True

    def grid(self, design: Design) -> Grid:
        """Lambdas from the smallest that keeps no column downwards."""
        lambda_max = max(map(self._lambda_max, parts_of(design)))
        return automatic_lambdas(lambda_max, len(design.rows) < design.x.shape[1], self.l1_ratio)

    def solve(self, problem: StandardizedProblem, values: Floats, is_final: bool) -> LambdaPath:
        """Fit each lambda, to a certified optimum."""
        return problem.fit(values, _FINAL_AIM if is_final else KKT_TOLERANCE)

    def _lambda_max(self, design: Design) -> float:
        present = present_classes(design)
        if len(present) == design.classes:
            return self.standardized(design).lambda_max
        return self.standardized(among(design, present)).lambda_max if len(present) > 1 else 0.0


class Ridge(PenalizedGLM):
    """The L2 penalty, which shrinks every column and drops none."""

    @property
    def refused_options(self) -> Mapping[str, str]:
        """No lambda makes it sparse."""
        return {"max_features": "keeps every column; use l1 or enet"}


class ElasticNet(PenalizedGLM):
    """A mixture of the two penalties, in the user's proportion."""

    def with_l1_ratio(self, l1_ratio: float) -> "ElasticNet":
        """The mixture with that L1 share."""
        return replace(self, l1_ratio=l1_ratio)


LASSO = PenalizedGLM("l1", "L1 (lasso)", l1_ratio=1.0)
RIDGE = Ridge("l2", "L2 (ridge)", l1_ratio=0.0)
ELASTIC_NET = ElasticNet("enet", "Elastic net", l1_ratio=0.5)
UNPENALISED = PenalizedGLM("none", "Unpenalised", l1_ratio=0.0, is_penalised=False)
