"""Blocks about a model: its coefficients and their standard errors."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nirclf.data.columns import Columns
from nirclf.model.member import Member
from nirclf.model.model import Model
from nirclf.report.screens.blocks import Block, Line, Sheet
from nirclf.report.tables.model import INTERCEPT, MemberTables, ModelTables
from nirclf.report.text import figure, percent
from nirclf.support.arrays import Indices
from nirclf.support.phrases import count

if TYPE_CHECKING:
    from nirclf.learners.glm.inference import Inference

BRIEF_LIST = 15  # terms that fit under a scorecard on one screen
FULL_LIST = 60  # terms that are still worth reading when they are the subject
_LARGEST = 8  # terms that stand for a longer list
_GAIN_ERROR = 0.01  # as the lamp or the detector of a simple photometer may drift
_OUTPUTS_ACROSS = 5  # as many as fit in 80 characters
# The columns of the tables that are shown: their headings and significant digits.
_TERM_FIGURES = {"coefficient": ("Coefficient", 4), "per_sd": ("Per sd", 3)}
_ODDS_FIGURES = {"odds_ratio": ("Odds ratio", 3), "odds_ratio_per_sd": ("Odds ratio per sd", 3)}
_INFERENCE_FIGURES = {
    "coefficient": ("Coefficient", 4),
    "standard_error": ("Std. error", 3),
    "z": ("z", 3),
    "t": ("t", 3),
    "p": ("p", 2),
    "odds_ratio": ("Odds ratio", 3),
}


def noun(columns: Columns) -> str:
    """What to call one of these columns."""
    are_all_channels = columns.axis is not None and len(columns.channels) == len(columns.names)
    return "channel" if are_all_channels else "column"


def column_title(member: Member) -> str:
    """The heading over a member's prepared columns."""
    columns = member.preparation.columns
    if columns.axis is None or noun(columns) != "channel" or not member.preparation.is_spectrum:
        return "Column"
    return f"Wavelength ({columns.axis.unit})" if columns.axis.unit else "Wavelength"


def after_steps(member: Member) -> str:
    """Words that name a member's pre-treatment, if it has one."""
    chain = member.preparation.chain
    return f" after {chain}" if chain else ""


def member_text(member: Member) -> str:
    """A pipeline in a few words."""
    scaling = "" if member.standardize else ", centred only"
    if (parameter := member.learner.parameter).endswith("s"):  # it counts something
        size = count(int(member.tuning), parameter.removesuffix("s"))
    else:
        size = f"{parameter} {figure(member.tuning)}"
    if "gamma" in member.settings:
        size += f", gamma {member.settings['gamma']:g}"
    return f"{member.learner.title}{after_steps(member)}, {size}{scaling}"


def kind_line(model: Model) -> Line:
    """What kind of model an average is."""
    weights: dict[str, float] = defaultdict(float)
    for member in model.members:
        weights[member.learner.title] += member.weight
    titles = sorted(weights, key=weights.__getitem__, reverse=True)
    kinds = ", ".join(f"{title} {weights[title]:.0%}" for title in titles)
    is_linear = all(member.learner.is_linear for member in model.members)
    shape = "linear pipelines" if is_linear else "pipelines, and is not linear"
    return Line(f"The model averages {len(model.members)} {shape}: {kinds}.")


def importance_blocks(tables: ModelTables, most: int | None) -> Iterator[Block]:
    """What matters most to a model that no one set of coefficients describes."""
    if tables.leading_columns is not None:
        rows = [(name, percent(share)) for name, share in tables.leading_columns[:most].values]
        header = (f"{noun(tables.model.columns).title()}s", "Share of the effect")
        yield Sheet("What matters most", header, rows)


def spline_blocks(tables: MemberTables, most: int | None) -> Iterator[Block]:
    """A spline model's pieces, or the largest of them."""
    if tables.pieces is None:
        return
    for output, own in tables.pieces.groupby("class", sort=False):
        shown = own.loc[own["rise"].abs().nlargest(most or len(own)).index].sort_index()
        title = f"What each piece adds to the score{f' of {output!s}' if output else ''}"
        if len(shown) < len(own):
            title += f"; the {len(shown)} largest (--details lists all)"
        yield Sheet(title, ("Piece", "Rise"), [(t, figure(b)) for _, t, b in shown.values])


def reading_line(tables: ModelTables) -> Line:
    """How much must be measured to use a model."""
    columns, reads = tables.model.columns, tables.reads
    width = tables.model.bandwidth
    what = f"{len(reads):,} of the {count(len(columns.names), noun(columns))}"
    if width:
        what = filters_text(len(reads), width, columns)
    elif len(reads) == len(columns.names) > 1:
        what = f"all {count(len(reads), noun(columns))}"
    names = (
        f": {', '.join(reads)}" if 0 < len(reads) <= min(BRIEF_LIST, len(columns.names) - 1) else ""
    )
    return Line(f"The model reads {what}{names}.")


def tolerance_lines(tables: ModelTables) -> Iterator[Line]:
    """How much a real filter's error would matter, for a model with one linear score."""
    own = tables.only_member
    if not (tables.model.bandwidth and own and own.member.linear and len(own.outputs) == 1):
        return
    member, (coefficients,) = own.member, own.member.linear.coefficients
    is_filter = member.preparation.is_filter
    if len(member.preparation.chain) == 1 and is_filter.any():
        shift = _GAIN_ERROR * np.abs(coefficients * member.means)[is_filter].max()
        what = "log-odds" if own.classes else "prediction"
        yield Line(
            f"An error of {_GAIN_ERROR:.0%} in one filter's reading moves the {what} by up "
            f"to {figure(shift, 2)}."
        )


def filters_text(number: int, width: float, columns: Columns) -> str:
    """So many filters of a width, in the axis's unit."""
    unit = columns.axis.unit if columns.axis else "channels"
    return f"{count(number, 'filter')} {f'{width:g} {unit}'.strip()} wide"


def equation(tables: MemberTables, output: str, most: int | None = None) -> str:
    """One score as a sum, cut short after `most` terms."""
    terms = tables.terms[output]
    words = [f"{tables.intercepts[output]:.7g}"]
    for name, coefficient in terms[["column", "coefficient"]][:most].itertuples(index=False):
        words.append(f"{'-' if coefficient < 0 else '+'} {abs(coefficient):.7g} * [{name}]")
    if most is not None and len(terms) > most:
        words.append(f"+ ... ({len(terms) - most:,} more terms)")
    return " ".join(words)


def columns_to_list(tables: MemberTables, most: int | None) -> tuple[Indices, str]:
    """The prepared columns to list, in their own order, and a remark if those are not all."""
    kept = tables.member.kept
    if most is None or len(kept) <= most:
        return kept, ""
    sizes = np.abs(tables.across("per_sd")[:, kept]).max(axis=0)
    largest = np.sort(kept[np.argsort(-sizes, kind="stable")[:_LARGEST]])
    return largest, f"; the {_LARGEST} largest per sd (--details lists all)"


def coefficient_blocks(
    tables: MemberTables, details: bool, is_the_subject: bool = False
) -> Iterator[Block]:
    """A member's coefficients. As the subject of a screen, they come with their odds ratios."""
    member = tables.member
    columns = count(len(member.preparation.names), noun(member.preparation.columns))
    title = f"Keeps {len(member.kept):,} of {columns}{after_steps(member)}"
    if not member.linear:
        yield Line(f"{title}. It is not linear, so no column has a coefficient.")
        if is_the_subject or details:
            yield from spline_blocks(tables, None if details else FULL_LIST)
        return
    most = FULL_LIST if is_the_subject else BRIEF_LIST
    shown, remark = columns_to_list(tables, None if details else most)
    if len(tables.outputs) > 1 and not is_the_subject:
        yield from _outputs_side_by_side(tables, shown, title + remark)
        return
    figures = _TERM_FIGURES | _ODDS_FIGURES if is_the_subject and tables.classes else _TERM_FIGURES
    header = [column_title(member), *(heading for heading, _ in figures.values())]
    for output, terms in tables.terms.items():
        rows = _rounded(terms[terms.index.isin(shown)], figures)
        rows.append([INTERCEPT, figure(tables.intercepts[output]), *[""] * (len(figures) - 1)])
        own_title = f"{output}: {(title + remark).lower()}" if output else title + remark
        yield Sheet(own_title, header, rows)


def _outputs_side_by_side(tables: MemberTables, shown: Indices, title: str) -> Iterator[Sheet]:
    names, coefficients = tables.member.preparation.names, tables.across("coefficient")
    for start in range(0, len(tables.outputs), _OUTPUTS_ACROSS):
        part = slice(start, start + _OUTPUTS_ACROSS)
        outputs = tables.outputs[part]
        rows = [(names[j], *(figure(b) if b else "" for b in coefficients[part, j])) for j in shown]
        rows.append((INTERCEPT, *(figure(tables.intercepts[output]) for output in outputs)))
        yield Sheet("" if start else title, (column_title(tables.member), *outputs), rows)


def _rounded(table: pd.DataFrame, figures: dict[str, tuple[str, int]]) -> list[list[str]]:
    cells = [[figure(one, digits) for one in table[name]] for name, (_, digits) in figures.items()]
    return [list(row) for row in zip(table["column"], *cells, strict=True)]


def inference_blocks(
    table: pd.DataFrame, inference: "Inference", classes: tuple[str, ...]
) -> Iterator[Block]:
    """An unpenalised model's estimates, against the first class if there are several."""
    figures = {name: shown for name, shown in _INFERENCE_FIGURES.items() if name in table}
    header = ["", *(heading for heading, _ in figures.values())]
    for output, own in table.groupby("class", sort=False):
        if not output:
            yield Sheet("Coefficients", header, _rounded(own, figures))
        elif output != classes[0]:
            yield Sheet(f"{output!s} against {classes[0]}", header, _rounded(own, figures))
    if inference.clusters:
        yield Line(f"The standard errors are cluster-robust, over {inference.clusters:,} samples.")
    yield Line(
        f"Deviance {figure(inference.deviance, 5)} on {inference.residual_df:,.6g} degrees of "
        f"freedom (null {figure(inference.null_deviance, 5)}); AIC {figure(inference.aic, 5)}."
    )
