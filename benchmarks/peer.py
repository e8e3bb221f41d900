"""One path by scikit-learn or adelie, at its default accuracy, in an environment of its own.

usage: python peer.py NAME FAMILY L1_RATIO FOLDER
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np

Fit = tuple[np.ndarray, np.ndarray]  # (lambdas, outputs) and (lambdas, outputs, columns)


def scikit_learn(
    z: np.ndarray, y: np.ndarray, family: str, ratio: float, lambdas: np.ndarray
) -> Fit:
    from sklearn.linear_model import LogisticRegression, lasso_path

    if family == "gaussian":
        slopes = lasso_path(z, y - y.mean(), alphas=lambdas)[1]
        return np.full((len(lambdas), 1), y.mean()), slopes.T[:, None]
    model = LogisticRegression(l1_ratio=ratio, solver="saga" if ratio else "lbfgs", warm_start=True)
    fits = []
    for lambda_ in lambdas:
        model.set_params(C=1 / (len(y) * lambda_)).fit(z, y)
        fits.append((model.intercept_.copy(), model.coef_.copy()))
    return np.array([fit[0] for fit in fits]), np.array([fit[1] for fit in fits])


def adelie(z: np.ndarray, y: np.ndarray, family: str, ratio: float, lambdas: np.ndarray) -> Fit:
    import adelie

    loss = getattr(adelie.glm, family)(y)
    state = adelie.grpnet(
        z, loss, alpha=ratio, lmda_path=lambdas, early_exit=False, progress_bar=False
    )
    return state.intercepts[:, None], state.betas.toarray()[:, None]


def main(name: str, family: str, ratio: str, folder: str) -> None:
    warnings.simplefilter("ignore")
    y, lambdas = (np.fromfile(Path(folder) / part) for part in ("y", "lambdas"))
    x = np.fromfile(Path(folder) / "x").reshape(-1, len(y)).T
    fit, times = {"scikit-learn": scikit_learn, "adelie": adelie}[name], []
    fit(np.asfortranarray(x[:, :2]), y, family, float(ratio), lambdas[:1])  # imports are not timed
    while len(times) < 5 and sum(times) < 2:
        start = time.perf_counter()
        mean, sd = x.mean(axis=0), x.std(axis=0)
        intercepts, slopes = fit((x - mean) / sd, y, family, float(ratio), lambdas)
        times.append(time.perf_counter() - start)
    slopes = slopes / sd
    np.savez(Path(folder) / "peer", min(times), intercepts - slopes @ mean, slopes)


if __name__ == "__main__":
    main(*sys.argv[1:])
