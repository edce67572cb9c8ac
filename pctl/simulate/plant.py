"""The demo: four weeks of a packaging line, minute by minute."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pctl.simulate.events import Network, simulate_events
from pctl.simulate.numeric import autoregress
from pctl.simulate.simulation import Link, Simulation

SEED = 12367
"""Gives an overheat at `EXAMPLE_TIME` that the door set off four minutes before."""
EXAMPLE_TIME = "2024-03-05 14:07"
HIGH_LOAD = 85

LINKS = (
    Link("door_open", "overheat", 3, 5, 0.39),
    Link("power_dip", "lights_flicker", 1, 1, 0.85),
    Link("power_dip", "fan_stall", 2, 4, 0.6),
    Link("fan_stall", "overheat", 2, 4, 0.55),
    Link("overheat", "line_stop", 1, 2, 0.45),
    Link("jam", "line_stop", 1, 1, 0.7),
    Link("load", "jam", 1, 1, 0.06),
)

RULES = f"""\
# A simulated packaging line, one row a minute. Edit this file, then: pctl run plant.pctl plant.csv
time time
step 1m

let high_load = load > {HIGH_LOAD}

# The operators blame flickering lights for stalled fans. Are they right?
test lights_flicker ~>[1m,3m] fan_stall

# What leads to trouble within ten minutes, and after how long?
find * ~>[1m,10m] overheat, fan_stall, lights_flicker, jam, line_stop

# Does an open door lead to an overheat at least three times in ten?
check door_open ~>[3m,5m]>=0.3 overheat
"""


def plant(steps: int = 28 * 24 * 60, *, seed: int = SEED) -> Simulation:
    """A line whose cooled room overheats when its door is opened or its fan stalls.

    A power dip makes the lights flicker before it stalls the fan, so the lights look like a cause.
    The door is used most in the day shifts. `outside_temp` follows the day and causes nothing.
    """
    rng = np.random.default_rng([seed, 16])
    times = pd.date_range("2024-03-01", periods=steps, freq="1min")
    hours = np.asarray(times.hour + times.minute / 60)
    shift = np.array(["night", "early", "late", "night"])[np.digitize(hours, [6, 14, 22])]
    by_day = shift != "night"
    load = (np.where(by_day, 72, 60) + autoregress(rng.normal(0, 4, steps), 0.85)).clip(0, 100)
    weather = autoregress(rng.normal(0, 0.06, steps), 0.9995)
    outside = 8 + 4 * np.cos(2 * np.pi * (hours - 15) / 24) + weather
    rates: dict[str, float | np.ndarray] = {
        "door_open": np.where(by_day, 0.01, 0.004),
        "power_dip": 0.004,
        "lights_flicker": 0.001,
        "fan_stall": 0.001,
        "overheat": 0.0015,
        "jam": 0.001,
        "line_stop": 0.0005,
        "load": (load.round(1) > HIGH_LOAD).astype(float),
    }
    events = simulate_events(Network(rates, LINKS), steps, seed=seed)
    data = events.data.assign(load=load.round(1), outside_temp=outside.round(1))
    data.insert(0, "time", times)
    data.insert(1, "shift", shift)
    return replace(events, data=data)
