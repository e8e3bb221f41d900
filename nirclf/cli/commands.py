"""What each command does with its settings. Imports wait until a command needs them."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from nirclf.cli.output import progress_bar, tell, write_files
from nirclf.options.options import Settings
from nirclf.report.blocks import Block
from nirclf.support.scratch import scratch_file

if TYPE_CHECKING:
    from nirclf.parallel.threads import Runner
    from nirclf.workflows.results import Evaluation


def inspect(settings: Settings) -> int:
    from nirclf.report import describe, document
    from nirclf.workflows import explore, study

    result = explore.inspect(study.open_study(settings, for_fitting=False))
    warnings = result.warnings if settings.json else result.study.warnings
    _deliver(
        settings,
        result,
        document.inspection_document,
        describe.inspection_blocks(result),
        warnings,
    )
    return 0


def tsne(settings: Settings) -> int:
    from nirclf.report import describe, document
    from nirclf.workflows import explore, study

    with _runner(settings) as runner:
        result = explore.tsne(study.open_study(settings, for_fitting=False), runner)
    _deliver(
        settings,
        result,
        document.maps_document,
        describe.map_blocks(result),
        result.study.warnings,
    )
    return 0


def select_lambda(settings: Settings) -> int:
    return _fit("select-lambda", settings)


def evaluate(settings: Settings) -> int:
    return _fit("evaluate", settings)


def search(settings: Settings) -> int:
    return _fit("search", settings)


def score(settings: Settings) -> int:
    from nirclf.workflows import saved

    return _deliver_evaluation(saved.score(settings))


def explain(settings: Settings) -> int:
    from nirclf.report import coefficients, document
    from nirclf.workflows import saved

    result = saved.explain(settings)
    _deliver(
        settings,
        result,
        document.explanation_document,
        coefficients.explanation_blocks(result),
        [],
    )
    return 0


def predict(settings: Settings) -> int:
    from nirclf.report.predictions import write_csv, write_json
    from nirclf.workflows import saved

    predictions = saved.predict(settings)
    # By way of a file, so that a fault in a late row leaves no partial output.
    with scratch_file() as spool:
        with spool.open("w", encoding="utf-8", newline="") as stream:
            (write_json if settings.json else write_csv)(predictions, stream)
        if settings.out:
            target = settings.out / f"predictions.{'json' if settings.json else 'csv'}"
            write_files({target: spool}, settings)
            if not settings.quiet:
                tell(f"Wrote {target}.")
        with spool.open(encoding="utf-8") as stream:
            shutil.copyfileobj(stream, sys.stdout)
    _warn(predictions.warnings)
    return 0


@contextmanager
def _runner(settings: Settings) -> Iterator["Runner"]:
    from nirclf.parallel.threads import Runner

    with progress_bar(settings) as progress:
        if settings.scheduler:
            from nirclf.parallel.cluster import connect

            with connect(settings.scheduler, progress) as runner:
                yield runner
        else:
            yield Runner(settings.jobs, progress)


def _fit(command: str, settings: Settings) -> int:
    from nirclf.workflows.study import open_study

    with _runner(settings) as runner:
        study = open_study(settings, test_labels=command != "select-lambda")
        if command == "search":
            from nirclf.workflows.search import search

            result = search(study, runner)
        else:
            from nirclf.workflows.evaluate import evaluate

            result = evaluate(command, study, runner)
    return _deliver_evaluation(result)


def _deliver_evaluation(result: "Evaluation") -> int:
    from nirclf.model.storage import dump_model
    from nirclf.report.document import evaluation_document
    from nirclf.report.evaluation import evaluation_blocks
    from nirclf.report.scores import verdict_text

    settings = result.settings
    if settings.save and result.best:
        write_files({settings.save: dump_model(result.best.model)}, settings)
    blocks = evaluation_blocks(result, settings.details)
    _deliver(settings, result, evaluation_document, blocks, result.warnings)
    if not settings.quiet:
        for note in result.notes if settings.json else ():
            tell(f"Note: {note}")
        if settings.save and result.best:
            tell(f"Saved the {result.best.model.name} model to {settings.save}.")
    failures = [verdict for verdict in result.verdicts if not verdict.passed]
    for verdict in failures if settings.json or not sys.stdout.isatty() else ():
        tell(verdict_text(verdict))
    return 1 if failures else 0


def _deliver(
    settings: Settings,
    result: Any,
    to_document: Callable[[Any], dict[str, Any]],
    blocks: Iterable[Block],
    warnings: list[str],
) -> None:
    """Files first: they must not depend on anyone reading stdout to its end."""
    from nirclf.report.document import to_json

    document = to_document(result) if settings.json or settings.out else {}
    if settings.out:
        from nirclf.report.folder import files_for

        files = files_for(result, document)
        write_files({settings.out / name: content for name, content in files.items()}, settings)
    with suppress(BrokenPipeError):  # a reader that leaves early must not hide a failed gate
        if settings.json:
            sys.stdout.write(to_json(document))
        else:
            from nirclf.report.terminal import draw

            draw(blocks, settings.color)
    _warn(warnings)
    if settings.out and not settings.quiet:
        tell(f"Wrote {len(files)} files to {settings.out}.")


def _warn(warnings: list[str]) -> None:
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    for warning in warnings:
        tell(f"Warning: {warning}")
