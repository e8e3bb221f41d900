"""Pictures of the data."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.model.domain import Domain
from nirclf.report.plots.canvas import Picture, scatter
from nirclf.report.plots.spectra import spectra_picture
from nirclf.report.screens.data import MAP_TITLES, by_class
from nirclf.support.arrays import Floats

if TYPE_CHECKING:
    from nirclf.workflows.explore import Inspection, Maps


def inspection_pictures(inspection: "Inspection") -> Iterator[Picture]:
    """The spectra, and the first two principal components."""
    train, space = inspection.study.train, inspection.study.checks.space
    if train.has_channels:
        yield spectra_picture(train, "Training")
    if space and len(space[0].loadings) > 1:
        yield Picture("pca", "PCA scores of the training rows", partial(_scores, train, space[0]))


def map_pictures(maps: "Maps") -> Iterator[Picture]:
    """Each t-SNE map."""
    for name, points in maps.points.items():
        draw = partial(
            _points, points, maps.y[: len(points)], maps.study.train.target, ("t-SNE 1", "t-SNE 2")
        )
        yield Picture(f"tsne-{name}", MAP_TITLES[name], draw)


def _points(points: Floats, y: Floats, target: Target, names: tuple[str, str], axes: Axes) -> None:
    scatter(axes, by_class(points, y, target))
    axes.set(xlabel=names[0], ylabel=names[1])


def _scores(train: Dataset, domain: Domain, axes: Axes) -> None:
    scores = np.nan_to_num(domain.standardised(train.x)) @ domain.loadings[:2].T
    first, second = (
        f"PC{k + 1} ({domain.variances[k] / len(domain.columns):.1%} of the variance)"
        for k in (0, 1)
    )
    _points(scores, train.y, train.target, (first, second), axes)
