"""Real sets: train.csv.gz and test.csv.gz, with `label`, perhaps `group`, and the channels."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.harness import run
from nirclf.api.arrays import as_dataset
from nirclf.workflows.grouping import infer_replicates
from nirclf.workflows.splitting import sampler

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

    def fresh(self, seed: int, per_class: int | None = None) -> "RealSet":
        """Another split of the pooled rows, of the same size or with so many samples a class."""
        pooled = pd.concat([self.train, self.test], ignore_index=True)
        family = "multinomial" if self.has_classes else "gaussian"
        rows = as_dataset(channels(pooled), pooled["label"].to_numpy(), family, None)
        if "group" in pooled:
            groups = pd.factorize(pooled["group"])[0]
        else:
            found = infer_replicates(rows)
            groups = found.groups if found else np.arange(len(pooled))
        rng, rows = np.random.default_rng(seed), replace(rows, groups=groups)
        is_test = np.zeros(len(pooled), bool)
        is_test[sampler(rows).hold_out(len(self.test) / len(pooled), rng, keep=2)] = True
        is_train = ~is_test
        for code in range(len(rows.target.classes)) if per_class else ():
            samples = rng.permutation(np.unique(groups[is_train & (rows.y == code)]))
            is_train &= (rows.y != code) | np.isin(groups, samples[:per_class])
        return RealSet(self.name, pooled[is_train], pooled[is_test])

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
