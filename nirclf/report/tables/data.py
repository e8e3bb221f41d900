"""Tables of the data: its checks, its maps, and its rows by class."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nirclf.data.target import Target
from nirclf.report.text import figure
from nirclf.support.arrays import Flags, Floats

if TYPE_CHECKING:
    from nirclf.workflows.explore import Inspection, Maps


def checks_table(inspection: "Inspection") -> pd.DataFrame:
    """A row for each data check."""
    return pd.DataFrame(inspection.findings)


def map_tables(maps: "Maps") -> dict[str, pd.DataFrame]:
    """For each map, every row's place and label."""
    classes = maps.study.train.target.classes
    labels = [classes[int(y)] if classes and not np.isnan(y) else y for y in maps.y.tolist()]
    return {
        name: pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "label": labels[: len(points)]})
        for name, points in maps.points.items()
    }


def class_members(y: Floats, target: Target) -> dict[str, Flags]:
    """The rows of each class that has any; a measured target goes by thirds."""
    labels = list(target.classes)
    if not labels:
        low, high = np.nanquantile(y, [1 / 3, 2 / 3])
        labels = [f"up to {figure(low)}", "between", f"above {figure(high)}"]
        y = np.where(np.isnan(y), y, np.searchsorted([low, high], y))
    members = {label: y == code for code, label in enumerate(labels)} | {"(no label)": np.isnan(y)}
    return {label: rows for label, rows in members.items() if rows.any()}
