"""`map` on a few threads, for work that releases the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def pipelined(
    function: Callable[[Task], Result], tasks: Iterable[Task], threads: int, name: str = ""
) -> Iterator[Result]:
    """In order, with only a few tasks and results in memory at a time. `name` is the threads'."""
    with ThreadPoolExecutor(threads, name) as pool:
        running: deque[Future[Result]] = deque()
        for task in tasks:
            running.append(pool.submit(function, task))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
