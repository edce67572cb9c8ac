"""The headline targets. Each public function is a part that `speed:NAME` runs alone."""

import os
import pickle
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import pctl
from benchmarks import dense, peers
from benchmarks.harness import (
    PCTL,
    Comparison,
    Timing,
    Work,
    command,
    measure,
    python,
    scaled,
    scratch,
)
from pctl.data import bits
from pctl.logic.kernels import cross_counts
from pctl.simulate.events import event_network
from pctl.simulate.recording import as_log

RULES = Path(__file__).parent.parent / "rules"


def network(types: int, steps: int, max_lag: int = 8) -> pd.DataFrame:
    return event_network(types, round(1.4 * types), steps, max_lag=max_lag).data


def discover_command(path: Path, max_lag: int = 8) -> Work:
    return command(PCTL, "discover", path, "--max-lag", max_lag, cwd=path.parent)


def kernel() -> Iterator[Comparison]:
    flags = np.random.default_rng(0).random((512, scaled(262_144, 64)), np.float32) < 0.1
    words = bits.pack(flags)
    with scratch() as folder:
        np.save(folder / "rows.npy", flags.astype(np.float32))
        yield Comparison(
            f"Count all pairs, 512 × {flags.shape[1]:,}",
            partial(cross_counts, words, words),
            dense.rival("gram", folder / "rows.npy"),
            f"float32 X @ X.T ({dense.kernels()})",
            faster=4,
            count=(512 * flags.size, "pair-steps"),
        )


def bike() -> Iterator[Comparison]:
    if "PCTL_DATA" not in os.environ:
        print("Skipped the bike study: PCTL_DATA is not set.", file=sys.stderr)
        return
    hours = Path(os.environ["PCTL_DATA"], "bike", "hour.csv").resolve()
    with scratch() as folder:
        study = command(PCTL, "run", RULES / "bike.pctl", hours, cwd=folder)
        yield Comparison(
            "The bike study", study, python("import pandas"), "import pandas", within=5
        )

        def with_empty_cache() -> None:
            with scratch() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=str(cache)):
                study()

        yield Comparison("The same on first use, compiling", with_empty_cache, repeats=0)


def start_up() -> Iterator[Comparison]:
    imports = "import typer, rich.table"
    yield Comparison("pctl --help", command(PCTL, "--help"), python(imports), imports, within=2)
    with scratch() as folder:
        pctl.discover(network(25, 20_000), max_lag=8, db=folder / "pctl.db")
        imports, causes = "import sqlite_utils", command(PCTL, "causes", cwd=folder)
        yield Comparison("pctl causes", causes, python(imports), imports, within=1.5)


def beside_pcmci() -> Iterator[Comparison]:
    data = network(25, scaled(20_000, 500))
    # PCMCI takes minutes, so one timing serves both rows.
    once = measure(partial(peers.pcmci, data, 8), repeats=0)
    size, peer = f"25 × {len(data):,}, 8 lags", (once, "PCMCI with ParCorr, in process")
    in_process = partial(pctl.discover, data, max_lag=8)
    yield Comparison(f"pctl.discover, {size}", in_process, *peer, faster=500)
    with scratch() as folder:
        data.to_csv(folder / "data.csv", index=False)
        whole = discover_command(folder / "data.csv")
        yield Comparison(f"pctl discover, {size}", whole, *peer, faster=50)


def beside_numpy() -> Iterator[Comparison]:
    data = network(200, scaled(500_000, 5000))
    with scratch() as folder:
        np.save(folder / "rows.npy", np.ascontiguousarray(data.to_numpy().T))
        yield Comparison(
            f"pctl.discover, 200 × {len(data):,}, 8 lags",
            partial(pctl.discover, data, max_lag=8),
            dense.rival("lagged_regression", folder / "rows.npy"),
            f"float32 lagged regression alone ({dense.kernels()})",
            faster=8,
        )


def thousand_types() -> Iterator[Comparison]:
    types, steps = scaled(1000, 50), scaled(1_000_000, 5000)
    with scratch() as folder:
        network(types, steps, 5).to_parquet(folder / "data.parquet")
        work = discover_command(folder / "data.parquet", 5)
        once = measure(work, repeats=0)
        yield Comparison(
            f"pctl discover, {types:,} × {steps:,}, 5 lags, from Parquet",
            once,
            memory=3 * 1024,
            count=(pctl.load(folder / "pctl.db").stored.hypotheses, "hypotheses"),
        )


def tenfold() -> Iterator[Comparison]:
    """Time in process, where start-up cannot hide growth. Memory beyond that of a tiny input."""
    steps = scaled(400_000, 2000)

    def panel(rows: int) -> pd.DataFrame:
        entity, time = np.divmod(np.arange(rows), 500)
        return network(25, rows).assign(entity=entity, time=time)

    shapes = {
        "steps": partial(network, 25),
        "entities": panel,
        "events": lambda rows: as_log(event_network(steps=rows)).data,
    }
    for name, make in shapes.items():
        with scratch() as folder:
            tiny, small, large = paths = [folder / f"{size}.parquet" for size in "abc"]
            for path, rows in zip(paths, (1000, steps, 10 * steps), strict=True):
                make(rows).to_parquet(path)
            calls = [partial(pctl.discover, path, max_lag=8) for path in (large, small)]
            title = f"Ten times the {name}, to {10 * steps:,} steps"
            yield Comparison(title, *calls, "a tenth of them", within=11)
            fixed, tenth = (measure(discover_command(path), 0).mib for path in (tiny, small))
            linear = fixed + 11 * (tenth - fixed)
            yield Comparison(
                "The same as a command", discover_command(large), memory=linear, repeats=0
            )


def large_csv() -> Iterator[Comparison]:
    rows = scaled(10_000_000, 5000)
    with scratch() as folder:
        path = folder / "data.csv"
        pyarrow.csv.write_csv(pa.table(network(50, rows)), path)
        yield Comparison(
            f"pctl discover, {path.stat().st_size / 1e9:.2f} GB of CSV, 50 × {rows:,}",
            discover_command(path),
            python(f"import pyarrow.csv; pyarrow.csv.read_csv({str(path)!r})"),
            "pyarrow.csv.read_csv",
            within=2,
        )


def _partitioned(folder: Path) -> str:
    data = network(200, scaled(8_000_000, 20_000))
    for number, rows in enumerate(np.array_split(np.arange(len(data)), 16)):
        part = data.iloc[rows[0] : rows[-1] + 1].assign(time=rows)
        part.to_parquet(folder / f"part{number:02}.parquet", index=False)
    return f"200 × {len(data):,} in 16 Parquet files"


def two_workers() -> Iterator[Comparison]:
    from benchmarks.loopback import loopback_cluster

    with scratch() as folder, loopback_cluster(2) as two, loopback_cluster(1) as one:
        title = f"Two workers, {_partitioned(folder)}"
        calls = [partial(pctl.discover, folder, max_lag=8, cluster=c.address) for c in (two, one)]
        yield Comparison(title, *calls, "one worker", faster=1.6)


def shards() -> Iterator[Comparison]:
    """The processor seconds and the traffic of what workers would do, and of all else."""
    tasks = defaultdict(list)

    def metered(function, arguments):
        for argument in arguments:
            began = time.process_time()
            result = function(argument)
            seconds = time.process_time() - began
            sizes = (len(pickle.dumps(each)) / 1e6 for each in (argument, result))
            tasks[getattr(function, "func", function).__name__].append((seconds, *sizes))
            yield result

    with scratch() as folder:
        size = _partitioned(folder)
        began = time.process_time()
        with patch("pctl.api.running.cluster_mapper", lambda _: nullcontext(metered)):
            pctl.discover(folder, max_lag=8)
        rest = time.process_time() - began
    for name, costs in tasks.items():
        seconds, sent, returned = np.mean(costs, axis=0)
        rest -= seconds * len(costs)
        title = f"{name}, each of {len(costs)}: {sent:.1f} MB sent, {returned:.1f} MB returned"
        yield Comparison(title, Timing(seconds, 0))
    yield Comparison(f"All else, {size}", Timing(rest, 0))


def cases() -> Iterator[Comparison]:
    yield from kernel()
    yield from bike()
    yield from start_up()
    yield from beside_pcmci()
    yield from beside_numpy()
    yield from thousand_types()
    yield from tenfold()
    yield from large_csv()
    yield from two_workers()
    yield from shards()
