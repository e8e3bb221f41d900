"""Leave each class out in turn: how well nirclf and DD-SIMCA refuse it, and accept the others."""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import nirclf
from benchmarks import simca
from benchmarks.harness import print_heading, print_row
from benchmarks.sets import RealSet, channels, real_sets

NO_TRUTH = "suspect"  # the label of test rows that may be genuine or not
ANY_LAMBDA = 0.01  # the distance does not depend on the classifier, so that is not tuned


def libraries(one: RealSet) -> Iterator[pd.DataFrame]:
    """The training rows less each class in turn; or all of them, if they are of one class."""
    labels = one.train["label"]
    if labels.nunique() == 1:
        yield one.train
    else:
        yield from (one.train[labels != label] for label in labels.unique())


def our_distances(one: RealSet, library: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    """By default settings, for a model of the library's classes."""
    is_one_class = library["label"].nunique() == 1
    model = {"family": "one-class"} if is_one_class else {"penalty": "lda", "lambda_": ANY_LAMBDA}
    result = nirclf.evaluate(library, test_fraction=0, **one.options, **model)
    return result.model.predict_table(test)["distance"].to_numpy(float)


def figures(one: RealSet) -> pd.DataFrame:
    """For each method, the means over the classes that are left out."""
    test, records = one.test[one.test["label"] != NO_TRUTH], []
    for library in libraries(one):
        is_foreign = ~test["label"].isin(library["label"]).to_numpy()
        if is_foreign.all() or not is_foreign.any():
            continue
        spectra, labels = channels(library), library["label"].to_numpy()
        distances = {"nirclf": our_distances(one, library, test)} | {
            str(setting): simca.distances(spectra, labels, channels(test), setting)
            for setting in simca.SETTINGS
        }
        records += [
            {
                "method": method,
                "accepted": np.mean(own[~is_foreign] <= 1),
                "refused": np.mean(own[is_foreign] > 1),
                "auc": roc_auc_score(is_foreign, own),
            }
            for method, own in distances.items()
        ]
    return pd.DataFrame(records).groupby("method", sort=False).mean()


def print_figures(name: str, table: pd.DataFrame, peer: str) -> None:
    """One line: nirclf, then that setting of DD-SIMCA."""
    cells = []
    for _, own in table.loc[["nirclf", peer]].iterrows():
        cells += [f"{own['accepted']:.1%}", f"{own['refused']:.1%}", f"{own['auc']:.3f}"]
    print_row(name, *cells)


def best_setting(table: pd.DataFrame) -> str:
    """That of DD-SIMCA with the highest AUC."""
    return str(table["auc"].drop("nirclf").idxmax())


def main() -> None:
    """Print each set, and the means. DD-SIMCA is shown at the setting with the best mean AUC."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--only", nargs="+")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", nirclf.NirclfWarning)
    sets = [one for one in real_sets(arguments.folders, arguments.only) if one.has_classes]
    by_set = {one.name: figures(one) for one in sets}
    # With fewer than three classes, what is left to train on is one class alone.
    several = [one.name for one in sets if one.train["label"].nunique() > 2]
    subsets = {"sets": list(by_set), "sets of three classes or more": several}
    means = {
        f"Mean of {len(names)} {kind}": pd.concat([by_set[name] for name in names])
        .groupby("method")
        .mean()
        for kind, names in subsets.items()
        if names
    }
    peer = best_setting(next(iter(means.values())))
    print_heading(
        "Set", "Accepted", "Refused", "AUC", f"DD-SIMCA ({peer}): accepted", "Refused", "AUC"
    )
    for name, table in by_set.items():
        print_figures(name, table, peer)
    for name, table in means.items():
        print_figures(f"{name} ({best_setting(table)})", table, best_setting(table))


if __name__ == "__main__":
    main()
