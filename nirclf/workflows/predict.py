"""`predict`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from nirclf.errors import InputError
from nirclf.model.acceptance.limits import Answers
from nirclf.model.model import Model
from nirclf.model.prediction import Prediction
from nirclf.model.samples import judge_samples, names_from_ids
from nirclf.model.tally import confidence_notes
from nirclf.options.specification import Specification
from nirclf.parallel.threads import Runner, one_blas_thread
from nirclf.read.cells import MISSING
from nirclf.read.features import code_key
from nirclf.read.files import read_pieces
from nirclf.support.phrases import count, listing, quote
from nirclf.support.samples import Samples
from nirclf.workflows.expectation import Expectation, expecting_confidence
from nirclf.workflows.saved import group_column, open_model, rows_to_read

_MOST_THREADS = 4  # each holds a piece of the file in memory
_MOST_NAMED = 7  # invalid rows that are remembered: one more than a message names
Piece = dict[str, list[Any]]  # some rows of the table of predictions, by column


class _Scans(NamedTuple):
    """The predictions for a piece of the file, with the columns that tie them to samples."""

    prediction: Prediction
    id_columns: dict[str, list[str]]
    groups: Sequence[str]  # empty without a group column
    claims: list[str] | None


@dataclass
class PredictionStream:
    """Predictions made as the rows are read, so that a file of any length fits in memory.

    The warnings, notes and failures are complete only after the last piece.
    """

    spec: Specification
    model: Model
    threads: int
    expectation: Expectation | None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[Piece]:
        if self._is_by_sample:
            yield self._by_sample()
            return
        tally = self.model.tally()
        for scans in self._scans():
            tally.add(scans.prediction)
            yield scans.prediction.columns(self.spec.output.bands)
        self.warnings += tally.warnings

    def _scans(self) -> Iterator[_Scans]:
        options = self.spec.data
        source, hints = rows_to_read(options, self.model)
        claimed = [self.expectation.wanted] if self.expectation else []
        hints = replace(hints, as_text=[*hints.as_text, *claimed], tolerant=True)
        rows, invalid = 0, 0
        examples: dict[str, str] = {}
        for pair in read_pieces(source, hints, self.threads):
            side = pair.test or pair.train
            if not len(side.features):
                continue
            group = group_column(side, options, self.model) if self._is_by_sample else None
            read = self.model.read(
                side, first_row=rows, id_name=options.id, group=group, tolerant=True
            )
            with one_blas_thread(with_kernels=False):  # the other cores are reading ahead
                prediction = self.model.judge_each(read)
            rows, invalid = rows + len(read), invalid + len(prediction.faults)
            for row in list(prediction.faults)[: _MOST_NAMED - len(examples)]:
                number = str(rows - len(read) + row + 1)
                examples.setdefault(prediction.ids[row] or number, prediction.faults[row])
            yield _Scans(
                prediction=prediction,
                id_columns={name: list(texts) for name, texts in read.id_columns.items()},
                groups=read.group_names,
                claims=self.expectation.claims(side.features) if self.expectation else None,
            )
        if invalid == rows > 1:  # then the fault is the file's
            raise InputError(next(iter(examples.values())))
        if invalid:
            self.failures.append(
                f"{invalid:,} of {count(rows, 'row')} could not be judged, among them "
                f"{listing(list(examples)[: _MOST_NAMED - 1])}. {next(iter(examples.values()))}"
            )

    @property
    def _is_by_sample(self) -> bool:
        return self.spec.output.per_sample or self.expectation is not None

    def _by_sample(self) -> Piece:
        """Only the predictions are held until the end of the file, not the spectra."""
        pieces = list(self._scans())
        scans = _joined(self.model, [piece.prediction for piece in pieces])
        samples, names = self._samples(pieces, scans)
        verdicts = judge_samples(self.model, scans, samples, names)
        self.warnings += self.model.tally("sample").add(verdicts).warnings
        columns = verdicts.columns(self.spec.output.bands)
        if self.expectation:
            claims = [claim for piece in pieces for claim in piece.claims or ()]
            check = self.expectation.check(verdicts, samples, claims)
            columns |= {"expected": check.expected, "passed": check.passed}
            self.failures += check.failures
            self.notes += check.notes
        return columns

    def _samples(self, pieces: list[_Scans], scans: Prediction) -> tuple[Samples, list[str]]:
        if pieces[0].groups:
            names = [name for piece in pieces for name in piece.groups]
            # A row whose group is missing stands alone, under its own ID.
            keys = [row if name in MISSING else code_key(name) for row, name in enumerate(names)]
            numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
            samples = Samples(np.array([numbers[key] for key in keys]))
            firsts = samples.first_rows.tolist()
            return samples, [
                (scans.ids[row] or str(row + 1)) if names[row] in MISSING else names[row]
                for row in firsts
            ]
        from nirclf.workflows.grouping import groups_from_names

        id_columns = {
            name: [text for piece in pieces for text in piece.id_columns[name]]
            for name in pieces[0].id_columns
            if all(name in piece.id_columns for piece in pieces)
        }
        groups = groups_from_names(id_columns)
        if groups is None and (self.spec.output.per_sample or self.model.group_name):
            self.warnings.append(
                "No column says which rows are one sample, so each stands alone; see --group."
            )
        samples = Samples.of(groups, len(scans))
        if groups is not None:
            self.notes.append(
                f"By their IDs, the {len(scans):,} rows are {count(len(samples), 'sample')}."
            )
        return samples, names_from_ids(samples, scans.ids, id_columns.values())


def _joined(model: Model, pieces: list[Prediction]) -> Prediction:
    answers = Answers._make(map(np.hstack, zip(*(piece.answers for piece in pieces), strict=True)))
    ids = [name for piece in pieces for name in piece.ids]
    starts = np.cumsum([0, *map(len, pieces)]).tolist()
    return replace(
        model.conclude(ids, answers.responses, answers.novelty, answers.scans),
        faults={
            start + row: fault
            for start, piece in zip(starts, pieces, strict=False)
            for row, fault in piece.faults.items()
        },
        warnings=[warning for piece in pieces for warning in piece.warnings],
    )


def predict(spec: Specification, runner: Runner) -> PredictionStream:
    """Open the model. The rows are read as the stream is."""
    model, asked, wanted = open_model(spec), spec.validation.confidence, spec.output.expect
    if wanted and not asked:
        model = replace(model, confidence=expecting_confidence(model))
    if spec.data.group and not (wanted or spec.output.per_sample):
        raise InputError(f"--group {quote(spec.data.group)} needs --per-sample or --expect.")
    return PredictionStream(
        spec=spec,
        model=model,
        threads=min(_MOST_THREADS, runner.jobs),
        expectation=Expectation.of(model, wanted) if wanted else None,
        warnings=confidence_notes(model.limits, model.confidence, is_asked=bool(asked)),
    )
