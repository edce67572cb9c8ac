"""Quick, seeded versions of benchmarks/explanations.py."""

import pytest

import pctl
from benchmarks import explanations as measure
from benchmarks.explanations import Judged
from pctl.api.explaining import open_explainer
from pctl.simulate.events import event_network, random_network


@pytest.fixture(scope="module")
def judged():
    simulations = [event_network(seed=seed) for seed in range(4)]
    return [Judged.of(open_explainer(pctl.discover(s.data, max_lag=8)), s) for s in simulations]


def test_the_first_row_is_right_nearly_as_often_as_the_true_chances_allow(judged):
    for seed, ours in enumerate(judged):
        simulation = event_network(seed=seed)
        given = open_explainer(measure.given_windows(simulation))
        best = measure.with_true_chances(given, random_network(25, 35, seed=seed))
        assert ours.accuracy() >= max(Judged.of(best, simulation).accuracy("share") - 0.01, 0.94)


def test_shares_are_calibrated(judged):
    table = measure.deciles(judged)
    assert len(table) == 10
    assert (table["share"] - table["credit"]).abs().max() <= 0.05


def test_fitted_weights_beat_hard_windows_when_delays_spill():
    simulation = event_network(bell=True)
    explainer = open_explainer(measure.given_windows(simulation))
    hard = Judged.of(measure.with_hard_windows(explainer), simulation)
    assert Judged.of(explainer, simulation).accuracy() > hard.accuracy() + 0.15


def test_shared_busy_spells_give_no_novel_cause_and_no_false_certainty():
    simulation = measure.busy_spells(seed=0)
    ours = Judged.of(open_explainer(measure.given_windows(simulation)), simulation)
    assert not ours.novel_links()
    surest = measure.deciles([ours]).loc[9]
    assert surest["share"] == pytest.approx(surest["credit"], abs=0.03)


def test_a_rare_cause_comes_first_and_spontaneous_events_stay_unexplained():
    simulation = measure.rare_cause(seed=0, occurrences=4)
    others = ", ".join(name for name in simulation.data if name != "rare")
    analysis = pctl.run(f"find {others} ~>[1,8] {others}", simulation.data)
    figures = measure.novel_figures(simulation, analysis)
    assert figures["named first"] > 0.5
    assert figures["spontaneous unexplained"] > 0.8
    assert figures["false novel causes"] == 0
