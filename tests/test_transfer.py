"""A model moves to another instrument, and its limits hold there."""

import numpy as np
import pandas as pd
import pytest

import nirclf
from nirclf.model.spread import Spread
from nirclf.moving.corrections import blend, direct, filtered, offset
from tests.conftest import ROOT
from tests.samples import materials, spectra

pytestmark = pytest.mark.filterwarnings("ignore::nirclf.NirclfWarning")
AMOUNT = {"family": "gaussian", "penalty": "l2", "lambda_": 1e-3, "test_fraction": 0}


def named(table):
    return table.assign(id=[f"s{row}x" for row in table.index])


def on_second_instrument(table):
    """With another baseline and gain, and a little noise of its own."""
    channels = [name for name in table if name.isdigit()]
    along = np.linspace(0, 1, len(channels))
    noise = np.random.default_rng(5).normal(0, 0.0005, (len(table), len(channels)))
    moved = table[channels] * (1.03 - 0.02 * along) + 0.05 * np.sin(9 * along) + noise
    return table.assign(**moved)


@pytest.fixture(scope="module")
def old():
    return named(spectra(150, classes=0))


@pytest.fixture(scope="module")
def model(old):
    return nirclf.evaluate(old, target="label", **AMOUNT).model


@pytest.fixture(scope="module")
def unseen():
    return spectra(600, classes=0, seed=1)


def rmse(model, table):
    return np.sqrt(np.mean((model.predict(table) - table.label) ** 2))


@pytest.mark.parametrize("evidence", ["reference", "target", "unpaired"])
def test_each_kind_of_evidence_restores_the_error_and_the_limits(old, model, unseen, evidence):
    rows = old if evidence == "unpaired" else old[:12]
    options = {"reference": old, "target": "label", "unpaired": True}
    result = nirclf.transfer(model, on_second_instrument(rows), **{evidence: options[evidence]})
    new = on_second_instrument(unseen)
    assert rmse(result.model, new) < 1.2 * rmse(model, unseen) < rmse(model, new) / 2
    answers = result.model.predict_table(new)
    assert (answers.status != "unknown").mean() > 0.9
    assert new.label.between(answers.low, answers.high).mean() > 0.92
    assert result.model.predict_table(unseen).outlier.all()
    figures = result.to_dict()["transfer"]
    assert figures["standards"] == len(rows) and figures["after"] < figures["before"] / 2


@pytest.mark.parametrize("kind", ["average", "one-class", "target"])
def test_classes_move_and_foreign_material_is_still_refused(kind):
    library = materials("AB", 30)
    if kind == "one-class":
        fit = nirclf.evaluate(library[:30], family="one-class", test_fraction=0)
    else:
        fit = nirclf.search(library, pipelines=["none", "snv"], penalty="lda", top=2, folds=3)
    standards = library[:30:3] if kind == "one-class" else library[::6]
    evidence = {"target": "label"} if kind == "target" else {"reference": standards}
    moved = nirclf.transfer(fit.model, on_second_instrument(standards), **evidence).model
    good, foreign = (on_second_instrument(materials(name, 60, seed=1)) for name in "AC")
    assert fit.model.predict_table(good).outlier.all()
    answers = moved.predict_table(good)
    at_home = fit.model.predict_table(materials("A", 60, seed=1)).status == "ok"
    assert ((answers.status == "ok") & (answers.prediction == "A")).mean() > at_home.mean() - 0.05
    assert moved.predict_table(foreign).outlier.all()


def test_the_saved_model_works_on_the_new_instruments_own_grid(cli, write, old, model, unseen):
    def on_other_grid(table):
        """Half a step along, so that the model's first channel is out of its reach."""
        table, names = on_second_instrument(table), [name for name in table if name.isdigit()]
        x = table[names].to_numpy()
        between = np.c_[(x[:, 1:] + x[:, :-1]) / 2, x[:, -1]]
        columns = {str(int(name) + 1): own for name, own in zip(names, between.T, strict=True)}
        return table.drop(columns=names).assign(**columns)

    model.save("m.json")
    files = [write(on_other_grid(old[:15]), "new.csv"), "--reference", write(old, "old.csv")]
    assert "does not reach '1100'" in cli.ok("transfer", "m.json", *files, "--save", "moved.json")
    test = write(on_other_grid(unseen))
    metrics = cli.json("score", "moved.json", test)["runs"][0]["test"]["metrics"]
    assert metrics["rmse"] < 1.3 * rmse(model, unseen) and metrics["accepted"] > 0.85
    row = cli.json("explain", "moved.json", test, "--row", 1)["row"]
    assert row["score"] == pytest.approx(row["prediction"])
    assert cli("score", "moved.json", "new.csv", "--require", "rmse<9").status == 1
    assert "itself transferred" in cli.refuses("transfer", "moved.json", *files)


def test_standards_pair_by_id_whatever_their_order_and_scans(old, model, unseen):
    new = on_second_instrument(old[:10])
    plain = nirclf.transfer(model, new, reference=old[:10]).model
    doubled = nirclf.transfer(model, pd.concat([new, new]), reference=old[::-1]).model
    assert doubled.predict(unseen) == pytest.approx(plain.predict(unseen))
    swapped = old[:40].assign(id=[*old.id[:38], old.id[39], old.id[38]])
    warnings = nirclf.transfer(model, on_second_instrument(old[:40]), reference=swapped).warnings
    assert "'s38x', 's39x' changed far more" in " ".join(warnings)


def test_the_same_instrument_needs_no_correction(old, model, unseen):
    moved = nirclf.transfer(model, old[:10], reference=old).model
    assert moved.predict(unseen) == pytest.approx(model.predict(unseen), abs=1e-6)


def test_what_cannot_support_a_transfer_is_refused(old, model):
    new = on_second_instrument(old[:10])
    with_a_blank = new.copy()
    with_a_blank.iloc[3, :40] = np.random.default_rng(0).normal(0, 0.5, 40)
    names = [f"{sample}_{scan}" for sample in ("C1", "C2") for scan in "abc"]
    two_in_triplicate = new.loc[[0, 0, 0, 1, 1, 1]].assign(id=names)
    for data, options, words in [
        (new, {}, "one of --reference"),
        (new, {"reference": old, "unpaired": True}, "contradict"),
        (new, {"reference": old[20:]}, "shares no ID"),
        (new.drop(columns="id"), {"reference": old}, "paired by ID"),
        (new[:2], {"reference": old}, "3 samples or more"),
        (new[:9], {"unpaired": True}, "10 samples or more"),
        (new.drop(columns="label"), {"target": "label"}, "no values of 'label'"),
        (new.drop(columns="1130"), {"reference": old}, "'1130'"),
        (new.assign(label=new.label + 20), {"target": "label"}, "far outside the calibration"),
        (old[:10], {"reference": new}, "swapped"),
        (with_a_blank, {"target": "label"}, "'s3x' first"),
        (with_a_blank, {"reference": old}, "'s3x' first"),
        (on_second_instrument(old.nlargest(50, "label")), {"unpaired": True}, "as varied as"),
        (two_in_triplicate, {"target": "label"}, "has only 2"),
    ]:
        with pytest.raises(nirclf.InputError, match=words):
            nirclf.transfer(model, data, **options)


def test_a_model_of_format_1_can_be_moved():
    folder = ROOT / "tests/formats/1"
    model, rows = nirclf.load_model(folder / "lasso.json"), named(pd.read_csv(folder / "rows.csv"))
    channels = [model.columns.names[j] for j in model.columns.channels]
    new = rows.assign(**(rows[channels] + np.linspace(0, 1, len(channels))))
    moved = nirclf.transfer(model, new, reference=rows, id="id").model
    assert moved.predict_proba(new) == pytest.approx(model.predict_proba(rows), abs=1e-6)


def test_a_batch_that_is_foreign_as_a_whole_points_to_transfer(cli, write, model, unseen):
    model.save("m.json")
    assert "nirclf transfer" in cli("predict", "m.json", write(on_second_instrument(unseen))).err


def test_the_filter_and_the_blend_equal_their_dense_forms():
    rng = np.random.default_rng(0)
    old, new, x, loadings = rng.normal(size=(4, 6, 20))
    mean, spread = rng.normal(size=20), Spread(loadings, 0.3, np.zeros((0, 20)))
    white = 2 * np.linalg.eigvalsh(np.cov((old - new).T))[-5] * 5 / 20
    samples = loadings.T @ loadings + 0.3 * np.eye(20)
    instruments = 0.5 * np.cov((old - new).T) + white * np.eye(20)
    centred = x + (old - new).mean(axis=0) - mean
    wiener = filtered(mean, spread, old, new, differences=0.5, noise=2)
    assert wiener.apply(x) == pytest.approx(
        mean + centred @ np.linalg.solve(samples + instruments, samples)
    )
    parts, weights = [offset(old, new), direct(old, new), wiener], np.array([0.5, 0.2, 0.3])
    expected = np.average([part.apply(x) for part in parts], 0, weights)
    assert blend(parts, weights).apply(x) == pytest.approx(expected)
