"""Print a command's result, and turn it into an exit status."""

import logging
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING

from nirclf.api.folder import write_folder
from nirclf.api.running import check_destinations, model_of, run_command, write_outputs
from nirclf.cli.messages import progress_bar, show, tell
from nirclf.options.output import OutputOptions
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner
from nirclf.support.scratch import scratch_file
from nirclf.support.sources import has_many_files

if TYPE_CHECKING:
    from nirclf.api.result import Result

_DONE = 0
_GATE_FAILED = 1
_CHARACTERS_AT_ONCE = 1 << 20  # of a long file of predictions, to bound the memory


def run_and_print(spec: Specification) -> int:
    """Run the specification's command, and return the exit status."""
    options = spec.output
    logging.getLogger("nirclf").setLevel(logging.ERROR if options.quiet else logging.INFO)
    if spec.invocation.command == "predict":
        return _stream_predictions(spec)
    with progress_bar(options) as progress:
        result = run_command(spec, progress)
    # Files first: they must not depend on anyone reading stdout to its end.
    written = write_outputs(result, spec)
    _print(result, options)
    if not options.quiet:
        _tell_notices(result, options, len(written))
    if options.json or not sys.stdout.isatty():  # else they are on the screen already
        for failure in result.failures:
            tell(failure)
    return _DONE if result.passed else _GATE_FAILED


def _print(result: "Result", options: OutputOptions) -> None:
    from nirclf.report.documents.strict import to_json

    text = to_json(result.to_dict()) if options.json else result.to_stdout(options.color)
    show(text)
    _warn(result.warnings if options.json else result.warnings_off_screen())


def _tell_notices(result: "Result", options: OutputOptions, files: int) -> None:
    if options.out:
        tell(f"Wrote {files} files to {options.out}.")
    if options.json:
        for note in result.notes:
            tell(f"Note: {note}")
    if options.save:
        tell(f"Saved the {model_of(result).name} model to {options.save}.")


def _stream_predictions(spec: Specification) -> int:
    """The rows of `nirclf.predict`, passed through in bounded memory."""
    from nirclf.report.predictions import write_csv, write_json
    from nirclf.workflows.predict import predict

    options = spec.output
    check_destinations(spec)
    predictions = predict(spec, Runner(spec.running.jobs))
    # By way of a file, so that a fault in a late row leaves no partial output.
    with scratch_file() as spool:
        # One table is read before a bar could be drawn.
        watching = progress_bar(options) if has_many_files(spec.data.data) else nullcontext()
        with watching, spool.open("w", encoding="utf-8", newline="") as stream:
            (write_json if options.json else write_csv)(predictions, stream)
        if options.out:
            name = "predictions.json" if options.json else "predictions.csv"
            (target,) = write_folder(options.out, {name: spool}, spec)
            if not options.quiet:
                tell(f"Wrote {target}.")
        with spool.open(encoding="utf-8") as stream:
            while text := stream.read(_CHARACTERS_AT_ONCE):
                show(text)
    _warn(predictions.warnings)
    for line in [*predictions.failures, *predictions.notes]:
        tell(line)
    return _GATE_FAILED if predictions.failures else _DONE


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        tell(f"Warning: {warning}")
