"""Tables of `select-channels`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nirclf.data.dataset import Dataset
from nirclf.select.channels import ChannelCounts, Outcome

# Of the splits, at each end: one that chose another band altogether would stretch the range.
_LEFT_OUT = 0.1


@dataclass(frozen=True)
class ChannelTables:
    """One learner's error by the number of channels, and the channels that it recommends."""

    counts: ChannelCounts
    train: Dataset

    def row(self, outcome: Outcome) -> dict[str, object]:
        """The figures of a subset, or of the whole spectrum."""
        return {
            "count": outcome.count,
            "columns": [self.train.columns.names[j] for j in outcome.columns],
            "validation": outcome.validation,
            "se": outcome.se,
            "error" if self.train.target.classes else "rmse": outcome.error,
        }

    @cached_property
    def by_count(self) -> pd.DataFrame:
        """A row for each number of channels."""
        fewest = self.counts.fewest
        return pd.DataFrame(
            self.row(one) | {"chosen": one is fewest} for one in self.counts.subsets
        )

    @cached_property
    def chosen(self) -> pd.DataFrame:
        """The fewest columns that will do. A channel has the range of each half's nearest one."""
        fewest, places = self.counts.fewest, self._places
        rows = []
        for j in sorted(
            fewest.columns.tolist(), key=lambda j: np.nan_to_num(places[j], nan=np.inf)
        ):
            low = high = np.nan
            by_split = [places[own][~np.isnan(places[own])] for own in self.counts.by_half]
            if not np.isnan(places[j]) and any(map(len, by_split)):
                nearest = [own[np.abs(own - places[j]).argmin()] for own in by_split if len(own)]
                low, high = np.quantile(nearest, [_LEFT_OUT, 1 - _LEFT_OUT], method="nearest")
            frequency = np.mean([j in own for own in self.counts.by_half])
            rows.append((self.train.columns.names[j], places[j], low, high, frequency))
        return pd.DataFrame(rows, columns=["column", "position", "low", "high", "frequency"])

    @cached_property
    def _places(self) -> np.ndarray:
        """Each column's wavelength or channel number; NaN unless it is part of a spectrum."""
        columns, places = self.train.columns, np.full(len(self.train.columns.names), np.nan)
        if self.train.has_channels:
            numbers = np.arange(1.0, len(columns.channels) + 1)
            places[columns.channels] = columns.axis.positions if columns.axis else numbers
        return places
