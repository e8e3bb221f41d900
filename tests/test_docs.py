"""The documented commands run, and the docs say what the product does."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nirclf.options.commands import COMMANDS
from nirclf.validate.metrics import CLASS_METRICS, NUMBER_METRICS
from tests.conftest import CASES, ROOT
from tests.samples import materials, spectra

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
        "old": "test",
    }.items():
        shutil.copy(CASES / f"csv/{source}.csv", f"{name}.csv")
    moved = pd.read_csv("old.csv").rename_axis("id").rename(index="T{}x".format)
    moved.to_csv("old.csv")
    (moved.select_dtypes("number") + 0.001).to_csv("new.csv")
    library = materials("AB", 25).rename(columns={"label": "material"})
    library.to_csv("library.csv", index=False)
    library[:2].to_csv("delivery.csv", index=False)
    lab = spectra(30, 12, classes=0).rename(columns={"label": "assay"}).rename_axis("sample")
    lab = lab.assign(assay=200 + 10 * lab.assay).loc[np.arange(30).repeat(3)]
    lab.to_csv("lab.csv", sep=";", decimal=",")


def run_line(cli, line):
    """As a shell would, with a last `> file`. Returns what it printed."""
    command, _, file = line.partition(" > ")
    output = cli.ok(*shlex.split(command)[1:])
    assert output
    if file:
        Path(file).write_text(output)
    return output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_print_what_it_shows(cli, stand_ins, page):
    printed = ""
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if language == "python":
            exec(code, {})
        elif language == "text":
            assert set(code.splitlines()) <= set(printed.splitlines())
        elif language == "toml":
            Path("example.toml").write_text(code)
            assert cli.json("search", "--demo", "--folds", 2, "--config", "example.toml")["runs"]
        for line in code.splitlines() if language == "sh" else ():
            if line.startswith("python docs/"):
                runpy.run_path(str(ROOT / line.split()[1]), run_name="__main__")
            elif line.startswith("nirclf") and "--scheduler" not in line:
                printed = run_line(cli, line)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for link in re.findall(r"\]\(([^)]+)\)", page.read_text("utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ], link


def test_the_examples_in_help_run(cli, stand_ins):
    cli.ok(
        "evaluate", "train.csv", "--test", "test.csv", "--threshold", 0.01, "--save", "model.json"
    )
    for name in ("inspect", "select-lambda", "predict", "score", "explain"):
        assert cli.ok(*shlex.split(COMMANDS[name].example.partition(" > ")[0])[1:])


def test_the_reference_is_current():
    generate = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]
    assert (ROOT / "docs/commands.md").read_text("utf-8") == generate(), "run make docs"


def test_every_metric_is_documented():
    page = (ROOT / "docs/formats.md").read_text("utf-8")
    assert [name for name in CLASS_METRICS | NUMBER_METRICS if f"`{name}`" not in page] == []
