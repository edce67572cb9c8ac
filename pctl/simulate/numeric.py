"""Autocorrelated numeric series that drive each other, linearly or not."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pctl.simulate.simulation import Link, Simulation, link_table

Values = NDArray[np.float64]

FUNCTIONS: dict[str, Callable[[Values], Values]] = {
    "linear": np.positive,
    "abs": np.abs,
    "tanh": np.tanh,
    "sin": np.sin,
    "cos": np.cos,
}
NONLINEAR = ("abs", "tanh", "sin", "cos")
STRUCTURES = {
    "fork": ("ab", "ac"),
    "collider": ("ac", "bc"),
    "chain": ("ab", "bc"),
    "mediator": ("ab", "ac", "bc"),
    "diamond": ("ab", "ac", "bd", "cd"),
}
"""Pairs of cause and effect. A cause comes before its effect in the alphabet."""
WARM_UP = 200


def autoregress(shocks: Values, memory: float) -> Values:
    """x[t] = memory * x[t - 1] + shocks[t] along the first axis, in log2(steps) passes."""
    values, lag = shocks.copy(), 1
    while lag < len(values):
        values[lag:] += memory**lag * values[:-lag]
        lag *= 2
    return values


def numeric_system(
    steps: int = 1000,
    *,
    structure: str | None = None,
    functions: Sequence[str] = NONLINEAR,
    max_lag: int = 5,
    noise: float = 1.0,
    seed: int = 0,
) -> Simulation:
    """y[t] = memory * y[t - 1] + the sum of weight * f(x[t - lag]) over y's causes + noise.

    Each link draws its own f, lag and signed weight, which `links` records. Without a
    `structure`, the seed picks one. Small `noise` keeps the series where `cos` is nearly flat.
    """
    rng = np.random.default_rng([seed, 4])
    edges = STRUCTURES[structure or list(STRUCTURES)[seed % len(STRUCTURES)]]
    series: dict[str, Values] = {}
    links, shapes, weights = [], [], []
    for name in sorted(set("".join(edges))):
        shocks = rng.normal(0, noise, WARM_UP + steps)
        for cause in [edge[0] for edge in edges if edge[1] == name]:
            lag = int(rng.integers(1, max_lag + 1))
            shape = str(rng.choice(functions))
            weight = round(float(rng.choice([-1, 1]) * rng.uniform(0.3, 0.9)), 3)
            shocks[lag:] += weight * FUNCTIONS[shape](series[cause][:-lag])
            links.append(Link(cause, name, lag, lag))
            shapes.append(shape)
            weights.append(weight)
        series[name] = autoregress(shocks, rng.uniform(0.2, 0.8))
    data = pd.DataFrame({name: values[WARM_UP:] for name, values in series.items()})
    return Simulation(data, link_table(links).assign(function=shapes, weight=weights))
