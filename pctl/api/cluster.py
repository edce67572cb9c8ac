"""`map` over the workers of a Dask cluster, so that one function serves here and there."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING, Any

from pctl.errors import PctlError, missing_extra

if TYPE_CHECKING:
    from distributed import Client, Future

LOCAL = "local"
SECONDS_TO_CONNECT = 10.0
SECONDS_WITHOUT_WORKERS = 60.0
_TASKS_A_THREAD = 3
"""Tasks under way for each worker thread: enough to keep it busy, few enough to bound memory."""


@contextmanager
def cluster_mapper(address: str | None) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` that runs on the scheduler at `address`, or in this process where that is None.

    The address `local` starts a worker process for each core, on loopback only, until the block
    ends. Results come in order, and the work of a worker that is lost is done again by another.
    """
    if address is None:
        yield map
        return
    try:
        import dask
        import distributed
    except ImportError:
        raise missing_extra("--cluster", "cluster") from None
    with ExitStack() as stack:
        # Arguments travel inside their task on purpose: data that is scattered dies with a worker.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
        )
        if address == LOCAL:
            address = stack.enter_context(_local_cluster()).scheduler_address
        try:
            client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise PctlError(
                f"Cannot reach a Dask scheduler at {address}.",
                hint="Give the tcp://HOST:PORT that `dask scheduler` prints, or --cluster local.",
            ) from error
        stack.enter_context(client)
        _check_versions(client)
        yield partial(_map, client)


def _local_cluster() -> Any:
    from distributed import LocalCluster

    return LocalCluster(
        host="127.0.0.1",
        threads_per_worker=1,
        # The scheduler answers HTTP even without a dashboard, by default on every interface.
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        env={"NUMBA_NUM_THREADS": "1"},
    )


def _check_versions(client: "Client") -> None:
    """Another version could count differently, and its counts would be added without a sign."""
    ours = metadata.version("pctl")
    for worker, theirs in client.run(partial(metadata.version, "pctl"), on_error="return").items():
        if theirs != ours:
            found = f"pctl {theirs}" if isinstance(theirs, str) else "no pctl"
            raise PctlError(
                f"The worker at {worker} has {found}, and this machine has pctl {ours}.",
                hint="Install the same version for the scheduler and every worker.",
            )


def _map(
    client: "Client", function: Callable[..., Any], *iterables: Iterable[Any]
) -> Iterator[Any]:
    under_way: deque[Future] = deque()
    try:
        threads = sum(client.nthreads().values())
        for arguments in zip(*iterables, strict=False):
            # Bound by `partial`, so that Dask does not search the arguments for tasks of its own.
            under_way.append(client.submit(_call, partial(function, *arguments), pure=False))
            if len(under_way) >= _TASKS_A_THREAD * max(threads, 1):
                yield _result(client, under_way.popleft())
                threads = sum(client.nthreads().values())
        while under_way:
            yield _result(client, under_way.popleft())
    except (CancelledError, OSError) as error:
        if isinstance(error, OSError) and client.status == "running":
            raise
        raise PctlError(
            "The connection to the Dask scheduler was lost.", hint="Start it, and run again."
        ) from error


def _call(task: Callable[[], Any]) -> Any:
    return task()


def _result(client: "Client", future: "Future") -> Any:
    from distributed import KilledWorker

    last_seen = time.monotonic()
    while True:
        try:
            return future.result(timeout=1)
        except KilledWorker as error:
            raise PctlError(
                "One part of the data has killed every worker that took it.",
                hint="Give the workers more memory, or split the data into smaller files.",
            ) from error
        except TimeoutError:
            if future.status == "error":
                return future.result()
        if client.status != "running" or client.nthreads():
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > SECONDS_WITHOUT_WORKERS:
            raise PctlError(
                "The Dask scheduler has no workers.",
                hint="Start some: dask worker ADDRESS --nthreads 1",
            )
