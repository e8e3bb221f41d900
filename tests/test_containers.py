"""Workbooks, archives, Arrow, LIBSVM, R objects and frames, from bytes to a `Table`."""

import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from odf import opendocument, table, text

from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.read.files import read_table
from nirclf.read.load import load
from nirclf.support.sources import InMemory
from tests.conftest import BASE, CASES

FIXED = ["--lambda", 0.05]
R_FILES = CASES.parent / "r"
SCANS = [["sample", "a", "b"], [7, 1.5, 2], [None, 2.5, 3], [8, 3.5, 4], [None, 4.5, 5]]


def write_zip(frame, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/data.csv", frame.to_csv(index=False))
        archive.writestr("__MACOSX/export/._data.csv", "")
        archive.writestr("README.txt", "About the data")


def write_xls(rows, path, merged=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            if cell is not None:
                sheet.write(i, j, cell)
    for top in merged:
        sheet.merge(top, top + 1, 0, 0)
    book.save(path)


def write_xlsx(rows, path, merged=(), hidden=False):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for top in merged:
        book.active.merge_cells(f"A{top + 1}:A{top + 2}")
    book.active.row_dimensions[3].hidden = book.active.column_dimensions["B"].hidden = hidden
    book.save(path)


def write_ods(rows, path, merged=(), hidden=False):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="data")
    shown = "collapse" if hidden else "visible"
    sheet.addElement(table.TableColumn(visibility=shown))
    for i, cells in enumerate(rows):
        row = table.TableRow(visibility=shown if i == 2 else "visible")
        for j, value in enumerate(cells):
            height = 2 if i in merged and j == 0 else 1
            cell = table.CoveredTableCell()
            if isinstance(value, str):
                cell = table.TableCell(valuetype="string")
                cell.addElement(text.P(text=value))
            elif value is not None:
                cell = table.TableCell(valuetype="float", value=value, numberrowsspanned=height)
            row.addElement(cell)
        sheet.addElement(row)
    book.spreadsheet.addElement(sheet)
    book.save(path)


def as_rows(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


@pytest.mark.parametrize(
    "save",
    [
        pd.DataFrame.to_parquet,
        pd.DataFrame.to_feather,
        write_zip,
        lambda frame, path: write_xls(as_rows(frame), path),
        lambda frame, path: write_ods(as_rows(frame), path),
    ],
)
def test_any_container_gives_the_result_of_the_csv_file(cli, save):
    save(pd.read_csv(BASE[0]), "saved")
    assert cli.run("saved", *BASE[1:], *FIXED) == cli.run(*BASE, *FIXED)
    Path("cut").write_bytes(Path("saved").read_bytes()[:900])
    assert "cut" in cli.refuses("inspect", "cut")


def test_parquet_without_pyarrow_says_what_to_install(cli, monkeypatch):
    pd.read_csv(BASE[0]).to_parquet("data.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert 'pip install ".[parquet]"' in cli.refuses("inspect", "data.parquet")


def test_a_zip_of_two_tables_is_refused(cli):
    with zipfile.ZipFile("both.zip", "w") as archive:
        archive.write(BASE[0], "train.csv")
        archive.write(BASE[2], "test.csv")
    assert "'train.csv', 'test.csv'" in cli.refuses("inspect", "both.zip")


@pytest.mark.parametrize("save", [write_xlsx, write_xls, write_ods])
def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path, save):
    save(SCANS, str(tmp_path / "book"), merged=[1, 3])
    assert read_table(tmp_path / "book").text(0).rows() == ["7", "7", "8", "8"]


@pytest.mark.parametrize("save", [write_xlsx, write_ods])
def test_hidden_cells_are_read_and_said(tmp_path, save):
    save(SCANS, str(tmp_path / "book"), hidden=True)
    read = read_table(tmp_path / "book")
    assert read.numbers.shape == (4, 3)
    assert "1 hidden row and 1 hidden column" in read.notes[0]


def test_a_stray_cell_far_from_the_table_is_ignored(tmp_path):
    write_xlsx([*SCANS, *[[]] * 14_994, {"XFD": "x"}], tmp_path / "book")
    read = read_table(tmp_path / "book")
    assert read.numbers.shape == (4, 3)
    assert "row 15000" in read.notes[0]


def test_a_formula_without_a_value_is_named(tmp_path):
    write_xlsx([*SCANS, [9, "=B2*2", 1]], tmp_path / "book")
    with pytest.raises(InputError, match="cell B6: the formula"):
        read_table(tmp_path / "book")


@pytest.mark.parametrize("data", [BASE[0], R_FILES / "dates.rds"])
def test_only_a_workbook_has_a_test_sheet(cli, data):
    assert "needs a workbook" in cli.refuses("evaluate", data, "--test-sheet", 2)


def test_a_sheet_does_not_concern_a_test_file_without_any(cli):
    write_xlsx(as_rows(pd.read_csv(BASE[0])), "book.xlsx")
    assert cli.run("book.xlsx", "--sheet", 1, *BASE[1:], *FIXED) == cli.run(*BASE, *FIXED)


def test_libsvm_needs_no_option_and_its_test_file_may_lack_the_last_columns(tmp_path):
    (tmp_path / "train").write_text("# made up\n+1 1:0.5 3:2\n-1 2:1.5\n-1\n+1 1:1 2:-1 3:4 \n")
    (tmp_path / "test").write_text("-1 2:7\n+1 1:3\n")
    loaded = load(DataOptions(data=tmp_path / "train", test=tmp_path / "test"))
    assert loaded.train.x.tolist() == [[0.5, 0, 2], [0, 1.5, 0], [0, 0, 0], [1, -1, 4]]
    assert loaded.test.x.tolist() == [[0, 7, 0], [3, 0, 0]]
    assert (loaded.train.y.tolist(), loaded.test.y.tolist()) == ([1, 0, 0, 1], [0, 1])


def test_libsvm_is_held_to_the_limit(tmp_path):
    (tmp_path / "wide").write_text("1 1:1\n0 900000000:1\n")
    with pytest.raises(InputError, match="features, the limit"):
        read_table(tmp_path / "wide")


@pytest.mark.parametrize("name", ["dates", "dates_in_list", "dates_beside_matrix"])
def test_r_dates_are_no_features(name):
    training = load(DataOptions(data=R_FILES / f"{name}.rds", target="grade")).training
    assert training.left_out == {"made": "date", "at": "date"}


def test_r_integer_row_names_name_the_rows():
    train = load(DataOptions(data=R_FILES / "row_numbers.rds", target="grade")).train
    assert train.ids == [*map(str, range(101, 112)), "205"]


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_an_ordered_category_is_a_factor(library):
    levels, cells = ["pass", "fail"], ["fail", "pass", None, "pass"]
    frame = pd.DataFrame({"a": np.arange(4.0), "y": pd.Categorical(cells, levels, ordered=True)})
    module = pytest.importorskip(library)
    if library == "polars":
        frame = module.DataFrame({"a": np.arange(4.0), "y": cells}).cast({"y": module.Enum(levels)})
    elif library == "pyarrow":
        frame = module.table(frame)
    words = read_table(InMemory(frame, "data")).words[1]
    assert (words.is_factor, words.values[:2]) == (True, levels)
    assert words.rows() == ["fail", "pass", "", "pass"]
