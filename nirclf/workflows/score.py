"""`score`."""

from nirclf.errors import InputError
from nirclf.model.prediction import WarningTally
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.read.files import read_sides, with_labels
from nirclf.support.phrases import quote
from nirclf.validate.gates import check_gates
from nirclf.validate.scorecard import Scorecard
from nirclf.workflows.records import Evaluation, Run, outcome_of
from nirclf.workflows.saved import open_model, rows_to_read


def score(spec: Specification, runner: Runner) -> Evaluation:
    """Score a saved model on labelled rows."""
    model = open_model(spec.data)
    check_gates(spec.output.require, len(model.classes))
    source, hints = rows_to_read(spec.data, model)
    pair = read_sides(source, hints)
    table = with_labels(pair.test or pair.train, spec.data.labels, hints)
    label = spec.data.target or model.target.name
    rows = model.read(table, label, group=spec.data.group, id_name=spec.data.id)
    if not rows.is_labelled:
        raise InputError(
            f"{table.features.source} has no column {quote(label)}; give --target or --labels."
        )
    prediction = model.judge(rows)
    run = Run(model=model, scorecard=Scorecard(outcome_of(rows, prediction)))
    warnings = WarningTally(prediction).warnings
    return Evaluation(spec=spec, test=rows, runs=[run], best=run, warnings=warnings)
