"""Well-written dense NumPy, the honest rival, timed in a process of its own.

Some machines pin OpenBLAS to old kernels through the environment. The rival runs without those
variables, so that it gets the best kernels that the processor has.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import Seconds, Work

PINS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
CHUNK = 8192


def gram(rows: np.ndarray) -> np.ndarray:
    return rows @ rows.T


def lagged_regression(rows: np.ndarray, lags: int = 8) -> np.ndarray:
    """Least-squares weights of each row on a constant and on every row at lags 1 to `lags`."""
    types, steps = rows.shape
    total = np.zeros((types * (lags + 1) + 1,) * 2)
    buffer = np.ones((len(total), CHUNK), np.float32)
    for start in range(lags, steps, CHUNK):
        stop = min(start + CHUNK, steps)
        chunk = buffer[:, : stop - start]
        for lag in range(lags + 1):
            chunk[lag * types : (lag + 1) * types] = rows[:, start - lag : stop - lag]
        total += gram(chunk)
    return np.linalg.solve(total[types:, types:], total[types:, :types])


def rival(function: str, rows: Path) -> Work:
    """Work that times a function of this module on the array in a .npy file."""
    return lambda: Seconds(float(_in_own_process(function, str(rows))))


def kernels() -> str:
    """The BLAS library that the rival uses, and its kernels."""
    return _in_own_process()


def _in_own_process(*arguments: str) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in PINS}
    line = [sys.executable, "-m", "benchmarks.dense", *arguments]
    root = Path(__file__).parent.parent
    return subprocess.check_output(line, env=environment, cwd=root, text=True).strip()


if __name__ == "__main__":
    if sys.argv[1:]:
        work, data = globals()[sys.argv[1]], np.load(sys.argv[2])
        gram(np.ones((512, 512), np.float32))  # BLAS starts its threads on first use.
        began = time.perf_counter()
        work(data)
        print(time.perf_counter() - began)
    else:
        from threadpoolctl import threadpool_info

        print(*(f"{each['internal_api']} {each.get('architecture')}" for each in threadpool_info()))
