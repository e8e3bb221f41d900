"""One verdict for a sample, from all its scans."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os.path import commonprefix

import numpy as np

from nirclf.model.model import Model
from nirclf.model.prediction import Prediction
from nirclf.support.arrays import Floats
from nirclf.support.samples import Samples

_SEPARATORS = " _-.#(/"  # between a sample's name and a scan's own mark


def judge_samples(
    model: Model, scans: Prediction, samples: Samples, names: list[str]
) -> Prediction:
    """Judge the mean of each sample's valid scans. A sample with none is invalid."""
    is_valid = ~scans.is_invalid
    counts = samples.totals(is_valid.astype(np.float64))

    def mean_of_valid(values: Floats) -> Floats:
        return samples.totals(np.where(is_valid, values, 0)) / counts.clip(1)

    responses, novelty = map(mean_of_valid, (scans.answers.responses, scans.answers.novelty))
    verdicts = model.conclude(names, responses, novelty, counts.astype(np.int64))
    if len(model.classes) == 1:
        agreement = mean_of_valid(1.0 * (scans.labels == verdicts.labels[samples.of_row]))
    elif model.classes:
        agreement = mean_of_valid(1.0 * (scans.values == verdicts.values[samples.of_row]))
    else:
        variance = mean_of_valid((scans.values - verdicts.values[samples.of_row]) ** 2)
        agreement = np.sqrt(variance * counts / np.where(counts > 1, counts - 1, np.nan))
    empty = np.flatnonzero(counts == 0).tolist()
    faults = {sample: scans.faults[samples.first_rows[sample]] for sample in empty}
    return replace(verdicts, faults=faults, warnings=scans.warnings, agreement=agreement)


def sample_names(
    samples: Samples, ids: Sequence[str], id_columns: Mapping[str, Sequence[str]]
) -> list[str]:
    """By a column that has one name for each sample; else by what its scans' IDs start with."""
    firsts = samples.first_rows.tolist()
    for texts in id_columns.values():
        names = [texts[row] for row in firsts]
        is_constant = all(text == names[k] for text, k in zip(texts, samples.of_row, strict=True))
        if is_constant and len(set(names)) == len(names):
            return names
    scans: list[list[str]] = [[] for _ in firsts]
    for name, sample in zip(ids, samples.of_row.tolist(), strict=True):
        scans[sample].append(name)
    stems = [commonprefix(own).rstrip(_SEPARATORS) for own in scans]  # noqa: RUF071 (not paths)
    are_names = all(stems) and len(set(stems)) == len(stems) and not "".join(ids).isdigit()
    return stems if are_names else [own[0] for own in scans]
