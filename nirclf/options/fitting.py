"""The options that say what to fit, and how to choose among the fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nirclf.options.declare import MODEL, SEARCH, VALIDATION, option, path, switch
from nirclf.prepare.steps import parse_chain
from nirclf.support import values
from nirclf.support.values import Chain, GridList, GridRange, Rule, bounded, choice, each, whole

if TYPE_CHECKING:
    from nirclf.validate.splits import Split

USUAL_PENALTY = "l1"
USUAL_L1_RATIO = 0.5
USUAL_MOST_CHANNELS = 12
USUAL_THRESHOLD = 0.5
USUAL_CONFIDENCE = 0.95
USUAL_PERPLEXITY = 30.0


# These parsers consult tables that need NumPy, so they import them only when given a value.
def _learner(text: str) -> str:
    from nirclf.learners.table import ALIASES, LEARNERS

    return choice(*LEARNERS, **ALIASES)(text)


def _l1_ratios(text: str) -> float | GridList:
    shares = sorted({bounded(0, 1)(item.strip()) for item in text.split(",")}, reverse=True)
    return GridList(shares) if len(shares) > 1 else shares[0]


def _balance(text: str) -> str:
    from nirclf.prepare.balance import BALANCERS

    return choice("none", *BALANCERS)(text)


def _measure(text: str) -> str:
    from nirclf.validate.measures import MEASURES

    return choice(*MEASURES)(text)


@dataclass(frozen=True)
class ModelOptions:
    """What to fit. Where `search` may try several choices, None or () leaves it free to."""

    penalty: tuple[str, ...] = option(
        MODEL,
        "LIST",
        "l1 (lasso), l2 (ridge), enet, lda (shrinkage LDA), pls, kernel, spline or none; "
        "several run side by side.",
        each(_learner),
        (),
        usual=USUAL_PENALTY,
    )
    l1_ratio: float | GridList | None = option(
        MODEL, "LIST", "The L1 share of enet; several are tuned.", _l1_ratios, usual=USUAL_L1_RATIO
    )
    kernel_width: float | None = option(
        MODEL, "X", "In median distances between rows; 1, 2 and 4 are tried.", bounded(1e-3, 1e3)
    )
    relax: bool = switch(MODEL, "Tune a blend with the unpenalised refit, as glmnet's relax does.")
    multiclass: str = option(
        MODEL,
        "M",
        "softmax, ovr (one against the rest) or ovo (pairs).",
        choice("softmax", "ovr", "ovo"),
        "softmax",
    )
    lambda_: float | None = option(MODEL, "X", "A fixed penalty, on glmnet's scale.", bounded(0))
    c: float | None = option(
        MODEL, "X", "A fixed penalty, on scikit-learn's scale.", values.positive
    )
    lambda_grid: GridRange | GridList | None = option(
        MODEL,
        "LO:HI:N[:log]",
        "The lambdas to try, in place of the automatic grid; or a list of them.",
        values.grid,
    )
    max_features: int | None = option(
        MODEL,
        "K",
        "The best model that needs at most K measured columns. select-channels goes up to 12.",
        whole(1, 10**9),
    )
    bandwidth: float | None = option(
        MODEL,
        "W",
        "Make each channel a filter of this full width at half height, in the axis's unit.",
        values.positive,
    )
    unpenalized: tuple[str, ...] = option(
        MODEL, "LIST", "Columns that always stay in.", each(str), ()
    )
    standardize: bool | None = option(
        MODEL, "", "Only centre the columns; do not scale them.", usual=True
    )
    pretreat: Chain | None = option(
        MODEL,
        "LIST",
        "Steps in order, such as snv,sg1:15:2. There are snv, msc, detrend, sg0, "
        "sg1, sg2, baseline, absorbance, filter:W, range:LO:HI, bin:N and pca:K.",
        parse_chain,
    )
    balance: str = option(
        MODEL,
        "B",
        "Even out the classes in training: weights, under, over or smote.",
        _balance,
        "none",
    )
    solver: str = option(
        MODEL,
        "S",
        "auto; or, to compare on the final fit, gd, lbfgs or saga.",
        choice("auto", "gd", "lbfgs", "saga"),
        "auto",
    )
    learning_rate: float | None = option(
        MODEL,
        "X",
        "The step of gd, in place of the largest that is sure to descend.",
        values.positive,
    )
    iterations: int = option(
        MODEL, "N", "The most that gd, lbfgs or saga may take.", whole(1, 10**8), 20_000
    )
    perplexity: float | None = option(
        MODEL,
        "X",
        "About how many neighbours each row attends to.",
        bounded(1),
        usual=USUAL_PERPLEXITY,
    )

    @property
    def penalties(self) -> tuple[str, ...]:
        """The learners that `evaluate` and `select-lambda` run."""
        return self.penalty or (USUAL_PENALTY,)

    @property
    def steps(self) -> Chain:
        """The pre-treatment, which may be empty."""
        return self.behind_filters(self.pretreat or Chain())

    def behind_filters(self, chain: Chain) -> Chain:
        """The steps, after the filters of --bandwidth if there are any."""
        return Chain((Rule("filter", (self.bandwidth,)), *chain)) if self.bandwidth else chain

    @property
    def l1_ratios(self) -> tuple[float, ...]:
        """The L1 shares to try for enet, the sparsest first."""
        if isinstance(self.l1_ratio, GridList):
            return self.l1_ratio
        return (USUAL_L1_RATIO if self.l1_ratio is None else self.l1_ratio,)

    @property
    def tunes_a_form(self) -> bool:
        """Whether validation must choose something other than lambda."""
        tunes_a_width = "kernel" in self.penalty and not self.kernel_width
        return self.relax or len(self.l1_ratios) > 1 or tunes_a_width

    @property
    def scales_columns(self) -> bool:
        """Whether a single fit divides each column by its sd."""
        return self.standardize is not False

    @property
    def has_fixed_lambda(self) -> bool:
        """Whether lambda is given, on either scale."""
        return self.lambda_ is not None or self.c is not None


@dataclass(frozen=True)
class ValidationOptions:
    """How the training rows are split, and what is chosen on the held-out part."""

    splits: int | None = option(
        VALIDATION,
        "N",
        "Random splits: 100, but folds above 2,000 rows and where each fit is a search.",
        whole(1, 100_000),
    )
    val_fraction: float | None = option(
        VALIDATION, "F", "The share of rows that a random split holds out: 0.3.", values.probability
    )
    stratify: bool = switch(VALIDATION, "Draw validation splits without regard to class.", True)
    folds: int | None = option(VALIDATION, "K", "K-fold cross-validation.", whole(2, 10**9))
    repeats: int | None = option(VALIDATION, "R", "Draw the folds R times.", whole(1, 10_000))
    splits_file: Path | None = option(
        VALIDATION, "FILE", "A line of validation rows, counted from 1, for each split.", path
    )
    measure: str | None = option(
        VALIDATION,
        "M",
        "deviance (the default; brier in search), class, brier, auc or balanced; "
        "for gaussian, mse or mae.",
        _measure,
    )
    rule: str = option(
        VALIDATION,
        "R",
        "min, or 1se for the largest lambda within a standard error of it.",
        choice("min", "1se"),
        "min",
    )
    threshold: float | Rule | None = option(
        VALIDATION,
        "T",
        "A probability, or a rule tuned on held-out training rows: balanced, f1, "
        "fbeta:B, recall:R or cost:FP:FN.",
        values.threshold,
        usual=USUAL_THRESHOLD,
    )
    confidence: float | None = option(
        VALIDATION,
        "P",
        "Of acceptance, candidate classes and prediction intervals; with --expect, up to 0.99.",
        bounded(0.5, 1, below=True),
        usual=USUAL_CONFIDENCE,
    )
    stability: bool = switch(VALIDATION, "Report how often the splits select each column.")
    seed: int = option(VALIDATION, "N", "Seeds every random choice.", whole(0, 2**32 - 1), 0)
    own_splits: "Sequence[Split] | None" = None  # from an estimator's `cv`

    @property
    def has_given_splits(self) -> bool:
        """Whether the user numbered the held-out rows, so that no row may be taken away."""
        return self.splits_file is not None or self.own_splits is not None


@dataclass(frozen=True)
class SearchOptions:
    """What `search` tries, and how many of the best it keeps."""

    pipelines: tuple[Chain, ...] = option(
        SEARCH,
        "LIST",
        "A pre-treatment to try, as for --pretreat; repeat it for each.",
        lambda text: [parse_chain(text)],
        (),
    )
    linear: bool = switch(SEARCH, "Keep to linear members, which have coefficients.")
    top: int | None = option(
        SEARCH, "K", "Average the best K pipelines equally; 1 gives a single one.", whole(1, 1000)
    )
    nested: int | None = option(
        SEARCH, "K", "Estimate the whole search's error on K outer folds.", whole(2, 1000)
    )
