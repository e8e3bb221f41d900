"""Tables of the choice along a path."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nirclf.learners.glm.lambda_path import LambdaPath

if TYPE_CHECKING:
    from nirclf.select.choose import Selection


@dataclass(frozen=True)
class SelectionTables:
    """A validation curve, and what the splits selected."""

    selection: "Selection"

    @property
    def parameter(self) -> str:
        """What was tuned, which heads the curve's first column."""
        return self.selection.member.learner.parameter

    @cached_property
    def curve(self) -> pd.DataFrame:
        """A row for each value tried, from the simplest model on."""
        curve = self.selection.curve
        return pd.DataFrame(
            {
                self.parameter: curve.grid,
                "train": curve.train,
                "validation": curve.validation,
                "se": curve.se,
                "nonzero": self.selection.nonzero,
            }
        )

    @cached_property
    def forms(self) -> pd.DataFrame | None:
        """Each form of the learner at its best, if several were tried."""
        forms = self.selection.forms
        if len(forms) == 1:
            return None
        has_ratios = len({learner.l1_ratio for learner, _ in forms}) > 1
        return pd.DataFrame(
            {
                **({"l1_ratio": learner.l1_ratio} if has_ratios else {}),
                **learner.settings,
                self.parameter: curve.grid[curve.best()],
                "validation": curve.validation[curve.best()],
                "se": curve.se[curve.best()],
                "chosen": curve is self.selection.curve,
            }
            for learner, curve in forms
        )

    @cached_property
    def paths(self) -> pd.DataFrame | None:
        """Each coefficient per sd along the curve, if the models are linear."""
        path, member = self.selection.path, self.selection.member
        if not isinstance(path, LambdaPath):
            return None
        per_sd = path.slopes * member.spreads[path.columns]
        names = np.array(member.preparation.names, object)[path.columns]
        return pd.DataFrame(
            per_sd.reshape(len(per_sd), -1),
            index=self.selection.curve.grid,
            columns=np.tile(names, per_sd.shape[1]),
            copy=False,
        )

    @cached_property
    def stability(self) -> pd.DataFrame | None:
        """The share of splits that select each column, if that was counted."""
        stability = self.selection.stability
        if stability is None:
            return None
        return pd.DataFrame(list(stability.columns.items()), columns=["column", "frequency"])

    @cached_property
    def bands(self) -> pd.DataFrame | None:
        """The same for bands of adjacent channels, if there are any."""
        stability = self.selection.stability
        return pd.DataFrame(stability.bands) if stability and stability.bands else None

    def named(self) -> dict[str, pd.DataFrame]:
        """Every table that applies, by the name of its file."""
        tables = {
            "curve": self.curve,
            "forms": self.forms,
            "stability": self.stability,
            "stability-bands": self.bands,
        }
        return {name: table for name, table in tables.items() if table is not None}
