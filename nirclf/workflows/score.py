"""`score`."""

from dataclasses import replace

import numpy as np

from nirclf.data.columns import name_key
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.model.memory import recognise
from nirclf.model.model import Model
from nirclf.model.tally import confidence_notes
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.read.files import check_labels_order, read_sides, with_labels
from nirclf.read.scoring import ToScore, read_to_score
from nirclf.support.arrays import Flags
from nirclf.support.phrases import count, listing, quote
from nirclf.validate.gates import check_gates
from nirclf.validate.scorecard import Comparison, compare, compare_refusals
from nirclf.workflows.grouping import group_challenge, group_new_rows
from nirclf.workflows.records import Evaluation, Run
from nirclf.workflows.saved import group_column, open_model, rows_to_read
from nirclf.workflows.testing import Trial


def score(spec: Specification, runner: Runner) -> Evaluation:
    """Score a saved model on labelled rows, and with --against compare it with another."""
    model = open_model(spec)
    rival = open_model(spec, spec.data.against) if spec.data.against else None
    check_gates(spec.output.require, len(model.classes), has_rival=rival is not None)
    ours = _read(spec, model)
    theirs = _read_for_rival(spec, model, rival, ours) if rival else None
    is_known = _trained(model, ours.rows)
    if rival:
        is_known |= _trained(rival, theirs)
    rows = _unseen(ours.rows, is_known)
    grouping_notes: list[str] = []
    if rows:
        rows, grouping_notes = group_new_rows(rows)
    challenge = group_challenge(ours.challenge) if ours.challenge else None
    run = Run(model=model, trial=Trial.of(model, rows, challenge))
    rival_run = _rival_run(rival, _unseen(theirs, is_known), rows) if rival else None

    warnings = [*ours.warnings, *_known_rows_warnings(ours.rows, is_known, rival)]
    tally = model.tally()
    if run.trial and run.trial.prediction:
        warnings += tally.add(run.trial.prediction).warnings
    is_asked = spec.validation.confidence is not None
    return Evaluation(
        spec=spec,
        test=rows or ours.rows,
        challenge=challenge,
        runs=[run],
        best=run,
        rival=rival_run,
        comparisons=_comparisons(run, rival_run, tally.exceeds_chance),
        excluded=ours.excluded,
        notes=ours.notes
        + grouping_notes
        + confidence_notes(model.limits, model.confidence, is_asked),
        warnings=list(dict.fromkeys(warnings)),
    )


def _read(spec: Specification, model: Model) -> ToScore:
    source, hints = rows_to_read(spec.data, model)
    check_labels_order(source, spec.data.labels)
    pair = read_sides(source, hints)
    table, needed = model.matched(with_labels(pair.test or pair.train, spec.data.labels, hints))
    group = group_column(table, spec.data, model)
    return read_to_score(
        table,
        model.columns,
        model.target,
        spec.data,
        needed=needed,
        group=group,
    )


def _read_for_rival(spec: Specification, model: Model, rival: Model, ours: ToScore) -> Dataset:
    """The same rows, in the rival's own columns and order of classes."""
    if len(model.classes) == 1 or ours.rows is None:
        raise InputError("--against compares errors, so it needs rows of an amount or of classes.")
    if bool(model.classes) != bool(rival.classes) or model.target.cut != rival.target.cut:
        raise InputError("--against: the two models do not predict the same thing.")
    if name_key(model.target.name) != name_key(rival.target.name) and not spec.data.target:
        raise InputError(
            f"--against: this model predicts {quote(model.target.name)}, and that one "
            f"{quote(rival.target.name)}. If those are the same, name the column with --target."
        )
    options = replace(spec.data, target=spec.data.target or model.target.name)
    try:
        theirs = _read(replace(spec, data=options), rival).rows
    except InputError as error:
        raise InputError(f"--against: {error}") from None
    if theirs is None or len(theirs) != len(ours.rows):
        raise InputError("--against: the two models do not take the same rows for labelled.")
    return theirs


def _trained(model: Model, rows: Dataset | None) -> Flags:
    return recognise(model.memory, rows) if rows else np.zeros(0, bool)


def _unseen(rows: Dataset | None, is_known: Flags) -> Dataset | None:
    if rows is None or is_known.all():
        return None
    return rows.take(np.flatnonzero(~is_known)) if is_known.any() else rows


def _known_rows_warnings(rows: Dataset | None, is_known: Flags, rival: Model | None) -> list[str]:
    if rows is None or not is_known.any():
        return []
    names = listing(map(rows.row_name, np.flatnonzero(is_known).tolist()))
    return [
        f"Left out for having trained {'either' if rival else 'this'} model: {is_known.sum():,} of "
        f"{count(len(rows), 'row')}, {names}."
    ]


def _rival_run(rival: Model, theirs: Dataset | None, ours: Dataset | None) -> Run:
    """The rival's trial, on our grouping of the rows."""
    rows = replace(theirs, groups=ours.groups) if theirs and ours else None
    return Run(model=rival, trial=Trial.of(rival, rows))


def _comparisons(run: Run, rival: Run | None, refuses_too_many: bool) -> list[Comparison]:
    """Refusals are compared only beyond chance, as some are what the confidence allows."""
    if not (run.scorecard and rival and rival.scorecard):
        return []
    tests = [compare, compare_refusals] if refuses_too_many else [compare]
    ours, theirs = run.scorecard.outcome, rival.scorecard.outcome
    return [test("this model", ours, "the rival", theirs) for test in tests]
