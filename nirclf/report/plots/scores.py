"""Pictures of a test scorecard."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from nirclf.model.model import Model
from nirclf.report.plots.canvas import BLUE, GREY, USUAL_SIZE, Picture, legend, short
from nirclf.report.tables.scores import ScoreTables
from nirclf.report.text import figure

_UNIT = (-0.02, 1.02)  # from 0 to 1, with room for a line along either edge
_FEW_CLASSES = 8  # with more, a confusion matrix is clearer without its zeros
_LABEL_ROOM = 36  # characters that fit side by side under a confusion matrix
_WORST_NAMED = 5  # of many classes' curves; more colours could not be followed
_LARGE_MATRIX = (8.0, 7.6)  # inches
_MATRIX_POINTS = 200  # of type size, shared among the classes along a side
_MOST_NUMBERED = 50  # classes; with more, a cell is too small for its count
_DARK_CELL = 0.55  # the share of a row from which its cell needs white text


def score_pictures(model: Model, tables: ScoreTables) -> Iterator[Picture]:
    """The confusion matrix and the curves of a model of several classes."""
    test, metrics = f"{model.title}: test", tables.scorecard.metrics
    has_few_classes = len(model.classes) < _FEW_CLASSES
    yield Picture(
        "confusion",
        f"{test} confusion matrix",
        partial(_confusion, tables),
        caption="Rows off the diagonal were given the wrong class.",
        size=USUAL_SIZE if has_few_classes else _LARGE_MATRIX,
        leads=True,
    )
    if curves := tables.thresholds_by_class:
        title = f"{test} ROC curve, AUC {figure(metrics['auc'], 3)}"
        caption = "The nearer a curve comes to the top left, the better its class is told apart."
        yield Picture("roc", title, partial(_roc, curves), caption, leads=has_few_classes)
        title = f"{test} precision and recall"
        yield Picture("precision-recall", title, partial(_precision_recall, curves))
    if tables.thresholds is not None:
        draw = partial(_threshold, tables.thresholds, model.threshold)
        yield Picture("threshold", f"{test} figures by threshold", draw)
    yield Picture("calibration", f"{test} calibration", partial(_calibration, model, tables))


def _confusion(tables: ScoreTables, axes: Axes) -> None:
    matrix, labels = tables.scorecard.outcome.matrix, [short(one, 16) for one in tables.labels]
    shades = matrix / matrix.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(shades, cmap="Blues", vmin=0, vmax=1)
    size = min(10, _MATRIX_POINTS / len(matrix))
    for (true, said), rows in np.ndenumerate(matrix):
        if len(matrix) < _FEW_CLASSES or (rows and len(matrix) <= _MOST_NUMBERED):
            color = "white" if shades[true, said] > _DARK_CELL else "black"
            axes.text(said, true, f"{rows:,}", ha="center", va="center", color=color, size=size)
    rotation = 90 if sum(map(len, labels)) > _LABEL_ROOM else 0
    axes.set_xticks(range(len(labels)), labels, rotation=rotation)
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(labelsize=min(10, 1.5 * size))
    axes.set(xlabel="Predicted class", ylabel="True class")


def _class_curves(
    axes: Axes, curves: dict[str, pd.DataFrame], x: str, y: str, **style: Any
) -> list[tuple[str, Line2D]]:
    """A curve for each class, with its label. Of many, only those of least AUC are named."""

    def draw(label: str, **more: Any) -> Line2D:
        return axes.plot(curves[label][x], curves[label][y], **style, **more)[0]

    if len(curves) < _FEW_CLASSES:
        return [(label, draw(label)) for label in curves]
    areas = {
        label: abs((one["fpr"].diff() * one["tpr"].rolling(2).mean()).sum())
        for label, one in curves.items()
    }
    by_area = sorted(areas, key=areas.__getitem__)
    others = [draw(label, color=GREY, alpha=0.3, linewidth=0.8) for label in by_area[_WORST_NAMED:]]
    named = [(label, draw(label)) for label in by_area[:_WORST_NAMED]]
    return [*named, (f"{len(others)} of higher AUC", others[0])]


def _roc(curves: dict[str, pd.DataFrame], axes: Axes) -> None:
    labels, lines = zip(*_class_curves(axes, curves, "fpr", "tpr"), strict=True)
    (chance,) = axes.plot((0, 1), (0, 1), color=GREY, linestyle=":")
    axes.set(
        xlabel="False positive rate", ylabel="True positive rate (recall)", xlim=_UNIT, ylim=_UNIT
    )
    legend(axes, [*lines, chance], [*labels, "Chance"])


def _precision_recall(curves: dict[str, pd.DataFrame], axes: Axes) -> None:
    drawn = _class_curves(axes, curves, "recall", "precision", drawstyle="steps-pre")
    labels, lines = zip(*drawn, strict=True)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=_UNIT, ylim=_UNIT)
    legend(axes, lines, labels)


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
