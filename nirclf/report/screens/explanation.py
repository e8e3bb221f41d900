"""Blocks of `explain`: a model's rule, its equations, and one row's terms."""

from collections.abc import Iterator

import pandas as pd

from nirclf.model.prediction import Prediction
from nirclf.report.screens.blocks import Block, Line, Sheet
from nirclf.report.screens.data import columns_text, target_text
from nirclf.report.screens.model import (
    BRIEF_LIST,
    FULL_LIST,
    coefficient_blocks,
    column_title,
    columns_to_list,
    equation,
    importance_blocks,
    kind_line,
    member_text,
)
from nirclf.report.tables.model import INTERCEPT, MemberTables, ModelTables
from nirclf.report.text import figure
from nirclf.support.arrays import Floats
from nirclf.support.phrases import quote
from nirclf.workflows.explain import ExplainedRow

_OPENING_TERMS = 3  # of an equation that is too long to read


def explanation_blocks(
    tables: ModelTables, row: ExplainedRow | None, details: bool
) -> Iterator[Block]:
    """Any row's answer; the model's rule; then each member's coefficients, or terms."""
    model = tables.model
    if row:
        yield from _answer_lines(row.prediction)
    yield Line("Model", "heading")
    yield Line(f"{columns_text(model.columns)}; {target_text(model.target)}.")
    if model.adapter:
        yield Line("It was transferred: what follows applies to the corrected spectra.")
    yield Line(_rule_text(tables))
    if model.sharpness != 1:
        yield Line(
            f"The mean probabilities are first raised to the power {model.sharpness:.3g} and "
            "scaled to sum to 1, which calibrates them."
        )
    if len(model.members) > 1:
        yield kind_line(model)
    if not (row or tables.has_coefficients):
        yield from importance_blocks(tables, None if details else BRIEF_LIST)
    for index, own in enumerate(tables.members):
        weight = "" if model.only_member else f"; weight {own.member.weight:.3g}"
        yield Line(member_text(own.member) + weight, "heading")
        if row:
            yield from _term_blocks(own, row.values[index], row.scores[index], details)
            continue
        if details or index == 0:
            yield from coefficient_blocks(own, details, is_the_subject=True)
        most = None if details or len(own.member.kept) <= FULL_LIST else _OPENING_TERMS
        for output in own.terms:
            yield Line(f"score{_of(output)} = {equation(own, output, most)}")


def _of(output: str) -> str:
    return f" of {output}" if output else ""


def _rule_text(tables: ModelTables) -> str:
    model = tables.model
    if not model.members:
        return "One-class: a row is accepted if its distance from the training rows is at most 1."
    if not model.classes:
        what = "score" if model.only_member else "weighted mean of the scores"
        return f"The prediction is the {what}."
    if len(model.classes) > 2:
        formula = " or ".join(dict.fromkeys(member.link.formula for member in model.members))
        averaged = "" if model.only_member else ", then averaged over the members"
        winner = (
            "largest over its class's share of the training rows" if model.priors else "largest"
        )
        return (
            f"A class's probability is {formula}, scaled to sum to 1{averaged}. The {winner} wins."
        )
    positive = quote(model.classes[1])
    if model.only_member:
        return (
            f"The probability of {positive} is 1 / (1 + exp(-score)). The boundary is score = "
            f"{tables.boundary_score:.7g}, where that equals the threshold, "
            f"{model.threshold:.4g}; above it a row is {positive}."
        )
    return (
        f"A row is {positive} when the weighted mean of 1 / (1 + exp(-score)) is above "
        f"{model.threshold:.4g}."
    )


def _term_blocks(
    tables: MemberTables, values: Floats, scores: Floats, details: bool
) -> Iterator[Block]:
    score_of = dict(zip(tables.outputs, scores, strict=True))
    if not tables.member.linear:
        if (pieces := tables.row_pieces(values)) is not None:
            yield from _piece_sheets(pieces[pieces["adds"] != 0])
        yield from (Line(f"score{_of(name)} = {score:.6f}") for name, score in score_of.items())
        return
    shown, remark = columns_to_list(tables, None if details else FULL_LIST)
    header = (column_title(tables.member), "Value", "Coefficient", "Term")
    for output, terms in tables.row_terms(values).items():
        is_listed = terms.index.isin(shown)
        rows = [
            (str(one.column), f"{one.value:.8g}", f"{one.coefficient:.8g}", f"{one.term:.6f}")
            for one in terms[is_listed].itertuples()
        ]
        sums = {"(all others)": terms["term"][~is_listed].sum()} if remark else {}
        sums |= {INTERCEPT: tables.intercepts[output], "Score": score_of[output]}
        rows += [(name, "", "", f"{value:.6f}") for name, value in sums.items()]
        yield Sheet(f"Terms{_of(output)}{remark}", header, rows, marked=len(rows) - 1)


def _piece_sheets(pieces: pd.DataFrame) -> Iterator[Sheet]:
    for output, own in pieces.groupby("class", sort=False):
        rows = [(term, f"{adds:.6f}") for term, adds in own[["term", "adds"]].to_numpy()]
        yield Sheet(f"Terms{_of(str(output))}", ("Piece", "Adds"), rows)


def _answer_lines(prediction: Prediction) -> Iterator[Line]:
    answer = prediction.labels[0].item()
    yield Line(f"Row {quote(prediction.ids[0])}", "heading")
    if len(prediction.classes) > 1:
        pairs = zip(prediction.classes, prediction.probabilities[:, 0], strict=True)
        yield Line("Probabilities: " + ", ".join(f"{label}: {p:.6g}" for label, p in pairs))
    yield Line(
        f"Prediction: {quote(answer) if prediction.classes else f'{answer:.7g}'}", "headline"
    )
    distance = figure(prediction.assessment.distance[0], 3)
    yield Line(
        f"Its status is {prediction.status[0]}; the distance is {distance}, with a limit of 1."
    )
