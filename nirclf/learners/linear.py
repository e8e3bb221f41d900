"""A model that is linear in the prepared columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nirclf.support.arrays import Floats, Indices


@dataclass(frozen=True)
class LinearPredictor:
    """Intercepts and coefficients, on the scale of the prepared columns."""

    intercepts: Floats  # (outputs,)
    coefficients: Floats  # (outputs, prepared columns)

    @cached_property
    def columns(self) -> Indices:
        """The columns with a coefficient."""
        return np.flatnonzero(self.coefficients.any(axis=0))

    def scores(self, x: Floats) -> Floats:
        """The linear predictors: (outputs, rows). Other columns may hold anything."""
        used = self.columns
        return self.coefficients[:, used] @ x[:, used].T + self.intercepts[:, None]

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {"intercepts": self.intercepts.tolist(), "coefficients": self.coefficients.tolist()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "LinearPredictor":
        """The predictor whose `to_dict` gave this."""
        return cls(np.array(saved["intercepts"], float), np.array(saved["coefficients"], float))
