"""Blocks about what a model accepts and refuses, and about the samples that it got wrong."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from nirclf.report.screens.blocks import Block, Line, Sheet
from nirclf.report.screens.scores import error_headline, scorecard_blocks
from nirclf.report.tables.held_out import HeldOutTables
from nirclf.report.tables.trial import TrialTables
from nirclf.report.text import figure, percent
from nirclf.support.phrases import count, listing, quote
from nirclf.validate.outcome import Outcome

_MOST_WRONG_NAMED = 10  # the others are in the table of test predictions
_WORST_GROUPS = 3  # enough to show whether one batch stands apart


def headline_lines(tables: TrialTables) -> list[Line]:
    """What a reader should take away: the error, and what the model accepts and refuses."""
    scorecard, confidence = tables.trial.scorecard, tables.trial.model.confidence
    texts = [error_headline(scorecard)] if scorecard.outcome.has_answers else []
    if acceptance := _acceptance(scorecard.outcome, "row"):
        texts.append(f"At a confidence of {confidence * 100:.4g}% it {acceptance}.")
    if tables.sample_scores:
        texts.append(_by_sample(tables.sample_scores.scorecard.outcome))
    return [Line(text, "plain" if place else "headline") for place, text in enumerate(texts)]


def trial_blocks(tables: TrialTables, details: bool) -> Iterator[Block]:
    """The headlines, and the figures behind them."""
    yield from headline_lines(tables)
    if tables.trial.scorecard.outcome.has_answers:
        yield from _coverage_lines(tables.trial.scorecard.metrics)
        yield from scorecard_blocks(tables.scores, details)
    if tables.materials is not None:
        yield _materials_sheet(tables.materials)
    noun = "row" if tables.samples is None else "sample"
    if tables.wrong is not None and len(tables.wrong):
        yield _wrong_line(tables.wrong, noun)
    if tables.worst is not None:
        yield _worst_sheet(tables.worst, noun)


def held_out_lines(tables: HeldOutTables, group: str | None) -> Iterator[Line]:
    """The RMSECV and its worst residuals, and the declared groups that were predicted worst."""
    if not tables.model.classes:
        rmsecv = figure(tables.overall["rmsecv"], 3)
        yield Line(f"RMSECV {rmsecv}, on {tables.held_out.scheme} of the training rows.")
        residuals = [f"{quote(name)} {value:+.3g}" for name, value in tables.worst.items()]
        yield Line(f"Worst held-out residuals: {', '.join(residuals)}.")
    if not group or tables.groups is None:
        return
    measure, shown = ("error", percent) if tables.model.classes else ("rmse", figure)
    worst = tables.groups[tables.groups[measure] > 0].nlargest(_WORST_GROUPS, measure)
    named = [
        f"{quote(name)} {shown(value)}"
        for name, value in zip(worst["group"], worst[measure], strict=True)
    ]
    if named:
        what = "error" if tables.model.classes else "RMSE"
        yield Line(f"Highest held-out {what} by {quote(group)}: {', '.join(named)}.")


def _acceptance(outcome: Outcome, noun: str) -> str:
    """Empty if there are no distances."""
    parts, known, foreign = [], outcome.distances, outcome.foreign_distances
    if known is not None and not np.isnan(known).all():
        parts.append(
            f"accepts {_share(len(known) - int((known > 1).sum()), len(known), f'known {noun}')}"
        )
    if foreign is not None and not np.isnan(foreign).all():
        parts.append(f"refuses {_share(int((foreign > 1).sum()), len(foreign), f'foreign {noun}')}")
    return " and ".join(parts)


def _share(some: int, total: int, noun: str) -> str:
    return f"{some:,} of {count(total, noun)} ({percent(some / total)})"


def _by_sample(outcome: Outcome) -> str:
    parts, samples = [], len(outcome.truth)
    if not len(outcome.probabilities):
        parts.append(f"RMSEP {figure(outcome.rmse, 3)} on {count(samples, 'sample')}")
    elif outcome.has_answers:
        parts.append(f"{_share(int((outcome.errors != 0).sum()), samples, 'sample')} wrong")
    if acceptance := _acceptance(outcome, "sample"):
        parts.append(f"it {acceptance}")
    return f"From the mean of each sample's scans: {'; '.join(parts)}."


def _coverage_lines(metrics: dict[str, Any]) -> Iterator[Line]:
    if np.isnan(metrics["coverage"]):
        return
    share = percent(metrics["coverage"])
    if "mean_candidates" not in metrics:
        yield Line(f"The prediction intervals hold the measured value for {share} of the rows.")
    else:
        size = f"{metrics['mean_candidates']:.2f}"
        yield Line(f"The candidates, {size} a row, hold the true class for {share} of the rows.")


def _materials_sheet(materials: pd.DataFrame) -> Sheet:
    rows = [
        (material, f"{size:,}", f"{refused:,}", percent(refused / size))
        for material, size, refused in materials.itertuples(index=False)
    ]
    return Sheet("", ("Foreign material", "Rows", "Refused", "Share"), rows)


def _wrong_line(wrong: pd.DataFrame, noun: str) -> Line:
    return Line(f"Wrong {noun}s: {listing(wrong['id'], most=_MOST_WRONG_NAMED)}.")


def _worst_sheet(worst: pd.DataFrame, noun: str) -> Sheet:
    rows = [
        (name, status, figure(truth), figure(prediction), figure(residual, 3))
        for name, status, truth, prediction, residual in worst[
            ["id", "status", "truth", "prediction", "residual"]
        ].itertuples(index=False)
    ]
    header = (noun.title(), "Status", "Measured", "Predicted", "Residual")
    return Sheet("Worst residuals", header, rows, text_columns=2)
