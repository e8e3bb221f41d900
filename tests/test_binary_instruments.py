"""The readers of OPUS, OMNIC, GRAMS, ASD and PerkinElmer files."""

import gzip
import io
import os
import struct
import zipfile

import numpy as np
import pytest

from nirclf.data.quantity import Quantity
from nirclf.errors import InputError
from tests.binary_fuzz import READERS, fuzz, readers_of
from tests.binary_writers import (
    FLOATS,
    asd,
    old_spc,
    omnic,
    omnic_spectrum,
    opus,
    opus_spectrum,
    opus_type,
    perkin_elmer,
    spc,
    spc_subfile,
    spc_with_directory,
)

ROUNDS = int(os.environ.get("NIRCLF_FUZZ", 100))
POINTS = 21
# Multiples of 1/4096 are exact in every number format.
ONE, TWO = np.sort(np.random.default_rng(0).integers(-900, 4000, (2, POINTS))) / 4096
WHITE = np.linspace(1024, 8192, POINTS)
WAVENUMBERS = np.linspace(9000, 4000, POINTS)
WAVELENGTHS = np.linspace(1100, 2500, POINTS)
ASD_WAVELENGTHS = 350 + 2 * np.arange(POINTS)
UNEVEN = 1000 + np.arange(POINTS) ** 2
ABSORBANCE, REFLECTANCE, INTENSITY = Quantity.ABSORBANCE, Quantity.REFLECTANCE, Quantity.INTENSITY
ONE_AS_FLOATS = [spc_subfile(ONE, FLOATS)]
SINGLE_CHANNEL = opus_spectrum(TWO, 1, beam=1)
BACKGROUND = opus_spectrum(TWO, 1, beam=2)

# Each file with the spectra that it holds.
IN_WAVENUMBERS = {
    "opus": (opus(SINGLE_CHANNEL, opus_spectrum(TWO, 12), opus_spectrum(ONE), BACKGROUND), [ONE]),
    "opus, two versions": (opus(opus_spectrum(TWO), opus_spectrum(ONE)), [ONE]),
    "opus, padded": (opus(opus_spectrum(ONE, spare=5)), [ONE]),
    "opus, compact": (opus(opus_spectrum(ONE, spare=5, form=4)), [ONE]),
    "opus, report": (opus(opus_spectrum(ONE), [(opus_type(4, form=4), bytes(400))]), [ONE]),
    "opus, derivative": (opus(opus_spectrum(ONE), opus_spectrum(TWO, derivative=1)), [ONE]),
    "opus, integers": (opus(opus_spectrum(ONE * 4096, stated={"DPF": 2, "CSF": 2**-12})), [ONE]),
    "opus, series": (opus(opus_spectrum(np.array([ONE, TWO]))), [ONE, TWO]),
    "spa": (omnic(omnic_spectrum(ONE)), [ONE]),
    "spg": (omnic(omnic_spectrum(ONE, "a"), omnic_spectrum(TWO, "b")), [ONE, TWO]),
    "sp": (perkin_elmer(ONE), [ONE]),
}
IN_WAVELENGTHS = {
    "spc": (spc(ONE_AS_FLOATS, POINTS), [ONE]),
    "spc, own exponent ignored": (spc([spc_subfile(ONE, 3, stated=9)], POINTS, exponent=3), [ONE]),
    "spc, 16 bits": (spc([spc_subfile(ONE, 2, bits=16)], POINTS, flags=1, exponent=2), [ONE]),
    "spc, big-endian": (
        spc([spc_subfile(ONE, 2, order=">")], POINTS, exponent=2, order=">"),
        [ONE],
    ),
    "spc, mixed exponents": (
        spc([spc_subfile(ONE / 16, -2), spc_subfile(TWO, FLOATS)], POINTS, exponent=-2),
        [ONE / 16, TWO],
    ),
    "spc, blank exponents": (spc([spc_subfile(ONE, FLOATS, stated=0)] * 2, POINTS), [ONE, ONE]),
    "old spc": (old_spc([spc_subfile(ONE, 12, old=True)], POINTS, 12), [ONE]),
    "old spc, 16 bits": (old_spc([spc_subfile(ONE, 2, bits=16)], POINTS, 2, flags=1), [ONE]),
    "old multifile": (
        old_spc([spc_subfile(ONE, 2, old=True), spc_subfile(TWO, 7, old=True)], POINTS, 2, flags=4),
        [ONE, TWO],
    ),
}
OWN_AXES = [spc_subfile(ONE, 2, axis=UNEVEN), spc_subfile(TWO, FLOATS, axis=UNEVEN)]
ON_UNEVEN_AXIS = {
    "spc, X array": (spc(ONE_AS_FLOATS, POINTS, flags=0x80, axis=UNEVEN), [ONE]),
    "spc, own axes": (spc(OWN_AXES, 0, flags=0xC0), [ONE, TWO]),
    "spc, directory": (spc_with_directory(*OWN_AXES), [ONE, TWO]),
}
FROM_ASD = {
    "asd": (asd(ONE * WHITE, WHITE), [ONE]),
    "asd, shown as counts": (asd(ONE * WHITE, WHITE, version=b"as6", shown=0), [ONE]),
    "asd, version 1": (asd(ONE, version=b"ASD"), [ONE]),
    "asd, version 5 of counts": (asd(ONE * WHITE, WHITE, version=b"as5"), [ONE]),
    "asd, version 5 of ratios": (asd(ONE, WHITE, version=b"as5"), [ONE]),
}
SOUND = IN_WAVENUMBERS | IN_WAVELENGTHS | ON_UNEVEN_AXIS | FROM_ASD


@pytest.fixture
def read(tmp_path):
    def read_content(content):
        (reader,) = readers_of(content)
        (tmp_path / "scan").write_bytes(content)
        return reader.read("scan.000", tmp_path / "scan")

    return read_content


@pytest.mark.parametrize(
    ("name", "axis", "unit", "quantity"),
    [
        *((name, WAVENUMBERS, "cm-1", ABSORBANCE) for name in IN_WAVENUMBERS),
        *((name, WAVELENGTHS, "nm", ABSORBANCE) for name in IN_WAVELENGTHS),
        *((name, UNEVEN, "nm", ABSORBANCE) for name in ON_UNEVEN_AXIS),
        *((name, ASD_WAVELENGTHS, "nm", REFLECTANCE) for name in FROM_ASD),
    ],
)
def test_a_sound_file_gives_what_was_written(read, name, axis, unit, quantity):
    content, spectra = SOUND[name]
    scans = read(content)
    np.testing.assert_allclose(scans.values, spectra, rtol=1e-15)
    np.testing.assert_array_equal(scans.positions, axis)
    assert (scans.unit, scans.quantity) == (unit, quantity)


STATED = [
    (opus(SINGLE_CHANNEL, opus_spectrum(ONE, 12)), "cm-1", REFLECTANCE),
    (opus(opus_spectrum(ONE, 5, stated={"DXU": "MI"})), "um", Quantity.TRANSMITTANCE),
    (opus(SINGLE_CHANNEL, BACKGROUND), "cm-1", INTENSITY),
    (opus(opus_spectrum(ONE, derivative=2)), "cm-1", Quantity.UNSTATED),
    (omnic(omnic_spectrum(ONE, x_code=3, y_code=16)), "nm", Quantity.PERCENT_TRANSMITTANCE),
    (spc(ONE_AS_FLOATS, POINTS, codes=(0, 0), log=b"\xff" * 64), "", Quantity.UNSTATED),
    (spc(ONE_AS_FLOATS, POINTS, codes=(1, 129)), "cm-1", REFLECTANCE),
    (
        spc([spc_subfile(ONE * 100, FLOATS)], POINTS, codes=(2, 129)),
        "um",
        Quantity.PERCENT_REFLECTANCE,
    ),
    (
        spc(ONE_AS_FLOATS, POINTS, flags=0x20, codes=(0, 0), labels=b"Wavelength (nm)\0Log(1/R)"),
        "nm",
        ABSORBANCE,
    ),
    (asd(ONE * WHITE, WHITE, shown=6), "nm", Quantity.TRANSMITTANCE),
    (perkin_elmer(ONE, "nm", "%R"), "nm", Quantity.PERCENT_REFLECTANCE),
    (perkin_elmer(ONE, "µm", "%T"), "um", Quantity.PERCENT_TRANSMITTANCE),
]


@pytest.mark.parametrize(("content", "unit", "quantity"), STATED, ids=range(len(STATED)))
def test_unit_and_quantity_are_the_files(read, content, unit, quantity):
    scans = read(content)
    assert (scans.unit, scans.quantity) == (unit, quantity)


def test_a_group_names_its_spectra(read):
    assert read(SOUND["spg"][0]).names == ["a", "b"]


def test_asd_counts_without_a_reference_stay_counts(read):
    scans = read(asd(WHITE))
    np.testing.assert_array_equal(scans.values, [WHITE])
    assert scans.quantity == INTENSITY
    assert "No white reference" in scans.notes[0]


ENDLESS_PARAMETER = opus(opus_spectrum(ONE)).replace(
    b"NPT\0" + struct.pack("<hh", 0, 2), b"NPT\0" + struct.pack("<hh", 0, -4)
)
REFUSED = [
    (opus(opus_spectrum(ONE, 2, beam=1)), "interferogram"),
    (opus(opus_spectrum(ONE, 2, beam=1), BACKGROUND), "interferogram"),
    (omnic(omnic_spectrum(ONE, x_code=2, y_code=22)), "interferogram"),
    (spc(ONE_AS_FLOATS, POINTS, codes=(22, 1)), "interferogram"),
    (perkin_elmer(ONE, "cm", "EGY"), "interferogram"),
    (opus(opus_spectrum(ONE, stated={"NPT": 22}), SINGLE_CHANNEL), "point count"),
    (opus(opus_spectrum(TWO), opus_spectrum(ONE, stated={"NPT": 22})), "point count"),
    (opus(opus_spectrum(ONE, stated={"NPT": 15})), "point count"),
    (omnic(omnic_spectrum(ONE, points=20)), "point count"),
    (spc(ONE_AS_FLOATS, 15), "point count"),
    (spc(ONE_AS_FLOATS, 22, log=bytes(64)), "point count"),
    (asd(ONE * WHITE, WHITE, points=20), "point count"),
    (asd(ONE, version=b"ASD", points=15), "point count"),
    (perkin_elmer(ONE, points=20), "point count"),
    (perkin_elmer(ONE, step=-100), "point count"),
    (omnic(omnic_spectrum(ONE), omnic_spectrum(TWO, first=8000)), "different axes"),
    (spc([OWN_AXES[0], spc_subfile(TWO, 2, axis=UNEVEN + 1)], 0, flags=0xC0), "different axes"),
    (spc(ONE_AS_FLOATS, POINTS, flags=0x80, axis=UNEVEN % 7), "neither rises nor falls"),
    (omnic(omnic_spectrum(ONE), omnic_spectrum(TWO, y_code=16)), "mixes"),
    (b"Spectral Exte File" + bytes(400), "series"),
    (perkin_elmer(ONE, data_set=5100), "not one spectrum"),
    (ENDLESS_PARAMETER, "damaged"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_a_refusal_names_the_file_and_the_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"^scan\.000 .*{cause}"):
        read(content)


# The old multifile does not state how many subfiles it has.
@pytest.mark.parametrize("name", [name for name in SOUND if name != "old multifile"])
def test_a_truncated_file_is_refused(tmp_path, name):
    content, _ = SOUND[name]
    (reader,) = readers_of(content)
    for size in range(len(content) - 1, -1, -23):
        (tmp_path / "scan").write_bytes(content[:size])
        with pytest.raises(InputError, match="truncated"):
            reader.read("scan", tmp_path / "scan")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32-be"])
@pytest.mark.parametrize(
    "first", ["SKU", "OL", "pM", "Mass", "Lot", "K", "ASD", "as7", "PEPE", "Spectral Data File"]
)
def test_a_table_is_taken_for_no_instrument_file(first, encoding):
    table = f"{first},1100,1102\n" + "a,0.5,0.25\n" * 50
    assert not readers_of(table.encode(encoding))


def test_an_archive_is_taken_for_no_instrument_file():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as workbook:
        workbook.writestr("mimetype", bytes(600))
    for content in (archive.getvalue(), gzip.compress(bytes(600)), b"", bytes(600)):
        assert not any(matches(content) for matches in READERS)


@pytest.mark.parametrize("name", SOUND)
def test_mutations_are_read_soundly_or_refused(tmp_path, name):
    outcomes = fuzz(SOUND[name][0], ROUNDS, tmp_path / "mutation")
    assert outcomes["read"] and outcomes["refused"]
