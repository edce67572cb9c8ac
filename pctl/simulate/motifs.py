"""Small systems that each set one trap for a search for causes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from pctl.simulate.events import Network, random_network, simulate_events
from pctl.simulate.simulation import Link, Simulation, link_table

SEASONS = ("spring", "summer", "autumn", "winter")


def fork(steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """`a` causes `b` and, later, `c`. So `b` predicts `c` without causing it."""
    links = [Link("a", "b", 1, 2, 0.6), Link("a", "c", 4, 5, 0.6)]
    return simulate_events(Network({"a": 0.02, "b": 0.01, "c": 0.01}, links), steps, seed=seed)


def chain(steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """`a` causes `b`, which causes `c`. So `a` adds nothing once `b` is known."""
    links = [Link("a", "b", 1, 2, 0.6), Link("b", "c", 2, 3, 0.6)]
    return simulate_events(Network({"a": 0.02, "b": 0.01, "c": 0.01}, links), steps, seed=seed)


def twins(steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """`a` causes `c`, and `b` is a copy of `a`. No data can tell which of the two it is."""
    network = Network({"a": 0.02, "c": 0.01}, [Link("a", "c", 2, 3, 0.5)])
    simulation = simulate_events(network, steps, seed=seed)
    return replace(simulation, data=simulation.data.assign(b=simulation.data["a"])[list("abc")])


def four_seasons(steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """Four columns, of which one is true at each step. Only `summer` raises `c`, a step later."""
    rng = np.random.default_rng([seed, 13])
    season = np.arange(steps) // 91 % 4
    data = pd.DataFrame({name: season == number for number, name in enumerate(SEASONS)})
    data["c"] = rng.random(steps) < 0.02 + 0.1 * data["summer"].shift(1, fill_value=False)
    return Simulation(data.astype(np.int8), link_table([Link("summer", "c", 1, 1)]))


def conjunction(steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """`a` and `b` at the same step cause `c` two steps later. Neither does anything alone."""
    rng = np.random.default_rng([seed, 14])
    data = pd.DataFrame(rng.random((steps, 2)) < 0.15, columns=["a", "b"])
    both = (data["a"] & data["b"]).shift(2, fill_value=False)
    data["c"] = rng.random(steps) < 0.01 + 0.6 * both
    return Simulation(data.astype(np.int8), link_table(Link(cause, "c", 2, 2) for cause in "ab"))


def preventive(steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """`a` cuts the chance of `c` from 15% to 3% for the next three steps. `b` is a bystander."""
    rng = np.random.default_rng([seed, 15])
    data = pd.DataFrame(rng.random((steps, 2)) < 0.04, columns=["a", "b"])
    shielded = data["a"].rolling(3, min_periods=1).max().shift(1) == 1
    data["c"] = rng.random(steps) < np.where(shielded, 0.03, 0.15)
    return Simulation(data.astype(np.int8), link_table([Link("a", "c", 1, 3)]))


def planted_effects(steps: int = 20_000, *, seed: int = 0) -> Simulation:
    """A random network in which chances add up, so that each link has an exact direct effect.

    `links["size"]` is what one occurrence adds to the effect's chance at each step of the window.
    """
    rng = np.random.default_rng([seed, 17])
    network = random_network(25, 35, seed=seed)
    # Links are turned to run in the order of the names, so each column needs only earlier ones.
    turned = {tuple(sorted((link.cause, link.effect))): link for link in network.links}
    links = link_table(replace(link, cause=c, effect=e) for (c, e), link in turned.items())
    links["size"] = links["probability"] / 2 / (links["window_end"] - links["window_start"] + 1)
    columns: dict[str, np.ndarray] = {}
    for name, rate in network.base_rates.items():
        chance = np.full(steps, rate)
        for link in links[links["effect"] == name].itertuples():
            for lag in range(link.window_start, link.window_end + 1):
                chance[lag:] += link.size * columns[link.cause][:-lag]
        columns[name] = (rng.random(steps) < chance).astype(np.int8)
    return Simulation(pd.DataFrame(columns), links.assign(probability=np.nan))


MOTIFS: dict[str, Callable[..., Simulation]] = {
    "fork": fork,
    "chain": chain,
    "twins": twins,
    "seasons": four_seasons,
    "conjunction": conjunction,
    "preventive": preventive,
}
