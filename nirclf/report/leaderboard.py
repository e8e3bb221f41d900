"""Blocks about a search."""

from collections.abc import Iterator

from nirclf.report.blocks import Block, Line, Sheet, figure
from nirclf.report.coefficients import member_text
from nirclf.report.scores import comparison_text, headline
from nirclf.support.phrases import count
from nirclf.workflows.results import Evaluation, SearchSummary

_SHOWN = 10


def leaderboard_blocks(result: Evaluation, search: SearchSummary, details: bool) -> Iterator[Block]:
    used, label = len(result.runs[0].model.members), search.ranked[0].curve.measure.label
    shown = search.ranked[: None if details else max(_SHOWN, used)]
    yield Line("Leaderboard", "heading")
    yield Line(
        f"{count(len(search.ranked), 'pipeline')} by {label} over {result.scheme}; * is in the "
        "model. "
        "Picking the best makes these scores optimistic: they are not its error."
    )
    rows = [
        (f"{rank}{'*' * (rank <= used)}", one.options, figure(one.validation, 3), figure(one.se, 2))
        for rank, one in enumerate(shown, 1)
    ]
    yield Sheet("Ranking" * details, ("", "Pipeline", "Score", "SE"), rows, text_columns=2)
    yield Line("To reproduce a row, add its options to:")
    yield Line(search.command, "command")


def baseline_blocks(result: Evaluation, search: SearchSummary) -> Iterator[Block]:
    baseline = search.baseline
    yield Line("Baseline: PLS" + "-DA" * bool(baseline.model.classes), "heading")
    yield Line(f"{member_text(baseline.model.members[0])}, chosen by RMSECV on the same folds.")
    if baseline.scorecard:
        yield Line(headline(baseline.scorecard))
    yield from (Line(comparison_text(comparison)) for comparison in result.comparisons)
    if search.nested:
        yield Line("The whole search, on unseen training rows", "heading")
        yield Line(headline(search.nested, f"Nested {result.settings.nested}-fold"), "headline")
