"""Decide which pipelines deserve validating, and rank them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.learners.bent.kernel import KERNEL
from nirclf.learners.links import IDENTITY, INDICATOR
from nirclf.learners.pls import PLS
from nirclf.parallel.threads import Shared
from nirclf.select.search.candidates import Candidate, Entry, validate_entries
from nirclf.select.search.screen import Glance, Screen
from nirclf.select.search.space import part_chains, whole_chains
from nirclf.select.validation import Validation
from nirclf.support.arrays import is_sparse
from nirclf.support.values import Chain
from nirclf.validate.folds import ModelSpec

# How many of the screen's best go on. Classes gain from averaging many fair models, and an
# amount from finding the few good ones.
_LINEAR_FOR_CLASSES = 17
_LINEAR_FOR_AMOUNTS = 5
# Kernels have places of their own, as they gain more from the rows that the screen leaves out.
_KERNELS = 6
_FOR_PLS = 8  # of the screen's best linear models, which PLS ranks nearly alike
_PLS_MEMBERS = 2
_PROBED_CHAINS = 2  # on which a dear learner must show that it may win, beside the raw spectra
_CONTENDS = 1.2  # a dear learner goes on if its loss is within this factor of the best
# A softmax path costs far more than the rest of the search, and seldom wins among many classes.
_MOST_CLASSES_FOR_A_LASSO = 5
_MORE_CHAINS_FOR_SOFTMAX = 2


@dataclass
class Ranking:
    """The pipelines that have been validated so far."""

    validation: Validation
    data: Dataset
    shared: Shared  # the data, as the runner's tasks get them
    impute: bool
    may_skip: bool  # a pre-treatment that the data do not suit, as the user did not ask for it
    screened: int = 0
    skipped: dict[str, str] = field(default_factory=dict)  # the reason, by pre-treatment
    _tried: list[Entry] = field(default_factory=list)
    _done: list[Candidate] = field(default_factory=list)

    def try_all(self, chains: Sequence[Chain], specs: Sequence[ModelSpec]) -> None:
        """Validate every learner after every pre-treatment, and the baseline likewise."""
        scalings = dict.fromkeys(spec.standardize for spec in specs)
        entries = [Entry(chain, spec) for chain in chains for spec in specs]
        if not is_sparse(self.data.x):  # PLS would fill the table in
            entries += [
                self._baseline(chain, specs[0], one) for chain in chains for one in scalings
            ]
        self._try(entries)

    def try_the_promising(self, specs: Sequence[ModelSpec], is_usual: bool) -> None:
        """Screen the usual pre-treatments. `is_usual` says that the user named no learners."""
        glances = self._screen(specs)
        linear = [one for one in glances if not one.is_kernel]
        kernels = [one for one in glances if one.is_kernel]
        dear = [spec for spec in specs if spec.learner.is_sparse]
        entries = [
            self._baseline(one.chain, specs[0], one.standardize) for one in linear[:_FOR_PLS]
        ]
        for spec in (one for one in specs if not one.learner.is_sparse):
            pool = linear[
                : _LINEAR_FOR_CLASSES if self.data.target.classes else _LINEAR_FOR_AMOUNTS
            ]
            if spec.learner.name == KERNEL.name:
                pool = kernels[:_KERNELS]
            elif is_usual and spec.learner.name == PLS.name:
                pool = linear[:_PLS_MEMBERS]
            entries += [
                Entry(one.chain, spec) for one in pool if one.standardize == spec.standardize
            ]
        whole = whole_chains()
        ranked = list(dict.fromkeys(one.chain for one in linear if one.chain in whole))
        if is_usual and len(self.data.target.classes) > _MOST_CLASSES_FOR_A_LASSO:
            dear = []
        probed = [Chain(), *ranked[:_PROBED_CHAINS]]
        self._try([*(Entry(chain, spec) for chain in probed for spec in dear), *entries])
        if len(self.data.target.classes) > 2:
            ranked = ranked[: _PROBED_CHAINS + _MORE_CHAINS_FOR_SOFTMAX]
        self._try(Entry(chain, spec) for spec in filter(self._contends, dear) for chain in ranked)

    @property
    def candidates(self) -> list[Candidate]:
        """Best first."""
        return _best_first(one for one in self._done if not one.is_baseline)

    @property
    def baseline(self) -> Candidate | None:
        """The best plain PLS, if any was tried."""
        return next(iter(_best_first(one for one in self._done if one.is_baseline)), None)

    def _baseline(self, chain: Chain, like: ModelSpec, standardize: bool) -> Entry:
        link = INDICATOR if self.data.target.classes else IDENTITY
        spec = replace(like, learner=PLS, link=link, unpenalized=frozenset())
        return Entry(chain, replace(spec, standardize=standardize), is_baseline=True)

    def _screen(self, specs: Sequence[ModelSpec]) -> list[Glance]:
        """The screen's verdicts, best first. Parts multiply the work, so they get less of it."""
        scalings = sorted({spec.standardize for spec in specs}, reverse=True)
        with_kernel = any(spec.learner.name == KERNEL.name for spec in specs)
        looks = [(chain, scalings, with_kernel) for chain in whole_chains()]
        if not any(spec.unpenalized for spec in specs):
            looks += [(chain, scalings[:1], False) for chain in part_chains(self.data)]
        runner = self.validation.runner
        screen = runner.derive(Screen.of, self.shared, self.validation.splits)
        glances: list[Glance] = []
        results = runner.map("Screening pre-treatments", _glance, screen, looks)
        for (chain, *_), result in zip(looks, results, strict=True):
            if isinstance(result, InputError):
                self._skip(chain, result)
            else:
                glances += result
        self.screened = len(glances)
        return sorted(glances, key=lambda one: one.error)

    def _try(self, entries: Iterable[Entry]) -> None:
        known = len(self._tried)
        for entry in entries:
            if entry not in self._tried:
                self._tried.append(entry)
        done, refusals = validate_entries(
            self.validation, self.shared, self._tried[known:], self.impute
        )
        self._done += done
        for chain, refusal in refusals.items():
            self._skip(chain, refusal)

    def _skip(self, chain: Chain, refusal: InputError) -> None:
        if not (self.may_skip and chain):
            raise refusal
        self.skipped[str(chain)] = str(refusal)

    def _contends(self, spec: ModelSpec) -> bool:
        rivals = self.candidates
        perfect = -1.0 if self.validation.measure.maximise else 0.0
        own = min(one.loss for one in rivals if one.spec == spec) - perfect
        return own <= _CONTENDS * (min(one.loss for one in rivals) - perfect)


def _glance(screen: Screen, look: tuple[Chain, list[bool], bool]) -> list[Glance] | InputError:
    try:
        return screen.glance(*look)
    except InputError as refusal:
        return refusal


def _best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda one: one.loss)
