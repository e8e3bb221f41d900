"""The documents of `inspect` and `tsne`, and the part of every document that describes the data."""

from typing import TYPE_CHECKING

import pandas as pd

from nirclf.data.dataset import Dataset
from nirclf.report.documents.strict import Document

if TYPE_CHECKING:
    from nirclf.workflows.explore import Inspection, Maps


def data_document(
    train: Dataset | None,
    test: Dataset | None,
    left_out: dict[str, str],
    foreign: Dataset | None = None,
) -> Document:
    """The sizes of each side, and what the columns and labels are."""
    either = train or test or foreign
    assert either is not None
    axis = either.columns.axis
    return {
        "train": _side(train),
        "test": _side(test),
        "foreign": _side(foreign),
        "features": len(either.columns.names),
        "target": either.target.name,
        "positive": either.target.positive,
        "cut": either.target.cut,
        "wavelength_range": None if axis is None else [axis.positions[0], axis.positions[-1]],
        "left_out": left_out,
    }


def _side(rows: Dataset | None) -> Document | None:
    return {"rows": len(rows), "classes": rows.class_counts()} if rows else None


def inspection_document(inspection: "Inspection", checks: pd.DataFrame) -> Document:
    """What `inspect --json` prints."""
    study = inspection.study
    components, inflation = study.checks.collinearity_figures
    return {
        "data": data_document(study.train, study.test, study.left_out),
        "checks": checks,
        "collinearity": {"components_99": components, "vif": inflation or None},
        "warnings": inspection.warnings,
    }


def maps_document(maps: "Maps", tables: dict[str, pd.DataFrame]) -> Document:
    """What `tsne --json` prints."""
    study = maps.study
    return {
        "data": data_document(study.train, study.test, study.left_out),
        "embeddings": {name: table[["x", "y"]].to_numpy() for name, table in tables.items()},
        "labels": {name: table["label"] for name, table in tables.items()},
        "notes": maps.notes,
        "warnings": study.warnings,
    }
