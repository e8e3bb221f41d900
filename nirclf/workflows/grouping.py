"""Decide which rows are one sample."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from nirclf.data.dataset import Challenge, Dataset
from nirclf.data.target import Target
from nirclf.explore.checks import Finding
from nirclf.options.specification import Specification
from nirclf.support.arrays import Indices
from nirclf.support.phrases import count, listing, quote
from nirclf.validate.replicates.groups import (
    dissolve,
    has_company,
    merge_groups,
    number_by_first_row,
)
from nirclf.validate.replicates.spectra import Spectra
from nirclf.workflows.naming import Replicates, named_replicates, names_alone

# Comparing rows' values takes up to the square of their number, and beyond this outlasts scoring.
MOST_NEW_ROWS_COMPARED = 20_000
# Once this share of the rows has company, file order could only join different samples.
_EXPLAINED_SHARE = 0.8
# One sample to fit, one to validate and one to test.
_FEWEST_SAMPLES = 3


def find_groups(rows: Dataset, spec: Specification) -> tuple[Finding, Indices | None]:
    """What was found in the training table, and the groups that the splits must keep whole."""
    if rows.groups is not None:
        result = f"Rows are grouped by {quote(spec.data.group or 'groups')}."
        return Finding("Replicates", result), number_by_first_row(rows.groups)
    found = infer_replicates(rows)
    if found is None:
        return Finding("Replicates", "None found."), None
    groups: Indices | None = found.groups
    advice = "Each set stays on one side of every split; name the sample column with --group."
    if spec.validation.has_given_splits:
        given = "--splits-file" if spec.validation.splits_file else "cv"
        advice = f"{given} is followed as given; if it parts them, use --group instead."
        groups = None
    elif scarce := _scarce_classes(rows, found.groups):
        groups, advice = _part_scarce_classes(rows, found.groups, scarce)
    return Finding("Replicates", _describe(found, "row"), advice, is_problem=True), groups


def group_new_rows(rows: Dataset) -> tuple[Dataset, list[str]]:
    """Test or new rows with their groups, declared or else inferred, and notes to show."""
    if rows.groups is not None:
        return replace(rows, groups=number_by_first_row(rows.groups)), []
    is_too_tall = len(rows) > MOST_NEW_ROWS_COMPARED
    found = infer_replicates(rows, compares_values=not is_too_tall)
    notes = []
    if found:
        notes.append(f"{_describe(found, 'test row')} Intervals count each set as one sample.")
    if is_too_tall and Spectra(rows).are_comparable:
        notes.append(
            f"Among more than {MOST_NEW_ROWS_COMPARED:,} test rows, repeat scans are sought only "
            "by their IDs; if there are others, name the sample column with --group."
        )
    return replace(rows, groups=found.groups if found else None), notes


def group_challenge(challenge: Challenge) -> Challenge:
    """Foreign rows with their groups, declared or else inferred."""
    rows = challenge.rows
    # The scans of one sample share a label, which helps to find them.
    materials, codes = np.unique(challenge.materials, return_inverse=True)
    target = Target(rows.target.name, tuple(materials.tolist()))
    grouped, _ = group_new_rows(replace(rows, y=codes.astype(np.float64), target=target))
    return challenge._replace(rows=replace(rows, groups=grouped.groups))


def groups_from_names(id_columns: Mapping[str, Sequence[str]]) -> Indices | None:
    """A group for each row, from repeated IDs or scan names alone; None if all stand alone."""
    found = names_alone(id_columns)
    return found.groups if found else None


def infer_replicates(rows: Dataset, compares_values: bool = True) -> Replicates | None:
    """The groups that the rows' names, values and order show; None if every row stands alone."""
    if len(rows) < 2:
        return None
    spectra = Spectra(rows)
    named = named_replicates(rows, spectra.look_alike)
    signs = [named] if named else []
    if compares_values and spectra.are_comparable:
        signs = _with_sign(signs, Replicates(spectra.near_copies(), "copies or near-copies"))
        is_explained = bool(signs) and has_company(_merged(signs)).mean() >= _EXPLAINED_SHARE
        if not is_explained and (runs := spectra.runs()) is not None:
            signs = _with_sign(signs, Replicates(runs, "adjacent rows that are alike"))
    elif compares_values and (copies := spectra.copies_among_zeros()) is not None:
        signs = _with_sign(signs, Replicates(copies, "copies"))
    if not signs:
        return None
    return Replicates(_merged(signs), ", or ".join(sign.kind for sign in signs))


def lone_sample_warnings(train: Dataset, group: str | None) -> list[str]:
    """A warning if declared groups leave a class only one sample."""
    if train.groups is None or not train.target.classes:
        return []
    lone = [
        name
        for code, name in enumerate(train.target.classes)
        if len(np.unique(train.groups[train.y == code])) == 1
    ]
    if not lone:
        return []
    return [
        f"By {quote(group or 'groups')}, the training rows have only one sample of "
        f"{listing(lone)}. No split can both learn such a class and test it, so the validation "
        "error does not show how well it is recognised; add samples."
    ]


def _merged(signs: list[Replicates]) -> Indices:
    return reduce(merge_groups, (sign.groups for sign in signs))


def _with_sign(signs: list[Replicates], new: Replicates) -> list[Replicates]:
    """The signs of replicates, with the new one if it joins any rows that they leave apart."""
    last_group = _merged(signs).max() if signs else len(new.groups) - 1
    return [*signs, new] if _merged([*signs, new]).max() < last_group else signs


def _describe(found: Replicates, noun: str) -> str:
    sizes = np.bincount(found.groups)
    return (
        f"{count(int(sizes[sizes > 1].sum()), noun)} look like replicates: "
        f"{count(int((sizes > 1).sum()), 'set')} of {found.kind}."
    )


def _class_codes(rows: Dataset) -> Indices:
    """Each row's class; a measured target counts as one."""
    return rows.codes if rows.target.classes else np.zeros(len(rows), np.int64)


def _scarce_classes(rows: Dataset, groups: Indices) -> list[int]:
    """The classes that the groups leave with too few samples to validate."""
    codes = _class_codes(rows)
    return [
        code
        for code in np.unique(codes).tolist()
        if len(np.unique(groups[codes == code])) < min(_FEWEST_SAMPLES, np.sum(codes == code))
    ]


def _part_scarce_classes(
    rows: Dataset, groups: Indices, scarce: list[int]
) -> tuple[Indices | None, str]:
    """The groups less those of these classes, and the advice that says so."""
    kept = dissolve(groups, np.flatnonzero(np.isin(_class_codes(rows), scarce)))
    classes = rows.target.classes
    which = f" of {listing(classes[code] for code in scarce)}" if classes else ""
    advice = (
        f"That leaves too few samples{which} to validate, so those rows are split one by one "
        "and the error is optimistic. Add samples, or name the sample column with --group."
    )
    return (kept if has_company(kept).any() else None), advice
