"""`score`."""

import numpy as np

from nirclf.errors import InputError
from nirclf.model.memory import recognise
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.read.files import check_labels_order, read_sides, with_labels
from nirclf.support.phrases import count, listing, quote
from nirclf.validate.gates import check_gates
from nirclf.workflows.grouping import group_new_rows
from nirclf.workflows.records import Evaluation, Run
from nirclf.workflows.saved import group_column, open_model, rows_to_read
from nirclf.workflows.testing import Trial


def score(spec: Specification, runner: Runner) -> Evaluation:
    """Score a saved model on labelled rows."""
    model = open_model(spec)
    check_gates(spec.output.require, len(model.classes))
    source, hints = rows_to_read(spec.data, model)
    check_labels_order(source, spec.data.labels)
    pair = read_sides(source, hints)
    table = with_labels(pair.test or pair.train, spec.data.labels, hints)
    label = spec.data.target or model.target.name
    rows = model.read(
        table, label=label, group=group_column(table, spec.data, model), id_name=spec.data.id
    )
    if not rows.is_labelled:
        raise InputError(
            f"{table.features.source} has no column {quote(label)}; give --target or --labels."
        )
    is_known, warnings = recognise(model.memory, rows), []
    if is_known.any():
        names = listing(map(rows.row_name, np.flatnonzero(is_known).tolist()))
        warnings.append(
            f"Left out for having trained this model: {is_known.sum():,} of "
            f"{count(len(rows), 'row')}, {names}."
        )
    if is_known.all():
        run = Run(model=model)
        return Evaluation(spec=spec, test=rows, runs=[run], best=run, warnings=warnings)
    rows, notes = group_new_rows(rows.take(np.flatnonzero(~is_known)) if warnings else rows)
    run = Run(model=model, trial=Trial(model, rows))
    return Evaluation(spec=spec, test=rows, runs=[run], best=run, notes=notes, warnings=warnings)
