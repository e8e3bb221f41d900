"""Large arrays in JSON, as base64: a third of the size of decimals, and far quicker to read."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray


def pack(array: NDArray[Any]) -> dict[str, Any]:
    """The array's type, shape and little-endian bytes, row by row."""
    little = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    data = base64.b64encode(little.tobytes()).decode()
    return {"type": little.dtype.name, "shape": list(array.shape), "base64": data}


def unpack(saved: dict[str, Any]) -> NDArray[Any]:
    """The array that `pack` was given."""
    kind = np.dtype(saved["type"]).newbyteorder("<")
    return np.frombuffer(base64.b64decode(saved["base64"]), kind).reshape(saved["shape"])
