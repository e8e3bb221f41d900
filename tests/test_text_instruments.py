"""JCAMP-DX, .sed, .sig, MATLAB and one spectrum as text."""

import os
import random
import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from nirclf.data.quantity import Quantity
from nirclf.errors import InputError
from nirclf.read.instruments import jcamp, matlab, sed, sig, text_signatures, two_columns
from nirclf.read.instruments.stated import is_axis
from tests import text_instrument_files as files
from tests.conftest import CASES
from tests.text_instrument_files import AXIS, COUNTS, SPECTRA, SPECTRUM, rows

ROUNDS = int(os.environ.get("NIRCLF_FUZZ", 300))
MOST_BYTES = 100 << 20
SCRAPS = [b"", b"\n", b"##", b'"', b",", b"?", b"1e999", b"s99999999999", b"9" * 400, b"\0"]
LABELS = np.array(["a", "b", "b", "a"], object)


@pytest.fixture
def write(tmp_path):
    def written(content):
        path = tmp_path / "file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return written


@settings(max_examples=150, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    runs=st.lists(st.tuples(st.integers(-9999, 9999), st.integers(1, 14)), min_size=2, max_size=8),
    form=st.sampled_from([*files.FORMS, "XYPOINTS"]),
    is_summed=st.booleans(),
)
def test_every_jcamp_form_gives_the_numbers_written(write, runs, form, is_summed):
    counts = np.repeat(*zip(*runs, strict=True))
    counts = np.cumsum(counts) if is_summed else counts
    scans = jcamp.read("f", write(files.jcamp(counts, form)))
    assert_allclose(scans.values, [counts / 10_000])
    assert_allclose(scans.positions, 1100 + 2 * np.arange(len(counts)))
    assert (scans.unit, scans.quantity) == ("nm", Quantity.ABSORBANCE)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("1100 1.5E+01 2e-1-3E2", [15, 0.2, -300]),
        ("1100E1E2e3", [51, 52, -53]),
        ("1100E12 E2 E3", [512, 52, 53]),
        ("1100 1 ? 3", [1, np.nan, 3]),
    ],
)
def test_jcamp_tells_exponents_from_squeezed_digits(write, line, expected):
    text = files.jcamp([7, 7, 7], "AFFN", YFACTOR=1).replace("1100 7 7 7", line)
    assert_allclose(jcamp.read("f", write(text + "\x1a")).values, [expected])


def test_jcamp_may_close_with_a_zero_for_its_last_check(write):
    text = files.jcamp().replace("##END", "1218@\n##END")
    assert_allclose(jcamp.read("f", write(text)).values, [SPECTRUM])


def test_jcamp_blocks_share_the_first_axis_and_quantity(write):
    fine = files.jcamp(np.full(119, 1000), axis=np.arange(1218.0, 1099, -1), YUNITS="TRANSMITTANCE")
    peaks = "##TITLE=peaks\n##PEAK TABLE=(XY..XY)\n1,2\n##END=\n"
    scans = jcamp.read("f", write(files.link(files.jcamp(TITLE="first"), peaks, fine)))
    assert_allclose(scans.values, [SPECTRUM, np.ones(60)])
    assert scans.names == ["first", "tablet"]
    assert len(scans.notes) == 3


def test_jcamp_pages_are_spectra(write):
    scans = jcamp.read("f", write(files.ntuples()))
    assert_allclose(scans.values, [SPECTRUM, 2 * SPECTRUM])
    assert (scans.unit, scans.names) == ("cm-1", ["T=1", "T=2"])


def test_jcamp_transmittance_may_be_in_percent(write):
    text = files.jcamp(YUNITS="TRANSMITTANCE", YFACTOR=0.01)
    assert jcamp.read("f", write(text)).quantity == Quantity.PERCENT_TRANSMITTANCE


@pytest.mark.parametrize(
    ("reader", "content", "quantity"),
    [
        (sed, files.sed(), Quantity.PERCENT_REFLECTANCE),
        (sed, files.sed("Reflect. [1.0]").replace("\n", "\r\n"), Quantity.REFLECTANCE),
        (sed, files.sed("Rad. (Target)"), Quantity.INTENSITY),
        (sig, files.sig().replace(".", ","), Quantity.PERCENT_REFLECTANCE),
        (two_columns, files.nano(), Quantity.ABSORBANCE),
        (two_columns, files.nano().encode("utf_16"), Quantity.ABSORBANCE),
        (two_columns, "nm\t%T\n" + rows("{x}\t{y}"), Quantity.PERCENT_TRANSMITTANCE),
        (two_columns, "# Wavelength (nm) log(1/R)\n" + rows("{x} {y}"), Quantity.ABSORBANCE),
        (
            two_columns,
            "XUNITS,NANOMETERS\nYUNITS,%R\nXYDATA\n" + rows("{x},{y}") + "\nGain,2\n",
            Quantity.PERCENT_REFLECTANCE,
        ),
        (
            two_columns,
            "Wave;Sample;Dark;Reflectance\n[nm];[counts];[counts];[%]\n" + rows("{x};9;1;{y}"),
            Quantity.PERCENT_REFLECTANCE,
        ),
    ],
    ids=lambda value: value.name if isinstance(value, Quantity) else "",
)
def test_text_formats_give_their_spectrum_unit_and_quantity(write, reader, content, quantity):
    scans = reader.read("f", write(content))
    assert_allclose(scans.values, [SPECTRUM])
    assert_allclose(scans.positions, AXIS)
    assert (scans.unit, scans.quantity) == ("nm", quantity)
    assert reader is not two_columns or text_signatures.is_one_spectrum(write(content))


@pytest.mark.parametrize(
    "text",
    [
        rows("{x:e},{y:e}"),
        rows("{x}, {y},"),
        rows("{x}\t{y}") + "# a comment\n; another",
        rows("{x};{y}").replace(".", ","),
        rows("  {x}  {y}").replace(".", ","),
        rows('"{x}","{y}"').replace(".", ","),
        "Instrument 5\n60\n#DATA\n" + rows("{x} {y} # fine"),
        "60\n" + rows("{x} {y}").replace("\n", "\r"),
    ],
    ids=range(8),
)
def test_a_bare_spectrum_is_known_however_it_is_spelt(write, text):
    assert text_signatures.is_one_spectrum(write(text))
    scans = two_columns.read("f", write(text))
    assert_allclose(scans.values, [SPECTRUM])
    assert_allclose(scans.positions, AXIS)


@pytest.mark.parametrize(
    "text",
    [
        "id,value\n" + rows("{x},{y}"),
        "x,y\n" + rows("{x},{y}"),
        "year,x,y\n" + rows("{x},{y},{y}"),
        "wavelength,s1,s2\n" + rows("{x},{y},{y}"),
        "wavelength,A,R\n" + rows("{x},{y},{y}"),
        "wavelength,absorbance (1),absorbance (2)\n" + rows("{x},{y},{y}"),
        "wavelength,sample,absorbance\n" + rows("{x},1,{y}"),
        "wavelength,class\n" + rows("{x},{y}", values=COUNTS % 2),
        "wavelength,s1\nclass,a\n" + rows("{x},{y}"),
        rows("{x},{y},{y}"),
        rows("{x},{y}", axis=range(1, 61)),
        rows("{x},{y}", axis=range(1960, 2020)),
        rows("{x},{y}", values=np.random.default_rng(0).normal(size=60)),
        "",
    ],
    ids=range(14),
)
def test_a_table_is_not_taken_for_one_spectrum(write, text):
    assert not text_signatures.is_one_spectrum(write(text))


def test_noise_on_an_interferometers_axis_is_one_spectrum(write):
    noise = np.random.default_rng(0).normal(size=60)
    text = rows("{x:.4f},{y}", axis=4000 - 0.482117 * np.arange(60), values=noise)
    assert text_signatures.is_one_spectrum(write(text))


def test_no_case_is_taken_for_one_spectrum():
    tables = [path for path in CASES.rglob("*") if path.is_file()]
    assert tables
    assert list(filter(text_signatures.is_one_spectrum, tables)) == []


@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"oned_as": "column"}])
@pytest.mark.parametrize("matrix", [SPECTRA, SPECTRA.T, sparse.csc_array(SPECTRA)])
def test_matlab_matrix_takes_its_axis_and_labels(write, matrix, options):
    variables = {"nir": matrix, "wl_nm": AXIS, "kind": LABELS, "fat": [1.5, 2, 3, 4], "gain": 3}
    scans = matlab.read("f", write(files.mat({"study": variables}, **options)))
    assert_allclose(scans.values, SPECTRA)
    assert_allclose(scans.positions, AXIS)
    assert scans.unit == "nm"
    columns = {name: list(column) for name, column in scans.columns.items()}
    assert columns == {"fat": [1.5, 2, 3, 4], "kind": list(LABELS)}


def test_matlab_dataset_names_its_rows_and_classes(write):
    scans = matlab.read("f", write(files.mat({"d": files.dataset()})))
    assert_allclose(scans.values, SPECTRA)
    assert_allclose(scans.positions, AXIS)
    assert (scans.unit, scans.names) == ("nm", ["a", "b", "c", "d"])
    assert scans.columns == {"origin": ["north", "south", "south", "north"]}
    assert "excludes" in scans.notes[0]


def test_matlab_objects_choose_among_variables(write):
    variables = {"one": SPECTRA, "two": 2 * SPECTRA, "Y": np.eye(2)[[0, 1, 1, 0]], "z": np.ones(4)}
    path = write(files.mat(variables, format="4"))
    scans = matlab.read("f", path, ("x=two", "y=Y"))
    assert_allclose(scans.values, 2 * SPECTRA)
    assert (scans.positions, scans.columns) == (None, {"Y": ["Y1", "Y2", "Y2", "Y1"]})
    with pytest.raises(InputError, match="Did you mean 'two'"):
        matlab.read("f", path, ("x=twoo",))


REFUSALS = [
    (jcamp, files.jcamp(NPOINTS=61), "60 points, but states 61"),
    (jcamp, files.jcamp(NPOINTS=10**12), "which no spectrum has"),
    (jcamp, files.jcamp().replace("\n##END", "s99999999999\n##END"), "more points"),
    (jcamp, files.jcamp().replace("\n1124", "1\n1124"), "Y check"),
    (jcamp, files.jcamp()[:-20], "cut short"),
    (jcamp, files.link(files.jcamp()).replace("BLOCKS=1", "BLOCKS=2"), "1 of 2 blocks"),
    (jcamp, files.link(files.jcamp(), files.jcamp(COUNTS[:30])), "different ranges"),
    (jcamp, files.link(files.jcamp(), files.jcamp(XUNITS="1/CM")), "mixes units"),
    (jcamp, files.jcamp(LASTX=2000), "do not run from"),
    (jcamp, files.jcamp(DATA_TYPE="INFRARED INTERFEROGRAM"), "an interferogram"),
    (jcamp, files.jcamp(DATA_TYPE="NMR SPECTRUM", XUNITS="HZ"), "NMR"),
    (jcamp, files.jcamp().replace("XYDATA", "PEAK TABLE"), "a peak table"),
    (sed, files.sed().replace("Channels: 60", "Channels: 61"), "60 points, but states 61"),
    (sed, files.sed()[:-3], "cut short"),
    (sig, files.sig()[:-12], "cut short"),
    (sig, files.sig(np.r_[AXIS[:30], AXIS[30:] - 9]), "detectors overlap"),
    (two_columns, files.nano()[:-9], "cut short"),
    (two_columns, files.nano().replace(",60,", ",61,"), "60 points, but states 61"),
    (two_columns, rows("{x},{y}") + "second\n" + rows("{x},{y}"), "interrupts"),
    (two_columns, rows("{x},{y}") * 2, "do not rise or fall"),
    (two_columns, "nm,s1,s2\n" + rows("{x},{y},{y}"), "3 columns"),
    (two_columns, "id,fat\n" + rows("{x},{y}", axis=range(1, 61)), "holds no spectrum"),
    (matlab, b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", "'-v7'"),
    (matlab, files.mat({"x": SPECTRA})[:-9], "cut short"),
    (matlab, files.mat({"one": SPECTRA, "two": SPECTRA}), "--objects x=NAME"),
    (matlab, files.mat({"x": SPECTRA, "wavelength": AXIS[1:]}), "differ in length"),
]


@pytest.mark.parametrize(("reader", "content", "cause"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_refusals_name_the_file_and_the_cause(write, reader, content, cause):
    with pytest.raises(InputError, match=f"^name.*{re.escape(cause)}"):
        reader.read("name", write(content))


SAMPLES = {
    jcamp: [*(files.jcamp(form=form) for form in files.FORMS), files.ntuples()],
    sed: [files.sed()],
    sig: [files.sig()],
    two_columns: [files.nano(), rows("{x};{y}")],
    matlab: [
        files.mat({"d": files.dataset()}),
        files.mat({"x": sparse.csc_array(SPECTRA), "y": LABELS}),
        files.mat({"x": SPECTRA, "wl": AXIS}, do_compression=True),
        files.mat({"x": SPECTRA}, format="4"),
    ],
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


@pytest.mark.parametrize("reader", SAMPLES)
def test_each_signature_knows_only_its_own_format(reader):
    signatures = {
        jcamp: text_signatures.is_jcamp,
        sed: text_signatures.is_sed,
        sig: text_signatures.is_sig,
        matlab: text_signatures.is_matlab,
    }
    for content in map(as_bytes, SAMPLES[reader]):
        for owner, is_known in signatures.items():
            assert is_known(content[:4096]) == (owner is reader)


def mutated(content, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        place = int(len(content) * rng.random() ** 2)
        before, after = content[:place], content[place:]
        content = rng.choice(
            [
                before,
                before + rng.randbytes(1) + after[1:],
                before + bytes([rng.randrange(20)]) + after[1:],
                before + b"\xff\xff\xff\x7f" + after[4:],
                before + rng.choice(SCRAPS) + after[rng.choice([0, 1, 40]) :],
                before + re.sub(rb"\d+", rng.choice([b"0", b"2000000000"]), after, count=1),
            ]
        )
    return content


def check_outcome(reader, path):
    text_signatures.is_one_spectrum(path)
    try:
        scans = reader.read("name", path)
    except InputError as refusal:
        assert str(refusal).startswith("name")
        assert len(str(refusal).splitlines()) == 1
        return
    assert scans.values.ndim == 2
    if scans.positions is not None:
        assert is_axis(scans.positions)
        assert len(scans.positions) == scans.values.shape[1]


@pytest.mark.parametrize("reader", SAMPLES)
def test_mutated_files_end_in_spectra_or_one_line(write, reader):
    rng = random.Random(0)
    tracemalloc.start()
    try:
        for _ in range(ROUNDS):
            check_outcome(reader, write(mutated(as_bytes(rng.choice(SAMPLES[reader])), rng)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < MOST_BYTES
