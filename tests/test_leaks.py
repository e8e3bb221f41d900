"""Columns and rows that would flatter a model, and honest ones that look like them."""

from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pytest

from nirclf.errors import InputError
from nirclf.model.memory import recognise, remember
from tests.test_replicates import curves, dataset, frame, groups_of
from tests.test_roles import FIXED, loaded, ordinary

SUBJECT = np.arange(200) // 5
UNEVEN = np.sort(np.random.default_rng(0).integers(0, 40, 200))
MIXED = np.random.default_rng(0).permutation(40)


@pytest.mark.parametrize(
    ("numbers", "label"),
    [
        (SUBJECT + 101, SUBJECT >= 25),
        (UNEVEN + 1, UNEVEN >= 25),
        (7 * MIXED[UNEVEN], MIXED[UNEVEN] >= 25),
        (13 * (np.arange(200) % 40), MIXED[np.arange(200) % 40] >= 25),
    ],
    ids=["even", "uneven", "unsorted", "visit by visit"],
)
def test_subject_numbers_are_groups_under_any_heading(cli, write, numbers, label):
    table = ordinary(tree=numbers).assign(label=label)
    assert loaded(table).training.left_out == {"tree": "ID"}
    assert "tree" in loaded(table, covariates=("tree",)).train.columns.names
    report = cli.json("evaluate", write(table), *FIXED)
    assert any("repeats of one 'tree'" in warning for warning in report["warnings"])
    assert any("'tree'" in note and "--covariates" in note for note in report["notes"])


@pytest.mark.parametrize(
    "values",
    [UNEVEN + 20, 10 * SUBJECT, 1980 + SUBJECT, np.r_[UNEVEN[100:], UNEVEN[:100]] + 20],
    ids=["sorted age", "dose", "year", "sorted in two parts"],
)
def test_a_measurement_that_decides_the_label_stays(values):
    table = ordinary(honest=values).assign(label=values > np.median(values))
    assert loaded(table).training.left_out == {}


@pytest.mark.parametrize("subject", [SUBJECT + 1, [f"s{k}" for k in SUBJECT]], ids=["1", "s1"])
def test_what_was_measured_once_for_each_subject_stays(subject):
    table = ordinary(grams=2500 + 17 * MIXED[SUBJECT], pup=subject).assign(label=SUBJECT % 2)
    assert loaded(table).training.left_out == {"pup": "ID"}


def test_row_numbers_with_gaps_are_ids_but_a_sorted_measurement_is_not():
    rng = np.random.default_rng(0)
    table = ordinary(
        seq=np.sort(rng.choice(600, 200, replace=False)),
        income=np.sort(rng.choice(90_000, 200, replace=False)),
        year=np.arange(1820, 2020),
    )
    table.insert(0, "X", rng.choice(5000, 200, replace=False))
    assert loaded(table).training.left_out == {"X": "ID", "seq": "ID"}
    assert "X" not in loaded(table.assign(Y=table.load)).training.left_out
    assert loaded(ordinary(60, years_old=np.arange(18, 78))).training.left_out == {}


def test_recodings_of_the_label_are_left_out_unless_named(cli, write):
    table = ordinary(site=["p", "q", "r", "r"] * 50)
    table.insert(0, "copy", table.label.map({0: "B", 1: "M"}))
    table.insert(1, "cause", table.site.where(table.label == 1))
    table.insert(2, "days", table.load.where(table.label == 0))
    table = table.assign(flag=5 - table.label, strong=table.load + 20 * table.label)
    report = cli.json("evaluate", write(table), *FIXED)
    assert set(report["data"]["left_out"]) == {"copy", "cause", "days", "flag"}
    assert any("'strong' alone gives" in warning for warning in report["warnings"])
    named = cli.json("evaluate", "data.csv", *FIXED, "--covariates", "flag")
    assert "flag" not in named["data"]["left_out"]
    honest = cli.run("data.csv", *FIXED, "--drop", "copy,cause,days,flag,strong")
    assert cli.run("data.csv", *FIXED, "--drop", "strong")["test"] == honest["test"]
    assert "only repeats" in cli.refuses("evaluate", write(table[["flag", "label"]]), *FIXED)


def test_a_flag_that_matches_a_few_labels_by_chance_stays(cli, write):
    table = ordinary(10, flag=[0, 1] * 5).assign(label=[0, 1] * 5)
    assert not cli.json("evaluate", write(table), *FIXED, "--test-fraction", 0)["data"]["left_out"]


def half_up(value):
    return Decimal(str(value)).quantize(Decimal("0.0001"), ROUND_HALF_UP)


@pytest.mark.parametrize(
    "export", ["{:.4f}".format, "{:.3f}".format, "{:.4g}".format, half_up, lambda v: np.round(v, 4)]
)
@pytest.mark.parametrize("stored", [np.float64, np.float32])
def test_rounded_training_rows_are_known_but_new_scans_are_not(export, stored):
    rng = np.random.default_rng(0)
    x = (0.1 * curves(rng, 40)).round(5)
    memory = remember(x.astype(stored).astype(float), np.arange(80), needed=())
    exported = np.vectorize(lambda value: float(export(value)))
    assert recognise(memory, dataset(exported(x))).all()
    rescanned = x + 0.0003 * rng.normal(size=x.shape)
    assert not recognise(memory, dataset(exported(rescanned))).any()


def test_no_gate_passes_on_the_training_rows_of_a_narrow_table(cli, write):
    table, gate = ordinary(400, site=["p", "q"] * 200), ["--require", "accuracy>0.5"]
    train, new = write(table[:200], "train.csv"), write(table[200:], "new.csv")
    assert cli("evaluate", train, "--test", train, *FIXED, *gate).status == 1
    cli.ok("evaluate", train, "--test", new, *FIXED, *gate, "--save", "m.json")
    assert cli("score", "m.json", train, *gate).status == 1
    cli.ok("score", "m.json", new, *gate)


@pytest.mark.parametrize("levels", [3, 20])
def test_rows_of_a_narrow_table_that_agree_by_chance_are_new(levels):
    train, new = 1.0 * np.random.default_rng(0).integers(0, levels, (2, 400, 3))
    assert set(map(tuple, train)) & set(map(tuple, new))
    assert not recognise(remember(train, np.arange(0), needed=()), dataset(new)).any()


def test_a_sample_or_batch_column_beside_a_spectrum_is_an_id():
    rng = np.random.default_rng(0)
    sample = rng.permutation(SUBJECT)
    amount = rng.normal(size=40)[sample]
    table = frame(curves(rng, 200), sample, LIMS=240_000 + 3 * sample).assign(label=amount)
    assert list(loaded(table, family="gaussian").train.id_columns) == ["LIMS"]
    table = table.assign(
        LIMS=[f"b{k}" for k in sample // 2],
        label=rng.normal(size=20)[sample // 2] + 0.1 * rng.normal(size=200),
        operator=rng.choice(list("abcdefghijkl"), 200),
    )
    table["degrees"] = (5 * table.label).round()
    assert list(loaded(table, family="gaussian").train.id_columns) == ["LIMS"]


@pytest.mark.parametrize(
    "tags",
    [
        ("rep1_{}", "rep2_{}", "rep3_{}"),
        ("{}_m5", "{}_mp5", "{}_mp6"),
        ("{}_foss", "{}_mp5", "{}_bruker_mpa_2"),
        ("top {}", "left side {}", "base {}"),
        ("m5_{}_a", "mp5_{}_b", "mp6_{}_c"),
    ],
)
def test_a_stem_is_found_among_any_tags(tags):
    rng = np.random.default_rng(0)
    names = [tag.format(f"C{sample:03d}") for tag in tags for sample in range(40)]
    truth, x = np.arange(120) % 40, curves(rng, 120)
    assert np.array_equal(groups_of(x, MIXED[truth] % 2, names), truth)
    assert groups_of(x, rng.integers(0, 2, 120), names) is None


def test_file_order_says_nothing_in_an_ordinary_table():
    rng = np.random.default_rng(0)
    tracts = rng.normal(size=(40, 12))[SUBJECT] + 0.8 * rng.normal(size=(200, 12))
    assert groups_of(tracts, SUBJECT >= 20) is None


@pytest.mark.parametrize(
    "spelling",
    ["{}.500,00 €", "R$ {}500", "CHF {}'500", "{}500 kr", "{},500 USD", "{}500%", "{}500 mg/L"],
)
def test_numbers_with_one_unit_are_numbers(spelling):
    thousands = np.random.default_rng(0).integers(1, 90, 200)
    rows = loaded(ordinary(price=[spelling.format(k) for k in thousands])).train
    assert rows.x[:, 3].tolist() == (1000 * thousands + 500).tolist()


@pytest.mark.parametrize("spelling", ["S00{}", "Lot {}", "LOT {}", "T{}", "{}B", "{}.spc", "{}_a"])
def test_numbered_names_are_no_amounts(spelling):
    rows = loaded(ordinary(kind=[spelling.format(1 + k % 3) for k in range(200)])).train
    assert list(rows.columns.levels) == [3]


def test_an_empty_column_of_many_test_rows_is_a_missing_one():
    table = ordinary()
    empty = table.assign(load=np.nan)
    with pytest.raises(InputError, match="'load' is empty in all 200 rows"):
        loaded(table, empty)
    assert len(loaded(table, empty[:5]).test) == 5
    assert len(loaded(table.assign(load=table.load[:50]), empty).test) == 200
