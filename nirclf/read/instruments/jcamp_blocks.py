"""The labelled records of a JCAMP-DX file, as one block for each table of data."""

import re
from dataclasses import dataclass, field

from nirclf.errors import InputError

_COMMENT = re.compile(r"\$\$.*")
_RECORD_START = re.compile(r"\n[ \t]*##")
_IGNORED_IN_LABELS = re.compile(r"[\s/_-]")
_TABLES = ("XYDATA", "XYPOINTS", "PEAKTABLE", "PEAKASSIGNMENTS", "RADATA")
_PAGE_SYMBOLS = re.compile(r"\((\w)(?:\+\+\((\w+)\.\.\2\)|(\w)\.\.\1\3)\)")


@dataclass
class Block:
    """Each label's value; and the table's label, form and lines, if there is one."""

    labels: dict[str, str] = field(default_factory=dict)
    kind: str = ""
    form: str = ""
    lines: list[str] = field(default_factory=list)
    children: int = 0


def read_blocks(source: str, text: str) -> list[Block]:
    """The blocks that hold a table. Each page of NTUPLES is one, with a plain block's labels."""
    tables: list[Block] = []
    opened: list[Block] = []
    for record in _RECORD_START.split("\n" + _COMMENT.sub("", text))[1:]:
        label, _, value = record.partition("=")
        label = _IGNORED_IN_LABELS.sub("", label).upper()
        if label == "END":
            _close(source, opened)
            continue
        if not opened or (label == "TITLE" and label in opened[-1].labels):
            opened.append(Block())
        labels = opened[-1].labels
        if label in _TABLES:
            tables.append(_table(labels, label, value))
        elif label == "DATATABLE":
            tables.append(_page(source, labels, value))
        else:
            labels[label] = " ".join(value.split())
    # Some programs leave out the END of a LINK, whose count of blocks shows that it is whole.
    if len(opened) == 1 and opened[0].children and opened[0].labels.get("BLOCKS", "").isdecimal():
        _close(source, opened)
    if opened:
        raise InputError(f"{source} is cut short: it lacks an ##END.")
    return tables


def _close(source: str, opened: list[Block]) -> None:
    if not opened:
        return
    block = opened.pop()
    if opened:
        opened[-1].children += 1
    stated = block.labels.get("BLOCKS", "")
    if block.children and stated.isdecimal() and block.children < float(stated):
        raise InputError(f"{source} is cut short: it has {block.children} of {stated} blocks.")


def _table(labels: dict[str, str], kind: str, value: str) -> Block:
    form, *lines = value.split("\n")
    filled = [line for line in map(str.strip, lines) if line]
    return Block(labels=dict(labels), kind=kind, form="".join(form.split()).upper(), lines=filled)


def _page(source: str, labels: dict[str, str], value: str) -> Block:
    """NTUPLES lists each attribute for all its variables, of which a page uses two."""
    page = _table(labels, "XYDATA", value)
    if "PEAKS" in page.form:
        page.kind = "PEAKTABLE"
        return page
    symbols = [symbol.strip() for symbol in labels.get("SYMBOL", "").upper().split(",")]
    used = _PAGE_SYMBOLS.match(page.form)
    if used is None or not {used[1], used[2] or used[3]} <= set(symbols):
        raise InputError(f"{source} has a page of NTUPLES that is no table of X and Y.")
    x, y = symbols.index(used[1]), symbols.index(used[2] or used[3])

    def attribute(label: str, variable: int) -> str:
        cells = labels.get(label, "").split(",")
        return cells[variable].strip() if variable < len(cells) else ""

    page.form = "(X++(Y..Y))" if used[2] else "(XY..XY)"
    page.labels |= {
        "TITLE": labels.get("PAGE", ""),
        "NPOINTS": labels.get("NPOINTS") or attribute("VARDIM", x),
        "FIRSTX": attribute("FIRST", x),
        "LASTX": attribute("LAST", x),
        "XFACTOR": attribute("FACTOR", x),
        "YFACTOR": attribute("FACTOR", y),
        "XUNITS": attribute("UNITS", x),
        "YUNITS": attribute("UNITS", y) or attribute("VARNAME", y),
    }
    return page
