"""Names for the array types in use, and two numerical guards."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

# A relative difference below this is the rounding of double precision, not information.
ROUNDING = 1e-12
# Added to a divisor that may be zero; it is too small to change any other.
TINY = 1e-300
