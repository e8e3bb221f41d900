"""The paths of a model's two-class parts, as one path."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from nirclf.learners.glm.lambda_path import LambdaPath
from nirclf.learners.linear import LinearPredictor
from nirclf.learners.protocols import FittedPath
from nirclf.support.arrays import Flags, Floats, Indices

_CELLS_AT_ONCE = 5_000_000  # of coefficients, zeros included


def side_by_side(paths: list[LambdaPath]) -> FittedPath:
    """One output for each path. Among very many, each keeps just the columns that it uses."""
    parts = SideBySide(paths)
    cells = len(paths[0].lambdas) * len(paths) * len(parts.columns)
    return parts.joined(slice(None)) if cells <= _CELLS_AT_ONCE else parts


def in_one_array(path: FittedPath) -> LambdaPath:
    """A linear learner's path with all its coefficients together, however many they are."""
    joined = path.joined(slice(None)) if isinstance(path, SideBySide) else path
    assert isinstance(joined, LambdaPath)
    return joined


@dataclass(frozen=True)
class SideBySide(FittedPath):
    """Paths that are joined only a few lambdas at a time."""

    paths: list[LambdaPath]

    @cached_property
    def columns(self) -> Indices:
        """The columns that any part uses."""
        return reduce(np.union1d, [path.columns for path in self.paths])

    @cached_property
    def kkt(self) -> Floats:
        """The worst among the parts."""
        return np.max([path.kkt for path in self.paths], axis=0)

    @cached_property
    def _places(self) -> list[Indices]:
        return [np.searchsorted(self.columns, path.columns) for path in self.paths]

    def joined(self, part: slice) -> LambdaPath:
        """Some of the lambdas, with every output's coefficients in one array."""
        lambdas = self.paths[0].lambdas[part]
        slopes = np.zeros((len(lambdas), len(self.paths), len(self.columns)))
        for output, (path, places) in enumerate(zip(self.paths, self._places, strict=True)):
            slopes[:, output, places] = path.slopes[part, 0]
        return LambdaPath(
            lambdas=lambdas,
            kkt=self.kkt[part],
            intercepts=np.hstack([path.intercepts[part] for path in self.paths]),
            slopes=slopes,
            columns=self.columns,
            width=self.paths[0].width,
        )

    def support(self) -> Flags:
        """Which of `columns` each lambda keeps in any part."""
        kept = np.zeros((len(self.kkt), len(self.columns)), bool)
        for path, places in zip(self.paths, self._places, strict=True):
            kept[:, places] |= path.support()
        return kept

    def scores(self, narrowed: Floats, part: slice = slice(None)) -> Floats:
        """The outputs at a part of the lambdas."""
        pairs = zip(self.paths, self._places, strict=True)
        return np.hstack([path.scores(narrowed[:, places], part) for path, places in pairs])

    def predictor(self, index: int) -> LinearPredictor:
        """The model at one lambda."""
        return self.joined(slice(index, index + 1)).predictor(0)

    def placed(self, columns: Indices, width: int) -> "SideBySide":
        """The same models, where the columns that they were given are these."""
        return replace(self, paths=[path.placed(columns, width) for path in self.paths])
