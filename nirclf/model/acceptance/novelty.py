"""One score for how unlike the training material a row is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.model.acceptance.neighbours import Neighbourhood
from nirclf.model.acceptance.views import Views
from nirclf.parallel.threads import Runner
from nirclf.support.arrays import Floats, Indices
from nirclf.validate.splits import Split

_MOST_LEARNT_FROM = 1500  # rows; more would hardly move fifty components
_MOST_REFERENCES = 400  # each costs every prediction time, and the saved model space
_FEWEST_A_CLASS = 6  # references, however many classes there are
_ROWS_AT_ONCE = 1024  # so that their distances to the references stay in the processor's cache
_LEAST_SPREAD = 0.05  # of a logarithm, lest a measure that hardly varies turn noise into alarm
_CLIPPED_SHARE = 0.01  # at each end, so that one wild held-out row cannot blunt a measure


@dataclass(frozen=True)
class Novelty:
    """Several measures of strangeness, each scaled by held-out rows, joined by a soft maximum."""

    views: Views
    neighbourhoods: tuple[Neighbourhood, ...]  # one for each view
    has_rivals: bool
    means: Floats  # of each measure, over held-out rows
    spreads: Floats

    def score(self, x: Floats) -> Floats:
        """For each row, about the logarithm of its distance from the training material."""
        blocks = (x[start : start + _ROWS_AT_ONCE] for start in range(0, x.shape[0], _ROWS_AT_ONCE))
        views = map(self.views.apply, blocks)
        return self.join(
            np.hstack([_measures(self.neighbourhoods, one, self.has_rivals) for one in views])
        )

    def join(self, measures: Floats) -> Floats:
        """The score of each column of (measures, rows)."""
        standardised = (measures - self.means[:, None]) / self.spreads[:, None]
        # The measures are logarithms of squares, hence the half.
        return np.logaddexp.reduce(standardised) * np.median(self.spreads) / 2

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {
            "views": self.views.to_dict(),
            "neighbourhoods": [one.to_dict() for one in self.neighbourhoods],
            "has_rivals": self.has_rivals,
            "means": self.means.tolist(),
            "spreads": self.spreads.tolist(),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Novelty":
        """The inverse of `to_dict`."""
        return cls(
            views=Views.from_dict(saved["views"]),
            neighbourhoods=tuple(map(Neighbourhood.from_dict, saved["neighbourhoods"])),
            has_rivals=saved["has_rivals"],
            means=np.array(saved["means"]),
            spreads=np.array(saved["spreads"]),
        )


def learn_novelty(
    train: Dataset, splits: Sequence[Split], runner: Runner
) -> tuple[Novelty, Floats] | None:
    """The score, and its value for each split's held-out rows in turn. None without numbers."""
    has_rivals = len(train.target.classes) > 1
    parts = list(runner.map("Measuring distances", _learn_part, train, [None, *splits]))
    if any(part is None for part in parts):
        return None
    (views, neighbourhoods, _), *folds = filter(None, parts)
    measures = np.hstack([_measures(own, held_out, has_rivals) for _, own, held_out in folds])
    low, high = np.quantile(measures, [_CLIPPED_SHARE, 1 - _CLIPPED_SHARE], axis=1, keepdims=True)
    typical = measures.clip(low, high)
    spreads = typical.std(axis=1).clip(_LEAST_SPREAD)
    novelty = Novelty(views, neighbourhoods, has_rivals, typical.mean(axis=1), spreads)
    return novelty, novelty.join(measures)


def _learn_part(
    train: Dataset, split: Split | None
) -> tuple[Views, tuple[Neighbourhood, ...], list[Floats]] | None:
    """What a split's training rows give, with its held-out rows in their views."""
    rows = np.arange(len(train)) if split is None else split.train(len(train))
    classes = train.codes if train.target.classes else np.zeros(len(train), np.int64)
    rows = rows[_evenly_by_class(classes[rows], _MOST_LEARNT_FROM)]
    x, classes = train.x[rows], classes[rows]
    views = Views.of(train, x)
    if views is None:
        return None
    samples = rows if train.groups is None else train.groups[rows]
    kept = _evenly_by_class(classes, max(_MOST_REFERENCES, _FEWEST_A_CLASS * (classes.max() + 1)))
    learnt = tuple(Neighbourhood.learn(view, classes, samples, kept) for view in views.apply(x))
    return views, learnt, [] if split is None else views.apply(train.x[split.held_out])


def _measures(
    neighbourhoods: Sequence[Neighbourhood], views: Sequence[Floats], has_rivals: bool
) -> Floats:
    pairs = zip(neighbourhoods, views, strict=True)
    return np.array([row for own, view in pairs for row in own.measures(view, has_rivals)])


def _evenly_by_class(classes: Indices, most: int) -> Indices:
    """At most that many rows at random, sparing the small classes."""
    if len(classes) <= most:
        return np.arange(len(classes))
    shuffled = np.random.default_rng(0).permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    sizes = np.bincount(classes)
    place_in_class = np.arange(len(classes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return np.sort(by_class[np.argsort(place_in_class, kind="stable")[:most]])
