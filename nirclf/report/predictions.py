"""Predictions as CSV or JSON, a batch at a time."""

import csv
import json
from typing import IO, Any

import numpy as np

from nirclf.model.model import Model
from nirclf.report.blocks import printable, spreadsheet_safe
from nirclf.workflows.saved import BANDS, Batch, Predictions


def _columns(
    model: Model, batch: Batch, labels: list[str], flags: list[Any]
) -> dict[str, list[Any]]:
    def pick(choices: Any, codes: Any) -> list[Any]:
        if codes is None:
            return [None] * len(batch.ids)
        return list(np.array(choices, object)[codes.astype(np.int64)].tolist())

    columns = {
        "id": batch.ids,
        "prediction": pick(labels, batch.decided) if labels else batch.decided.tolist(),
        "probability": pick((), None),
        "band": pick(BANDS, batch.bands),
        "outlier": pick(flags, batch.outliers),
    }
    if len(labels) == 2:
        columns["probability"] = batch.responses[1].tolist()
    elif labels:
        columns["probability"] = batch.responses.max(axis=0).tolist()
        named = zip(model.classes, batch.responses.tolist(), strict=True)
        columns |= {f"probability_{label}": shares for label, shares in named}
    return columns


def _cell(text: str) -> str:
    return text if text.isalnum() else spreadsheet_safe(printable(text))


def write_csv(predictions: Predictions, stream: IO[str]) -> None:
    model, writer = predictions.model, csv.writer(stream, lineterminator="\n")
    for index, batch in enumerate(predictions.batches()):
        batch = batch._replace(ids=list(map(_cell, batch.ids)))
        columns = _columns(model, batch, list(map(_cell, model.classes)), ["false", "true"])
        if index == 0:
            writer.writerow(map(_cell, columns))
        writer.writerows(zip(*columns.values(), strict=True))


def write_json(predictions: Predictions, stream: IO[str]) -> None:
    model = predictions.model
    stream.write('{"rows": [')
    for index, batch in enumerate(predictions.batches()):
        columns = _columns(model, batch, list(model.classes), [False, True])
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        stream.write(", " * bool(index) + json.dumps(rows, allow_nan=False)[1:-1])
    stream.write(f'], "warnings": {json.dumps(predictions.warnings)}}}\n')
