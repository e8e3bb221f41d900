"""Which pictures a fit or a score has."""

from collections.abc import Iterator

from nirclf.report.plots.amounts import amount_pictures
from nirclf.report.plots.canvas import Picture
from nirclf.report.plots.distances import distance_pictures
from nirclf.report.plots.models import model_pictures
from nirclf.report.plots.scores import score_pictures
from nirclf.report.plots.selection import curve_pictures, loss_picture, stability_pictures
from nirclf.report.plots.spectra import foreign_spectra_picture, spectra_picture
from nirclf.report.tables.evaluation import EvaluationTables, RunTables
from nirclf.workflows.records import Evaluation


def evaluation_pictures(tables: EvaluationTables) -> Iterator[Picture]:
    """Every run's pictures, each named for its file. Those that lead are the saved model's."""
    record = tables.record
    for own in tables.runs:
        is_chosen = record.best is None or own.run is record.best
        results = () if record.is_about_curves else _result_pictures(own)
        for picture in (*results, *_fit_pictures(own)):
            name = picture.name + tables.suffix(own.run)
            leads = (
                picture.name == "curve" if record.is_about_curves else picture.leads and is_chosen
            )
            yield picture._replace(name=name, leads=leads)
    if not record.is_about_curves:
        yield from (picture._replace(leads=True) for picture in _spectra_pictures(record))


def _result_pictures(tables: RunTables) -> Iterator[Picture]:
    """How the model did on rows that it had not seen."""
    model = tables.run.model
    if not model.classes:
        yield from amount_pictures(tables)
    elif tables.trial and tables.trial.scores.scorecard.outcome.has_answers:
        yield from score_pictures(model, tables.trial.scores)
    yield from distance_pictures(tables)


def _fit_pictures(tables: RunTables) -> Iterator[Picture]:
    """How the model was chosen, and what it is."""
    title = tables.run.model.title
    if tables.selection:
        yield from curve_pictures(tables.selection, title)
    if tables.train:
        yield from model_pictures(tables.model, tables.train)
    if tables.selection:
        yield from stability_pictures(tables.selection, title)
    if tables.loss is not None:
        yield loss_picture(tables.loss)


def _spectra_pictures(record: Evaluation) -> Iterator[Picture]:
    """Of the training rows; for a saved model, of those that were scored."""
    if rows := record.train or record.test:
        if rows.has_channels:
            yield spectra_picture(rows, "Training" if record.train else "Scored")
    elif record.challenge and record.challenge.rows.has_channels:
        yield foreign_spectra_picture(record.challenge)
