"""The saved model: versioned JSON, documented in docs/formats.md."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from nirclf.data.columns import Columns
from nirclf.data.target import Target
from nirclf.errors import InputError
from nirclf.learners.links import LINKS
from nirclf.learners.table import LEARNERS
from nirclf.model.acceptance.limits import FixedLimits, HeldOutLimits, Limits
from nirclf.model.adapter import Adapter
from nirclf.model.domain import Domain
from nirclf.model.member import Member
from nirclf.model.memory import RowHashes
from nirclf.model.migrations import CONTENT_KEYS, MIGRATIONS
from nirclf.model.model import Model
from nirclf.model.spread import Spread
from nirclf.prepare.preparation import Preparation
from nirclf.support.arrays import Floats

FORMAT = "nirclf-model"
FORMAT_VERSION = 3


def dump_model(model: Model) -> str:
    """The model as the text of its file."""
    limits = model.limits
    domain = limits.domain if isinstance(limits, FixedLimits) else None
    content = {
        "columns": model.columns.to_dict(),
        "target": model.target.to_dict(),
        "group": model.group_name,
        "threshold": model.threshold,
        "priors": model.priors,
        "sharpness": model.sharpness,
        "members": [_dump_member(member) for member in model.members],
        "limits": limits.to_dict() if isinstance(limits, HeldOutLimits) else None,
        "confidence": model.confidence,
        "domain": domain.to_dict() if domain else None,
        "memory": [known.to_dict() for known in model.memory],
        "spread": model.spread.to_dict() if model.spread else None,
        "adapter": model.adapter.to_dict() if model.adapter else None,
    }
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "provenance": model.provenance,
        "checksum": _checksum(content),
        **content,
    }
    # One key to a line: readable at the top, without a line for every number.
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, allow_nan=False)}"
        for key, value in document.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _checksum(content: Any) -> str:
    """Of the values, so that it survives another program's layout and its 1 for 1.0."""
    values = json.loads(
        json.dumps(content), parse_int=float, parse_float=lambda text: float(text) + 0.0
    )
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _dump_member(member: Member) -> dict[str, Any]:
    return {
        "penalty": member.learner.name,
        "l1_ratio": member.learner.l1_ratio,
        member.learner.parameter: member.tuning,
        "settings": dict(member.settings),
        "standardize": member.standardize,
        "kkt": None if np.isnan(member.kkt) else member.kkt,
        "weight": member.weight,
        "offsets": member.offsets.tolist(),
        "link": member.link.name,
        **member.preparation.to_dict(),
        **member.predictor.to_dict(),
        "means": member.means.tolist(),
        "spreads": member.spreads.tolist(),
    }


def read_model(path: Path) -> Model:
    """The model in a file, which is refused if it is damaged or from a later release."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise InputError(
            f"{path} is damaged, or is not a nirclf model: it is not whole JSON."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a nirclf model; --save writes one.")
    version: Any = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} is in model format {version}, newer than the format {FORMAT_VERSION} "
            "that this nirclf reads. Upgrade nirclf."
        )
    try:
        content = {key: document[key] for key in CONTENT_KEYS.get(version, ())}
        if not content or _checksum(content) != document["checksum"]:
            raise InputError(f"{path} is damaged: it has changed since it was saved.")
        for earlier in range(int(document["format_version"]), FORMAT_VERSION):
            content = MIGRATIONS[earlier](content)
        return _build_model(content, dict(document["provenance"]))
    except InputError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error!r}.") from None


def _floats(values: Any) -> Floats:
    return np.array(values, np.float64)


def _build_model(content: dict[str, Any], provenance: dict[str, Any]) -> Model:
    columns = Columns.from_dict(content["columns"])
    return Model(
        columns=columns,
        target=Target.from_dict(content["target"]),
        members=tuple(_build_member(member, columns) for member in content["members"]),
        threshold=content["threshold"],
        priors=tuple(content["priors"]),
        sharpness=content["sharpness"],
        limits=_build_limits(content),
        confidence=content["confidence"],
        memory=tuple(map(RowHashes.from_dict, content["memory"])),
        spread=Spread.from_dict(content["spread"]) if content["spread"] else None,
        adapter=Adapter.from_dict(content["adapter"]) if content["adapter"] else None,
        group_name=content["group"],
        provenance=provenance,
    )


def _build_limits(content: dict[str, Any]) -> Limits:
    if content["limits"]:
        return HeldOutLimits.from_dict(content["limits"])
    return FixedLimits(Domain.from_dict(content["domain"]) if content["domain"] else None)


def _build_member(saved: dict[str, Any], columns: Columns) -> Member:
    learner = LEARNERS[saved["penalty"]].with_l1_ratio(saved["l1_ratio"])
    return Member(
        preparation=Preparation.from_dict(saved, columns),
        predictor=learner.load(saved),
        offsets=_floats(saved["offsets"]),
        link=LINKS[saved["link"]],
        learner=learner,
        tuning=saved[learner.parameter],
        standardize=saved["standardize"],
        kkt=np.nan if saved["kkt"] is None else saved["kkt"],
        means=_floats(saved["means"]),
        spreads=_floats(saved["spreads"]),
        weight=saved["weight"],
        settings=saved["settings"],
    )
