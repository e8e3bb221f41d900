"""Saved models: predict, score and explain."""

import csv
import errno
import io
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nirclf
from nirclf.model.storage import FORMAT_VERSION
from nirclf.read.formats import text
from tests.conftest import BASE, CASES, ROOT
from tests.samples import spectra

FORMAT_1 = ROOT / "tests" / "formats" / "1"
LATER_FORMATS = sorted((ROOT / "tests" / "formats").glob("[!1]/*.json"))
TEST = CASES / "csv/test.csv"


@pytest.fixture
def model(cli):
    cli.ok("evaluate", *BASE, "--lambda", 0.05, "--save", "model.json")
    return Path("model.json")


def rows_of(output):
    return list(csv.DictReader(io.StringIO(output)))


def test_predictions_are_glmnets(cli, model):
    rows = rows_of(cli.ok("predict", model, TEST, "--bands", "0.1,0.4"))
    expected = np.array(json.loads((CASES / "reference.json").read_text())["probabilities"])
    assert list(rows[0]) == [
        "id",
        "prediction",
        "probability",
        "band",
        "outlier",
        "status",
        "candidates",
        "distance",
    ]
    assert [float(row["probability"]) for row in rows] == pytest.approx(expected, abs=1e-5)
    assert [row["band"] for row in rows] == list(
        np.select([expected < 0.1, expected < 0.4], ["low", "medium"], "high")
    )
    table = pd.read_csv(TEST)
    for given in (table, table.iloc[:, ::-1], table.iloc[:, :-1].to_numpy(), TEST):
        assert nirclf.load_model(model).predict_proba(given)[:, 1] == pytest.approx(
            expected, abs=1e-5
        )


def test_a_sparse_model_needs_only_its_channels(cli, model):
    whole = cli.json("predict", model, TEST)["rows"][0]
    used = list(cli.json("explain", model)["model"]["coefficients"])
    pd.read_csv(TEST)[used][:1].to_csv("few.csv", index=False)
    (few,) = cli.json("predict", model, "few.csv")["rows"]
    unchecked = {"outlier": None, "status": "unchecked", "distance": None}
    assert few == whole | unchecked | {"probability": pytest.approx(whole["probability"])}
    pd.read_csv(TEST)[used[1:]].to_csv("fewer.csv", index=False)
    assert used[0] in cli.refuses("predict", model, "fewer.csv")


def test_a_single_line_of_numbers_is_a_spectrum(cli, model):
    pd.read_csv(TEST).iloc[:1, :-1].to_csv("bare.csv", index=False, header=False)
    first = cli.json("predict", model, TEST)["rows"][0]
    expected = first | {name: pytest.approx(first[name]) for name in ("probability", "distance")}
    assert cli.json("predict", model, "bare.csv")["rows"] == [expected]


def test_chunks_change_nothing_and_a_late_fault_is_named_by_its_line(
    cli, model, monkeypatch, write
):
    table = pd.concat([pd.read_csv(TEST)] * 300)
    whole = pd.read_csv(io.StringIO(cli.ok("predict", model, write(table))))
    monkeypatch.setattr(text, "_CHUNK_BYTES", 1)
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(cli.ok("predict", model, write(table)))), whole
    )
    table.iloc[5000, 1] = np.nan
    done = cli("predict", model, write(table))
    assert done.status == 1 and "line 5002, column '1102'" in done.err
    assert done.out.count("\n") == 6001 and done.out.count(",invalid,") == 1


def test_the_second_instrument_is_flagged(cli):
    cli.ok("evaluate", "--demo", "--lambda", 0.001, "--save", "m.json")
    same, other = (
        cli.json("predict", "m.json", f"demo:{name}") for name in ("test", "instrument2")
    )
    assert np.mean([row["outlier"] for row in same["rows"]]) < 0.05
    assert all(row["outlier"] for row in other["rows"])
    assert (same["rows"][0]["id"], bool(same["warnings"]), bool(other["warnings"])) == (
        "T001",
        False,
        True,
    )


def test_a_rows_terms_add_up_by_hand(cli, model):
    explained = cli.json("explain", model, TEST, "--row", 3)
    row, fitted, values = explained["row"], explained["model"], pd.read_csv(TEST).iloc[2]
    assert row["terms"] == pytest.approx(
        {name: b * values[name] for name, b in fitted["coefficients"].items()}
    )
    assert row["score"] == pytest.approx(fitted["intercept"] + sum(row["terms"].values()))
    assert row["probability"] == pytest.approx(1 / (1 + np.exp(-row["score"])))
    assert row["probability"] == pytest.approx(
        cli.json("predict", model, TEST)["rows"][2]["probability"]
    )
    assert "beyond" in cli.refuses("explain", model, TEST, "--row", 21)


def test_the_boundary_is_at_the_threshold(cli):
    cli.ok("evaluate", "--config", ROOT / "configs/risk.toml", "--save", "m.json")
    explained = cli.json("explain", "m.json", ROOT / "data/synthetic-storage.csv", "--out", "out")
    assert explained["boundary_score"] == pytest.approx(np.log(0.2 / 0.8))
    assert Path("out/boundary.png").exists()


@pytest.mark.parametrize("name", sorted(path.stem for path in FORMAT_1.glob("*.json")))
def test_a_model_of_format_1_predicts_as_it_did(cli, name):
    now = pd.read_csv(
        io.StringIO(cli.ok("predict", FORMAT_1 / f"{name}.json", FORMAT_1 / "rows.csv"))
    )
    then = pd.read_csv(FORMAT_1 / f"{name}.csv")
    pd.testing.assert_frame_equal(now.iloc[:, : len(then.columns)], then, rtol=1e-7)
    assert list(now["status"] == "unknown") == list(now["distance"] > 1) == list(then["outlier"])


@pytest.mark.parametrize("saved", LATER_FORMATS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_model_of_a_later_format_opens_whole_and_predicts_as_it_did(cli, saved):
    nirclf.load_model(saved).save("again.json")
    then = pd.read_csv(saved.with_suffix(".csv"))
    for file in (saved, "again.json"):
        now = pd.read_csv(io.StringIO(cli.ok("predict", file, saved.with_name("rows.csv"))))
        pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-6)


def test_the_current_format_is_frozen():
    assert LATER_FORMATS[-1].parent.name == str(FORMAT_VERSION)


def test_format_1_is_checked_before_it_is_migrated_and_still_refuses_gaps(cli, write):
    document = json.loads((FORMAT_1 / "gaussian.json").read_text())
    Path("changed.json").write_text(json.dumps(document | {"threshold": 0.4}))
    assert "damaged" in cli.refuses("predict", "changed.json", FORMAT_1 / "rows.csv")
    model = nirclf.load_model(FORMAT_1 / "gaussian.json")
    model.save("again.json")
    rows = pd.read_csv(FORMAT_1 / "rows.csv")
    rows[model.columns.names[model.needs[-1]]] = np.nan
    assert "missing" in cli.refuses("predict", "again.json", write(rows))


def test_a_damaged_or_newer_model_is_refused_by_name(cli, model):
    saved = model.read_text()
    document = json.loads(saved)
    model.write_text(json.dumps(document, indent=4, sort_keys=True))
    cli.ok("predict", model, TEST)
    for content, word in [
        (saved[:500], "damaged"),
        (json.dumps(document | {"threshold": 0.4}), "damaged"),
        (json.dumps({key: document[key] for key in document if key != "members"}), "damaged"),
        (json.dumps(document | {"format_version": 4}), "format 4, newer than the format 3"),
        ("[]", "not a nirclf model"),
    ]:
        model.write_text(content)
        message = cli.refuses("predict", model, TEST)
        assert word in message
        assert "model.json" in message


def test_a_full_disk_leaves_the_earlier_file_whole(cli, model, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = model.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in cli.refuses("evaluate", *BASE, "--lambda", 0.1, "--save", model)
    assert (model.read_bytes(), list(Path().iterdir())) == (before, [model])


def test_an_output_never_overwrites_an_input(cli, write):
    data = write(spectra(), "coefficients.csv")
    before = data.read_bytes()
    Path("link").symlink_to(data)
    for output in (["--save", data], ["--save", "link"], ["--out", "."]):
        assert "an input" in cli.refuses("evaluate", data, "--lambda", 0.1, *output)
    assert (data.read_bytes(), len(list(Path().iterdir()))) == (before, 2)


def test_of_several_penalties_the_best_on_validation_is_saved(cli):
    runs = cli.json(
        "evaluate",
        *BASE,
        "--penalty",
        "l1,l2",
        "--measure",
        "brier",
        "--folds",
        5,
        "--save",
        "m.json",
    )["runs"]
    best = min(
        runs, key=lambda run: min(point["validation"] for point in run["selection"]["curve"])
    )
    assert cli.json("score", "m.json", TEST)["runs"][0]["test"] == best["test"]
