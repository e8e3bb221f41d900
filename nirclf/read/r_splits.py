"""Find the training and test splits among the objects of an R file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from nirclf.errors import InputError
from nirclf.read.cells import number_text
from nirclf.read.table import Table
from nirclf.support.phrases import listing, quote, suggestion

_TEST = re.compile(r"test(ing)?|tst|te|val(id(ation)?)?|holdout|new")
_TRAIN = re.compile(r"train(ing)?|trn|tr|cal(ib(ration)?)?")
_LABELS = re.compile(r"y|labels?|class(es)?|target|response")
_AXIS = re.compile(r"wave\w*|wl|wn|nm|lambda")
_FEATURES = re.compile(r"x|spectra|spc|features|data|df")


class LabelledTable(NamedTuple):
    features: Table
    labels: Table | None = None


class TablePair(NamedTuple):
    train: LabelledTable
    test: LabelledTable | None = None


def _says(pattern: re.Pattern[str], name: str) -> bool:
    """Whether a name like X_train, xtest or trainData holds one of these words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    spaced = re.sub(r"\b([xy])t$", r"\1 test", spaced)
    glued = r"\b([xy])(train|test|cal|val|tr|te)\b|\b(train|test)([xy]|data|set)\b"
    spaced = re.sub(glued, r"\1\3 \2\4", re.sub(r"[\W\d_]+", " ", spaced))
    return any(pattern.fullmatch(word) for word in spaced.split())


def _is_vector(table: Table) -> bool:
    return len(table.names) - len(table.row_names) == 1


def _with_wavelengths(features: Table, tables: dict[str, Table]) -> Table:
    """A matrix without column names takes them from a vector of wavelengths beside it."""
    width = len(features.names) - len(features.row_names)
    for name, axis in tables.items():
        if (
            not features.named
            and _says(_AXIS, name)
            and axis.numbers.size == width
            and not axis.words
        ):
            names = [*map(number_text, axis.numbers.ravel().tolist()), *features.names[width:]]
            return replace(features, names=names, named=True)
    return features


def find_sides(source: str, tables: dict[str, Table], objects: Sequence[str]) -> TablePair:
    named = dict(pair.split("=", 1) for pair in objects)
    for name in named.values():
        if name not in tables:
            hint = suggestion(name, tables) or f" It has {listing(tables)}."
            raise InputError(f"--objects: {source} has no table or vector {quote(name)}.{hint}")

    def pick(role: str, candidates: list[str], *preferences: re.Pattern[str]) -> Table | None:
        if role in named:
            return tables[named[role]]
        candidates = [name for name in candidates if name not in named.values()]
        for pattern in preferences:
            candidates = [name for name in candidates if _says(pattern, name)] or candidates
        candidates = [name for name in candidates if name.lower() == role] or candidates
        if len(candidates) > 1:
            raise InputError(
                f"{source}: {role} could be {listing(candidates)}; name it with --objects "
                f"{role}=NAME."
            )
        return tables[candidates[0]] if candidates else None

    def side(suffix: str, names: list[str]) -> LabelledTable | None:
        vectors = [name for name in names if _is_vector(tables[name]) and len(tables[name]) > 1]
        labels = [name for name in vectors if _says(_LABELS, name)]
        wide = [name for name in names if not _is_vector(tables[name])]
        lone = [name for name in vectors if _says(_FEATURES, name) and name not in labels]
        features = pick(f"x{suffix}", wide or lone, _TRAIN, _FEATURES)
        if features is None:
            return None
        # An unusual name will do for the labels of a table that is all numbers.
        if not labels and features.words.keys() <= features.row_names:
            alike = (name for name in vectors if len(tables[name]) == len(features))
            labels = [
                name for name in alike if tables[name] is not features and not _says(_AXIS, name)
            ]
        return LabelledTable(
            _with_wavelengths(features, tables), pick(f"y{suffix}", labels, _TRAIN)
        )

    for_test = [name for name in tables if _says(_TEST, name) and not _says(_TRAIN, name)]
    train = side("", [name for name in tables if name not in for_test])
    test = side("_test", [name for name in for_test if "test" in name.lower()] or for_test)
    if train is None and test is None:
        raise InputError(f"{source} holds no matrix or data frame.")
    return TablePair(train, test) if train else TablePair(*filter(None, [test]))


def is_whole(sides: TablePair, tables: dict[str, Table]) -> bool:
    """False if labels lack their features, or the reverse: a reader may have skipped them."""
    used = {table.source for side in sides if side for table in side if table}
    if any(_says(_LABELS, name) and table.source not in used for name, table in tables.items()):
        return False
    # pyreadr also drops the names of a vector, which may order its labels differently.
    return all(
        not features.row_names if labels else bool(features.words)
        for features, labels in filter(None, sides)
    )
