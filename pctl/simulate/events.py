"""Networks of event types in which one occurrence triggers another after a delay."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pctl.errors import PctlError
from pctl.simulate.simulation import Link, Simulation, link_table

BASE_RATES = (0.003, 0.03)
PROBABILITIES = (0.15, 0.6)
WIDEST_WINDOW = 4
HIGHEST_RATE = 0.25
"""A random network is drawn again if any type would occur on a greater share of steps."""

Steps = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Network:
    base_rates: Mapping[str, float | NDArray[np.floating]]
    """For each type, the chance of a spontaneous event: one for all steps, or one for each."""
    links: Sequence[Link] = ()


def event_network(
    types: int = 25,
    links: int = 35,
    steps: int = 20_000,
    *,
    max_lag: int = 8,
    bell: bool = False,
    seed: int = 0,
) -> Simulation:
    """A random network, run for some steps."""
    network = random_network(types, links, max_lag=max_lag, seed=seed)
    return simulate_events(network, steps, bell=bell, seed=seed)


def type_names(types: int) -> list[str]:
    return [f"e{index:0{len(str(types - 1))}}" for index in range(types)]


def random_network(types: int, links: int, *, max_lag: int = 8, seed: int = 0) -> Network:
    """Links between random pairs of types, so forks, chains and loops all arise."""
    pairs = types * (types - 1)
    if links > pairs:
        raise PctlError(
            f"{types} types have room for {pairs} links, not {links}.",
            hint="Ask for fewer links or more types.",
        )
    rng = np.random.default_rng([seed, 0])
    for _ in range(1000):
        rates = rng.uniform(*BASE_RATES, types)
        causes, others = np.divmod(np.sort(rng.choice(pairs, links, replace=False)), types - 1)
        effects = others + (others >= causes)
        chances = rng.uniform(*PROBABILITIES, links).round(3)
        if _is_stable(rates, causes, effects, chances):
            break
    else:
        raise PctlError(
            f"With {links} links among {types} types, events set each other off without end.",
            hint="Ask for fewer links or more types.",
        )
    widths = rng.integers(1, min(WIDEST_WINDOW, max_lag) + 1, links)
    starts = rng.integers(1, max_lag - widths + 2)
    names = type_names(types)
    drawn = zip(causes, effects, starts.tolist(), widths.tolist(), chances.tolist(), strict=True)
    return Network(
        dict(zip(names, rates.tolist(), strict=True)),
        [Link(names[c], names[e], start, start + width - 1, p) for c, e, start, width, p in drawn],
    )


def _is_stable(base: NDArray, causes: Steps, effects: Steps, chances: NDArray) -> bool:
    rates = base
    for _ in range(200):
        rates = base + np.bincount(effects, chances * rates[causes], len(base))
        if rates.max() > HIGHEST_RATE:
            return False
    return True


def simulate_events(
    network: Network, steps: int, *, bell: bool = False, seed: int = 0
) -> Simulation:
    """Run a network into a table with a 0/1 column for each type and a row for each step.

    Delays are uniform over a link's window. With `bell` they are normal around its middle, with
    a standard deviation of half its width, so that about a third fall outside it.
    """
    rng = np.random.default_rng([seed, 1])
    names = list(network.base_rates)
    index = {name: row for row, name in enumerate(names)}
    happened = np.empty((len(names), steps), np.bool_)
    for row, rate in zip(happened, network.base_rates.values(), strict=True):
        np.less(rng.random(steps, np.float32), rate, out=row)
    fresh = {name: np.flatnonzero(happened[row]) for name, row in index.items()}
    record = [(index[name], times, -1, times) for name, times in fresh.items()]
    # One generation at a time: the work follows the events, not the steps.
    while fresh:
        born: dict[str, list[Steps]] = {}
        for link in network.links:
            if link.cause not in fresh:
                continue
            sources, times = _fire(link, fresh[link.cause], steps, bell, rng)
            record.append((index[link.effect], times, index[link.cause], sources))
            row = happened[index[link.effect]]
            new = np.unique(times[~row[times]])
            row[new] = True
            if len(new):
                born.setdefault(link.effect, []).append(new)
        fresh = {name: np.concatenate(parts) for name, parts in born.items()}
    data = pd.DataFrame(happened.view(np.int8).T, columns=names, copy=False)
    return Simulation(data, link_table(network.links), _trigger_table(record, names))


def _fire(
    link: Link, occurrences: Steps, steps: int, bell: bool, rng: np.random.Generator
) -> tuple[Steps, Steps]:
    """The occurrences that trigger the effect before the data ends, and when they do."""
    sources = occurrences[rng.random(len(occurrences)) < link.probability]
    start, end = link.window_start, link.window_end
    if bell:
        delays = rng.normal((start + end) / 2, (end - start + 1) / 2, len(sources))
        times = sources + np.maximum(1, np.rint(delays)).astype(np.int64)
    else:
        times = sources + rng.integers(start, end + 1, len(sources))
    return sources[times < steps], times[times < steps]


def _trigger_table(record: list[tuple[int, Steps, int, Steps]], names: list[str]) -> pd.DataFrame:
    effects, times, causes, sources = zip(*record, strict=True)
    sizes = [len(part) for part in times]
    cause = np.repeat(np.array(causes, np.int32), sizes)
    return pd.DataFrame(
        {
            "effect": pd.Categorical.from_codes(
                np.repeat(np.array(effects, np.int32), sizes), names
            ),
            "time": np.concatenate(times),
            "cause": pd.Categorical.from_codes(cause, names),
            "cause_time": pd.arrays.IntegerArray(np.concatenate(sources), cause < 0),
        },
        copy=False,
    )
