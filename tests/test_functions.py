"""Each command is a function, with the same result."""

import ast
import inspect
import json
import pickle
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import nirclf
from nirclf.options.commands import COMMANDS
from tests.conftest import CASES, ROOT
from tests.samples import spectra

pytestmark = pytest.mark.filterwarnings("ignore::nirclf.NirclfWarning")
TRAIN, TEST = CASES / "csv/train.csv", CASES / "csv/test.csv"
CALLS = {
    "inspect": ([TRAIN], {"test": TEST}),
    "tsne": ([TRAIN], {"perplexity": 5}),
    "select-lambda": ([TRAIN], {"folds": 3, "rule": "1se"}),
    "select-channels": ([TRAIN], {"folds": 3, "bandwidth": 4}),
    "evaluate": ([TRAIN], {"test": TEST, "penalty": "l1,l2", "pretreat": "snv", "splits": 5}),
    "search": ([TRAIN], {"folds": 3, "top": 2}),
    "predict": (["model.json", TEST], {"bands": "0.2,0.6"}),
    "score": (["model.json", TEST], {"require": "accuracy>0.5"}),
    "explain": (["model.json", TEST], {"row": 2}),
    "transfer": (["model.json", TEST], {"target": "grade"}),
    "convert": ([TRAIN], {}),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_function_gives_its_commands_document_screen_and_files(cli, command, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")  # the report is dated
    nirclf.evaluate(TRAIN, lambda_=0.05, test_fraction=0).model.save("model.json")
    arguments, options = CALLS[command]
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    result = getattr(nirclf, command.replace("-", "_"))(*arguments, **options)
    assert result.to_dict() == cli.json(command, *arguments, *flags)

    screen = cli.ok(command, *arguments, *flags, "--out", "typed")
    assert command in ("predict", "convert") or str(result) == screen
    typed = {file.name for file in Path("typed").iterdir()}
    written = result.write("called")
    assert {file.name for file in written} == typed - {"manifest.json"}
    for file in written:
        assert file.read_bytes() == Path("typed", file.name).read_bytes(), file.name
    assert all(len(table) for table in result.tables.values())
    assert result._repr_html_().startswith("<iframe")


def test_tables_are_the_files_and_several_runs_are_stacked(tmp_path):
    result = nirclf.evaluate(TRAIN, test=TEST, penalty=["l1", "l2"], folds=3, out=tmp_path)
    confusion = result.tables["confusion"]
    assert list(confusion.penalty) == ["l1", "l1", "l2", "l2"]
    own = confusion[confusion.penalty == "l2"].drop(columns="penalty").reset_index(drop=True)
    pd.testing.assert_frame_equal(
        own, pd.read_csv(tmp_path / "confusion-l2.csv"), check_dtype=False
    )


@pytest.mark.parametrize("as_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_gives_its_files_result(write, as_frame):
    table = spectra(60, 8).assign(site=["north", "south", "east"] * 20)
    from_file = nirclf.evaluate(write(table), target="label", folds=3)
    result = nirclf.evaluate(as_frame(table.to_dict("list")), target="label", folds=3)
    assert result.to_dict()["runs"] == from_file.to_dict()["runs"]
    reordered = as_frame(table.iloc[:, ::-1].to_dict("list"))
    expected = nirclf.predict(from_file.model, write(table)).tables["predictions"]
    pd.testing.assert_frame_equal(result.model.predict_table(reordered), expected)


def test_a_model_is_the_same_whether_or_not_it_is_saved(cli):
    nirclf.evaluate(TRAIN, lambda_=0.05).model.save("later.json")
    cli.ok("evaluate", TRAIN, "--lambda", 0.05, "--save", "asked.json")
    assert json.loads(Path("later.json").read_text()) == json.loads(Path("asked.json").read_text())


def test_a_result_can_be_pickled():
    result = nirclf.search(TRAIN, folds=3)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_warnings_point_at_the_caller_and_a_failed_gate_is_no_exception():
    with pytest.warns(nirclf.NirclfWarning, match="replicates") as caught:
        result = nirclf.evaluate(CASES / "modelling/replicates.csv", C=1, require="error<0")
    assert caught[0].filename == __file__
    assert not result.passed
    assert "error<0" in result.failures[0]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"penalti": "l1"}, "Did you mean 'penalty'"),
        ({"top": 3}, "no option 'top'"),
        ({"folds": 1}, "whole number"),
        ({"lambda_": 0.1, "C": 1}, "contradict"),
        ({"stratify": "no"}, "true or false"),
        ({"test": object()}, "test"),
    ],
)
def test_bad_input_is_a_value_error(options, reason):
    with pytest.raises(ValueError, match=reason) as caught:
        nirclf.evaluate(TRAIN, **options)
    assert caught.type is nirclf.InputError


def test_a_signature_shows_the_options():
    assert {"lambda_", "C", "pretreat"} <= set(inspect.signature(nirclf.evaluate).parameters)
    assert "glmnet's scale" in nirclf.evaluate.__doc__


def test_everything_public_has_a_docstring():
    def public(nodes):
        for node in nodes:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
                yield node
                if isinstance(node, ast.ClassDef):
                    yield from public(node.body)

    bare = [
        f"{file.name}: {node.name}"
        for file in (ROOT / "nirclf").rglob("*.py")
        for node in public(ast.parse(file.read_text("utf-8")).body)
        if not ast.get_docstring(node)
    ]
    assert bare == []
