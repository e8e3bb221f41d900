"""Folders of real sets, each with train.csv.gz and test.csv.gz: `label`, perhaps `group`, channels."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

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
