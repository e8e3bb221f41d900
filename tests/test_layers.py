"""Data flows one way: a part of the package imports only from the levels before its own."""

import ast

from tests.conftest import ROOT

LEVELS = [
    "errors",
    "support",
    "data parallel learners",
    "prepare",
    "validate",
    "options",
    "read",
    "model",
    "explore select moving",
    "workflows",
    "report",
    "api",
    "cli estimators",
    "__init__ __main__",
]
LEVEL_OF = {part: level for level, parts in enumerate(LEVELS) for part in parts.split()}


def imported_parts(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom | ast.Import):
            for alias in node.names:
                package, part, *_ = f"{getattr(node, 'module', alias.name)}.{alias.name}".split(".")
                if package == "nirclf" and part != "__version__":
                    yield part


def test_imports_follow_the_levels():
    upward = [
        (file.name, part)
        for file in (ROOT / "nirclf").rglob("*.py")
        for own in [file.relative_to(ROOT / "nirclf").parts[0].removesuffix(".py")]
        for part in imported_parts(file)
        if part != own and LEVEL_OF[part] >= LEVEL_OF[own]
    ]
    assert upward == []
