"""A first look at a pre-treatment: ridge and kernel errors for every fold, from one Gram matrix.

With K = U diag(s) U' and G = U diag(1 / (s + lambda)) U', the residuals of the rows f that a fit
leaves out are (G_ff)^-1 (G y)_f. So one decomposition serves every fold, lambda and class, and
no held-out row bears on its own prediction.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.learners.bent.kernel import KERNEL, matern, typical_square
from nirclf.model.acceptance.views import bridged
from nirclf.prepare.preparation import pretreat
from nirclf.support.arrays import ROUNDING, TINY, Floats, Indices
from nirclf.support.values import Chain
from nirclf.validate.splits import Sampler, Split

# So many rows rank pre-treatments well, and the cost grows with their cube.
_MOST_ROWS = 300
_ROWS_A_CLASS = 8  # among many classes, unless that would pass the limit below
_MOST_ROWS_OF_MANY_CLASSES = 800
_MOST_SPLITS = 10
_SHRINKAGES = np.geomspace(1e-1, 1e-10, 10)  # as shares of the Gram matrix's trace


class Glance(NamedTuple):
    """How well one kind of model did after a pre-treatment."""

    error: float
    chain: Chain
    is_kernel: bool
    standardize: bool


class _Fold(NamedTuple):
    removed: Indices  # every row that it does not train on
    judged: Indices  # the places, among those, of its held-out rows


@dataclass(frozen=True)
class Screen:
    """Some of the training rows, and the validation splits as they fall on them."""

    data: Dataset
    folds: list[_Fold]

    @classmethod
    def of(cls, data: Dataset, splits: Sequence[Split]) -> "Screen":
        """Take whole samples, in their classes' proportions, and bridge any gaps in them."""
        classes = len(data.target.classes)
        most = max(_MOST_ROWS, min(_ROWS_A_CLASS * classes, _MOST_ROWS_OF_MANY_CLASSES))
        rows = np.arange(len(data))
        if len(data) > most:
            sampler = Sampler(len(data), data.codes if classes else None, data.groups)
            rows = np.delete(rows, sampler.hold_out(1 - most / len(data), np.random.default_rng(0)))
            rows = rows[:: 1 + len(rows) // (2 * most)]  # a few huge groups could not be thinned
        folds = []
        for split in splits[:_MOST_SPLITS]:
            removed = np.flatnonzero(~np.isin(rows, split.train(len(data))))
            judged = np.flatnonzero(np.isin(rows[removed], split.held_out))
            if len(judged) and len(removed) < len(rows):
                folds.append(_Fold(removed, judged))
        some, channels = data.take(rows), data.columns.channels
        some.x[:, channels] = bridged(some.x[:, channels])
        return cls(some, folds)

    def glance(self, chain: Chain, scalings: Sequence[bool], with_kernel: bool) -> list[Glance]:
        """The least held-out squared error of ridge, and perhaps a kernel, at each scaling."""
        spectra = pretreat(self.data, chain, impute=False).spectra if self.folds else None
        if spectra is None:
            spectra = self.data.x[:, self.data.columns.channels]
        kinds = (False, True) if with_kernel else (False,)
        glances = []
        for is_scaled in scalings:
            errors = np.zeros((len(kinds), len(_SHRINKAGES)))
            for z, folds in self._views(spectra, is_scaled):
                gram = z @ z.T
                for own, is_kernel in zip(errors, kinds, strict=True):
                    own += self._errors(_kernel(gram) if is_kernel else gram, folds)
            glances += [
                Glance(float(own.min()), chain, is_kernel, is_scaled)
                for own, is_kernel in zip(errors, kinds, strict=True)
            ]
        return glances

    def _views(self, spectra: Floats, is_scaled: bool) -> list[tuple[Floats, list[_Fold]]]:
        """The rows for each set of folds. Scales come from rows that all of a set train on."""
        if not self.folds:
            return []
        shifted = spectra - spectra[0]  # an intercept absorbs this, and it saves digits
        if not is_scaled:
            return [(shifted, self.folds)]
        views, half = [], len(self.folds) // 2
        for folds in filter(None, (self.folds[:half], self.folds[half:])):
            trained = np.delete(shifted, np.concatenate([fold.removed for fold in folds]), axis=0)
            spreads = trained.std(axis=0) if len(trained) > 1 else np.ones(spectra.shape[1])
            varies = spreads > ROUNDING * spreads.max()
            views.append((shifted[:, varies] / spreads[varies], folds))
        return views

    def _errors(self, gram: Floats, folds: list[_Fold]) -> Floats:
        """The held-out rows' sum of squared errors at each shrinkage."""
        data, means = self.data, gram.mean(axis=0)
        centred = gram - means - means[:, None] + means.mean()
        trace = max(centred.trace(), 0.0) or 1.0
        # The constant gets the largest eigenvalue. Dropping it leaves the intercept unpenalised.
        values, vectors = np.linalg.eigh(centred / trace + 2 / len(gram))
        inverses = 1 / (values[:-1].clip(0) + _SHRINKAGES[:, None])
        vectors = vectors[:, :-1]
        targets = 1.0 * (data.y[:, None] == np.unique(data.y)) if data.target.classes else None
        loads = vectors.T @ (data.y[:, None] if targets is None else targets)
        errors = np.zeros(len(_SHRINKAGES))
        weights = np.ones(len(data)) if data.weights is None else data.weights
        for removed, judged in folds:
            weighted = (inverses[:, None] * vectors[removed]).reshape(-1, len(loads))
            shape = len(_SHRINKAGES), len(removed), -1
            blocks = (weighted @ vectors[removed].T).reshape(shape) + TINY * np.eye(len(removed))
            residuals = np.linalg.solve(blocks, (weighted @ loads).reshape(shape))
            errors += (residuals[:, judged] ** 2).sum(axis=2) @ weights[removed[judged]]
        return errors


def _kernel(gram: Floats) -> Floats:
    squares = gram.diagonal() + gram.diagonal()[:, None] - 2 * gram
    return matern(squares / (typical_square(squares) * KERNEL.width**2))
