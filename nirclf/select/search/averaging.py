"""Choose the members of a search's model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.learners.bent.kernel import KERNEL
from nirclf.model.blend import blend
from nirclf.select.search.candidates import Candidate
from nirclf.select.search.weights import best_sharpness, greedy_weights
from nirclf.support.arrays import Floats, Indices
from nirclf.validate.replicates import fingerprints
from nirclf.validate.splits import Split

# Each member is refitted on every fold that sets the limits, and adds to every prediction's time.
_MOST_WEIGHED = 10
# Few rows tell the good models of classes apart, so fitted weights follow noise. Where there are
# many fair candidates, a plain mean of the best does better.
_MANY_CANDIDATES = 20
_EQUAL_MEMBERS = 16
_STANDARD_ERRORS = 3  # by which one of those may trail the best, lest poor ones outvote it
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
        """The members and weights that do best together on the held-out rows, calibrated."""
        rows = np.concatenate([split.held_out for split in splits])
        classes, y = len(data.target.classes), data.y[rows]
        row_weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
        samples = _samples(data, rows, row_weights)
        kernels = [one for one in ranked if one.spec.learner.name == KERNEL.name]
        ranked = [one for one in ranked if one not in kernels[_MOST_KERNELS:]]
        if classes and len(ranked) >= _MANY_CANDIDATES:
            plain = cls.of_best(
                [one for one in ranked if _is_close(one, ranked[0])], _EQUAL_MEMBERS
            )
        else:
            truth = y == np.arange(classes)[:, None] if classes else y[None]
            errors = np.array([one.responses - truth for one in ranked]) * np.sqrt(row_weights)
            weights = greedy_weights(errors, samples, _MOST_WEIGHED)
            chosen = np.flatnonzero(weights).tolist()
            plain = cls([ranked[k] for k in chosen], weights[chosen].tolist())
        if not classes or len(plain.members) == 1:
            return plain
        counts = row_weights * (samples.max() + 1) / row_weights.sum()
        return replace(plain, sharpness=best_sharpness(plain.responses, data.codes[rows], counts))


def _is_close(one: Candidate, best: Candidate) -> bool:
    return not one.loss - best.loss > _STANDARD_ERRORS * max(best.se, one.se)  # an se may be NaN


def _samples(data: Dataset, rows: Indices, weights: Floats) -> Indices:
    """Each row's sample, numbered by its values, so that a weight of 2 is as good as a copy."""
    keys = (fingerprints(data.x) if data.groups is None else data.groups)[rows]
    known = np.unique(keys[weights > 0])
    return np.searchsorted(known, keys).clip(max=len(known) - 1)
