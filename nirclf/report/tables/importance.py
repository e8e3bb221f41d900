"""Which columns matter to a model, whether it is linear, bends, or is an average."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nirclf.learners.bent.expanded import BentPredictor
from nirclf.model.member import Member
from nirclf.model.model import Model
from nirclf.support.arrays import Floats

_BANDS = 24  # each is then about as wide as a near-infrared absorption band


def importance(model: Model) -> pd.DataFrame | None:
    """Each input column's share of what moves the scores, in the columns' order."""
    shares = np.zeros(len(model.columns.names))
    for member in model.members:
        own = _by_input_column(member)
        shares += member.weight * own / (own.sum() or 1.0)
    if not shares.any():
        return None
    return pd.DataFrame({"column": model.columns.names, "share": shares / shares.sum()})


def by_band(model: Model, shares: pd.DataFrame) -> pd.DataFrame:
    """The same, largest first, with a long spectrum's channels joined into bands."""
    columns = model.columns
    is_spectrum = len(columns.channels) > 2 * _BANDS and (columns.axis or not columns.named)
    if is_spectrum and np.count_nonzero(shares["share"]) > _BANDS:
        labels, size = shares["column"].to_numpy(copy=True), -(-len(columns.channels) // _BANDS)
        for run in columns.runs:
            for band in np.array_split(run, -(-len(run) // size)):
                labels[band] = f"{columns.names[band[0]]} to {columns.names[band[-1]]}"
        shares = shares.assign(column=labels).groupby("column", as_index=False, sort=False).sum()
    return shares[shares["share"] > 0].sort_values("share", ascending=False, kind="stable")


def _by_input_column(member: Member) -> Floats:
    """How far one sd of each prepared column moves the scores, credited to its source."""
    preparation, predictor = member.preparation, member.predictor
    credit = np.zeros(len(preparation.columns.names))
    if member.linear:
        sizes = np.linalg.norm(member.linear.coefficients, axis=0) * member.spreads
    elif isinstance(predictor, BentPredictor):
        sizes = predictor.influence(member.spreads)
    else:
        return credit
    squares = sizes**2  # so that the levels of a text column add up to about its own sd
    sources = preparation.sources
    if not preparation.is_spectrum:  # share each component among the channels, by its loadings
        *earlier, last = preparation.treatments
        assert last.learnt is not None
        loadings, others = last.learnt[1:], slice(len(last.learnt) - 1, None)
        preparation = replace(preparation, treatments=tuple(earlier))
        channels = preparation.sources if earlier else preparation.columns.channels
        sources = np.r_[channels[: loadings.shape[1]], sources[others]]
        squares = np.r_[squares[: len(loadings)] @ loadings**2, squares[others]]
    for column in np.flatnonzero((sources < 0) & (squares > 0)):
        behind = preparation.needs(np.array([column]))  # the channels of a bin share it
        credit[behind] += squares[column] / len(behind) ** 2
    np.add.at(credit, sources[sources >= 0], squares[sources >= 0])
    return np.sqrt(credit)
