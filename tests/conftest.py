import gc
import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from nirclf.cli.main import run

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
BASE = [CASES / "csv/train.csv", "--test", CASES / "csv/test.csv"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _not_json(name):
    raise AssertionError(f"{name} is not strict JSON")


@dataclass
class Done:
    status: int
    out: str
    err: str


def without_row_names(run):
    """So that runs can be compared whose files differ in how they name or number their rows."""
    for name in ("wrong", "worst_residuals"):
        (run.get("test") or {}).pop(name, None)
    return run


class Cli:
    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *arguments):
        status = run([str(argument) for argument in arguments])
        return Done(status, *self.capsys.readouterr())

    def ok(self, *arguments):
        done = self(*arguments, "--debug")
        assert done.status == 0, done.err
        return done.out

    def json(self, *arguments):
        return json.loads(self.ok(*arguments, "--json"), parse_constant=_not_json)

    def run(self, *arguments):
        return without_row_names(self.json("evaluate", *arguments)["runs"][0])

    def refuses(self, *arguments):
        done = self(*arguments)
        assert (done.status, done.out) == (2, ""), done.err
        assert done.err.count("\n") == 1, done.err
        return done.err


@pytest.fixture(scope="session", autouse=True)
def _compiled():
    """Compile first, so that the notice lands in no test's stderr."""
    import nirclf

    nirclf.fit_path([[0.0], [1.0], [2.0]], [0, 1, 0], lambdas=[0.1])
    nirclf.evaluate(CASES / "csv/train.csv", max_features=1, folds=2)
    # The collector would walk everything that the imports made, again and again.
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return Cli(capsys)


@pytest.fixture
def write(tmp_path):
    def save(table, name="data.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("NIRCLF_REFERENCE_DIR")
    if not folder:
        pytest.skip("NIRCLF_REFERENCE_DIR does not name the folder of reference data")
    return Path(folder)
