"""Names for the array types in use, and two numerical guards."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nirclf.support.capacity import require_room

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

# A relative difference below this is the rounding of double precision, not information.
ROUNDING = 1e-12
# Added to a divisor that may be zero; it is too small to change any other.
TINY = 1e-300
SPARSE_SHARE = 0.1  # of the cells filled, up to which skipping the zeros pays
MOST_SPARSE_COLUMNS = 2_000_000  # each has a name, and a place in every path
_FEWEST_SPARSE_CELLS = 5_000_000  # 40 MB in full
_WORKING_COPIES = 2  # of a matrix that is filled in


def is_sparse(x: object) -> bool:
    """Whether this is one of SciPy's sparse matrices, found out without loading SciPy."""
    return hasattr(x, "tocsc")


def stays_sparse(x: Any) -> bool:
    """Whether a table is a sparse matrix that is too large and too empty to fill in."""
    cells = x.shape[0] * x.shape[1]
    return is_sparse(x) and cells > _FEWEST_SPARSE_CELLS and x.nnz <= SPARSE_SHARE * cells


def dense(x: Any) -> Floats:
    """The matrix as a NumPy array."""
    if not is_sparse(x):
        return x
    cure = "Only the penalties l1, l2 and enet, with no other step, keep it sparse."
    require_room(_WORKING_COPIES * x.shape[0] * x.shape[1], "The table with its zeros", cure)
    return x.toarray()
