"""Spectra on another grid, or in another unit or quantity, meet a model's own."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nirclf
from nirclf.data import grids
from nirclf.data.quantity import Quantity
from nirclf.read.files import read_table
from nirclf.read.regrid import as_model_measured

pytestmark = pytest.mark.filterwarnings("ignore::nirclf.NirclfWarning")
NM = np.arange(1100, 1500, 4.0)


def measured(nm, names=None, rows=40):
    heights = np.random.default_rng(0).uniform(0.5, 1.5, (rows, 3))
    x = heights @ np.exp(-(((nm - np.array([[1180], [1300], [1420]])) / 60) ** 2))
    table = pd.DataFrame(x, columns=names or [f"{at:g}" for at in nm])
    return table.assign(label=heights[:, 1])


@pytest.fixture(scope="module")
def model():
    options = {"family": "gaussian", "penalty": "l2", "lambda_": 0.01, "test_fraction": 0}
    return nirclf.evaluate(measured(NM), **options).model


@given(st.integers(0, 1000))
def test_a_cubic_is_interpolated_exactly_and_never_extrapolated(seed):
    rng = np.random.default_rng(seed)
    positions, wanted = rng.uniform(0.8, 1.2, 30).cumsum(), np.arange(-2.05, 40, 1.37)
    cubic = np.polynomial.Polynomial(rng.normal(size=4))
    (result,) = grids.resample(cubic(positions)[None], positions, wanted)
    _, is_channel = grids.nearest_channels(positions, wanted)
    is_inside = (positions[0] < wanted) & (wanted < positions[-1])
    assert result[is_inside & ~is_channel] == pytest.approx(cubic(wanted[is_inside & ~is_channel]))
    assert np.isnan(result[~is_inside & ~is_channel]).all()


def test_a_gap_between_detectors_is_not_bridged():
    positions = np.r_[0:10, 20:30].astype(float)
    wanted = np.array([8.5, 9.5, 15, 20.5])
    (result,) = grids.resample(1.0 * (positions > 15)[None], positions, wanted)
    assert result == pytest.approx([0, np.nan, np.nan, 1], nan_ok=True)


def test_rounding_changes_nothing_and_says_nothing(model):
    result = nirclf.predict(model, measured(NM, [f"{at + 0.01:.2f}" for at in NM]))
    assert list(result.tables["predictions"].prediction) == list(model.predict(measured(NM)))
    assert not result.warnings


def test_whole_numbers_match_the_fractional_axis_that_they_round():
    full = np.arange(4000.2, 4400, 3.857)
    assert grids.same_channels(full.round(), full) and grids.same_channels(full, full.round())
    assert not grids.same_channels(NM + 0.4, NM)


@pytest.mark.parametrize("grid", ["finer", "coarser", "stated cm-1", "bare cm-1"])
def test_another_grid_is_interpolated_and_says_so(model, grid):
    wavenumbers, options = np.arange(9200, 6600, -15.4), {}
    if grid.endswith("cm-1"):
        unit = " cm-1" if grid.startswith("stated") else ""
        table = measured(1e7 / wavenumbers, [f"{at:.1f}{unit}" for at in wavenumbers])
    else:
        table = measured(np.arange(1092, 1510, 3.0 if grid == "finer" else 8.0))
    if grid == "bare cm-1":
        with pytest.raises(nirclf.InputError, match="give it with --unit"):
            nirclf.predict(model, table)
        options = {"unit": "cm-1"}
    result = nirclf.score(model, table, **options)
    assert "are interpolated to the model's, 1100 to 1496 nm" in " ".join(result.warnings)
    predicted = nirclf.predict(model, table, **options).tables["predictions"].prediction
    assert list(predicted) == pytest.approx(list(model.predict(measured(NM))), abs=1e-3)


@pytest.mark.parametrize("lost", [["1300"], ["1300", "1308", "1316"], ["1100"]])
def test_a_channel_missing_from_the_same_grid_is_never_filled(model, lost):
    with pytest.raises(nirclf.InputError, match=f"no column '{lost[0]}'"):
        model.predict(measured(NM).drop(columns=lost))


def test_holes_in_another_grid_are_not_bridged_even_side_by_side(model):
    grid = np.arange(1091, 1510, 3.0)
    with pytest.raises(nirclf.InputError, match="needs: '1276'"):
        model.predict(measured(grid[(np.abs(grid - 1301) > 24) | (grid == 1301)]))


def test_a_stated_unit_does_not_yield_to_a_guessed_one(model):
    with pytest.raises(nirclf.InputError, match="only seems to be in nm"):
        nirclf.predict(model, measured(NM), unit="cm-1")


def test_a_narrower_range_is_refused(model):
    with pytest.raises(nirclf.InputError, match=r"needs: '1100', .* Nothing is extrapolated"):
        model.predict(measured(np.arange(1151, 1600, 3.0)))


def test_the_same_numbers_in_another_stated_unit_are_other_channels():
    options = {"family": "gaussian", "lambda_": 0.01, "test_fraction": 0}
    raman = nirclf.evaluate(measured(NM), unit="cm-1", **options).model
    assert raman.columns.axis.unit == "cm-1"
    assert len(raman.predict(measured(NM))) == 40
    with pytest.raises(nirclf.InputError, match="1100 to 1496 nm"):
        raman.predict(measured(NM, [f"{at:g} nm" for at in NM]))


def test_a_quantity_is_converted_where_that_is_exact(model, write):
    absorbance = measured(NM).drop(columns="label")
    columns = replace(model.columns, quantity=Quantity.ABSORBANCE)
    percent = read_table(write(100 * 10**-absorbance))
    table = as_model_measured(replace(percent, quantity=Quantity.PERCENT_REFLECTANCE), columns, [])
    assert table.numbers == pytest.approx(absorbance.to_numpy(), abs=1e-9)
    assert "% reflectance is converted to absorbance" in table.notes[0]
    with pytest.raises(nirclf.InputError, match="holds intensity, but the model was trained on"):
        as_model_measured(replace(percent, quantity=Quantity.INTENSITY), columns, [])
