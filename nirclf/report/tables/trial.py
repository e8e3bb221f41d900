"""Tables of a model's answers for each test row, sample and foreign row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nirclf.model.prediction import UNKNOWN, Prediction
from nirclf.report.tables.scores import ScoreTables
from nirclf.report.text import listed_in_cell
from nirclf.support.arrays import Floats
from nirclf.workflows.testing import Trial

_WORST = 5  # residuals; as many as a reader will look up


def named_values(values: Floats, classes: tuple[str, ...]) -> Any:
    """Class codes as their labels, or amounts as they are."""
    return np.array(classes, object)[values.astype(np.int64)] if classes else values


def probability_columns(probabilities: Floats, classes: tuple[str, ...]) -> dict[str, Floats]:
    """A column for each class, if there are several."""
    if len(classes) < 2:
        return {}
    return {f"probability_{label}": own for label, own in zip(classes, probabilities, strict=True)}


@dataclass(frozen=True)
class TrialTables:
    """What a model said of the rows whose truth is known."""

    trial: Trial

    @cached_property
    def scores(self) -> ScoreTables:
        """The scorecard, row by row."""
        return ScoreTables(self.trial.scorecard, self.trial.model.classes)

    @cached_property
    def sample_scores(self) -> ScoreTables | None:
        """The scorecard by sample, if samples have several scans and one label each."""
        judged = self.trial.by_sample
        return ScoreTables(judged.scorecard, self.trial.model.classes) if judged else None

    @cached_property
    def rows(self) -> pd.DataFrame | None:
        """Each test row's truth beside the model's answer, in file order."""
        prediction, truth = self.trial.prediction, self.trial.scorecard.outcome.truth
        if prediction is None:
            return None
        return _answers(prediction, named_values(truth, prediction.classes))

    @cached_property
    def samples(self) -> pd.DataFrame | None:
        """The same for each sample."""
        if self.trial.by_sample is None:
            return None
        verdicts, truth = (
            self.trial.by_sample.prediction,
            self.trial.by_sample.scorecard.outcome.truth,
        )
        answers = _answers(verdicts, named_values(truth, verdicts.classes))
        return answers.assign(scans=verdicts.answers.scans, agreement=verdicts.agreement)

    @cached_property
    def foreign(self) -> pd.DataFrame | None:
        """The same for each row of a material that the model was never shown."""
        challenge, prediction = self.trial.challenge, self.trial.challenged
        return _answers(prediction, challenge.materials) if challenge and prediction else None

    @cached_property
    def materials(self) -> pd.DataFrame | None:
        """How many rows of each foreign material were refused."""
        if self.foreign is None:
            return None
        is_refused = (self.foreign["status"] == UNKNOWN).groupby(self.foreign["truth"], sort=False)
        return is_refused.agg(rows="size", refused="sum").rename_axis("material").reset_index()

    @property
    def units(self) -> pd.DataFrame | None:
        """The samples if there are any, and else the rows."""
        return self.rows if self.samples is None else self.samples

    @property
    def wrong(self) -> pd.DataFrame | None:
        """The samples, or else the rows, that were given the wrong class."""
        units = self.units
        if units is None or not self.trial.model.classes:
            return None
        return units[units["truth"] != units["prediction"]]

    @property
    def worst(self) -> pd.DataFrame | None:
        """The samples, or else the rows, whose amounts were missed by most."""
        units = self.units
        if units is None or self.trial.model.classes:
            return None
        return units.loc[units["residual"].abs().nlargest(_WORST).index]

    def named(self) -> dict[str, pd.DataFrame]:
        """Every table that applies, by the name of its file."""
        tables = {
            "test-predictions": self.rows,
            "test-samples": self.samples,
            "sample-metrics": self.sample_scores.metrics if self.sample_scores else None,
            "unknown-predictions": self.foreign,
            "unknown-materials": self.materials,
        }
        return self.scores.named() | {name: one for name, one in tables.items() if one is not None}


def _answers(prediction: Prediction, truth: Any) -> pd.DataFrame:
    columns = {
        "id": list(prediction.ids),
        "truth": truth,
        "prediction": prediction.labels,
        **probability_columns(prediction.probabilities, prediction.classes),
        **prediction.trust_columns(),
    }
    if prediction.classes:
        columns["candidates"] = [listed_in_cell(own or []) for own in columns["candidates"]]
    else:
        columns["residual"] = prediction.values - truth
    return pd.DataFrame(columns).astype({"distance": float})
