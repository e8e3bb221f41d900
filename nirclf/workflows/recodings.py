"""Leave out the columns that only repeat the label."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from nirclf.data.columns import find_columns
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.explore.giveaways import recodings
from nirclf.options.data import DataOptions
from nirclf.support.phrases import listing, quote

if TYPE_CHECKING:
    from nirclf.workflows.study import Study


def without_recodings(study: "Study", options: DataOptions) -> "Study":
    """The study less the columns that recode its training rows' label, unless they were named."""
    names, label = study.train.columns.names, quote(study.train.target.name)
    named = find_columns(names, [*options.features, *options.covariates])
    found = {j: how for j, how in recodings(study.train).items() if j not in named}
    if not found:
        return study
    listed = listing(names[j] for j in found)
    cure = "--covariates brings in a column that will be known when new rows are predicted."
    if len(found) == len(names):
        raise InputError(f"Every feature only repeats {label}: {listed}. {cure}")
    kept = np.delete(np.arange(len(names)), list(found))
    columns = study.train.columns.take(kept.tolist())

    def narrowed(rows: Dataset) -> Dataset:
        return replace(rows, x=rows.x[:, kept], columns=columns)

    challenge = study.challenge
    warning = f"Left out for giving {label} away in every training row: {listed}. {cure}"
    return replace(
        study,
        train=narrowed(study.train),
        test=narrowed(study.test) if study.test else None,
        challenge=challenge._replace(rows=narrowed(challenge.rows)) if challenge else None,
        left_out=study.left_out | {names[j]: how for j, how in found.items()},
        warnings=[*study.warnings, warning],
    )
