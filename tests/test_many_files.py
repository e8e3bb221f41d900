"""Folders, lists of files and `convert`."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nirclf
from nirclf.support.progress import watching_reading
from tests.conftest import CASES
from tests.samples import spectra

GRID = np.arange(1100.0, 1300.0, 2)
QUICK = ["--lambda", 0.01, "--test-fraction", 0]
pytestmark = pytest.mark.filterwarnings("ignore::nirclf.NirclfWarning")


def band(positions, centre=1180.0, seed=0):
    tilt, level = np.random.default_rng(seed).normal(0, 0.02, 2)
    return 0.5 + level + tilt * positions / 1200 + 0.3 * np.exp(-(((positions - centre) / 40) ** 2))


def save(name, values=None, positions=GRID, heading="Wavelength (nm),Absorbance"):
    values = band(positions) if values is None else values
    lines = [f"{x!r},{y!r}" for x, y in zip(positions.tolist(), values.tolist(), strict=True)]
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("\n".join([heading, *lines]) + "\n")


def converted(cli, *arguments):
    text = io.StringIO(cli.ok("convert", *arguments))
    return pd.read_csv(text, dtype={"id": str})


@pytest.fixture
def fibres(cli):
    for number in range(24):
        kind, centre = [("cotton", 1180), ("wool", 1220)][number % 2]
        save(f"fibres/{kind}/S{number:03}.csv", band(GRID, centre, number))
    return Path("fibres")


def test_one_spectrum_is_a_row_with_rising_channels_and_every_digit(cli):
    save("leaf 7.csv", band(GRID)[::-1], GRID[::-1])
    table = converted(cli, "leaf 7.csv")
    assert list(table.columns[:4]) == ["id", "quantity", "1100 nm", "1102 nm"]
    name, quantity, *cells = cli.ok("convert", "leaf 7.csv").splitlines()[1].split(",")
    assert [name, quantity, *map(float, cells)] == ["leaf 7", "absorbance", *band(GRID)]


def test_subfolders_are_classes_and_the_csv_gives_the_same_model(cli, fibres):
    Path("fibres.csv").write_text(cli.ok("convert", fibres))
    direct = cli.run(fibres, "--folds", 3, "--save", "model.json")
    assert direct == cli.run("fibres.csv", "--folds", 3)
    assert nirclf.load_model("model.json").classes == ("cotton", "wool")
    assert cli.ok("convert", "fibres.csv") == Path("fibres.csv").read_text()


def test_a_model_of_a_table_takes_files_lists_and_folders(cli, fibres):
    converted(cli, fibres).rename(columns={"class": "fibre", "id": "sample"}).to_csv("t.csv")
    cli.ok("evaluate", "t.csv", *QUICK, "--save", "model.json")
    save("new/wool/b.csv", band(GRID, 1220, 100))
    save("new/cotton/a.csv", band(GRID, 1180, 101))
    files = ["new/wool/b.csv", "new/cotton/a.csv"]
    rows = cli.json("predict", "model.json", *files)["rows"]
    assert [(row["id"], row["prediction"]) for row in rows] == [("b", "wool"), ("a", "cotton")]
    assert cli.json("predict", "model.json", files[0])["rows"][0]["id"] == "b"
    assert list(nirclf.load_model("model.json").predict(files)) == ["wool", "cotton"]
    save("days/monday/c.csv")
    for command in ("predict", "explain"):
        cli.ok(command, "model.json", "days")
    cli.ok("score", "model.json", "new", "--require", "accuracy>=1")
    cli.ok("evaluate", "t.csv", "--test", "new", "--lambda", 0.01, "--require", "accuracy>=1")


def test_a_list_in_a_config_file_is_relative_to_it(cli, fibres):
    Path("fibres/run.toml").write_text('data = ["cotton", "wool"]')
    table = converted(cli, "--config", "fibres/run.toml")
    pd.testing.assert_frame_equal(table, converted(cli, fibres))


@pytest.mark.parametrize(
    "spelt", ["S{:03}", "s {:03}", "S-{:03}.spc", "C:\\lab\\S{:03}.csv", "S{}"]
)
def test_labels_join_by_file_name_and_are_no_features(cli, fibres, spelt):
    numbers = np.arange(24)[::-1]
    labels = {"file": map(spelt.format, numbers), "grade": np.where(numbers < 12, "low", "high")}
    pd.DataFrame(labels | {"amount": numbers + 0.5}).to_csv(fibres / "lab.csv", index=False)
    table = converted(cli, fibres, "--labels", fibres / "lab.csv")
    assert table.amount.tolist() == [int(name[1:]) + 0.5 for name in table.id]
    model = nirclf.evaluate(fibres, labels=fibres / "lab.csv", target="grade", lambda_=0.1).model
    assert len(model.columns.names) == len(GRID)


@pytest.mark.parametrize(
    ("files", "names", "complaint"),
    [
        (["a-1", "a_1", "b"], ["a1", "b"], "no label for 'a-1', 'a_1'"),
        (["a1", "b"], ["a-1", "a_1", "b"], "no label for 'a1'"),
        (["1-11", "b"], ["11-1", "b"], "no label for '1-11'"),
        (["x/a", "y/a", "x/b"], ["a", "b"], "no label for 'x/a', 'y/a'"),
        (["a", "b"], ["c", "d"], "names the files"),
    ],
)
def test_a_label_that_could_be_anothers_is_not_guessed(cli, files, names, complaint):
    for name in files:
        save(f"data/{name}.csv")
    pd.DataFrame({"id": names, "grade": "good"}).to_csv("labels.csv", index=False)
    assert complaint in cli.refuses("convert", "data", "--labels", "labels.csv")


@pytest.mark.parametrize("pattern", ["M{:02}.{}", "M{:02}_{}.csv"])
def test_scans_share_their_samples_label_and_are_found_as_replicates(cli, pattern):
    for sample in range(16):
        for scan in range(3):
            save("data/" + pattern.format(sample, scan), band(GRID, 1180 + sample % 2, sample))
    labels = {"sample": [f"M{sample:02}" for sample in range(16)], "grade": ["a", "b"] * 8}
    pd.DataFrame(labels).to_csv("labels.csv", index=False)
    assert converted(cli, "data").id.is_unique
    screen = cli.ok("inspect", "data", "--labels", "labels.csv")
    assert "scans named alike" in " ".join(screen.split())


def test_strays_are_listed_in_every_command(cli, fibres):
    cli.ok("evaluate", fibres, *QUICK, "--save", fibres / "model.json")
    (fibres / ".DS_Store").write_bytes(b"\0\1")
    (fibres / "wool/notes.txt").write_text("Dried overnight.\n")
    (fibres / "masses.csv").write_text("id,mass\nS001,3.5\n")
    model = fibres / "model.json"
    for command in (["convert"], ["inspect"], ["predict", model], ["explain", model]):
        told = cli(*command, fibres, "--json").err
        assert all(name in told for name in (".DS_Store", "wool/notes.txt", "masses.csv")), command


def test_output_in_the_folder_replaces_no_input_and_is_no_input_later(cli, fibres):
    assert "an input" in cli.refuses("evaluate", fibres, *QUICK, "--save", fibres / "wool/S001.csv")
    before = cli.ok("convert", fibres, "--out", fibres / "out")
    assert cli.ok("convert", fibres, "--out", fibres / "out") == before


def test_the_report_hashes_a_folder_and_a_list(cli, fibres):
    for data in (fibres, [fibres / "cotton", fibres / "wool"]):
        result = nirclf.evaluate(data, lambda_=0.1)
        assert "24 files, hashed" in result.to_html()
    assert "fibres/cotton fibres/wool" in result.to_html().replace("\\", "/")


@pytest.mark.parametrize("name", ["empty.csv", "heading.csv", "short.csv", "noise.spc"])
def test_a_broken_file_is_refused_by_name_and_is_an_invalid_row(cli, fibres, name):
    cli.ok("evaluate", fibres, *QUICK, "--save", "model.json")
    lines = (fibres / "wool/S001.csv").read_bytes().splitlines(keepends=True)
    kept = {"empty.csv": [], "heading.csv": lines[:1], "short.csv": lines[:80]}
    (fibres / "wool" / name).write_bytes(b"".join(kept.get(name, [b"\0\1\2"])))
    assert name in cli.refuses("evaluate", fibres)
    cli.ok("evaluate", fibres, *QUICK, "--exclude", Path(name).stem)
    done = cli("predict", "model.json", fibres, "--json")
    invalid = [row["id"] for row in json.loads(done.out)["rows"] if row["status"] == "invalid"]
    assert (done.status, invalid) == (1, [Path(name).stem])
    assert name in done.err


def test_rounding_shares_channels_and_other_grids_are_interpolated(cli):
    wavenumbers = np.arange(7600.0, 9000.0, 8)
    save("data/a.csv")
    save("data/b.csv", band(GRID), GRID + 0.01)
    assert cli("convert", "data").err == ""
    save("data/c.csv", band(1e7 / wavenumbers), wavenumbers, "Wavenumber (cm-1),Absorbance")
    table = converted(cli, "data")
    assert list(table.columns[[2, -1]]) == ["1114 nm", "1298 nm"]
    errors = np.abs(table.iloc[:, 2:].to_numpy() - band(GRID[7:]))
    assert errors[:2].max() < 1e-15
    assert errors[2].max() < 1e-6
    assert "leaves out 7 channels" in cli("convert", "data").err
    save("data/d.csv", positions=GRID + 601)
    assert "d.csv" in cli.refuses("convert", "data")


def test_in_predict_a_short_range_costs_only_its_own_row(cli, fibres):
    cli.ok("evaluate", fibres, *QUICK, "--penalty", "l2", "--save", "model.json")
    save(fibres / "narrow.csv", positions=GRID[20:] + 1)
    rows = json.loads(cli("predict", "model.json", fibres, "--json").out)["rows"]
    assert [row["id"] for row in rows if row["status"] == "invalid"] == ["narrow"]


def test_a_prediction_does_not_depend_on_the_grids_of_other_files(cli, fibres):
    cli.ok("evaluate", fibres, *QUICK, "--penalty", "l2", "--save", "model.json")
    for name, step in {"a": 3.0, "b": 3.0, "c": 1.3}.items():
        save(f"new/{name}.csv", positions=np.arange(1090.5, 1310, step))
    save("new/d.csv")
    together = cli.json("predict", "model.json", "new")["rows"]
    for row in together:
        (alone,) = cli.json("predict", "model.json", f"new/{row['id']}.csv")["rows"]
        assert row["probability"] == pytest.approx(alone["probability"], rel=1e-9)


def test_quantities_are_converted_with_a_note_or_refused(cli):
    save("data/a.csv")
    save("data/b.csv", 10 ** -band(GRID), heading="Wavelength (nm),Reflectance")
    assert "from reflectance to absorbance" in cli("convert", "data").err
    np.testing.assert_allclose(converted(cli, "data").iloc[:, 2:], [band(GRID)] * 2)
    save("data/c.csv", 10 ** -band(GRID), heading="Wavelength (nm),Transmittance")
    message = cli.refuses("convert", "data/b.csv", "data/c.csv")
    assert "c.csv holds transmittance" in message
    assert "b.csv holds reflectance" in message


def test_converted_batches_of_two_quantities_are_not_mixed(cli):
    save("a.csv")
    save("b.csv", 10 ** -band(GRID), heading="Wavelength (nm),Reflectance")
    first, second = cli.ok("convert", "a.csv"), cli.ok("convert", "b.csv")
    for name, text in {"1.csv": first, "2.csv": second, "both.csv": first + second}.items():
        Path(name).write_text(text)
    assert converted(cli, "1.csv", "b.csv").id.tolist() == ["a", "b"]
    for data in (["1.csv", "2.csv"], ["both.csv"], ["1.csv", "b.csv"]):
        np.testing.assert_allclose(converted(cli, *data).iloc[:, 2:], [band(GRID)] * 2)


def test_tables_with_the_same_columns_are_one_table(cli, write):
    table = spectra(40, 20)
    Path("batches").mkdir()
    write(table[:25], "batches/2.csv")
    write(table[25:].iloc[:, ::-1], "batches/10.csv")
    Path("batches/notes.txt").write_text("The second batch was damp.\n")
    assert cli.run("batches", "--folds", 3) == cli.run(write(table), "--folds", 3)
    damaged = table[:9].copy()
    damaged.iloc[2, 5] = np.nan
    write(damaged, "batches/11.csv")
    assert "11.csv, line 4" in cli.refuses("evaluate", "batches")
    write(table.rename(columns={"label": "grade"}), "batches/11.csv")
    assert "lacks 'label', and adds 'grade'" in cli.refuses("evaluate", "batches")


def test_a_table_is_converted_with_its_id_first_and_its_text_kept(cli):
    Path("t.csv").write_text("X1104;X1102;Sample ID;note\n0,5;1,25;007;=1+1\n2;;1.10;dry\n")
    assert cli.ok("convert", "t.csv") == "id,note,1102,1104\n007,'=1+1,1.25,0.5\n1.10,dry,,2\n"


def test_the_options_second_value_is_never_taken_for_data(cli):
    train, test = CASES / "csv/train.csv", CASES / "csv/test.csv"
    assert "unclear" in cli.refuses("evaluate", train, "--test", test, "more.csv")
    assert "unclear" in cli.refuses("evaluate", "--test", test, "more.csv", train)


def test_reading_reports_its_progress(fibres):
    reports = []
    with watching_reading(lambda *report: reports.append(report)):
        nirclf.evaluate(fibres, lambda_=0.1)
    assert reports == [("Reading files", done, 24) for done in range(24)]


def test_text_that_is_not_surely_a_spectrum_is_one_among_its_like_or_for_a_model(cli):
    for number in range(12):
        values = band(GRID[:30], 1120 + 20 * (number % 2), number)
        save(f"data/{'ab'[number % 2]}/{number}.txt", values, GRID[:30], heading="position,value")
    cli.ok("evaluate", "data", *QUICK, "--save", "model.json")
    assert cli.json("predict", "model.json", "data/b/3.txt")["rows"][0]["prediction"] == "b"


@pytest.mark.parametrize("name", ["list.rds", "frames.RData"])
def test_an_r_files_labels_and_test_rows_are_converted_too(cli, name):
    table = converted(cli, CASES / "rdata" / name)
    assert table.split.value_counts().to_dict() == {"train": 60, "test": 20}
    assert set(table.iloc[:, 1]) == {"High", "Low"}
    assert list(table.columns[3:5]) == ["1100", "1102"]
