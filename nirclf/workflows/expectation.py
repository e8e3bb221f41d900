"""`predict --expect`: is each sample what it is claimed to be?"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nirclf.data.columns import find_column
from nirclf.errors import InputError
from nirclf.model.acceptance.limits import HeldOutLimits
from nirclf.model.model import Model
from nirclf.model.prediction import OK, UNKNOWN, UNSURE, Prediction
from nirclf.model.samples import judge_samples
from nirclf.read.features import class_key
from nirclf.read.table import Table
from nirclf.support.phrases import count, listing, quote, suggestion
from nirclf.support.samples import Samples

# A lot is often several samples, and one false alarm holds it all, so the usual 0.95 is too low.
_CONFIDENCE = 0.99
_MOST_NAMED = 5


class Check(NamedTuple):
    """Each sample's claim and result, and the sentences that sum them up."""

    expected: list[str]
    passed: list[bool]
    failures: list[str]
    notes: list[str]


def expecting_confidence(model: Model) -> float:
    """The confidence of a check: a high one, or the most that the training samples support."""
    if not isinstance(model.limits, HeldOutLimits):
        return model.confidence
    return min(max(_CONFIDENCE, model.confidence), model.limits.held_out.supported)


@dataclass(frozen=True)
class Expectation:
    """A class that every sample should be, or a column that names each one's."""

    model: Model
    wanted: str
    codes: dict[str, int]  # of the labels that a claim may use

    @classmethod
    def of(cls, model: Model, wanted: str) -> "Expectation":
        """The expectation, if the model can check one."""
        if not model.classes:
            raise InputError(
                "--expect checks a class, but this model predicts an amount; to check a "
                "specification, fit it with --cut LO,HI."
            )
        # Labels that were pooled as negative cannot be told apart, so none can be confirmed.
        return cls(model, wanted, {class_key(one): code for code, one in enumerate(model.classes)})

    def claims(self, table: Table) -> list[str]:
        """Each row's claimed label."""
        if class_key(self.wanted) in self.codes:
            return [self.wanted] * len(table)
        column = find_column(table.names, self.wanted)
        if column is None:
            classes = self.model.classes
            hint = suggestion(self.wanted, [*classes, *table.names])
            raise InputError(
                f"--expect {quote(self.wanted)} is neither a column of {table.source} nor one of "
                f"the model's classes, {listing(classes)}.{hint}"
            )
        return table.text(column).rows()

    def check(self, verdicts: Prediction, samples: Samples, claims: list[str]) -> Check:
        """A sample passes if it is ok, all its scans are valid, and all claim the class it is."""
        by_sample: list[dict[str, str]] = [{} for _ in range(len(samples))]
        for sample, claim in zip(samples.of_row.tolist(), claims, strict=True):
            by_sample[sample].setdefault(class_key(claim), claim)
        expected = [" / ".join(claim or "(none)" for claim in own.values()) for own in by_sample]
        codes = np.array([self.codes.get(class_key(claim), -1) for claim in expected])
        is_whole = verdicts.answers.scans == samples.sizes
        passed = (verdicts.status == OK) & (verdicts.values == codes) & is_whole
        notes = self._false_failures(codes, verdicts)
        failed = np.flatnonzero(~passed).tolist()
        if not failed:
            notes.insert(0, f"Passed: {count(len(passed), 'sample')}, all as claimed.")
            return Check(expected, passed.tolist(), [], notes)
        reasons = [
            _reason(verdicts, row, expected[row], codes[row]) for row in failed[:_MOST_NAMED]
        ]
        more = f"; and {len(failed) - _MOST_NAMED:,} more" if len(failed) > _MOST_NAMED else ""
        failure = f"FAILED: {len(failed):,} of {count(len(passed), 'sample')}: {'; '.join(reasons)}"
        return Check(expected, passed.tolist(), [f"{failure}{more}."], notes)

    def _false_failures(self, codes: np.ndarray, verdicts: Prediction) -> list[str]:
        """How often a good sample of the claimed classes would fail, going by held-out ones."""
        model, limits = self.model, self.model.limits
        if not isinstance(limits, HeldOutLimits):
            return ["This model has no held-out samples to say how often a good one would fail."]
        records, rows = limits.held_out, len(limits.held_out.truth)
        answers = model.conclude(
            [""] * rows, records.responses, records.novelty, np.ones(rows, np.int64)
        )
        truth, samples = records.truth, records.samples
        if limits.held_out_samples and np.median(verdicts.answers.scans) >= np.median(
            records.scans
        ):
            answers = judge_samples(model, answers, samples, [""] * len(samples))
            truth = truth[samples.first_rows]
        is_claimed = np.isin(truth, codes)
        if not is_claimed.any():
            return []
        is_refused = answers.status[is_claimed] == UNKNOWN
        is_doubted = (answers.assessment.is_unsure | (answers.values != truth))[is_claimed]
        # The limit was set on these same samples, so its own share of refusals is the least.
        refused = max(1 - min(model.confidence, records.supported), is_refused.mean())
        share = refused + np.mean(is_doubted & ~is_refused)
        basis = len(np.unique(records.sample_of[np.isin(records.truth, codes)]))
        return [
            f"At a confidence of {model.confidence:.3g}, a good sample fails this check about "
            f"{min(1, share):.0%} of the time, going by {count(basis, 'held-out sample')}."
        ]


def _reason(verdicts: Prediction, row: int, claim: str, code: int) -> str:
    name, status = quote(verdicts.ids[row]), verdicts.status[row]
    if code < 0:
        return f"{name} claims {quote(claim)}, which is not one of the model's classes"
    if status in (OK, UNSURE) and verdicts.values[row] != code:
        return f"{name} looks like {quote(str(verdicts.labels[row]))}, not {quote(claim)}"
    return f"{name} has an invalid scan" if status == OK else f"{name} is {status}"
