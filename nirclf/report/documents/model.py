"""A model as JSON, and the document of `explain`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nirclf.report.documents.strict import Document
from nirclf.report.screens.model import equation
from nirclf.report.tables.model import MemberTables, ModelTables
from nirclf.support.arrays import Floats
from nirclf.workflows.explain import ExplainedRow


def by_output(values: Mapping[str, Any]) -> Any:
    """A lone output's value stands by itself; several are keyed by their names."""
    return next(iter(values.values())) if len(values) == 1 else dict(values)


def _by_column(terms: Mapping[str, pd.DataFrame], figure: str) -> Any:
    return by_output(
        {
            output: dict(zip(own["column"].tolist(), own[figure].tolist(), strict=True))
            for output, own in terms.items()
        }
    )


def member_document(tables: MemberTables) -> Document:
    """One pipeline."""
    member = tables.member
    document = {
        member.learner.parameter: member.tuning,
        "l1_ratio": member.learner.l1_ratio,
        **member.settings,
        "pretreat": str(member.preparation.chain),
        "standardize": member.standardize,
    }
    if member.linear:
        document["intercept"] = by_output(tables.intercepts)
        document["coefficients"] = _by_column(tables.terms, "coefficient")
    return document | {"nonzero": len(member.kept), "kkt": member.kkt}


def model_document(
    tables: ModelTables, describe: Callable[[MemberTables], Document] = member_document
) -> Document:
    """A single pipeline, or an average with its `members`."""
    model = tables.model
    if tables.only_member:
        document = describe(tables.only_member)
    else:
        document = {
            "members": [
                {"penalty": one.member.learner.name, "weight": one.member.weight, **describe(one)}
                for one in tables.members
            ],
            "sharpness": model.sharpness,
            "nonzero": len(model.needs),
            "kkt": np.fmax.reduce([member.kkt for member in model.members], initial=np.nan),
        }
    threshold = model.threshold if len(model.classes) == 2 else None
    return document | {
        "reads": tables.reads,
        "threshold": threshold,
        "confidence": model.confidence,
    }


def explanation_document(tables: ModelTables, row: ExplainedRow | None) -> Document:
    """What `explain --json` prints."""
    document: Document = {
        "classes": tables.model.classes,
        "model": model_document(tables, _explained_member),
        "importance": tables.importance,
        "boundary_score": tables.boundary_score,
        "provenance": tables.model.provenance,
        "warnings": [],
    }
    return document | {"row": _row(tables, row)} if row else document


def _explained_member(tables: MemberTables) -> Document:
    document = member_document(tables)
    if tables.pieces is not None:
        document["pieces"] = tables.pieces
    if tables.member.linear:
        document["standardized"] = _by_column(tables.terms, "per_sd")
        document["equation"] = by_output({name: equation(tables, name) for name in tables.outputs})
        if tables.classes:
            document["odds_ratios"] = _by_column(tables.terms, "odds_ratio")
            document["odds_ratios_per_sd"] = _by_column(tables.terms, "odds_ratio_per_sd")
    return document


def _row(tables: ModelTables, row: ExplainedRow) -> Document:
    model, prediction = tables.model, row.prediction
    sums = list(map(_row_in_member, tables.members, row.values, row.scores))
    probabilities = dict(zip(model.classes, prediction.probabilities[:, 0], strict=True))
    if not model.members:  # a one-class model has only a distance
        probabilities = {}
    answer = prediction.labels[0].item()
    return {
        "id": prediction.ids[0],
        **(sums[0] if tables.only_member else {"members": sums}),
        "probability": probabilities.get(model.target.positive or answer),
        "probabilities": probabilities,
        "prediction": answer,
        **{name: cells[0] for name, cells in prediction.trust_columns().items()},
    }


def _row_in_member(tables: MemberTables, values: Floats, scores: Floats) -> Document:
    member = tables.member
    document: Document = {"values": {member.preparation.names[j]: values[j] for j in member.kept}}
    if member.linear:
        document["terms"] = _by_column(tables.row_terms(values), "term")
        document["intercept"] = by_output(tables.intercepts)
    return document | {"score": by_output(dict(zip(tables.outputs, scores, strict=True)))}
