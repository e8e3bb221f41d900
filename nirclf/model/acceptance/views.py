"""The forms in which a row is compared with the training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.support.arrays import ROUNDING, TINY, Floats, Indices, dense
from nirclf.support.packing import pack, unpack

# Channels are averaged down to this many. Bands are still resolved, and the cost stays bounded.
_MOST_BINS = 128
_MOST_OTHERS = 500  # of more, an even sample gives nearly the same distances at far less cost
_SLOPE_GAP = 2  # bins between the two ends of a slope, which halves its noise


@dataclass(frozen=True)
class Views:
    """A spectrum as its shape and as its slope, and any other numbers on a common scale."""

    channels: Indices
    others: Indices
    centres: Floats  # of the other columns
    spreads: Floats

    @classmethod
    def of(cls, train: Dataset, x: Floats) -> "Views | None":
        """The views learnt from some rows `x` of a dataset; None if it has no numbers."""
        channels = train.columns.channels if train.is_spectral else np.arange(0)
        others = np.setdiff1d(train.columns.numeric, channels)
        others = others[:: 1 + len(others) // (_MOST_OTHERS + 1)]
        if not len(channels) + len(others):
            return None
        values = dense(x[:, others])
        known = ~np.isnan(values)
        values, counts = np.where(known, values, 0), known.sum(axis=0).clip(1)
        centres = values.sum(axis=0) / counts
        spreads = np.sqrt((known * (values - centres) ** 2).sum(axis=0) / counts)
        # A constant column says nothing of how large a change in it would be.
        is_constant = spreads <= ROUNDING * np.abs(centres)
        return cls(channels, others, centres, np.where(is_constant, np.inf, spreads))

    @property
    def columns(self) -> Indices:
        """The input columns that the views need."""
        return np.concatenate([self.channels, self.others])

    def apply(self, x: Floats) -> list[Floats]:
        """The rows in each view."""
        views = []
        if len(self.channels):
            spectra = _binned(bridged(_take(x, self.channels)))
            # The shape (SNV) is blind to scatter, and the slope sees narrow bands and the scale.
            shape = spectra - spectra.mean(axis=1, keepdims=True)
            shape /= np.sqrt(np.einsum("ij,ij->i", shape, shape))[:, None] + TINY
            views += [shape, spectra[:, _SLOPE_GAP:] - spectra[:, :-_SLOPE_GAP]]
        if len(self.others):
            scaled = (_take(x, self.others) - self.centres) / self.spreads
            views.append(np.nan_to_num(scaled, copy=False))  # a gap counts as the mean
        return views

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {name: pack(array) for name, array in vars(self).items()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Views":
        """The inverse of `to_dict`."""
        return cls(**{name: unpack(array) for name, array in saved.items()})


def _take(x: Floats, columns: Indices) -> Floats:
    is_one_run = (np.diff(columns) == 1).all()
    return dense(x[:, columns[0] : columns[-1] + 1] if is_one_run else x[:, columns])


def bridged(spectra: Floats) -> Floats:
    """With a straight line across each gap, which a column's mean would turn into a spike."""
    gappy = np.flatnonzero(np.isnan(spectra.sum(axis=1)))
    if len(gappy):
        spectra, places = spectra.copy(), np.arange(spectra.shape[1])
        for row in gappy:
            known = ~np.isnan(spectra[row])
            spectra[row] = (
                np.interp(places, places[known], spectra[row, known]) if known.any() else 0
            )
    return spectra


def _binned(spectra: Floats) -> Floats:
    channels = spectra.shape[1]
    if channels <= _MOST_BINS:
        return spectra
    edges = np.arange(_MOST_BINS + 1) * channels // _MOST_BINS
    bins = np.empty((_MOST_BINS, len(spectra)))
    for row, start, stop in zip(bins, edges[:-1], edges[1:], strict=True):
        np.sum(spectra[:, start:stop], axis=1, out=row)  # several times faster than reduceat
    return bins.T / np.diff(edges)
