"""`transfer`."""

from dataclasses import dataclass, replace

import numpy as np

from nirclf import __version__
from nirclf.errors import InputError
from nirclf.model.acceptance.limits import HeldOutLimits
from nirclf.model.adapter import Adapter
from nirclf.model.memory import remember
from nirclf.model.model import Model
from nirclf.moving import moves
from nirclf.moving.margins import cautious_variance, linear_scale, widened
from nirclf.moving.moves import Move
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner, one_blas_thread
from nirclf.support.arrays import Floats
from nirclf.support.phrases import listing
from nirclf.workflows.saved import open_model
from nirclf.workflows.standards import Standards, read_standards
from nirclf.workflows.transfer_checks import check_move, check_standards, distances, doubts


@dataclass(frozen=True, kw_only=True)
class Transfer:
    """A model for the new instrument, and the evidence for it."""

    spec: Specification
    original: Model
    model: Model
    standards: list[str]
    weights: dict[str, float]  # of each method
    measure: str  # what the errors are, in words
    before: Floats  # each standard's error without a transfer
    after: Floats  # and with one that was learnt from the others
    notes: list[str]
    warnings: list[str]


def transfer(spec: Specification, runner: Runner) -> Transfer:
    """Learn a correction from DATA, and widen the model's limits by what it leaves over."""
    model = open_model(spec)
    _check_movable(model, spec)
    standards = read_standards(model, spec.data)
    with one_blas_thread(with_kernels=False):
        check_standards(model, standards)
        move = _move(model, standards)
        moved = _moved(model, standards, move, spec)
        check_move(model, moved, standards, move)
        measure, before, after = _errors(model, standards, move)
    return Transfer(
        spec=spec,
        original=model,
        model=moved,
        standards=standards.names,
        weights=move.weights,
        measure=measure,
        before=before,
        after=after,
        notes=_notes(model, standards),
        warnings=standards.warnings + doubts(model, standards, spec.data.target, before, after),
    )


def _check_movable(model: Model, spec: Specification) -> None:
    options = spec.data
    if options.data is None or not (options.reference or options.target or options.unpaired):
        raise InputError(
            "Give DATA from the new instrument, and one of --reference FILE (the same samples on "
            "the old one), --target COL (their known values) or --unpaired."
        )
    if model.adapter:
        raise InputError("This model was itself transferred; transfer the one that was fitted.")
    means = model.limits.column_means(len(model.columns.names))[model.columns.channels]
    if not len(means) or np.isnan(means).any():
        raise InputError("This model holds no mean spectrum to transfer to; refit it on spectra.")
    if options.target and model.classes and model.spread is None:
        raise InputError("This model holds no class means, which --target needs; use --reference.")


def _move(model: Model, standards: Standards) -> Move:
    if standards.old is not None:
        return moves.paired(model, standards.old, standards.new)
    if standards.truth is not None:
        return moves.by_reference_values(model, standards.new, standards.truth)
    return moves.unpaired(model, standards.new)


def _moved(model: Model, standards: Standards, move: Move, spec: Specification) -> Model:
    squares = np.exp(2 * _novelty(model, move.shifted))
    if standards.old is not None:
        squares -= np.exp(2 * _novelty(model, standards.old))
        # What becomes of a sample that was foreign anyway says nothing of ordinary ones.
        is_ordinary = distances(model, standards.old) <= 1
        squares = squares[is_ordinary] if is_ordinary.mean() > 0.5 else squares
    # The standards have steered the model, so they cannot test it. A mean alone hardly does.
    read = np.unique(standards.sources)
    memory = () if spec.data.unpaired else remember(standards.scans.x, read, model.needs)
    record = {
        "nirclf_version": __version__,
        "command": spec.invocation.command_line,
        "standards": len(standards.names),
        "weights": move.weights,
    }
    return replace(
        model,
        members=tuple(
            replace(member, offsets=member.offsets + offsets)
            for member, offsets in zip(model.members, move.offsets, strict=False)
        ),
        adapter=Adapter(
            channels=model.columns.channels,
            sources=standards.sources,
            correction=move.correction,
            shift=move.shift,
        ),
        limits=widened(model.limits, _added_variance(model, standards, move), squares.clip(0)),
        spread=None,
        memory=memory,
        provenance=model.provenance | {"transfer": record},
    )


def _novelty(model: Model, x: Floats) -> Floats:
    return model.limits.novelty_of(model.rows_of(x))


def _added_variance(model: Model, standards: Standards, move: Move) -> float:
    """What the new instrument adds to the variance of the model's errors."""
    if not model.members or not isinstance(model.limits, HeldOutLimits):
        return 0.0
    answers, records = linear_scale(move.responses), model.limits.held_out
    if standards.old is not None:
        return cautious_variance(answers - linear_scale(model.respond(standards.old)))
    if standards.truth is not None and not model.classes:
        usual = float(np.mean((records.responses - records.truth) ** 2))
        seen = cautious_variance(answers - standards.truth)
    else:  # with nothing to compare each answer with, only their greater spread shows the errors
        usual = float(linear_scale(records.responses).var(axis=1).mean())
        seen = cautious_variance(answers - answers.mean(axis=1, keepdims=True))
    of_the_mean = max(seen, usual) / len(standards.names)
    return max(0.0, seen - usual) + of_the_mean


def _errors(model: Model, standards: Standards, move: Move) -> tuple[str, Floats, Floats]:
    """What is measured, and each standard's error before and after."""
    answers = model.respond(standards.new), move.responses
    if model.members and standards.old is not None:
        what = "probability" if model.classes else "prediction"
        measure, aim = f"difference from the old instrument's {what}", model.respond(standards.old)
    elif model.members and standards.truth is not None and model.classes:
        codes = np.arange(len(model.classes))[:, None]
        measure, aim = "error of the probability", 1.0 * (standards.truth == codes)
    elif model.members and standards.truth is not None:
        measure, aim = "error of the prediction", standards.truth[None]
    else:
        before, after = (distances(model, x) for x in (standards.new, move.shifted))
        return "distance from the training material", before, after
    before, after = (np.abs(own - aim).max(axis=0) for own in answers)
    return measure, before, after


def _notes(model: Model, standards: Standards) -> list[str]:
    notes, channels = [], model.columns.channels
    if lacking := channels[standards.sources != channels].tolist():
        names = listing(model.columns.names[j] for j in lacking)
        notes.append(
            f"The new instrument does not reach {names}; "
            "the correction makes do with the nearest channel, and the errors include that."
        )
    if standards.old is None and standards.truth is None:
        notes.append(
            "Whatever sets these samples apart from the training material is now taken for the "
            "instrument, and no error was measured. Check the new model with score."
        )
    return notes
