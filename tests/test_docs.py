"""The documented commands run, and the docs say what the product does."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from nirclf.options.commands import COMMANDS
from nirclf.validate.metrics import CLASS_METRICS, NUMBER_METRICS
from tests.conftest import CASES, ROOT
from tests.samples import spectra

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def fenced(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def stand_ins(cli):
    """The files that the pages suppose a reader to have."""
    shutil.copytree(ROOT / "configs", "configs")
    shutil.copy(CASES / "rdata/plain.RData", "tablets.RData")
    for name, source in {
        "train": "train",
        "test": "test",
        "batch": "test",
        "checked": "test",
    }.items():
        shutil.copy(CASES / f"csv/{source}.csv", f"{name}.csv")
    lab = spectra(30, 12, classes=0).rename(columns={"label": "assay"}).rename_axis("sample")
    lab = lab.assign(assay=200 + 10 * lab.assay).loc[np.arange(30).repeat(3)]
    lab.to_csv("lab.csv", sep=";", decimal=",")


def run_line(cli, line):
    """As a shell would, with a last `| head -n N` and `> file`."""
    command, _, file = line.partition(" > ")
    command, _, most = command.partition(" | head -n ")
    output = cli.ok(*shlex.split(command, comments=True)[1:])
    assert output
    if file:
        Path(file).write_text("".join(output.splitlines(True)[: int(most) if most else None]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(cli, stand_ins, page):
    for line in "".join(fenced(page, "sh")).splitlines():
        if line.startswith("python docs/"):
            runpy.run_path(str(ROOT / line.split()[1]), run_name="__main__")
        if line.startswith("nirclf") and "--scheduler" not in line:
            run_line(cli, line)
    for code in fenced(page, "python"):
        exec(code, {})
    for config in fenced(page, "toml"):
        Path("example.toml").write_text(config)
        assert cli.json("search", "--demo", "--folds", 2, "--config", "example.toml")["runs"]
    for link in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists(), link


def test_the_examples_in_help_run(cli, stand_ins):
    cli.ok(
        "evaluate", "train.csv", "--test", "test.csv", "--threshold", 0.01, "--save", "model.json"
    )
    for name in ("inspect", "select-lambda", "predict", "score", "explain"):
        assert cli.ok(*shlex.split(COMMANDS[name].example.partition(" > ")[0])[1:])


def test_the_readme_shows_real_output(cli):
    (shown,) = fenced(ROOT / "README.md", "text")
    assert set(shown.splitlines()) <= set(cli.ok("evaluate", "--demo").splitlines())


def test_the_reference_is_current():
    generate = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]
    assert (ROOT / "docs/commands.md").read_text("utf-8") == generate(), "run make docs"


def test_every_metric_is_documented():
    page = (ROOT / "docs/formats.md").read_text("utf-8")
    assert [name for name in CLASS_METRICS | NUMBER_METRICS if f"`{name}`" not in page] == []
