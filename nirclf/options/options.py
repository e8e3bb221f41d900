"""The settings of a run: one field for each option, with its default, help and parser."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

from nirclf.support import values
from nirclf.support.values import Chain, Gate, Grid, Rule, bounded, choice, each, whole

DATA, MODEL, VALIDATION, SEARCH, OUTPUT, RUNNING = (
    "Data", "Model", "Validation", "Search", "Output", "Running",
)  # fmt: skip
MEASURES = ("class", "deviance", "brier", "auc", "balanced", "mse", "mae")


class Option(NamedTuple):
    group: str
    metavar: str  # empty for a switch
    help: str
    parse: Callable[[str], Any]
    repeatable: bool


def path(text: str) -> Path:
    if not text or "\0" in text:
        raise ValueError("a path")
    return Path(text).expanduser()


def _option(
    group: str, metavar: str, help: str, parse: Callable[[str], Any] = str, default: Any = None
) -> Any:
    repeatable = type(default) is tuple
    return field(
        default=default, metadata={"option": Option(group, metavar, help, parse, repeatable)}
    )


def _switch(group: str, help: str, default: bool = False) -> Any:
    return _option(group, "", help, default=default)


@dataclass(frozen=True)
class Settings:
    data: Path | None = _option(
        DATA, "DATA", "The table, or an R file with both splits; - is stdin.", path
    )
    demo: bool = _switch(DATA, "Use the bundled tablets in place of DATA.")
    test: Path | None = _option(DATA, "FILE", "The test rows.", path)
    test_fraction: float = _option(
        DATA,
        "F",
        "The share of rows held out when there is no test set; 0 trains on all.",
        bounded(0, 1, below=True),
        0.25,
    )
    target: str | None = _option(DATA, "COL", "The label column, if more than one could be it.")
    labels: Path | None = _option(
        DATA, "FILE", "The labels, in a file of their own; joined on an ID if there is one.", path
    )
    test_labels: Path | None = _option(DATA, "FILE", "The test rows' labels, likewise.", path)
    positive: str | None = _option(
        DATA, "LABEL", "The class to detect; of several, that one against the rest."
    )
    cut: float | str | None = _option(
        DATA, "X", "Make a measured target High above X, else Low; X may be median.", values.cut
    )
    features: tuple[str, ...] = _option(
        DATA,
        "LIST",
        "Only these columns: names, or wavelength ranges like 1100:1650.",
        each(str),
        (),
    )
    drop: tuple[str, ...] = _option(
        DATA, "LIST", "Leave out these columns or ranges.", each(str), ()
    )
    group: str | None = _option(DATA, "COL", "Keep rows of a group on one side of every split.")
    weights: str | None = _option(DATA, "COL", "Row weights; 2 counts a row twice.")
    impute: str | None = _option(
        DATA, "median", "Fill missing features from the training rows.", choice("median")
    )
    sheet: str | None = _option(DATA, "NAME", "The sheet of a workbook, by name or from 1.")
    test_sheet: str | None = _option(
        DATA, "NAME", "The sheet of the test rows, in --test or else in DATA."
    )
    decimal: str | None = _option(
        DATA,
        "MARK",
        "point or comma, for a file where 1,234 could mean either.",
        choice("point", "comma", **{".": "point", ",": "comma"}),
    )
    objects: tuple[str, ...] = _option(
        DATA,
        "LIST",
        "Unusual names in an R file: x=A,y=B,x_test=C,y_test=D.",
        each(values.r_object),
        (),
    )

    penalty: tuple[str, ...] = _option(
        MODEL,
        "LIST",
        "l1 (lasso), l2 (ridge), enet, lda (shrinkage LDA) or none; several run side by side.",
        each(values.penalty),
        ("l1",),
    )
    l1_ratio: float = _option(MODEL, "A", "The L1 share of enet.", bounded(0, 1), 0.5)
    family: str | None = _option(
        MODEL,
        "F",
        "gaussian for a measured target; else binomial or multinomial, by the classes.",
        choice("binomial", "multinomial", "gaussian"),
    )
    multiclass: str = _option(
        MODEL,
        "M",
        "softmax, ovr (one against the rest) or ovo (pairs).",
        choice("softmax", "ovr", "ovo"),
        "softmax",
    )
    lambda_: float | None = _option(MODEL, "X", "A fixed penalty, on glmnet's scale.", bounded(0))
    c: float | None = _option(
        MODEL, "X", "A fixed penalty, on scikit-learn's scale.", values.positive
    )
    lambda_grid: Grid | None = _option(
        MODEL, "LO:HI:N[:log]", "The lambdas to try, in place of the automatic grid.", values.grid
    )
    max_features: int | None = _option(
        MODEL, "K", "The best lambda whose model keeps at most K columns.", whole(1, 10**9)
    )
    unpenalized: tuple[str, ...] = _option(
        MODEL, "LIST", "Columns that always stay in.", each(str), ()
    )
    standardize: bool = _switch(MODEL, "Only centre the columns; do not scale them.", True)
    pretreat: Chain = _option(
        MODEL,
        "LIST",
        "Steps in order, such as snv,sg1:15:2. There are snv, msc, detrend, sg0, "
        "sg1, sg2, baseline, absorbance, range:LO:HI, bin:N and pca:K.",
        values.chain,
        Chain(),
    )
    balance: str = _option(
        MODEL,
        "B",
        "Even out the classes in training: weights, under, over or smote.",
        choice("none", "weights", "under", "over", "smote"),
        "none",
    )
    solver: str = _option(
        MODEL,
        "S",
        "auto; or, to compare on the final fit, gd, lbfgs or saga.",
        choice("auto", "gd", "lbfgs", "saga"),
        "auto",
    )
    learning_rate: float | None = _option(
        MODEL,
        "X",
        "The step of gd, in place of the largest that is sure to descend.",
        values.positive,
    )
    iterations: int = _option(
        MODEL, "N", "The most that gd, lbfgs or saga may take.", whole(1, 10**8), 20_000
    )

    splits: int | None = _option(
        VALIDATION,
        "N",
        "Random splits: 100, but 10 folds above 2,000 rows and in search.",
        whole(1, 100_000),
    )
    val_fraction: float | None = _option(
        VALIDATION, "F", "The share of rows that a random split holds out: 0.3.", values.probability
    )
    stratify: bool = _switch(VALIDATION, "Draw validation splits without regard to class.", True)
    folds: int | None = _option(VALIDATION, "K", "K-fold cross-validation.", whole(2, 10**9))
    repeats: int | None = _option(VALIDATION, "R", "Draw the folds R times.", whole(1, 10_000))
    splits_file: Path | None = _option(
        VALIDATION, "FILE", "A line of validation rows, counted from 1, for each split.", path
    )
    measure: str | None = _option(
        VALIDATION,
        "M",
        "class (the default; brier in search), deviance, brier, auc or balanced; "
        "for gaussian, mse or mae.",
        choice(*MEASURES),
    )
    rule: str = _option(
        VALIDATION,
        "R",
        "min, or 1se for the largest lambda within a standard error of it.",
        choice("min", "1se"),
        "min",
    )
    threshold: float | Rule = _option(
        VALIDATION,
        "T",
        "A probability, or a rule tuned on held-out training rows: balanced, f1, "
        "fbeta:B, recall:R or cost:FP:FN.",
        values.threshold,
        0.5,
    )
    stability: bool = _switch(VALIDATION, "Report how often the splits select each column.")
    seed: int = _option(VALIDATION, "N", "Seeds every random choice.", whole(0, 2**32 - 1), 0)
    perplexity: float = _option(
        MODEL, "X", "About how many neighbours each row attends to.", bounded(1), 30.0
    )

    pipelines: tuple[Chain, ...] = _option(
        SEARCH,
        "LIST",
        "A pre-treatment to try, as for --pretreat; repeat it for each.",
        lambda text: [values.chain(text)],
        (),
    )
    top: int | None = _option(
        SEARCH, "K", "Average the best K pipelines; 1 gives a single one.", whole(1, 1000)
    )
    nested: int | None = _option(
        SEARCH, "K", "Estimate the whole search's error on K outer folds.", whole(2, 1000)
    )

    row: int | None = _option(OUTPUT, "N", "Explain this row of DATA, from 1.", whole(1, 10**12))
    bands: tuple[float, ...] | None = _option(
        OUTPUT,
        "LOW,HIGH",
        "Probabilities where the medium and the high risk band start. "
        "By default they lie either side of the threshold: 0.3,0.7 at 0.5.",
        values.bands,
    )
    details: bool = _switch(OUTPUT, "Show the full scorecard and every coefficient.")
    json: bool = _switch(OUTPUT, "Print one JSON document and nothing else.")
    out: Path | None = _option(OUTPUT, "DIR", "Write the results, tables and plots here.", path)
    save: Path | None = _option(OUTPUT, "FILE", "Save the model.", path)
    require: tuple[Gate, ...] = _option(
        OUTPUT,
        "GATE",
        "Exit 1 unless a test metric passes, such as 'recall>=0.9'; repeatable.",
        each(values.gate),
        (),
    )
    quiet: bool = _switch(OUTPUT, "Show no progress or notices; warnings still appear.")
    color: bool = _switch(OUTPUT, "Use no colour, even on a terminal.", True)

    config: Path | None = _option(RUNNING, "FILE", "Options from a TOML file; flags win.", path)
    jobs: int | None = _option(
        RUNNING, "N", "Threads; all usable cores by default.", whole(1, 4096)
    )
    scheduler: str | None = _option(RUNNING, "ADDRESS", "Run the fits on this Dask cluster.")
    debug: bool = _switch(RUNNING, "Show the traceback of a failure.")

    model: Path | None = _option(DATA, "MODEL", "A model that --save or --out wrote.", path)
    given: frozenset[str] = frozenset()  # the options that the user set


OPTIONS: dict[str, Option] = {
    entry.name: entry.metadata["option"] for entry in fields(Settings) if entry.metadata
}
DEFAULTS = Settings()
