"""The two reasons why an unpenalised model may not exist: its rank, and separated classes."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from nirclf.errors import CertificationError, InputError
from nirclf.learners.glm.kernels.state import TINY
from nirclf.learners.glm.path import StandardizedProblem
from nirclf.support.arrays import Floats
from nirclf.support.phrases import count, listing

_ALIASED = 1e-6  # of a column's length; with less of its own, the Hessian keeps about four digits
_SATURATED = 5.0  # log-odds that a fit to separated classes is sure to pass
_MIN_MARGIN = 1e-5  # well above the linear programme's tolerance of 1e-7
_MIN_COEFFICIENT = 1e-6  # in the separating plane; a smaller one is that tolerance at work


def check_rank(standardized: StandardizedProblem, names: Sequence[str]) -> None:
    """Refuse columns that do not fix their coefficients, and name them."""
    z = standardized.problem.z[:-1]
    columns, rows = z.shape
    if columns >= rows:
        raise InputError(
            f"The unpenalised model is rank deficient: {count(columns, 'column')} for "
            f"{count(rows, 'row')}. Choose a few with --features, or use a penalty."
        )
    pivots = np.abs(np.diagonal(np.linalg.qr(z.T, mode="r")))
    aliased = np.flatnonzero(pivots <= _ALIASED * standardized.problem.norms[:-1]).tolist()
    if aliased:
        raise InputError(
            "The unpenalised model is rank deficient: constant, or a linear combination of the "
            f"columns before: {listing(names[j] for j in aliased)}. Use --drop, or a penalty."
        )


def check_separation(
    standardized: StandardizedProblem, names: Sequence[str], scores: Floats | None
) -> None:
    """Refuse classes that a plane parts. A fit's `scores`, if modest, spare the search."""
    if scores is not None and np.abs(scores).max() < _SATURATED:
        return
    if culprits := _separating_columns(standardized, names):
        raise InputError(
            f"The classes are separated by {listing(culprits)}, "
            "so no finite unpenalised fit exists. Use --penalty l2, or leave such columns out."
        )


def check_free_columns(standardized: StandardizedProblem, names: Sequence[str]) -> None:
    """Refuse a model's unpenalised columns, given alone, if they part the classes."""
    with suppress(CertificationError):  # a quick fit that stays modest spares the search
        path = standardized.fit(np.zeros(1))
        if (
            np.abs(path.scores(standardized.x[standardized.rows][:, path.columns])).max()
            < _SATURATED
        ):
            return
    if culprits := _separating_columns(standardized, names):
        raise InputError(
            f"The classes are separated by {listing(culprits)}, so no finite fit leaves that "
            "unpenalised. Take it off --unpenalized."
        )


def _separating_columns(standardized: StandardizedProblem, names: Sequence[str]) -> list[str]:
    indicators = standardized.family.class_indicators(standardized.problem.y)
    if not len(indicators):
        return []
    z = standardized.problem.z
    z = z / z.std(axis=1, keepdims=True).clip(TINY)
    z[-1] = 1.0
    plane = _separating_plane(z, indicators)
    if plane is None:
        return []
    culprits = [j for j in range(len(names)) if _separates(z[j], indicators)]
    if not culprits:
        culprits = np.flatnonzero(np.abs(plane).max(axis=0)[:-1] > _MIN_COEFFICIENT).tolist()
    return [names[j] for j in culprits]


def _separating_plane(z: Floats, indicators: Floats) -> Floats | None:
    """Coefficients that put no row on a wrong side, by Konis's linear programme, if any exist."""
    from scipy import optimize, sparse

    # One margin for each row and rival class; the first class is the reference.
    rivals, rows = np.nonzero(indicators == 0)
    signs = indicators[1:, rows] - (np.arange(1, len(indicators))[:, None] == rivals)
    margins = sparse.hstack([sparse.csr_array(z.T[rows] * sign[:, None]) for sign in signs])
    found = optimize.linprog(-margins.sum(axis=0), -margins, np.zeros(len(rows)), bounds=(-1, 1))
    if found.success and -found.fun > _MIN_MARGIN:
        return found.x.reshape(-1, len(z))
    return None


def _separates(values: Floats, indicators: Floats) -> bool:
    """Whether this one column parts some class from the rest."""
    sides = [(values[in_class > 0], values[in_class == 0]) for in_class in indicators]
    return any(own.min() >= rest.max() or own.max() <= rest.min() for own, rest in sides)
