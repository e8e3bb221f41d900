"""Tables of a scorecard."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from nirclf.validate.scorecard import Scorecard


@dataclass(frozen=True)
class ScoreTables:
    """How a model did on some labelled rows."""

    scorecard: Scorecard
    labels: tuple[str, ...]  # the classes; an amount has none

    @property
    def has_confusion(self) -> bool:
        """Whether there are rows that were each given one of several classes."""
        return bool(self.labels) and self.scorecard.outcome.has_answers

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each figure, and for each end of an interval."""
        rows = []
        for name, value in self.scorecard.metrics.items():
            if isinstance(value, tuple):
                rows += [(f"{name}_low", value[0]), (f"{name}_high", value[1])]
            else:
                rows.append((name, value))
        return pd.DataFrame(rows, columns=["metric", "value"])

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """A row for each true class, and a column for each predicted one."""
        counts = zip(self.labels, self.scorecard.outcome.matrix.T, strict=True)
        return pd.DataFrame(
            {"truth": self.labels, **{f"predicted {label}": rows for label, rows in counts}}
        )

    @cached_property
    def classes(self) -> pd.DataFrame:
        """Each class against the rest."""
        outcome = self.scorecard.outcome
        return pd.DataFrame(
            {"class": self.labels, "rows": outcome.matrix.sum(axis=1), **outcome.by_class}
        )

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """Predicted probabilities, in bins, beside what happened."""
        return pd.DataFrame(self.scorecard.calibration)

    @cached_property
    def thresholds_by_class(self) -> dict[str, pd.DataFrame]:
        """The figures at every threshold: of the positive class, or of each against the rest."""
        return {
            self.labels[code]: pd.DataFrame(
                {
                    "threshold": sweep.thresholds,
                    "fpr": sweep.fallout,
                    "tpr": sweep.recall,
                    "precision": sweep.precision,
                    "recall": sweep.recall,
                }
            )
            for code, sweep in self.scorecard.sweeps.items()
        }

    @property
    def thresholds(self) -> pd.DataFrame | None:
        """Those of the positive class, if there is one and the rows hold both classes."""
        return self.thresholds_by_class.get(self.labels[1]) if len(self.labels) == 2 else None

    def named(self) -> dict[str, pd.DataFrame]:
        """Every table that applies, by the name of its file."""
        tables = {"metrics": self.metrics}
        if self.has_confusion:
            tables |= {
                "confusion": self.confusion,
                "classes": self.classes,
                "calibration": self.calibration,
            }
        if self.thresholds is not None:
            tables["thresholds"] = self.thresholds
        return tables
