"""Open the model and the rows that `predict`, `score` and `explain` work on."""

from pathlib import Path

from nirclf.errors import InputError
from nirclf.model.model import Model
from nirclf.model.storage import read_model
from nirclf.options.data import DataOptions
from nirclf.options.specification import Specification
from nirclf.read.files import Hints
from nirclf.read.groups import has_column
from nirclf.read.table import LabelledTable
from nirclf.support.sources import InMemory, Source


def open_model(spec: Specification, source: Source | None = None) -> Model:
    """The model in a file, or the one that Python passed, at the confidence that is asked for."""
    source = source or spec.data.model
    if source is None:
        raise InputError("Give a MODEL file, as written by --save.")
    model = source.content if isinstance(source, InMemory) else read_model(Path(str(source)))
    if not isinstance(model, Model):
        raise InputError("model must be a path, a result's `model` or an estimator's `model_`.")
    return model.at_confidence(spec.validation.confidence)


def group_column(table: LabelledTable, options: DataOptions, model: Model) -> str | None:
    """The column that says which rows are one sample: as given, or as when the model was fitted."""
    return options.group or (model.group_name if has_column(table, model.group_name) else None)


def rows_to_read(options: DataOptions, model: Model) -> tuple[Source, Hints]:
    """Where the rows are, and what helps to read them for this model."""
    if not (options.data or options.demo):
        raise InputError("Give a DATA file, or --demo for the bundled test tablets.")
    hints = model.hints(options)
    return options.data or Path("demo:test"), hints
