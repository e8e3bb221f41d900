"""What a model predicts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nirclf.support.arrays import Floats

LOW_HIGH = ("Low", "High")  # the classes of one cut
LOW_OK_HIGH = ("Low", "OK", "High")  # and of two


@dataclass(frozen=True)
class Target:
    """What is predicted. Of two classes the positive one is last; a number has none."""

    name: str
    classes: tuple[str, ...] = ()
    # A measured target above one cut is High. From one of two to the other, inclusive, it is OK.
    cut: float | tuple[float, float] | None = None
    rest: tuple[str, ...] = ()  # the labels pooled into the negative class

    @property
    def positive(self) -> str | None:
        """The class to detect, if there are two."""
        return self.classes[1] if len(self.classes) == 2 else None

    @property
    def genuine(self) -> str | None:
        """The class of a model that knows only one."""
        return self.classes[0] if len(self.classes) == 1 else None

    def apply_cut(self, values: Floats) -> Floats:
        """The class code of each measured value; NaN stays NaN."""
        if isinstance(self.cut, tuple):
            low, high = self.cut
            bands = np.select([values < low, values > high], ["Low", "High"], "OK")
        else:
            bands = np.where(values > (self.cut or 0.0), "High", "Low")
        # A band that is no class of its own is pooled into the first.
        codes = np.select([bands == name for name in self.classes], range(len(self.classes)), 0)
        return np.where(np.isnan(values), np.nan, codes)

    def to_dict(self) -> dict[str, Any]:
        """Its entry in a saved model."""
        return {"name": self.name, "classes": self.classes, "cut": self.cut, "rest": self.rest}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Target":
        """The inverse of `to_dict`."""
        cut = tuple(saved["cut"]) if isinstance(saved["cut"], list) else saved["cut"]
        return cls(saved["name"], tuple(saved["classes"]), cut, tuple(saved["rest"]))
