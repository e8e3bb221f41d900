"""One path for any kind of target, whichever classes the training rows happen to hold."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from nirclf.learners.glm.path import KKT_TOLERANCE, LambdaPath, StandardizedProblem
from nirclf.learners.links import class_pairs
from nirclf.learners.projection import fit_lda, fit_pls
from nirclf.support.arrays import Floats, Indices

_CERTAIN = 1e6  # log-odds against a class that the training rows lack


@dataclass(frozen=True)
class Task:
    x: Floats
    y: Floats
    rows: Indices
    link: str
    classes: int
    l1_ratio: float
    weights: Floats | None = None
    unpenalized: Indices | None = None
    scale: bool = True
    penalty: str = "enet"  # only lda and pls are not the elastic net in some form

    def problem(self) -> StandardizedProblem:
        family = {"identity": "gaussian", "logistic": "binomial"}.get(self.link, "multinomial")
        return StandardizedProblem(
            self.x,
            self.y,
            family,
            self.l1_ratio,
            rows=self.rows,
            classes=self.classes,
            weights=self.weights,
            unpenalized=self.unpenalized,
            scale=self.scale,
        )

    def lambda_max(self) -> float:
        if self.link in ("ovr", "ovo"):
            return max(part.lambda_max() for part in self._binary_parts())
        present = self._present_classes()
        if len(present) < self.classes:
            return self._among(present).lambda_max() if len(present) > 1 else 0.0
        return self.problem().lambda_max

    def fit(self, lambdas: Floats, aim: float = KKT_TOLERANCE) -> LambdaPath:
        if self.link in ("ovr", "ovo"):
            return _side_by_side([part.fit(lambdas, aim) for part in self._binary_parts()])
        present = self._present_classes()
        if len(present) == self.classes:
            closed_form = {"lda": fit_lda, "pls": fit_pls}.get(self.penalty)
            return (
                closed_form(self.problem(), lambdas)
                if closed_form
                else self.problem().fit(lambdas, aim)
            )
        outputs = 1 if self.link == "logistic" else self.classes
        never, always = (0.0, 1.0) if self.link == "indicator" else (-_CERTAIN, _CERTAIN)
        offsets = np.full((len(lambdas), outputs), never)
        if len(present) < 2:
            offsets[:, present[present >= self.classes - outputs] - self.classes] = always
            nothing = np.zeros((*offsets.shape, 0))
            return LambdaPath(lambdas, 0 * lambdas, offsets, nothing, np.arange(0), self.x.shape[1])
        path = self._among(present).fit(lambdas, aim)
        slopes = np.zeros((*offsets.shape, len(path.columns)))
        offsets[:, present], slopes[:, present] = path.offsets, path.slopes
        return replace(path, offsets=offsets, slopes=slopes, fitted=None)

    def _present_classes(self) -> Indices:
        if not self.classes:
            return np.arange(0)
        weights = None if self.weights is None else self.weights[self.rows]
        return np.flatnonzero(np.bincount(self.y[self.rows].astype(np.int64), weights))

    def _among(self, present: Indices) -> "Task":
        return replace(self, y=np.searchsorted(present, self.y).astype(float), classes=len(present))

    def _binary_parts(self) -> list["Task"]:
        binary, labels = replace(self, link="logistic", classes=2), self.y[self.rows]
        if self.link == "ovr":
            return [replace(binary, y=1.0 * (self.y == k)) for k in range(self.classes)]
        return [
            replace(binary, y=1.0 * (self.y == b), rows=self.rows[(labels == a) | (labels == b)])
            for a, b in class_pairs(self.classes)
        ]


def _side_by_side(paths: list[LambdaPath]) -> LambdaPath:
    columns = reduce(np.union1d, [path.columns for path in paths])
    slopes = np.zeros((len(paths[0].lambdas), len(paths), len(columns)))
    for output, path in enumerate(paths):
        slopes[:, output, np.searchsorted(columns, path.columns)] = path.slopes[:, 0]
    offsets = np.hstack([path.offsets for path in paths])
    kkt = np.max([path.kkt for path in paths], axis=0)
    return LambdaPath(paths[0].lambdas, kkt, offsets, slopes, columns, paths[0].width)
