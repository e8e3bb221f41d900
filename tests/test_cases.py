"""Small synthetic files as people save them; cases.json has each one's outcome, from glmnet."""

import json

import pytest

from tests.conftest import CASES

EVERY_CASE = json.loads((CASES / "cases.json").read_text("utf-8"))


def meets(expected, done):
    if "either" in expected:
        return any(meets(option, done) for option in expected["either"])
    if "refuse" in expected:
        is_one_line = done.status == 2 and done.err.count("\n") == 1
        return is_one_line and all(word.lower() in done.err.lower() for word in expected["refuse"])
    if done.status:
        return False
    document = json.loads(done.out)
    data, run, warnings = (
        document["data"],
        document["runs"][0],
        " ".join(document["warnings"]).lower(),
    )
    seen = {
        "rows": data["train"]["rows"],
        "features": data["features"],
        "nonzero": run["model"]["nonzero"],
    }
    seen |= {cell: run["test"]["confusion"][cell] for cell in ("tp", "fp", "fn", "tn")}
    return seen.items() <= expected.items() and all(
        word.lower() in warnings for word in expected.get("warns", [])
    )


@pytest.mark.parametrize("case", EVERY_CASE, ids=lambda case: case["name"])
def test_case(cli, monkeypatch, case):
    monkeypatch.chdir(CASES)
    done = cli("evaluate", *case["args"], "--json")
    assert meets(case["expect"], done), (case["why"], done.err)
