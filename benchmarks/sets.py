"""Real sets: train.csv.gz and test.csv.gz, with `label`, perhaps `group`, and the channels."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.harness import run

MOST_CLASSES = 25  # more whole numbers than this are amounts


class RealSet(NamedTuple):
    """A set as its publishers split it."""

    name: str
    train: pd.DataFrame
    test: pd.DataFrame

    @property
    def has_classes(self) -> bool:
        """Whether the label is a class rather than an amount."""
        labels = self.train["label"]
        return labels.nunique() <= MOST_CLASSES and (
            labels.dtype.kind != "f" or (labels % 1 == 0).all()
        )

    @property
    def options(self) -> dict[str, str]:
        """What nirclf must be told of its columns."""
        options = {"target": "label"}
        if "group" in self.train:
            options["group"] = "group"
        return options if self.has_classes else options | {"family": "gaussian"}

    def figure(self, run: dict) -> float:
        """From a run's JSON: the test error in percent, or the RMSEP."""
        metrics = run["test"]["metrics"]
        return 100 * metrics["error"] if self.has_classes else metrics["rmse"]


def run_command(command: Sequence[object], real: RealSet, *more: object) -> dict:
    """The JSON of a fitting command on a set."""
    with tempfile.TemporaryDirectory() as folder:
        train, test = Path(folder, "train.csv"), Path(folder, "test.csv")
        real.train.to_csv(train, index=False)
        real.test.to_csv(test, index=False)
        flags = [word for name, value in real.options.items() for word in (f"--{name}", value)]
        return json.loads(run([*command, train, "--test", test, *flags, *more, "--json"]))


def real_sets(folders: Sequence[Path], only: Sequence[str] | None) -> Iterator[RealSet]:
    """Every set in these folders, or only those of these names."""
    for folder in folders:
        for file in sorted(folder.glob("*/train.csv.gz")):
            if not only or file.parent.name in only:
                test = pd.read_csv(file.with_name("test.csv.gz"))
                yield RealSet(file.parent.name, pd.read_csv(file), test)


def channels(table: pd.DataFrame) -> np.ndarray:
    """The spectra alone."""
    return table.drop(columns=["label", "group"], errors="ignore").to_numpy(float)
