"""Decide which rows are one sample."""

import numpy as np

from nirclf.explore.checks import Finding
from nirclf.options.specification import Specification
from nirclf.read.training import Training
from nirclf.support.arrays import Indices
from nirclf.support.phrases import count, quote
from nirclf.validate.replicates import find_replicates, merge_groups


def find_groups(training: Training, spec: Specification) -> tuple[Finding, Indices | None]:
    """What was found, and the groups that the splits must keep whole."""
    train = training.rows
    if train.groups is not None:
        result = f"Rows are grouped by {quote(spec.data.group or 'groups')}."
        return Finding("Replicates", result), train.groups
    groups = find_replicates(train.x, train.columns.numeric, len(train.target.classes))
    kind = "copies or near-copies"
    if training.samples:
        # Merging several ID columns, such as sample and scan number, could chain all the rows.
        name = max(training.samples, key=lambda name: training.samples[name].max())
        by_id = training.samples[name]
        groups = by_id if groups is None else merge_groups(by_id, groups)
        kind = f"repeats of one {quote(name)}"
    if groups is None:
        return Finding("Replicates", "None found."), None
    sizes = np.bincount(groups)
    result = (
        f"{count(int(sizes[sizes > 1].sum()), 'row')} look like replicates: "
        f"{count(int((sizes > 1).sum()), 'set')} of {kind}."
    )
    if spec.validation.has_given_splits:
        given = "--splits-file" if spec.validation.splits_file else "cv"
        advice = f"{given} is followed as given; if it parts them, use --group instead."
        return Finding("Replicates", result, advice, True), None
    advice = "Each set stays on one side of every split; name the sample column with --group."
    return Finding("Replicates", result, advice, True), groups
