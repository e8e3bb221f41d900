"""How the training spectra vary, which is what a transfer to another instrument must preserve."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.support.arrays import ROUNDING, Floats
from nirclf.support.packing import pack, unpack

_MOST_COMPONENTS = 40  # a calibration can lean on directions of very little variance
_MOST_CELLS = 200_000  # bounds the saved model of very long spectra
_MOST_ROWS = 200  # five for each component; more would slow every fit for little


@dataclass(frozen=True)
class Spread:
    """A covariance of the channels, as loadings' @ loadings + noise * identity; and class means."""

    loadings: Floats  # (components, channels), each scaled by its sd
    noise: float  # the variance left in each channel
    class_means: Floats  # (classes, channels)

    @classmethod
    def of(cls, train: Dataset) -> "Spread | None":
        """None unless the rows are whole spectra."""
        channels = train.columns.channels
        if not train.has_channels or np.isin(train.columns_with_gaps, channels).any():
            return None
        rows = np.random.default_rng(0).permutation(len(train))[:_MOST_ROWS]
        centred = train.x[rows][:, channels]
        centred = (centred - centred.mean(axis=0)) / np.sqrt(len(rows))
        variances, vectors = np.linalg.eigh(centred @ centred.T)
        kept = max(1, min(_MOST_COMPONENTS, _MOST_CELLS // len(channels)))
        left = max(variances[:-kept].sum(), ROUNDING * variances[-1])
        members = train.codes == np.arange(len(train.target.classes))[:, None]
        class_means = (members / members.sum(axis=1, keepdims=True).clip(1)) @ train.x
        return cls(
            loadings=_single(vectors[:, -kept:].T @ centred),
            noise=float(left / len(channels)),
            class_means=class_means[:, channels],
        )

    def to_dict(self) -> dict[str, Any]:
        """Its saved form."""
        return {
            "loadings": pack(self.loadings.astype(np.float32)),
            "noise": self.noise,
            "class_means": pack(self.class_means),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Spread":
        """The inverse of `to_dict`."""
        loadings = unpack(saved["loadings"]).astype(np.float64)
        return cls(loadings, float(saved["noise"]), unpack(saved["class_means"]))


def _single(values: Floats) -> Floats:
    """As they will be saved, so that a model behaves alike before and after."""
    limit = np.finfo(np.float32).max
    return values.clip(-limit, limit).astype(np.float32).astype(np.float64)
