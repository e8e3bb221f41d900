"""Testing and validating forwards in time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nirclf.errors import InputError
from nirclf.options.fitting import ValidationOptions
from nirclf.validate.forward import Timeline
from nirclf.workflows.splitting import draw_splits, outer_splits
from tests.test_rows import scans, study

DAYS = pd.Series(pd.date_range("2023-11-01", periods=48, freq="3D")).sample(frac=1, random_state=0)
DAYS = DAYS.reset_index(drop=True)
LATEST = sorted(scans().id[DAYS.argsort()[36:]])


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 25)), min_size=2), st.integers(1, 5))
def test_splits_go_forwards_and_part_no_sample(rows, count):
    times, groups = np.array(rows).T
    timeline = Timeline.of(times.astype(float), groups)
    assume(len(timeline.cuts) >= count)
    folds = timeline.folds(count)
    held_out = np.concatenate([fold.held_out for fold in folds])
    assert len(folds) == count
    assert len(set(held_out)) == len(held_out)
    for split in [*folds, timeline.hold_out(0.25)]:
        train = split.train(len(rows))
        assert times[train].max() < times[split.held_out].min()
        for side in (train, split.held_out):
            assert np.isin(groups, groups[side]).sum() == len(side)


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d",
        "%Y%m%d",
        "%Y-%m-%dT%H:%M:%S+01:00",
        "%d/%m/%Y",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M",
        "%d-%b-%y",
        "%A, %B %d, %Y",
    ],
)
def test_the_latest_rows_are_the_test(write, layout):
    found = study(write(scans().assign(made=DAYS.dt.strftime(layout))), order="made")
    assert found.test.ids == LATEST
    assert "made" not in found.train.columns.names


def test_dates_in_a_frame_a_workbook_and_the_labels_file(tmp_path):
    table = scans().assign(made=DAYS)
    table.to_excel(tmp_path / "book.xlsx", index=False)
    assert study(table, order="made").test.ids == LATEST
    assert study(tmp_path / "book.xlsx", order="made").test.ids == LATEST
    labels = table[["id", "made", "label"]][::-1].reset_index(drop=True)
    assert study(scans().drop(columns="label"), labels=labels, order="made").test.ids == LATEST


@pytest.mark.parametrize(
    ("made", "options", "message"),
    [
        (["01/02/2024", "03/01/2024"], {}, "day or the month"),
        (["2024-01-02", "soon"], {}, "cannot read 'soon'"),
        (["2024-01-02", ""], {}, "missing"),
        ([1], {}, "one time"),
        (range(48), {"repeats": 2}, "--repeats would"),
        (range(48), {"covariates": "made"}, "cannot be a feature"),
    ],
)
def test_refusals(made, options, message):
    with pytest.raises(InputError, match=message):
        study(scans().assign(made=np.resize(made, 48)), order="made", **options)


def test_outer_folds_leave_room_for_inner_ones():
    train = study(scans().assign(lot=np.arange(48) // 8), order="lot", test_fraction=0).train
    for outer in outer_splits(train, ValidationOptions(), 4):
        inner = train.take(outer.train(48))
        assert inner.times.max() < train.times[outer.held_out].min()
        assert draw_splits(inner, ValidationOptions()).splits
    with pytest.raises(InputError, match="allows 5 splits"):
        draw_splits(train, ValidationOptions(folds=6))


def test_an_earlier_test_file_is_warned_of(cli, write):
    train = write(scans().assign(made=DAYS))
    test = write(scans(prefix="T", seed=1).assign(made=DAYS - pd.Timedelta(days=400)), "test.csv")
    done = cli("evaluate", train, "--test", test, "--order", "made", "--folds", 4)
    assert "4 splits forwards in time" in " ".join(done.out.split())
    assert "48 of the 48 test rows" in " ".join(done.err.split())
