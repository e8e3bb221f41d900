"""Mangled files and options end in a result or in one line, never in a fault."""

import os
import random
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nirclf.errors import InputError
from nirclf.options.commands import COMMANDS
from nirclf.options.resolve import resolve
from nirclf.options.table import OPTIONS
from tests.conftest import CASES, ROOT

ROUNDS = int(os.environ.get("NIRCLF_FUZZ", 300))
SCRAPS = [
    b"",
    b",",
    b";",
    b"\t",
    b" ",
    b'"',
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"NA",
    b"inf",
    b"1e999",
    b"-",
    b".",
    b"x",
    b"\n\n",
    b"1e99",
]


def mangle(content, rng):
    for _ in range(rng.choice([1, 1, 2, 6])):
        start = int(len(content) * rng.random() ** 3)
        stop = start + rng.choice([0, 1, 1, 5, 80, len(content)])
        filling = rng.choice([*SCRAPS, content[start:stop] * 2])
        content = content[:start] + filling + content[stop:]
    return content


def test_mangled_tables(cli):
    files = sorted(
        [
            *(CASES / "csv").iterdir(),
            *(CASES / "exports").iterdir(),
            *(CASES / "modelling").iterdir(),
            *(ROOT / "data").glob("*.csv"),
        ]
    )
    cli.ok("evaluate", CASES / "csv/train.csv", "--lambda", 0.05, "--save", "model.json")
    statuses = set()
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        Path("input").write_bytes(mangle(rng.choice(files).read_bytes(), rng))
        command = rng.choice(
            [
                ["inspect"],
                ["evaluate", "--lambda", 0.05],
                ["evaluate", "--folds", 2, "--impute", "median"],
                ["predict", "model.json"],
                ["score", "model.json"],
                ["inspect", CASES / "csv/spectra_with_id.csv", "--labels"],
            ]
        )
        done = cli(*command, "input")
        if done.status == 1:
            assert command[0] == "predict" and ",invalid," in done.out, (seed, done.err)
        elif done.status:
            assert (done.status, done.err.count("\n")) == (2, 1), (seed, done.err)
        statuses.add(done.status)
    assert statuses >= {0, 2}


WORDS = [
    "sg1",
    "range",
    "log",
    "recall",
    "cost",
    "1",
    "0",
    "-1",
    "1e999",
    "nan",
    ":",
    ",",
    '"',
    ">=",
    "=",
    "٣",
    "~",
    "\0",
    "\n",
    "9" * 30,
]


@settings(max_examples=ROUNDS, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([name for name, option in OPTIONS.items() if option.metavar]),
    st.text() | st.lists(st.sampled_from(WORDS), max_size=7).map("".join),
)
def test_option_values(name, value):
    try:
        command = next(key for key, one in COMMANDS.items() if name in one.accepted)
        assert name in resolve(command, {name: value}).invocation.chosen
    except InputError as error:
        assert "\n" not in str(error) or name == "config"
