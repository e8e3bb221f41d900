"""What a model said of some labelled rows, counted up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from nirclf.support.arrays import Flags, Floats, Indices
from nirclf.support.samples import Samples
from nirclf.validate.measures import area_under_roc


def ratio(above: ArrayLike, below: ArrayLike) -> Floats:
    """The quotient, or NaN where the divisor is not positive."""
    return np.asarray(above, float) / np.where(np.greater(below, 0), below, np.nan)


@dataclass(frozen=True)
class Outcome:
    """The true and the predicted value of each row. A class is given by its number."""

    truth: Floats
    predicted: Floats
    probabilities: Floats  # (classes, rows); no classes for a measured target
    groups: Indices | None = None  # rows with the same number are one sample
    # What the model's limits said, if it has any.
    distances: Floats | None = None
    is_covered: Flags | None = None  # whether the candidates or the interval held the truth
    candidate_counts: Indices | None = None
    foreign_distances: Floats | None = None  # of the rows of a challenge

    @property
    def has_answers(self) -> bool:
        """False without rows or with one class, where there is only acceptance to judge."""
        return len(self.truth) > 0 and len(self.probabilities) != 1

    @cached_property
    def samples(self) -> Samples:
        """The independent units, on which every interval and test rests."""
        return Samples.of(self.groups, len(self.truth))

    @cached_property
    def matrix(self) -> Indices:
        """The confusion matrix, whose rows are the truth."""
        classes = len(self.probabilities)
        cells = (self.truth * classes + self.predicted).astype(np.int64)
        return np.bincount(cells, minlength=classes**2).reshape(classes, classes)

    @cached_property
    def indicators(self) -> Floats:
        """(classes, rows): 1 where the row is of the class, else 0."""
        return (self.truth == np.arange(len(self.probabilities))[:, None]).astype(np.float64)

    @cached_property
    def by_class(self) -> dict[str, Floats]:
        """Each class against the rest."""
        rows, tp = len(self.truth), self.matrix.diagonal()
        true, called = self.matrix.sum(axis=1), self.matrix.sum(axis=0)
        tn = rows - true - called + tp
        recall, specificity = ratio(tp, true), ratio(tn, rows - true)
        pairs = zip(self.probabilities, self.indicators, strict=True)
        return {
            "precision": ratio(tp, called),
            "recall": recall,
            "f1": ratio(2 * tp, true + called),
            "specificity": specificity,
            "npv": ratio(tn, rows - called),
            "prevalence": true / rows,
            "detection_rate": tp / rows,
            "detection_prevalence": called / rows,
            "balanced_accuracy": (recall + specificity) / 2,
            "auc": np.concatenate([area_under_roc(p[None], y, np.ones(rows)) for p, y in pairs]),
        }

    def of_class(self, name: str) -> float:
        """For the positive class; of several, the mean over those among the rows."""
        values = self.by_class[name]
        return float(values[1] if len(values) == 2 else values[self.matrix.any(axis=1)].mean())

    @property
    def accuracy(self) -> float:
        """The share of rows given the right class."""
        return float(self.matrix.trace() / len(self.truth))

    @property
    def commonest(self) -> float:
        """The share of rows in the commonest class."""
        return float(self.by_class["prevalence"].max())

    @property
    def errors(self) -> Floats:
        """Predicted less true; for classes, 0 where the prediction is right."""
        return self.predicted - self.truth

    @property
    def rmse(self) -> float:
        """The root of the mean squared error."""
        return float(np.sqrt(np.mean(self.errors**2)))
