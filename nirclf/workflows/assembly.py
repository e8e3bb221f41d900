"""Make fitted members into a whole model, with its limits and its provenance."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nirclf import __version__
from nirclf.data.dataset import Dataset
from nirclf.model.member import Member
from nirclf.model.memory import remember
from nirclf.model.model import Model
from nirclf.options.specification import Specification
from nirclf.validate.replicates import continuous_columns
from nirclf.workflows.study import Study
from nirclf.workflows.tuning import Tuning


def assemble(study: Study, tuning: Tuning, members: Sequence[Member], threshold: float) -> Model:
    """The model, with its limits and the record of how it was made."""
    train, space, model = study.train, study.checks.space, tuning.model(members, threshold)
    return replace(
        model,
        domain=space[0] if space else None,
        memory=remember(train.x, continuous_columns(train.x, train.columns.numeric), model.needs),
        group_name=tuning.spec.data.group,
        provenance=_provenance(train, tuning.spec),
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
