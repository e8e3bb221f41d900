"""The document of `select-lambda`, `evaluate`, `search` and `score`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import pandas as pd

from nirclf import __version__
from nirclf.report.documents.data import data_document
from nirclf.report.documents.model import by_output, member_document, model_document
from nirclf.report.documents.strict import Document
from nirclf.report.tables.evaluation import EvaluationTables, RunTables
from nirclf.report.tables.held_out import HeldOutTables
from nirclf.report.tables.model import INTERCEPT, MemberTables
from nirclf.report.tables.scores import ScoreTables
from nirclf.report.tables.selection import SelectionTables
from nirclf.report.tables.trial import TrialTables
from nirclf.workflows.records import Evaluation, Run, SearchSummary

if TYPE_CHECKING:
    from nirclf.learners.glm.inference import Inference

_INFERENCE_KEYS = {
    "standard_error": "standard_errors",
    "z": "z",
    "t": "t",
    "p": "p",
    "odds_ratio": "odds_ratios",
}


def evaluation_document(tables: EvaluationTables) -> Document:
    """What those commands print with --json."""
    record = tables.record
    document: Document = {
        "data": data_document(record.train, record.test, record.left_out, record.foreign)
        | {"excluded": record.excluded},
        "runs": [_run(run, record) for run in tables.runs],
        "comparisons": [comparison._asdict() for comparison in record.comparisons],
        "gates": [
            {
                "run": one.run,
                "gate": str(one.gate),
                "value": one.value,
                "passed": one.passed,
                "subject": one.subject,
                "untested": one.untested,
            }
            for one in record.verdicts
        ],
    }
    if record.rival:
        document["against"] = {"test": _trial(RunTables(record.rival).trial)}
    if record.search:
        document |= {"leaderboard": tables.leaderboard, **_search(record.search, record)}
    return document | {
        "version": __version__,
        "command": record.spec.invocation.command_line,
        "settings": record.spec.invocation.settings,
        "notes": record.notes,
        "warnings": record.warnings,
    }


def _run(tables: RunTables, record: Evaluation) -> Document:
    run = tables.run
    document: Document = {"penalty": run.model.name, "selection": None}
    if tables.selection:
        document["selection"] = _selection(tables.selection, run.model.classes, record.scheme)
    if run.selection and (stability := run.selection.stability):
        document["stability"] = {
            "splits": stability.splits,
            "columns": stability.columns,
            "bands": [band._asdict() for band in stability.bands],
        }
    if record.is_about_curves:
        return document
    model = model_document(tables.model)
    if run.inference and tables.inference is not None:
        model |= _inference(tables.inference, run.inference)
    if run.trace:
        model["solver"] = asdict(run.trace)
    return document | {
        "model": model,
        "held_out": _held_out(tables.held_out) if tables.held_out else None,
        "test": _trial(tables.trial),
    }


def _held_out(tables: HeldOutTables) -> Document:
    return {"splits": tables.held_out.scheme, **tables.overall}


def _selection(tables: SelectionTables, classes: tuple[str, ...], scheme: str) -> Document:
    selection, by_rule = tables.selection, tables.selection.members.items()
    return {
        "measure": selection.curve.measure.name,
        "splits": scheme,
        "rule": selection.rule,
        tables.parameter: selection.member.tuning,
        **{f"{tables.parameter}_{rule}": member.tuning for rule, member in by_rule},
        **{f"model_{rule}": member_document(MemberTables(one, classes)) for rule, one in by_rule},
        "l1_ratio": selection.member.learner.l1_ratio,
        **selection.member.settings,
        "forms": tables.forms,
        "kkt": selection.kkt,
        "curve": tables.curve,
    }


def _inference(table: pd.DataFrame, inference: "Inference") -> Document:
    by_name = table.replace({"column": {INTERCEPT: "(Intercept)"}}).set_index("column")
    outputs = {str(name): own for name, own in by_name.groupby("class", sort=False)}
    document = {
        key: by_output({name: own[column].to_dict() for name, own in outputs.items()})
        for column, key in _INFERENCE_KEYS.items()
        if column in table
    }
    return document | {
        "deviance": inference.deviance,
        "null_deviance": inference.null_deviance,
        "aic": inference.aic,
        "residual_df": inference.residual_df,
    }


def _trial(tables: TrialTables | None) -> Document | None:
    if tables is None:
        return None
    document = _scores(tables.scores)
    if tables.sample_scores:
        document["samples"] = _scores(tables.sample_scores)
    if tables.wrong is not None:
        document.get("samples", document)["wrong"] = tables.wrong["id"].tolist()
    if tables.worst is not None:
        document["worst_residuals"] = tables.worst[["id", "truth", "prediction", "residual"]]
    if tables.materials is not None:
        document["unknown"] = tables.materials
    return document


def _scores(tables: ScoreTables) -> Document:
    if not tables.has_confusion:
        return {"metrics": tables.scorecard.metrics}
    matrix = tables.scorecard.outcome.matrix
    confusion: Document = {"labels": tables.labels, "matrix": matrix}
    if len(tables.labels) == 2:
        confusion |= dict(zip(("tn", "fp", "fn", "tp"), matrix.ravel(), strict=True))
    return {
        "confusion": confusion,
        "metrics": tables.scorecard.metrics,
        "per_class": tables.classes.set_index("class").to_dict("index"),
        "calibration": tables.calibration,
        "roc": _columns(tables.thresholds, "threshold", "fpr", "tpr"),
        "precision_recall": _columns(tables.thresholds, "threshold", "precision", "recall"),
    }


def _columns(table: pd.DataFrame | None, *names: str) -> Document | None:
    return None if table is None else {name: table[name] for name in names}


def _search(search: SearchSummary, record: Evaluation) -> Document:
    classes = record.runs[0].model.classes
    nested = _scores(ScoreTables(search.nested, classes)) if search.nested else None
    return {
        "baseline": _baseline(search.baseline, search.rmsecv) if search.baseline else None,
        "nested": {"folds": record.spec.search.nested, **nested} if nested else None,
    }


def _baseline(run: Run, rmsecv: float) -> Document:
    (pls,) = run.model.members
    return {
        "method": "PLS-DA" if run.model.classes else "PLS",
        "pretreat": str(pls.preparation.chain),
        "standardize": pls.standardize,
        "components": int(pls.tuning),
        "rmsecv": rmsecv,
        "test": _trial(RunTables(run).trial),
    }
