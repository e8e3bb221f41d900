"""Move a model between every pair of instruments, beside a plain bias and chemotools' methods.

Each folder holds one file for each instrument: `sample`, `set`, the reference values, the channels.
"""

import argparse
import warnings
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from chemotools.adaptation import DirectStandardization, PiecewiseDirectStandardization

import nirclf
from benchmarks.harness import print_heading, print_row
from nirclf.data.axis import names_channel
from nirclf.model.model import Model

PEERS = {"DS": DirectStandardization, "PDS": PiecewiseDirectStandardization}
OURS = ["paired", "target", "unpaired"]
ERRORS = ["none", "bias", *PEERS, *OURS]


class Instrument(NamedTuple):
    """One instrument's rows, and the model that was trained on them for one analyte."""

    name: str
    train: pd.DataFrame
    test: pd.DataFrame
    model: Model


def instruments(folder: Path, analyte: str, command: str) -> Iterator[Instrument]:
    """The test rows are the publisher's, or else every third from the second."""
    for file in sorted(folder.glob("*.csv.gz")):
        table = pd.read_csv(file)
        is_test = table["set"] == "test" if table["set"].notna().any() else table.index % 3 == 1
        table = table[["sample", analyte, *filter(names_channel, table)]]
        train, options = table[~is_test], {"family": "gaussian", "test_fraction": 0}
        model = getattr(nirclf, command)(train, target=analyte, **options).model
        yield Instrument(file.name.split(".")[0], train, table[is_test], model)


def job(old: Instrument, new: Instrument, analyte: str, count: int) -> dict[str, float]:
    """Each RMSEP over that of the new instrument's own model; and how our limits hold."""
    rows = np.linspace(0, len(old.train) - 1, count).round().astype(int)
    theirs, ours, truth = old.train.iloc[rows], new.train.iloc[rows], new.test[analyte].to_numpy()
    model, channels = old.model, list(filter(names_channel, new.test))
    predictions = {"none": model.predict(new.test)}
    predictions["bias"] = predictions["none"] + (model.predict(theirs) - model.predict(ours)).mean()
    for name, peer in PEERS.items():
        fitted = peer().fit(ours[channels].to_numpy(), X_source=theirs[channels].to_numpy())
        predictions[name] = model.predict(fitted.transform(new.test[channels].to_numpy()))
    moved = {
        "paired": nirclf.transfer(model, ours, reference=theirs),
        "target": nirclf.transfer(model, ours, target=analyte),
        "unpaired": nirclf.transfer(model, new.train, unpaired=True),
    }
    figures = {}
    for name, result in moved.items():
        answers = result.model.predict_table(new.test)
        predictions[name] = answers["prediction"].to_numpy()
        figures[f"{name} accepted"] = (answers["status"] != "unknown").mean()
        figures[f"{name} covered"] = ((answers["low"] <= truth) & (truth <= answers["high"])).mean()
    native = rms(new.model.predict(new.test) - truth)
    return figures | {name: rms(own - truth) / native for name, own in predictions.items()}


def rms(errors: np.ndarray) -> float:
    """The root mean square."""
    return float(np.sqrt(np.mean(errors**2)))


def all_jobs(folders: list[Path], command: str, counts: list[int]) -> Iterator[dict[str, object]]:
    """A job is `onward` if its old instrument comes first by name."""
    for folder in folders:
        header = pd.read_csv(next(folder.glob("*.csv.gz")), nrows=0).columns.drop(["sample", "set"])
        for analyte in (name for name in header if not names_channel(name)):
            for old, new in permutations(instruments(folder, analyte, command), 2):
                label = {
                    "job": f"{analyte}, {old.name} to {new.name}",
                    "onward": old.name < new.name,
                }
                for count in counts:
                    yield label | {"standards": count} | job(old, new, analyte, count)


def print_summary(name: str, jobs: pd.DataFrame) -> None:
    """Geometric means of the errors, the worst against a bias, and the means of the shares."""
    errors = np.exp(np.log(jobs[ERRORS]).mean())
    shares = [
        f"{jobs[f'{one} accepted'].mean():.0%} ({jobs[f'{one} accepted'].min():.0%}), "
        f"{jobs[f'{one} covered'].mean():.0%}"
        for one in OURS
    ]
    worst = (jobs["paired"] / jobs["bias"]).max()
    print_row(name, *(f"{error:.2f}" for error in errors), f"{worst:.2f}", *shares)


def main() -> None:
    """Print the summaries, and with --each every job."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--command", choices=["search", "evaluate"], default="search")
    parser.add_argument("--standards", nargs="+", type=int, default=[5, 10, 20])
    parser.add_argument("--each", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", nirclf.NirclfWarning)
    jobs = pd.DataFrame(all_jobs(arguments.folders, arguments.command, arguments.standards))
    limits = [f"{one}: accepted (least), covered" for one in OURS]
    print_heading("Jobs", *ERRORS, "Worst paired over bias", *limits)
    for count, own in jobs.groupby("standards"):
        for name, one in own.groupby("job") if arguments.each else ():
            print_summary(f"{name}, {count} standards", one)
        print_summary(f"{own['onward'].sum()} onward, {count} standards", own[own["onward"]])
        print_summary(f"All {len(own)}, {count} standards", own)


if __name__ == "__main__":
    main()
