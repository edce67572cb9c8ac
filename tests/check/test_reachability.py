"""The solvers against exact answers and a dense solve."""

import numpy as np
import pytest

from pctl.logic.kripke import reachability
from pctl.logic.kripke.reachability import until
from pctl.logic.kripke.structure import Kripke
from tests.check import chains


def reach(model, window=(0, None)):
    return until(model, np.ones(model.size, bool), model.labels["goal"], window)


def dense_solution(model):
    free = ~(model.labels["goal"] | model.labels["trap"])
    rows = model.transitions.toarray()[free]
    values = model.labels["goal"].astype(float)
    values[free] = np.linalg.solve(np.eye(free.sum()) - rows[:, free], rows @ values)
    return values


@pytest.mark.parametrize(
    "shape", [chains.random_sparse, chains.rarely_absorbed, chains.banded, chains.clusters]
)
def test_equals_a_dense_solve(shape):
    model = shape(1500)
    assert reach(model) == pytest.approx(dense_solution(model), abs=1e-8)


def test_an_acyclic_chain_is_done_after_as_many_steps_as_it_has_states():
    model = chains.acyclic(3000)
    assert reach(model) == pytest.approx(reach(model, (0, 3000)), abs=1e-12)


def test_a_long_fair_walk_in_any_numbering():
    model, order = chains.shuffled(chains.fair_walk(100_001))
    assert np.abs(reach(model) - order / 100_000).max() < 1e-10


@pytest.mark.parametrize(("side", "dimensions"), [(200, 2), (30, 3)])
def test_grids(side, dimensions):
    values = reach(chains.grid(side**dimensions, dimensions)).reshape(side, -1)
    assert np.abs(values - np.linspace(0, 1, side)[:, None]).max() < 1e-10


def test_multigrid_equals_elimination_on_clusters_that_are_almost_never_left(monkeypatch):
    model = chains.clusters(2400, count=8, link=1e-12)
    exact = reach(model)
    monkeypatch.setattr(reachability, "MOST_ENTRIES", 0)
    assert np.abs(reach(model) - exact).max() < 1e-9
    assert 0.1 < exact[0] < 0.9


@pytest.mark.parametrize("length", [20, 300])
def test_a_chain_on_which_value_iteration_stops_too_early(length):
    """From the middle, an end is reached only by `length` heads in a row. Tails go back."""
    moves = {(0, 1): 0.7, (0, length + 1): 0.3}
    for first in (1, length + 1):
        last = first + length - 1
        moves[last, last] = 1
        for state in range(first, last):
            moves[state, state + 1] = moves[state, 0] = 0.5
    assert reach(Kripke(moves, {"goal": [length]}))[0] == pytest.approx(0.7, abs=1e-13)


def test_a_state_that_almost_never_leaves():
    model = Kripke([[1 - 4e-15, 1e-15, 3e-15], [0, 1, 0], [0, 0, 1]], {"goal": [1]})
    assert reach(model)[0] == pytest.approx(0.25, abs=1e-15)


def test_zero_and_one_come_from_the_graph_and_not_from_rounding():
    coin = Kripke([[0.5, 0.5], [0, 1]], {"goal": [1]})
    assert reach(coin)[0] == 1
    assert 0.999 < reach(coin, (0, 10**12))[0] < 1
    tenths = Kripke(np.full((10, 10), 0.1), {"goal": range(10)})
    assert (reach(tenths, (7, 7)) == 1).all()
    uphill = chains.chain(np.arange(3000)[:, None] + [-1, 1], np.array([9, 1]), [2999], [0])
    assert 0 < reach(uphill)[1] < 1e-200
    assert 0 < reach(uphill, (0, 3000))[1] < 1e-200
