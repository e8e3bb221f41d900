"""Mutate binary instrument files, and check that each is read soundly or refused in one line.

To run it on files of your own: python -m tests.binary_fuzz ROUNDS FILE...
"""

import random
import struct
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

from nirclf.errors import InputError
from nirclf.read.instruments import asd, binary_signatures, omnic, opus, perkin_elmer, spc

READERS = {
    binary_signatures.is_opus: opus,
    binary_signatures.is_omnic: omnic,
    binary_signatures.is_spc: spc,
    binary_signatures.is_asd: asd,
    binary_signatures.is_perkin_elmer: perkin_elmer,
}
EXTREMES = [
    *(struct.pack("<i", count) for count in (0, 1, -1, -4, 2**16, 2**26, 2**31 - 1, -(2**31))),
    *(struct.pack("<h", count) for count in (0, -1, -4, 2**15 - 1)),
    *(struct.pack("<f", number) for number in (np.nan, np.inf, 1e8, 3e38)),
    *(struct.pack("<d", number) for number in (np.nan, -np.inf, 1e308, 5e-324)),
]
MOST_SECONDS = 5
MOST_BYTES_PER_BYTE = 40
SPARE_BYTES = 2**20


def readers_of(content):
    return [reader for matches, reader in READERS.items() if matches(content[:4096])]


def mutated(content, rng):
    content = bytearray(content)
    # OPUS keeps its counts in parameter blocks, which may lie anywhere.
    landmarks = [0, *(at for at in (content.find(b"NPT\0"), content.rfind(b"NPT\0")) if at > 0)]
    for _ in range(rng.choice([1, 1, 2, 6])):
        reach = rng.choice([32, 128, 640, 2048, len(content)])
        at = (rng.choice(landmarks) + rng.randrange(reach + 1)) % (len(content) + 1)
        action = rng.random()
        if action < 0.1:
            del content[at:]
        elif action < 0.15:
            del content[at : at + rng.choice([1, 4, 100])]
        elif action < 0.55:
            content[at : at + 1] = rng.randbytes(1)
        else:
            extreme = rng.choice(EXTREMES)
            at -= at % rng.choice([1, 2, 4])
            content[at : at + len(extreme)] = extreme
    return bytes(content)


def outcome(reader, path):
    try:
        scans = reader.read("the.file", path)
    except InputError as error:
        assert str(error).startswith("the.file ") and str(error).isprintable()
        return "refused"
    assert scans.values.ndim == 2 and scans.values.size
    assert scans.values.shape[1] == len(scans.positions)
    assert set(np.sign(np.diff(scans.positions))) in ({1}, {-1})
    return "read"


def fuzz(content, rounds, path):
    """How many mutations were read and refused. One that fails is left at `path`."""
    (reader,) = readers_of(content)
    rng = random.Random(len(content))
    outcomes = Counter()
    tracemalloc.start()
    try:
        for _ in range(rounds):
            mutation = mutated(content, rng)
            assert len(readers_of(mutation)) <= 1
            path.write_bytes(mutation)
            tracemalloc.reset_peak()
            before, _ = tracemalloc.get_traced_memory()
            started = time.process_time()
            outcomes[outcome(reader, path)] += 1
            _, peak = tracemalloc.get_traced_memory()
            assert time.process_time() - started < MOST_SECONDS
            assert peak - before < SPARE_BYTES + MOST_BYTES_PER_BYTE * len(content)
    finally:
        tracemalloc.stop()
    return outcomes


if __name__ == "__main__":
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:]:
            found = fuzz(Path(name).read_bytes(), int(sys.argv[1]), Path(folder) / "mutation")
            print(name, dict(found), flush=True)
