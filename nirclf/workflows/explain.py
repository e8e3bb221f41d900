"""`explain`."""

from dataclasses import dataclass

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.model.model import Model
from nirclf.model.prediction import Prediction
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.read.features import encode
from nirclf.read.files import read_sides
from nirclf.read.table import Table
from nirclf.support.arrays import Floats, dense
from nirclf.support.phrases import count
from nirclf.workflows.saved import open_model, rows_to_read


@dataclass(frozen=True)
class ExplainedRow:
    """One row on its way through a model."""

    prediction: Prediction
    values: list[Floats]  # for each member, the row's prepared columns
    scores: list[Floats]  # and its outputs


@dataclass(frozen=True)
class Explanation:
    """A model, with any rows to draw it over and any one row to follow through it."""

    spec: Specification
    model: Model
    rows: Dataset | None = None
    row: ExplainedRow | None = None


def explain(spec: Specification, runner: Runner) -> Explanation:
    """Open a saved model, and follow the row that is asked for."""
    model, number = open_model(spec), spec.output.row
    if not (spec.data.data or spec.data.demo):
        return Explanation(spec, model)
    pair = read_sides(*rows_to_read(spec.data, model))
    side = pair.test or pair.train
    label = None if number or _has_other_subfolders(side.features, model) else model.target.name
    rows = model.read(side, label=label, id_name=spec.data.id)
    if not number:
        return Explanation(spec, model, rows)
    if number > len(rows):
        raise InputError(f"--row {number} is beyond the {count(len(rows), 'row')} of the data.")
    one = rows.take(np.array([number - 1]))
    x, members = model.adapted(one.x), model.for_rows(one).members
    row = ExplainedRow(
        prediction=model.judge(one),
        values=[dense(member.prepared(x))[0] for member in members],
        scores=[member.scores(x)[:, 0] for member in members],
    )
    return Explanation(spec, model, rows, row)


def _has_other_subfolders(table: Table, model: Model) -> bool:
    """Whether the files lie in subfolders that are named after batches, say, and not classes."""
    if not table.subfolders:
        return False
    names = table.text(table.names.index(table.subfolders[0]))
    return bool((encode(names, model.target.classes + model.target.rest) < 0).any())
