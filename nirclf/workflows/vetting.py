"""Before a fit: refuse the data that cannot give one, and warn of what would spoil it."""

import numpy as np

from nirclf.data.dataset import Dataset
from nirclf.errors import InputError
from nirclf.options.specification import Specification
from nirclf.read.cells import number_text
from nirclf.support.phrases import count, listing, quote
from nirclf.validate.gates import check_gates
from nirclf.workflows.sizing import check_room
from nirclf.workflows.study import Study


def vet(study: Study, spec: Specification, is_unpenalised: bool = False) -> list[str]:
    """The study's warnings, and those of the checks that bear on a fit's result."""
    train, checks = study.train, study.checks
    check_room(train, spec)
    if train.target.classes:
        _check_limits(train)
        _check_classes(train)
        _check_class_options(train, spec)
    else:
        _check_amounts(train)
    if not len(checks.varies):
        raise InputError("No feature varies among the training rows, so nothing can be fitted.")

    findings = [study.replicates, checks.duplicate_columns(), checks.giveaways()]
    if len(train.target.classes) > 1:
        findings.append(checks.rare_classes())
        if not any(map(spec.departs, ("balance", "threshold", "weights"))):
            findings.append(checks.imbalance())
    elif not train.target.classes:
        findings.append(checks.stray_amounts())
    if is_unpenalised and not spec.model.steps:
        findings += [checks.rows_per_feature(True), checks.collinearity(True)]
    if train.is_spectral:  # in a narrow table, far-out rows are just the tails of skewed columns
        findings.append(checks.outliers())
    if not study.is_held_out:
        findings += [checks.repeated_test_rows(), checks.drift()]
    elif spec.data.group or spec.data.order:  # those, not the rows' likeness, decided the split
        findings.append(checks.repeated_test_rows())
    warnings = study.warnings + [finding.warning for finding in findings if finding.is_problem]
    if (width := spec.model.bandwidth) and train.columns.axis is None:
        warnings.append(
            f"The columns name no wavelengths, so each filter is {width:g} channels wide."
        )
    return warnings


def check_test(study: Study, spec: Specification) -> None:
    """Refuse now what would fail when the test rows are scored."""
    check_gates(spec.output.require, len(study.train.target.classes))
    if study.test is None and spec.output.require:
        raise InputError("--require needs test rows; give --test or a --test-fraction.")
    if study.test and not study.test.is_labelled:
        raise InputError(
            f"The test rows have no {quote(study.train.target.name)}; give it with --test-labels."
        )


def _check_amounts(train: Dataset) -> None:
    counted = train.y if train.weights is None else train.y[train.weights > 0]
    if len(np.unique(counted)) < 2:
        raise InputError(f"{quote(train.target.name)} does not vary among the training rows.")


def _check_limits(train: Dataset) -> None:
    """Refuse a --cut LO,HI that leaves a class empty."""
    target = train.target
    empty = [label for label, rows in train.class_counts().items() if not rows]
    if not isinstance(target.cut, tuple) or not empty:
        return
    low, high = (number_text(limit) for limit in target.cut)
    bands = {"Low": f"below {low}", "OK": f"from {low} to {high}", "High": f"above {high}"}
    where = " or ".join(bands.get(label, label) for label in empty)
    cure = "Predict the amount with --family gaussian"
    if not target.rest and empty in (["Low"], ["High"]):
        other = high if empty == ["Low"] else low
        cure = f"Use the other limit alone, --cut {other}, or predict it with --family gaussian"
    if high.isdigit() and "." not in low:
        cure += f"; if the comma is a decimal one, write --cut {low}.{high}"
    raise InputError(
        f"--cut {low},{high} gives two limits, but no training row's {quote(target.name)} is "
        f"{where}. {cure}."
    )


def _check_classes(train: Dataset) -> None:
    for code, label in enumerate(train.target.classes):
        rows = np.flatnonzero(train.y == code)
        if len(rows) < 2:
            which = f" ({quote(train.row_name(rows[0]))})" if len(rows) else ""
            cause = "" if train.times is None else " With --order, the latest rows do not train."
            raise InputError(
                f"{quote(train.target.name)} is {quote(label)} in "
                f"{count(len(rows), 'training row')}{which}; a class needs two.{cause}"
            )
        if train.weights is not None and not train.weights[rows].any():
            raise InputError(f"Every training row of {quote(label)} has a weight of 0.")


def _check_class_options(train: Dataset, spec: Specification) -> None:
    classes = train.target.classes
    if len(classes) == 1:
        return
    if len(classes) == 2:
        if spec.data.family == "multinomial":
            raise InputError(
                "--family multinomial needs three classes or more, but there are two: "
                f"{listing(classes)}."
            )
        return
    cure = (
        f"{quote(train.target.name)} has {len(classes)}: {listing(classes)}. Choose one against "
        "the rest with --positive."
    )
    if spec.data.family == "binomial":
        raise InputError(f"--family binomial is for two classes, but {cure}")
    if spec.validation.threshold is not None:
        raise InputError(f"--threshold is for two classes, but {cure}")
