"""LIBSVM's format: on each line a label, then index:value for each feature that is not 0."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.datasets import load_svmlight_file

from nirclf.data.columns import numbered_names
from nirclf.errors import InputError
from nirclf.read.formats.reader import Hints, Reader
from nirclf.read.source import check_cells
from nirclf.read.table import LabelledTable, Table, TablePair, from_sparse
from nirclf.support.arrays import MOST_SPARSE_COLUMNS, stays_sparse

_FEATURE_NAME = re.compile(r"V(\d{1,9})")


class LibsvmReader(Reader):
    """Feature k is the column Vk, and the labels stand apart as `label`."""

    def read(self, source: str, path: Path, hints: Hints, threads: int) -> Iterator[TablePair]:
        """The whole file, which stays sparse if it is large."""
        try:
            sparse, labels = load_svmlight_file(str(path), zero_based=True)
        except (ValueError, OverflowError) as error:
            reason = " ".join(str(error).split()).rstrip(".")
            raise InputError(f"{source} is not a readable LIBSVM file: {reason}.") from None
        # Features that are 0 in every row go unmentioned, although the training rows had them.
        known = [int(match[1]) for match in map(_FEATURE_NAME.fullmatch, hints.expected) if match]
        last = max([sparse.shape[1] - 1, *known])
        first = 0 if 0 in known or 0 in sparse.indices else 1
        if last > MOST_SPARSE_COLUMNS:
            raise InputError(f"{source} has more than {MOST_SPARSE_COLUMNS:,} features, the limit.")
        sparse.resize(len(labels), last + 1)
        names = ["V0", *numbered_names(last)][first:]
        places = np.arange(1, len(labels) + 1)
        if stays_sparse(sparse):
            features = from_sparse(source, sparse[:, first:], names)
        else:
            check_cells(source, len(labels) * (last + 1))
            features = Table(source, names, sparse.toarray(order="F")[:, first:], {}, places)
        beside = Table(source, ["label"], labels[:, None], {}, places)
        yield TablePair(LabelledTable(features, beside))
