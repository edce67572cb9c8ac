"""Quick versions of the trials in benchmarks/crosschecks.py."""

import numpy as np
import pytest

from benchmarks import crosscheck_systems as systems
from benchmarks.crosschecks import METHODS, analysis_of, outcomes, plain_pcmci_plus

ON_ONE_SERIES = [method for method in METHODS if method != "spatial"]


def by_cause(frame, methods, **options):
    rows = analysis_of(frame, "xy", "yx").crosscheck(methods, all=True, **options)
    return {cause[0]: set(part["outcome"]) for cause, part in rows.groupby("cause")}


@pytest.mark.parametrize(
    ("system", "methods"),
    [
        (systems.linear, ["granger", "pcmci", "pcmci-plus", "lpcmci", "transfer-entropy", "ccc"]),
        (systems.skewed, ["varlingam"]),
        (systems.squared, ["transfer-entropy"]),
        (systems.logistic, ["ccm", "transfer-entropy"]),
        (lambda rng: systems.sites(rng, steps=40), ["spatial"]),
    ],
)
def test_methods_agree_with_the_planted_direction_only(system, methods):
    frame = system(np.random.default_rng(1))
    assert by_cause(frame, methods) == {"x": {"agrees"}, "y": {"disagrees"}}


@pytest.mark.parametrize(
    ("independence", "system"), [("robust", systems.skewed), ("cmiknn", systems.squared)]
)
def test_other_independence_tests(independence, system):
    frame = system(np.random.default_rng(1)).head(200)
    found = by_cause(frame, "pcmci", independence=independence)
    assert found == {"x": {"agrees"}, "y": {"disagrees"}}


@pytest.mark.parametrize("system", [systems.panel, systems.random_walks, systems.autocorrelated])
def test_unlinked_series_seldom_agree(system):
    methods = METHODS if system is systems.panel else ON_ONE_SERIES
    for method, count in outcomes(system, "xy", methods, range(30)).items():
        assert count["agrees"] <= 4, method
        assert count["disagrees"] >= 24, method


@pytest.mark.parametrize(
    ("system", "pair"),
    [
        (systems.daily_cycle, "xy"),
        (systems.drift, "xy"),
        (systems.common_cause, "xy"),
        (systems.two_alarms, "xy"),
        (systems.u_shaped_driver, "xy"),
        (systems.chain, "xy"),
        (systems.shared_shocks, "xy"),
        (systems.rare_events, "xy"),
        (systems.short_panel, "yx"),
    ],
)
def test_what_fools_a_naive_test_seldom_agrees(system, pair):
    methods = ["granger", "pcmci", "ccm", "transfer-entropy", "varlingam"]
    for method, count in outcomes(system, pair, methods, range(10)).items():
        assert count["agrees"] <= 2, method


@pytest.mark.parametrize("system", [systems.sites, systems.moving_field])
def test_a_hidden_field_fools_pooled_pcmci_plus_but_not_spatial(system):
    assert plain_pcmci_plus(system, range(10), demean=False)["zy"] >= 6
    assert outcomes(system, "zy", ["spatial"], range(10), "1,1")["spatial"]["agrees"] <= 1
    assert outcomes(system, "xy", ["spatial"], range(10), "1,1")["spatial"]["agrees"] >= 8
