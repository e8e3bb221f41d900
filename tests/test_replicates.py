"""Which rows are one sample."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nirclf
from nirclf.data.columns import Columns
from nirclf.data.dataset import Dataset
from nirclf.data.target import Target
from nirclf.options.resolve import resolve
from nirclf.validate.splits import Sampler
from nirclf.workflows import grouping
from nirclf.workflows.grouping import group_new_rows, groups_from_names
from nirclf.workflows.study import study_to_fit


def curves(rng, rows, channels=80):
    bands = np.exp(-(((np.arange(channels) - np.linspace(0, channels, 25)[:, None]) / 3) ** 2))
    return rng.normal(size=(rows, 25)) @ bands + 0.01 * rng.normal(size=(rows, channels))


def scans(rng, truth, noise=0.8):
    """By default, too unlike for near-copies."""
    return curves(rng, truth.max() + 1)[truth] + noise * curves(rng, len(truth))


def dataset(x, y=None, names=None, classes=("a", "b")):
    return Dataset(
        x=x,
        y=np.full(len(x), np.nan) if y is None else 1.0 * y,
        columns=Columns.numbered(x.shape[1]),
        target=Target("y", classes),
        id_columns={} if names is None else {"name": names},
    )


def groups_of(*args, **options):
    return group_new_rows(dataset(*args, **options))[0].groups


def frame(x, y, **columns):
    table = pd.DataFrame(x, columns=[str(1100 + 2 * j) for j in range(x.shape[1])])
    return table.assign(label=np.where(y, "High", "Low"), **columns)


def kept_whole(groups, truth):
    return np.mean([np.ptp(groups[truth == sample]) == 0 for sample in np.unique(truth)])


def test_replicates_of_only_some_rows_and_of_mixed_sizes():
    rng = np.random.default_rng(0)
    for counts, noise in (
        ([2] * 10 + [1] * 150, 0.1),
        ([1, 2, 3, 5, 10] * 12, 0.1),
        ([20] * 30, 0.1),
    ):
        truth = np.arange(len(counts)).repeat(counts)
        x = rng.standard_normal((len(counts), 100))[truth] + noise * rng.standard_normal(
            (len(truth), 100)
        )
        found = groups_of(x)
        assert np.array_equal(found[:, None] == found, truth[:, None] == truth)


def test_equal_rows_of_a_narrow_or_discrete_table_are_ordinary():
    rng = np.random.default_rng(0)
    for x in (rng.random((50, 4)), 1.0 * rng.integers(0, 3, (50, 40))):
        assert groups_of(x.repeat(2, axis=0)) is None


@pytest.mark.parametrize(
    "pattern",
    [
        "M{sample:02d}_{letter}",
        "S{sample}-{number}",
        "S{sample}{letter}",
        "leaf {sample} rep{number}",
        "{word}.{number:04d}",
        "{word}{number}",
        "Probe {sample} ({number}).spc",
        "run/7/{sample}#{number}.CSV",
        "{sample}.{number}",
        "样品{sample}_{number}",
        "P{sample}_scan_{letter}_raw.txt",
    ],
)
def test_scan_names_give_their_samples(pattern):
    names = [
        pattern.format(sample=s + 1, word="x" + chr(97 + s), letter="abc"[k], number=k + 1)
        for s in range(24)
        for k in range(3)
    ]
    assert np.array_equal(groups_from_names({"name": names}), np.arange(72) // 3)


@pytest.mark.parametrize("suffixes", [("", "_2", "_3"), ("", " rep2", " rep3"), ("", "b", "c")])
def test_a_first_scan_may_have_no_suffix(suffixes):
    names = [f"M{s}{suffix}" for s in range(20) for suffix in suffixes] + ["M20", "M21"]
    assert groups_from_names({"name": names}).tolist() == [*np.arange(60) // 3, 20, 21]


@pytest.mark.parametrize(
    "names",
    [
        [f"S{k:03d}" for k in range(200)],
        [f"T{k}" for k in range(10, 20)],
        [f"tablet_{k}.spc" for k in range(25)],
        [f"2024-{k}" for k in range(30)],
        [f"{oil}_{k:02d}" for oil in ("olive", "rape", "corn") for k in range(30)],
        [f"{oil}_{k}" for oil in ("olive", "rape", "corn") for k in range(5)],
        [f"B{batch}_{k}" for batch in range(5) for k in range(12)],
        [f"{row}{k}" for row in "ABCDEFGH" for k in range(1, 13)],
        [f"S{k}_{'ab'[k % 2]}" for k in range(50)],
        ["", "NA", "", "S1", "S2", "NA"],
    ],
)
def test_running_names_classes_and_batches_are_no_samples(names):
    rng = np.random.default_rng(0)
    assert groups_from_names({"name": names}) is None
    is_late = np.arange(len(names)) >= len(names) // 2
    assert groups_of(curves(rng, len(names)), is_late, names) is None


def test_labels_and_spectra_settle_doubtful_names():
    rng = np.random.default_rng(0)
    trays = [f"tray{k // 4}_{k % 4}" for k in range(80)]
    assert groups_of(curves(rng, 80), rng.integers(0, 2, 80), trays) is None
    truth = rng.permutation(np.arange(240) // 20)
    names = [f"donor{sample}_{row}" for row, sample in enumerate(truth)]
    assert groups_of(curves(rng, 240), truth % 2, names) is None
    assert kept_whole(groups_of(scans(rng, truth), truth % 2, names), truth) == 1


def test_row_numbers_of_stacked_tables_are_no_samples():
    rng = np.random.default_rng(0)
    names = [str(k % 40) for k in range(80)]
    assert groups_of(curves(rng, 80), rng.integers(0, 2, 80), names) is None


@pytest.mark.parametrize("sizes", [[2], [3], [10], [3] * 9 + [2], [2, 3, 4, 5]], ids=str)
@pytest.mark.parametrize("labels", ["sorted", "mixed", "amounts", "unknown"])
def test_file_order_gives_runs_of_scans(sizes, labels):
    rng = np.random.default_rng(0)
    truth = np.arange(60).repeat(rng.choice(sizes, 60))
    y = {
        "sorted": truth >= 30,
        "mixed": rng.integers(0, 2, 60)[truth],
        "amounts": rng.random(60)[truth],
        "unknown": None,
    }[labels]
    found = groups_of(scans(rng, truth), y, classes=() if labels == "amounts" else ("a", "b"))
    assert kept_whole(found, truth) >= 0.8
    assert found.max() >= 40


@pytest.mark.parametrize("rows", [20, 60, 300])
def test_independent_sorted_or_drifting_rows_stand_alone(rows):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x, y = curves(rng, rows), np.arange(rows) >= rows // 2
        assert groups_of(x, rng.permutation(y)) is None
        assert groups_of(x + 3 * y[:, None], y) is None
        ordered = x[np.argsort(x[:, 40])]
        assert groups_of(ordered, ordered[:, 40].round(), classes=()) is None
        assert groups_of(x + np.linspace(0, 20, rows)[:, None], y) is None
        assert groups_of(x + curves(rng, rows).cumsum(axis=0), y) is None


@pytest.mark.parametrize("noise", [0, 0.35, 0.8])
@pytest.mark.parametrize("channels", [40, 80])
def test_groups_ignore_units_and_column_order(noise, channels):
    rng = np.random.default_rng(0)
    truth = np.arange(50).repeat(rng.integers(2, 5, 50))
    x = scans(rng, truth, noise)[:, :channels]
    other = (x * 10 ** rng.uniform(-3, 3, channels) + 5)[:, rng.permutation(channels)]
    found = groups_of(x, truth % 2)
    assert np.array_equal(found, groups_of(other, truth % 2))
    assert (np.diff(np.unique(found, return_index=True)[1]) > 0).all()


def test_the_names_of_declared_groups_do_not_change_the_splits():
    groups = np.arange(60) // 3
    one, other = (
        Sampler(60, None, numbers).hold_out(0.3, np.random.default_rng(0))
        for numbers in (groups, 100 - groups)
    )
    assert np.array_equal(one, other)


def test_large_batches_are_not_cut_into_runs():
    rng = np.random.default_rng(0)
    assert groups_of(scans(rng, np.arange(600) // 30, noise=1)) is None


def test_runs_are_found_beyond_the_probed_rows():
    truth = np.arange(2400) // 3
    assert np.array_equal(groups_of(scans(np.random.default_rng(0), truth)), truth)


def test_a_lone_rescan_joins_its_sample():
    names = [f"M{k}" for k in range(20)] + ["M7_2"]
    assert groups_from_names({"name": names}).tolist() == [*range(20), 7]


def test_an_estimator_finds_replicates_in_a_bare_array():
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.arange(180) // 3)
    x = rng.normal(size=(60, 200))[truth] + 0.05 * rng.normal(size=(180, 200))
    with pytest.warns(nirclf.NirclfWarning, match="60 sets"):
        fitted = nirclf.PenalizedClassifier("l2", measure="class").fit(x, truth % 2)
    assert fitted.curve_.validation.min() > 0.25


def test_a_class_of_one_sample_is_said(cli, write):
    truth = np.arange(60) // 3
    table = frame(scans(np.random.default_rng(0), truth), truth == 0, sample=truth + 100)
    command = "evaluate", write(table), "--target", "label", "--folds", 3, "--penalty", "l2"
    assert "optimistic" in " ".join(cli.json(*command)["warnings"])
    declared = " ".join(cli.json(*command, "--group", "sample")["warnings"])
    assert "only one sample of 'High'" in declared


def test_only_a_scarce_class_loses_its_groups():
    truth = np.arange(60) // 3
    rows = dataset(scans(np.random.default_rng(0), truth, 0.01), truth == 0)
    groups = grouping.find_groups(rows, resolve("evaluate", {"demo": True}))[1]
    assert np.bincount(groups).tolist() == [1] * 3 + [3] * 19


def test_test_rows_have_groups_which_hidden_labels_do_not_shape(write):
    rng = np.random.default_rng(0)
    truth = np.arange(60) // 3
    train = write(frame(curves(rng, 60), truth % 2))
    names = [f"M{sample}_{row % 3}" for row, sample in enumerate(truth)]
    for y, reads_labels in ((truth % 2, True), (np.arange(60) % 2, False)):
        test = write(frame(curves(rng, 60), y, name=names), "test.csv")
        study = study_to_fit(resolve("evaluate", {"data": train, "test": test}), reads_labels)
        assert study.train.groups is None
        assert np.array_equal(study.test.groups, truth)


@pytest.mark.parametrize(
    ("ours", "theirs", "is_shared"),
    [
        ([f"M{k // 2}_{k % 2}" for k in range(60)], [f"M{k}_2" for k in range(20)], True),
        ([f"M{k}" for k in range(60)], [f"M{k}" for k in range(50, 70)], True),
        ([f"M{k}" for k in range(60)], [f"M{k}" for k in range(20)], False),
        ([str(k + 1) for k in range(60)], [str(k + 1) for k in range(20)], False),
        ([f"M{k // 2}_{k % 2}" for k in range(60)], [f"N{k}_0" for k in range(20)], False),
    ],
)
def test_a_sample_on_both_sides_is_said(cli, write, ours, theirs, is_shared):
    rng = np.random.default_rng(0)
    train, test = (
        frame(curves(rng, len(ids)), [int(name.split("_")[0][-1]) % 2 for name in ids], id=ids)
        for ids in (ours, theirs)
    )
    document = cli.json("evaluate", write(train), "--test", write(test, "test.csv"), "--lambda", 1)
    assert any("training rows too" in warning for warning in document["warnings"]) == is_shared


def test_near_copies_among_new_rows_are_sought_up_to_a_size(monkeypatch):
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.arange(90) // 3)
    x = np.column_stack([scans(rng, truth, 0.01), np.zeros((90, 30))])
    rows = replace(dataset(x), absent=frozenset(range(80, 110)))
    grouped, notes = group_new_rows(rows)
    assert kept_whole(grouped.groups, truth) == 1
    assert "30 sets" in notes[0]
    monkeypatch.setattr(grouping, "MOST_NEW_ROWS_COMPARED", 50)
    grouped, notes = group_new_rows(rows)
    assert grouped.groups is None
    assert "more than 50 test rows" in notes[0]
