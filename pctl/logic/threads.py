"""Work spread over every core. NumPy and the kernels release the interpreter lock."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from numba import config
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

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
    """`map`, in order, with only a few tasks and results in memory at a time."""
    cores = core_count()
    if cores == 1 or (isinstance(tasks, Sized) and len(tasks) < 2):
        yield from map(function, tasks)
        return
    with ThreadPoolExecutor(cores, _NAME) as pool:
        running: deque[Future[Result]] = deque()
        for task in tasks:
            running.append(pool.submit(function, task))
            if len(running) > cores:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
