"""Seeded synthetic data."""

import numpy as np
import pandas as pd


def problem(rows, columns, family="binomial", correlation=0.0, classes=4, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns))
    if correlation:
        for j in range(1, columns):
            x[:, j] = correlation * x[:, j - 1] + np.sqrt(1 - correlation**2) * x[:, j]
    beta = np.zeros((columns, classes))
    for k in range(classes):
        used = rng.choice(columns, min(20, columns), replace=False)
        beta[used, k] = rng.standard_normal(len(used))
    scores = x @ beta
    scores *= 2 / scores.std(axis=0)
    if family == "gaussian":
        return x, scores[:, 0] + rng.standard_normal(rows)
    if family == "binomial":
        return x, 1.0 * (scores[:, 0] + rng.logistic(size=rows) > 0)
    return x, 1.0 * (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def spectra(rows=60, channels=40, classes=2, seed=0):
    """Peaks whose heights set the label, under scatter; classes=0 gives a measured label."""
    rng = np.random.default_rng(seed)
    axis = np.linspace(0, 1, channels)
    peaks = np.exp(-(((axis - np.linspace(0.1, 0.9, 6)[:, None]) / 0.08) ** 2))
    amounts = rng.uniform(0.5, 1.5, (rows, len(peaks)))
    x = 0.1 * amounts @ peaks * rng.uniform(0.8, 1.2, (rows, 1)) + rng.uniform(0.2, 0.4, (rows, 1))
    table = pd.DataFrame(x + rng.normal(0, 0.002, x.shape), columns=1100 + 2 * np.arange(channels))
    table.columns = table.columns.astype(str)
    amount = amounts[:, 1] - amounts[:, 4] + rng.normal(0, 0.1, rows)
    names = ["Low", "High"] if classes == 2 else list("ABCDEF"[:classes])
    label = pd.qcut(amount, classes, labels=names).astype(str) if classes else amount
    return table.round(5).assign(label=label)


def materials(names, lots, scans=1, seed=0):
    """Lots of materials A to D, each with a band of its own. A lot's scans differ only a little."""
    rng, axis, tables = np.random.default_rng(seed), np.linspace(0, 1, 24), []
    for name in names:
        centres = np.array([0.2 * (1 + "ABCD".index(name)), 0.1, 0.9])
        x = rng.normal(1, 0.05, (lots, 3)) @ np.exp(-(((axis - centres[:, None]) / 0.15) ** 2))
        x = (x + rng.normal(0, 0.004, x.shape)).repeat(scans, axis=0)
        table = pd.DataFrame(x + rng.normal(0, 0.001, x.shape)).round(5)
        table.columns = [str(1100 + 2 * j) for j in range(len(axis))]
        table.insert(0, "lot", [f"lot-{name}{k}" for k in range(lots) for _ in range(scans)])
        table.insert(1, "label", name)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def library(classes, rows_a_class=20, channels=700, seed=0):
    """Spectra of many materials, each a mixture of the same bands, under scatter and noise."""
    rng, axis = np.random.default_rng(seed), np.linspace(0, 1, channels)
    centres, widths = rng.random((30, 1)), rng.uniform(0.01, 0.06, (30, 1))
    bands = np.exp(-(((axis - centres) / widths) ** 2))
    y = np.arange(classes).repeat(rows_a_class)
    amounts = rng.random((classes, 30))[y] + rng.normal(0, 0.15, (len(y), 30))
    x = amounts @ bands * rng.uniform(0.9, 1.1, (len(y), 1)) + rng.normal(0, 0.1, (len(y), 1))
    return x + rng.normal(0, 0.01, x.shape), 1.0 * y


def sparse_problem(rows, columns, density, family="binomial", seed=0):
    from scipy import sparse

    rng = np.random.default_rng(seed)
    x = sparse.random_array((rows, columns), density=density, format="csc", rng=rng)
    scores = x @ (rng.standard_normal(columns) * (rng.random(columns) < 0.1))
    scores *= 2 / scores.std()
    if family == "gaussian":
        return x, scores + rng.standard_normal(rows)
    return x, 1.0 * (scores + rng.logistic(size=rows) > 0)
