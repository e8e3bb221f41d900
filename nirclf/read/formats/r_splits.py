"""Find the training and test splits among the objects of an R file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nirclf.errors import InputError
from nirclf.read.cells import number_text
from nirclf.read.table import LabelledTable, Table, TablePair
from nirclf.support.phrases import listing, quote, suggestion

_TEST = re.compile(r"test(ing)?|tst|te|val(id(ation)?)?|holdout|new")
_TRAIN = re.compile(r"train(ing)?|trn|tr|cal(ib(ration)?)?")
_LABELS = re.compile(r"y|labels?|class(es)?|target|response")
_AXIS = re.compile(r"wave\w*|wl|wn|nm|lambda")
_FEATURES = re.compile(r"x|spectra|spc|features|data|df")


def _says(pattern: re.Pattern[str], name: str) -> bool:
    """Whether a name like X_train, xtest or trainData holds one of these words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    spaced = re.sub(r"\b([xy])t$", r"\1 test", spaced)
    glued = r"\b([xy])(train|test|cal|val|tr|te)\b|\b(train|test)([xy]|data|set)\b"
    spaced = re.sub(glued, r"\1\3 \2\4", re.sub(r"[\W\d_]+", " ", spaced))
    return any(pattern.fullmatch(word) for word in spaced.split())


def names_labels(name: str) -> bool:
    """Whether an object's name, such as y_test, says that it holds labels."""
    return _says(_LABELS, name)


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


@dataclass(frozen=True)
class _Workspace:
    """The tables of an R file, and the roles that the user gave to some of them."""

    source: str
    tables: dict[str, Table]
    chosen: dict[str, str]  # role: object

    def side(self, suffix: str, names: list[str]) -> LabelledTable | None:
        """The features and labels among these objects, for the roles x and y with this suffix."""
        tables = self.tables
        vectors = [name for name in names if _is_vector(tables[name]) and len(tables[name]) > 1]
        labels = [name for name in vectors if _says(_LABELS, name)]
        wide = [name for name in names if not _is_vector(tables[name])]
        lone = [name for name in vectors if _says(_FEATURES, name) and name not in labels]
        features = self._pick(f"x{suffix}", wide or lone, _TRAIN, _FEATURES)
        if features is None:
            return None
        # An unusual name will do for the labels of a table that is all numbers.
        if not labels and features.words.keys() <= features.row_names:
            alike = (name for name in vectors if len(tables[name]) == len(features))
            labels = [
                name for name in alike if tables[name] is not features and not _says(_AXIS, name)
            ]
        return LabelledTable(
            _with_wavelengths(features, tables), self._pick(f"y{suffix}", labels, _TRAIN)
        )

    def _pick(self, role: str, names: list[str], *preferences: re.Pattern[str]) -> Table | None:
        if role in self.chosen:
            return self.tables[self.chosen[role]]
        names = [name for name in names if name not in self.chosen.values()]
        for pattern in preferences:
            names = [name for name in names if _says(pattern, name)] or names
        names = [name for name in names if name.lower() == role] or names
        if len(names) > 1:
            raise InputError(
                f"{self.source}: {role} could be {listing(names)}; name it with --objects "
                f"{role}=NAME."
            )
        return self.tables[names[0]] if names else None


def find_sides(source: str, tables: dict[str, Table], objects: Sequence[str]) -> TablePair:
    """Give the tables their roles: as `objects` says, or else by their names and shapes."""
    chosen = dict(pair.split("=", 1) for pair in objects)
    for name in chosen.values():
        if name not in tables:
            hint = suggestion(name, tables) or f" It has {listing(tables)}."
            raise InputError(f"--objects: {source} has no table or vector {quote(name)}.{hint}")
    workspace = _Workspace(source, tables, chosen)
    held_out = [name for name in tables if _says(_TEST, name) and not _says(_TRAIN, name)]
    train = workspace.side("", [name for name in tables if name not in held_out])
    called_test = [name for name in held_out if "test" in name.lower()]
    test = workspace.side("_test", called_test or held_out)
    if train is not None:
        return TablePair(train, test)
    if test is None:
        raise InputError(f"{source} holds no matrix or data frame.")
    return TablePair(test)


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
