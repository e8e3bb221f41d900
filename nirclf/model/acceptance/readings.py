"""The distance of a row that holds only the few readings which its model needs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nirclf.model.acceptance.novelty import Novelty
from nirclf.support.arrays import Floats, Indices
from nirclf.support.packing import pack, unpack

_MOST_KNOTS = 500  # of the map between the two scores; the last stands for the top 0.2%


@dataclass(frozen=True)
class ReadingsNovelty:
    """A score from the readings, on the scale of the whole rows' own, so that one limit serves.

    A row gets the whole rows' score of the same rank among the held-out rows.
    """

    novelty: Novelty
    knots: Floats  # (2, ranks): the held-out rows' scores from readings, and from whole rows

    @classmethod
    def of(
        cls, novelty: Novelty, columns: Indices, own: Floats, whole: Floats
    ) -> "ReadingsNovelty":
        """From a score that was learnt on a table of just these input `columns`."""
        views = novelty.views
        views = replace(views, channels=columns[views.channels], others=columns[views.others])
        ranks = np.linspace(0, 1, min(len(own), _MOST_KNOTS))
        return cls(replace(novelty, views=views), np.quantile([own, whole], ranks, axis=1).T)

    def score(self, x: Floats) -> Floats:
        """For rows in the model's columns. Both scores are logarithms, so they rise alike."""
        own = self.novelty.score(x)
        return np.interp(own, *self.knots) + (own - self.knots[0, -1]).clip(0)

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {"novelty": self.novelty.to_dict(), "knots": pack(self.knots)}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "ReadingsNovelty":
        """The inverse of `to_dict`."""
        return cls(Novelty.from_dict(saved["novelty"]), unpack(saved["knots"]))
