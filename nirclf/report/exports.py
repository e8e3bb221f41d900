"""The tables that --out writes, at full precision."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nirclf.report.blocks import spreadsheet_safe
from nirclf.report.document import Document
from nirclf.workflows.results import Evaluation, Run


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return spreadsheet_safe(value)
        return None if isinstance(value, float) and not math.isfinite(value) else value

    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(map(cell, row) for row in (header, *rows))
    return stream.getvalue()


def records_csv(records: Sequence[Document]) -> str:
    return to_csv(list(records[0]), [list(record.values()) for record in records])


def suffix(result: Evaluation, run: Run) -> str:
    return f"-{run.model.name}" if len(result.runs) > 1 else ""


def evaluation_tables(result: Evaluation, document: Document) -> dict[str, str]:
    tables = {
        f"{name}{suffix(result, run)}.csv": text
        for run, described in zip(result.runs, document["runs"], strict=True)
        for name, text in _run_tables(result, run, described)
    }
    if result.search:
        tables["leaderboard.csv"] = records_csv(document["leaderboard"])
    return tables


def _run_tables(result: Evaluation, run: Run, described: Document) -> Iterator[tuple[str, str]]:
    model = run.model
    if described["selection"]:
        yield "curve", records_csv(described["selection"]["curve"])
    if stability := described.get("stability"):
        yield "stability", to_csv(("column", "frequency"), stability["columns"].items())
        if stability["bands"]:
            yield "stability-bands", records_csv(stability["bands"])
    rows: list[tuple[Any, ...]] = []
    for number, member in enumerate(model.members, 1):
        for output, intercept, slopes in zip(
            model.outputs(member), member.intercepts, member.coefficients, strict=True
        ):
            rows.append((number, output, "(intercept)", intercept, None))
            names = member.preparation.names
            rows += [
                (number, output, names[j], slopes[j], slopes[j] * member.spreads[j])
                for j in slopes.nonzero()[0]
            ]
    yield "coefficients", to_csv(("member", "class", "column", "coefficient", "per_sd"), rows)
    if run.trace and run.trace.losses is not None:
        yield "loss", to_csv(("iteration", "loss"), enumerate(run.trace.losses))
    if not (run.scorecard and result.test):
        return

    outcome, test = run.scorecard.outcome, described["test"]
    flat: dict[str, float] = {}
    for name, value in test["metrics"].items():
        flat |= (
            {f"{name}_low": value[0], f"{name}_high": value[1]}
            if isinstance(value, tuple)
            else {name: value}
        )
    yield "metrics", to_csv(("metric", "value"), flat.items())
    said = [
        [model.classes[int(code)] for code in values] if model.classes else values.tolist()
        for values in (outcome.truth, outcome.predicted)
    ]
    header = ("id", "truth", "prediction", *(f"probability_{label}" for label in model.classes))
    ids = map(result.test.row_name, range(len(result.test)))
    yield (
        "test-predictions",
        to_csv(header, zip(ids, *said, *outcome.probabilities.tolist(), strict=True)),
    )
    if model.classes:
        counts = (
            (label, *row) for label, row in zip(model.classes, outcome.matrix.tolist(), strict=True)
        )
        yield (
            "confusion",
            to_csv(("truth", *(f"predicted {label}" for label in model.classes)), counts),
        )
        yield (
            "classes",
            records_csv([{"class": label, **row} for label, row in test["per_class"].items()]),
        )
        yield "calibration", records_csv(test["calibration"])
    if test.get("roc"):
        columns = test["roc"] | test["precision_recall"]
        yield "thresholds", to_csv(list(columns), zip(*columns.values(), strict=True))
