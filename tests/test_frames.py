"""Tables that Python passes in memory."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.read.files import read_table
from nirclf.read.load import load
from nirclf.read.training import read_features
from nirclf.support.sources import InMemory
from tests.samples import spectra


def mixed_frame():
    random = np.random.default_rng(0)
    frame = spectra(30, 5).assign(
        sample_id=10**17 + np.arange(30) // 2,
        site=random.choice(np.array(["north", "south ", None]), 30),
        press=pd.Categorical(random.choice(["b", "a"], 30), ["b", "a"]),
        coated=pd.array([True, False, None] * 10, "boolean"),
        hardness=pd.array([3, 7, None, 4, 9] * 6, "Int64"),
        made=pd.date_range("2024-01-01", periods=30),
    )
    return frame.rename(columns=str)


def as_lists(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.set_index("sample_id"),
        lambda frame: pd.read_csv(io.StringIO(frame.to_csv(index=False)), dtype=str),
        as_lists,
        lambda frame: as_lists(frame) | {"label": frame.label.set_axis(range(50, 80))},
        lambda frame: pytest.importorskip("polars").DataFrame(as_lists(frame)),
        lambda frame: pytest.importorskip("polars").LazyFrame(as_lists(frame)),
        lambda frame: pytest.importorskip("pyarrow").table(frame),
        lambda frame: pytest.importorskip("pyarrow").record_batch(frame),
    ],
)
def test_a_frame_gives_the_rows_of_its_csv_file(tmp_path, convert):
    frame = mixed_frame()
    frame.to_csv(tmp_path / "table.csv", index=False)
    saved, held = (
        load(DataOptions(data=data, target="label", impute="median")).training
        for data in (tmp_path / "table.csv", InMemory(convert(frame), "data"))
    )
    np.testing.assert_allclose(held.rows.x, saved.rows.x)
    assert held.rows.y.tolist() == saved.rows.y.tolist()
    assert (held.rows.columns, held.rows.ids) == (saved.rows.columns, saved.rows.ids)
    assert held.left_out == saved.left_out == {"sample_id": "ID", "made": "date"}
    pd.testing.assert_frame_equal(frame, mixed_frame())


@pytest.mark.parametrize("vector", [list, np.array, pd.Series])
def test_a_vector_is_one_row_of_data_or_a_column_of_labels(vector):
    assert read_table(InMemory(vector([0.5, 2, 3]), "data")).numbers.tolist() == [[0.5, 2, 3]]
    x = np.random.default_rng(0).normal(size=(12, 3))
    data, labels = InMemory(x, "data"), InMemory(vector(["b", "a"] * 6), "labels")
    loaded = load(DataOptions(data=data, labels=labels, test=data, test_labels=labels))
    assert loaded.train.x.tolist() == x.tolist()
    assert loaded.train.y.tolist() == loaded.test.y.tolist() == [1, 0] * 6


def test_labels_in_memory_are_joined_by_row_name():
    frame = spectra(12, 4).rename(index="S{}".format)
    data, labels = InMemory(frame.iloc[:, :-1], "data"), InMemory(frame.label[::-1], "labels")
    train = load(DataOptions(data=data, labels=labels)).train
    assert [train.target.classes[code] for code in train.codes] == frame.label.tolist()


@pytest.mark.parametrize(
    "content",
    [None, 3, [], {}, [[1, 2], [3]], {"a": [1], "b": [1, 2]}, np.ones((2, 2, 2)), [1j, 2j]],
)
def test_unusable_content_is_refused_by_name(content):
    with pytest.raises(InputError, match=r"^mine "):
        read_table(InMemory(content, "mine"))


def test_encoded_labels_give_the_same_roles():
    frame, options = mixed_frame(), {"impute": "median", "group": "site", "drop": ("press",)}
    frame["site"] = frame.site.fillna("east")
    whole = load(DataOptions(data=InMemory(frame, "data"), target="label", **options)).training
    table = read_table(InMemory(frame.drop(columns="label"), "data"))
    apart = read_features(table, DataOptions(**options), whole.rows.y, whole.rows.target)
    np.testing.assert_array_equal(apart.rows.x, whole.rows.x)
    np.testing.assert_array_equal(apart.rows.groups, whole.rows.groups)
    assert (apart.rows.columns, apart.left_out) == (whole.rows.columns, whole.left_out)


def test_a_source_imports_only_what_it_needs():
    pytest.importorskip("polars")
    program = """
import pathlib, sys
sys.modules["pyarrow"] = None
from nirclf.read.files import InMemory, read_table
read_table(pathlib.Path("demo:test"))
assert not {"narwhals", "openpyxl", "nirclf.read.formats.r_file"} & set(sys.modules)
import polars
frame = polars.DataFrame({"a": [1, None], "b": ["x", None], "c": [True, None]})
table = read_table(InMemory(frame.cast({"b": polars.Categorical}), "data"))
assert [table.text(j).rows() for j in range(3)] == [["1", ""], ["x", ""], ["True", ""]]
"""
    subprocess.run([sys.executable, "-c", program], check=True)
