"""Pictures of how well an amount is predicted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from nirclf.model.acceptance.limits import HeldOutLimits
from nirclf.model.model import Model
from nirclf.model.prediction import OUT_OF_RANGE, UNKNOWN
from nirclf.report.plots.canvas import BLUE, GREY, ORANGE, Picture, legend, short
from nirclf.report.plots.points import Named, draw_faint_points, draw_points, name_points
from nirclf.report.tables.evaluation import RunTables
from nirclf.report.text import figure

_NAMED = 5  # rows; as many as the table of worst residuals has
_HELD_OUT = "Training, held out"
_MARGIN = 0.08  # of an axis, as room for the names


def amount_pictures(tables: RunTables) -> Iterator[Picture]:
    """Predicted against measured, and the residuals: of the test rows, or else held-out ones."""
    model, trial, held_out = tables.run.model, tables.trial, tables.held_out
    behind = held_out.predictions if held_out else None
    if trial and trial.rows is not None:
        plots = _Plots(model, trial.rows, "Test", behind)
        subject, error = "test", f"RMSEP {figure(trial.trial.scorecard.metrics['rmse'])}"
    elif held_out:
        plots = _Plots(model, held_out.predictions, _HELD_OUT, None)
        subject, error = "held-out", f"RMSECV {figure(held_out.overall['rmsecv'])}"
    else:
        return
    yield Picture(
        "predicted",
        f"{model.title}: {subject} rows, {error}",
        plots.predicted,
        caption="A perfect prediction lies on the line. The largest misses are named.",
        leads=True,
    )
    yield Picture(
        "residuals",
        f"{model.title}: {subject} residuals",
        plots.residuals,
        caption="They should scatter evenly about zero, with no curve and no funnel.",
        leads=True,
    )


@dataclass(frozen=True)
class _Plots:
    model: Model
    rows: pd.DataFrame
    label: str
    behind: pd.DataFrame | None

    def predicted(self, axes: Axes) -> None:
        name = short(self.model.target.name)
        handles = self._points(axes, "truth", "prediction")
        ends = (*axes.get_xlim(), *axes.get_ylim())
        span = (min(ends), max(ends))
        axes.plot(span, span, color=GREY, linewidth=1, zorder=1)
        axes.set(xlabel=f"Measured {name}", ylabel=f"Predicted {name}", xlim=span, ylim=span)
        axes.set(box_aspect=1, anchor="W")  # centred, the layout would cut off the left label
        legend(axes, list(handles.values()), handles, beside=True)
        name_points(axes, self._worst("truth", "prediction"))

    def residuals(self, axes: Axes) -> None:
        model = self.model
        handles = self._points(axes, "prediction", "residual")
        if isinstance(model.limits, HeldOutLimits):
            half = model.limits.held_out.half_width(model.confidence)
            band = axes.axhspan(-half, half, color=BLUE, alpha=0.1, linewidth=0)
            handles[f"{model.confidence * 100:.4g}% interval, ±{figure(half, 3)}"] = band
        axes.axhline(0, color=GREY, linewidth=1, zorder=1)
        reach = max(map(abs, axes.get_ylim()))
        axes.set(
            xlabel=f"Predicted {short(model.target.name)}",
            ylabel="Predicted less measured",
            ylim=(-reach, reach),
        )
        legend(axes, list(handles.values()), handles)
        name_points(axes, self._worst("prediction", "residual"))

    def _points(self, axes: Axes, x: str, y: str) -> dict[str, Any]:
        """Draw the rows, and return what the legend is to show."""

        def draw(how: Callable[..., Any], rows: pd.DataFrame, **style: Any) -> Any:
            return how(axes, rows[x].to_numpy(), rows[y].to_numpy(), **style)

        axes.margins(_MARGIN)
        handles, usual = {}, self.rows
        if self.behind is not None:
            handles[_HELD_OUT] = draw(draw_faint_points, self.behind)
        if "status" in usual:
            is_flagged = usual["status"].isin((UNKNOWN, OUT_OF_RANGE))
            usual, flagged = usual[~is_flagged], usual[is_flagged]
            if len(flagged):
                style = {"marker": "^", "markersize": 6, "color": ORANGE, "zorder": 3}
                handles["Unknown or out of range"] = draw(draw_points, flagged, **style)
        return {self.label: draw(draw_points, usual, color=BLUE)} | handles

    def _worst(self, x: str, y: str) -> list[Named]:
        by_size = self.rows.sort_values("residual", key=abs, ascending=False, kind="stable")
        worst = by_size.drop_duplicates("id").head(_NAMED)
        return [Named(*row) for row in worst[["id", x, y]].itertuples(index=False)]
