"""Tests in which the sample is the unit. For single rows, each is the textbook's."""

import numpy as np
from scipy import special

from nirclf.support.arrays import Floats
from nirclf.support.samples import Samples
from nirclf.validate.outcome import Outcome, ratio


def t_test(values: Floats, samples: Samples) -> float:
    """The two-sided p-value against a mean of zero."""
    variance = samples.variance_of_mean(values)
    if variance == 0:
        return 0.0 if values.any() else 1.0
    statistic = abs(values.mean()) / np.sqrt(variance)
    return 2 * float(special.stdtr(samples.degrees_of_freedom, -statistic))


def sign_test(gains: Floats, samples: Samples) -> float:
    """McNemar's exact test, where each row's gain is 1, 0 or -1."""
    fewer, more = sorted(_wins_and_losses(samples.totals(gains)))
    return min(1.0, 2 * float(special.betainc(more, fewer + 1, 0.5))) if more else 1.0


def symmetry_test(outcome: Outcome) -> float:
    """McNemar's test with continuity correction; for several classes, Bowker's."""
    pairs = np.triu_indices(len(outcome.matrix), 1)
    if len(outcome.samples) < 2 or not (outcome.matrix + outcome.matrix.T)[pairs].all():
        return np.nan
    nets = _net_confusions(outcome)
    nets = nets[nets.any(axis=1)]
    if not len(nets):
        return 1.0
    wins, losses = np.transpose([_wins_and_losses(of_pair) for of_pair in nets])
    gaps = np.abs(wins - losses)
    if len(outcome.matrix) == 2:
        gaps = np.maximum(gaps - 1, 0)
    # Rao and Scott's correction, since one sample can tie several pairs of classes together.
    directions = nets / np.linalg.norm(nets, axis=1, keepdims=True)
    overlap = ((directions @ directions.T) ** 2).sum() / len(nets)
    statistic = ratio(gaps**2, wins + losses).sum()
    return float(special.chdtrc(len(nets) / overlap, statistic / overlap))


def _net_confusions(outcome: Outcome) -> Floats:
    """(pairs of classes, samples with errors): the errors one way, less those the other way."""
    is_wrong = outcome.errors != 0
    truth, said = outcome.truth[is_wrong], outcome.predicted[is_wrong]
    codes = np.minimum(truth, said) * len(outcome.matrix) + np.maximum(truth, said)
    pairs, pair_of_row = np.unique(codes, return_inverse=True)
    samples = Samples.of(outcome.samples.of_row[is_wrong], len(truth))
    nets = np.zeros((len(pairs), len(samples)))
    np.add.at(nets, (pair_of_row, samples.of_row), np.sign(said - truth))
    return nets


def _wins_and_losses(nets: Floats) -> tuple[float, float]:
    """The independent wins and losses that are as strong evidence as these samples' net gains."""
    if not nets.any():
        return 0.0, 0.0
    rows_to_a_win = nets @ nets / np.abs(nets).sum()
    return nets[nets > 0].sum() / rows_to_a_win, -nets[nets < 0].sum() / rows_to_a_win
