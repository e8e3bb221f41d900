"""Any learner, on the best columns that a budget of measurements buys."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from nirclf.learners.grid import Grid
from nirclf.learners.protocols import Design, FittedPath, Variant
from nirclf.support.arrays import Floats, Indices, dense

MOST_TERMS = 32  # a search by swaps for more would be slow, and would mostly fit noise
_THINNING = 4  # a refit of a few columns changes slowly with lambda, so six a decade will do


@dataclass
class BestSubset(Variant):
    """Searches the training rows of every fit afresh."""

    max_features: int = field()  # it has no default, though the protocol's has

    @property
    def settings(self) -> Mapping[str, float]:
        """The budget, beside those of the refit."""
        return {**self.base.settings, "max_features": self.max_features}

    def grid(self, design: Design) -> Grid:
        """The refit's grid, down to its lightest penalty, since the search did the selecting."""
        grid = self.base.grid(self._narrowed(design)[1])
        return Grid.fixed(grid.values[::_THINNING]) if grid.stride else grid

    def fit_path(self, design: Design, values: Floats, is_final: bool = False) -> FittedPath:
        """Choose the columns, and fit each value on them."""
        columns, narrowed = self._narrowed(design)
        return self.base.fit_path(narrowed, values, is_final).placed(columns, design.x.shape[1])

    def chosen_columns(self, design: Design) -> Indices:
        """The prepared columns that the search picks, whether or not the refit keeps each."""
        return self._narrowed(design)[0]

    def _narrowed(self, design: Design) -> tuple[Indices, Design]:
        return design.once(("subset", self.max_features), lambda: self._search(design))

    def _search(self, design: Design) -> tuple[Indices, Design]:
        from nirclf.learners.subset.search import SubsetSearch  # loads numba

        assert design.prices is not None
        search = design.once("subset search", lambda: SubsetSearch(design))
        columns = search.best(self.max_features - design.prices.spent, MOST_TERMS)
        if not len(columns):  # none varies, so any gives the empty model
            columns = np.arange(1)
        free = None if design.unpenalized is None else np.searchsorted(columns, design.unpenalized)
        return columns, replace(
            design, x=dense(design.x[:, columns]), unpenalized=free, prices=None
        )
