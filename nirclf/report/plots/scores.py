"""Pictures of a test scorecard."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from nirclf.model.model import Model
from nirclf.report.blocks import figure, penalty_title
from nirclf.report.plots.canvas import BLUE, GREY, Picture, legend, short
from nirclf.validate.scorecard import Scorecard
from nirclf.validate.thresholds import Sweep

_UNIT = (-0.02, 1.02)


def score_pictures(model: Model, scorecard: Scorecard) -> Iterator[Picture]:
    title, metrics = penalty_title(model.name), scorecard.metrics
    if not model.classes:
        yield Picture(
            "predicted",
            f"{title}: test rows, RMSE {figure(metrics['rmse'])}",
            partial(_predicted, model, scorecard),
        )
        return
    yield Picture(
        "confusion", f"{title}: test confusion matrix", partial(_confusion, model, scorecard)
    )
    if sweeps := {model.classes[k]: sweep for k, sweep in scorecard.sweeps.items()}:
        yield Picture(
            "roc",
            f"{title}: test ROC curve, AUC {figure(metrics['auc'], 3)}",
            partial(_roc, sweeps),
        )
        yield Picture(
            "precision-recall",
            f"{title}: test precision and recall",
            partial(_precision_recall, sweeps),
        )
    if scorecard.sweep:
        yield Picture(
            "threshold",
            f"{title}: test figures by threshold",
            partial(_threshold, scorecard.sweep, model.threshold),
        )
    yield Picture(
        "calibration", f"{title}: test calibration", partial(_calibration, model, scorecard)
    )


def _predicted(model: Model, scorecard: Scorecard, axes: Axes) -> None:
    outcome, name = scorecard.outcome, short(model.target.name)
    axes.plot(
        outcome.truth,
        outcome.predicted,
        "o",
        markersize=2 if len(outcome.truth) > 2000 else 4,
        alpha=0.6,
        markeredgewidth=0,
    )
    axes.axline((outcome.truth[0], outcome.truth[0]), slope=1, color=GREY, linewidth=1)
    axes.set(xlabel=f"Measured {name}", ylabel=f"Predicted {name}")


def _confusion(model: Model, scorecard: Scorecard, axes: Axes) -> None:
    matrix, labels = scorecard.outcome.matrix, [short(label, 16) for label in model.classes]
    shares = matrix / matrix.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (true, said), rows in np.ndenumerate(matrix):
        if rows or len(matrix) < 8:
            axes.text(
                said,
                true,
                f"{rows:,}",
                ha="center",
                va="center",
                color="white" if shares[true, said] > 0.55 else "black",
            )
    axes.set_xticks(range(len(labels)), labels, rotation=90 * (sum(map(len, labels)) > 36))
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="Predicted class", ylabel="True class")


def _roc(sweeps: dict[str, Sweep], axes: Axes) -> None:
    lines = [axes.plot(sweep.fallout, sweep.recall)[0] for sweep in sweeps.values()]
    lines += axes.plot((0, 1), (0, 1), color=GREY, linestyle=":")
    axes.set(
        xlabel="False positive rate", ylabel="True positive rate (recall)", xlim=_UNIT, ylim=_UNIT
    )
    legend(axes, lines, [*sweeps, "Chance"])


def _precision_recall(sweeps: dict[str, Sweep], axes: Axes) -> None:
    lines = [axes.step(sweep.recall, sweep.precision, where="pre")[0] for sweep in sweeps.values()]
    axes.set(xlabel="Recall", ylabel="Precision", xlim=_UNIT, ylim=_UNIT)
    legend(axes, lines, sweeps)


def _threshold(sweep: Sweep, threshold: float, axes: Axes) -> None:
    curves = {
        "Recall": sweep.recall,
        "Specificity": 1 - sweep.fallout,
        "Precision": sweep.precision,
    }
    styles = zip(curves.values(), ("-", "--", "-."), strict=True)
    lines = [
        axes.plot(sweep.thresholds, values, style, drawstyle="steps-mid")[0]
        for values, style in styles
    ]
    lines.append(axes.axvline(threshold, color=GREY, linewidth=1))
    axes.set(xlabel="Threshold on the probability", ylabel="Share of rows", xlim=_UNIT, ylim=_UNIT)
    legend(axes, lines, [*curves, f"In use: {threshold:.3g}"])


def _calibration(model: Model, scorecard: Scorecard, axes: Axes) -> None:
    _, _, rows, said, seen = np.array(scorecard.calibration).T
    lines = axes.plot(said, seen, "o-", color=BLUE) + axes.plot(
        (0, 1), (0, 1), color=GREY, linestyle=":"
    )
    for size, x, y in zip(rows, said, seen, strict=True):
        axes.annotate(
            f"{size:,.0f}", (x, y), (0, 7), textcoords="offset points", ha="center", fontsize=8
        )
    subject = short(model.target.positive or "the predicted class")
    axes.set(
        xlabel=f"Predicted probability of {subject}",
        ylabel="Observed share",
        xlim=_UNIT,
        ylim=(-0.02, 1.1),
    )
    legend(axes, lines, ["Bins, with their rows", "Perfect calibration"])
