"""What a model predicts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nirclf.support.arrays import Floats


@dataclass(frozen=True)
class Target:
    """What is predicted. Of two classes the positive one is last; a number has none."""

    name: str
    classes: tuple[str, ...] = ()
    cut: float | None = None  # a measured target above this is High
    rest: tuple[str, ...] = ()  # the labels pooled into the negative class

    @property
    def positive(self) -> str | None:
        """The class to detect, if there are two."""
        return self.classes[1] if len(self.classes) == 2 else None

    def apply_cut(self, values: Floats) -> Floats:
        """The class code of each measured value; NaN stays NaN."""
        is_positive = (values > (self.cut or 0.0)) == (self.positive == "High")
        return np.where(np.isnan(values), np.nan, is_positive)

    def to_dict(self) -> dict[str, Any]:
        """Its entry in a saved model."""
        return {"name": self.name, "classes": self.classes, "cut": self.cut, "rest": self.rest}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Target":
        """The inverse of `to_dict`."""
        return cls(saved["name"], tuple(saved["classes"]), saved["cut"], tuple(saved["rest"]))
