"""Numeric systems, motifs and data without causes have the structure that they claim."""

import numpy as np
import pytest
from scipy.signal import lfilter

from pctl.simulate import motifs, nulls
from pctl.simulate.numeric import FUNCTIONS, autoregress, numeric_system


def test_autoregress_equals_a_recursive_filter():
    shocks = np.random.default_rng(0).normal(size=(1000, 2))
    assert autoregress(shocks, 0.97) == pytest.approx(lfilter([1], [1, -0.97], shocks, axis=0))


@pytest.mark.parametrize("seed", range(5))
def test_least_squares_recovers_the_weights_of_a_numeric_system(seed):
    simulation = numeric_system(50_000, seed=seed)
    data = simulation.data
    for effect, links in simulation.links.groupby("effect"):
        terms = [
            FUNCTIONS[k.function](data[k.cause].shift(k.window_start)) for k in links.itertuples()
        ]
        design = np.column_stack([*terms, data[effect].shift(1), np.ones(len(data))])
        *weights, memory, _ = np.linalg.lstsq(design[5:], data[effect][5:])[0]
        assert weights == pytest.approx(links["weight"].tolist(), abs=0.04)
        assert 0.18 < memory < 0.82


def test_least_squares_recovers_planted_effects():
    simulation = motifs.planted_effects(1_000_000)
    data = simulation.data.astype(float)
    for effect, links in simulation.links.groupby("effect"):
        counts = [
            sum(data[k.cause].shift(lag) for lag in range(k.window_start, k.window_end + 1))
            for k in links.itertuples()
        ]
        design = np.column_stack([*counts, np.ones(len(data))])
        sizes = np.linalg.lstsq(design[8:], data[effect][8:])[0][:-1]
        assert sizes == pytest.approx(links["size"].tolist(), rel=0.15, abs=0.005)


def test_only_the_conjunction_raises_its_effect():
    data = motifs.conjunction(200_000).data
    rates = data["c"].shift(-2).groupby([data["a"], data["b"]]).mean()
    assert rates.tolist() == pytest.approx([0.01, 0.01, 0.01, 0.61], abs=0.015)


def test_the_preventive_cause_shields_three_steps():
    data = motifs.preventive(2_000_000).data
    rates = [data["c"].shift(-lag)[data["a"] == 1].mean() for lag in range(5)]
    assert rates == pytest.approx([0.136, 0.03, 0.03, 0.03, 0.136], abs=0.004)


def test_seasons_sum_to_one_and_only_summer_matters():
    data = motifs.four_seasons(100_000).data
    assert (data[list(motifs.SEASONS)].sum(axis=1) == 1).all()
    rates = [data["c"].shift(-1)[data[season] == 1].mean() for season in motifs.SEASONS]
    assert rates == pytest.approx([0.02, 0.12, 0.02, 0.02], abs=0.007)


@pytest.mark.parametrize(
    ("kind", "context"),
    [
        ("cycle", lambda data: data["time"].dt.hour),
        ("drift", lambda data: data.index // 2000),
        ("entities", lambda data: data["entity"]),
    ],
)
def test_shared_context_is_all_that_links_the_types(kind, context):
    simulation = nulls.NULLS[kind](steps=100_000)
    events = simulation.data[simulation.variables]

    def lagged_correlation(table):
        halves = table.iloc[:, :7].sum(axis=1), table.iloc[:, 7:].sum(axis=1)
        return halves[0].corr(halves[1].shift(1))

    within = events - events.groupby(context(simulation.data)).transform("mean")
    assert lagged_correlation(events) > 0.04
    assert abs(lagged_correlation(within)) < 0.012


def test_states_persist_and_rare_events_are_rare():
    flips = nulls.persistent_states().data.diff().abs().mean()
    assert flips.between(1 / 250, 1 / 9).all()
    assert nulls.rare_events(steps=200_000).data.mean().between(0.0001, 0.0035).all()


def test_walks_take_independent_steps_and_hidden_factors_move_every_series():
    moves = nulls.random_walks().data.diff().corr().to_numpy()
    assert moves == pytest.approx(np.eye(8), abs=0.08)
    assert np.median(nulls.hidden_driver().data.corr()) > 0.25


def test_the_log_is_silent_at_night():
    assert set(nulls.silent_nights().data["time"].dt.hour) == set(range(8, 18))
