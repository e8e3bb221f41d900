"""Make fitted members into a whole model, with its limits and its provenance."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nirclf import __version__
from nirclf.model.acceptance.limits import HeldOutLimits
from nirclf.model.memory import remember
from nirclf.model.model import Model
from nirclf.model.spread import Spread
from nirclf.model.tally import confidence_notes
from nirclf.options.fitting import USUAL_CONFIDENCE
from nirclf.options.specification import Specification
from nirclf.parallel.threads import one_blas_thread
from nirclf.support.phrases import count
from nirclf.validate.replicates import continuous_columns
from nirclf.workflows.calibration import Calibration, HeldOutRows, Pipeline
from nirclf.workflows.records import Run
from nirclf.workflows.study import Study
from nirclf.workflows.testing import Trial


def finish_run(
    study: Study, calibration: Calibration, bare: Run, pipelines: Sequence[Pipeline]
) -> Run:
    """The run with its model whole, and put to the test."""
    with one_blas_thread():
        held_out = calibration.held_out(bare.model, pipelines)
        model = _assemble(study, calibration, bare.model, held_out)
    trial = Trial.of(model, study.test, study.challenge)
    return replace(bare, model=model, held_out=held_out, trial=trial)


def _assemble(
    study: Study, calibration: Calibration, bare: Model, held_out: HeldOutRows | None
) -> Model:
    """The model, with its limits and the record of how it was made."""
    train, spec = study.train, calibration.tuning.spec
    return replace(
        bare,
        limits=calibration.limits(bare, held_out),
        confidence=spec.validation.confidence or USUAL_CONFIDENCE,
        memory=remember(train.x, continuous_columns(train.x, train.columns.numeric), bare.needs),
        spread=Spread.of(train),
        group_name=spec.data.group,
        provenance=_provenance(study, spec),
    )


def limit_notes(model: Model) -> list[str]:
    """What a user must know of a new model's limits."""
    limits = model.limits
    if not isinstance(limits, HeldOutLimits):
        return ["Too few samples can be held out to set limits, so predictions will be unchecked."]
    notes = confidence_notes(limits, model.confidence, is_asked=True)
    if limits.novelty:
        rows = count(len(limits.novelty.neighbourhoods[0].references), "training row")
        notes.append(
            f"To measure distances, the model holds {rows} in compressed form, from which they "
            "could be roughly rebuilt; it holds none of their IDs."
        )
    return notes


def _provenance(study: Study, spec: Specification) -> dict[str, Any]:
    train = study.train
    return {
        "nirclf_version": __version__,
        "command": spec.invocation.command_line,
        "settings": spec.invocation.settings,
        "seed": spec.validation.seed,
        "training_rows": len(train),
        "data_sha256": train.sha256(),
        "excluded": study.excluded,
    }
