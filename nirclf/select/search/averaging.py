"""Choose the members of a search's model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.learners.bent.kernel import KERNEL
from nirclf.model.blend import blend
from nirclf.select.search.candidates import Candidate
from nirclf.select.search.weights import best_sharpness, greedy_weights
from nirclf.support.arrays import Floats
from nirclf.support.samples import Samples
from nirclf.validate.splits import Split

# Each member is refitted on every fold that sets the limits, and adds to every prediction's time.
_MOST_FOR_CLASSES = 16
_MOST_FOR_AMOUNTS = 8
_MOST_KERNELS = 6  # each adds a quarter of a megabyte to the saved model


@dataclass(frozen=True)
class Average:
    """Some candidates, best first, and how their answers are joined."""

    members: list[Candidate]
    weights: list[float]
    sharpness: float = 1.0

    @property
    def responses(self) -> Floats:
        """Its answers for each split's held-out rows in turn."""
        return blend([one.responses for one in self.members], self.weights, self.sharpness)

    @classmethod
    def of_best(cls, ranked: Sequence[Candidate], count: int) -> "Average":
        """The plain mean of the first so many."""
        members = list(ranked[:count])
        return cls(members, [1 / len(members)] * len(members))

    @classmethod
    def weighed(
        cls, ranked: Sequence[Candidate], data: Dataset, splits: Sequence[Split]
    ) -> "Average":
        """The members and weights that do best together on the held-out rows."""
        rows = np.concatenate([split.held_out for split in splits])
        samples = Samples.of(rows if data.groups is None else data.groups[rows], len(rows)).of_row
        classes, y = len(data.target.classes), data.y[rows]
        row_weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
        truth = y == np.arange(classes)[:, None] if classes else y[None]
        errors = np.array([one.responses - truth for one in ranked]) * np.sqrt(row_weights)
        weights = greedy_weights(
            errors, samples, _MOST_FOR_CLASSES if classes else _MOST_FOR_AMOUNTS
        )
        kernels = [k for k in np.argsort(-weights) if ranked[k].spec.learner.name == KERNEL.name]
        weights[kernels[_MOST_KERNELS:]] = 0
        chosen = np.flatnonzero(weights).tolist()
        plain = cls([ranked[k] for k in chosen], (weights[chosen] / weights.sum()).tolist())
        if not classes or len(chosen) == 1:
            return plain
        counts = row_weights / row_weights.mean() / np.bincount(samples)[samples]
        sharpness = best_sharpness(plain.responses, data.codes[rows], counts)
        return cls(plain.members, plain.weights, sharpness)
