"""Run a command's workflow, and write the files that its options name.

Workflows are named here, not imported, so that a command loads only the libraries that it needs.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from nirclf.api.folder import write_folder
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Progress, Runner
from nirclf.support.writing import check_file, check_folder, write_files

if TYPE_CHECKING:
    from nirclf.api.result import Result
    from nirclf.model.model import Model


# Each command's workflow, and the result that presents its record.
_ROUTES = {
    "inspect": ("workflows.explore:inspect", "api.exploration:InspectionResult"),
    "tsne": ("workflows.explore:tsne", "api.exploration:MapResult"),
    "select-lambda": ("workflows.evaluate:select_lambda", "api.evaluation:EvaluationResult"),
    "select-channels": ("workflows.channels:select_channels", "api.channels:ChannelsResult"),
    "evaluate": ("workflows.evaluate:evaluate", "api.evaluation:EvaluationResult"),
    "search": ("workflows.search:search", "api.evaluation:EvaluationResult"),
    "predict": ("workflows.predict:predict", "api.prediction:PredictionResult"),
    "score": ("workflows.score:score", "api.evaluation:EvaluationResult"),
    "transfer": ("workflows.transfer:transfer", "api.transferring:TransferResult"),
    "explain": ("workflows.explain:explain", "api.explanation:ExplanationResult"),
    "convert": ("workflows.convert:convert", "api.conversion:ConversionResult"),
}


def check_destinations(spec: Specification) -> None:
    """Refuse before the work what would fail after it."""
    if spec.output.save:
        check_file(spec.output.save, spec.input_files)
        check_folder(spec.output.save.parent)
    if spec.output.out:
        check_folder(spec.output.out)


def run_command(spec: Specification, progress: Progress | None = None) -> "Result":
    """Do what the specification's command does, short of writing or printing."""
    check_destinations(spec)
    workflow, result_class = _ROUTES[spec.invocation.command]
    with _runner(spec, progress) as runner:
        record = _load(workflow)(spec, runner)
    return _load(result_class)(record)


def write_outputs(result: "Result", spec: Specification) -> list[Path]:
    """Save the model and fill the folder, if they were asked for. Return the folder's files."""
    saved = {}
    if spec.output.save:
        from nirclf.model.storage import dump_model

        saved[spec.output.save] = dump_model(model_of(result))
    if spec.output.out:
        return write_folder(spec.output.out, result.files(), spec, also=saved)
    write_files(saved, spec.input_files)
    return []


def model_of(result: Any) -> "Model":
    """The model that --save writes. Only the results of commands with that option have one."""
    model: Model = result.model
    return model


@contextmanager
def _runner(spec: Specification, progress: Progress | None) -> Iterator[Runner]:
    if spec.running.scheduler:
        from nirclf.parallel.cluster import connect

        with connect(spec.running.scheduler, progress) as runner:
            yield runner
    else:
        yield Runner(spec.running.jobs, progress)


def _load(name: str) -> Any:
    return resolve_name(f"nirclf.{name}")
