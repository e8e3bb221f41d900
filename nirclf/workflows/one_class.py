"""`evaluate --family one-class`: learn genuine material alone."""

from nirclf.errors import InputError
from nirclf.model.acceptance.limits import HeldOutLimits
from nirclf.options.fitting import USUAL_THRESHOLD
from nirclf.parallel.threads import one_blas_thread
from nirclf.workflows.assembly import finish_run, limit_notes
from nirclf.workflows.calibration import Calibration
from nirclf.workflows.records import Evaluation, Run
from nirclf.workflows.study import Study
from nirclf.workflows.tuning import Tuning
from nirclf.workflows.vetting import vet


def evaluate_one_class(study: Study, tuning: Tuning) -> Evaluation:
    """A model that is nothing but its limits, tried on genuine and on foreign rows."""
    with one_blas_thread():
        warnings = vet(study, tuning.spec)
    bare = Run(model=tuning.model([], USUAL_THRESHOLD))
    run = finish_run(study, Calibration(tuning), bare, pipelines=[])
    model = run.model
    if not (isinstance(model.limits, HeldOutLimits) and model.limits.novelty):
        raise InputError("A one-class model needs numeric columns, and two samples or more.")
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
