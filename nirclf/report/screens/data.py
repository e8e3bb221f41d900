"""Blocks about the data: its sizes, its checks and its maps."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nirclf.data.columns import Columns
from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.report.screens.blocks import Block, Line, Series, Sheet, Sketch
from nirclf.report.tables.data import class_members
from nirclf.report.text import figure
from nirclf.support.arrays import Floats
from nirclf.support.phrases import count, listing, quote

if TYPE_CHECKING:
    from nirclf.workflows.explore import Maps
    from nirclf.workflows.study import Study

MAP_TITLES = {"all": "t-SNE of all rows", "train": "t-SNE of training rows"}
_MOST_LEFT_OUT = 50  # named for each reason; a column that is left out must not go unnoticed


def columns_text(columns: Columns) -> str:
    """How many columns there are, and of what kind."""
    if columns.axis is None:
        text = f", {len(columns.levels)} of them text" if columns.levels else ""
        return count(len(columns.names), "feature") + text
    others = np.delete(np.array(columns.names, object), columns.channels).tolist()
    beside = f", and {listing(others)}" if others else ""
    return f"{count(len(columns.channels), 'channel')}, {columns.axis.span}{beside}"


def target_text(target: Target) -> str:
    """What is predicted."""
    if isinstance(target.cut, tuple):
        low, high = target.cut
        cut = f", Low below {low:g}, OK from {low:g} to {high:g}, High above {high:g}"
    else:
        cut = "" if target.cut is None else f", High above {target.cut:g}"
    positive = f"; the positive class is {quote(target.positive)}" if target.positive else ""
    if target.genuine is not None:
        positive = f"; the one class is {quote(target.genuine)}"
    return f"{'label' if target.classes else 'target'} {quote(target.name)}{cut}{positive}"


def data_blocks(
    train: Dataset | None,
    test: Dataset | None,
    left_out: dict[str, str],
    notes: list[str],
    foreign: Dataset | None = None,
) -> Iterator[Block]:
    """The section that says what was read."""
    named = {"Training:": train, "Test:": test, "Foreign:": foreign}
    sides = {name: side for name, side in named.items() if side}
    first = next(iter(sides.values()))
    yield Line("Data", "heading")
    yield Line(f"{columns_text(first.columns)}; {target_text(first.target)}.")
    for name, side in sides.items():
        yield Line(f"{name:9} {count(len(side), 'row')}{_labels_text(side)}")
    for reason in dict.fromkeys(left_out.values()):
        names = [name for name, why in left_out.items() if why == reason]
        yield Line(f"Left out ({reason}): {listing(names, most=_MOST_LEFT_OUT)}.", "aside")
    yield from (Line(note, "aside") for note in notes)


def _labels_text(rows: Dataset) -> str:
    if not rows.is_labelled:
        return ""
    if not rows.target.classes:
        return f"; from {figure(rows.y.min())} to {figure(rows.y.max())}"
    counts = rows.class_counts().items()
    return "; " + ", ".join(f"{label}: {size:,} ({size / len(rows):.0%})" for label, size in counts)


def inspection_blocks(study: "Study", checks: pd.DataFrame) -> Iterator[Block]:
    """The screen of `inspect`."""
    problems = checks["check"][checks["is_problem"]].str.lower().tolist()
    if problems:
        yield Line(f"{count(len(problems), 'check')} to look into: {', '.join(problems)}.", "bad")
    else:
        yield Line("No check found a problem.", "good")
    yield from data_blocks(study.train, study.test, study.left_out, study.notes)
    rows = [
        (
            "!" if found.is_problem else "",
            str(found.check),
            f"{found.result} {found.advice}".strip(),
        )
        for found in checks.itertuples()
    ]
    yield Sheet("", ("", "Check", "Result and next step"), rows, text_columns=3)


def by_class(points: Floats, y: Floats, target: Target) -> list[Series]:
    """Points in two dimensions, as a series for each class."""
    members = class_members(y, target)
    return [Series(label, points[rows, 0], points[rows, 1]) for label, rows in members.items()]


def map_blocks(maps: "Maps") -> Iterator[Block]:
    """The screen of `tsne`."""
    study = maps.study
    for name, points in maps.points.items():
        if name == "all" or study.test:
            series = by_class(points, maps.y[: len(points)], study.train.target)
            yield Sketch(MAP_TITLES[name], series, has_ticks=False)
    yield from data_blocks(study.train, study.test, study.left_out, maps.notes)
