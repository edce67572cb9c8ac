"""Event networks keep to their stated rates, and their record accounts for every event."""

import numpy as np
import pandas as pd
import pytest

from pctl.errors import PctlError
from pctl.simulate.events import Network, event_network, random_network, simulate_events
from pctl.simulate.plant import EXAMPLE_TIME, plant
from pctl.simulate.recording import as_log, hiding, with_gaps, with_times
from pctl.simulate.simulation import Link

PAIR = Network({"a": 0.02, "b": 0.01}, [Link("a", "b", 3, 6, 0.4)])


def test_a_link_raises_its_effect_by_its_share_at_each_lag_of_the_window_only():
    data = simulate_events(PAIR, 1_000_000).data
    assert data["a"].mean() == pytest.approx(0.02, rel=0.03)
    quiet = 0.99 * (1 - 0.02 * 0.1) ** 4
    for lag in range(9):
        expected = 1 - quiet * (0.9 / (1 - 0.002) if 3 <= lag <= 6 else 1)
        after = data["b"].shift(-lag)[data["a"] == 1].mean()
        assert after == pytest.approx(expected, abs=0.007)


def test_bell_shaped_delays_spill_over_both_ends():
    record = simulate_events(PAIR, 500_000, bell=True).triggers.dropna()
    lags = record["time"] - record["cause_time"]
    assert lags.min() == 1
    assert [(lags < 3).mean(), (lags > 6).mean()] == pytest.approx([0.159, 0.159], abs=0.02)


@pytest.mark.parametrize(("types", "links"), [(25, 35), (10, 22), (4, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_random_networks_stay_in_their_ranges(types, links, seed):
    network = random_network(types, links, seed=seed)
    assert all(0.003 <= rate <= 0.03 for rate in network.base_rates.values())
    assert len({(link.cause, link.effect) for link in network.links}) == links
    for link in network.links:
        assert link.cause != link.effect
        assert 0.15 <= link.probability <= 0.6
        assert 1 <= link.window_start <= link.window_end <= min(8, link.window_start + 3)
    assert simulate_events(network, 20_000, seed=seed).data.mean().max() < 0.27


def test_the_record_holds_every_event_and_each_occurrence_fires_once():
    simulation = event_network(10, 22, 100_000, seed=1)
    data, record = simulation.data, simulation.triggers.astype({"cause": object, "effect": object})
    events = {(name, t) for name in data for t in np.flatnonzero(data[name])}
    assert set(zip(record["effect"], record["time"], strict=True)) == events
    caused = record.dropna().merge(simulation.links)
    assert len(caused) == len(record.dropna())
    assert set(zip(caused["cause"], caused["cause_time"], strict=True)) <= events
    lags = caused["time"] - caused["cause_time"]
    assert lags.between(caused["window_start"], caused["window_end"]).all()
    assert not caused.duplicated(["cause", "cause_time", "effect"]).any()
    for link in simulation.links.itertuples():
        fired = ((caused["cause"] == link.cause) & (caused["effect"] == link.effect)).sum()
        assert fired / data[link.cause].sum() == pytest.approx(link.probability, abs=0.05)


def test_the_seed_decides_the_data():
    assert event_network(seed=3).data.equals(event_network(seed=3).data)
    assert not event_network(seed=3).data.equals(event_network(seed=4).data)


@pytest.mark.parametrize(("links", "words"), [(91, "room for 90"), (90, "without end")])
def test_impossible_networks_are_refused(links, words):
    with pytest.raises(PctlError, match=words):
        random_network(10, links)


def test_a_log_holds_the_same_events_out_of_order():
    table = with_times(event_network(4, 3, 2000), "1min")
    log = as_log(table).data
    assert not log["time"].is_monotonic_increasing
    rebuilt = pd.crosstab(log["time"], log["event"]).reindex(table.data["time"], fill_value=0)
    assert (rebuilt.to_numpy() == table.data[table.variables].to_numpy()).all()


def test_gaps_empty_cells_and_whole_rows_and_change_nothing_else():
    whole = event_network()
    data = with_gaps(whole, empty=0.1, outages=1).data
    out = data.isna().all(axis=1)
    assert out.sum() == 200
    assert data[~out].isna().mean(axis=None) == pytest.approx(0.1, abs=0.003)
    assert (data.isna() | (data == whole.data)).all(axis=None)


def test_hiding_a_type_takes_its_links_out_of_the_truth():
    links = [Link("a", "b", 1, 1, 0.5), Link("b", "c", 1, 1, 0.5)]
    seen = hiding(simulate_events(Network(dict.fromkeys("abc", 0.1), links), 100), ["a"])
    assert seen.variables == ["b", "c"]
    assert seen.links[["cause", "effect"]].to_numpy().tolist() == [["b", "c"]]


def test_the_plant_tells_the_story_of_the_docs():
    simulation = plant()
    data, record = simulation.data, simulation.triggers
    soon = data["overheat"].rolling(3).max().shift(-5)
    assert (round(soon.mean(), 2), round(soon[data["door_open"] == 1].mean(), 2)) == (0.02, 0.41)
    (row,) = np.flatnonzero(data["time"] == EXAMPLE_TIME)
    why = record[(record["effect"] == "overheat") & (record["time"] == row)]
    assert why[["cause", "cause_time"]].to_numpy().tolist() == [["door_open", row - 4]]
    stalls = data["fan_stall"].rolling(3).max().shift(-3)
    flickers = data["lights_flicker"] == 1
    assert stalls[flickers].mean() > 0.4
    assert stalls[flickers & (data["power_dip"].shift(1) == 0)].mean() < 0.1
