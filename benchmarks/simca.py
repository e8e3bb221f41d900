"""DD-SIMCA (Pomerantsev and Rodionova, 2014), the method that labs use to refuse a material."""

from typing import NamedTuple

import numpy as np
from scipy.signal import savgol_filter
from scipy.stats import chi2

CONFIDENCE = 0.95
MOST_DEGREES = 250  # of freedom, as in the authors' own toolbox
WINDOW = 15  # channels of the derivative


class Setting(NamedTuple):
    """A pre-treatment and a number of components."""

    has_derivative: bool
    components: int

    def __str__(self) -> str:
        return f"{'snv,sg1' if self.has_derivative else 'snv'} {self.components}"


SETTINGS = [Setting(slope, components) for slope in (False, True) for components in (2, 3, 6, 10)]


def distances(
    train: np.ndarray, labels: np.ndarray, new: np.ndarray, setting: Setting
) -> np.ndarray:
    """Each new row's least distance to a class, with 1 as the limit of acceptance."""
    train, new = (pretreated(x, setting) for x in (train, new))
    by_class = [
        to_class(train[labels == one], new, setting.components) for one in np.unique(labels)
    ]
    return np.min(by_class, axis=0)


def pretreated(x: np.ndarray, setting: Setting) -> np.ndarray:
    """SNV, and perhaps a first derivative."""
    x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    return savgol_filter(x, WINDOW, 2, deriv=1) if setting.has_derivative else x


def to_class(members: np.ndarray, new: np.ndarray, components: int) -> np.ndarray:
    """The sum of the score and orthogonal distances, each scaled by its moments, over its limit."""
    mean = members.mean(axis=0)
    _, lengths, directions = np.linalg.svd(members - mean, full_matrices=False)
    components = max(1, min(components, len(members) - 2))

    def score_and_orthogonal(x: np.ndarray) -> np.ndarray:
        scores = (x - mean) @ directions[:components].T
        outside = ((x - mean) ** 2).sum(axis=1) - (scores**2).sum(axis=1)
        return np.array([((scores / lengths[:components]) ** 2).sum(axis=1), outside])

    own = score_and_orthogonal(members)
    means = own.mean(axis=1)
    degrees = np.round(2 * means**2 / own.var(axis=1, ddof=1)).clip(1, MOST_DEGREES)
    return (degrees / means) @ score_and_orthogonal(new) / chi2.ppf(CONFIDENCE, degrees.sum())
