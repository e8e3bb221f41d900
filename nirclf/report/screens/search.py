"""Blocks about a search."""

from collections.abc import Iterator

import pandas as pd

from nirclf.report.screens.blocks import Block, Line, Sheet
from nirclf.report.screens.model import member_text
from nirclf.report.screens.scores import comparison_text, error_headline
from nirclf.report.text import figure
from nirclf.support.phrases import count
from nirclf.workflows.records import Evaluation, SearchSummary

_SHOWN = 5  # pipelines, beside those in the model


def leaderboard_blocks(
    search: SearchSummary, leaderboard: pd.DataFrame, scheme: str, details: bool
) -> Iterator[Block]:
    """The best pipelines, and how to reproduce each."""
    is_shown = (leaderboard["rank"] <= _SHOWN) | leaderboard["in_model"]
    screened = f"After a screen of {search.screened:,}: " if search.screened else ""
    measure = search.ranked[0].curve.measure.label
    yield Line("Leaderboard", "heading")
    yield Line(
        f"{screened}{count(len(leaderboard), 'pipeline')} by {measure} "
        f"over {scheme}. Picking the best makes these scores optimistic: they are not its error."
    )
    rows = [
        (
            str(one["rank"]),
            one["command"].removeprefix(f"{search.command} "),
            figure(one["validation"], 3),
            f"{one['weight']:.0%}" if one["in_model"] else "",
        )
        for one in (leaderboard if details else leaderboard[is_shown]).to_dict("records")
    ]
    header = ("", "Pipeline", "Score", "Weight")
    yield Sheet("Ranking" if details else "", header, rows, text_columns=2)
    yield Line("To reproduce a row, add its options to:")
    yield Line(search.command, "command")


def baseline_blocks(record: Evaluation, search: SearchSummary) -> Iterator[Block]:
    """How a tuned PLS did, and the nested estimate if there is one."""
    if baseline := search.baseline:
        (pls,) = baseline.model.members
        yield Line("Baseline: PLS-DA" if baseline.model.classes else "Baseline: PLS", "heading")
        yield Line(f"{member_text(pls)}, chosen by RMSECV on the same folds.")
        if baseline.scorecard:
            yield Line(error_headline(baseline.scorecard))
    yield from (Line(comparison_text(comparison)) for comparison in record.comparisons)
    if search.nested:
        yield Line("The whole search, on unseen training rows", "heading")
        kind = f"Nested {record.spec.search.nested}-fold"
        yield Line(error_headline(search.nested, kind), "headline")
