"""Each command at a usual size and at ten times the rows: seconds, and peak memory."""

import argparse
import os
import tempfile
import time
import warnings

import numpy as np
import pandas as pd

import nirclf
from benchmarks.harness import NIRCLF, peak_megabytes, print_heading, print_row
from tests.samples import library

ROWS = 1000
FIT = {"target": "label"}
# Each job's command, its files and its options.
JOBS = {
    "inspect": ("inspect", ["spectra.csv"], FIT),
    "inspect, triplicates": ("inspect", ["triplicates.csv"], FIT),
    "evaluate": ("evaluate", ["spectra.csv"], FIT | {"folds": 10, "save": "model.json"}),
    "evaluate, 3 channels": ("evaluate", ["spectra.csv"], FIT | {"folds": 10, "max_features": 3}),
    "evaluate, relaxed": ("evaluate", ["spectra.csv"], FIT | {"folds": 10, "relax": True}),
    "evaluate, kernel": ("evaluate", ["spectra.csv"], FIT | {"folds": 10, "penalty": "kernel"}),
    "evaluate, many levels": ("evaluate", ["levels.csv"], FIT | {"categorical": "site"}),
    "select-channels": ("select-channels", ["spectra.csv"], FIT | {"folds": 10, "bandwidth": 20}),
    "search": ("search", ["spectra.csv"], FIT),
    "predict": ("predict", ["model.json", "new.csv"], {}),
    "score": ("score", ["model.json", "new.csv"], {}),
    "convert": ("convert", ["spectra.csv"], {}),
}


def write_tables(rows: int) -> None:
    """Spectra of 700 channels; and a table of four times the rows, with a level for every 20."""
    rng, (x, _) = np.random.default_rng(0), library(2 * rows, 1)
    amount = x[:, 200] - x[:, 230] + x[:, 500] * x[:, 100] / 4
    amount += rng.normal(0, 0.3 * amount.std(), len(x))
    table = pd.DataFrame(x, columns=1100 + 2 * np.arange(700)).round(5)
    table["label"] = np.where(amount > np.median(amount), "High", "Low")
    table[:rows].to_csv("spectra.csv", index=False)
    table[rows:].to_csv("new.csv", index=False)
    scans = table.loc[rng.permutation(np.arange(rows) // 3)]
    scans.iloc[:, :-1] += rng.normal(0, 0.005, (rows, 700)).round(5)
    scans.round(5).to_csv("triplicates.csv", index=False)
    sites, load = rng.integers(rows // 5, size=4 * rows), rng.normal(size=4 * rows)
    label = np.sin(sites) + load + rng.logistic(size=4 * rows) > 0
    pd.DataFrame({"site": [f"at {k}" for k in sites], "load": load, "label": label}).to_csv(
        "levels.csv", index=False
    )


def measure(command: str, files: list[str], options: dict) -> list[float]:
    """Seconds and megabytes through the command, then seconds through Python."""
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]
    start = time.perf_counter()
    megabytes = peak_megabytes([*NIRCLF, command, *files, *flags])
    between = time.perf_counter()
    getattr(nirclf, command.replace("-", "_"))(*files, **options).to_dict()
    return [between - start, megabytes, time.perf_counter() - between]


def main(options: argparse.Namespace) -> None:
    warnings.simplefilter("ignore")
    figures: dict[str, list[float]] = {name: [] for name in options.only or JOBS}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for rows in (ROWS, 10 * ROWS):
            write_tables(rows)
            for name, own in figures.items():
                own += measure(*JOBS[name])
    each = ["Command, s", "MB", "Python, s"]
    print_heading("Job", *each, *(f"x 10: {heading}" for heading in each))
    for name, own in figures.items():
        print_row(name, *(f"{one:,.0f}" if one >= 100 else f"{one:.2g}" for one in own))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=JOBS, help="a job to run")
    main(parser.parse_args())
