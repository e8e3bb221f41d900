"""Which pictures a fit or a score has."""

from collections.abc import Iterator

from nirclf.data.dataset import Dataset
from nirclf.report.plots.canvas import Picture
from nirclf.report.plots.models import model_pictures
from nirclf.report.plots.scores import score_pictures
from nirclf.report.plots.selection import curve_pictures, loss_picture, stability_pictures
from nirclf.report.tables.evaluation import EvaluationTables, RunTables


def evaluation_pictures(tables: EvaluationTables) -> Iterator[Picture]:
    """Every run's pictures, each named for its file."""
    for own in tables.runs:
        for picture in _run_pictures(own, tables.record.train):
            yield picture._replace(name=picture.name + tables.suffix(own.run))


def _run_pictures(tables: RunTables, train: Dataset | None) -> Iterator[Picture]:
    model = tables.run.model
    if tables.selection:
        yield from curve_pictures(tables.selection, model.title)
    if train:
        yield from model_pictures(tables.model, train)
    if tables.selection:
        yield from stability_pictures(tables.selection, model.title)
    if tables.loss is not None:
        yield loss_picture(tables.loss)
    if tables.trial and tables.trial.scores.scorecard.outcome.has_answers:
        yield from score_pictures(model, tables.trial.scores)
