"""Options, config files, messages and what --out writes."""

import json
import os
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nirclf.options.commands import COMMANDS
from nirclf.options.table import OPTIONS
from tests.conftest import BASE, CASES, ROOT, without_row_names
from tests.samples import spectra

HOSTILE = ["[bold]a[/red]", "<script>alert(1)</script>", "$x^$", "=1+1", "_\x1b[31m:smile:"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--test missing.csv", "Cannot read missing.csv"),
        ("--target grad", "Did you mean 'grade'"),
        ("--drop 2000:2100", "no channel lies"),
        ("--lambda -1", "at least 0"),
        ("--lambda 0,05", "decimal point"),
        ("--lambda-grid 1:2", "LO:HI:N"),
        ("--penalty l3", "one of l1"),
        ("--jobs 0", "whole number"),
        ("--lamda 1", "--lambda"),
        ("--folds 61", "there are 60"),
        ("--require recall", "in double quotes"),
        ("--pretreat sg1:4", "odd window"),
        ("--demo", "DATA and --demo"),
        ("--lambda 1 --C 1", "contradict"),
        ("--lambda 1 --max-features 3", "contradict"),
        ("--folds 5 --splits 5", "contradict"),
        ("--family gaussian --threshold 0.5", "--threshold is for classes"),
        ("--family multinomial", "three classes"),
        ("--measure mse", "--family gaussian"),
        ("--l1-ratio 0.3", "--penalty enet"),
        ("--solver gd", "L1"),
        ("--penalty l1,l2 --lambda 1 --save m.json", "one --penalty"),
    ],
)
def test_bad_usage_is_one_clear_line(cli, options, words):
    assert words in cli.refuses("evaluate", *BASE, *options.split())


@pytest.mark.parametrize(
    ("line", "words"), [("0,1", "'0' is not a row"), ("1,61", "'61'"), ("2,2", "twice")]
)
def test_a_splits_file_counts_from_one(cli, line, words):
    Path("splits.csv").write_text(f"1,2,3\n{line}\n")
    assert words in cli.refuses("evaluate", *BASE, "--splits-file", "splits.csv")


def test_flags_win_over_a_config_whose_paths_are_relative_to_it(cli):
    Path("lab").mkdir()
    shutil.copy(BASE[0], "lab")
    Path("lab/run.toml").write_text(
        'data = "train.csv"\ntop = 5\nsplits = 4\nno_stratify = true\n[model]\npenalty = ["ridge"]'
    )
    document = cli.json("evaluate", "--config", "lab/run.toml")
    assert (document["runs"][0]["penalty"], document["settings"]["stratify"]) == ("l2", False)
    assert cli.json(*document["command"].split()[1:]) == document
    run = cli.run("--config", "lab/run.toml", "--penalty", "l1", "--folds", 3)
    assert (run["penalty"], run["selection"]["splits"]) == ("l1", "3 folds")
    Path("lab/run.toml").write_text("fold = 3")
    assert "unknown key, 'fold'. Did you mean 'folds'?" in cli.refuses(
        "evaluate", "--config", "lab/run.toml"
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_fits(cli, command):
    text = cli(command, "-h").out
    assert f"Example: nirclf {command}" in text
    assert "…" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_every_option_belongs_to_a_command():
    assert {name for command in COMMANDS.values() for name in command.accepted} == set(OPTIONS)


def test_the_studys_steps(cli):
    study = [*BASE, "--config", ROOT / "configs/study.toml"]
    assert "12 channels, 1100 to 1122 nm" in cli.ok("inspect", *study, "--out", "out")
    maps = cli.json("tsne", *study, "--out", "out")["embeddings"]
    assert (np.shape(maps["all"]), np.shape(maps["train"])) == ((80, 2), (60, 2))
    assert maps == cli.json("tsne", *study, "--jobs", 1)["embeddings"]
    assert "x High" in cli.ok("tsne", *study)
    assert {path.stem for path in Path("out").glob("*.png")} == {
        "spectra",
        "pca",
        "tsne-all",
        "tsne-train",
    }
    screen = cli.ok("select-lambda", *study, "--penalty", "l1")
    assert "chosen: min" in screen
    assert len(screen.splitlines()) <= 48
    assert "McNemar" in cli.ok("evaluate", *study)


@pytest.mark.parametrize(
    ("classes", "options", "pictures"),
    [
        (
            2,
            "--stability",
            "curve paths coefficients stability confusion roc precision-recall threshold "
            "calibration distance spectra",
        ),
        (
            3,
            "--multiclass ovo --pretreat bin:2",
            "curve paths coefficients confusion roc precision-recall calibration distance spectra",
        ),
        (
            0,
            "--family gaussian --penalty l2 --solver gd --pretreat pca:3",
            "curve paths coefficients loss predicted residuals distance spectra",
        ),
        (
            2,
            "--lambda 9",
            "coefficients confusion roc precision-recall threshold calibration distance spectra",
        ),
    ],
)
def test_out_holds_the_result_the_model_and_the_pictures(cli, write, classes, options, pictures):
    document = cli.json(
        "evaluate", write(spectra(classes=classes)), "--folds", 3, *options.split(), "--out", "out"
    )
    assert json.loads(Path("out/result.json").read_text()) == document
    assert {path.stem for path in Path("out").glob("*.png")} == set(pictures.split())
    assert Path("out/report.html").read_text().count("<img") == len(pictures.split())
    assert len(cli.json("predict", "out/model.json", "data.csv")["rows"]) == 60


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def hostile(cli, write):
    table = spectra(90, 5, classes=5).set_axis([*HOSTILE, "label"], axis=1)
    table["label"] = table.label.map(dict(zip("ABCDE", HOSTILE, strict=True)))
    write(table.assign(sample=["@SUM(A1)", "-5", *(f"+s{row}" for row in range(88))]))
    return cli.ok("search", "data.csv", "--folds", 3, "--top", 1, "--penalty", "l2", "--out", "out")


def test_users_text_stays_text(cli, hostile):
    assert "\x1b" not in hostile
    assert all(text in hostile for text in (*HOSTILE[:4], ":smile:"))
    page = Page(Path("out/report.html").read_text())
    assert "script" not in page.tags
    assert all(text in page.text for text in HOSTILE[:4])
    Path("out/predicted.csv").write_text(cli.ok("predict", "out/model.json", "data.csv"))
    for file in Path("out").glob("*.csv"):
        cells = pd.read_csv(file, header=None, dtype=str).stack().dropna()
        suspect = cells[cells.str.match(r"[-=+@]")]
        assert pd.to_numeric(suspect, errors="coerce").notna().all(), file
    assert pd.read_csv("out/predicted.csv").id[:3].tolist() == ["'@SUM(A1)", "-5", "'+s0"]
    assert (pd.read_csv("out/coefficients.csv").coefficient < 0).any()


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_report_in_a_browser(hostile, tmp_path):
    report = Path("out/report.html").read_text()
    assert all(source.startswith("data:") for source in Page(report).sources)
    # The page forbids scripts, so a parent page does the measuring.
    probe = """<iframe src="out/report.html" width=900 onload="
      const page = this.contentDocument, images = [...page.images];
      document.body.textContent = JSON.stringify({
        drawn: images.filter(image => image.naturalWidth > 0).length, scripts: page.scripts.length,
        overflows: page.documentElement.scrollWidth > 900,
        sections: [...page.querySelectorAll('h2')].map(heading => heading.innerText)})"></iframe>"""
    Path("probe.html").write_text(probe)
    flags = (
        "--headless --disable-gpu --disable-background-networking --no-first-run "
        "--allow-file-access-from-files --dump-dom"
    )
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        "chromium",
        *flags.split(),
        *as_root,
        f"--user-data-dir={tmp_path}/profile",
        (tmp_path / "probe.html").as_uri(),
    ]
    seen = json.loads(
        Page(
            subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
        ).text
    )
    assert (seen["drawn"], seen["scripts"], seen["overflows"]) == (report.count("<img"), 0, False)
    assert {"Verdict", "Data", "Warnings", "Method", "Figures", "Evidence", "Audit record"} <= set(
        seen["sections"]
    )


def test_score_takes_labels_under_another_name_or_in_a_second_file(cli):
    expected = cli.run(*BASE, "--lambda", 0.05, "--save", "m.json")["test"]
    table = pd.read_csv(CASES / "csv/test.csv").rename(columns={"grade": "truth"})
    table.to_csv("rows.csv", index=False)
    table.truth.to_csv("labels.csv", index=False)
    assert "no column 'grade'" in cli.refuses("score", "m.json", "rows.csv")
    for options in (["--target", "truth"], ["--labels", "labels.csv"]):
        (scored,) = cli.json("score", "m.json", "rows.csv", *options)["runs"]
        assert without_row_names(scored)["test"] == expected
