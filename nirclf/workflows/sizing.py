"""Whether a fit's largest arrays will go into memory, and what would help if they will not."""

from nirclf.data.dataset import Dataset
from nirclf.learners.links import usual_link
from nirclf.options.specification import Specification
from nirclf.parallel.threads import usable_cores
from nirclf.support.capacity import fits, require_room
from nirclf.support.values import GridRange

_USUAL_LAMBDAS = 100
_PATH_COPIES = 3  # the solver's, its used columns, and those on the input's scale


def check_room(train: Dataset, spec: Specification) -> None:
    """Each thread holds a split's columns and a path. Refuse the job if they cannot all."""
    grid, classes = spec.model.lambda_grid, train.target.classes
    lambdas = grid.size if isinstance(grid, GridRange) else len(grid or ()) or _USUAL_LAMBDAS
    lambdas = 1 if spec.model.has_fixed_lambda else lambdas
    outputs = len(usual_link(len(classes)).output_names(classes))
    width = len(train.columns.names) + sum(map(len, train.columns.levels.values()))
    path = _PATH_COPIES * lambdas * outputs * width
    threads, data = spec.running.jobs or usable_cores(), train.x.size
    cure = "Use fewer rows, or fewer columns with --features."
    if fits(2 * data + path):
        cure = "Use --jobs 1."
    elif fits(2 * data + path / lambdas):
        cure = "Fit one --lambda, or a shorter --lambda-grid, with --jobs 1."
    require_room(data + threads * (data + path), "This fit", cure)
