"""The table, the screen and the document of `transfer`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nirclf.model.acceptance.limits import HeldOutLimits
from nirclf.model.model import Model
from nirclf.moving.margins import widening
from nirclf.report.documents.strict import Document
from nirclf.report.screens.blocks import Block, Line, Sheet
from nirclf.report.text import figure
from nirclf.support.arrays import Floats
from nirclf.support.phrases import count
from nirclf.workflows.transfer import Transfer

_MOST_SHOWN = 10  # standards, worst first


def standards_table(record: Transfer) -> pd.DataFrame:
    """Each standard's error, before the transfer and while it was left out of it."""
    return pd.DataFrame({"id": record.standards, "before": record.before, "after": record.after})


def transfer_document(record: Transfer) -> Document:
    """What `transfer --json` prints."""
    return {
        "transfer": {
            "method": _method_text(record.weights),
            "weights": record.weights,
            "standards": len(record.standards),
            "measure": record.measure,
            "before": _rms(record.before),
            "after": _rms(record.after),
        },
        "command": record.spec.invocation.command_line,
        "notes": record.notes,
        "warnings": record.warnings,
    }


def transfer_blocks(record: Transfer, details: bool) -> Iterator[Block]:
    """The screen."""
    yield Line("Transfer", "heading")
    yield Line(
        f"The {record.measure} (root mean square) goes from {figure(_rms(record.before), 3)} to "
        f"{figure(_rms(record.after), 3)}, for samples that were left out.",
        "headline",
    )
    if (old := _half_width(record.original)) and (new := _half_width(record.model)):
        yield Line(f"The prediction interval goes from +/- {figure(old, 3)} to {figure(new, 3)}.")
    if factor := widening(record.original.limits, record.model.limits, record.model.confidence):
        yield Line(
            f"The limit of acceptance is {factor:.1f} times as wide, so a foreign material is "
            "harder to refuse."
        )
    yield Line(f"From {count(len(record.standards), 'sample')}: {_method_text(record.weights)}.")
    yield from (Line(note, "aside") for note in record.notes)
    table = standards_table(record).sort_values("after", ascending=False, kind="stable")
    shown = table if details else table[:_MOST_SHOWN]
    rows = [(name, figure(before, 3), figure(after, 3)) for name, before, after in shown.to_numpy()]
    title = "" if len(shown) == len(table) else f"The worst {len(shown)}"
    yield Sheet(title, ("Sample", "Before", "After"), rows)


def _method_text(weights: dict[str, float]) -> str:
    if len(weights) == 1:
        return next(iter(weights))
    return ", ".join(f"{name} {weight:.0%}" for name, weight in weights.items())


def _rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _half_width(model: Model) -> float | None:
    if model.classes or not isinstance(model.limits, HeldOutLimits):
        return None
    return model.limits.held_out.half_width(model.confidence)
