"""Blocks about a search."""

from collections.abc import Iterator

import pandas as pd

from nirclf.report.screens.blocks import Block, Line, Sheet
from nirclf.report.screens.model import member_text
from nirclf.report.screens.scores import comparison_text, error_headline
from nirclf.report.text import figure
from nirclf.support.phrases import count
from nirclf.workflows.records import Evaluation, SearchSummary

_SHOWN = 10  # pipelines, unless the model averages more


def leaderboard_blocks(
    search: SearchSummary, leaderboard: pd.DataFrame, scheme: str, details: bool
) -> Iterator[Block]:
    """The best pipelines, and how to reproduce each."""
    shown = leaderboard if details else leaderboard[: max(_SHOWN, leaderboard["in_model"].sum())]
    yield Line("Leaderboard", "heading")
    yield Line(
        f"{count(len(leaderboard), 'pipeline')} by {search.ranked[0].curve.measure.label} over "
        f"{scheme}; * is in the model. "
        "Picking the best makes these scores optimistic: they are not its error."
    )
    rows = [
        (
            f"{one['rank']}{'*' if one['in_model'] else ''}",
            one["command"].removeprefix(f"{search.command} "),
            figure(one["validation"], 3),
            figure(one["se"], 2),
        )
        for one in shown.to_dict("records")
    ]
    yield Sheet("Ranking" if details else "", ("", "Pipeline", "Score", "SE"), rows, text_columns=2)
    yield Line("To reproduce a row, add its options to:")
    yield Line(search.command, "command")


def baseline_blocks(record: Evaluation, search: SearchSummary) -> Iterator[Block]:
    """How a tuned PLS did, and the nested estimate if there is one."""
    baseline = search.baseline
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
