"""Signs that a transfer rests on a mistake. It would then make wrong answers look right."""

import numpy as np

from nirclf.data.columns import name_key
from nirclf.errors import InputError
from nirclf.model.acceptance.limits import HeldOutLimits
from nirclf.model.model import Model
from nirclf.moving.margins import linear_scale, widening
from nirclf.moving.moves import Move
from nirclf.support.arrays import Flags, Floats
from nirclf.support.phrases import listing, quote
from nirclf.workflows.standards import Standards

_STRAY = 5  # times the median; a standard that differs by more is unlike the others
_WIDEST = 25  # times the old limit; real instruments have needed up to ten, a blank scan hundreds
_STANDARD_ERRORS = 3  # by which a variance must fall short before chance is ruled out
_NARROW = 0.6  # a share of the training variance; half of a normal range has 0.36
_CLEARLY_WORSE = 1.5  # times the error before; a needless transfer alone adds a little


def distances(model: Model, x: Floats) -> Floats:
    """Of rows in the model's columns."""
    return model.judge(model.rows_of(x)).assessment.distance


def check_standards(model: Model, standards: Standards) -> None:
    """Refuse files that were swapped, and reference values of something else."""
    if standards.old is not None:
        old, new = (np.median(distances(model, x)) for x in (standards.old, standards.new))
        if new <= 1 < old / _CLEARLY_WORSE:
            raise InputError(
                "The model knows DATA, and finds --reference foreign. DATA is from the new "
                "instrument, and --reference from the model's; are they swapped?"
            )
    amounts = model.limits.amounts if isinstance(model.limits, HeldOutLimits) else None
    if standards.truth is not None and amounts:
        lowest, highest = amounts
        width = highest - lowest
        is_far = (standards.truth < lowest - width) | (standards.truth > highest + width)
        if is_far.any():
            raise InputError(
                f"--target: the values of {_named(standards, is_far)} lie far outside the "
                f"calibration, {lowest:.4g} to {highest:.4g}."
            )


def check_move(model: Model, moved: Model, standards: Standards, move: Move) -> None:
    """Refuse a model that could refuse nothing, or that a one-sided batch has misled."""
    factor = widening(model.limits, moved.limits, model.confidence)
    if factor and factor > _WIDEST:
        worst = standards.names[int(_deviations(model, standards).argmax())]
        raise InputError(
            f"The limit of acceptance would be {factor:,.0f} times as wide, and refuse nothing. "
            f"Check that the files hold the same quantity, and the standards, {quote(worst)} first."
        )
    if standards.old is None and standards.truth is None and _is_one_sided(model, standards, move):
        raise InputError(
            "--unpaired needs samples as varied as the training ones, but these are not: their "
            "own level would be taken for the instrument's. Use --reference or --target."
        )


def doubts(
    model: Model, standards: Standards, target: str | None, before: Floats, after: Floats
) -> list[str]:
    """Warnings of what may be a mistake."""
    warnings = []
    if target and name_key(target) != name_key(model.target.name):
        warnings.append(f"The model predicts {quote(model.target.name)}, not {quote(target)}.")
    deviations = _deviations(model, standards)
    is_stray = deviations > _STRAY * np.median(deviations)
    if standards.old is not None and is_stray.any() and np.median(deviations) > 0:
        names = _named(standards, is_stray)
        warnings.append(
            f"Between the instruments, {names} changed far more than the others; check the IDs."
        )
    if np.linalg.norm(after) > _CLEARLY_WORSE * np.linalg.norm(before) > 0:
        warnings.append("The standards fare worse after the transfer than without it.")
    return warnings


def _deviations(model: Model, standards: Standards) -> Floats:
    """How far each standard, or its change between the instruments, lies from the others'."""
    x = standards.new if standards.old is None else standards.new - standards.old
    spectra = x[:, model.columns.channels]
    deviations: Floats = np.linalg.norm(spectra - np.median(spectra, axis=0), axis=1)
    return deviations


def _is_one_sided(model: Model, standards: Standards, move: Move) -> bool:
    if not model.members or not isinstance(model.limits, HeldOutLimits):
        return False
    seen, usual = (
        linear_scale(own).var(axis=1).mean()
        for own in (move.responses, model.limits.held_out.responses)
    )
    by_chance = np.exp(-_STANDARD_ERRORS * np.sqrt(2 / len(standards.names)))
    return bool(seen < min(by_chance, _NARROW) * usual)


def _named(standards: Standards, chosen: Flags) -> str:
    return listing(np.array(standards.names)[chosen].tolist())
