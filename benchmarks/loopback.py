"""A real Dask scheduler and single-threaded workers, each its own process, on 127.0.0.1."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Client

ROOT = Path(__file__).parent.parent
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
ONE_THREAD = dict.fromkeys(["NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


@dataclass(frozen=True)
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


@contextmanager
def loopback_cluster(workers: int) -> Iterator[Cluster]:
    """Workers have no nanny, so one that is killed stays dead."""
    started: list[subprocess.Popen] = []

    def start(*words: object) -> subprocess.Popen:
        line = [sys.executable, "-m", "dask", *map(str, words), *ON_LOOPBACK]
        environment = os.environ | ONE_THREAD | {"PYTHONPATH": str(ROOT)}
        started.append(subprocess.Popen(line, env=environment, stderr=subprocess.DEVNULL))
        return started[-1]

    with TemporaryDirectory() as folder:
        try:
            file = Path(folder, "scheduler.json")
            scheduler = start("scheduler", "--port", 0, "--scheduler-file", file)
            while not (file.exists() and file.read_text().endswith("}")):
                if scheduler.poll() is not None:
                    raise RuntimeError("the Dask scheduler did not start")
                time.sleep(0.05)
            address = json.loads(file.read_text())["address"]
            options = ["--nthreads", 1, "--no-nanny", "--local-directory", folder]
            processes = [start("worker", address, *options) for _ in range(workers)]
            if workers:
                with Client(address, set_as_default=False) as client:
                    client.wait_for_workers(workers, timeout=120)
            yield Cluster(address, scheduler, processes)
        finally:
            for process in started:
                process.kill()
                process.wait()
