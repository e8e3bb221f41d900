"""--out replaces its own earlier files, all or nothing, and touches no others."""

from pathlib import Path

import pytest

from tests.conftest import BASE

FIT = "evaluate", *BASE, "--lambda", 0.05


def contents(folder="out"):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def test_a_later_run_clears_the_earlier_ones_files_and_keeps_the_users(cli):
    cli.ok(*FIT, "--out", "out")
    Path("out/notes.csv").write_text("mine")
    Path("out/metrics.csv").write_text("edited, so mine")
    for folder in ("out", "clean"):
        cli.ok(*FIT, "--penalty", "l1,l2", "--out", folder)
    assert contents().keys() - contents("clean").keys() == {"notes.csv", "metrics.csv"}


def test_a_users_file_of_the_same_name_is_not_replaced(cli):
    Path("out").mkdir()
    Path("out/metrics.csv").write_text("mine")
    assert "metrics.csv" in cli.refuses(*FIT, "--out", "out", "--save", "m.json")
    assert contents() == {"metrics.csv": b"mine"}
    assert not Path("m.json").exists()


def test_other_commands_leave_a_models_folder_whole(cli):
    cli.ok(*FIT, "--out", "out", "--save", "out/model.json")
    before = contents()
    cli.ok("predict", "out/model.json", BASE[2], "--out", "out")
    cli.ok("score", "out/model.json", BASE[2], "--out", "out")
    assert contents().keys() == before.keys() | {"predictions.csv"}
    assert contents()["model.json"] == before["model.json"]


@pytest.mark.parametrize("locked", ["result.json", "confusion.csv", "report.html"])
def test_a_locked_file_leaves_everything_as_it_was(cli, monkeypatch, locked):
    cli.ok(*FIT, "--out", "out")
    before, replace = contents(), Path.replace

    def as_when_excel_has_it_open(source, target):
        if locked in (source.name, Path(target).name):
            raise PermissionError(13, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_when_excel_has_it_open)
    assert locked in cli.refuses("evaluate", *BASE, "--folds", 3, "--out", "out")
    assert contents() == before
