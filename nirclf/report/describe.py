"""Blocks about the data: its sizes, its checks and its maps."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from nirclf.data.dataset import Columns, Dataset, Target
from nirclf.report.blocks import Block, Line, Series, Sheet, Sketch, figure
from nirclf.support.arrays import Flags, Floats
from nirclf.support.phrases import count, listing, quote

if TYPE_CHECKING:
    from nirclf.workflows.explore import Inspection, Maps

MAP_TITLES = {"all": "All rows", "train": "Training rows"}


def columns_text(columns: Columns) -> str:
    waves = columns.wavelengths
    if waves is None:
        text = f", {len(columns.levels)} of them text" * bool(columns.levels)
        return count(len(columns.names), "feature") + text
    others = np.delete(np.array(columns.names, object), columns.channels).tolist()
    span = f"{waves[0]:g} to {waves[-1]:g} {columns.unit}".strip()
    return f"{count(len(waves), 'channel')}, {span}" + f", and {listing(others)}" * bool(others)


def target_text(target: Target) -> str:
    cut = "" if target.cut is None else f", High above {target.cut:g}"
    positive = f"; the positive class is {quote(target.positive)}" if target.positive else ""
    return f"{'label' if target.classes else 'target'} {quote(target.name)}{cut}{positive}"


def data_blocks(
    train: Dataset | None, test: Dataset | None, left_out: dict[str, str], notes: list[str]
) -> Iterator[Block]:
    sides = {name: side for name, side in (("Training", train), ("Test", test)) if side}
    first = next(iter(sides.values()))
    yield Line("Data", "heading")
    yield Line(f"{columns_text(first.columns)}; {target_text(first.target)}.")
    for name, side in sides.items():
        counts = side.class_counts()
        shares = [f"{label}: {rows:,} ({rows / len(side):.0%})" for label, rows in counts.items()]
        if side.is_labelled and not counts:
            shares = [f"from {figure(side.y.min())} to {figure(side.y.max())}"]
        yield Line(
            f"{name + ':':9} {count(len(side), 'row')}" + f"; {', '.join(shares)}" * bool(shares)
        )
    for reason in dict.fromkeys(left_out.values()):
        names = [name for name, why in left_out.items() if why == reason]
        yield Line(f"Left out ({reason}): {listing(names, most=50)}.", "aside")
    yield from (Line(note, "aside") for note in notes)


def inspection_blocks(inspection: "Inspection") -> Iterator[Block]:
    study = inspection.study
    yield from data_blocks(study.train, study.test, study.left_out, study.notes)
    rows = [
        ("!" if found.is_problem else "", found.check, f"{found.result} {found.advice}".strip())
        for found in inspection.findings
    ]
    yield Sheet("", ("", "Check", "Result and next step"), rows, text_columns=3)


def class_members(y: Floats, target: Target) -> dict[str, Flags]:
    """The rows of each class that has any; a measured target goes by thirds."""
    labels = list(target.classes)
    if not labels:
        low, high = np.nanquantile(y, [1 / 3, 2 / 3])
        labels = [f"up to {figure(low)}", "between", f"above {figure(high)}"]
        y = np.where(np.isnan(y), y, np.searchsorted([low, high], y))
    members = {label: y == code for code, label in enumerate(labels)} | {"(no label)": np.isnan(y)}
    return {label: rows for label, rows in members.items() if rows.any()}


def by_class(points: Floats, y: Floats, target: Target) -> list[Series]:
    members = class_members(y, target)
    return [Series(label, points[rows, 0], points[rows, 1]) for label, rows in members.items()]


def map_blocks(maps: "Maps") -> Iterator[Block]:
    study = maps.study
    yield from data_blocks(study.train, study.test, study.left_out, study.notes)
    for name, points in maps.points.items():
        if name == "all" or study.test:
            series = by_class(points, maps.y[: len(points)], study.train.target)
            yield Sketch(f"t-SNE of {MAP_TITLES[name].lower()}", series, has_ticks=False)
