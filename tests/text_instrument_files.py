"""Small files in the instruments' text formats and in MATLAB's, written for the tests."""

import io
from itertools import groupby

import numpy as np
from scipy.io import savemat
from scipy.io.matlab import MatlabObject

AXIS = np.arange(1100.0, 1220.0, 2)
COUNTS = np.round(5000 + 3000 * np.sin(AXIS / 15)).astype(int)
SPECTRUM = COUNTS / 10_000
SPECTRA = np.outer([1, 0.9, 0.8, 0.7], SPECTRUM)
FORMS = ["AFFN", "PAC", "SQZ", "SQZDUP", "DIF", "DIFDUP"]


def lettered(number, positive, negative=""):
    first, *rest = str(abs(number))
    return (negative if number < 0 else positive)[int(first)] + "".join(rest)


def encoded(numbers, form):
    if form in ("AFFN", "PAC"):
        return "".join(f" {n}" if form == "AFFN" else f"{n:+d}" for n in numbers)
    tokens = [lettered(n, "@ABCDEFGHI", " abcdefghi") for n in numbers]
    if form.startswith("DIF"):
        tokens[1:] = [lettered(n, "%JKLMNOPQR", " jklmnopqr") for n in np.diff(numbers)]
    if not form.endswith("DUP"):
        return "".join(tokens)
    runs = [(token, len(list(run))) for token, run in groupby(tokens)]
    return "".join(token + (lettered(n, " STUVWXYZs") if n > 1 else "") for token, n in runs)


def ordinates(counts, form, axis):
    width = 13 if form.startswith("DIF") else 12  # a line of differences overlaps the next
    starts = range(0, len(counts), 12)
    return "".join(f"{axis[i]:g}{encoded(counts[i : i + width], form)}\n" for i in starts)


def jcamp(counts=COUNTS, form="DIFDUP", axis=None, **changes):
    axis = 1100 + 2.0 * np.arange(len(counts)) if axis is None else axis
    labels = {
        "TITLE": "tablet",
        "JCAMP-DX": "4.24 $$ a comment",
        "DATA_TYPE": "INFRARED SPECTRUM",
        "XUNITS": "NANOMETERS",
        "YUNITS": "ABSORBANCE",
        "YFACTOR": "1E-4",
        "FIRSTX": axis[0],
        "LASTX": axis[-1],
        "NPOINTS": len(counts),
    }
    head = "".join(f"##{label}= {value}\n" for label, value in (labels | changes).items())
    if form == "XYPOINTS":
        pairs = "".join(f"{x}, {y};\n" for x, y in zip(axis, counts, strict=True))
        return f"{head}##XYPOINTS=(XY..XY)\n{pairs}##END=\n"
    return f"{head}##XYDATA=(X++(Y..Y))\n{ordinates(counts, form, axis)}##END=\n"


def link(*blocks):
    return f"##TITLE=all\n##DATA TYPE=LINK\n##BLOCKS={len(blocks)}\n{''.join(blocks)}##END=\n"


def ntuples():
    head = (
        "##TITLE=series\n##JCAMP-DX=5.01\n##DATA TYPE=INFRARED SPECTRUM\n##NTUPLES=IR\n"
        "##SYMBOL=X, Y, T\n##VAR_DIM=60, 60, 2\n##UNITS=1/CM, ABSORBANCE, SECONDS\n"
        "##FIRST=1100,,1\n##LAST=1218,,2\n##FACTOR=1, 0.0001, 1\n"
    )
    pages = (
        f"##PAGE=T={t}\n##DATA TABLE=(X++(Y..Y)), XYDATA\n{ordinates(t * COUNTS, 'DIF', AXIS)}"
        for t in (1, 2)
    )
    return f"{head}{''.join(pages)}##END NTUPLES=IR\n##END=\n"


def rows(template, axis=AXIS, values=SPECTRUM):
    return "".join(template.format(x=x, y=y) + "\n" for x, y in zip(axis, values, strict=True))


def sed(heading="Reflect. %"):
    return (
        "Comment: \nVersion: 2.2\nInstrument: PSR\nMeasurement: REFLECTANCE\nChannels: 60\n"
        f"Data:\nWvl\tRad. (Ref.)\t{heading}\n" + rows(" {x}\t2.5E+000\t{y:.4f}")
    )


def sig(axis=AXIS):
    head = "/*** Spectra Vista SIG Data ***/\nexternal data mask= 0\ndata= \n"
    return head + rows("{x}  400.00  40.00  {y:.4f}", axis)


def nano():
    return (
        "Method:,Column 1,,\nShift Vector Coefficients:,-10.5,0.07,-0.0001,,\n"
        "Digital Resolution:,60,,\nWavelength (nm),Absorbance (AU),Reference Signal (unitless),"
        "Sample Signal (unitless)\n" + rows("{x},{y:.4f},1000.00,900.00")
    )


def mat(variables, **options):
    stream = io.BytesIO()
    savemat(stream, variables, **options)
    return stream.getvalue()


def cells(*table):
    array = np.empty((len(table), len(table[0])), object)
    for i, j in np.ndindex(array.shape):
        array[i, j] = table[i][j]
    return array


def dataset():
    fields = {
        "data": SPECTRA,
        "label": cells([np.array(["a", "b", "c", "d"]), ""], ["", ""]),
        "axisscale": cells(["", ""], [AXIS, "Wavelength (nm)"]),
        "class": cells([np.array([1, 2, 2, 1]), "origin"], ["", ""]),
        "classlookup": cells([cells([1, "north"], [2, "south"])], [""]),
        "include": cells([np.arange(1, 4)], [np.arange(1, 61)]),
    }
    record = np.empty((1, 1), [(name, object) for name in fields])
    for name, value in fields.items():
        record[name][0, 0] = value
    return MatlabObject(record, "dataset")
