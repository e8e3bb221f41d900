"""What a workflow is asked to do. A `Specification` that exists holds no contradiction."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.options.fitting import ModelOptions, SearchOptions, ValidationOptions
from nirclf.options.invocation import Invocation
from nirclf.options.output import OutputOptions, RunningOptions
from nirclf.options.table import GROUPS, OPTIONS, RIVALS, label, spelling
from nirclf.support.phrases import flag
from nirclf.support.sources import files_of, paths_of

_INPUTS = (
    "data",
    "test",
    "labels",
    "test_labels",
    "splits_file",
    "config",
    "model",
    "against",
    "reference",
)
_FOR_A_PENALTY = ("lambda_", "c", "lambda_grid", "max_features", "relax", "rule", "stability")
_FOR_CLASSES = ("threshold", "balance", "positive", "cut", "multiclass", "c", "unknown")
# A one-class model describes one material, and has no predictor for these to act on.
_FOR_A_PREDICTOR = (
    *_FOR_A_PENALTY,
    "penalty",
    "l1_ratio",
    "bandwidth",
    "kernel_width",
    "multiclass",
    "unpenalized",
    "standardize",
    "pretreat",
    "balance",
    "solver",
    "learning_rate",
    "iterations",
    "measure",
    "threshold",
    "cut",
)
_TUNING_COMMANDS = ("select-lambda", "select-channels", "search")
# What each of these does that validation forwards in time cannot.
_AGAINST_ORDER = {
    "splits": "draws rows at random",
    "val_fraction": "sizes random splits",
    "repeats": "would only draw the same splits again",
    "splits_file": "trains on every row that it does not list, later ones too",
}


@dataclass(frozen=True)
class Specification:
    """Every option's value, in groups, so that each part of the work takes only its own."""

    invocation: Invocation
    data: DataOptions = field(default_factory=DataOptions)
    model: ModelOptions = field(default_factory=ModelOptions)
    validation: ValidationOptions = field(default_factory=ValidationOptions)
    search: SearchOptions = field(default_factory=SearchOptions)
    output: OutputOptions = field(default_factory=OutputOptions)
    running: RunningOptions = field(default_factory=RunningOptions)

    def __post_init__(self) -> None:
        for check in (_rivals, _one_class, _target_kind, _learners, _solver, _splits, _files):
            if reason := next(check(self), None):
                raise InputError(reason)

    @classmethod
    def of(cls, command: str, /, **values: Any) -> "Specification":
        """Sort parsed values into their groups."""
        groups = {
            key: group(
                **{one.name: values[one.name] for one in fields(group) if one.name in values}
            )
            for key, group in GROUPS.items()
        }
        # A column that must stay in the model is one that the model may use.
        covariates = values.get("covariates", ()) + values.get("unpenalized", ())
        groups["data"] = replace(groups["data"], covariates=covariates)
        return cls(Invocation(command, values), **groups)

    def value(self, name: str) -> Any:
        """An option's value, whichever group holds it."""
        groups = (getattr(self, key) for key in GROUPS)
        return next(getattr(group, name) for group in groups if hasattr(group, name))

    def departs(self, name: str) -> bool:
        """Whether an option's value is other than its default."""
        return bool(self.value(name) != OPTIONS[name].default)

    @cached_property
    def input_files(self) -> list[Path]:
        """The files that the run reads, and so must not write."""
        return [file for name in _INPUTS for file in files_of(self.value(name))]


def _rivals(spec: Specification) -> Iterator[str]:
    for ways in RIVALS:
        used = [next(filter(spec.departs, way), None) for way in ways]
        names = [label(name) for name in used if name]
        if len(names) > 1:
            yield f"{names[0]} and {names[1]} contradict each other; give one of them."


def _one_class(spec: Specification) -> Iterator[str]:
    if not spec.data.is_one_class:
        return
    if (command := spec.invocation.command) in _TUNING_COMMANDS:
        yield f"{command} tunes a predictor, but --family one-class has none; use evaluate."
    for name in filter(spec.departs, _FOR_A_PREDICTOR):
        yield (
            f"{spelling(name)} is for a predictor, but --family one-class only measures the "
            "distance from genuine material."
        )


def _target_kind(spec: Specification) -> Iterator[str]:
    is_amount = spec.data.predicts_amount
    if is_amount:
        for name in filter(spec.departs, _FOR_CLASSES):
            yield f"{flag(name)} is for classes, but --family gaussian predicts a number."
    if spec.data.positive in spec.data.unknown:
        yield "--positive is a class to learn, so --unknown cannot list it."
    if spec.validation.measure:
        from nirclf.validate.measures import MEASURES

        if MEASURES[spec.validation.measure].is_for_amounts != is_amount:
            kind = "classes" if is_amount else "--family gaussian"
            yield f"--measure {spec.validation.measure} is only for {kind}."


def _learners(spec: Specification) -> Iterator[str]:
    model = spec.model
    if model.l1_ratio is not None and "enet" not in model.penalty:
        yield "--l1-ratio is only for --penalty enet."
    if model.kernel_width and "kernel" not in model.penalty:
        yield "--kernel-width is only for --penalty kernel."
    is_channel_study = spec.invocation.command == "select-channels"
    if model.bandwidth and not (model.max_features or is_channel_study):
        yield "--bandwidth needs --max-features, the number of filters."
    if is_channel_study and len(model.l1_ratios) > 1:
        yield "select-channels takes one --l1-ratio; evaluate tunes a list of them."
    if model.max_features and "none" in model.penalty and len(model.penalty) > 1:
        yield "--max-features needs a penalty, so --penalty cannot list none."
    if model.relax and model.lambda_ == 0:
        yield "--relax needs a penalty, but --lambda is 0."
    if model.penalty == ("none",):
        for name in _FOR_A_PENALTY:
            if spec.departs(name) and spec.value(name):  # --lambda 0 says the same thing
                yield f"{flag(name)} needs a penalty, but --penalty is none."
    if spec.output.save and len(model.penalty) > 1 and model.has_fixed_lambda:
        yield "--save needs one --penalty when lambda is fixed: no validation says which is best."
    for name in model.penalty:
        from nirclf.learners.table import LEARNERS

        learner = LEARNERS[name]
        if reason := learner.refusal(spec.data.predicts_amount):
            yield f"--penalty {name} {reason}."
        if spec.search.linear and not learner.is_linear:
            yield f"--linear and --penalty {name} contradict each other; give one of them."
        for option in filter(spec.departs, learner.refused_options):
            yield f"{flag(option)} cannot apply to {name}, which {learner.refused_options[option]}."


def _solver(spec: Specification) -> Iterator[str]:
    model, solver = spec.model, spec.model.solver
    if solver in ("gd", "lbfgs") and not set(model.penalties) <= {"l2", "none"}:
        yield f"--solver {solver} cannot fit an L1 penalty; use --penalty l2 or none."
    if solver != "auto" and (model.unpenalized or spec.departs("multiclass")):
        yield f"--solver {solver} supports neither --unpenalized nor ovr and ovo."
    if solver != "auto" and (model.max_features or model.relax):
        yield f"--solver {solver} supports neither --max-features nor --relax."
    if solver in ("lbfgs", "saga") and spec.data.predicts_amount:
        yield f"--solver {solver} is for classes; a gaussian model takes auto or gd."
    if model.learning_rate is not None and solver != "gd":
        yield "--learning-rate is only for --solver gd."
    if spec.departs("iterations") and solver == "auto":
        yield "--iterations is only for --solver gd, lbfgs or saga."


def _splits(spec: Specification) -> Iterator[str]:
    if spec.data.order:
        for name in filter(spec.departs, _AGAINST_ORDER):
            yield (
                f"--order validates forwards in time, but {flag(name)} {_AGAINST_ORDER[name]}. "
                "Set the number of splits with --folds."
            )
    if spec.validation.splits_file and spec.data.test_fraction:
        yield "--splits-file counts the rows of the whole file, so --test-fraction cannot take any."
    if spec.validation.splits_file and spec.search.nested:
        yield "--nested cannot follow --splits-file, which counts the rows of the whole table."


def _files(spec: Specification) -> Iterator[str]:
    if spec.data.target and (spec.data.reference or spec.data.unpaired):
        yield "Give only one of --reference, --target and --unpaired."
    if spec.output.row and not (spec.data.data or spec.data.demo):
        yield "--row needs DATA to take the row from."
    if [str(path) for name in _INPUTS for path in paths_of(spec.value(name))].count("-") > 1:
        yield "Only one input can come from stdin."
