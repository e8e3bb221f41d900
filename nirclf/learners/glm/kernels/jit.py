"""How kernels are compiled and cached, and how they call BLAS.

This file and `linking.py` use numba's internals, which is why its version is bounded:

- `_nrt` and the two `no_..._wrapper` options leave out code that no kernel needs;
- `caching`, `serialize` and a dispatcher's `_cache` let a run survive a faulty cache;
- `registry` starts numba up while a file is being read;
- `event` tells when compiling begins, so that the user learns the reason for the wait;
- `cgutils`, `types` and llvmlite emit the calls to BLAS.
"""

import gc
import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import caching, cgutils, event, registry, serialize, types
from numba.extending import get_cython_function_address, intrinsic, overload

from nirclf.errors import InputError
from nirclf.learners.glm.kernels.linking import HelperCompiler, KernelCompiler

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined, unused-ignore]
    raise InputError(
        "The solver calls BLAS from compiled code, so it cannot run with NUMBA_DISABLE_JIT set; "
        "unset that variable."
    )

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    # Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",  # a test for division by zero would stop loops from vectorising
    "nogil": True,  # splits are fitted on threads
    "no_cfunc_wrapper": True,  # nothing calls a kernel from C, so save compiling the wrapper
    "_nrt": False,  # nothing is allocated, so reference counting would only cost time
}
_HELPER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": HelperCompiler}
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_CHECKSUM = zlib.crc32(b"".join(source.read_bytes() for source in _SOURCES))


def helper(function: Function) -> Function:
    """Compile a function as part of the kernels that call it. Python cannot call it."""
    return cast(Function, numba.njit(**_HELPER_OPTIONS)(function))


def exact(function: Function) -> Function:
    """A helper whose arithmetic must stay as written."""
    return cast(Function, numba.njit(**_OPTIONS | {"fastmath": False})(function))


def inlined(function: Function) -> Function:
    """A helper that returns a view of an array, which needs reference counts unless inlined."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def by_layout(dense: Callable[..., Any], sparse: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is the one or the other function, by the type of its first argument.

    So a run compiles only the layout that it uses.
    """

    def either(*arguments: Any) -> None:
        raise NotImplementedError("This is for compiled code only.")

    @wraps(dense)  # numba compares the signatures
    def choose(z: Any, *others: Any) -> Any:
        return dense if isinstance(z, types.Array) else sparse

    overload(either, jit_options=_HELPER_OPTIONS, strict=False)(choose)
    return either


class _CheckedEntry(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Machine code in zlib's framing, whose checksum keeps damaged code from being run."""

    def reduce(self, compiled: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(compiled)), level=0)

    def rebuild(self, target_context: Any, payload: bytes) -> Any:
        return super().rebuild(target_context, pickle.loads(zlib.decompress(payload)))


class _OptionalCache(caching.FunctionCache):  # type: ignore[misc]
    """A cache whose faults cost a compilation. numba's own would end the run."""

    _impl_class = _CheckedEntry

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # unpickling a damaged file can raise almost anything
            self._start_afresh()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # read-only, or the disk is full
            super().save_overload(signature, compiled)

    def _start_afresh(self) -> None:
        """Empty the index, because saving reads it first."""
        try:
            self.flush()
        except OSError:
            self.disable()


def kernel(function: Function) -> Function:
    """An entry point, compiled at its first call and kept on disk."""
    # numba watches one file only, so the cache entry is named after all of them.
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    compiled = numba.njit(pipeline_class=KernelCompiler, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled._cache = _OptionalCache(function)
    return cast(Function, compiled)


def load_runtime() -> None:
    """Do the half of numba's start-up that it leaves until the first call."""
    registry.cpu_target.typing_context.refresh()
    registry.cpu_target.target_context.refresh()


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says once that the solver is being compiled, and pauses garbage collection meanwhile."""

    announced = was_collecting = False
    depth = 0

    def on_start(self, started: Any) -> None:
        if not self.depth:  # the collector would spend a tenth of the time, and find little
            self.was_collecting = gc.isenabled()
            gc.disable()
        self.depth += 1
        if not self.announced and started.data["dispatcher"].__module__.startswith(__package__):
            self.announced = True
            logging.getLogger("nirclf").info("Compiling the solver, on this first run only.")

    def on_end(self, ended: Any) -> None:
        self.depth -= 1
        if not self.depth and self.was_collecting:
            gc.enable()


event.register("numba:compile", _CompileNotice())


def _fortran(library: str, name: str) -> Callable[..., None]:
    """Bind one of SciPy's BLAS or LAPACK routines, which take every argument by address.

    Unlike np.dot, this works on part of a matrix in place; unlike ctypes, it can be cached.
    """
    symbol = f"nirclf_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.{library}", name))

    def emit(context: Any, builder: Any, signature: Any, packed: Any) -> None:
        addresses = []
        values = cgutils.unpack_tuple(builder, packed[0])
        for kind, value in zip(signature.args[0], values, strict=True):
            if isinstance(kind, types.Array):
                address = context.make_array(kind)(context, builder, value).data
            else:
                # SciPy's BLAS takes 32-bit integers.
                is_index = isinstance(kind, types.Integer) and kind.bitwidth == 64
                scalar = builder.trunc(value, ir.IntType(32)) if is_index else value
                address = cgutils.alloca_once_value(builder, scalar)
            addresses.append(builder.bitcast(address, cgutils.voidptr_t))
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(addresses))
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, symbol), addresses)

    def declare(typing_context: Any, *arguments: Any) -> Any:
        return types.void(types.StarArgTuple.from_types(arguments)), emit

    return cast(Callable[..., None], intrinsic(declare))


# BLAS takes its options as letters.
LOWER, PLAIN, RIGHT, TRANSPOSED = (np.uint8(ord(letter)) for letter in "LNRT")
dgemm = _fortran("cython_blas", "dgemm")
dsyrk = _fortran("cython_blas", "dsyrk")
dtrsm = _fortran("cython_blas", "dtrsm")
dpotrf = _fortran("cython_lapack", "dpotrf")
