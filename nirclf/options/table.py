"""The one table of options, gathered from their groups."""

from dataclasses import fields

from nirclf.options.data import DataOptions
from nirclf.options.declare import Option
from nirclf.options.fitting import ModelOptions, SearchOptions, ValidationOptions
from nirclf.options.output import OutputOptions, RunningOptions
from nirclf.support.phrases import flag

GROUPS: dict[str, type] = {
    "data": DataOptions,
    "model": ModelOptions,
    "validation": ValidationOptions,
    "search": SearchOptions,
    "output": OutputOptions,
    "running": RunningOptions,
}
OPTIONS: dict[str, Option] = {
    entry.name: entry.metadata["option"]
    for group in GROUPS.values()
    for entry in fields(group)
    if entry.metadata
}
ARGUMENTS = ("model", "data")  # given by position, in this order
MAY_BE_SEVERAL = ("data", "test", "reference")  # these take a list of files, too

# Ways of saying one thing. Two of them contradict each other, but a flag displaces its rivals
# from a config file.
RIVALS: list[list[tuple[str, ...]]] = [
    [("data",), ("demo",)],
    [("reference",), ("unpaired",)],
    [("pretreat",), ("pipelines",)],
    [("test",), ("test_fraction",)],
    [("relax",), ("max_features",)],
    [("lambda_",), ("c",), ("lambda_grid", "max_features", "rule", "stability")],
    [("splits", "val_fraction"), ("folds", "repeats"), ("splits_file",)],
]


def label(name: str) -> str:
    """What messages call an option."""
    return name.upper() if name in ARGUMENTS else flag(name)


def config_key(name: str) -> str:
    """An option's key in a config file and in a result's settings."""
    return flag(name).removeprefix("--").lower()


def spelling(name: str) -> str:
    """The flag that --help shows."""
    return f"--no-{config_key(name)}" if OPTIONS[name].usual is True else flag(name)


def shown_default(name: str) -> str:
    """The default as --help and the docs give it; empty if there is none to show."""
    usual = OPTIONS[name].usual
    if usual is None or usual == () or isinstance(usual, bool):
        return ""
    return str(usual).removesuffix(".0")
