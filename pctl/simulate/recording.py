"""The same system as it might be recorded: as a log, with gaps, or with parts out of sight."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pctl.errors import PctlError
from pctl.simulate.simulation import Simulation


def as_log(simulation: Simulation, *, seed: int = 0) -> Simulation:
    """A table of 0/1 columns as shuffled rows of `time`, `event` and any `entity`."""
    data, names = _table(simulation)
    if not all(pd.api.types.is_integer_dtype(data[name]) for name in names):
        raise PctlError("Only a table of events without gaps can be written as a log.")
    rows, columns = np.nonzero(data[names].to_numpy())
    order = np.random.default_rng([seed, 2]).permutation(len(rows))
    rows, columns = rows[order], columns[order]
    log = pd.DataFrame({"time": rows, "event": np.array(names)[columns]})
    for name in data.columns.difference(names):
        log[name] = data[name].to_numpy()[rows]
    return replace(simulation, data=log)


def with_times(simulation: Simulation, step: str, start: str = "2024-01-01") -> Simulation:
    """A table with a first column `time` of timestamps that lie `step` apart, such as "1min"."""
    times = pd.DataFrame({"time": pd.date_range(start, periods=len(simulation.data), freq=step)})
    return replace(simulation, data=pd.concat([times, simulation.data], axis=1))


def with_gaps(
    simulation: Simulation, empty: float = 0.1, outages: int = 0, *, seed: int = 0
) -> Simulation:
    """Empty a share of a table's cells, and every column in outages of 1% of the rows each."""
    rng = np.random.default_rng([seed, 3])
    data, names = _table(simulation)
    lost = rng.random((len(data), len(names)), np.float32) < empty
    length = max(1, len(data) // 100)
    for start in rng.integers(0, len(data) - length + 1, outages):
        lost[start : start + length] = True
    gappy = data[names].mask(lost)
    return replace(simulation, data=pd.concat([data.drop(columns=names), gappy], axis=1))


def hiding(simulation: Simulation, names: Collection[str]) -> Simulation:
    """A table without some columns, and the links that run between the others."""
    links = simulation.links
    seen = ~(links["cause"].isin(names) | links["effect"].isin(names))
    return replace(
        simulation,
        data=simulation.data.drop(columns=list(names)),
        links=links[seen].reset_index(drop=True),
    )


def as_panel(simulations: Sequence[Simulation]) -> Simulation:
    """Runs of one system as entities, each with its own `time` from 0."""
    tables = {f"unit{number}": run.data for number, run in enumerate(simulations)}
    data = pd.concat(tables, names=["entity", "time"]).reset_index()
    return Simulation(data, simulations[0].links)


def _table(simulation: Simulation) -> tuple[pd.DataFrame, list[str]]:
    if "event" in simulation.data:
        raise PctlError("This simulation is already a log, and has no cells to empty or list.")
    return simulation.data, simulation.variables
