"""Causes and effects that are states: one row for a spell, and one line for an episode."""

from itertools import groupby

import numpy as np
import pandas as pd
import pytest

import pctl
from tests.explain.built import explainer_of, flags, relation, traces_of


def test_a_spell_is_one_explanation_with_the_shares_of_all_its_steps():
    starts = np.arange(10, 6000, 100) + np.random.default_rng(0).integers(0, 30, 60)
    spells = flags(6100, (starts[:, None] + np.arange(10)).ravel())
    traces = traces_of(c=spells, e=flags(6100, starts + 8))
    explainer = explainer_of(traces, [relation("c", 2, 5)], [[0.9, 1, 1, 1, 1, 0.9, 0.8, 0.7]])
    rows = explainer.explain("e", explainer.events("e"), 100)
    assert rows["step"].tolist() == (starts + 8).tolist()
    assert rows["lag"].between(2, 5).all()
    assert (rows["share"] + rows["background"]).tolist() == pytest.approx([1] * 60, abs=0.02)


@pytest.fixture(scope="module")
def levels():
    """At each site a leak lifts the level for a while, two steps later. One reading is blank."""
    rng, sites = np.random.default_rng(0), []
    for site in "AB":
        leak, level = np.zeros(3000, int), np.zeros(3000)
        for start in np.arange(0, 2900, 100) + rng.integers(0, 40, 29):
            leak[start], level[start + 2 : start + rng.integers(12, 50)] = 1, 9
        level[np.flatnonzero(leak)[3] + 6] = np.nan
        level[-5:] = level[:5] = 9
        sites.append(pd.DataFrame({"site": site, "t": range(3000), "leak": leak, "level": level}))
    return pd.concat(sites)


@pytest.fixture(scope="module")
def analysis(levels):
    return pctl.run("time t\nentity site\ntest leak ~>[2,2] level>5", levels)


def test_episodes_are_the_unbroken_runs_of_each_entity(analysis, levels):
    runs = groupby(levels.itertuples(), lambda row: (row.site, row.level > 5))
    times = [(site, [row.t for row in rows]) for (site, high), rows in runs if high]
    episodes = analysis.episodes("level>5").sort_values(["entity", "start"])
    found = episodes[["entity", "start", "end", "steps"]].to_numpy().tolist()
    assert found == [[site, each[0], each[-1], len(each)] for site, each in times]
    assert (episodes["start"] - episodes["cause_time"] == 2).sum() >= 55


def test_the_command_lists_the_longest_episodes_and_its_summary_ignores_top(cli, analysis):
    episodes = analysis.episodes()
    longest = episodes.loc[episodes["steps"].idxmax()]
    analysis.save("pctl.db")
    text = cli("explain").stdout
    title, _, first, *_ = text.splitlines()
    assert f"The 10 longest of {len(episodes)} episodes" in title
    assert first.split()[3:7] == [str(longest[n]) for n in ("entity", "start", "end", "steps")]
    assert cli("explain", "--top", 1).stdout == text
