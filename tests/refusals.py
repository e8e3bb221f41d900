"""The pairs of options that are refused, by their names in `test_combinations.py`, and why.

Each entry is two lists, of which any one with any other is refused, and words from the message.
"""

SEARCHES = "pipelines linear nested"
FEW = "subset filters"
BALANCES = "balanced under smote"
SEVERAL_CLASSES = "softmax ovr ovo"

REFUSALS = [
    ("amount", f"C threshold {BALANCES}", "is for classes, but --family gaussian"),
    ("amount", "auc", "--measure auc is only for classes"),
    ("amount", "lda", "--penalty lda is for classes"),
    (SEVERAL_CLASSES, "threshold", "--threshold is for two classes"),
    ("ovr ovo", "none", "needs --multiclass softmax"),
    (
        "one-class",
        "l2 enet lda pls kernel spline none gd lambda C grid relax snv pca range unpenalized "
        f"unscaled threshold stability auc {FEW} {BALANCES}",
        "is for a predictor, but --family one-class",
    ),
    ("one-class", SEARCHES, "search tunes a predictor"),
    ("lambda", "C", "--lambda and --C contradict"),
    ("lambda C", "grid", "and --lambda-grid contradict"),
    ("lambda C", FEW, "and --max-features contradict"),
    ("lambda C", "stability", "and --rule contradict"),
    ("relax", FEW, "--relax and --max-features contradict"),
    ("relax", "l2 gd lda pls kernel", "keeps every column; use l1 or enet"),
    ("kernel", "stability", "--stability cannot apply to kernel"),
    ("lda kernel", "C", "has no penalty on scikit-learn's scale"),
    ("lda kernel pls", "unpenalized", "every column alike"),
    ("pls", "lambda C grid", "is tuned by its components"),
    ("spline", "C relax unpenalized", "fits terms of its own making"),
    ("none", f"lambda C grid relax stability {FEW}", "needs a penalty, but --penalty is none"),
    ("none", SEARCHES, "search needs a penalty to tune"),
    ("gd", FEW, "supports neither --max-features nor --relax"),
    ("gd", "ovr ovo unpenalized", "supports neither --unpenalized nor ovr and ovo"),
    ("snv pca pipelines", FEW, "is worked out from the whole spectrum"),
    ("snv pca range", SEARCHES, "--pretreat and --pipelines contradict"),
    ("kernel spline", "linear nested", "--linear and --penalty"),
    # These two are given only two channels.
    ("spline none", "pca pipelines", "msc needs 3 channels"),
    ("spline none", "snv", "sg1:5:2 needs 5 channels"),
    ("splits", "repeats", "--splits and --folds contradict"),
    ("splits repeats", "given", "and --splits-file contradict"),
    ("order", "splits repeats given", "--order validates forwards in time"),
    ("given", "unknown one-class", "none can be set apart as foreign"),
    ("given", "nested", "--nested cannot follow --splits-file"),
]
