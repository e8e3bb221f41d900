"""One verdict for a sample, from all its scans."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os.path import commonprefix

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.model.acceptance.limits import Assessment
from nirclf.model.model import Model
from nirclf.model.prediction import Prediction
from nirclf.support.arrays import Floats
from nirclf.support.samples import Samples

_FAR_OUT = 2  # times the limit; a scan of good material seldom lies so far out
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
    verdicts = replace(verdicts, assessment=_heeding_scans(verdicts, scans, samples))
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


def _heeding_scans(verdicts: Prediction, scans: Prediction, samples: Samples) -> Assessment:
    """A mean must not hide a scan of something else, nor settle what every scan leaves open."""
    assessment, is_valid, of_row = verdicts.assessment, ~scans.is_invalid, samples.of_row
    distance = assessment.distance.copy()
    np.fmax.at(distance, of_row[is_valid], scans.assessment.distance[is_valid] / _FAR_OUT)
    distance[np.isnan(assessment.distance)] = np.nan
    by_scan = scans.assessment.candidates
    if assessment.candidates is None or by_scan is None:
        return assessment._replace(distance=distance)
    in_every_scan = samples.totals((~by_scan & is_valid).astype(np.float64)) == 0
    candidates = assessment.candidates | in_every_scan
    allows_verdict = by_scan[verdicts.values.astype(np.int64)[of_row], np.arange(len(scans))]
    dissenting = np.flatnonzero(is_valid & ~allows_verdict)
    candidates[scans.values.astype(np.int64)[dissenting], of_row[dissenting]] = True
    is_unsure = candidates.sum(axis=0) > 1
    return assessment._replace(distance=distance, candidates=candidates, is_unsure=is_unsure)


def names_of_samples(rows: Dataset, samples: Samples) -> list[str]:
    """By the --group column if there is one, and else from the rows' IDs."""
    if rows.group_names:
        return [rows.group_names[row] for row in samples.first_rows.tolist()]
    ids = [rows.row_name(row) for row in range(len(rows))]
    return names_from_ids(samples, ids, rows.id_columns.values())


def names_from_ids(
    samples: Samples, ids: Sequence[str], naming_columns: Iterable[Sequence[str]]
) -> list[str]:
    """By a column that has one name for each sample; else by what its scans' IDs start with."""
    firsts = samples.first_rows.tolist()
    for texts in naming_columns:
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
