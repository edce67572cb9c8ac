"""Work spread over every core. NumPy and the kernels release the interpreter lock."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager
from functools import cache

from numba import config
from threadpoolctl import ThreadpoolController

from pctl.data.pipeline import Result, Task, pipelined

_NAME = f"pctl-{os.getpid()}"


def core_count() -> int:
    """The cores to use: all, unless NUMBA_NUM_THREADS says fewer or the work is already spread."""
    if threading.current_thread().name.startswith(_NAME):
        return 1
    return int(config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def blas_threads(count: int) -> AbstractContextManager[object]:
    """On small matrices, and beside our own threads, those of BLAS only spin and wait."""
    return _controller().limit(limits=count, user_api="blas")


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def threaded_map(function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    """`map`, in order, on every core that is not in use already."""
    cores = core_count()
    if cores == 1 or (isinstance(tasks, Sized) and len(tasks) < 2):
        return map(function, tasks)
    return pipelined(function, tasks, cores, _NAME)
