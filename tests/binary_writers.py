"""Small files in the binary instrument formats, written from their layouts."""

import struct

import numpy as np

FLOATS = -128


def stored(values, kind):
    return np.asarray(values).astype(kind).tobytes()


def opus_type(kind, beam=3, role=0, derivative=0, form=0):
    return 3 | beam << 2 | role << 4 | kind << 10 | derivative << 17 | form << 19


def opus_parameters(**parameters):
    content = b""
    for name, value in parameters.items():
        if isinstance(value, int):
            code, field = 0, struct.pack("<i", value)
        elif isinstance(value, float):
            code, field = 1, struct.pack("<d", value)
        else:
            code, field = 3, value.encode().ljust(4, b"\0")
        content += struct.pack("<4shh", name.encode(), code, len(field) // 2) + field
    return content + b"END".ljust(8, b"\0")


def opus_spectrum(values, kind=4, *, spare=0, stated=None, **codes):
    """A data block and its status block."""
    status = {"DPF": 1, "NPT": values.shape[-1], "FXV": 9000.0, "LXV": 4000.0, "CSF": 1.0}
    status |= {"MNY": float(values.min()), "MXY": float(values.max()), "DXU": "WN"}
    status |= stated or {}
    number_type = "<i4" if status["DPF"] == 2 else "<f4"
    if values.ndim == 2:
        codes["form"] = 2
        data = struct.pack("<6I", 0, len(values), 24, 4 * values.shape[1], 160, 0)
        data += b"".join(stored(row, number_type) + bytes(160) for row in values)
    elif codes.get("form") == 4:
        data = bytes(4 * spare) + stored(values, number_type)
    else:
        data = stored(values, number_type) + bytes(4 * spare)
    return [
        (opus_type(kind, **codes), data),
        (opus_type(kind, role=1, **codes), opus_parameters(**status)),
    ]


def opus(*spectra):
    blocks = [block for spectrum in spectra for block in spectrum]
    capacity = len(blocks) + 2
    directory, body = b"", b""
    for block_type, content in blocks:
        start = 24 + 12 * capacity + len(body)
        directory += struct.pack("<3I", block_type, len(content) // 4, start)
        body += content
    header = b"\n\n\xfe\xfe" + struct.pack("<d3I", 920622.0, 24, capacity, len(blocks))
    return header + directory.ljust(12 * capacity, b"\0") + body


def omnic_spectrum(values, title="", *, x_code=1, y_code=17, first=9000, points=None):
    header = struct.pack("<4I2f", 3, points or len(values), x_code, y_code, first, 4000)
    return [
        (2, header.ljust(140, b"\0")),
        (107, title.encode().ljust(264, b"\0")),
        (3, stored(values, "<f4")),
    ]


def omnic(*spectra):
    blocks = [block for spectrum in spectra for block in spectrum]
    directory, body = b"", b""
    for key, content in blocks:
        directory += struct.pack("<HII6x", key, 304 + 16 * len(blocks) + len(body), len(content))
        body += content
    header = b"Spectral Data File\r\n".ljust(294, b"\0") + struct.pack("<H8x", len(blocks))
    return header + directory + body


def spc_subfile(values, exponent, *, order="<", bits=32, axis=None, old=False, stated=None):
    if exponent == FLOATS:
        data = stored(values, order + "f4")
    else:
        data = stored(values * 2.0 ** (bits - exponent), f"{order}i{bits // 8}")
    if old and bits == 32:
        data = np.frombuffer(data, "<u2").reshape(-1, 2)[:, ::-1].tobytes()
    if axis is not None:
        data = stored(axis, order + "f4") + data
    own_exponent = exponent if stated is None else stated
    return struct.pack(order + "xb14xI12x", own_exponent, len(values)) + data


def spc(subfiles, points, *, flags=0, exponent=FLOATS, order="<", codes=(3, 2), **parts):
    """The new format. `parts` may give an `axis`, `labels` and a `log`."""
    if len(subfiles) > 1:
        flags |= 0x04
    version = b"K" if order == "<" else b"L"
    fields = (flags, version, exponent, points, 1100, 2500, len(subfiles), *codes)
    body = stored(parts.get("axis", []), order + "f4") + b"".join(subfiles)
    log_start = 512 + len(body) if "log" in parts else 0
    header = struct.pack(order + "BcxbIddIBB", *fields).ljust(218, b"\0")
    header += struct.pack(order + "30sI", parts.get("labels", b""), log_start)
    return header.ljust(512, b"\0") + body + parts.get("log", b"")


def spc_with_directory(first, second):
    """Two subfiles with their own axes, the second stored before the first."""
    content = spc([second, first], 512 + len(first) + len(second), flags=0xC0)
    entries = (512 + len(second), len(first), 0, 512, len(second), 1)
    return content + struct.pack("<IIfIIf", *entries)


def old_spc(subfiles, points, exponent, flags=0):
    header = struct.pack("<BchfffBB", flags, b"M", exponent, points, 1100, 2500, 3, 2)
    return header.ljust(224, b"\0") + b"".join(subfiles)


def asd(values, reference=None, *, version=b"as8", shown=1, points=None, description=b"tile"):
    is_first_version = version == b"ASD"
    number_code, number_type = (0, "<f4") if is_first_version else (2, "<f8")
    fields = struct.pack("<B4xffB4xH", shown, 350, 2, number_code, points or len(values))
    content = (version.ljust(186, b"\0") + fields).ljust(484, b"\0") + stored(values, number_type)
    if is_first_version:
        return content
    flag = 0 if reference is None else -1
    content += struct.pack("<h16xH", flag, len(description)) + description
    return content + stored(values * 0 + 1 if reference is None else reference, number_type)


def perkin_elmer(values, x_label="cm-1", y_label="A", *, points=None, step=None, data_set=120):
    def block(block_id, content):
        return struct.pack("<HI", block_id, len(content)) + content

    def text(label):
        return struct.pack("<HH", 29987, len(label)) + label.encode("latin-1")

    members = {
        35698: struct.pack("<Hdd", 29981, 9000, 4000),
        35700: struct.pack("<Hd", 29979, step or -5000 / (len(values) - 1)),
        35701: struct.pack("<HI", 29995, points or len(values)),
        35703: text(x_label),
        35704: text(y_label),
        35708: struct.pack("<HI", 29974, 8 * len(values)) + stored(values, "<f8"),
    }
    body = b"".join(block(*member) for member in members.items())
    return b"PEPE2D constant interval DataSet file".ljust(44, b"\0") + block(data_set, body)
