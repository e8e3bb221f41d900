import json

import numpy as np
import pytest

from nirclf.data.columns import Columns
from nirclf.prepare.preparation import Preparation
from nirclf.prepare.steps import STEPS, build_step, parse_chain, parse_step
from nirclf.prepare.steps.baselines import AsymmetricBaseline
from nirclf.prepare.treatments import Treatment
from tests.samples import spectra

# Two runs of 20 channels, then a number and a text column.
NAMES = (*(str(1100 + 2 * j) for j in range(20)), *(str(1500 + 2 * j) for j in range(20)))
COLUMNS = Columns(
    (*NAMES, "mass", "site"), {41: ("a", "b")}, (tuple(range(20)), tuple(range(20, 40)))
)
X = np.c_[np.random.default_rng(0).uniform(0.1, 1, (30, 41)), np.arange(30) % 2]
EVERY_STEP = ["range:1110:1510" if name == "range" else name for name in STEPS]


def prepared(text):
    names, spectra = Preparation(COLUMNS).channel_names, X[:, :40]
    treatment = Treatment.learn(parse_step(text), names, spectra, np.arange(20))
    return Preparation(COLUMNS, X[0], (treatment,), {41: (1,)})


@pytest.mark.parametrize("text", EVERY_STEP)
def test_every_step_names_its_output_and_survives_json(text):
    preparation = prepared(text)
    saved = json.loads(json.dumps(preparation.to_dict()))
    loaded = Preparation.from_dict(saved, COLUMNS)
    assert list(saved) == ["fill", "treatments", "kept_levels", "counted_as", "gap_terms"]
    assert loaded.chain == parse_chain(text)
    assert loaded.is_spectrum == (text != "pca")
    assert loaded.apply(X).shape == (len(X), len(loaded.names))
    np.testing.assert_array_equal(loaded.apply(X), preparation.apply(X))


@pytest.mark.parametrize("text", EVERY_STEP)
def test_columns_that_are_not_needed_have_no_effect(text):
    preparation, used = prepared(text), np.array([1, -1])
    needed = preparation.needs(used)
    blanked = np.ones_like(X)
    blanked[:, needed] = X[:, needed]
    assert 40 not in needed
    np.testing.assert_array_equal(
        preparation.apply(blanked)[:, used], preparation.apply(X)[:, used]
    )


def test_a_range_needs_only_the_channels_in_use():
    assert prepared("range:1110:1510").needs(np.array([0, 2])).tolist() == [5, 7]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pca,snv", "pca as the last step"),
        ("sg1:4", "odd window"),
        ("sg2:5:1", "2 <= degree"),
        ("range:5", "range:LOW:HIGH"),
        ("snv:1", "at most 0 numbers"),
        ("wavelet", "one of snv, msc"),
    ],
)
def test_a_bad_chain_is_refused(text, expected):
    with pytest.raises(ValueError, match=expected):
        parse_chain(text)


def treated(text, axis, spectra):
    names = (tuple(f"{place:g}" for place in axis),)
    treatment = Treatment.learn(parse_step(text), names, spectra, np.arange(0))
    return Treatment.from_dict(json.loads(json.dumps(treatment.to_dict()))).apply(spectra)


def test_an_uneven_axis_is_followed():
    axis = np.r_[1100:1200:2, 1200:1500:6]
    steps = (axis[None] - 1300) / np.diff(axis).mean()
    for text, expected in [("sg0:7", steps**2), ("sg1:7", 2 * steps), ("sg2:7", 2), ("detrend", 0)]:
        np.testing.assert_allclose(treated(text, axis, steps**2), expected, atol=1e-8)


@pytest.mark.parametrize(("step", "decimals"), [(2.5, 0), (3.5714, 2), (1.37, 0), (7.714, 1)])
def test_rounded_names_are_an_even_axis(step, decimals):
    axis = (1100 + step * np.arange(40)).round(decimals)
    even = treated("sg1", 1100 + np.arange(40), X[:, :40])
    np.testing.assert_array_equal(treated("sg1", axis, X[:, :40]), even)


def test_aliases_and_defaults_are_spelt_out():
    assert str(parse_chain("Smooth:7, detrend")) == "sg0:7:2,detrend:2"


@pytest.mark.parametrize("stiffness", [1e2, 1e5, 1e7])
def test_the_baseline_is_chemotools_asymmetric_least_squares(stiffness):
    from chemotools.baseline import AsLs

    x = spectra(20, 200).drop(columns="label").to_numpy()
    remover = AsLs(lam=stiffness, nr_iterations=50, max_iter_after_warmstart=50)
    expected = remover.fit(np.zeros_like(x[:1])).transform(x)
    assert AsymmetricBaseline(stiffness, 50).apply(x, None) == pytest.approx(expected, abs=1e-6)


def test_the_baseline_runs_under_a_peak():
    axis = np.linspace(0, 1, 300)
    peak = np.exp(-(((axis - 0.5) / 0.03) ** 2))
    corrected = build_step(parse_step("baseline")).apply((peak + 2 * axis)[None], None)
    assert corrected[0] == pytest.approx(peak, abs=0.03)
