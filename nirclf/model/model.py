"""The one route from rows to predictions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nirclf.data.columns import Columns, select_columns
from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.errors import RowError, warn
from nirclf.model.acceptance.limits import Answers, FixedLimits, HeldOutLimits, Limits
from nirclf.model.adapter import Adapter
from nirclf.model.blend import blend
from nirclf.model.member import Member
from nirclf.model.memory import RowHashes
from nirclf.model.prediction import Prediction
from nirclf.model.spread import Spread
from nirclf.model.tally import Tally
from nirclf.options.data import DataOptions
from nirclf.options.fitting import USUAL_CONFIDENCE
from nirclf.options.resolve import parse_option
from nirclf.read.files import Hints, read_sides
from nirclf.read.new_rows import hints_like, read_like
from nirclf.read.readings import as_readings
from nirclf.read.table import LabelledTable
from nirclf.support.arrays import TINY, Flags, Floats, Indices
from nirclf.support.phrases import quote
from nirclf.support.writing import write_files

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Model:
    """A fitted model: the weighted mean of its members, a rule that decides, and its limits."""

    columns: Columns
    target: Target
    members: tuple[Member, ...]  # a model of one class has none
    threshold: float = 0.5
    priors: tuple[float, ...] = ()  # if given, the class that most exceeds its prior wins
    sharpness: float = 1.0  # the power that calibrates the members' mean probabilities
    limits: Limits = field(default_factory=FixedLimits)
    confidence: float = USUAL_CONFIDENCE  # of the limits, unless another is asked for
    memory: tuple[RowHashes, ...] = ()  # of the training rows
    spread: Spread | None = None  # of the training spectra
    adapter: Adapter | None = None  # if it was transferred to another instrument
    group_name: str | None = None  # the column that said which training rows were one sample
    provenance: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<nirclf model of {self.target.name!r}: {self.name}, on {len(self.needs)} columns>"

    # What users call. A `table` is a path, a frame from pandas, polars or Arrow, or an array.

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels; of two, the positive one is last. A model of an amount has none."""
        return self.target.classes

    def predict(self, table: Any) -> Any:
        """The label of each row, or its amount, as an array."""
        return self._judge_table(table).labels

    def predict_proba(self, table: Any) -> Floats:
        """Each row's probabilities, (rows, classes), in the order of `classes`."""
        if len(self.classes) < 2:
            raise TypeError("Only a model of several classes has probabilities; use predict.")
        return self._judge_table(table).probabilities.T

    def predict_table(
        self, table: Any, bands: Sequence[float] | None = None, confidence: float | None = None
    ) -> "pd.DataFrame":
        """What the `predict` command writes, as a DataFrame with a pandas frame's own index."""
        import pandas as pd

        cuts = None if bands is None else parse_option("bands", bands, "bands")
        level = None if confidence is None else parse_option("confidence", confidence, "confidence")
        prediction = self.at_confidence(level)._judge_table(table)
        index = table.index if isinstance(table, pd.DataFrame) else None
        return pd.DataFrame(prediction.columns(cuts), index=index)

    def save(self, file: str | PathLike[str]) -> None:
        """Write the model as JSON, for `load_model` and the commands."""
        from nirclf.model.storage import dump_model

        write_files({Path(file): dump_model(self)})

    def _judge_table(self, table: Any) -> Prediction:
        pair = read_sides(parse_option("data", table, "The table"), self.hints(DataOptions()))
        return self.judge_and_warn(self.read(pair.test or pair.train))

    # What the workflows call.

    @property
    def only_member(self) -> Member | None:
        """Its one pipeline, if it has just one."""
        return self.members[0] if len(self.members) == 1 else None

    @property
    def name(self) -> str:
        """As `--penalty` and the JSON have it."""
        if self.only_member:
            return self.only_member.learner.name
        return "average" if self.members else "one-class"

    @property
    def title(self) -> str:
        """As a heading has it."""
        if self.only_member:
            return self.only_member.learner.title
        return "Averaged model" if self.members else "One-class model"

    @property
    def threshold_score(self) -> float:
        """The log-odds of the threshold, which are finite even if that is 0 or 1."""
        threshold = min(max(self.threshold, TINY), math.nextafter(1, 0))
        return math.log(threshold / (1 - threshold))

    @cached_property
    def needs(self) -> list[int]:
        """The input columns that bear on its predictions."""
        by_member = [member.needs() for member in self.members] or [self.columns.numeric]
        needs = np.unique(np.concatenate(by_member))
        return (self.adapter.needs(needs) if self.adapter else needs).tolist()

    @cached_property
    def from_readings(self) -> "Model":
        """The model for the readings of real filters, if it simulates any; else itself."""
        if self.adapter or not self.bandwidth:
            return self
        members = (
            replace(one, preparation=one.preparation.from_readings()) for one in self.members
        )
        return replace(self, members=tuple(members))

    @property
    def bandwidth(self) -> float | None:
        """The width of its filters, if it has any."""
        return self.members[0].preparation.bandwidth if self.members else None

    def matched(self, side: LabelledTable) -> tuple[LabelledTable, list[int]]:
        """The table, and the columns that it must have: a few readings, unless it holds spectra."""
        readings = self.from_readings.needs
        if self.bandwidth and readings != self.needs:
            filters = [self.columns.names[j] for j in readings]
            if table := as_readings(side.features, filters, self.bandwidth, len(self.needs)):
                return side._replace(features=table), readings
        return side, self.needs

    def for_rows(self, rows: Dataset) -> "Model":
        """Itself, unless the rows were read as the readings of its filters."""
        return self if rows.absent.isdisjoint(self.needs) else self.from_readings

    def at_confidence(self, confidence: float | None) -> "Model":
        """The same model with its limits at another confidence, if one is given."""
        return replace(self, confidence=confidence) if confidence else self

    def respond(self, x: Floats) -> Floats:
        """Each class's probability, (classes, rows), or the predicted amount, (1, rows)."""
        if not self.members:
            return np.ones((1, x.shape[0]))
        adapted = self.adapted(x)
        return self.combine([member.scores(adapted) for member in self.members])

    def adapted(self, x: Floats) -> Floats:
        """The rows as the instrument that trained the model would have measured them."""
        return self.adapter.for_prediction(x) if self.adapter else x

    def combine(self, scores: Sequence[Floats]) -> Floats:
        """The responses, given each member's scores."""
        pairs = zip(self.members, scores, strict=True)
        responses = [member.link.respond(own) for member, own in pairs]
        return self.blend(responses)

    def blend(self, responses: Sequence[Floats]) -> Floats:
        """The responses, given each member's own."""
        return blend(responses, [member.weight for member in self.members], self.sharpness)

    def decide(self, responses: Floats) -> Floats:
        """Each row's class code, or its amount."""
        if not self.classes:
            return responses[0]
        if len(self.classes) == 2:
            return (responses[1] > self.threshold).astype(np.float64)
        merits = responses / np.array(self.priors)[:, None] if self.priors else responses
        return merits.argmax(axis=0).astype(np.float64)

    def judge(self, rows: Dataset) -> Prediction:
        """All that it can say of rows in its own columns. It refuses a row that it cannot treat."""
        with rows.naming_rows("Row"):
            return self._prediction(
                rows, self.for_rows(rows).respond(rows.x), self._novelty(rows), {}
            )

    def judge_each(self, rows: Dataset) -> Prediction:
        """As `judge`, but a faulty row is marked invalid and the others are still judged."""
        faults = dict(rows.faults)
        responses, novelty = np.zeros((max(1, len(self.classes)), len(rows))), np.zeros(len(rows))
        while len(valid := np.delete(np.arange(len(rows)), list(faults))):
            sound = rows.take(valid) if faults else rows
            try:
                responses[:, valid] = self.for_rows(rows).respond(sound.x)
            except RowError as error:
                for row in valid[error.rows].tolist():
                    faults[row] = f"Row {quote(rows.row_name(row))} {error.reason}"
            else:
                novelty[valid] = self._novelty(sound)
                break
        return self._prediction(rows, responses, novelty, faults)

    def judge_and_warn(self, rows: Dataset) -> Prediction:
        """As `judge`, raising the warnings for a Python caller."""
        prediction = self.judge(rows)
        warn(self.tally().add(prediction).warnings)
        return prediction

    def conclude(
        self, ids: Sequence[str], responses: Floats, novelty: Floats, scans: Indices
    ) -> Prediction:
        """Decide from responses and novelty, each a mean of so many scans; apply the limits."""
        answers = Answers(responses, self.decide(responses), novelty, scans)
        return Prediction(
            ids=ids,
            classes=self.classes,
            threshold=self.threshold,
            answers=answers,
            assessment=self.limits.assess(answers, self.confidence),
        )

    def tally(self, noun: str = "row") -> Tally:
        """A count of its flags, for the warnings about a batch."""
        return Tally(self.limits, self.confidence, noun)

    def _novelty(self, rows: Dataset) -> Floats:
        if self.adapter:
            unread = set(self.adapter.channels.tolist()) - set(self.adapter.sources.tolist())
            rows = replace(rows, x=self.adapter.for_distance(rows.x), absent=rows.absent - unread)
        novelty = self.limits.novelty_of(rows)
        if not isinstance(self.limits, HeldOutLimits):
            return novelty
        is_unmeasured = rows.absent and np.isnan(novelty).all()
        if self.limits.readings and is_unmeasured and self.for_rows(rows) is self.from_readings:
            novelty = self.limits.readings.score(rows.x)
        # A new level leaves a row unchecked, unless its numbers show it to be unknown anyway.
        is_accepted = novelty <= self.limits.held_out.novelty_limit(self.confidence)
        novelty[self._has_new_level(rows) & is_accepted] = np.nan
        return novelty

    def _has_new_level(self, rows: Dataset) -> Flags:
        """Which rows have a level that no term stands for, so that its effect is a guess."""
        has_new = np.zeros(len(rows), bool)
        for j in self.columns.levels.keys() & set(self.needs):
            if not any(member.preparation.pools(j) for member in self.members):
                has_new |= rows.x[:, j] < 0
        return has_new

    def _prediction(
        self, rows: Dataset, responses: Floats, novelty: Floats, faults: dict[int, str]
    ) -> Prediction:
        ids = rows.ids or [rows.row_name(row) for row in range(len(rows))]
        prediction = self.conclude(ids, responses, novelty, np.ones(len(rows), np.int64))
        warnings = [*rows.warnings, *rows.level_warnings(self.needs)]
        if self.for_rows(rows) is not self:
            warnings.append(
                "The table holds no spectra, so it is taken as the filters' readings. Single "
                "channels of a spectrum are no such readings."
            )
        return replace(prediction, faults=dict(sorted(faults.items())), warnings=warnings)

    def rows_of(self, x: Floats) -> Dataset:
        """Unlabelled rows, from a matrix that is already in the model's columns."""
        return Dataset(x, np.full(x.shape[0], np.nan), self.columns, self.target)

    def hints(self, options: DataOptions) -> Hints:
        """What helps to read a file for this model."""
        known = (*self.columns.names, self.target.name) if self.columns.named else ()
        options = replace(options, group=options.group or self.group_name)
        return hints_like(Hints.of(options, known), self.columns)

    def read(
        self,
        table: LabelledTable,
        *,
        label: str | None = None,
        first_row: int = 0,
        id_name: str | None = None,
        group: str | None = None,
        tolerant: bool = False,
    ) -> Dataset:
        """New rows in the model's columns, with their labels if the `label` column is there."""
        for name, option in ((id_name, "--id"), (group, "--group")):
            if name:
                select_columns(table.features.names, [name], option)
        table, needed = self.matched(table)
        return read_like(
            table,
            self.columns,
            self.target,
            needed=needed,
            label=label,
            first_row=first_row,
            group=group,
            id_name=id_name,
            tolerant=tolerant,
        )
