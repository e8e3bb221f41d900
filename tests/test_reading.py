import csv
import gzip
import io
import re
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadr
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nirclf.options.data import DataOptions
from nirclf.read import source
from nirclf.read.files import Hints, read_pieces
from nirclf.read.formats import text
from nirclf.read.load import load
from tests.conftest import BASE, CASES, without_row_names
from tests.samples import spectra

FIXED = ["--lambda", 0.05]
with_tmp_path = settings(
    max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def trained_on(tmp_path, content, **options):
    file = tmp_path / "table"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return load(DataOptions(data=file, **options)).train


@with_tmp_path
@given(
    separator=st.sampled_from(",;\t| "),
    comma=st.booleans(),
    encoding=st.sampled_from(["utf_8", "utf_8_sig", "utf_16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    titles=st.lists(
        st.sampled_from([[], ["NIR export"], ["Operator", "x"], ["# 2024, run 3"]]), max_size=3
    ),
    heading=st.sampled_from(["{}", "X{}", "{}.0", "{} nm"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    flags=st.sets(
        st.sampled_from(
            ["ids", "label first", "blank rows", "blank column", "trailing", "transposed"]
        )
    ),
    channels=st.integers(4, 90),
)
def test_any_layout_gives_the_same_rows(
    tmp_path, separator, comma, encoding, newline, titles, heading, quoting, flags, channels
):
    table = spectra(14, channels)
    x, labels = table.iloc[:, :-1].to_numpy(), table.label.replace({"High": "Élevé"}).tolist()
    columns = [
        [heading.format(name), *(f"{value:.5f}".replace(".", ".,"[comma]) for value in table[name])]
        for name in table.columns[:-1]
    ]
    columns.insert(0 if flags & {"label first", "transposed"} else channels, ["grade", *labels])
    if flags & {"ids", "transposed"}:
        columns.insert(0, ["sample", *(f"{row:03}" for row in range(14))])
    if "blank column" in flags and separator != " ":
        columns.insert(3, [""] * 15)
    rows = columns if "transposed" in flags else [list(row) for row in zip(*columns, strict=True)]
    if "blank rows" in flags:
        rows[4:4] = [[], [""] * len(rows[0]) * (separator != " ")]
    if "trailing" in flags and separator != " ":
        rows = [[*row, ""] for row in rows]
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator=newline, quoting=quoting).writerows(
        titles + rows
    )

    train = trained_on(tmp_path, stream.getvalue().encode(encoding))
    assert np.array_equal(train.x, x)
    assert [train.target.classes[code] for code in train.codes] == labels
    assert train.columns.axis.positions.tolist() == list(range(1100, 1100 + 2 * channels, 2))
    if "ids" in flags:
        assert train.ids[7] == "007"


@with_tmp_path
@given(row=st.integers(0, 399), change=st.sampled_from([-1, 1, 3]), label_last=st.booleans())
def test_a_row_of_the_wrong_width_is_always_refused(tmp_path, row, change, label_last):
    table = spectra(400, 5)
    lines = table.iloc[:, :: 1 if label_last else -1].to_csv(index=False).splitlines()
    lines[row + 1] = (
        lines[row + 1].partition(",")[2] if change < 0 else "0.5," * change + lines[row + 1]
    )
    with pytest.raises(ValueError, match=f"line {row + 2} has {6 + change} fields"):
        trained_on(tmp_path, "\n".join(lines), impute="median")


def test_a_headerless_table_keeps_its_first_row(tmp_path):
    table = spectra(30, 8)
    train = trained_on(tmp_path, table.to_csv(index=False, header=False))
    assert np.array_equal(train.x, table.iloc[:, :-1])


def test_numeric_headings_over_numeric_labels_are_a_header(tmp_path):
    table = (
        spectra(30, 8).assign(label=[0, 1] * 15).rename(columns={"label": "0", "1104": "1103.7"})
    )
    assert len(trained_on(tmp_path, table.to_csv(index=False), target="0")) == 30


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1,234.5\t2,000\t17", [1234.5, 2000, 17]),
        ("1.234,5\t2,5\t17", [1234.5, 2.5, 17]),
        ("\N{MINUS SIGN}1.5\t1 234.5\t2E-3", [-1.5, 1234.5, 0.002]),
    ],
)
def test_grouped_digits(tmp_path, cells, expected):
    content = "a\tb\tc\ty\n" + "".join(f"{cells}\t{label}\n" for label in "uuvv")
    assert trained_on(tmp_path, content, target="y").x[0].tolist() == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a\ty\n1,234\tu\n2,345\tv\n", {}, "--decimal"),
        ("a,y\n" + "".join(f"{k}.5 mg,u\n{k}.5 g,v\n" for k in range(6)), {}, "'0.5 mg' is not"),
        (
            "id,a,y\nA,1.5,3\nB,2.5,4\nTotal,4,7\n",
            {"family": "gaussian", "target": "y"},
            "summary row",
        ),
        (",b,y\n0.5,1.5,u\n0.7,2.5,v\n", {"target": "y"}, "no heading"),
        ("a,site,y\n" + "1.5,p,u\n2.5,q,v\n" * 3, {}, "could be 'y', 'a', 'site'"),
        ("1100,X1100,y\n1,2,u\n3,4,v\n", {}, "2 columns called '1100'"),
        ("title\n\na,b,y\n1.5,2,u\n\n2.5,inf,v\n", {"target": "y"}, "line 6, column 'b'"),
        ('a,note,y\n1.5,"two\nlines",u\n2.5,x,v\nlow,z,u\n', {"target": "y"}, "line 5, column 'a'"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, content, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        trained_on(tmp_path, content, **options)


def test_labels_in_other_scripts_and_an_accent_after_a_megabyte(tmp_path):
    assert trained_on(tmp_path, "a,y\n1.5,姬莲纷乎姬\n2.5,乎\n3.5,乎\n").target.classes == (
        "乎",
        "姬莲纷乎姬",
    )
    late = "a,y\n" + "1.5,u\n2.5,u\n" * 100_000 + "3.5,é\n"
    assert trained_on(tmp_path, late.encode("cp1252"), target="y").target.classes == ("u", "é")


def test_ids_and_dates_are_left_out_and_listed_unless_named(cli, write):
    table = spectra().assign(
        n=range(60), name=[f"t{k}" for k in range(60)], sample_no=range(500, 560), made="2024-03-01"
    )
    data = cli.json("evaluate", write(table), *FIXED)["data"]
    assert data["left_out"] == {"n": "ID", "name": "ID", "sample_no": "ID", "made": "date"}
    assert (
        cli.json("evaluate", write(table), *FIXED, "--features", "n,1100:1104")["data"]["features"]
        == 4
    )


def test_imputation_uses_the_training_medians(cli, write):
    table = spectra(90).astype({"1110": object})
    train, test = table[:60].copy(), table[60:].copy()
    train.loc[3, "1110"], test.loc[61, "1110"] = "<LOD", None
    options = ["--test", "test.csv", "--penalty", "l2", *FIXED]
    write(test, "test.csv")
    gappy = cli.run(write(train), *options, "--impute", "median")
    train.loc[3, "1110"] = test.loc[61, "1110"] = train["1110"].drop(3).median()
    write(test, "test.csv")
    filled = cli.run(write(train), *options)
    assert gappy["test"]["metrics"]["brier"] == pytest.approx(filled["test"]["metrics"]["brier"])


def test_stdin_may_be_gzipped(cli, monkeypatch):
    packed = gzip.compress((CASES / "csv/train.csv").read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert cli.run("-", *BASE[1:], *FIXED) == cli.run(*BASE, *FIXED)


def test_a_workbook_with_two_tables_needs_a_sheet(cli):
    with pd.ExcelWriter("book.xlsx") as book:
        for name in ("train", "test"):
            pd.read_csv(CASES / f"csv/{name}.csv").to_excel(
                book, sheet_name=name, startrow=2, startcol=1
            )
    assert "--sheet" in cli.refuses("evaluate", "book.xlsx")
    both = ["book.xlsx", "--sheet", "Train", "--test", "book.xlsx", "--test-sheet", 2]
    assert cli.run(*both, *FIXED) == cli.run(*BASE, *FIXED)


def test_labels_join_on_a_running_number_and_must_all_be_there(cli, write):
    table = spectra().assign(sample=range(1, 61))
    features, labels = write(table.drop(columns="label")), table[["sample", "label"]][::-1]
    joined = cli.run(features, "--labels", write(labels, "labels.csv"), *FIXED)
    assert joined == cli.run(write(table, "whole.csv"), *FIXED)
    assert "no label for '60'" in cli.refuses(
        "evaluate", features, "--labels", write(labels[1:], "labels.csv")
    )


@pytest.mark.parametrize(
    ("header", "values"),
    [
        *product([True, False], [("Class 1", "Class 2"), ("0", "1"), ("no", "yes")]),
        (True, ("12,5", "7,25")),
    ],
)
def test_a_single_column_of_labels(cli, write, header, values):
    table = spectra()
    labels = [values[label == "High"] for label in table.label]
    Path("labels.csv").write_text("\n".join(["grade"] * header + labels))
    data = cli.json("inspect", write(table.drop(columns="label")), "--labels", "labels.csv")["data"]
    assert list(data["train"]["classes"].values()) == [30, 30]


def test_unusual_r_names_are_given_by_option(cli):
    import rdata

    table = spectra()
    parts = {
        "first": table[:40].iloc[:, :-1],
        "second": table[40:].iloc[:, :-1].reset_index(drop=True),
    }
    parts |= {
        "a": 1.0 * (table.label[:40] == "High").to_numpy(),
        "b": 1.0 * (table.label[40:] == "High").to_numpy(),
    }
    rdata.write_rda("odd.RData", parts)
    assert "--objects x=NAME" in cli.refuses("inspect", "odd.RData")
    data = cli.json("inspect", "odd.RData", "--objects", "x=first,y=a,x_test=second,y_test=b")[
        "data"
    ]
    assert (data["train"]["rows"], sum(data["test"]["classes"].values())) == (40, 20)


def test_a_column_that_pyreadr_would_drop_is_noticed(cli):
    pyreadr.write_rds("twice.rds", spectra(channels=4))
    Path("twice.rds").write_bytes(Path("twice.rds").read_bytes().replace(b"1102", b"1100"))
    assert "2 columns called '1100'" in cli.refuses("inspect", "twice.rds")


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_r_file_is_refused(cli, seed):
    content = bytearray((CASES / "rdata/uncompressed.RData").read_bytes())
    content[30:70] = np.random.default_rng(seed).bytes(40)
    Path("damaged.RData").write_bytes(content)
    assert "damaged.RData" in cli.refuses("inspect", "damaged.RData")


def test_the_limits(cli, monkeypatch):
    monkeypatch.setattr(source, "MAX_UNPACKED_BYTES", 1000)
    assert "unpacks to more" in cli.refuses("inspect", CASES / "csv/gzip.csv.gz")
    for module in (source, text):
        monkeypatch.setattr(module, "MAX_CELLS", 100)
    assert "more than 100 cells" in cli.refuses("inspect", BASE[0])


def test_chunks_never_cut_a_quoted_field(monkeypatch, write):
    monkeypatch.setattr(text, "_CHUNK_BYTES", 1)
    table = spectra(3000, 3).assign(note='two\n"lines"')
    pieces = [sides.train.features for sides in read_pieces(write(table), Hints(), threads=2)]
    assert len(pieces) > 2
    assert np.array_equal(np.vstack([piece.numbers[:, :3] for piece in pieces]), table.iloc[:, :3])


def test_labels_join_on_ids_under_other_headings(cli, write):
    table = spectra().assign(Nummer=range(1001, 1061))
    labels = write(
        table[["Nummer", "label"]].rename(columns={"Nummer": "LIMS"}).sort_values("label"),
        "labels.csv",
    )
    joined = cli.json("evaluate", write(table.drop(columns="label")), "--labels", labels, *FIXED)
    assert without_row_names(joined["runs"][0]) == cli.run(write(table), "--drop", "Nummer", *FIXED)
    assert "by 'Nummer'" in joined["notes"][0]


def test_an_r_label_vector_is_matched_by_its_names_and_wavelengths_name_a_matrix(cli):
    data = cli.json(
        "evaluate", CASES.parent / "r" / "named.RData", *BASE[1:], "--target", "grade", *FIXED
    )
    assert data["runs"][0]["model"] == cli.run(*BASE, *FIXED)["model"]


def test_a_header_in_micrometres_is_no_sample(cli, write):
    cli.ok("evaluate", *BASE, *FIXED, "--save", "m.json")
    table = pd.read_csv(BASE[2]).iloc[:, :-1].rename(columns=lambda name: f"{int(name) / 1000:.3f}")
    assert "--unit" in cli.refuses("predict", "m.json", write(table))
    in_nm = cli.ok("predict", "m.json", BASE[2])
    assert cli.ok("predict", "m.json", write(table), "--unit", "um") == in_nm


def test_a_column_that_marks_the_split_is_no_feature(cli, write):
    data = cli.json("inspect", write(spectra().assign(part=["cal", "val"] * 30)))["data"]
    assert data["left_out"] == {"part": "marks a split"}


def test_decimal_settles_only_what_is_ambiguous(cli, write, tmp_path):
    content = "a\ty\n1,234\tu\n2,345\tv\n"
    for mark, value in (("comma", 1.234), ("point", 1234)):
        assert trained_on(tmp_path, content, decimal=mark, target="y").x[0, 0] == value
    Path("assay.txt").write_text("199,5\n200,5\n" * 30)
    options = ["--labels", "assay.txt", "--decimal", "comma", "--cut", 200]
    data = cli.json("inspect", write(spectra().drop(columns="label")), *options)["data"]
    assert data["train"]["classes"] == {"Low": 30, "High": 30}
