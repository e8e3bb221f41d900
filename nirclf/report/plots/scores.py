"""Pictures of a test scorecard."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from nirclf.model.model import Model
from nirclf.report.plots.canvas import BLUE, GREY, MANY_POINTS, Picture, legend, short
from nirclf.report.tables.scores import ScoreTables
from nirclf.report.text import figure

_UNIT = (-0.02, 1.02)  # from 0 to 1, with room for a line along either edge
_FEW_CLASSES = 8  # with more, a confusion matrix is clearer without its zeros
_LABEL_ROOM = 36  # characters that fit side by side under a confusion matrix
_DARK_CELL = 0.55  # the share of a row from which its cell needs white text


def score_pictures(model: Model, tables: ScoreTables) -> Iterator[Picture]:
    """Predicted against measured for an amount; for classes, the matrix and the curves."""
    test, metrics = f"{model.title}: test", tables.scorecard.metrics
    if not model.classes:
        title = f"{test} rows, RMSE {figure(metrics['rmse'])}"
        yield Picture("predicted", title, partial(_predicted, model, tables))
        return
    yield Picture("confusion", f"{test} confusion matrix", partial(_confusion, tables))
    if curves := tables.thresholds_by_class:
        title = f"{test} ROC curve, AUC {figure(metrics['auc'], 3)}"
        yield Picture("roc", title, partial(_roc, curves))
        title = f"{test} precision and recall"
        yield Picture("precision-recall", title, partial(_precision_recall, curves))
    if tables.thresholds is not None:
        draw = partial(_threshold, tables.thresholds, model.threshold)
        yield Picture("threshold", f"{test} figures by threshold", draw)
    yield Picture("calibration", f"{test} calibration", partial(_calibration, model, tables))


def _predicted(model: Model, tables: ScoreTables, axes: Axes) -> None:
    outcome, name = tables.scorecard.outcome, short(model.target.name)
    size = 2 if len(outcome.truth) > MANY_POINTS else 4
    axes.plot(outcome.truth, outcome.predicted, "o", markersize=size, alpha=0.6, markeredgewidth=0)
    axes.axline((outcome.truth[0], outcome.truth[0]), slope=1, color=GREY, linewidth=1)
    axes.set(xlabel=f"Measured {name}", ylabel=f"Predicted {name}")


def _confusion(tables: ScoreTables, axes: Axes) -> None:
    matrix, labels = tables.scorecard.outcome.matrix, [short(one, 16) for one in tables.labels]
    shades = matrix / matrix.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(shades, cmap="Blues", vmin=0, vmax=1)
    for (true, said), rows in np.ndenumerate(matrix):
        if rows or len(matrix) < _FEW_CLASSES:
            color = "white" if shades[true, said] > _DARK_CELL else "black"
            axes.text(said, true, f"{rows:,}", ha="center", va="center", color=color)
    rotation = 90 if sum(map(len, labels)) > _LABEL_ROOM else 0
    axes.set_xticks(range(len(labels)), labels, rotation=rotation)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="Predicted class", ylabel="True class")


def _roc(curves: dict[str, pd.DataFrame], axes: Axes) -> None:
    lines = [axes.plot(curve["fpr"], curve["tpr"])[0] for curve in curves.values()]
    lines += axes.plot((0, 1), (0, 1), color=GREY, linestyle=":")
    axes.set(
        xlabel="False positive rate", ylabel="True positive rate (recall)", xlim=_UNIT, ylim=_UNIT
    )
    legend(axes, lines, [*curves, "Chance"])


def _precision_recall(curves: dict[str, pd.DataFrame], axes: Axes) -> None:
    lines = [axes.step(one["recall"], one["precision"], where="pre")[0] for one in curves.values()]
    axes.set(xlabel="Recall", ylabel="Precision", xlim=_UNIT, ylim=_UNIT)
    legend(axes, lines, curves)


def _threshold(curve: pd.DataFrame, threshold: float, axes: Axes) -> None:
    rates = {
        "Recall": (curve["recall"], "-"),
        "Specificity": (1 - curve["fpr"], "--"),
        "Precision": (curve["precision"], "-."),
    }
    lines = [
        axes.plot(curve["threshold"], values, style, drawstyle="steps-mid")[0]
        for values, style in rates.values()
    ]
    lines.append(axes.axvline(threshold, color=GREY, linewidth=1))
    axes.set(xlabel="Threshold on the probability", ylabel="Share of rows", xlim=_UNIT, ylim=_UNIT)
    legend(axes, lines, [*rates, f"In use: {threshold:.3g}"])


def _calibration(model: Model, tables: ScoreTables, axes: Axes) -> None:
    bins = tables.calibration
    lines = axes.plot(bins["predicted"], bins["observed"], "o-", color=BLUE)
    lines += axes.plot((0, 1), (0, 1), color=GREY, linestyle=":")
    for size, x, y in bins[["rows", "predicted", "observed"]].itertuples(index=False):
        axes.annotate(
            f"{size:,}", (x, y), (0, 7), textcoords="offset points", ha="center", fontsize=8
        )
    subject = short(model.target.positive or "the predicted class")
    axes.set(
        xlabel=f"Predicted probability of {subject}",
        ylabel="Observed share",
        xlim=_UNIT,
        ylim=(-0.02, 1.1),
    )
    legend(axes, lines, ["Bins, with their rows", "Perfect calibration"])
