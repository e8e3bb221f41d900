"""Bring a saved model of an earlier format up to the next, so that it predicts as it did."""

from collections.abc import Callable
from typing import Any

from nirclf.data.columns import MISSING_LEVEL, Fills
from nirclf.data.quantity import Quantity

Content = dict[str, Any]
# The keys that each format's checksum covers.
CONTENT_KEYS = {
    1: ("columns", "target", "threshold", "members", "domain"),
    2: (
        "columns",
        "target",
        "group",
        "threshold",
        "priors",
        "members",
        "limits",
        "confidence",
        "domain",
        "memory",
        "spread",
        "adapter",
    ),
}
CONTENT_KEYS[3] = (*CONTENT_KEYS[2], "sharpness")


def _from_format_1(content: Content) -> Content:
    """Format 1 filled gaps only with --impute, pooled no levels, and took any axis as even."""
    columns, members = content["columns"], content["members"]
    imputes = all(member["fill"] is not None for member in members)
    # A gap in a text column got no term unless the training rows had one, so it is a level here.
    levels = {
        name: own if MISSING_LEVEL in own else [*own, MISSING_LEVEL]
        for name, own in columns["levels"].items()
    }
    added = {
        "levels": levels,
        "other_ids": [],
        "sure_channels": [],
        "often_empty": list(range(len(columns["names"]))),
        "missing": [],
        "quantity": Quantity.UNSTATED.value,
        "fills": (Fills.ANY_CELL if imputes else Fills.NOTHING).value,
    }
    return content | {
        "columns": columns | added,
        "members": list(map(_member_of_1, members)),
        "group": None,
        "priors": [],
        "limits": None,
        "confidence": 0.95,
        "memory": [],
        "spread": None,
        "adapter": None,
    }


def _member_of_1(member: Content) -> Content:
    treatments = [treatment | {"places": None} for treatment in member["treatments"]]
    return member | {"treatments": treatments, "counted_as": {}, "gap_terms": [], "offsets": [0.0]}


def _from_format_2(content: Content) -> Content:
    """Format 2's learners had no settings, and its averages were not calibrated."""
    members = list(map(_member_of_2, content["members"]))
    limits = content["limits"] | {"readings": None} if content["limits"] else None
    return content | {"members": members, "limits": limits, "sharpness": 1.0}


def _member_of_2(member: Content) -> Content:
    """Its `baseline` stopped after one round of weighting."""
    treatments = [
        one | {"step": f"{one['step']}:1"} if one["step"].startswith("baseline:") else one
        for one in member["treatments"]
    ]
    return member | {"treatments": treatments, "settings": {}}


# By the format that each starts from.
MIGRATIONS: dict[int, Callable[[Content], Content]] = {1: _from_format_1, 2: _from_format_2}
