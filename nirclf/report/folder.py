"""What --out holds for each kind of result."""

from collections.abc import Iterable
from functools import singledispatch

from nirclf.model.storage import dump_model
from nirclf.report.document import Document, to_json
from nirclf.report.exports import evaluation_tables, records_csv, suffix, to_csv
from nirclf.report.plots.canvas import Picture, render
from nirclf.report.plots.data import inspection_pictures, map_pictures
from nirclf.report.plots.models import fitting_pictures, model_pictures
from nirclf.report.plots.scores import score_pictures
from nirclf.report.report import report
from nirclf.workflows.explore import Inspection, Maps
from nirclf.workflows.results import Evaluation
from nirclf.workflows.saved import Explanation

Files = dict[str, str | bytes]


@singledispatch
def files_for(result: object, document: Document) -> Files:
    raise TypeError(f"No files are defined for {type(result).__name__}.")


def _files(document: Document, pictures: Iterable[Picture]) -> Files:
    return {
        "result.json": to_json(document),
        **{f"{one.name}.png": render(one) for one in pictures},
    }


@files_for.register
def _inspection_files(inspection: Inspection, document: Document) -> Files:
    return _files(document, inspection_pictures(inspection)) | {
        "checks.csv": records_csv(document["checks"])
    }


@files_for.register
def _map_files(maps: Maps, document: Document) -> Files:
    files = _files(document, map_pictures(maps))
    for name, points in maps.points.items():
        files[f"tsne-{name}.csv"] = to_csv(
            ("x", "y", "label"), zip(*points.T, document["labels"][name], strict=True)
        )
    return files


@files_for.register
def _explanation_files(explanation: Explanation, document: Document) -> Files:
    return _files(document, model_pictures(explanation.model, explanation.rows))


@files_for.register
def _evaluation_files(result: Evaluation, document: Document) -> Files:
    pictures = []
    for run in result.runs:
        own = [*fitting_pictures(run, result.train)] if result.train else []
        own += score_pictures(run.model, run.scorecard) if run.scorecard else []
        pictures += [picture._replace(name=picture.name + suffix(result, run)) for picture in own]
    files = _files(document, pictures) | evaluation_tables(result, document)
    if result.command in ("evaluate", "search"):
        if len(result.runs) > 1:
            files |= {
                f"model{suffix(result, run)}.json": dump_model(run.model) for run in result.runs
            }
        if result.best:
            files["model.json"] = dump_model(result.best.model)
    figures = [
        (one.title, png) for one in pictures if isinstance(png := files[f"{one.name}.png"], bytes)
    ]
    return files | {"report.html": report(result, figures)}
