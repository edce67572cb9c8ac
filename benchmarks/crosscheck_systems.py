"""Small seeded systems for judging cross-checks. Where there is a link, it runs from x to y."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter


def noise(rng: Generator, *shape: int, memory: float = 0.0, skewed: bool = False) -> np.ndarray:
    """First-order autoregressions along the last axis, past their start-up."""
    size = (*shape[:-1], shape[-1] + 50)
    shocks = rng.exponential(size=size) - 1 if skewed else rng.normal(size=size)
    return lfilter([1], [1, -memory], shocks)[..., 50:]


def _driven(rng: Generator, *shape: int, lag: int, skewed: bool = False) -> tuple[np.ndarray, ...]:
    x, shocks = (noise(rng, *shape[:-1], shape[-1] + 20, memory=m, skewed=skewed) for m in (0.5, 0))
    y = lfilter([1], [1, -0.4], 0.6 * np.roll(x, lag, axis=-1) + shocks)
    return x[..., 20:], y[..., 20:]


def _panel(**columns: np.ndarray) -> pd.DataFrame:
    site, time = np.indices(columns["x"].shape)
    flat = {name: np.broadcast_to(values, site.shape).ravel() for name, values in columns.items()}
    return pd.DataFrame({"site": [f"s{i}" for i in site.ravel()], "t": time.ravel(), **flat})


def linear(rng: Generator, steps: int = 1000, skewed: bool = False) -> pd.DataFrame:
    x, y = _driven(rng, steps, lag=2, skewed=skewed)
    return pd.DataFrame({"x": x, "y": y})


def skewed(rng: Generator) -> pd.DataFrame:
    return linear(rng, skewed=True)


def squared(rng: Generator) -> pd.DataFrame:
    x, shocks = noise(rng, 2, 1000)
    return pd.DataFrame({"x": x, "y": 0.6 * np.roll(x, 2) ** 2 + shocks})


def logistic(rng: Generator, steps: int = 1000, coupling: float = 0.1) -> pd.DataFrame:
    states = [rng.uniform(0.2, 0.6, 2)]
    for _ in range(steps + 99):
        x, y = states[-1]
        states.append(np.array([3.8 * x * (1 - x), y * (3.5 - 3.5 * y - coupling * x)]))
    return pd.DataFrame(states[100:], columns=["x", "y"])


def short_panel(rng: Generator) -> pd.DataFrame:
    x, y = _driven(rng, 200, 12, lag=1, skewed=True)
    return _panel(x=x + 3 * rng.normal(size=(200, 1)), y=y + 3 * rng.normal(size=(200, 1)))


def autocorrelated(rng: Generator) -> pd.DataFrame:
    x, y = noise(rng, 2, 600, memory=0.9, skewed=True)
    return pd.DataFrame({"x": x, "y": y})


def random_walks(rng: Generator) -> pd.DataFrame:
    x, y = noise(rng, 2, 600, skewed=True).cumsum(axis=1)
    return pd.DataFrame({"x": x, "y": y})


def panel(rng: Generator, sites: int = 12) -> pd.DataFrame:
    """Unlinked, but an entity that is high in x is high in y."""
    x, y = noise(rng, 2, sites, 60, memory=0.5, skewed=True) + 4 * rng.normal(size=(sites, 1))
    east, north = rng.uniform(size=(2, sites, 1))
    return _panel(x=x, y=y, east=east, north=north)


def daily_cycle(rng: Generator) -> pd.DataFrame:
    hours = np.arange(24 * 40)
    x, y = noise(rng, 2, len(hours), memory=0.3, skewed=True)
    wave = 2 * np.sin(2 * np.pi * np.array([hours, hours - 2]) / 24)
    time = pd.date_range("2024-01-01", periods=len(hours), freq="h")
    return pd.DataFrame({"t": time, "x": x + wave[0], "y": y + wave[1]})


def drift(rng: Generator) -> pd.DataFrame:
    level = 2 * np.sin(np.linspace(0, 9, 1000) + rng.uniform(0, 6))
    x, y = noise(rng, 2, 1000, memory=0.3, skewed=True) + level
    return pd.DataFrame({"x": x, "y": y})


def level_shift(rng: Generator) -> pd.DataFrame:
    """Both jump at the same step, for an unrecorded reason."""
    level = 3 * (np.arange(800) > rng.integers(200, 600))
    x, y = noise(rng, 2, 800, memory=0.3, skewed=True) + level
    return pd.DataFrame({"x": x, "y": y})


def common_cause(rng: Generator) -> pd.DataFrame:
    z = noise(rng, 1000, memory=0.5, skewed=True)
    x, y = noise(rng, 2, 1000, skewed=True)
    return pd.DataFrame({"x": x + np.roll(z, 1), "y": y + np.roll(z, 3), "z": z})


def two_alarms(rng: Generator) -> pd.DataFrame:
    """Both go off when a recorded driver is high, one sooner than the other."""
    z = noise(rng, 2000, memory=0.5)
    x, y = (z + 0.5 * rng.normal(size=(2, 2000)) > 1).astype(int)
    return pd.DataFrame({"x": np.roll(x, 1), "y": np.roll(y, 3), "z": z})


def u_shaped_driver(rng: Generator) -> pd.DataFrame:
    z = noise(rng, 1000, memory=0.5)
    x, y = z**2 + noise(rng, 2, 1000, skewed=True)
    return pd.DataFrame({"x": np.roll(x, 1), "y": np.roll(y, 3), "z": z})


def chain(rng: Generator) -> pd.DataFrame:
    """x reaches y only through z."""
    x = noise(rng, 1000, memory=0.8, skewed=True)
    z = np.roll(x, 1) + rng.normal(size=1000)
    return pd.DataFrame({"x": x, "y": np.roll(z, 1) + rng.normal(size=1000), "z": z})


def shared_shocks(rng: Generator) -> pd.DataFrame:
    """A hidden shock reaches both in the same step, and fades at different rates."""
    x, y, shock = noise(rng, 3, 800, skewed=True)
    return pd.DataFrame(
        {"x": lfilter([1], [1, -0.8], x + shock), "y": lfilter([1], [1, -0.5], y + shock)}
    )


def rare_events(rng: Generator) -> pd.DataFrame:
    x, y = (rng.random((2, 3000)) < 0.005).astype(int)
    return pd.DataFrame({"x": x, "y": y})


def sites(rng: Generator, count: int = 60, steps: int = 10, moving: bool = False) -> pd.DataFrame:
    """x drives y at lag 1. A hidden field lifts both y and the bystander z.

    A field that moves reaches z one step before y.
    """
    places = rng.uniform(size=(count, 2))
    waves = np.cos(places @ rng.normal(scale=3, size=(2, 12)) + rng.uniform(0, 2 * np.pi, 12))
    weights = noise(rng, 12, steps + 1, memory=0.7) if moving else rng.normal(size=(12, 1))
    field = waves @ weights
    field *= 1.5 / field.std()
    x, y = _driven(rng, count, steps, lag=1)
    z = noise(rng, count, steps, memory=0.3)
    late, early = (field[:, :-1], field[:, 1:]) if moving else (field, field)
    return _panel(x=x, y=y + late, z=z + early, east=places[:, :1], north=places[:, 1:])


def moving_field(rng: Generator) -> pd.DataFrame:
    return sites(rng, moving=True)
