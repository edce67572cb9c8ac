"""The accuracy benchmark on a few seeds: every figure must meet the benchmark's own target."""

import pytest

from benchmarks.accuracy import PUBLIC, ROWS, Plan

QUICK = Plan(range(100, 104))
FULL = Plan(range(100, 110))
"""For targets that allow one run in ten to fail, or that small networks make noisy."""


def missed(name, plan):
    figures = [figure for figure in ROWS[name](plan) if figure.target]
    assert figures
    return [figure for figure in figures if not figure.met]


@pytest.mark.parametrize("name", ["events-25", "events-10", "gaps", "log", "idle"])
def test_networks(name):
    assert not missed(name, QUICK)


@pytest.mark.parametrize(
    "name",
    ["events-short", "events-4", *(n for n in ROWS if n.startswith(("null", "motif", "interval")))],
)
def test_traps_and_small_data(name):
    assert not missed(name, FULL)


def test_numeric_systems_beside_pcmci():
    assert not missed("numeric-nonlinear", Plan(FULL.seeds, ["pcmci"]))


@pytest.mark.usefixtures("shared_data")
@pytest.mark.parametrize("name", PUBLIC)
def test_public_data(name):
    assert not missed(name, QUICK)
