"""Novel causes need evidence, and must be new."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import pctl
from pctl.explain.novel import NovelOptions, _binomial_tail
from tests.explain.built import explainer_of, flags, relation, traces_of

SIZE = 20_000
RARE = np.array([1000, 5000, 9000, 13_000, 17_000])


def novel_rows(triggers, extra=(), forbidden=(), options=None, **columns):
    """`e` comes from `c`, from chance, and at the steps `triggers`."""
    rng = np.random.default_rng(0)
    cause = rng.random(SIZE) < 0.01
    effect = np.roll(cause, 1) | (rng.random(SIZE) < 0.005) | (flags(SIZE, triggers) == 1)
    noise = {f"n{i}": (rng.random(SIZE) < 0.003) * 1.0 for i in range(20)}
    traces = traces_of(c=cause * 1.0, e=effect * 1.0, **noise, **columns)
    explainer = explainer_of(traces, [relation("c", 1, 1), *extra], [[1]], forbidden)
    explainer = replace(explainer, options=options or NovelOptions())
    return explainer.explain("e", explainer.events("e"), 3).query("kind == 'novel'")


def test_a_rare_cause_comes_with_its_evidence():
    rows = novel_rows(RARE[:4] + 2, rare=flags(SIZE, RARE))
    assert rows["cause_step"].tolist() == RARE[:4].tolist()
    row = rows.iloc[0]
    assert row[["cause", "followed", "occurrences", "score"]].tolist() == ["rare", 4, 5, 0.8]
    assert row["base_rate"] == pytest.approx(0.005, abs=0.002)
    assert row["share"] + row["background"] == pytest.approx(1)


def test_one_coincidence_is_no_finding_even_if_it_is_a_burst():
    assert novel_rows([1002], rare=flags(SIZE, [1000])).empty
    burst = np.arange(1000, 1020, 3)
    assert novel_rows(burst + 1, rare=flags(SIZE, burst)).empty


def test_what_is_forbidden_or_was_found_spurious_does_not_come_back():
    rare = flags(SIZE, RARE)
    assert novel_rows(RARE + 2, forbidden=[("rare", "e")], rare=rare).empty
    assert novel_rows(RARE + 2, [relation("rare", 2, 2, verdict="spurious")], rare=rare).empty
    assert len(novel_rows(RARE + 2, [relation("rare", 2, 2, verdict="undecided")], rare=rare)) == 5


def test_a_forbidden_cause_does_not_come_back_inside_a_compound():
    rare = flags(SIZE, RARE)
    traces = traces_of(rare=rare, both=rare, e=flags(SIZE, RARE + 2))
    traces.propositions["both"] = replace(traces.propositions["both"], variables=("rare", "x"))

    def kinds(forbidden):
        explainer = explainer_of(traces, [relation("x", 1, 1, verdict="undecided")], [], forbidden)
        return set(explainer.explain("e", RARE + 2, 1)["kind"])

    assert kinds([]) == {"novel"}
    assert kinds([("rare", "e")]) == {"unexplained"}


def test_a_companion_of_the_real_cause_is_not_named():
    rows = novel_rows(RARE + 2, rare=flags(SIZE, RARE), companion=flags(SIZE, RARE[:4] + 1))
    assert set(rows["cause"]) == {"rare"}


def test_the_threshold_leaves_weaker_causes_out():
    options = NovelOptions(threshold=0.9)
    assert novel_rows(RARE[:4] + 2, options=options, rare=flags(SIZE, RARE)).empty


def test_leaving_the_default_state_is_a_suspect():
    power = 1 - flags(SIZE, RARE)
    assert set(novel_rows(RARE + 2, power=power)["cause"]) == {"!power"}
    assert novel_rows(RARE + 2, options=NovelOptions(defaults={"power": False}), power=power).empty


def test_a_change_of_state_counts_for_the_change_lag():
    pump = flags(SIZE, (RARE[:, None] - np.arange(1, 500)).ravel())
    assert set(novel_rows(RARE + 2, pump=pump)["cause"]) == {"fall pump"}
    assert novel_rows(RARE + 2, options=NovelOptions(change_lag=0), pump=pump).empty
    assert novel_rows(RARE + 12, pump=pump).empty
    late = novel_rows(RARE + 12, options=NovelOptions(change_lag=5), pump=pump)
    assert late["lag"].tolist() == [12] * 5


def test_sharing_busy_spells_is_not_causing():
    rng = np.random.default_rng(1)
    busy = np.arange(SIZE) % 1000 < 25
    triggers = np.flatnonzero(busy & (rng.random(SIZE) < 0.2))
    assert novel_rows(triggers, other=(busy & (rng.random(SIZE) < 0.1)) * 1.0).empty


@pytest.mark.parametrize("days", [range(7), [0]])
def test_what_comes_some_hours_before_a_daily_or_weekly_peak_is_not_its_cause(days):
    rng, times = np.random.default_rng(0), pd.date_range("2024-01-01", periods=SIZE, freq="h")
    data = pd.DataFrame({"time": times, "other": rng.random(SIZE) < 0.01})
    data["peak"] = (times.hour == 8) & (rng.random(SIZE) < 0.6)
    data["quiet"] = np.isin(times.hour, [0, 1, 2, 3]) & (rng.random(SIZE) < 0.1)
    data.loc[~times.day_of_week.isin(days), ["peak", "quiet"]] = False
    rows = pctl.run("time time\nfind other ~>[1,6] peak", data).explain("peak")
    assert set(rows["kind"]) == {"unexplained"}


@pytest.mark.parametrize("case", [(2, 2, 0.01), (4, 9, 0.03), (300, 2000, 0.1)])
def test_the_binomial_tail_is_scipys(case):
    assert _binomial_tail(*case) == pytest.approx(binom.sf(case[0] - 1, *case[1:]))
