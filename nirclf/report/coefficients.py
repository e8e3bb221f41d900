"""Blocks about a model: its coefficients, its boundary and one row's terms."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from nirclf.model.model import Member, Model
from nirclf.report.blocks import Block, Line, Sheet, figure, odds_ratio, penalty_title
from nirclf.report.describe import columns_text, target_text
from nirclf.support.arrays import Indices
from nirclf.support.phrases import count, quote

if TYPE_CHECKING:
    from nirclf.learners.glm.inference import Inference
    from nirclf.workflows.saved import Explanation, RowTerms

_BRIEF, _LARGEST = 15, 8
_OUTPUTS_ACROSS = 5


def noun(model: Model) -> str:
    columns = model.columns
    return (
        "channel"
        if columns.wavelengths is not None and len(columns.wavelengths) == len(columns.names)
        else "column"
    )


def column_title(model: Model, member: Member) -> str:
    is_wavelength = noun(model) == "channel" and "pca" not in member.pretreat
    unit = f" ({model.columns.unit})" * bool(model.columns.unit)
    return f"Wavelength{unit}" if is_wavelength else "Column"


def _shown(member: Member, most: int | None) -> tuple[Indices, str]:
    """The columns to list, in their own order, and a remark if those are not all."""
    kept = member.kept
    if most is None or len(kept) <= most:
        return kept, ""
    sizes = np.abs(member.coefficients[:, kept]).max(axis=0) * member.spreads[kept]
    largest = np.sort(kept[np.argsort(-sizes, kind="stable")[:_LARGEST]])
    return largest, f"; the {_LARGEST} largest per sd (--details lists all)"


def coefficient_blocks(
    model: Model, member: Member, details: bool, with_odds: bool = False
) -> Iterator[Block]:
    names, outputs = member.preparation.names, model.outputs(member)
    shown, remark = _shown(member, None if details else 4 * _BRIEF if with_odds else _BRIEF)
    treated = f" after {member.pretreat}" * bool(member.preparation.treatments)
    title = f"Keeps {len(member.kept):,} of {count(len(names), noun(model))}{treated}{remark}"
    first = column_title(model, member)
    if len(outputs) > 1 and not with_odds:
        for start in range(0, len(outputs), _OUTPUTS_ACROSS):
            part = slice(start, start + _OUTPUTS_ACROSS)
            rows = [
                (names[j], *(figure(b) if b else "" for b in member.coefficients[part, j]))
                for j in shown
            ]
            rows.append(("(intercept)", *map(figure, member.intercepts[part])))
            yield Sheet("" if start else title, (first, *outputs[part]), rows)
        return
    has_odds = with_odds and bool(model.classes)
    header = [first, "Coefficient", "Per sd", *["Odds ratio", "Odds ratio per sd"] * has_odds]
    for output, intercept, slopes in zip(
        outputs, member.intercepts, member.coefficients, strict=True
    ):
        rows = []
        for j in shown[slopes[shown] != 0]:
            raw = slopes[j], slopes[j] * member.spreads[j]
            odds = map(odds_ratio, raw) if has_odds else ()
            rows.append((names[j], figure(raw[0], 6), *map(figure, (raw[1], *odds))))
        rows.append(("(intercept)", figure(intercept, 6), *[""] * (len(header) - 2)))
        yield Sheet(f"{output}: {title.lower()}" if output else title, header, rows)


def inference_blocks(model: Model, inference: "Inference") -> Iterator[Block]:
    member = model.members[0]
    header = [
        "",
        "Coefficient",
        "Std. error",
        "z" if model.classes else "t",
        "p",
        *["Odds ratio"] * bool(model.classes),
    ]
    arrays = (
        inference.estimates,
        inference.standard_errors,
        inference.statistics,
        inference.p_values,
    )
    for output, *columns in zip(model.outputs(member), *arrays, strict=True):
        if output and output == model.classes[0]:
            continue
        rows = [
            (name, figure(b, 6), figure(se), figure(z, 3), figure(p, 2), figure(odds_ratio(b)))[
                : len(header)
            ]
            for name, b, se, z, p in zip(
                ("(intercept)", *member.preparation.names), *columns, strict=True
            )
        ]
        yield Sheet(
            f"{output} against {model.classes[0]}" if output else "Coefficients", header, rows
        )
    yield Line(
        f"Deviance {figure(inference.deviance, 6)} on {inference.residual_df:,.6g} degrees of "
        "freedom "
        f"(null {figure(inference.null_deviance, 6)}); AIC {figure(inference.aic, 6)}."
    )


def member_text(member: Member) -> str:
    if member.penalty == "pls":
        size = count(round(1 / member.lambda_), "component")
    else:
        size = f"lambda {figure(member.lambda_)}"
    steps = f" after {member.pretreat}" * bool(member.preparation.treatments)
    return f"{penalty_title(member.penalty)}{steps}, {size}" + ", centred only" * (
        not member.standardize
    )


def equation(member: Member, output: int, most: int | None = None) -> str:
    slopes, names = member.coefficients[output], member.preparation.names
    used = np.flatnonzero(slopes)
    terms = [
        f" {'-' if slopes[j] < 0 else '+'} {abs(slopes[j]):.7g} * [{names[j]}]" for j in used[:most]
    ]
    rest = f" + ... ({len(used) - len(terms):,} more terms)" * (len(terms) < len(used))
    return f"{member.intercepts[output]:.7g}" + "".join(terms) + rest


def boundary_score(model: Model) -> float:
    share = min(max(model.threshold, 1e-300), 1 - 1e-16)
    return math.log(share / (1 - share))


def rule_text(model: Model) -> str:
    link, is_single = model.members[0].link, len(model.members) == 1
    if not model.classes:
        return "The prediction is the " + (
            "score." if is_single else "weighted mean of the scores."
        )
    if len(model.classes) == 2:
        positive = quote(model.classes[1])
        if is_single:
            return (
                f"The probability of {positive} is 1 / (1 + exp(-score)). The boundary is score = "
                f"{boundary_score(model):.7g}, where that equals the threshold, "
                f"{model.threshold:.4g}; above it a row is {positive}."
            )
        return (
            f"A row is {positive} when the weighted mean of 1 / (1 + exp(-score)) is above "
            f"{model.threshold:.4g}."
        )
    how = {
        "softmax": "exp(score)",
        "ovr": "1 / (1 + exp(-score))",
        "ovo": "1 / (1 + the sum of its rivals' odds against it)",
    }[link]
    averaged = ", then averaged over the members" * (not is_single)
    return f"A class's probability is {how}, scaled to sum to 1{averaged}. The largest wins."


def explanation_blocks(explanation: "Explanation") -> Iterator[Block]:
    model, details, row = explanation.model, explanation.settings.details, explanation.row
    yield Line("Model", "heading")
    yield Line(f"{columns_text(model.columns)}; {target_text(model.target)}.")
    yield Line(rule_text(model))
    for index, member in enumerate(model.members):
        share = f"; weight {member.weight:.3g}" * (len(model.members) > 1)
        yield Line(member_text(member) + share, "heading")
        if row:
            yield from _term_blocks(model, index, row, details)
            continue
        if details or len(model.members) == 1 or index == 0:
            yield from coefficient_blocks(model, member, details, with_odds=True)
        for k, output in enumerate(model.outputs(member)):
            most = None if details else 4 * _BRIEF if len(member.kept) <= 4 * _BRIEF else 3
            yield Line(f"score{f' of {output}' * bool(output)} = {equation(member, k, most)}")
    if row:
        yield Line(f"Row {quote(row.name)}", "heading")
        if model.classes:
            shares = ", ".join(
                f"{label}: {p:.6g}" for label, p in zip(model.classes, row.responses, strict=True)
            )
            yield Line(f"Probabilities: {shares}")
        said = quote(model.classes[int(row.decided)]) if model.classes else f"{row.decided:.7g}"
        yield Line(f"Prediction: {said}", "headline")


def _term_blocks(model: Model, index: int, row: "RowTerms", details: bool) -> Iterator[Block]:
    member, values = model.members[index], row.values[index]
    shown, remark = _shown(member, None if details else 4 * _BRIEF)
    for k, output in enumerate(model.outputs(member)):
        slopes, score = member.coefficients[k], row.scores[index][k]
        listed = shown[slopes[shown] != 0]
        rows = [
            (
                member.preparation.names[j],
                f"{values[j]:.8g}",
                f"{slopes[j]:.8g}",
                f"{values[j] * slopes[j]:.6f}",
            )
            for j in listed
        ]
        if remark:
            rest = score - member.intercepts[k] - values[listed] @ slopes[listed]
            rows.append(("(all others)", "", "", f"{rest:.6f}"))
        rows += [
            ("(intercept)", "", "", f"{member.intercepts[k]:.6f}"),
            ("Score", "", "", f"{score:.6f}"),
        ]
        header = (column_title(model, member), "Value", "Coefficient", "Term")
        yield Sheet(
            f"Terms{f' of {output}' * bool(output)}{remark}", header, rows, marked=len(rows) - 1
        )
