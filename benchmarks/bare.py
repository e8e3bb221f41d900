"""The library calls that a user would write in place of a nirclf command.

usage: python bare.py JOB TRAIN.csv TEST.csv
"""

import sys
import warnings

import numpy as np
import pandas as pd

LAMBDAS = np.geomspace(1, 1e-3, 20)


def validate(job: str, x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> object:
    """Choose lambda on ten folds, and refit."""
    from sklearn import linear_model, metrics, model_selection, multiclass, pipeline, preprocessing

    options = {"l1_ratio": 1, "solver": "liblinear"} if job == "stability" else {"warm_start": True}
    model = linear_model.LogisticRegression(**options)
    is_grouped = job == "group"
    splitter = (
        model_selection.StratifiedGroupKFold if is_grouped else model_selection.StratifiedKFold
    )
    losses, shares = np.zeros(len(LAMBDAS)), np.zeros((len(LAMBDAS), len(y)))
    for train, held in splitter(10).split(x, y, groups if is_grouped else None):
        scaler = preprocessing.StandardScaler().fit(x[train])
        z, labels, unseen = scaler.transform(x[train]), y[train], scaler.transform(x[held])
        if job == "smote":
            from imblearn.over_sampling import SMOTE

            z, labels = SMOTE().fit_resample(z, labels)
        for index, lambda_ in enumerate(LAMBDAS):
            model.set_params(C=1 / (len(z) * lambda_))
            fitted = (multiclass.OneVsOneClassifier(model) if job == "ovo" else model).fit(
                z, labels
            )
            if job in ("auc", "threshold"):
                shares[index, held] = fitted.predict_proba(unseen)[:, 1]
            if job == "auc":
                losses[index] -= metrics.roc_auc_score(y[held], shares[index, held])
            else:
                losses[index] += np.mean(fitted.predict(unseen) != y[held])
    if job == "threshold":
        metrics.precision_recall_curve(y, shares[losses.argmin()])
    model.set_params(C=1 / (len(x) * LAMBDAS[losses.argmin()]))
    return pipeline.make_pipeline(preprocessing.StandardScaler(), model).fit(x, y)


def main(job: str, *files: str) -> None:
    warnings.simplefilter("ignore")
    train, test = map(pd.read_csv, files)
    x, x_test = (part.drop(columns=["label", "kind", "lot"]).to_numpy() for part in (train, test))
    y = pd.factorize(train["kind" if job == "ovo" else "label"])[0]
    if job == "inspect":
        from sklearn.decomposition import PCA

        PCA().fit(x).transform(x_test)
    elif job == "tsne":
        from sklearn.manifold import TSNE

        for rows in (np.vstack([x, x_test]), x):
            TSNE(random_state=0).fit_transform(rows)
    else:
        validate(job, x, y, train.lot.to_numpy()).predict(x_test)
    for fold in range(3 if job == "nested" else 0):
        rows = np.arange(len(y)) % 3 != fold
        validate(job, x[rows], y[rows], y[rows]).predict(x[~rows])
    for number in range(8 if job == "out" else 0):
        from matplotlib.figure import Figure

        figure = Figure()
        figure.add_subplot().plot(x[number])
        figure.savefig(f"{files[0]}.{number}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
