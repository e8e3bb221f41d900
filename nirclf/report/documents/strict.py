"""Documents that hold nothing but strict JSON's own types."""

import json
import math
from typing import Any

import numpy as np
import pandas as pd

Document = dict[str, Any]


def strict(value: Any) -> Any:
    """With lists for arrays and tuples, records for tables, and None for an undefined figure."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        return strict(value.tolist())
    if isinstance(value, pd.DataFrame):
        return strict(value.to_dict("records"))
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    return [strict(item) for item in value] if isinstance(value, list | tuple) else value


def to_json(document: Document) -> str:
    """A strict document, on one line."""
    return json.dumps(document, allow_nan=False) + "\n"
