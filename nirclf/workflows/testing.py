"""Put a model to the test: on labelled rows, on their samples, and on foreign materials."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nirclf.data.dataset import Challenge, Dataset
from nirclf.model.memory import recognise
from nirclf.model.model import Model
from nirclf.model.prediction import Prediction
from nirclf.model.samples import judge_samples, sample_names
from nirclf.support.arrays import Floats, Indices
from nirclf.support.samples import Samples
from nirclf.validate.outcome import Outcome
from nirclf.validate.scorecard import Scorecard


@dataclass(frozen=True)
class Judged:
    """Rows or samples whose truth is known, with the model's answers and its scorecard."""

    prediction: Prediction
    scorecard: Scorecard


@dataclass(frozen=True)
class Trial:
    """A model's answers for test rows and for a challenge, of which one may be absent."""

    model: Model
    rows: Dataset | None
    challenge: Challenge | None = None

    @classmethod
    def of(
        cls, model: Model, rows: Dataset | None, challenge: Challenge | None = None
    ) -> "Trial | None":
        """None if there is nothing labelled to test on."""
        rows = rows if rows and rows.is_labelled else None
        return cls(model, rows, challenge) if rows or challenge else None

    @cached_property
    def prediction(self) -> Prediction | None:
        """For the test rows."""
        return self.model.judge(self.rows) if self.rows else None

    @cached_property
    def challenged(self) -> Prediction | None:
        """For the foreign rows."""
        return self.model.judge(self.challenge.rows) if self.challenge else None

    @cached_property
    def scorecard(self) -> Scorecard:
        """Row by row."""
        if self.rows and self.prediction:
            outcome = outcome_of(self.prediction, self.rows.y, self.rows.groups)
        else:
            outcome = Outcome(np.zeros(0), np.zeros(0), np.zeros((len(self.model.classes), 0)))
        return _with_challenge(outcome, self.challenged)

    @cached_property
    def by_sample(self) -> Judged | None:
        """Sample by sample, where samples have several scans and one label each."""
        if not self.rows or not self.prediction:
            return None
        samples = self.scorecard.outcome.samples
        if not samples.has_replicates or not samples.agree_on(self.rows.y):
            return None
        verdicts = self._verdicts(self.rows, self.prediction)
        outcome = outcome_of(verdicts, self.rows.y[samples.first_rows], None)
        foreign = None
        if self.challenge and self.challenged:
            foreign = self._verdicts(self.challenge.rows, self.challenged)
        return Judged(verdicts, _with_challenge(outcome, foreign))

    def without_training_rows(self) -> "Trial | None":
        """The trial on those test rows that did not train the model."""
        if not self.rows or not (is_known := recognise(self.model.memory, self.rows)).any():
            return self
        unseen = None if is_known.all() else self.rows.take(np.flatnonzero(~is_known))
        return Trial.of(self.model, unseen, self.challenge)

    def _verdicts(self, rows: Dataset, scans: Prediction) -> Prediction:
        samples = Samples.of(rows.groups, len(rows))
        names = sample_names(samples, scans.ids, rows.id_columns)
        return judge_samples(self.model, scans, samples, names)


def outcome_of(prediction: Prediction, truth: Floats, groups: Indices | None) -> Outcome:
    """A prediction beside the truth."""
    candidates = prediction.assessment.candidates
    return Outcome(
        truth=truth,
        predicted=prediction.values,
        probabilities=prediction.probabilities,
        groups=groups,
        distances=prediction.assessment.distance,
        is_covered=prediction.covers(truth),
        candidate_counts=None if candidates is None else candidates.sum(axis=0),
    )


def _with_challenge(outcome: Outcome, foreign: Prediction | None) -> Scorecard:
    distances = None if foreign is None else foreign.assessment.distance
    return Scorecard(replace(outcome, foreign_distances=distances))
