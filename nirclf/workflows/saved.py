"""`predict`, `score` and `explain`: the commands on a saved model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.model.model import Model
from nirclf.model.storage import read_model
from nirclf.options.options import Settings
from nirclf.parallel.threads import usable_cores
from nirclf.read.files import Hints, read_pieces, read_sides, with_labels
from nirclf.support.arrays import Flags, Floats, Indices
from nirclf.support.phrases import count, quote

if TYPE_CHECKING:
    from nirclf.workflows.results import Evaluation

BANDS = ("low", "medium", "high")
_BAND_ODDS = 7 / 3  # the cuts lie this factor either side of the threshold's odds
_MOST_THREADS = 4  # each holds a piece of the file in memory


def _model(settings: Settings) -> Model:
    if settings.model is None:
        raise InputError("Give a MODEL file, as written by --save.")
    return read_model(settings.model)


def _source(settings: Settings, model: Model) -> tuple[Path, Hints]:
    if not (settings.data or settings.demo):
        raise InputError("Give a DATA file, or --demo for the bundled test tablets.")
    hints = model.hints(sheet=settings.sheet, decimal=settings.decimal, objects=settings.objects)
    return settings.data or Path("demo:test"), hints


class Batch(NamedTuple):
    ids: list[str]
    decided: Floats
    responses: Floats
    bands: Indices | None
    outliers: Flags | None


@dataclass
class Predictions:
    """Made as they are read, so the warnings are complete only after the last batch."""

    settings: Settings
    model: Model
    warnings: list[str] = field(default_factory=list)

    def batches(self) -> Iterator[Batch]:
        model, done, flagged = self.model, 0, 0
        cuts, threads = self._cuts(), min(_MOST_THREADS, self.settings.jobs or usable_cores())
        for sides in read_pieces(*_source(self.settings, model), threads):
            side = sides.test or sides.train
            if not len(side.features):
                continue
            rows = model.read(side, first_row=done)
            with rows.naming_rows("Row"):
                responses = model.respond(rows.x)
            outliers = model.outliers(rows)
            self.warnings += [
                text for text in rows.level_warnings(model.needs) if text not in self.warnings
            ]
            done, flagged = (
                done + len(rows),
                flagged + (0 if outliers is None else int(outliers.sum())),
            )
            bands = None if cuts is None else np.searchsorted(cuts, responses[1], "right")
            yield Batch(list(rows.ids or ()), model.decide(responses), responses, bands, outliers)
        self.warnings += _outlier_warnings(flagged, done)

    def _cuts(self) -> tuple[float, ...] | None:
        if len(self.model.classes) != 2:
            if self.settings.bands:
                raise InputError("--bands is for a model of two classes.")
            return None
        share = self.model.threshold
        around = (share / (share + (1 - share) * factor) for factor in (_BAND_ODDS, 1 / _BAND_ODDS))
        return self.settings.bands or tuple(around)


def _outlier_warnings(flagged: int, rows: int) -> list[str]:
    if flagged <= 0.1 * rows:
        return []
    return [
        f"{flagged:,} of {count(rows, 'row')} lie outside the training rows' range; distrust their "
        "predictions."
    ]


def predict(settings: Settings) -> Predictions:
    return Predictions(settings, _model(settings))


def score(settings: Settings) -> "Evaluation":
    from nirclf.validate.scorecard import Scorecard, check_gates
    from nirclf.workflows.results import Evaluation, Run

    model = _model(settings)
    check_gates(settings.require, len(model.classes))
    path, hints = _source(settings, model)
    sides = read_sides(path, hints)
    side = with_labels(sides.test or sides.train, settings.labels, hints)
    rows = model.read(side, label=settings.target or model.target.name)
    if not rows.is_labelled:
        wanted = quote(settings.target or model.target.name)
        raise InputError(
            f"{side.features.source} has no column {wanted}; give --target or --labels."
        )
    outliers = model.outliers(rows)
    warnings = rows.level_warnings(model.needs)
    warnings += _outlier_warnings(0 if outliers is None else int(outliers.sum()), len(rows))
    run = Run(model, scorecard=Scorecard(model.outcome(rows)))
    return Evaluation("score", settings, None, rows, [run], warnings=warnings)


class RowTerms(NamedTuple):
    name: str
    values: list[Floats]  # for each member, the row's prepared columns
    scores: list[Floats]
    responses: Floats
    decided: float


@dataclass(frozen=True)
class Explanation:
    settings: Settings
    model: Model
    rows: Dataset | None
    row: RowTerms | None


def explain(settings: Settings) -> Explanation:
    model = _model(settings)
    if not (settings.data or settings.demo):
        return Explanation(settings, model, None, None)
    sides = read_sides(*_source(settings, model))
    rows = model.read(sides.test or sides.train, label=None if settings.row else model.target.name)
    if not settings.row:
        return Explanation(settings, model, rows, None)
    if settings.row > len(rows):
        raise InputError(
            f"--row {settings.row} is beyond the {count(len(rows), 'row')} of the data."
        )
    one = rows.take(np.array([settings.row - 1]))
    with one.naming_rows("Row"):
        responses = model.respond(one.x)
    values = [member.preparation.apply(one.x)[0] for member in model.members]
    scores = [member.scores(one.x)[:, 0] for member in model.members]
    terms = RowTerms(
        one.row_name(0), values, scores, responses[:, 0], float(model.decide(responses)[0])
    )
    return Explanation(settings, model, rows, terms)
