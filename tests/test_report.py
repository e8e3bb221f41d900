"""The report that a lab signs, and its pictures."""

import hashlib
import re
from html import unescape
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import nirclf
from nirclf.report.html import Page, render_page
from nirclf.report.plots.points import Named, draw_points, name_points, thinned
from nirclf.report.screens.blocks import Sheet
from tests.samples import spectra

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = ["--lambda", 0.01]


def sha256(file):
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def text_of(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def record_of(html):
    return text_of(html.partition("<h2>Audit record</h2>")[2])


def drawn(result, name):
    (picture,) = [one for one in result._pictures() if one.name == name]
    axes = Figure(picture.size, layout="constrained").add_subplot()
    picture.draw(axes)
    return axes


def named(table):
    return table.assign(id=[f"lot {row}x" for row in range(len(table))])


def test_the_verdict_leads_and_the_record_ties_it_to_the_files(cli, write, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    write(named(spectra()))
    write(spectra(seed=1).assign(id=[f"new {row}x" for row in range(60)]), "test.csv")
    gates = ["--require", "accuracy>=0.1", "--require", "brier<=0"]
    options = [*QUICK, *gates, "--exclude", "lot 7x", "--save", "m.json", "--out", "out"]
    assert cli("evaluate", "data.csv", "--test", "test.csv", *options).status == 1
    html = Path("out/report.html").read_text("utf-8")
    assert html.index("FAILED 1 of 2 gates") < html.index("<img") < html.index("<table")
    record = record_of(html)
    for file in ("data.csv", "test.csv", "out/model.json"):
        assert f"{Path(file).name} SHA-256 {sha256(file)}" in record
    for fact in ("1970-01-02 00:00:00+00:00", "'lot 7x'", "Passed: accuracy", "FAILED: brier"):
        assert fact in record

    cli.ok("score", "m.json", "test.csv", "--against", "out/model.json", "--out", "scored")
    record = record_of(Path("scored/report.html").read_text("utf-8"))
    assert f"Model m.json SHA-256 {sha256('out/model.json')}" in record
    assert f"Rival model {Path('out/model.json')} SHA-256 {sha256('m.json')}" in record
    assert "Excluded from training 1 ID: 'lot 7x'" in record


def test_a_date_that_cannot_be_read_is_refused(cli, write, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "yesterday")
    assert "SOURCE_DATE_EPOCH" in cli.refuses("evaluate", write(spectra()), *QUICK, "--out", "out")


def test_a_file_that_changed_after_the_run_is_not_vouched_for(write):
    file = write(spectra())
    result = nirclf.evaluate(file, lambda_=0.01)
    write(spectra(rows=50))
    record = record_of(result.to_html())
    assert "changed or removed since the run" in record
    assert sha256(file) not in record


def test_frames_and_models_from_python_are_hashed_by_their_values(tmp_path):
    fit = nirclf.evaluate(spectra(), test=spectra(seed=1), lambda_=0.01)
    fit.model.save(tmp_path / "m.json")
    records = [record_of(nirclf.score(fit.model, spectra(seed=seed)).to_html()) for seed in (1, 2)]
    assert sha256(tmp_path / "m.json") in records[0]
    same, other, original = (
        re.search(r"Test values As read SHA-256 (\w{64})", record)[1]
        for record in (*records, record_of(fit.to_html()))
    )
    assert same == original != other


@pytest.mark.parametrize("has_test_rows", [True, False])
def test_an_amounts_pictures_name_the_worst_row(has_test_rows):
    train, test = named(spectra(classes=0)), named(spectra(classes=0, seed=1))
    (test if has_test_rows else train).loc[11, "label"] += 5
    options = {"test": test} if has_test_rows else {"test_fraction": 0}
    result = nirclf.evaluate(train, family="gaussian", lambda_=0.01, **options)
    predicted, residuals = drawn(result, "predicted"), drawn(result, "residuals")
    assert predicted.get_xlim() == predicted.get_ylim()
    assert predicted.texts[0].get_text() == residuals.texts[0].get_text() == "lot 11x"
    interval = result.model.predict_table(test).iloc[0]
    (band,) = residuals.patches
    assert band.get_height() == pytest.approx(interval["high"] - interval["low"])


def test_one_class_has_a_distance_chart_and_a_true_method():
    genuine, test = spectra().assign(label="pure"), named(spectra(seed=1)).assign(label="pure")
    test.iloc[50:, 10:20] += 0.2
    test.loc[49:, "label"] = "fake"  # the first of them is in fact genuine
    result = nirclf.evaluate(genuine, test=test, family="one-class")
    axes = drawn(result, "distance")
    _, known, foreign, limit = (line.get_ydata() for line in axes.lines[:4])
    assert list(known) == list(result.tables["test-predictions"].distance)
    assert list(foreign) == list(result.tables["unknown-predictions"].distance)
    assert (axes.get_yscale(), list(limit)) == ("log", [1, 1])
    assert "lot 49x" in [text.get_text() for text in axes.texts]
    text = text_of(result.to_html())
    assert "conformal quantiles over 60 training samples" in text
    assert not any(word in text for word in ("lambda", "Clopper", "candidates"))

    only_foreign = nirclf.score(result.model, test[50:])
    assert [one.name for one in only_foreign._pictures()] == ["distance", "spectra"]
    assert only_foreign.to_html().count("<img") == 2


def test_twenty_classes_each_have_a_colour_and_a_row_of_coefficients():
    table = spectra(rows=160).assign(label=[f"kind {row % 20}" for row in range(160)])
    result = nirclf.evaluate(table, penalty="l2", lambda_=0.1)
    assert len({line.get_color() for line in drawn(result, "spectra").lines}) == 20
    labels = [tick.get_text() for tick in drawn(result, "coefficients").get_yticklabels()]
    assert labels == list(result.model.classes)


def test_names_of_points_in_one_place_do_not_overlap():
    axes = Figure(layout="constrained").add_subplot()
    draw_points(axes, np.array([0.0, 1.0]), np.array([0.0, 1.0]))
    name_points(axes, [Named(f"a long name {k}", 1, 1) for k in range(5)])
    axes.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) == 5
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(axes.bbox.count_contains(box.corners()) == 4 for box in boxes)


def test_thinning_keeps_the_outliers():
    x = np.random.default_rng(0).normal(size=100_000)
    y = x.copy()
    x[12_345], y[12_345] = 0, 1  # ordinary on either axis, but far off the diagonal
    kept = thinned(x, y)
    assert len(kept) < 7000
    assert {12_345, x.argmax(), y.argmin()} <= set(kept)


def test_a_wide_table_prints_every_cell_once_in_parts():
    header = ["", *(f"a class of long name {k}" for k in range(20))]
    sheet = Sheet("", header, [["first", *(f"cell{k}" for k in range(20))]])
    page = Page(subject="", invocation=None, warnings=[], blocks=[sheet], figures=[])
    on_paper = render_page(page).partition('<div class="on-paper">')[2]
    assert re.findall(r"cell\d+", on_paper) == sheet.rows[0][1:]
    assert on_paper.count("first") == on_paper.count("<table>") > 1
