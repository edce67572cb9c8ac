"""Discovery on data of every shape, beside a multivariate Granger test in dense NumPy."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import pctl
from benchmarks import peers
from benchmarks.harness import Comparison, scaled
from pctl.simulate.events import Network, event_network, random_network, simulate_events
from pctl.simulate.nulls import hidden_driver
from pctl.simulate.recording import as_log, with_gaps

DENSE_LIMIT = 2 * 10**8
"""Steps x variables x lags, past which the peer's design matrix takes gigabytes."""


def _shapes() -> Iterator[tuple[str, pd.DataFrame, int]]:
    steps = scaled(500_000, 5000)
    yield "Wide", event_network(scaled(500, 50), scaled(700, 70), steps // 10).data, 8
    yield "Long", event_network(10, 14, steps * 20).data, 8
    yield "Long lags", event_network(25, 35, steps // 10, max_lag=100).data, 100
    yield "Numeric", hidden_driver(50, steps // 5).data, 5
    yield "Gappy", with_gaps(event_network(steps=steps), 0.1, 10).data, 8
    entity, time = np.divmod(np.arange(steps), 25)
    yield (
        "Entities of 25 steps",
        event_network(steps=steps).data.assign(entity=entity, time=time),
        8,
    )
    busy = random_network(25, 35)
    calm = Network({name: rate / 100 for name, rate in busy.base_rates.items()}, busy.links)
    yield "Sparse log", as_log(simulate_events(calm, steps * 40)).data, 8


def _granger(data: pd.DataFrame, lags: int) -> pd.DataFrame:
    return peers.granger(peers.as_table(data), lags)


def cases() -> Iterator[Comparison]:
    for name, data, lags in _shapes():
        fits = "event" not in data and data.size * lags <= DENSE_LIMIT
        yield Comparison(
            f"{name}, {data.shape[1]} columns × {len(data):,} rows, {lags} lags",
            partial(pctl.discover, data, max_lag=lags),
            partial(_granger, data, lags) if fits else None,
            "Granger F tests" if fits else "",
        )
