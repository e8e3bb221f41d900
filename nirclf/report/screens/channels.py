"""The screen of `select-channels`."""

from collections.abc import Iterator

import numpy as np

from nirclf.report.screens.blocks import Block, Line, Series, Sheet, Sketch
from nirclf.report.screens.data import data_blocks
from nirclf.report.screens.model import filters_text, noun
from nirclf.report.screens.selection import certificate
from nirclf.report.tables.channels import ChannelTables
from nirclf.report.text import capitalised, figure, percent
from nirclf.select.channels import Outcome
from nirclf.support.phrases import count, listing
from nirclf.workflows.channels import ChannelStudy


def channel_blocks(record: ChannelStudy, runs: list[ChannelTables]) -> Iterator[Block]:
    """For each learner: how few channels will do, the evidence, and which they are."""
    study = record.study
    for tables in runs:
        if len(runs) > 1:
            yield Line(f"--penalty {tables.counts.penalty}", "heading")
        yield from _answer_lines(record, tables)
        yield _chosen_sheet(tables)
        yield from _count_blocks(record, tables)
        yield Line("To fit, test and save that model, add --save FILE to:")
        yield Line(record.command(tables.counts), "command")
        outcomes = [*tables.counts.subsets, tables.counts.whole]
        yield from certificate(max(one.curve.kkt.max() for one in outcomes))
    yield from data_blocks(study.train, study.test, study.left_out, study.notes, None)


def _error_text(tables: ChannelTables, outcome: Outcome) -> str:
    return percent(outcome.error) if tables.train.target.classes else figure(outcome.error, 3)


def _answer_lines(record: ChannelStudy, tables: ChannelTables) -> Iterator[Line]:
    counts, columns, width = tables.counts, tables.train.columns, record.spec.model.bandwidth
    fewest, whole, column = counts.fewest, counts.whole, noun(columns)
    few = filters_text(fewest.count, width, columns) if width else count(fewest.count, column)
    error = "error" if tables.train.target.classes else "RMSE"
    if not counts.has_signal:
        yield Line(f"No set of {column}s does clearly better than guessing.", "bad")
    yield Line(
        f"With {few}, the validation {error} is {_error_text(tables, fewest)}; with all "
        f"{count(whole.count, column)} it is {_error_text(tables, whole)}.",
        "headline",
    )
    yield Line("That is the fewest within a standard error of the best of the small sets.")
    if fewest.curve.first_within(whole.curve.bound(1)) is None:
        yield Line(f"All the {column}s together do clearly better, by {whole.curve.measure.label}.")
    if counts.idle:
        idle = listing(columns.names[j] for j in counts.idle)
        yield Line(f"The refit gives {idle} no weight, so the saved model will not read that.")
    if counts.best is counts.subsets[-1] and counts.best.count < whole.count:
        yield Line("The largest set was the best; raise --max-features to try more.")


def _chosen_sheet(tables: ChannelTables) -> Sheet:
    rows = [
        (name, "" if np.isnan(low) else f"{low:g} to {high:g}", percent(frequency))
        for name, _, low, high, frequency in tables.chosen.itertuples(index=False)
    ]
    header = (
        noun(tables.train.columns).title(),
        "Range in 80% of half-samples",
        "Chosen exactly in",
    )
    if tables.chosen["low"].isna().all():
        return Sheet("", (header[0], "Chosen in"), [(name, share) for name, _, share in rows])
    return Sheet("", header, rows)


def _count_blocks(record: ChannelStudy, tables: ChannelTables) -> Iterator[Block]:
    counts, column = tables.counts, noun(tables.train.columns)
    measure = capitalised(counts.whole.curve.measure.label)
    marks = {counts.best: "best", counts.fewest: "fewest", counts.whole: "all"}
    rows = [
        (
            marks.get(one, ""),
            f"{one.count:,}",
            _error_text(tables, one),
            figure(one.validation, 3),
            figure(one.se, 2),
        )
        for one in (*counts.subsets, counts.whole)
    ]
    error = "Error" if tables.train.target.classes else "RMSE"
    yield Sheet(
        f"Over {record.scheme}, each with its own search",
        ("", f"{column.title()}s", error, measure, "Std. error"),
        rows,
        marked=int(tables.by_count["chosen"].argmax()),
    )
    if len(counts.subsets) > 1:
        sizes, figures = (tables.by_count[name].to_numpy() for name in ("count", "validation"))
        series = [
            Series("best subset", sizes, figures),
            Series(f"all {column}s", sizes, np.full(len(sizes), counts.whole.validation)),
        ]
        title = f"{measure} by the number of {column}s"
        yield Sketch(title, series, joined=True, mark_x=counts.fewest.count)
