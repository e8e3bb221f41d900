"""Headers, cells and encodings of text tables, from bytes to a `Table`."""

import numpy as np
import pandas as pd
import pytest

from nirclf.data.axis import Axis, spelt_positions
from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.read.cells import label_key
from nirclf.read.files import Hints, read_pieces, read_sides
from nirclf.read.formats import text
from nirclf.read.load import load
from nirclf.support.sources import InMemory
from tests.samples import spectra

HEADER = "age,weight,site,y\n"
ROWS = "".join(f"{20 + k},{60.5 + k % 7},{'pq'[k % 2]},{'uuv'[k % 3]}\n" for k in range(24))


@pytest.fixture
def read(tmp_path):
    def table_of(content, **hints):
        file = tmp_path / "table"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sides(file, Hints(**hints)).train.features

    return table_of


@pytest.mark.parametrize(
    "header",
    [
        HEADER + "years,kg,,\n",
        HEADER + ",kg,-,-\n",
        HEADER + "int,float,str,str\n,,meta,class\n",
        HEADER + "Age at entry,Body weight,Site,Outcome\n",
        ",weight,site,y\nage,,,\n",
        "body,body,study,study\n" + HEADER,
        "age,weight,Study,\n,,site,y\n",
        "# Exported: today, 10:30, by me, twice, over\n# Operator: A\n" + HEADER,
    ],
)
def test_no_row_of_a_header_is_a_sample(read, header):
    table = read(header + ROWS)
    assert table.names == ["age", "weight", "site", "y"]
    np.testing.assert_array_equal(table.numbers, read(HEADER + ROWS).numbers)
    assert table.places[0] == header.count("\n") + 1


@pytest.mark.parametrize("row", ["NA,NA,p,u", "unknown,n.d.,p,u", ",,,u", "<18,<40,r,w", "?,?,r,w"])
def test_a_first_sample_without_numbers_stays(read, row):
    assert len(read(f"{HEADER}{row}\n{ROWS}")) == 25


@pytest.mark.parametrize("upper", ["V{}", "{}", "Abs"])
def test_wavelengths_under_other_headings_name_the_channels(read, upper):
    lines = spectra(20, 8).to_csv(index=False).splitlines()
    names = ",".join(upper.format(j + 1) for j in range(8))
    table = read("\n".join([f"{names},label", lines[0].removesuffix("label"), *lines[1:]]))
    assert (len(table), table.names) == (20, lines[0].split(","))


@pytest.mark.parametrize("threads", [0, 2])
def test_joined_exports_are_one_table(tmp_path, threads):
    export = "\ufeffBatch report\n" + HEADER + "years,kg,,\n" + ROWS * 20
    (tmp_path / "all").write_text(export * 3, "utf-8")
    (pair,) = read_pieces(tmp_path / "all", Hints(), threads)
    table = pair.train.features
    assert (len(table), set(table.words), table.places[-1]) == (1440, {2, 3}, 1449)


def test_a_header_can_be_denied(read):
    table = read("1,2,3,a\n7,5,1,b\n2,9,4,b\n", has_header=False)
    assert (table.names, len(table), table.named) == (["V1", "V2", "V3", "V4"], 3, False)


@pytest.mark.parametrize(("gap", "declared"), [("?", ()), ("n.d.", ("n.d.",))])
def test_a_gap_in_the_first_row_does_not_make_it_a_header(read, gap, declared):
    assert len(read(f"{gap},61.5,p,u\n{ROWS}", missing=declared)) == 25


def test_declared_codes_are_gaps_in_files_and_frames(read):
    frame = pd.DataFrame(
        {
            "id": ["98", "99", "100", "101"],
            "a": [1.5, -999.0, 99, 2.5],
            "b": ["3", "4", "n.d.", "5"],
            "c": ["p", "n.d.", "q", "-999.0"],
        }
    )
    codes = ("-999", "99", "n.d.")
    held = read_sides(InMemory(frame, "data"), Hints(missing=codes)).train.features
    for table in (held, read(frame.to_csv(index=False), missing=codes)):
        assert [table.text(j).rows() for j in range(4)] == [
            ["98", "99", "100", "101"],
            ["1.5", "", "", "2.5"],
            ["3", "4", "", "5"],
            ["p", "", "q", ""],
        ]
        assert set(table.words) == {3}


@pytest.mark.parametrize(("name", "declared"), [("SampleID", []), ("", []), ("lot", ["Lot"])])
def test_ids_come_back_as_typed_from_any_piece(monkeypatch, write, name, declared):
    monkeypatch.setattr(text, "_CHUNK_BYTES", 1)
    ids = [*map(str, range(5000, 8000)), "1.1", "1.10", "1E3", "0250", "12345678901234567891"]
    frame = pd.concat([pd.Series(ids, name=name), spectra(len(ids) + 1, 3)[:-1]], axis=1)
    for source in (write(frame), InMemory(frame, "data")):
        pieces = read_pieces(source, Hints(as_text=declared), threads=2)
        assert [cell for pair in pieces for cell in pair.train.features.text(0).rows()] == ids


def test_other_ways_to_write_a_number(read):
    cells = ["(1.5)", "2.25-", "\uff13\uff0e\uff15", "3-", "(2)"]
    table = read("a\tb\n" + "".join(f"0.5\t{cell}\n" for cell in cells))
    np.testing.assert_array_equal(table.numbers[:, 1], [-1.5, -2.25, 3.5, np.nan, np.nan])
    assert label_key("\uff2c\uff4f\uff57") == label_key("Low")
    assert spelt_positions(["998", "1 000", "12 500.5"]) == [998, 1000, 12500.5]


def test_a_header_within_a_cell_is_no_repeat(read):
    table = read("n,y\n" + '1,"brown,yes"\n' * 4)
    assert (len(table), table.notes) == (4, ())


def test_a_measurement_named_like_an_id_is_still_numbers(read):
    table = read("refractive_index;y\n1,330;u\n;v\n1,4;u\n")
    np.testing.assert_array_equal(table.numbers[:, 0], [1.33, np.nan, 1.4])
    assert 0 not in table.words


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$45,000", "-$5.50", "", "($1,200)"], [45000, -5.5, np.nan, -1200]),
        (["12 €", "7 €", "NA", "1 500 €"], [12, 7, np.nan, 1500]),
        (["$5", "€5", "$6", "$7"], [np.nan] * 4),
        (["45.000 €", "950 €", "1 €", "2 €"], [np.nan] * 4),
        (["$5", "free", "$6", "$7"], [np.nan] * 4),
    ],
)
def test_a_whole_column_of_money_is_numbers(read, cells, expected):
    table = read("a\tprice\n" + "".join(f"0.5\t{cell}\n" for cell in cells))
    np.testing.assert_array_equal(table.numbers[:, 1], expected)


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        *[("cp1252", pair) for pair in ("Élevé Bas", "°C µm", "Größe Süß", "Rüböl –", "é à")],  # noqa: RUF001
        ("cp1252", "coração não"),
        ("gb18030", "合格 不良"),
        ("gb18030", "是 否"),
        ("cp1251", "годен брак"),
        ("cp932", "合格 不良"),
        ("cp932", "はい いいえ"),
    ],
)
@pytest.mark.parametrize("channels", [3, 400])
def test_encodings_are_told_apart(read, encoding, labels, channels):
    frame = spectra(20, channels).assign(label=labels.split() * 10)
    table = read(frame.to_csv(index=False).encode(encoding))
    assert table.text(channels).rows() == frame.label.tolist()


def test_a_declared_encoding_is_obeyed(read):
    content = "a,y\n1,żółty\n2,biały\n".encode("cp1250")
    assert read(content, encoding="cp1250").text(1).rows() == ["żółty", "biały"]
    with pytest.raises(InputError, match="UTF-8"):
        read(content, encoding="utf_8")


@pytest.mark.parametrize("marked", [[10, 30], [10, 11], [10]])
@pytest.mark.parametrize("place", [0, 4])
def test_a_ditto_mark_swallows_no_rows(read, marked, place):
    rows = [line.split(",") for line in (HEADER + ROWS * 2).splitlines()]
    for i, row in enumerate(rows):
        row.insert(place, '"' if i in marked else "note")
    with pytest.raises(InputError, match="line 11: a quotation mark"):
        read("\n".join(map("\t".join, rows)))


@pytest.mark.parametrize("comments", ["# Exported: 2024-03-01\n", "# Exported: May 1, 2024\n" * 2])
@pytest.mark.parametrize("header", ["sample,grade\n", ""])
def test_two_columns_under_comments(read, comments, header):
    table = read(comments + header + "".join(f"s{k},{'uv'[k % 2]}\n" for k in range(12)))
    assert table.text(1).rows() == ["u", "v"] * 6


def test_named_features_down_the_side(read):
    content = "Name,a,b,c,d,e,f\nClass,u,v,u,v,u,v\n" + "".join(
        f"{name},1,2,3,4,5,6\n" for name in ("ala", "gly", "ser")
    )
    table = read(content)
    assert (table.names, len(table)) == (["Name", "Class", "ala", "gly", "ser"], 6)


@pytest.mark.parametrize(
    ("pattern", "positions", "unit"),
    [
        ("{}", np.arange(600, 1793, 2), "nm"),
        ("{}", np.arange(650, 1800, 1.929).round(3), ""),
        ("{}", np.arange(-40, 400, 4), ""),
        ("Refl ({} nm)", np.arange(900.3, 990, 3).round(1), "nm"),
        ("shift_{}", np.arange(400, 1800, 4), "cm-1"),
        ("A[{} cm-1]", np.arange(400, 1800, 4), "cm-1"),
    ],
)
def test_an_axis_has_only_the_unit_that_its_names_support(pattern, positions, unit):
    axis = Axis.from_names([pattern.format(position) for position in positions])
    assert (axis.positions.tolist(), axis.unit) == (positions.tolist(), unit)


@pytest.mark.parametrize(
    "names",
    [
        [f"feature_{k}" for k in range(1, 300)],
        [f"sales_{year}" for year in range(2000, 2024)],
        ["icd_250", "icd_401", "age"],
    ],
)
def test_numbers_in_ordinary_names_are_no_wavelengths(names):
    assert np.isnan(spelt_positions(names)).all()


def test_years_are_no_channels(write):
    frame = spectra(20, 5).set_axis([*range(2018, 2023), "label"], axis=1)
    columns = load(DataOptions(data=write(frame))).train.columns
    assert (columns.axis, columns.runs) == (None, ())
