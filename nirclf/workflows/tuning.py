"""The choices that `select-lambda`, `evaluate` and `search` all make on the training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nirclf.data.columns import select_columns
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.learners.bent.kernel import WIDTHS, Kernel
from nirclf.learners.links import usual_link
from nirclf.learners.protocols import Learner
from nirclf.learners.table import LEARNERS
from nirclf.model.member import Member
from nirclf.model.model import Model
from nirclf.options.fitting import USUAL_THRESHOLD
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner, Shared
from nirclf.prepare.balance import class_shares
from nirclf.prepare.preparation import Pretreated, pretreat
from nirclf.select.validation import Validation
from nirclf.select.variants import Plan, relaxed_plans, subset_plans, with_learner
from nirclf.support.arrays import Floats, Indices
from nirclf.support.values import Chain, Rule
from nirclf.validate.folds import ModelSpec, PreparedFit
from nirclf.validate.measures import DEVIANCE, Measure, choose_measure
from nirclf.validate.recall_threshold import Positives
from nirclf.validate.splits import Split
from nirclf.validate.thresholds import Sweep
from nirclf.workflows.splitting import Scheme, draw_splits

# A fit that holds a search, makes its own terms or refits each lambda is too dear
# for a hundred random splits.
_REPEATS_OF_DEAR_FITS = 3


class Threshold(NamedTuple):
    """The probability above which a row is called positive, and what limits the trust in it."""

    value: float
    note: str | None = None


@dataclass(frozen=True)
class Tuning:
    """A specification at work on some training rows. Splits are drawn only if they are needed."""

    spec: Specification
    train: Dataset
    runner: Runner
    prefers_folds: bool = False
    usual_measure: Measure = DEVIANCE  # for classes
    _latest: dict[Chain, Pretreated] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def scheme(self) -> Scheme:
        """The validation splits."""
        model = self.spec.model
        is_bent = not all(LEARNERS[name].is_linear for name in model.penalties)
        repeats = _REPEATS_OF_DEAR_FITS if model.max_features or model.relax or is_bent else 0
        return draw_splits(self.train, self.spec.validation, 1 if self.prefers_folds else repeats)

    @cached_property
    def validation(self) -> Validation:
        """The splits, with the measure that chooses among models."""
        return self.validation_on(self.scheme.splits)

    def validation_on(self, splits: Sequence[Split]) -> Validation:
        """The same on other splits."""
        classes = len(self.train.target.classes)
        measure = choose_measure(self.spec.validation.measure, classes, self.usual_measure)
        return Validation(self.runner, splits, len(self.train), measure)

    @cached_property
    def priors(self) -> tuple[float, ...]:
        """With --balance, each class's share of the training rows, which moves the decision."""
        if self.spec.model.balance == "none":
            return ()
        train, rows = self.train, np.arange(len(self.train))
        return tuple(class_shares(train.y, rows, train.weights, len(train.target.classes)).tolist())

    def model(self, members: Sequence[Member], threshold: float = USUAL_THRESHOLD) -> Model:
        """These members as a model that can decide."""
        train = self.train
        return Model(train.columns, train.target, tuple(members), threshold, self.priors)

    def check_filters(self) -> None:
        """Refuse filters where there is no spectrum for them to pass."""
        if self.spec.model.bandwidth and not self.train.has_channels:
            raise InputError("--bandwidth is for spectra, and these columns do not look like one.")

    def pretreated(self, chain: Chain) -> Pretreated:
        """The training rows, after those steps of the chain that learn nothing."""
        self.check_filters()
        if chain not in self._latest:
            self._latest.clear()
            self._latest[chain] = pretreat(self.train, chain, bool(self.spec.data.impute))
        return self._latest[chain]

    @cached_property
    def shared_train(self) -> Shared:
        """The training rows as the runner's tasks get them, which are sent only once."""
        return self.runner.share(self.train)

    def shared_source(self, chain: Chain) -> Shared:
        """What `pretreated` gives, for the runner's tasks."""
        if self.shared_train is self.train:
            return self.pretreated(chain)
        return self.runner.derive(pretreat, self.shared_train, chain, bool(self.spec.data.impute))

    def model_spec(self, penalty: str) -> ModelSpec:
        """How the options say that this learner is to be fitted."""
        options, names = self.spec.model, self.train.columns.names
        learner = LEARNERS[penalty].with_l1_ratio(options.l1_ratios[0])
        if isinstance(learner, Kernel) and options.kernel_width:
            learner = Kernel(options.kernel_width)
        unpenalized = select_columns(names, options.unpenalized, "--unpenalized")
        if len(unpenalized) == len(names):
            raise InputError("--unpenalized lists every column; use --penalty none.")
        return ModelSpec(
            learner=learner,
            link=usual_link(len(self.train.target.classes), options.multiclass),
            # Without a penalty, scaling changes nothing but the conditioning.
            standardize=options.scales_columns or not learner.is_penalised,
            unpenalized=frozenset(unpenalized if learner.is_penalised else ()),
            balance=options.balance,
            seed=self.spec.validation.seed,
        )

    @property
    def budget(self) -> int | None:
        """The most columns that a model may read, if that rules any model out."""
        options = self.spec.model
        if options.bandwidth or (options.max_features or 0) < len(self.train.columns.names):
            return options.max_features
        return None

    def forms(self, learner: Learner) -> list[Learner]:
        """A learner with each of the L1 shares or kernel widths, if it takes one."""
        if isinstance(learner, Kernel):
            width = self.spec.model.kernel_width
            return [Kernel(own) for own in ((width,) if width else WIDTHS)]
        learners = map(learner.with_l1_ratio, self.spec.model.l1_ratios)
        return list({one.l1_ratio: one for one in learners}.values())

    def plans(self, fit: PreparedFit, values: Floats | None = None) -> list[Plan]:
        """Each form of a learner that the options ask to be tried."""
        options, plans = self.spec.model, []
        for learner in self.forms(fit.spec.learner):
            own = with_learner(fit, learner)
            if self.budget:
                plans += subset_plans(own, self.budget, values)
            else:
                plans += relaxed_plans(own, values) if options.relax else [Plan.of(own, values)]
        return plans

    def threshold(self, held_out_responses: Callable[[], Floats], model: Model) -> Threshold:
        """The given threshold for a model, or the rule's on every split's held-out rows."""
        rule, train = self.spec.validation.threshold, self.train
        if rule is None:
            return Threshold(self.priors[1] if len(self.priors) == 2 else USUAL_THRESHOLD)
        if not isinstance(rule, Rule):
            return Threshold(rule)
        rows = np.concatenate([split.held_out for split in self.scheme.splits])
        if not np.ptp(train.y[rows]):
            raise InputError(f"--threshold {rule} needs both classes among the validation rows.")
        probability = held_out_responses()[1]
        if rule.name != "recall":
            weights = None if train.weights is None else train.weights[rows]
            return Threshold(Sweep.of(probability, train.y[rows], weights).tune(rule))
        (recall,) = rule.numbers
        held_out = self._positives(probability, rows)
        # A nearly empty model's probabilities can all lie below those of the splits' models.
        own = model.respond(train.x)[1]
        fitted = self._positives(own, np.arange(len(train)))
        return Threshold(
            min(held_out.threshold(recall), fitted.threshold(recall)),
            held_out.promise(recall, train.target.classes[1]),
        )

    def _positives(self, probability: Floats, rows: Indices) -> Positives:
        train, is_positive = self.train, self.train.y[rows] == 1
        return Positives.of(
            probability[is_positive], rows[is_positive], train.groups, train.weights
        )
