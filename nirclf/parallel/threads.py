"""Run the independent pieces of a job on threads."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from copy import copy
from functools import cache, partial
from typing import Any, TypeVar

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # what is running, how much is done, and of how much
Shared = Any  # a value, or its handle on the cluster

# A batch is at most this fraction of the job, so that progress moves in steps of 5% or less.
_FEWEST_BATCHES = 20
# What is left is cut into so many batches a thread, which lets a slow one be caught up.
_BATCHES_A_THREAD = 4


def usable_cores() -> int:
    """How many cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _blas(with_kernels: bool) -> Any:
    if with_kernels:
        import scipy.linalg  # noqa: F401  (loads the second BLAS, which the kernels call)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def one_blas_thread(with_kernels: bool = True) -> AbstractContextManager[Any]:
    """Our threads go over splits; BLAS's own would compete, and reorder its sums.

    Work that fits nothing needs only NumPy's BLAS, and so is spared loading SciPy.
    """
    limit: AbstractContextManager[Any] = _blas(with_kernels).limit(limits=1)
    return limit


def _no_progress(label: str, done: int, total: int) -> None:
    """Show nothing."""


class Runner:
    """Maps a function over items on `jobs` threads; None means one for each core."""

    def __init__(self, jobs: int | None = 1, progress: Progress | None = None) -> None:
        self.jobs = jobs or usable_cores()
        self.progress: Progress = _no_progress if progress is None else progress

    @classmethod
    def as_scikit_learn_counts(cls, jobs: int | None) -> "Runner":
        """A runner for a Python caller, to whom -1 means every core."""
        return cls(jobs if jobs is not None and jobs > 0 else None)

    def without_progress(self) -> "Runner":
        """The same runner, for work inside a job that shows its own progress."""
        silent = copy(self)
        silent.progress = _no_progress
        return silent

    def share(self, value: object) -> Shared:
        """Make a value available to every task. Threads need no copy."""
        return value

    def derive(self, function: Callable[..., object], shared: Shared, *more: object) -> Shared:
        """Compute once what many tasks will need."""
        return function(shared, *more)

    def map(
        self, label: str, function: Callable[..., Result], shared: Shared, items: Sequence[Any]
    ) -> Iterator[Result]:
        """function(shared, item) for each item, in order."""
        self.progress(label, 0, len(items))
        for done, result in enumerate(self._run(function, shared, items), 1):
            self.progress(label, done, len(items))
            yield result

    def _run(
        self, function: Callable[..., Result], shared: Shared, items: Sequence[Any]
    ) -> Iterator[Result]:
        with one_blas_thread():
            if self.jobs == 1 or len(items) == 1:
                yield from (function(shared, item) for item in items)
                return
            with ThreadPoolExecutor(self.jobs) as pool:
                work = partial(run_batch, shared, function)
                for results in pool.map(work, _batches(items, self.jobs)):
                    yield from results


def _batches(items: Sequence[Any], threads: int) -> Iterator[Sequence[Any]]:
    """Large at first, to spare hand-overs, and single at the end, so that no thread idles."""
    start = 0
    while start < len(items):
        fair_share = (len(items) - start) // (_BATCHES_A_THREAD * threads)
        size = max(1, min(len(items) // _FEWEST_BATCHES, fair_share))
        yield items[start : start + size]
        start += size


def run_batch(shared: Any, function: Callable[..., Result], batch: Sequence[Any]) -> list[Result]:
    """function(shared, item) for each item of one batch."""
    return [function(shared, item) for item in batch]
