"""Help, completion, and what differs between shells."""

import shlex
from pathlib import PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nirclf.cli.main import with_wildcards_expanded
from nirclf.options.commands import COMMANDS
from nirclf.options.invocation import shell_word
from nirclf.options.table import spelling
from nirclf.support.folders import below, shared_depth
from tests.conftest import BASE
from tests.test_docs import PAGES, fenced


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_the_common_options_first(cli, name):
    first, _, others = cli(name, "--help").out.partition("More: ")
    for option in COMMANDS[name].common.split():
        assert f"│ {spelling(option)} " in first
    assert "--debug" in others and "--debug" not in first


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("nirclf sel", ["select-lambda", "select-channels"]),
        ("nirclf search --pip", ["--pipelines"]),
    ],
)
def test_a_shell_is_told_what_may_follow(cli, monkeypatch, typed, offered):
    monkeypatch.setenv("_NIRCLF_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", typed)
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
    done = cli()
    assert (done.status, done.out.split()) == (0, offered)


@given(st.text(st.characters(exclude_categories=["C"])))
def test_a_recorded_word_is_read_back_by_a_posix_shell(word):
    assert shlex.split(shell_word(word, is_windows=False)) == [word]


def test_a_recorded_word_suits_cmd():
    words = [r"C:\lab\a.csv", r"C:\my lab\a.csv", "recall>=0.9", 'say "x"', ""]
    assert [shell_word(word, is_windows=True) for word in words] == [
        r"C:\lab\a.csv",
        r'"C:\my lab\a.csv"',
        '"recall>=0.9"',
        '"say ""x"""',
        '""',
    ]


def test_wildcards_are_expanded_where_the_shell_does_not(cli, tmp_path):
    for name in ("b[1].spc", "a[1].spc", "c"):
        (tmp_path / name).touch()
    words = ["*[1].spc", "*.dx", "?", "--missing", "*"]
    assert with_wildcards_expanded(words) == ["a[1].spc", "b[1].spc", "*.dx", "?", "--missing", "*"]


def test_no_example_needs_a_posix_shell():
    examples = [command.example for command in COMMANDS.values()]
    examples += [line for page in PAGES for line in "".join(fenced(page, "sh")).splitlines()]
    assert [line for line in examples if set(line) & set("'|#$\\")] == []


def test_a_screen_opens_with_its_answer(cli):
    assert cli.ok("evaluate", *BASE, "--folds", 3).splitlines()[1].startswith("Test error")
    gated = cli("evaluate", *BASE, "--lambda", 0.05, "--require", "accuracy>=0.999")
    assert gated.out.splitlines()[1].startswith("FAILED")
    assert "check" in cli.ok("inspect", *BASE).splitlines()[0]


def test_files_on_two_drives_are_told_apart():
    homes = [PureWindowsPath(name) for name in (r"C:\lab\wool", r"D:\lab\wool", r"C:\lab\silk")]
    assert below(homes[1], shared_depth(homes)).as_posix() == "D/lab/wool"
    assert below(homes[0], shared_depth(homes[::2])).as_posix() == "wool"
