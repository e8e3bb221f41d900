"""Run the fold loop's pieces on a Dask cluster."""

import logging
import math
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from nirclf.errors import InputError, NirclfError
from nirclf.parallel.threads import Progress, Result, Runner, Shared, one_blas_thread, run_batch

# A live scheduler answers well within this, so a wrong address fails quickly.
_CONNECT_SECONDS = 3
# Long enough for a worker that died to be restarted.
_WORKER_SECONDS = 30
# Few, large batches: each costs the scheduler several milliseconds.
_BATCHES_A_THREAD = 2


def _on_worker(function: Callable[..., Result], arguments: tuple[Any, ...], value: Any) -> Result:
    one_blas_thread()  # and left so: the worker's other threads are in here too
    return function(value, *arguments)


class ClusterRunner(Runner):
    """A runner whose tasks go to the workers of a Dask client."""

    def __init__(self, client: Any, progress: Progress | None) -> None:
        super().__init__(1, progress)
        self.client = client

    def share(self, value: object) -> Shared:
        """Send a value to the cluster once, and return its handle."""
        # As a task rather than scattered, so that the scheduler can restore it if workers die.
        warnings.filterwarnings("ignore", "Sending large graph")
        return self.client.submit(pickle.loads, pickle.dumps(value), pure=False)

    def derive(self, function: Callable[..., object], shared: Shared, *more: object) -> Shared:
        """Compute on a worker what many tasks will need, and return its handle."""
        # Bound to the function, since Dask would take tuples and dataclasses apart.
        return self.client.submit(partial(_on_worker, function, more), shared, pure=False)

    def _run(
        self, function: Callable[..., Result], shared: Shared, items: Sequence[Any]
    ) -> Iterator[Result]:
        threads = max(1, sum(self.client.nthreads().values()))
        size = max(1, math.ceil(len(items) / (_BATCHES_A_THREAD * threads)))
        parts = [items[start : start + size] for start in range(0, len(items), size)]
        for future in [self.derive(run_batch, shared, function, part) for part in parts]:
            yield from self._wait(future)

    def _wait(self, future: Any) -> Any:
        """The result, however long it takes, so long as the cluster has a worker."""
        try:
            while True:
                try:
                    return future.result(timeout=_CONNECT_SECONDS)
                except TimeoutError:
                    self.client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The cluster has had no worker for {_WORKER_SECONDS} seconds."
            ) from None


@contextmanager
def connect(address: str, progress: Progress | None) -> Iterator[Runner]:
    """A runner on the scheduler at this address, for the length of the block."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            '--scheduler needs Dask: run pip install ".[dask]" in the nirclf folder.'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}.") from None
    # The client logs a traceback for each attempt to reach a scheduler that has gone.
    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        with client:
            try:
                yield ClusterRunner(client, progress)
            except NirclfError:
                raise
            except Exception as error:
                # Dask tells of a lost scheduler by several exceptions, bare ones among them.
                if isinstance(error, KilledWorker | CancelledError) or client.status != "running":
                    reason = str(error).partition("\n")[0]
                    raise NirclfError(f"The cluster at {address} failed: {reason}") from error
                raise
    finally:
        log.setLevel(level)
