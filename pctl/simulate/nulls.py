"""Data in which nothing causes anything, though much of it looks as if it did."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pctl.simulate.events import BASE_RATES, type_names
from pctl.simulate.numeric import autoregress
from pctl.simulate.recording import as_log, as_panel, with_times
from pctl.simulate.simulation import Simulation, link_table


def persistent_states(types: int = 15, steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """Independent switches that stay on, and off, for 10 to 200 steps on average."""
    rng = np.random.default_rng([seed, 5])
    columns = []
    for spells in rng.uniform(10, 200, (types, 2)):
        states = (np.arange(steps) + rng.integers(2)) % 2
        ends = np.cumsum(rng.geometric(1 / spells[states]))
        columns.append(states[np.searchsorted(ends, np.arange(steps), side="right")])
    return _unlinked(np.column_stack(columns).astype(np.int8))


def rare_events(types: int = 40, steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """Independent events at rates of 0.0002 to 0.003, where one coincidence looks like much."""
    rng = np.random.default_rng([seed, 6])
    return _draw(np.broadcast_to(rng.uniform(0.0002, 0.003, types), (steps, types)), rng)


def daily_cycle(types: int = 15, steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """Hourly events that all follow the day, with peaks up to four hours apart."""
    rng = np.random.default_rng([seed, 7])
    hours = np.arange(steps)[:, None] - rng.uniform(12, 16, types)
    activity = np.exp(1.5 * np.cos(2 * np.pi * hours / 24))
    return with_times(_draw(rng.uniform(*BASE_RATES, types) * activity, rng), "1h")


def shared_drift(types: int = 15, steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """Events whose rates all follow one slow curve: a tenfold rise with a swell on top."""
    rng = np.random.default_rng([seed, 8])
    progress = np.linspace(0, 1, steps)[:, None]
    swell = np.sin(2 * np.pi * (rng.uniform(1, 2.5) * progress + rng.random()))
    activity = 0.4 * 10**progress * (1 + 0.5 * swell)
    return _draw(rng.uniform(*BASE_RATES, types) * activity, rng)


def mixed_entities(types: int = 15, steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """Forty entities of unequal length. A busy one has up to 25 times the events of a calm one."""
    rng = np.random.default_rng([seed, 9])
    rates = rng.uniform(*BASE_RATES, types)
    units = []
    for length in rng.multinomial(steps, rng.dirichlet(np.full(40, 5))):
        own = rates * 5 ** rng.uniform(-1, 1) * rng.uniform(0.5, 1.5, types)
        units.append(_draw(np.broadcast_to(own, (length, types)), rng))
    return as_panel(units)


def random_walks(types: int = 8, steps: int = 2000, *, seed: int = 0) -> Simulation:
    """Independent numeric series with no level to return to."""
    return _unlinked(np.random.default_rng([seed, 10]).normal(size=(steps, types)).cumsum(axis=0))


def regimes(types: int = 12, steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """Events that all become ten times as frequent during unrecorded spells of some 500 steps."""
    rng = np.random.default_rng([seed, 18])
    is_busy = np.cumsum(rng.random(steps) < 0.002) % 2 == 1
    rates = np.outer(np.where(is_busy, 0.1, 0.01), rng.uniform(0.5, 1.5, types))
    return _unlinked((rng.random((steps, types)) < rates).astype(np.int8))


def shared_level(types: int = 5, steps: int = 3000, *, seed: int = 0) -> Simulation:
    """Noisy readings of one random walk, so that each helps to predict the others."""
    rng = np.random.default_rng([seed, 19])
    return _unlinked(
        rng.normal(0, 0.1, (steps, 1)).cumsum(axis=0) + rng.normal(size=(steps, types))
    )


def hidden_driver(types: int = 25, steps: int = 4000, *, seed: int = 0) -> Simulation:
    """Numeric series that all load on three unrecorded, autocorrelated factors, like a market."""
    rng = np.random.default_rng([seed, 11])
    factors = autoregress(rng.normal(size=(steps, 3)), 0.2)
    loadings = rng.normal([[1], [0], [0]], 0.4, (3, types))
    return _unlinked(factors @ loadings + rng.normal(size=(steps, types)))


def silent_nights(types: int = 15, steps: int = 40_000, *, seed: int = 0) -> Simulation:
    """A log, by the minute, of independent events that happen only from 08:00 to 18:00."""
    rng = np.random.default_rng([seed, 12])
    hours = np.arange(steps)[:, None] // 60 % 24
    table = _draw(rng.uniform(*BASE_RATES, types) * 2 * ((hours >= 8) & (hours < 18)), rng)
    return as_log(with_times(table, "1min"), seed=seed)


NULLS: dict[str, Callable[..., Simulation]] = {
    "persistent": persistent_states,
    "rare": rare_events,
    "cycle": daily_cycle,
    "drift": shared_drift,
    "entities": mixed_entities,
    "walks": random_walks,
    "regimes": regimes,
    "level": shared_level,
    "hidden": hidden_driver,
    "nights": silent_nights,
}


def _draw(chances: NDArray[np.float64], rng: np.random.Generator) -> Simulation:
    return _unlinked((rng.random(chances.shape) < chances).astype(np.int8))


def _unlinked(values: NDArray) -> Simulation:
    return Simulation(pd.DataFrame(values, columns=type_names(values.shape[1])), link_table())
