"""Tables of what a model said of its training rows while they were held out."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nirclf.data.dataset import Dataset
from nirclf.model.model import Model
from nirclf.model.samples import sample_names
from nirclf.report.tables.trial import named_values, probability_columns
from nirclf.support.arrays import Floats, Indices
from nirclf.support.samples import Samples

if TYPE_CHECKING:
    from nirclf.workflows.calibration import HeldOutRows


@dataclass(frozen=True)
class HeldOutTables:
    """The cross-validated answers of one model."""

    model: Model
    train: Dataset
    held_out: "HeldOutRows"

    @cached_property
    def errors(self) -> Floats:
        """Predicted less true, for each time that a row was held out."""
        return self._decided - self.train.y[self.held_out.rows]

    @property
    def overall(self) -> dict[str, float]:
        """The share wrong, or for an amount the RMSECV."""
        if self.model.classes:
            return {"error": float(np.mean(self.errors != 0))}
        return {"rmsecv": float(np.sqrt(np.mean(self.errors**2)))}

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each held-out row's truth beside the answer, in file order."""
        rows, classes = self.held_out.rows, self.model.classes
        table = pd.DataFrame({"id": [self.train.row_name(row) for row in rows.tolist()]})
        if self.train.groups is not None:
            table["group"] = np.array(self._group_names, object)[self._group_of_row]
        table = table.assign(
            truth=named_values(self.train.y[rows], classes),
            prediction=named_values(self._decided, classes),
            **probability_columns(self.held_out.responses, classes),
        )
        if not classes:
            table["residual"] = self.errors
        return table.iloc[np.argsort(rows, kind="stable")].reset_index(drop=True)

    @cached_property
    def groups(self) -> pd.DataFrame | None:
        """The held-out error of each sample or batch."""
        if self.train.groups is None:
            return None
        present, of_row = np.unique(self._group_of_row, return_inverse=True)
        groups = Samples(of_row)
        names = [self._group_names[group] for group in present.tolist()]
        table = pd.DataFrame({"group": names, "rows": groups.sizes})
        if self.model.classes:
            return table.assign(error=groups.means(1.0 * (self.errors != 0)))
        return table.assign(
            rmse=groups.means(self.errors**2) ** 0.5, bias=groups.means(self.errors)
        )

    def named(self) -> dict[str, pd.DataFrame]:
        """Every table that applies, by the name of its file."""
        tables = {"held-out-predictions": self.predictions}
        return tables if self.groups is None else tables | {"held-out-groups": self.groups}

    @cached_property
    def _decided(self) -> Floats:
        return self.model.decide(self.held_out.responses)

    @cached_property
    def _samples(self) -> Samples:
        return Samples.of(self.train.groups, len(self.train))

    @property
    def _group_of_row(self) -> Indices:
        return self._samples.of_row[self.held_out.rows]

    @cached_property
    def _group_names(self) -> list[str]:
        ids = [self.train.row_name(row) for row in range(len(self.train))]
        return sample_names(self._samples, ids, self.train.id_columns)
