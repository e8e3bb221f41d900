"""How often the splits select each column, and each band of adjacent channels."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from nirclf.prepare.preparation import Preparation
from nirclf.validate.folds import Fold

_BAND_FLOOR = 0.02  # a channel picked less often than this does not widen a band
_BRIDGED = 2  # channels between two picked ones that do not end a band


class Band(NamedTuple):
    first: str
    last: str
    channels: int
    frequency: float  # the share of splits that select any of them


@dataclass(frozen=True)
class Stability:
    splits: int
    columns: dict[str, float]  # most often selected first
    bands: list[Band]


def keep_support(fold: Fold) -> tuple[list[str], Any]:
    """By name, since the splits may have met different levels of a text column."""
    names = fold.posed.preparation.names
    return [names[j] for j in fold.path.columns], np.packbits(fold.path.support(), axis=1)


def stability(
    index: int, supports: list[Any], preparation: Preparation, has_bands: bool
) -> Stability:
    selections = [
        {names[j] for j in np.flatnonzero(np.unpackbits(packed[index]))}
        for names, packed in supports
    ]
    counts = Counter(name for selection in selections for name in selection)
    shares = {name: counts[name] / len(supports) for name in preparation.names if name in counts}
    bands = []
    for run in preparation.channel_names if has_bands else ():
        picked = [at for at, name in enumerate(run) if shares.get(name, 0) >= _BAND_FLOOR]
        stretch = np.cumsum(np.diff(picked, prepend=-np.inf) > 1 + _BRIDGED).tolist()
        for _, members in groupby(zip(stretch, picked, strict=True), key=lambda pair: pair[0]):
            places = [at for _, at in members]
            band = run[places[0] : places[-1] + 1]
            hits = sum(not selection.isdisjoint(band) for selection in selections)
            bands.append(Band(band[0], band[-1], len(band), hits / len(supports)))
    by_share = dict(sorted(shares.items(), key=lambda item: -item[1]))
    return Stability(len(supports), by_share, sorted(bands, key=lambda band: -band.frequency))
