"""Make fitted members into a whole model, with its limits and its provenance."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from nirclf import __version__
from nirclf.data.dataset import Dataset
from nirclf.model.member import Member
from nirclf.model.model import Model
from nirclf.options.specification import Specification
from nirclf.workflows.study import Study


def assemble(
    study: Study, spec: Specification, members: Sequence[Member], threshold: float
) -> Model:
    """The model, with its limits and the record of how it was made."""
    space = study.checks.space
    return Model(
        columns=study.train.columns,
        target=study.train.target,
        members=tuple(members),
        threshold=threshold,
        domain=space[0] if space else None,
        provenance=_provenance(study.train, spec),
    )


def _provenance(train: Dataset, spec: Specification) -> dict[str, Any]:
    digest = hashlib.sha256()
    for values in (*train.x.T, train.y):
        digest.update(np.ascontiguousarray(values, "<f8").data)
    return {
        "nirclf_version": __version__,
        "command": spec.invocation.command_line,
        "settings": spec.invocation.settings,
        "seed": spec.validation.seed,
        "training_rows": len(train),
        "data_sha256": digest.hexdigest(),
    }
