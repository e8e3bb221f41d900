"""What a lab acts on: verdicts by sample, claimed identities, bad scans, challenges and rivals."""

import io

import numpy as np
import pandas as pd
import pytest

from tests.samples import materials, spectra

QUICK = ["--penalty", "lda", "--lambda", 0.1, "--test-fraction", 0]
AMOUNT = ["--target", "label", "--family", "gaussian", "--penalty", "l2", "--lambda", 0.001]


@pytest.fixture
def library(cli, write):
    table = write(materials("AB", 60, scans=2), "library.csv")
    cli.ok("evaluate", table, "--group", "lot", *QUICK, "--pretreat", "snv", "--save", "m.json")
    return "m.json"


def table_of(done):
    return pd.read_csv(io.StringIO(done.out))


def test_a_sample_gets_one_verdict_wherever_its_scans_stand(cli, write, library):
    batch = materials("AB", 3, scans=3, seed=1).sample(frac=1, random_state=0)
    scans = table_of(cli("predict", library, write(batch)))
    samples = table_of(cli("predict", library, write(batch), "--per-sample")).set_index("id")
    assert list(samples.index) == list(batch.lot.unique())
    assert set(samples.scans) == {3} and set(samples.agreement) == {1}
    means = scans.probability.groupby(batch.lot.to_numpy()).mean()
    assert samples.probability.to_dict() == pytest.approx(means.to_dict())


def test_a_claim_passes_only_if_it_is_ok_and_true(cli, write, library):
    good = materials("AB", 2, scans=2, seed=2)
    passed = cli("predict", library, write(good), "--expect", "label")
    assert passed.status == 0 and "a good sample fails this check about 1%" in passed.err
    batch = pd.concat([good, materials("C", 1, scans=2)]).assign(label="A")
    failed = cli("predict", library, write(batch), "--expect", "A")
    assert failed.status == 1 and list(table_of(failed).passed) == [True, True] + [False] * 3
    assert "'lot-B0' looks like 'B', not 'A'" in failed.err and "'lot-C0' is unknown" in failed.err
    assert "neither a column" in cli.refuses("predict", library, write(batch), "--expect", "Z")


@pytest.mark.parametrize(
    ("stranger", "statuses"), [("B", {"unsure", "unknown"}), ("C", {"unknown"})]
)
def test_a_mean_does_not_hide_one_scan_of_something_else(cli, write, library, stranger, statuses):
    lot = materials("A", 1, scans=9, seed=2)
    assert cli("predict", library, write(lot), "--expect", "A").status == 0
    mixed = pd.concat([lot, materials(stranger, 1, seed=2)]).assign(lot="one")
    done = cli("predict", library, write(mixed), "--expect", "A")
    assert done.status == 1 and set(table_of(done).status) <= statuses


def test_a_lot_with_an_invalid_scan_does_not_pass(cli, write, library):
    lot = materials("A", 1, scans=3, seed=2)
    lot.iloc[0, 5] = np.nan
    done = cli("predict", library, write(lot), "--expect", "A")
    assert list(table_of(done).passed) == [False] and "has an invalid scan" in done.err


def test_a_row_that_is_mostly_filled_in_is_unchecked(cli, write):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=list("pqrs"))
    table = table.assign(label=np.where(table.p > 0, "A", "B"))
    test = table[40:].copy()
    test.iloc[0, 1:4] = np.nan
    files = [write(table[:40], "train.csv"), "--test", write(test, "test.csv")]
    cli.ok("evaluate", *files, "--lambda", 0.1, "--out", "out")
    statuses = pd.read_csv("out/test-predictions.csv").status
    assert list(statuses == "unchecked") == [True] + [False] * 19


@pytest.mark.parametrize("cells", ["ERR", np.inf, "flat"])
def test_one_bad_scan_does_not_sink_a_batch(cli, write, library, cells):
    batch = materials("AB", 2, scans=2, seed=1)
    clean = table_of(cli("predict", library, write(batch)))
    batch = batch.astype(object)
    if cells == "flat":
        batch.iloc[2, 2:] = 0.5
    else:
        batch.iloc[2, 9] = cells
    done = cli("predict", library, write(batch))
    rows = table_of(done)
    assert done.status == 1 and "1 of 8 rows could not be judged" in done.err
    assert rows.status[2] == "invalid" and rows.loc[2, ["prediction", "distance"]].isna().all()
    assert list(rows.probability.drop(2)) == pytest.approx(list(clean.probability.drop(2)))
    by_sample = cli("predict", library, write(batch), "--per-sample")
    assert by_sample.status == 1 and list(table_of(by_sample).scans) == [2, 1, 2, 2]


def test_a_fault_of_the_whole_file_gives_no_output(cli, write, library):
    batch = materials("AB", 4)
    assert "'1110'" in cli.refuses("predict", library, write(batch.drop(columns="1110")))
    assert "ERR" in cli.refuses("predict", library, write(batch.assign(**{"1110": "ERR"})))


def test_only_more_flags_than_chance_draw_a_warning(cli, write, library):
    usual = materials("AB", 50, seed=1)
    assert cli("predict", library, write(usual)).err == ""
    mixed = pd.concat([usual, materials("C", 30)])
    assert "chance explains about 5%" in cli("predict", library, write(mixed)).err


def test_a_challenge_is_scored_by_material_and_can_be_gated(cli, write, library):
    file = write(materials("ABCD", 5, scans=2, seed=1))
    document = cli.json(
        "score", library, file, "--unknown", "C,D", "--require", "unknown_refused>=1"
    )
    test = document["runs"][0]["test"]
    assert test["unknown"] == [{"material": one, "rows": 10, "refused": 10} for one in "CD"]
    assert np.sum(test["confusion"]["matrix"]) == 20 and test["metrics"]["unknown_auc"] == 1
    assert np.sum(test["samples"]["confusion"]["matrix"]) == 10
    alone = ["score", library, write(materials("C", 5)), "--unknown", "C", "--out", "out"]
    assert cli(*alone, "--require", "unknown_refused>=1").status == 0
    assert cli(*alone, "--require", "accuracy>=0").status == 1
    unchallenged = ["score", library, write(materials("AB", 5, seed=1))]
    assert cli(*unchallenged, "--require", "unknown_refused>=0").status == 1


def test_one_class_learns_genuine_material_alone(cli, write):
    options = ["--family", "one-class", "--positive", "A", "--test-fraction", 0]
    cli.ok("evaluate", write(materials("A", 40)), *options, "--save", "alone.json", "--out", "out")
    mixed = pd.concat([materials("A", 40), materials("B", 10)])
    cli.ok("evaluate", write(mixed), *options, "--save", "mixed.json")
    new = write(materials("AC", 30, seed=1))
    rows = table_of(cli("predict", "alone.json", new))
    pd.testing.assert_frame_equal(rows, table_of(cli("predict", "mixed.json", new)))
    assert set(rows.prediction[30:]) == {"not A"} and (rows.status[:30] == "ok").mean() > 0.8
    metrics = cli.json("score", "alone.json", new)["runs"][0]["test"]["metrics"]
    assert metrics["accepted"] == pytest.approx((rows.status[:30] == "ok").mean())
    assert metrics["unknown_refused"] == 1
    assert "One-class" in cli.ok("explain", "alone.json", new, "--row", 1)


def test_the_scorecard_names_the_samples_that_it_got_wrong(cli, write, library):
    batch = materials("AB", 4, scans=3, seed=1)
    batch.loc[batch.lot == "lot-A2", "label"] = "B"
    test = cli.json("score", library, write(batch))["runs"][0]["test"]
    assert test["samples"]["wrong"] == ["lot-A2"] and test["samples"]["metrics"]["error"] == 1 / 8
    assert "Wrong samples: 'lot-A2'." in cli.ok("score", library, write(batch))


def test_an_amount_gets_rmsecv_repeatability_and_its_worst_residuals(cli, write):
    table = spectra(90, classes=0).assign(lot=[f"lot-{k}" for k in range(90)])
    scans = table.loc[table.index.repeat(2)].reset_index(drop=True)
    scans.iloc[:, :40] += np.random.default_rng(0).normal(0, 0.001, (180, 40))
    scans.loc[scans.lot == "lot-80", "label"] += 3
    files = [write(scans[:120], "train.csv"), "--test", write(scans[120:], "test.csv")]
    (run,) = cli.json("evaluate", *files, *AMOUNT, "--group", "lot", "--out", "out")["runs"]
    assert run["test"]["worst_residuals"][0]["id"] == "lot-80"
    rows = pd.read_csv("out/test-predictions.csv")
    pooled = rows.prediction.groupby(rows.index // 2).var().mean() ** 0.5
    assert run["test"]["metrics"]["repeatability"] == pytest.approx(pooled)
    held_out = pd.read_csv("out/held-out-predictions.csv")
    assert list(held_out.truth) == pytest.approx(list(scans.label[:120]))
    assert run["held_out"]["rmsecv"] == pytest.approx((held_out.residual**2).mean() ** 0.5)


def test_each_batch_is_predicted_by_a_model_that_never_saw_it(cli, write):
    table = spectra(80, classes=0).assign(batch=np.repeat(list("pqrs"), 20))
    table.loc[table.batch == "r", "label"] += 1
    options = [*AMOUNT, "--group", "batch", "--test-fraction", 0]
    assert "by 'batch': 'r' " in cli.ok("evaluate", write(table), *options, "--out", "out")
    batches = pd.read_csv("out/held-out-groups.csv").set_index("group")
    cli.ok("evaluate", write(table[table.batch != "r"]), *options, "--save", "others.json")
    scored = cli.json("score", "others.json", write(table[table.batch == "r"]))
    metrics = scored["runs"][0]["test"]["metrics"]
    assert batches.loc["r"].to_dict() == pytest.approx(
        {"rows": 20, "rmse": metrics["rmse"], "bias": metrics["bias"]}
    )


def test_no_worse_fails_only_a_clearly_worse_model(cli, write):
    table = spectra(260)
    train, new = write(table[:100], "train.csv"), write(table[100:], "new.csv")
    cli.ok("evaluate", train, *QUICK, "--save", "good.json")
    cli.ok("evaluate", train, *QUICK, "--positive", "Low", "--save", "flipped.json")
    cli.ok("evaluate", train, "--lambda", 5, "--test-fraction", 0, "--save", "empty.json")

    def against(model, rival, rows=new):
        return cli(
            "score", f"{model}.json", rows, "--against", f"{rival}.json", "--require", "no-worse"
        )

    assert against("good", "empty").status == against("good", "flipped").status == 0
    assert "does better on 0 rows, the rival on 0" in " ".join(
        against("good", "flipped").out.split()
    )
    worse = against("empty", "good")
    assert worse.status == 1 and "clearly worse" in worse.err
    assert "--against" in cli.refuses("score", "good.json", new, "--require", "no-worse")

    assert "too few samples" in against("empty", "good", write(table[100:104])).err
    tilted = table[:100].assign(**{"1100": table["1100"][:100] + 0.5})
    cli.ok("evaluate", write(tilted), "--lambda", 5, "--test-fraction", 0, "--save", "tilted.json")
    assert "false refusals are clearly worse" in against("tilted", "empty").err
    cli.ok(
        "evaluate",
        write(table[:100].rename(columns={"label": "kind"})),
        *QUICK,
        "--save",
        "kind.json",
    )
    assert "name the column with --target" in against("good", "kind").err

    cli.ok("evaluate", new, *QUICK, "--save", "has_seen.json")
    assert "trained either model" in against("good", "has_seen").err
    assert against("good", "has_seen").status == 1
    cli.ok("evaluate", write(spectra(classes=0)), *AMOUNT, "--save", "amount.json")
    assert "the same thing" in against("good", "amount").err
