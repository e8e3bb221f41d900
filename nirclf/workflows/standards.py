"""The rows that `transfer` learns from: one for each sample, in the model's columns."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nirclf.data.columns import Columns
from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.model.model import Model
from nirclf.options.data import DataOptions
from nirclf.read.features import code_key
from nirclf.read.files import read_sides, with_labels
from nirclf.read.new_rows import read_like
from nirclf.read.source import source_name
from nirclf.support.arrays import Floats, Indices
from nirclf.support.phrases import listing, quote
from nirclf.support.samples import Samples
from nirclf.support.sources import Source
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
        reference = _read(model, options.reference, replace(options, labels=None), None)
        if reference.absent:
            raise InputError("--reference must have all the model's columns.")
        scans, reference = _shared(scans, reference, options)
        warnings += reference.warnings
    names = list(dict.fromkeys(_keys(scans)))
    samples = _samples(scans, names)
    _check_enough(len(names), options)
    if options.target and not samples.agree_on(scans.y):
        raise InputError(f"--target: scans of one sample differ in {quote(options.target)}.")
    x = scans.x.copy()
    x[:, model.columns.channels] = x[:, sources]
    return Standards(
        names=[_names(scans)[row] for row in samples.first_rows.tolist()],
        new=samples.means(x.T).T,
        old=None if reference is None else _samples(reference, names).means(reference.x.T).T,
        truth=scans.y[samples.first_rows] if options.target else None,
        sources=sources,
        scans=scans,
        warnings=warnings,
    )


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
    lacking = sorted(scans.absent.intersection(channels.tolist()) - set(_ends(columns).tolist()))
    if lacking:
        raise InputError(
            f"{name} lacks the channels {listing(columns.names[j] for j in lacking)}. Refit on the "
            "range that both instruments have, with --features LO:HI."
        )
    present = np.flatnonzero(~np.isin(channels, list(scans.absent)))
    places = np.searchsorted(present, np.arange(len(channels))).clip(0, len(present) - 1)
    return channels[present[places]]


def _names(rows: Dataset) -> list[str]:
    return list(rows.group_names) or [rows.row_name(row) for row in range(len(rows))]


def _keys(rows: Dataset) -> list[str]:
    return list(map(code_key, _names(rows)))


def _samples(rows: Dataset, keys: list[str]) -> Samples:
    number = {key: place for place, key in enumerate(keys)}
    return Samples(np.array([number[key] for key in _keys(rows)], np.int64))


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
