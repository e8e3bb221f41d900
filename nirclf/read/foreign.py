"""Part the rows of foreign materials from those that a model should know."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nirclf.data.target import Target
from nirclf.errors import InputError
from nirclf.read.cells import tidy
from nirclf.read.features import class_key, distinct_labels, encode
from nirclf.read.labels import LabelColumn
from nirclf.read.rows import Rows, Sorting
from nirclf.read.table import Table, Words
from nirclf.support.arrays import Flags
from nirclf.support.phrases import count, listing, quote, suggestion

GENUINE = "genuine"  # the one class of a table that has no labels
_LABEL_NAME = "label"  # and what the column that it lacks is called


@dataclass(frozen=True)
class Parted:
    """The rows of the model's own classes, and any foreign ones."""

    known: Rows
    foreign: Rows | None = None
    materials: list[str] = field(default_factory=list)  # the label of each foreign row
    labels: list[str] = field(default_factory=list)  # all that were seen
    notes: list[str] = field(default_factory=list)


def all_genuine(table: Table, label: str = GENUINE) -> LabelColumn:
    """Labels for a table that has none, and holds one material."""
    labels = Table(
        source=table.source,
        names=[_LABEL_NAME],
        numbers=np.full((len(table), 1), np.nan),
        words={0: Words(np.zeros(len(table), np.int64), [label])},
        places=table.places,
        place=table.place,
    )
    return LabelColumn(labels, 0)


def one_class_target(labels: LabelColumn, positive: str | None, unknown: Sequence[str]) -> Target:
    """The genuine class: the --positive one, or the only one that is not --unknown."""
    words = labels.table.text(labels.column)
    own = words._replace(codes=words.codes[~_is_among(words, unknown)])
    names = distinct_labels(own, class_key)
    if positive is not None:
        chosen = [name for name in names if class_key(name) == class_key(positive)]
        if not chosen:
            raise InputError(
                f"--positive {quote(positive)} is not among the labels: {listing(names)}."
            )
        names = chosen
    if not names:
        raise InputError(f"--unknown leaves no row of {labels.table.source} to train on.")
    if len(names) > 1:
        raise InputError(
            f"--family one-class learns one material, but {quote(labels.name)} has "
            f"{listing(names)}. Name the genuine one with --positive."
        )
    return Target(labels.name, (names[0],))


def part_foreign(rows: Rows, unknown: Sequence[str], genuine: str | None) -> Parted:
    """Foreign rows are the `unknown` ones or, with none listed, all but a `genuine` class."""
    if rows.labels is None or (genuine is None and not unknown):
        return Parted(rows)
    words = rows.labels.table.text(rows.labels.column)
    is_foreign = _is_among(words, unknown)
    is_known = ~is_foreign if genuine is None else _is_among(words, [genuine])
    if not unknown:
        is_foreign = ~is_known
    texts = np.array(words.rows(), object)
    notes = []
    if len(others := texts[~is_known & ~is_foreign]):
        notes.append(
            f"Left out for being neither genuine nor --unknown: {count(len(others), 'row')} of "
            f"{rows.table.source}, labelled {listing(dict.fromkeys(others))}."
        )
    return Parted(
        known=rows.where(is_known),
        foreign=rows.where(is_foreign) if is_foreign.any() else None,
        materials=texts[is_foreign].tolist(),
        labels=list(dict.fromkeys(texts)),
        notes=notes,
    )


def check_unknown(unknown: Sequence[str], sortings: Sequence[Sorting]) -> None:
    """Refuse a listed label that no table has."""
    labels = dict.fromkeys(label for one in sortings for label in one.labels)
    keys = set(map(class_key, labels))
    for label in unknown:
        if class_key(tidy(label)) not in keys:
            hint = suggestion(label, labels) or f" There are {listing(labels)}."
            raise InputError(f"--unknown: no row has the label {quote(label)}.{hint}")


def _is_among(words: Words, labels: Sequence[str]) -> Flags:
    return encode(words, list(map(tidy, labels))) >= 0
