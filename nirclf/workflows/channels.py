"""`select-channels`."""

from dataclasses import dataclass, replace

from nirclf.errors import InputError
from nirclf.options.fitting import USUAL_MOST_CHANNELS
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner, one_blas_thread
from nirclf.select.channels import (
    ChannelCounts,
    choices_by_split,
    idle_columns,
    subset_outcomes,
    trace_outcomes,
)
from nirclf.select.variants import Plan
from nirclf.support.values import Chain
from nirclf.validate.folds import prepare_fit
from nirclf.workflows.splitting import Stream, sampler
from nirclf.workflows.study import Study, study_to_fit
from nirclf.workflows.tuning import Tuning
from nirclf.workflows.vetting import vet

# Folds share most of their rows, and so agree too well. Halves differ as new samples would.
_HALVES = 30


@dataclass(frozen=True, kw_only=True)
class ChannelStudy:
    """What `select-channels` found."""

    spec: Specification
    study: Study
    scheme: str
    runs: list[ChannelCounts]
    warnings: list[str]

    def command(self, run: ChannelCounts) -> str:
        """The `evaluate` command that fits and tests the model of the fewest channels."""
        settings: dict[str, object] = {"max_features": run.fewest.count}
        if len(self.runs) > 1:
            settings["penalty"] = (run.penalty,)
        return self.spec.invocation.changed("evaluate", (), **settings).command_line


def select_channels(spec: Specification, runner: Runner) -> ChannelStudy:
    """Validate the best subset of each size, with the test labels unread."""
    if "none" in spec.model.penalty:
        raise InputError("select-channels needs a penalty to tune, so --penalty cannot be none.")
    most = spec.model.max_features or USUAL_MOST_CHANNELS
    spec = replace(spec, model=replace(spec.model, max_features=most))
    study = study_to_fit(spec, reads_test_labels=False)
    tuning = Tuning(spec, study.train, runner)
    with one_blas_thread():
        warnings = vet(study, spec)
        runs = [_count_channels(tuning, penalty, most) for penalty in spec.model.penalties]
    return ChannelStudy(
        spec=spec, study=study, scheme=tuning.scheme.description, runs=runs, warnings=warnings
    )


def _count_channels(tuning: Tuning, penalty: str, most: int) -> ChannelCounts:
    options, model_spec = tuning.spec.model, tuning.model_spec(penalty)
    fit = prepare_fit(tuning.pretreated(options.steps), model_spec)
    fit.check_optimum_exists()
    source = tuning.shared_source(options.steps)
    subsets = subset_outcomes(tuning.validation, source, fit, most)
    # The spectrometer is the rival, so it gets no filters.
    rival = prepare_fit(tuning.pretreated(options.pretreat or Chain()), model_spec)
    (whole,) = trace_outcomes(
        tuning.validation, tuning.shared_source(rival.source.chain), [Plan.of(rival)]
    )
    counts = ChannelCounts(penalty, subsets, whole)
    rng = Stream.HALVES.generator(tuning.spec.validation.seed)
    halves = tuning.validation_on(sampler(tuning.train).random_splits(_HALVES, 0.5, rng))
    by_half = choices_by_split(halves, source, fit, counts.fewest)
    return replace(counts, by_half=by_half, idle=idle_columns(fit, counts.fewest))
