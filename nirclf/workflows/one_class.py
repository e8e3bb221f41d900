"""`evaluate --family one-class`: learn genuine material alone."""

from nirclf.errors import InputError
from nirclf.model.acceptance.limits import HeldOutLimits
from nirclf.options.fitting import USUAL_THRESHOLD
from nirclf.parallel.threads import one_blas_thread
from nirclf.workflows.assembly import assemble, limit_notes
from nirclf.workflows.calibration import Calibration
from nirclf.workflows.records import Evaluation, Run
from nirclf.workflows.study import Study
from nirclf.workflows.testing import Trial
from nirclf.workflows.tuning import Tuning
from nirclf.workflows.vetting import vet


def evaluate_one_class(study: Study, tuning: Tuning) -> Evaluation:
    """A model that is nothing but its limits, tried on genuine and on foreign rows."""
    calibration = Calibration(tuning)
    with one_blas_thread():
        warnings = vet(study, tuning.spec)
        held_out = calibration.held_out(pipelines=[])
        model = assemble(study, calibration, tuning.model([], USUAL_THRESHOLD), held_out)
    if not (isinstance(model.limits, HeldOutLimits) and model.limits.novelty):
        raise InputError("A one-class model needs numeric columns, and two samples or more.")
    run = Run(model=model, held_out=held_out, trial=Trial.of(model, study.test, study.challenge))
    return Evaluation(
        spec=tuning.spec,
        train=study.train,
        test=study.test,
        challenge=study.challenge,
        runs=[run],
        best=run,
        left_out=study.left_out,
        excluded=study.excluded,
        notes=study.notes + limit_notes(model),
        warnings=warnings,
    )
