"""How often the splits select each column, and each band of adjacent channels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nirclf.validate.folds import Fold, PreparedFit

_BAND_FLOOR = 0.02  # a channel picked less often than this does not widen a band
_BRIDGED = 2  # channels between two picked ones that do not end a band


class Band(NamedTuple):
    """Adjacent channels, among which the splits pick one or another."""

    first: str
    last: str
    channels: int
    frequency: float  # the share of splits that select any of them


@dataclass(frozen=True)
class Stability:
    """The share of splits that select each column and each band, the most frequent first."""

    splits: int
    columns: dict[str, float]
    bands: list[Band]


def keep_support(fold: Fold) -> tuple[list[str], Any]:
    """Which columns each model keeps; by name, since splits may meet different levels."""
    names = fold.fit.preparation.names
    return [names[j] for j in fold.path.columns], np.packbits(fold.path.support(), axis=1)


def stability(index: int, supports: list[Any], fit: PreparedFit) -> Stability:
    """Count the columns of one model of the path, from what `keep_support` kept of each split."""
    selections = [
        {names[j] for j in np.flatnonzero(np.unpackbits(packed[index]))}
        for names, packed in supports
    ]
    counts = Counter(name for selection in selections for name in selection)
    preparation, splits = fit.preparation, len(supports)
    frequencies = {name: counts[name] / splits for name in preparation.names if name in counts}
    bands = []
    if fit.source.data.has_channels and preparation.is_spectrum:
        for run in preparation.channel_names:
            for band in _bands_of(run, frequencies):
                hits = sum(not selection.isdisjoint(band) for selection in selections)
                bands.append(Band(band[0], band[-1], len(band), hits / splits))
    return Stability(
        splits,
        dict(sorted(frequencies.items(), key=lambda item: -item[1])),
        sorted(bands, key=lambda band: -band.frequency),
    )


def _bands_of(run: Sequence[str], frequencies: dict[str, float]) -> Iterator[Sequence[str]]:
    picked = np.flatnonzero([frequencies.get(name, 0) >= _BAND_FLOOR for name in run])
    breaks = 1 + np.flatnonzero(np.diff(picked) > 1 + _BRIDGED)
    for places in np.split(picked, breaks):
        if len(places):
            yield run[places[0] : places[-1] + 1]
