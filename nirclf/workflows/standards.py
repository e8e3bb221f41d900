"""The rows that `transfer` learns from: one for each sample, in the model's columns."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nirclf.data.columns import Columns
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.model.model import Model
from nirclf.model.samples import names_of_samples
from nirclf.options.data import DataOptions
from nirclf.read.features import code_key
from nirclf.read.files import read_sides, with_labels
from nirclf.read.new_rows import read_like
from nirclf.read.source import source_name
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import listing, quote
from nirclf.support.samples import Samples
from nirclf.support.sources import Source
from nirclf.validate.replicates.groups import merge_groups, number_by_first_row
from nirclf.workflows.grouping import group_new_rows
from nirclf.workflows.saved import group_column

_FEWEST = 3  # samples: one to leave out, and two to show how their differences vary
_FEWEST_UNPAIRED = 10  # the mean of fewer says more of the samples than of the instrument
_MOST_LACKING = 0.02  # the share of channels that another grid may cost, at the spectrum's ends


@dataclass(frozen=True, kw_only=True)
class Standards:
    """Samples on the new instrument, with whatever else is known of them."""

    names: list[str]
    new: Floats  # each sample's mean row
    old: Floats | None  # the same on the model's instrument
    truth: Floats | None
    sources: Indices  # the column that each channel is read from
    scans: Dataset  # the rows behind `new`
    warnings: list[str]


def read_standards(model: Model, options: DataOptions) -> Standards:
    """DATA, paired with --reference or labelled by --target if one of those is given."""
    scans = _read(model, options.data or Path(), options, options.target)
    sources = _sources(model.columns, scans, source_name(options.data or Path()))
    reference, warnings = None, list(scans.warnings)
    if options.reference is not None:
        reference = _read_reference(model, options.reference, options)
        warnings += [*reference.warnings, *_unmatched_warnings(scans, reference)]
        scans, reference = _shared(scans, reference, options)
    samples = _find_samples(scans)
    _check_enough(len(samples), options)
    if options.target and not samples.agree_on(scans.y):
        raise InputError(f"--target: scans of one sample differ in {quote(options.target)}.")
    x = scans.x.copy()
    x[:, model.columns.channels] = x[:, sources]
    return Standards(
        names=names_of_samples(scans, samples),
        new=samples.means(x.T).T,
        old=None if reference is None else _partners(reference, scans, samples),
        truth=scans.y[samples.first_rows] if options.target else None,
        sources=sources,
        scans=scans,
        warnings=warnings,
    )


def _read_reference(model: Model, source: Source, options: DataOptions) -> Dataset:
    """It is from the model's instrument, so --unit and --labels are not meant for it."""
    reference = _read(model, source, replace(options, labels=None, unit=None), None)
    if reference.absent:
        names = listing(model.columns.names[j] for j in sorted(reference.absent))
        raise InputError(f"--reference: {source_name(source)} has no column {names}.")
    return reference


def _find_samples(scans: Dataset) -> Samples:
    """Repeat scans are one standard, or leaving one out would leave its twin in."""
    by_name = np.unique(_keys(scans), return_inverse=True)[1]
    found = group_new_rows(scans)[0].groups
    return Samples(number_by_first_row(by_name if found is None else merge_groups(by_name, found)))


def _partners(reference: Dataset, scans: Dataset, samples: Samples) -> Floats:
    """Each sample's mean row on the model's instrument."""
    sample_of = dict(zip(_keys(scans), samples.of_row.tolist(), strict=True))
    return Samples(np.array([sample_of[key] for key in _keys(reference)])).means(reference.x.T).T


def _unmatched_warnings(scans: Dataset, reference: Dataset) -> list[str]:
    """One file may well hold more than the standards; if both do, IDs may be mistyped."""
    ours, theirs = (dict(zip(_keys(one), _names(one), strict=True)) for one in (scans, reference))
    only_ours = [name for key, name in ours.items() if key not in theirs]
    only_theirs = [name for key, name in theirs.items() if key not in ours]
    if not (only_ours and only_theirs):
        return []
    return [
        f"Without a partner: {listing(only_ours)} in DATA; {listing(only_theirs)} in --reference."
    ]


def _read(model: Model, source: Source, options: DataOptions, label: str | None) -> Dataset:
    hints, columns = model.hints(options), model.columns
    pair = read_sides(source, hints)
    table = with_labels(pair.test or pair.train, options.labels, hints)
    rows = read_like(
        table,
        columns,
        model.target,
        needed=np.setdiff1d(model.needs, _ends(columns)).tolist(),
        label=label,
        group=group_column(table, options, model),
        id_name=options.id,
    )
    if label and not rows.is_labelled:
        raise InputError(f"--target: {table.features.source} has no values of {quote(label)}.")
    gappy = np.flatnonzero(np.isnan(rows.x[:, columns.channels]).any(axis=1))
    if len(gappy):
        names = listing(map(rows.row_name, gappy.tolist()))
        raise InputError(f"{table.features.source}: the spectra of {names} have gaps.")
    return rows


def _ends(columns: Columns) -> Indices:
    """The channels at either end of the spectrum that the new instrument may lack."""
    most = int(_MOST_LACKING * len(columns.channels) / 2) + 1
    return np.r_[columns.channels[:most], columns.channels[-most:]]


def _sources(columns: Columns, scans: Dataset, name: str) -> Indices:
    """Each channel's own column; or, past an end of the new range, the last that is there."""
    channels = columns.channels
    is_present = ~np.isin(channels, list(scans.absent))
    present, places = np.flatnonzero(is_present), np.arange(len(channels))
    is_past_an_end = (places < present[0]) | (places > present[-1])
    is_excused = is_past_an_end & np.isin(channels, _ends(columns))
    lacking = channels[~is_present & ~is_excused].tolist()
    if lacking:
        raise InputError(
            f"{name} lacks the channels {listing(columns.names[j] for j in lacking)}. Refit on the "
            "range that both instruments have, with --features LO:HI."
        )
    return channels[places.clip(present[0], present[-1])]


def _names(rows: Dataset) -> list[str]:
    return list(rows.group_names) or [rows.row_name(row) for row in range(len(rows))]


def _keys(rows: Dataset) -> list[str]:
    return list(map(code_key, _names(rows)))


def _shared(scans: Dataset, reference: Dataset, options: DataOptions) -> tuple[Dataset, Dataset]:
    """The rows of each that have a partner in the other."""
    for rows, source in ((scans, options.data), (reference, options.reference)):
        if not rows.id_columns and not rows.group_names:
            raise InputError(
                f"Standards are paired by ID, but no column of {source_name(source or Path())} "
                "names its rows; give it with --id."
            )
    shared = list(set(_keys(scans)) & set(_keys(reference)))
    if not shared:
        raise InputError(
            f"--reference shares no ID with DATA: it has {listing(_names(reference), most=3)}, "
            f"and DATA has {listing(_names(scans), most=3)}."
        )
    ours, theirs = (np.flatnonzero(np.isin(_keys(rows), shared)) for rows in (scans, reference))
    return scans.take(ours), reference.take(theirs)


def _check_enough(samples: int, options: DataOptions) -> None:
    fewest = _FEWEST_UNPAIRED if options.unpaired else _FEWEST
    if samples < fewest:
        raise InputError(f"This transfer needs {fewest} samples or more, but has only {samples}.")
