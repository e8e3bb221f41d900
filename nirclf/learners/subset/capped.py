"""A sparse learner whose path stops where a budget of measurements runs out."""

from dataclasses import dataclass, field, replace

import numpy as np

from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.grid import Grid
from nirclf.learners.protocols import Design, Variant
from nirclf.learners.side_by_side import in_one_array
from nirclf.support.arrays import Floats


@dataclass
class Capped(Variant):
    """So that no split's model reads more than the final one may, which would flatter it."""

    max_features: int = field()  # it has no default, though the protocol's has

    def grid(self, design: Design) -> Grid:
        """The other learner's."""
        return self.base.grid(design)

    def fit_path(self, design: Design, values: Floats, is_final: bool = False) -> LambdaPath:
        """Where a model is over the budget, the last one within it stands."""
        assert design.prices is not None
        path, prices = in_one_array(self.base.fit_path(design, values, is_final)), design.prices
        if is_final:  # its lambdas were chosen to fit the budget, and each must keep its own model
            return path
        standing, last = [], 0
        for index, is_kept in enumerate(path.support()):
            kept = path.columns[is_kept]
            bought = kept[np.unique(prices.units[kept], return_index=True)[1]]
            last = index if prices.costs[bought].sum() <= self.max_features else last
            standing.append(last)
        return replace(
            path,
            intercepts=path.intercepts[standing],
            slopes=path.slopes[standing],
            training_scores=None,
            training_mse=None,
        )
