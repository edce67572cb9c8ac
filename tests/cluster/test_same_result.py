"""Two worker processes behind a real scheduler give the result of the local run."""

import numpy as np
import pandas as pd
import pytest

import pctl
from benchmarks.loopback import loopback_cluster
from pctl.simulate.events import event_network

STEPS = 400_000
RULES = "bin level into low, high\nfind * ~>[1,8] *\n"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Eight Parquet files that split the data by time, and eight that split it by entity."""
    data = event_network(6, 7, STEPS).data
    # A rising level has other quantiles in every file, so edges from any one file would show.
    noise = np.random.default_rng(0).normal(size=STEPS)
    data["level"] = noise + np.linspace(0, 2, STEPS) + data["e0"].shift(2, fill_value=0)
    part, within = np.divmod(np.arange(STEPS), STEPS // 8)
    tables = {"time": data.assign(time=data.index), "entity": data.assign(entity=part, time=within)}
    made = {split: tmp_path_factory.mktemp(split) for split in tables}
    for split, table in tables.items():
        for number, rows in table.groupby(part):
            rows.to_parquet(made[split] / f"part{number}.parquet", index=False)
    return made


@pytest.fixture(scope="module")
def address():
    with loopback_cluster(workers=2) as running:
        yield running.address


def assert_same(spread, local):
    assert len(local.causes()) >= 7
    assert spread.stored.learned == local.stored.learned
    assert spread.stored.data_hash == local.stored.data_hash
    pd.testing.assert_frame_equal(spread.causes(all=True), local.causes(all=True), rtol=1e-7)


@pytest.mark.parametrize("split", ["time", "entity"])
def test_the_same_counts_and_verdicts(folders, address, split):
    assert_same(pctl.run(RULES, folders[split], cluster=address), pctl.run(RULES, folders[split]))


def test_the_command_takes_paths_relative_to_its_own_folder(address, cli):
    cli("simulate", "chain", "-o", "chain.parquet")
    words = "discover", "chain.parquet", "--max-lag", 8, "--format", "json"
    spread = cli(*words, "--cluster", address)
    assert (spread.exit_code, spread.stdout) == (0, cli(*words).stdout)


@pytest.mark.parametrize(("split", "stage"), [("entity", "Reading"), ("time", "Counting")])
def test_the_same_when_a_worker_is_killed_midway(folders, split, stage):
    with loopback_cluster(workers=2) as running:

        def kill_one(now, done, total):
            if now == stage and 0 < done < total - 2:
                running.workers[0].kill()

        spread = pctl.run(RULES, folders[split], cluster=running.address, progress=kill_one)
        assert running.workers[0].poll() is not None
    assert_same(spread, pctl.run(RULES, folders[split]))
