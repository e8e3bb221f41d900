"""Which rows train, test, challenge or are left out."""

import numpy as np
import pandas as pd
import pytest

from nirclf.data.target import Target
from nirclf.errors import InputError
from nirclf.options.data import DataOptions
from nirclf.options.resolve import resolve_keywords
from nirclf.read.files import Hints, read_pieces, read_sides
from nirclf.read.formats import text
from nirclf.read.new_rows import read_like
from nirclf.read.scoring import read_to_score
from nirclf.workflows.study import study_to_fit
from nirclf.workflows.vetting import vet

CHANNELS = [str(1100 + 2 * j) for j in range(20)]


def scans(labels=("a", "b"), rows=48, prefix="S", seed=0):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 20)), columns=CHANNELS)
    table.insert(0, "label", np.resize(labels, rows))
    table.insert(0, "id", [f"{prefix}{row:02}" for row in range(rows)])
    return table


def study(data, **options):
    spec = resolve_keywords("evaluate", {"data": data, **options})
    found = study_to_fit(spec)
    vet(found, spec)
    return found


def edit_line(file, line, change):
    lines = file.read_text().splitlines()
    lines[line - 1] = change(lines[line - 1])
    file.write_text("\n".join(lines) + "\n")


def test_faulty_rows_can_be_excluded_from_both_files(write):
    train, test = scans().astype(object), scans(prefix="T", seed=1)
    train.loc[3, "1104"], test.loc[5, "label"] = "overflow", "typo"
    file = write(train)
    edit_line(file, 9, lambda line: line[:40])
    found = study(file, test=test, exclude=["S03", "s07", "T05"])
    clean = study(scans().drop([3, 7]), test=test.drop(5))
    np.testing.assert_allclose(found.train.x, clean.train.x)
    assert (found.train.ids, found.test.ids) == (clean.train.ids, clean.test.ids)
    assert found.excluded == ["S03", "s07", "T05"]
    assert "2 training rows and 1 test row" in " ".join(found.notes)
    with pytest.raises(InputError, match="line 9 has"):
        study(file, exclude="S03")


def test_other_rows_keep_their_numbers():
    found = study(scans().drop(columns="id"), exclude=[2], test_fraction=0)
    assert found.train.ids[:3] == ["1", "3", "4"]


def test_a_samples_name_takes_all_its_scans():
    table = scans(labels=list("aaabbb"))
    table["id"] = [f"M{row // 3 + 1}_{'abc'[row % 3]}" for row in range(48)]
    assert len(study(table, exclude="M1", test_fraction=0).train) == 45
    table["lot"] = np.arange(48) // 6
    assert len(study(table, exclude="2", group="lot", test_fraction=0).train) == 42


def test_an_excluded_row_needs_no_label():
    table = scans()
    labels = table[["id", "label"]].drop(4)[::-1]
    found = study(table.drop(columns="label"), labels=labels, exclude="S04", test_fraction=0)
    assert found.train.y.tolist() == (table.drop(4).label == "b").tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": "S003"}, "Did you mean 'S"),
        ({"unknown": "olives"}, "Did you mean 'olive'"),
        ({"unknown": "a,b,olive"}, "no row of"),
        ({"unknown": "olive", "family": "gaussian"}, "is for classes"),
        ({"family": "one-class"}, "with --positive"),
        ({"family": "one-class", "penalty": "l2"}, "--penalty is for a predictor"),
        ({"cut": "185,5"}, "decimals take a point"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        study(scans(["a", "b", "olive"]), **options)


def test_two_limits_give_three_classes(cli, write):
    table = scans().assign(label=np.resize([184.9, 185, 205, 205.1], 48))
    found = study(table, target="label", cut=(185, 205), test_fraction=0).train
    assert found.y[:4].tolist() == [0, 1, 1, 2]
    high = study(table, target="label", cut=(185, 205), test_fraction=0, positive="high").train
    assert high.y[:4].tolist() == [0, 0, 0, 1]
    assert Target.from_dict(found.target.to_dict() | {"cut": [185, 205]}) == found.target
    fit = ["evaluate", write(table), "--target", "label", "--folds", 3, "--cut"]
    screen = cli.ok(*fit, "185,205", "--save", "model.json")
    assert "OK from 185 to 205" in " ".join(screen.split())
    assert "OK: " in cli.ok("score", "model.json", write(table.assign(**{"1100": 0.5}), "new.csv"))
    assert "--cut 205," in cli.refuses(*fit, "100,205")
    assert "--cut 3.5" in cli.refuses(*fit, "3,5")
    assert "linear" in cli.refuses(*fit, "185,205", "--positive", "ok")


def test_unknown_rows_of_both_files_are_the_challenge():
    train, test = scans(["a", "b", "olive"]), scans(["a", "b", "Olive", "palm"], 12, "T", seed=1)
    found = study(train, test=test, unknown=["olive", "palm"])
    assert found.train.target.classes == ("a", "b")
    assert (len(found.train), len(found.test)) == (32, 6)
    foreign = pd.concat([train, test]).query("label not in ('a', 'b')")
    assert found.challenge.rows.ids == foreign.id.tolist()
    assert found.challenge.materials == foreign.label.tolist()
    np.testing.assert_array_equal(found.challenge.rows.x, foreign[CHANNELS])
    assert not found.challenge.rows.is_labelled


def test_a_test_file_that_is_all_challenge_leaves_the_usual_hold_out():
    found = study(scans(), test=scans(["olive"], 5, "T", seed=1), unknown="olive")
    assert found.is_held_out
    assert found.test.ids == study(scans()).test.ids


def test_one_class(cli, write):
    train, test = scans(["herb"]), scans(["herb", "olive", "suspect"], 12, "T", seed=1)
    found = study(train, test=test, family="one-class")
    assert found.train.target.classes == ("herb",)
    assert (len(found.test), len(found.challenge.rows)) == (4, 8)
    narrowed = study(train, test=test, family="one-class", unknown="olive")
    assert (len(narrowed.test), set(narrowed.challenge.materials)) == (4, {"olive"})
    assert "'suspect'" in narrowed.notes[-1]
    assert "one class is" in cli.ok("inspect", write(train), "--family", "one-class")


def test_one_class_without_labels():
    bare, test = scans().drop(columns="label"), scans(["herb", "olive"], 8, "T", seed=1)
    found = study(bare, test=test.drop(columns="label"), family="one-class")
    assert found.test.class_counts() == {"genuine": 8}
    unlabelled = study(scans(["herb"]), test=test.drop(columns="label"), family="one-class")
    assert not unlabelled.test.is_labelled
    test = test.rename(columns={"label": "kind"})
    with pytest.raises(InputError, match="which of 'herb', 'olive'"):
        study(bare, test=test, family="one-class")
    named = study(bare, test=test.replace("herb", "genuine"), family="one-class")
    assert named.challenge.materials == ["olive"] * 4


def test_rows_to_score(write):
    train = study(scans()).train

    def read(table, target=train.target, group=None, **options):
        side = read_sides(write(table), Hints()).train
        given = DataOptions(**options)
        return read_to_score(side, train.columns, target, given, needed=[0], group=group)

    found = read(scans(["a", "b", "olive"], 9), unknown=("olive",), exclude=("S00",))
    assert (len(found.rows), len(found.challenge.rows), found.excluded) == (5, 3, ["S00"])
    assert read(scans(["olive"]), unknown=("olive",)).rows is None
    bare = scans().drop(columns="label")
    assert read(bare, Target("label", ("a",))).rows.class_counts() == {"a": 48}
    with pytest.raises(InputError, match="no column 'label'"):
        read(bare)
    with pytest.raises(InputError, match="--group"):
        read(scans(), group="lot")
    with pytest.raises(InputError, match="model knows 'a'"):
        read(scans(), unknown=("a",))


def read_tolerantly(file):
    train, pieces = study(scans()).train, []
    for pair in read_pieces(file, Hints(tolerant=True), threads=2):
        options = {"needed": range(20), "label": None, "first_row": sum(map(len, pieces))}
        pieces.append(read_like(pair.train, train.columns, train.target, tolerant=True, **options))
    return pieces


@pytest.mark.parametrize("piece_bytes", [3000, 10**7])
@pytest.mark.parametrize("line", [2, 30, 231, 241])
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda line: line[:60], "fields where the table has 22"),
        (lambda line: line + ",1", "has 23 fields"),
        (lambda line: line + ",1,2,3", "has 25 fields"),
        (lambda line: line.rpartition(",")[0] + ",", "column '1138': the value is missing"),
        (lambda line: line.rpartition(",")[0] + ",inf", "column '1138': 'inf'"),
        (lambda line: line.rpartition(",")[0] + ",ERR", "column '1138': 'ERR'"),
    ],
)
def test_a_bad_line_spoils_only_its_row(write, monkeypatch, piece_bytes, line, change, reason):
    monkeypatch.setattr(text, "_CHUNK_BYTES", piece_bytes)
    monkeypatch.setattr(text, "_CHUNK_BYTES_PER_COLUMN", 1)
    table = scans(rows=240)
    file = write(table)
    edit_line(file, line, change)
    pieces = read_tolerantly(file)
    ((name, fault),) = [(one.ids[row], why) for one in pieces for row, why in one.faults.items()]
    assert name == table.id[line - 2]
    assert f"line {line}" in fault
    assert reason in fault
    x = np.vstack([one.x for one in pieces])
    assert np.isnan(x[line - 2]).any()
    np.testing.assert_allclose(np.delete(x, line - 2, axis=0), table[CHANNELS].drop(line - 2))
    assert not any(one.warnings for one in pieces)


def test_a_fault_of_the_whole_file_is_still_refused(write):
    with pytest.raises(InputError, match="no column '1100'"):
        read_tolerantly(write(scans().drop(columns="1100")))
    with pytest.raises(InputError, match="'high' is not a usable number"):
        read_tolerantly(write(scans().assign(**{"1100": "high"})))
    file = write(scans(rows=600))
    lines = file.read_text().splitlines()
    file.write_text("\n".join(lines[:250] + [line[:60] for line in lines[250:]]))
    with pytest.raises(InputError, match="line 251 has"):
        read_tolerantly(file)
    train, table = study(scans()).train, scans().astype(object)
    table.loc[0, CHANNELS] = "AU"
    side = read_sides(resolve_keywords("inspect", {"data": table}).data.data, Hints()).train
    with pytest.raises(InputError, match="such as units"):
        read_like(side, train.columns, train.target, needed=[0], label=None, tolerant=True)
