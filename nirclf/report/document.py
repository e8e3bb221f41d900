"""Results as JSON. The keys are a contract, described in docs/formats.md."""

import json
import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from nirclf import __version__
from nirclf.data.dataset import Dataset
from nirclf.model.model import Member, Model
from nirclf.options.resolve import as_plain, command_line
from nirclf.report.blocks import odds_ratio
from nirclf.report.coefficients import boundary_score, equation
from nirclf.support.arrays import Floats

if TYPE_CHECKING:
    from nirclf.learners.glm.inference import Inference
    from nirclf.select.choose import Selection
    from nirclf.validate.scorecard import Scorecard
    from nirclf.workflows.explore import Inspection, Maps
    from nirclf.workflows.results import Evaluation, Run, SearchSummary
    from nirclf.workflows.saved import Explanation

Document = dict[str, Any]


def to_json(document: Document) -> str:
    return json.dumps(_strict(document), allow_nan=False) + "\n"


def _strict(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return _strict(value.tolist())
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    return [_strict(item) for item in value] if isinstance(value, list | tuple) else value


def _data(train: Dataset | None, test: Dataset | None, left_out: dict[str, str]) -> Document:
    first = train or test
    assert first is not None
    waves = first.columns.wavelengths
    return {
        "train": train and {"rows": len(train), "classes": train.class_counts()},
        "test": test and {"rows": len(test), "classes": test.class_counts()},
        "features": len(first.columns.names),
        "target": first.target.name,
        "positive": first.target.positive,
        "cut": first.target.cut,
        "wavelength_range": None if waves is None else [waves[0], waves[-1]],
        "left_out": left_out,
    }


def inspection_document(inspection: "Inspection") -> Document:
    study = inspection.study
    components, inflation = study.checks.collinearity_figures
    return {
        "data": _data(study.train, study.test, study.left_out),
        "checks": [finding._asdict() for finding in inspection.findings],
        "collinearity": {"components_99": components, "vif": inflation or None},
        "warnings": inspection.warnings,
    }


def maps_document(maps: "Maps") -> Document:
    study, classes = maps.study, maps.study.train.target.classes
    labels = [classes[int(y)] if classes and y == y else y for y in maps.y.tolist()]
    return {
        "data": _data(study.train, study.test, study.left_out),
        "embeddings": maps.points,
        "labels": {name: labels[: len(points)] for name, points in maps.points.items()},
        "notes": study.notes,
        "warnings": study.warnings,
    }


def evaluation_document(result: "Evaluation") -> Document:
    document = {
        "data": _data(result.train, result.test, result.left_out),
        "runs": [_run(run, result) for run in result.runs],
        "comparisons": [comparison._asdict() for comparison in result.comparisons],
        "gates": [
            {"run": one.run, "gate": str(one.gate), "value": one.value, "passed": one.passed}
            for one in result.verdicts
        ],
    }
    if result.search:
        document |= _search(result.search, result)
    return document | {
        "version": __version__,
        "command": command_line(result.command, result.settings),
        "settings": as_plain(result.settings),
        "notes": result.notes,
        "warnings": result.warnings,
    }


def _run(run: "Run", result: "Evaluation") -> Document:
    model = run.model
    document: Document = {
        "penalty": model.name,
        "selection": run.selection and _selection(run.selection, model, result.scheme),
    }
    if run.selection and run.selection.stability:
        stability = run.selection.stability
        document["stability"] = asdict(stability) | {
            "bands": [band._asdict() for band in stability.bands]
        }
    if result.command == "select-lambda":
        return document
    document["model"] = _model(model)
    if run.inference:
        document["model"] |= _inference(model, run.inference)
    if run.trace:
        document["model"]["solver"] = asdict(run.trace)
    return document | {"test": run.scorecard and _test(model, run.scorecard)}


def _selection(selection: "Selection", model: Model, scheme: str) -> Document:
    curve = selection.curve
    points = zip(
        curve.lambdas, curve.train, curve.validation, curve.se, selection.nonzero, strict=True
    )
    return {
        "measure": curve.measure.name,
        "splits": scheme,
        "rule": selection.rule,
        "lambda": selection.member.lambda_,
        **{f"lambda_{rule}": member.lambda_ for rule, member in selection.members.items()},
        **{f"model_{rule}": _member(model, member) for rule, member in selection.members.items()},
        "kkt": selection.kkt,
        "curve": [
            dict(zip(("lambda", "train", "validation", "se", "nonzero"), point, strict=True))
            for point in points
        ],
    }


def _by_output(model: Model, member: Member, values: list[Any]) -> Any:
    outputs = model.outputs(member)
    return values[0] if len(outputs) == 1 else dict(zip(outputs, values, strict=True))


def _by_column(model: Model, member: Member, values: Floats) -> Any:
    """Of the columns whose coefficient is not zero."""
    names, pairs = member.preparation.names, zip(values.tolist(), member.coefficients, strict=True)
    return _by_output(
        model, member, [{names[j]: row[j] for j in np.flatnonzero(b).tolist()} for row, b in pairs]
    )


def _member(model: Model, member: Member) -> Document:
    return {
        "lambda": member.lambda_,
        "l1_ratio": member.l1_ratio,
        "pretreat": member.pretreat,
        "standardize": member.standardize,
        "intercept": _by_output(model, member, member.intercepts.tolist()),
        "coefficients": _by_column(model, member, member.coefficients),
        "nonzero": len(member.kept),
        "kkt": member.kkt,
    }


def _model(model: Model, describe: Any = _member) -> Document:
    threshold = {"threshold": model.threshold if len(model.classes) == 2 else None}
    if len(model.members) == 1:
        return {**describe(model, model.members[0]), **threshold}
    members = [
        {"penalty": one.penalty, "weight": one.weight, **describe(model, one)}
        for one in model.members
    ]
    worst = np.fmax.reduce([member.kkt for member in model.members])
    return {"members": members, "nonzero": len(model.needs), "kkt": worst, **threshold}


def _inference(model: Model, inference: "Inference") -> Document:
    member = model.members[0]
    names = ("(Intercept)", *member.preparation.names)
    tables = {
        "standard_errors": inference.standard_errors,
        "z" if model.classes else "t": inference.statistics,
        "p": inference.p_values,
    }
    if model.classes:
        tables["odds_ratios"] = np.vectorize(odds_ratio)(inference.estimates)
    return {
        **{
            key: _by_output(model, member, [dict(zip(names, row, strict=True)) for row in table])
            for key, table in tables.items()
        },
        **{
            key: getattr(inference, key)
            for key in ("deviance", "null_deviance", "aic", "residual_df")
        },
    }


def _test(model: Model, scorecard: "Scorecard") -> Document:
    outcome, sweep = scorecard.outcome, scorecard.sweep
    if not model.classes:
        return {"metrics": scorecard.metrics}
    confusion: Document = {"labels": model.classes, "matrix": outcome.matrix}
    if len(model.classes) == 2:
        confusion |= dict(zip(("tn", "fp", "fn", "tp"), outcome.matrix.ravel(), strict=True))
    return {
        "confusion": confusion,
        "metrics": scorecard.metrics,
        "per_class": {
            label: {
                "rows": outcome.matrix[k].sum(),
                **{name: values[k] for name, values in outcome.by_class.items()},
            }
            for k, label in enumerate(model.classes)
        },
        "calibration": [row._asdict() for row in scorecard.calibration],
        "roc": sweep and {"threshold": sweep.thresholds, "fpr": sweep.fallout, "tpr": sweep.recall},
        "precision_recall": sweep
        and {"threshold": sweep.thresholds, "precision": sweep.precision, "recall": sweep.recall},
    }


def _search(search: "SearchSummary", result: "Evaluation") -> Document:
    used, baseline = len(result.runs[0].model.members), search.baseline
    pls = baseline.model.members[0]
    return {
        "leaderboard": [
            {
                "rank": rank,
                "pretreat": str(one.chain),
                "penalty": one.recipe.penalty,
                "standardize": one.recipe.standardize,
                "lambda": one.lambda_,
                "measure": one.curve.measure.name,
                "validation": one.validation,
                "se": one.se,
                "in_model": rank <= used,
                "command": f"{search.command} {one.options}",
            }
            for rank, one in enumerate(search.ranked, 1)
        ],
        "baseline": {
            "method": "PLS-DA" if baseline.model.classes else "PLS",
            "pretreat": pls.pretreat,
            "standardize": pls.standardize,
            "components": round(1 / pls.lambda_),
            "rmsecv": search.rmsecv,
            "test": baseline.scorecard and _test(baseline.model, baseline.scorecard),
        },
        "nested": search.nested
        and {"folds": result.settings.nested, **_test(baseline.model, search.nested)},
    }


def explanation_document(explanation: "Explanation") -> Document:
    model, row = explanation.model, explanation.row

    def describe(model: Model, member: Member) -> Document:
        standardised = member.coefficients * member.spreads
        described = _member(model, member) | {
            "standardized": _by_column(model, member, standardised),
            "equation": _by_output(
                model, member, [equation(member, k) for k in range(len(member.intercepts))]
            ),
        }
        if model.classes:
            for key, values in (
                ("odds_ratios", member.coefficients),
                ("odds_ratios_per_sd", standardised),
            ):
                described[key] = _by_column(model, member, np.vectorize(odds_ratio)(values))
        return described

    is_linear = len(model.classes) == 2 and len(model.members) == 1
    document: Document = {
        "classes": model.classes,
        "model": _model(model, describe),
        "boundary_score": boundary_score(model) if is_linear else None,
        "provenance": model.provenance,
        "warnings": [],
    }
    if not row:
        return document
    parts = [
        {
            "values": {member.preparation.names[j]: values[j] for j in member.kept},
            "terms": _by_column(model, member, member.coefficients * values),
            "intercept": _by_output(model, member, member.intercepts.tolist()),
            "score": _by_output(model, member, scores.tolist()),
        }
        for member, values, scores in zip(model.members, row.values, row.scores, strict=True)
    ]
    shares = dict(zip(model.classes, row.responses, strict=False))
    prediction = model.classes[int(row.decided)] if model.classes else row.decided
    return document | {
        "row": {
            "id": row.name,
            **(parts[0] if len(parts) == 1 else {"members": parts}),
            "probability": shares.get(model.target.positive or str(prediction)),
            "probabilities": shares,
            "prediction": prediction,
        }
    }
