"""How often the 95% interval holds the true share."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import norm

from pctl.data import bits
from pctl.data.axis import Axis
from pctl.data.clock import Clock
from pctl.logic.interval import share_interval

REPEATS = 300


def interval(flags):
    entities, steps = flags.shape
    starts, none = np.arange(entities) * (steps + 1), np.zeros(0, np.int64)
    names = tuple(map(str, starts))
    axis = Axis(Clock.rows(), names, starts, starts + steps, 0 * starts, none, none, 1, False)
    hits = bits.pack(np.pad(flags, ((0, 0), (0, 1))).ravel()[:-1])
    return share_interval(hits, axis.inside, axis)


def smooth(rng, shape, memory):
    """Standard normal values, each correlated by `memory` with the one before."""
    noise = rng.normal(size=shape)
    noise[:, 1:] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], noise)


def coverage(share, shape, memory=0.0, own=0.0, common=0.0):
    """`own` of the variance is each entity's level, and `common` moves all entities at once."""
    rng, ends = np.random.default_rng(0), []
    for _ in range(REPEATS):
        values = np.sqrt(1 - own - common) * smooth(rng, shape, memory)
        values += np.sqrt(own) * rng.normal(size=(shape[0], 1))
        values += np.sqrt(common) * smooth(rng, (1, shape[1]), 0.9)
        ends.append(interval(values < norm.ppf(share)))
    low, high = np.array(ends).T
    return np.mean((low <= share) & (share <= high)), np.mean(high - low)


@pytest.mark.parametrize(
    "system",
    [
        {"share": 0.3, "shape": (1, 60)},
        {"share": 0.3, "shape": (1, 5000), "memory": 0.98},
        {"share": 0.01, "shape": (1, 5000), "memory": 0.95},
        {"share": 0.3, "shape": (4, 500), "own": 0.3},
        {"share": 0.2, "shape": (30, 200), "memory": 0.8, "own": 0.4},
        {"share": 0.6, "shape": (300, 6), "own": 0.8},
        {"share": 0.3, "shape": (10, 500), "common": 0.5},
    ],
    ids=str,
)
def test_coverage(system):
    assert 0.915 <= coverage(**system)[0] < 0.998


def test_independent_steps_cost_little_width():
    covered, width = coverage(0.3, (1, 3000))
    assert covered >= 0.93
    assert width < 1.3 * 2 * 1.96 * np.sqrt(0.3 * 0.7 / 3000)


def test_a_share_of_one_is_not_certain():
    low, high = interval(np.ones((1, 400), bool))
    # Independent steps would give 0.99.
    assert 0.7 < low < 0.95
    assert high == 1
