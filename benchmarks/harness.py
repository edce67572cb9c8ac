"""Time pctl and a peer side by side, and print how the ratio stands against its target."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

Work = Callable[[], object]
PCTL = str(Path(sys.executable).with_name("pctl"))
SCALE = "PCTL_BENCHMARK_SCALE"
LONG_ENOUGH = 5.0
"""Seconds after which one run is a good enough measure."""


@dataclass(frozen=True)
class Seconds:
    """Returned by work that times itself, to leave its own set-up out."""

    value: float


@dataclass(frozen=True)
class Timing:
    seconds: float
    mib: float
    """Peak resident memory that the work added, with its child processes."""


@dataclass(frozen=True)
class Comparison:
    """One row of the table. `cases()` may build inputs between the rows that it yields."""

    name: str
    ours: Work | Timing
    """Work to time, or its timing where that has been taken already."""
    peer: Work | Timing | None = None
    peer_name: str = ""
    faster: float | None = None
    """Target: the peer takes at least this many times as long."""
    within: float | None = None
    """Target: ours takes at most this many times as long."""
    memory: float | None = None
    """Target: ours needs at most this many MiB."""
    count: tuple[float, str] | None = None
    """How many of what ours handles, to report a rate."""
    repeats: int = 3


def scaled(size: int, least: int = 1) -> int:
    """An input size, shrunk by the `--scale` of `python -m benchmarks`."""
    return max(least, round(size * float(os.environ.get(SCALE, "1"))))


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for inputs, removed afterwards."""
    with TemporaryDirectory() as folder:
        yield Path(folder)


def command(*arguments: object, cwd: Path | None = None) -> Work:
    """Work that runs a program, such as `command(PCTL, "causes")`, and fails if it does."""

    def run() -> None:
        done = subprocess.run(
            list(map(str, arguments)), cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        if done.returncode:
            raise RuntimeError(f"{arguments} failed:\n{done.stderr.decode()}")

    return run


def python(code: str) -> Work:
    """Work that runs `python -c code`."""
    return command(sys.executable, "-c", code)


def measure(work: Work | Timing, repeats: int) -> Timing:
    """The best time of some runs. A first run warms caches and gives the memory."""
    if isinstance(work, Timing):
        return work
    with _memory_samples() as samples:
        times = [_time(work)]
    while len(times) <= repeats and min(times[1:] or [times[0] / 4]) < LONG_ENOUGH:
        times.append(_time(work))
    return Timing(min(times), (max(samples) - samples[0]) / 2**20)


def _time(work: Work) -> float:
    start = time.perf_counter()
    result = work()
    return result.value if isinstance(result, Seconds) else time.perf_counter() - start


@contextmanager
def _memory_samples() -> Iterator[list[int]]:
    def resident() -> int:
        total = 0
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def watch() -> None:
        while not finished.wait(0.02):
            samples.append(resident())

    samples, finished = [resident()], threading.Event()
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        finished.set()
        watcher.join()


def report(cases: Iterable[Comparison]) -> bool:
    """Print a Markdown table, a row at a time, and say whether every target was met."""
    print("| Work | pctl | Memory | Peer | Its time | Result | Target |\n" + "| --- " * 7 + "|")
    return all([_print_row(case) for case in cases])  # noqa: C419 (a miss must not end the run)


def _print_row(case: Comparison) -> bool:
    ours = measure(case.ours, case.repeats)
    peer_time, results, targets = "", [], {}
    if case.peer:
        peer = measure(case.peer, case.repeats)
        peer_time, ratio = f"{peer.seconds:.3g} s", ours.seconds / peer.seconds
        as_cost = case.within or (ratio > 1 and not case.faster)
        results.append(f"{ratio:.2f}x its time" if as_cost else f"{1 / ratio:.1f}x as fast")
        if case.faster:
            targets[f"at least {case.faster:g}x"] = 1 / ratio >= case.faster
        if case.within:
            targets[f"at most {case.within:g}x"] = ratio <= case.within
    if case.count:
        results.append(f"{case.count[0] / ours.seconds:,.0f} {case.count[1]} a second")
    if case.memory:
        targets[f"under {case.memory:,.0f} MiB"] = ours.mib <= case.memory
    verdicts = [f"{target}: {'met' if met else 'MISSED'}" for target, met in targets.items()]
    cells = [case.name, f"{ours.seconds:.3g} s", f"{ours.mib:,.0f} MiB", case.peer_name, peer_time]
    print("|", " | ".join([*cells, ", ".join(results), ", ".join(verdicts)]), "|", flush=True)
    return all(targets.values())
