"""Benchmarks; docs/performance.md says how to run and read them."""

import os

# Before NumPy loads, and inherited by every peer: one thread each, unless a race says otherwise.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
