"""Time each command and costly option, as a process, against the bare library calls."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.harness import (
    NIRCLF,
    peak_megabytes,
    print_heading,
    print_row,
    rscript,
    run,
    seconds,
)
from nirclf.options.data import DataOptions
from nirclf.options.specification import Specification
from nirclf.read.load import load
from nirclf.workflows.study import study_to_fit
from nirclf.workflows.vetting import vet
from tests.samples import problem, spectra

RIDGE = "evaluate --penalty l2 --lambda-grid 0.001:1:20:log --folds 10"
JOBS = {
    "inspect": "inspect",
    "tsne": "tsne",
    "select-lambda": RIDGE.replace("evaluate", "select-lambda"),
    "evaluate": RIDGE,
    "out": f"{RIDGE} --out {{folder}}/out",
    "group": f"{RIDGE} --group lot",
    "smote": f"{RIDGE} --balance smote",
    "stability": f"{RIDGE.replace('l2', 'l1')} --stability",
    "threshold": f"{RIDGE} --threshold f1",
    "auc": f"{RIDGE} --measure auc",
    "ovo": f"{RIDGE} --multiclass ovo",
    "nested": "search --pipelines none --penalty l2 --standardize --nested 3",
}
BARE_TYPER = """
import typer
app = typer.Typer()
@app.command()
def one(name: str = "x") -> None: "One."
@app.command()
def two(name: str = "x") -> None: "Two."
app()
"""
R_TABLE = """\
suppressMessages(library(glmnet)); files <- commandArgs(TRUE)
train <- read.csv(files[1], stringsAsFactors = TRUE)
test <- read.csv(files[2], stringsAsFactors = TRUE)
design <- function(table) model.matrix(reformulate(".", files[3]), table)[, -1]
fit <- cv.glmnet(design(train), train[[files[3]]])
print(sqrt(mean((predict(fit, design(test), s = "lambda.min") - test[[files[3]]])^2)))
"""


def race(name: str, ours: list[object], theirs: list[object]) -> None:
    mine, other = (seconds(partial(run, command)) for command in ([*NIRCLF, *ours], theirs))
    print_row(name, f"{mine:.2f}", f"{other:.2f}", f"{mine / other:.2f}")


def reading(file: Path) -> list[object]:
    return [sys.executable, "-c", f"import pandas; pandas.read_csv({str(file)!r})"]


def fitting(folder: Path, rows: int, channels: int) -> None:
    table = spectra(rows * 5 // 4, channels, classes=0)
    amount, files = table.pop("label"), [folder / "train.csv", folder / "test.csv"]
    extra = {
        "label": amount > amount.quantile(0.75),
        "kind": pd.qcut(amount, 4, labels=list("ABCD")),
        "lot": table.index // 3,
    }
    table = table.join(pd.DataFrame(extra))
    for part, file in zip((table[:rows], table[rows:]), files, strict=True):
        part.to_csv(file, index=False)
    for job, command in JOBS.items():
        target, other = ("kind", "label") if job == "ovo" else ("label", "kind")
        roles = [files[0], "--test", files[1], "--target", target, "--drop", f"{other},lot"]
        bare = [sys.executable, Path(__file__).with_name("bare.py"), job, *files]
        race(
            f"{job}, {rows:,} x {channels}", [*command.format(folder=folder).split(), *roles], bare
        )


def predicting(folder: Path) -> None:
    model, file, table = folder / "model.json", folder / "rows.csv", spectra(100_000, 200)
    table[:400].to_csv(file, index=False)
    run([*NIRCLF, "evaluate", file, "--lambda", 0.01, "--save", model])
    for rows in (1, 100_000):
        table[:rows].to_csv(file, index=False)
        for command in (["predict"], ["score"], ["explain", "--row", 1]):
            race(
                f"{command[0]}, {rows:,} x 200 (against reading)",
                [*command, model, file],
                reading(file),
            )


def in_process(folder: Path) -> None:
    file = folder / "wide.csv"
    spectra(2000, 5000).to_csv(file, index=False)
    mine, other = (
        seconds(partial(load, DataOptions(data=file))),
        seconds(partial(pd.read_csv, file)),
    )
    print_row(
        "reading 2,000 x 5,000, in process", f"{mine:.2f}", f"{other:.2f}", f"{mine / other:.2f}"
    )
    spec = Specification.of("evaluate", demo=True)
    checked = seconds(lambda: vet(study_to_fit(spec), spec))
    print_row(
        "the demo's data checks, in process",
        f"{checked - seconds(partial(load, spec.data)):.3f}",
        "",
        "",
    )


def memory(folder: Path) -> None:
    print_heading("Peak memory", "MB", "300 MB + 3 x matrix")
    for rows, columns, options in (
        (200, 20_000, "--splits 1000"),
        (200, 20_000, "--penalty l2"),
        (500_000, 50, ""),
        (200, 100_000, "--folds 10"),
    ):
        x, y = problem(rows, columns)
        pd.DataFrame(x.round(4)).add_prefix("V").assign(y=y).to_csv(folder / "big.csv", index=False)
        command = [*NIRCLF, "evaluate", folder / "big.csv", "--target", "y", *options.split()]
        print_row(
            f"evaluate {rows:,} x {columns:,} {options}",
            f"{peak_megabytes(command):.0f}",
            f"{300 + 3 * x.nbytes / 2**20:.0f}",
        )
    predict = [*NIRCLF, "predict", folder / "model.json", folder / "rows.csv"]
    print_row("predict 100,000 x 200", f"{peak_megabytes(predict):.0f}", "")


def main(options: argparse.Namespace) -> None:
    print_heading("Job", "nirclf, s", "Bare, s", "Time against bare")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        race("--help", ["--help"], [sys.executable, "-c", BARE_TYPER, "--help"])
        if options.regression:
            train, test, target = options.regression
            ours = ["evaluate", train, "--test", test, "--target", target, "--family", "gaussian"]
            race(
                "regression (against cv.glmnet)",
                ours,
                [rscript(), "-e", R_TABLE, train, test, target],
            )
        in_process(folder)
        predicting(folder)
        for rows, channels in () if options.quick else ((200, 100), (4000, 300)):
            fitting(folder, rows, channels)
        memory(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--regression",
        nargs=3,
        metavar=("TRAIN", "TEST", "TARGET"),
        help="race R on this table too",
    )
    parser.add_argument("--quick", action="store_true", help="leave out the fitting commands")
    main(parser.parse_args())
