"""What a table's columns are taken to mean."""

import numpy as np
import pandas as pd
import pytest

import nirclf
from nirclf.errors import InputError, NirclfWarning
from nirclf.options.data import DataOptions
from nirclf.prepare.preparation import pretreat
from nirclf.read.load import load
from nirclf.support.sources import InMemory
from nirclf.support.values import Chain
from tests.samples import spectra

FIXED = ["--target", "label", "--lambda", 0.01]


def ordinary(rows=200, **columns):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=["age", "load", "speed"])
    return table.assign(**columns, label=1 * (table.age + rng.logistic(size=rows) > 0))


def loaded(table, test=None, **options):
    test = None if test is None else InMemory(test, "test")
    return load(DataOptions(data=InMemory(table, "data"), test=test, target="label", **options))


def prepared(table, rows=None, reference=()):
    data = loaded(table).train
    rows = np.arange(len(data)) if rows is None else rows
    return pretreat(data, Chain(), False).learn(rows, frozenset(reference))[0]


NAMINGS = {
    "wavelengths": lambda j: str(1100 + 2 * j),
    "counted": lambda j: f"V{j + 1}",
    "words": lambda j: "abcdefgh"[j // 8] + "stuvwxyz"[j % 8],
}


@pytest.mark.parametrize("naming", NAMINGS.values(), ids=NAMINGS)
def test_columns_beside_a_spectrum_are_left_out_unless_named(naming):
    table, rng = spectra(), np.random.default_rng(1)
    channels = [naming(j) for j in range(40)]
    table.columns = [*channels, "label"]
    table.insert(0, "fat", rng.normal(20, 5, 60))
    table = table.assign(water=80 - table.fat, site=rng.choice(["p", "q"], 60))
    training = loaded(table).training
    assert list(training.rows.columns.names) == channels
    assert training.left_out == dict.fromkeys(["fat", "water", "site"], "beside the spectrum")
    columns = loaded(table, covariates=("fat",)).train.columns
    assert [columns.names[j] for j in columns.channels] == channels
    assert "fat" in columns.names
    table.loc[3, channels[5]] = np.nan
    with pytest.raises(InputError, match="--impute"):
        loaded(table)


def test_wavelength_names_make_a_spectrum_however_rough():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 120))).assign(label=[0, 1] * 20)
    for prefix, first, expected in [("", 1100, True), ("X", 1, False)]:
        noise.columns = [*(f"{prefix}{first + j}" for j in range(120)), "label"]
        assert loaded(noise).train.is_spectral == expected


def test_sample_names_beside_a_spectrum_are_ids_however_many_scans():
    table = spectra(12).iloc[np.repeat(range(12), 15)].reset_index(drop=True)
    table["Bezeichnung"] = [f"k{row // 15}" for row in range(180)]
    both = loaded(table, table)
    assert list(both.train.id_columns) == list(both.test.id_columns) == ["Bezeichnung"]


def test_rows_are_called_by_a_key_or_by_the_declared_id():
    table = ordinary(Name=[f"n{k}" for k in range(200)], PassengerId=range(7, 207))
    assert loaded(table).train.ids[0] == "7"
    declared = loaded(table, table, id="Name")
    assert declared.train.ids[0] == declared.test.ids[0] == "n0"


def test_a_doubtful_heading_is_an_id_only_if_its_values_repeat_like_scans():
    measured = np.random.default_rng(0).normal(120, 20, 300).round()
    table = ordinary(300, glucose_index=measured, batch_no=np.arange(300) // 3)
    assert loaded(table).training.left_out == {"batch_no": "ID"}


@pytest.mark.parametrize("impute", [None, "median"])
def test_levels_and_codes_never_become_numbers(impute):
    tickets = [f"PC {k}" if k % 4 == 0 else str(3000 + k) for k in range(200)]
    table = ordinary(children=["0", "1", "2", "3+"] * 50, ticket=tickets, hour=[7, 8] * 100)
    columns = loaded(table, impute=impute, categorical=("hour",)).train.columns
    assert "ticket" not in columns.names
    assert list(columns.levels.values()) == [("0", "1", "2", "3+"), ("7", "8")]


def test_stray_text_is_never_filled_in_silence():
    table = ordinary().astype(object)
    table.loc[5, "load"] = "broken"
    with pytest.raises(InputError, match="--missing 'broken'"):
        loaded(table)
    assert "'broken'" in loaded(table, impute="median").training.warnings[0]
    table.loc[5, "load"] = ">9"
    with pytest.raises(InputError, match="'>9' is not a usable number"):
        loaded(table, impute="median")
    table.loc[5] = ["years", "kg", "knots", 1]
    with pytest.raises(InputError, match="remove the row"):
        loaded(table, impute="median")
    table.loc[5] = list(table.columns)
    with pytest.raises(InputError, match="header comes again"):
        loaded(table, impute="median")


def test_gaps_are_learnt_from_the_splits_rows_alone():
    table = ordinary()
    table.loc[:14, ["load", "speed"]] = np.nan
    many, few = prepared(table), prepared(table, np.arange(10, 100))
    assert many.names == ("age", "load", "speed", "load=(missing)")
    assert many.needs(np.array([3])).tolist() == [1]
    assert few.names == ("age", "load", "speed")
    assert few.fill[1] == pytest.approx(table.load[10:100].median())


def test_two_levels_are_one_term_and_rare_ones_are_pooled_in_each_split():
    town = ["x", "y", "z"] * 2 + ["a", "b"] * 92 + ["x"] * 10
    table = ordinary(sex=["f", "m"] * 99 + ["m", None], town=town)
    assert prepared(table).names[3:] == ("sex=m", "town=a", "town=b", "town=x", "town=(other)")
    early = prepared(table, np.arange(150), reference=[4])
    assert early.names[3:] == ("sex=m", "town=b", "town=(other)")
    assert early.apply(np.array([[0, 0, 0, 0, -1.0]]))[0, 3:].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "more", [["--balance", "smote"], ["--unpenalized", "town,load"], ["--penalty", "l2"]]
)
def test_a_saved_model_keeps_its_pools_and_gap_terms(cli, write, more):
    table = ordinary(town=[*"stuvwxyz", *"abc" * 64])
    table.loc[20:60, "load"] = np.nan
    file = write(table)
    fitted = cli.run(file, "--test", file, *FIXED, *more, "--save", "m.json")
    model = nirclf.load_model("m.json")
    with pytest.warns(NirclfWarning):
        right = model.predict(table).astype(int) == table.label
    assert right.mean() == pytest.approx(fitted["test"]["metrics"]["accuracy"])


def test_a_model_fills_gaps_that_its_training_rows_lacked(cli, write):
    table = ordinary(site=["p", "q", "q", "r"] * 50)
    cli.ok("evaluate", write(table), *FIXED, "--penalty", "l2", "--test-fraction", 0, "--save", "m")
    model, new = nirclf.load_model("m"), table[:1]
    with pytest.warns(NirclfWarning, match="gaps in 'age', 'site'"):
        filled = model.predict_proba(new.assign(age=np.nan, site=None))
    assert filled == pytest.approx(
        model.predict_proba(new.assign(age=table.age.median(), site="q"))
    )


def test_rows_without_a_label_are_left_out_and_keep_their_numbers():
    table = ordinary().assign(label=[None, "a", "b", "NA"] * 50)
    both = loaded(table, table.assign(label=["a.", None, "b.", "b."] * 50))
    assert (both.train.ids[:3], both.test.ids[:3]) == (["2", "3", "6"], ["1", "3", "4"])
    assert both.test.class_counts() == {"a": 50, "b": 100}
    assert ["100 rows" in both.training.warnings[0], len(both.training.warnings)] == [True, 2]


def test_score_takes_its_groups_from_the_labels_and_needs_them(cli, write):
    table = ordinary(lot=np.arange(200) // 4)
    rows = table.drop(columns=["label", "lot"])
    labels = InMemory(table[["lot", "label"]], "labels")
    both = loaded(rows, rows, labels=labels, test_labels=labels, group="lot")
    assert both.test.groups.tolist() == table.lot.tolist()
    cli.ok("evaluate", write(ordinary()), *FIXED, "--save", "m.json")
    assert "no column 'lot'" in cli.refuses("score", "m.json", "data.csv", "--group", "lot")


@pytest.mark.parametrize(
    ("rare", "common", "positive"),
    [
        ("fraud", "legit", "fraud"),
        ("1", "2", "1"),
        ("0", "1", "1"),
        ("No", "Yes", "Yes"),
        ("Low", "High", "High"),
        ("negative", "positive", "positive"),
    ],
)
def test_the_positive_class_is_implied_or_else_rare(rare, common, positive):
    table = ordinary().assign(label=[rare] * 40 + [common] * 160)
    assert loaded(table).train.target.positive == positive


@pytest.mark.parametrize("code", [-999, 9999, -99.99])
def test_a_missing_value_code_is_named(code):
    table = ordinary().assign(label=lambda table: table.load * 2, price=np.arange(800, 1000))
    assert not loaded(table, family="gaussian").training.warnings
    table.loc[4, ["age", "label"]] = code
    (warning,) = loaded(table, family="gaussian").training.warnings
    assert "'age', 'label'" in warning
    assert f"--missing={code}" in warning


@pytest.mark.parametrize("heading", ["Wavelength (nm)", "variable"])
def test_long_format_is_refused(heading):
    long = spectra().assign(sample=range(60)).melt(["sample", "label"], var_name=heading)
    with pytest.raises(InputError, match="long format"):
        loaded(long)


def test_split_markers_are_no_features():
    table = ordinary(Set=["Cal", "Tuning", "Val Ext", "Cal"] * 50, is_train=["True", "False"] * 100)
    assert loaded(table).training.left_out == dict.fromkeys(["Set", "is_train"], "marks a split")
