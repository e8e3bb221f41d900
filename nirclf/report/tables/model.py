"""Tables of a model: its terms, their standard errors, and one row's sum."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nirclf.learners.bent.expanded import BentPredictor
from nirclf.learners.bent.splines import Ramps
from nirclf.model.member import Member
from nirclf.model.model import Model
from nirclf.report.tables.importance import by_band, importance
from nirclf.support.arrays import Floats

if TYPE_CHECKING:
    from nirclf.learners.glm.inference import Inference

INTERCEPT = "(intercept)"


@dataclass(frozen=True)
class MemberTables:
    """The tables of one pipeline. One that is not linear has no terms."""

    member: Member
    classes: tuple[str, ...]

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        """The names of its scores; a lone one is nameless."""
        return self.member.link.output_names(self.classes)

    @cached_property
    def intercepts(self) -> dict[str, float]:
        """By output."""
        linear = self.member.linear
        return dict(zip(self.outputs, linear.intercepts.tolist(), strict=True)) if linear else {}

    @cached_property
    def terms(self) -> dict[str, pd.DataFrame]:
        """By output, each coefficient that is not zero, indexed by its prepared column."""
        linear = self.member.linear
        if linear is None:
            return {}
        pairs = zip(self.outputs, linear.coefficients, strict=True)
        return {output: self._terms(coefficients) for output, coefficients in pairs}

    @cached_property
    def pieces(self) -> pd.DataFrame | None:
        """A spline model's terms: how far each output's score rises along each piece."""
        return self.row_pieces(None)

    def row_pieces(self, values: Floats | None) -> pd.DataFrame | None:
        """The same; given a row's prepared values, with what each piece `adds` to its score."""
        predictor = self.member.predictor
        if not (isinstance(predictor, BentPredictor) and isinstance(predictor.expansion, Ramps)):
            return None
        columns = [self.member.preparation.names[j] for j in predictor.inputs]
        names, fit = [INTERCEPT, *predictor.expansion.names(columns)], predictor.model
        rises = np.c_[fit.intercepts + self.member.offsets, fit.coefficients]
        outputs, terms = np.nonzero((rises != 0) | (np.arange(len(names)) == 0))
        table = pd.DataFrame(
            {
                "class": np.array(self.outputs, object)[outputs],
                "term": np.array(names, object)[terms],
                "rise": rises[outputs, terms],
            }
        )
        if values is None:
            return table
        climbed = np.r_[1.0, predictor.expansion.terms(values[None, predictor.inputs])[0]]
        return table.assign(adds=table["rise"] * climbed[terms])

    def across(self, figure: str) -> Floats:
        """One column of the terms, with its zeros: (outputs, prepared columns)."""
        matrix = np.zeros((len(self.terms), len(self.member.spreads)))
        for row, terms in zip(matrix, self.terms.values(), strict=True):
            row[terms.index] = terms[figure]
        return matrix

    def row_terms(self, values: Floats) -> dict[str, pd.DataFrame]:
        """The terms, with one row's `value` of each column and the `term` that it adds."""
        return {
            output: terms.assign(
                value=values[terms.index], term=terms["coefficient"] * values[terms.index]
            )
            for output, terms in self.terms.items()
        }

    def _terms(self, coefficients: Floats) -> pd.DataFrame:
        used, names = np.flatnonzero(coefficients), self.member.preparation.names
        per_sd = coefficients[used] * self.member.spreads[used]
        columns = {
            "column": [names[j] for j in used.tolist()],
            "coefficient": coefficients[used],
            "per_sd": per_sd,
        }
        if self.classes:
            columns["odds_ratio"] = odds_ratios(coefficients[used])
            columns["odds_ratio_per_sd"] = odds_ratios(per_sd)
        return pd.DataFrame(columns, index=used)


@dataclass(frozen=True)
class ModelTables:
    """The tables of a model, member by member."""

    model: Model

    @cached_property
    def members(self) -> list[MemberTables]:
        """In the model's order, which is the best first."""
        return [MemberTables(member, self.model.classes) for member in self.model.members]

    @property
    def only_member(self) -> MemberTables | None:
        """Those of its one pipeline, unless it is an average."""
        return self.members[0] if self.model.only_member else None

    @property
    def reads(self) -> list[str]:
        """The columns that must be measured; with filters, their centres."""
        return [self.model.columns.names[j] for j in self.model.from_readings.needs]

    @cached_property
    def importance(self) -> pd.DataFrame | None:
        """Each column's share of what moves the scores, unless none does."""
        return importance(self.model)

    @cached_property
    def leading_columns(self) -> pd.DataFrame | None:
        """The columns, or bands of channels, that matter most, from the first on."""
        return None if self.importance is None else by_band(self.model, self.importance)

    @property
    def has_coefficients(self) -> bool:
        """Whether one set of coefficients says all that the model does."""
        return bool(self.only_member and self.only_member.member.linear)

    @property
    def boundary_score(self) -> float | None:
        """The score at which a single model of two classes changes its answer."""
        has_one_score = len(self.model.classes) == 2 and self.model.only_member
        return self.model.threshold_score if has_one_score else None

    def named(self) -> dict[str, pd.DataFrame]:
        """Every table that applies, by the name of its file."""
        tables = {"coefficients": self.coefficients} if len(self.coefficients) else {}
        if self.importance is not None and not self.has_coefficients:
            tables["importance"] = self.importance
        splines = {k: one.pieces for k, one in enumerate(self.members, 1) if one.pieces is not None}
        if splines:
            tables["splines"] = pd.concat(splines, names=["member"]).reset_index("member")
        return tables

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The intercepts and terms of every linear member."""
        rows: list[tuple[object, ...]] = []
        for number, member in enumerate(self.members, 1):
            for output, terms in member.terms.items():
                rows.append((number, output, INTERCEPT, member.intercepts[output], np.nan))
                own = terms[["column", "coefficient", "per_sd"]].itertuples(index=False)
                rows += [(number, output, *term) for term in own]
        return pd.DataFrame(rows, columns=["member", "class", "column", "coefficient", "per_sd"])


def odds_ratios(coefficients: Floats) -> Floats:
    """Infinite for a coefficient too large to exponentiate."""
    with np.errstate(over="ignore"):
        return np.exp(coefficients)


def inference_table(member: MemberTables, inference: "Inference") -> pd.DataFrame:
    """Each estimate of an unpenalised model, with its standard error and test."""
    names = (INTERCEPT, *member.member.preparation.names)
    columns = {
        "class": np.repeat(np.array(member.outputs, object), len(names)),
        "column": names * len(member.outputs),
        "coefficient": inference.estimates.ravel(),
        "standard_error": inference.standard_errors.ravel(),
        "z" if member.classes else "t": inference.statistics.ravel(),
        "p": inference.p_values.ravel(),
    }
    if member.classes:
        columns["odds_ratio"] = odds_ratios(inference.estimates.ravel())
    return pd.DataFrame(columns)
