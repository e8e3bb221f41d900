import numpy as np
import pandas as pd
import pytest

from tests.samples import problem, spectra


def problems(cli, *arguments):
    checks = cli.json("inspect", *arguments)["checks"]
    assert all(check["advice"] for check in checks if check["is_problem"])
    return {check["check"]: check["result"] for check in checks if check["is_problem"]}


def triplicates(samples=40, noise=0.05, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((samples, 60)).repeat(3, axis=0)
    table = pd.DataFrame(x + noise * rng.standard_normal(x.shape)).add_prefix("V")
    return table.assign(label=rng.permutation(["a", "b"] * (samples // 2)).repeat(3))


def test_clean_data_draws_no_warning(cli, write):
    assert problems(cli, "--demo") == {}
    for seed in range(10):
        table = spectra(120, seed=seed)
        assert problems(cli, write(table[:80]), "--test", write(table[80:], "test.csv")) == {}


def test_each_fault_is_found_and_named(cli, write):
    table = spectra(120)
    table = table.assign(flat=0.7, twin=table["1110"], leak=1.0 * (table.label == "High"))
    table.loc[17, "1140"] += 3
    options = ["--target", "label", "--covariates", "flat,twin,leak"]
    found = problems(cli, write(table[:80]), "--test", write(table[78:], "test.csv"), *options)
    expected = {
        "Constant columns": "'flat'",
        "Duplicate columns": "'twin'",
        "Label given away": "'leak'",
        "Outlying rows": "'18'",
        "Test rows in training": "2 rows",
    }
    assert found.keys() == expected.keys()
    assert all(word in found[check] for check, word in expected.items())


def test_rare_and_imbalanced_classes(cli, write):
    table = spectra(100).assign(label=["odd"] * 5 + ["usual"] * 95)
    assert problems(cli, write(table)).keys() == {"Rare classes", "Class balance"}


def test_the_second_instrument_has_drifted(cli):
    assert (
        "100%"
        in problems(cli, "demo:train", "--test", "demo:instrument2", "--drop", "assay")[
            "Test drift"
        ]
    )


def test_vif_and_few_rows_matter_only_without_a_penalty(cli, write):
    x, y = problem(60, 4, correlation=0.98)
    file = write(pd.DataFrame(x, columns=list("abcd")).assign(label=y))
    vif = cli.json("inspect", file)["collinearity"]["vif"]
    assert list(vif.values()) == pytest.approx(np.linalg.inv(np.corrcoef(x.T)).diagonal())
    assert not cli.json("evaluate", file, "--lambda", 0.1)["warnings"]
    warnings = " ".join(cli.json("evaluate", file, "--penalty", "none")["warnings"])
    assert "VIF" in warnings
    assert "for each feature" in warnings


@pytest.mark.parametrize("noise", [0, 0.05, 0.3])
@pytest.mark.parametrize("grouped", [False, True])
def test_noise_in_triplicate_stays_at_chance(cli, write, noise, grouped):
    areas = []
    for seed in range(6):
        table = triplicates(80, noise, seed)
        if grouped:
            table["lot"] = np.arange(240) // 3
        options = [
            "--penalty",
            "l2",
            "--measure",
            "auc",
            "--splits",
            8,
            *["--group", "lot"] * grouped,
        ]
        document = cli.json("evaluate", write(table), *options)
        run = document["runs"][0]
        areas.append([run["selection"]["curve"][-1]["validation"], run["test"]["metrics"]["auc"]])
        assert any("--group" in warning for warning in document["warnings"]) != grouped
    assert np.mean(areas, axis=0) == pytest.approx([0.5, 0.5], abs=0.12)


def test_a_splits_file_is_never_overridden(cli, write, tmp_path):
    np.savetxt(tmp_path / "folds.csv", np.arange(1, 121).reshape(40, 3).T, "%d", ",")
    document = cli.json(
        "select-lambda", write(triplicates()), "--splits-file", "folds.csv", "--penalty", "l2"
    )
    assert min(point["validation"] for point in document["runs"][0]["selection"]["curve"]) < 0.1
    assert "as given" in document["warnings"][0]


def test_a_repeated_id_keeps_its_rows_together(cli, write):
    table = spectra(90).assign(sample_id=[f"S{row // 3}" for row in range(90)])
    document = cli.json("evaluate", write(table), "--lambda", 0.1)
    assert "'sample_id'" in document["warnings"][0]
    assert document["data"]["test"]["rows"] % 3 == 0


@pytest.mark.parametrize("channels", [3, 40])
def test_a_sample_column_under_any_heading_is_no_feature(cli, write, channels):
    table = spectra(120, channels).assign(Bezeichnung=[f"T{row // 3}" for row in range(120)])
    table["label"] = table.label[::3].repeat(3).to_numpy()
    document = cli.json("evaluate", write(table), "--target", "label", "--lambda", 0.01)
    assert document["data"]["left_out"] == {"Bezeichnung": "ID"}
    assert "repeats of one 'Bezeichnung'" in document["warnings"][0]
