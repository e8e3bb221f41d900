"""Which command takes which options, on the command line and in Python alike."""

from typing import NamedTuple

from nirclf.options.table import OPTIONS

_FILE = "demo sheet decimal objects id missing header encoding unit"
_READING = (
    f"{_FILE} test test_sheet target labels test_labels positive cut features drop group weights "
    "covariates categorical impute family exclude order unknown"
)
_MODEL = "test_fraction penalty l1_ratio kernel_width multiclass unpenalized standardize balance"
_PATH = "pretreat lambda_grid max_features bandwidth relax rule stability"
_SPLITS = (
    "splits val_fraction stratify folds repeats splits_file measure seed jobs scheduler details"
)
_SEARCH = "pretreat max_features bandwidth pipelines linear top nested"
_FIXED = "lambda_ c solver learning_rate iterations"
_RESULT = "threshold confidence save require"
_COMMON_TO_FITS = "demo test target labels group family save out"
_ALWAYS = "json out quiet color config debug"


class Command(NamedTuple):
    """A command's help, and what it takes."""

    summary: str
    example: str
    arguments: tuple[str, ...]
    options: str  # names, parted by spaces
    common: str  # those that most people need, which --help shows first

    @property
    def accepted(self) -> list[str]:
        """Its arguments, then its options in the order of their declarations."""
        listed = f"{self.options} {_ALWAYS}".split()
        return [*self.arguments, *(name for name in OPTIONS if name in listed)]


COMMANDS = {
    "inspect": Command(
        "Show the sizes and class balance, and what is wrong with the data.",
        "nirclf inspect train.csv --test test.csv",
        ("data",),
        _READING,
        "demo test target group family",
    ),
    "tsne": Command(
        "Map all the rows, and the training rows, in two dimensions.",
        "nirclf tsne --demo --out out/tsne",
        ("data",),
        f"{_READING} pretreat perplexity seed jobs",
        "demo target pretreat out",
    ),
    "select-lambda": Command(
        "Draw the validation curve and pick lambda, without reading test labels.",
        "nirclf select-lambda --demo --penalty l1 --rule 1se",
        ("data",),
        f"{_READING} {_MODEL} {_PATH} {_SPLITS}",
        "demo target group family penalty pretreat rule folds out",
    ),
    "select-channels": Command(
        "Show how few channels will do, and which, without reading test labels.",
        "nirclf select-channels --demo --bandwidth 20",
        ("data",),
        f"{_READING} {_MODEL} {_SPLITS} pretreat max_features bandwidth",
        "demo target group family max_features bandwidth out",
    ),
    "evaluate": Command(
        "Tune one kind of model, refit it, and score the test rows.",
        "nirclf evaluate --demo --penalty l1,l2 --out out/demo",
        ("data",),
        f"{_READING} {_MODEL} {_PATH} {_SPLITS} {_RESULT} {_FIXED}",
        f"{_COMMON_TO_FITS} penalty pretreat max_features",
    ),
    "search": Command(
        "Try pre-treatments and kinds of model, average the best, and compare with PLS.",
        "nirclf search --demo --save model.json",
        ("data",),
        f"{_READING} {_MODEL} {_SPLITS} {_RESULT} {_SEARCH}",
        f"{_COMMON_TO_FITS} linear",
    ),
    "predict": Command(
        "Label new rows with a saved model, as CSV.",
        "nirclf predict model.json batch.csv > labels.csv",
        ("model", "data"),
        f"{_FILE} group per_sample expect confidence bands jobs",
        "per_sample expect confidence",
    ),
    "score": Command(
        "Give a saved model's scorecard on labelled rows.",
        'nirclf score model.json checked.csv --require "recall>=0.9"',
        ("model", "data"),
        f"{_FILE} target labels group exclude unknown against confidence require details",
        "target labels unknown require out",
    ),
    "transfer": Command(
        "Make a saved model work on another instrument.",
        "nirclf transfer model.json new.csv --reference old.csv --save moved.json",
        ("model", "data"),
        f"{_FILE.removeprefix('demo ')} reference target labels unpaired group save details",
        "reference target unpaired save",
    ),
    "explain": Command(
        "Show a saved model's coefficients and boundary, or one row's terms.",
        "nirclf explain model.json batch.csv --row 3",
        ("model", "data"),
        f"{_FILE} row details",
        "row details out",
    ),
    "convert": Command(
        "Write any input, such as a folder of an instrument's files, as one CSV.",
        "nirclf convert spectra > spectra.csv",
        ("data",),
        f"{_FILE} labels",
        "labels",
    ),
}
