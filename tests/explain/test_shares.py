"""Shares against exact posteriors, and against systems whose chances are known."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import pctl
from pctl.data import bits
from pctl.explain import explainer as explainer_module
from pctl.explain.background import Context
from pctl.explain.candidates import Bands, Candidates
from pctl.explain.effects import KnownCause
from pctl.explain.hazards import Hazards, Model, fit_model
from pctl.explain.occurrences import Habit, Occurrences
from pctl.explain.shares import shares
from pctl.explain.weights import LagWeight
from tests.explain.built import explainer_of, flags, relation, traces_of

CAUSE = KnownCause("c", 0.2, LagWeight(1, 3), 3, float("nan"))
CHANCES = np.array([0.1, 0.3, 0.2])


def occurrences_of(traces):
    return Occurrences.of(traces.propositions["c"].planes, traces.axis, Habit(0.1, 0))


def enumerated(occurrences, events, size, rate):
    """Every way for occurrences to fire at one lag or none, and the background at each event."""
    credit, total = dict.fromkeys(product(occurrences, events), 0.0), 0.0
    for lags in product(range(4), repeat=len(occurrences)):
        hits = [(at, at + lag) for at, lag in zip(occurrences, lags, strict=True) if lag]
        hits = [hit for hit in hits if hit[1] < size]
        for spontaneous in product([0, 1], repeat=len(events)):
            sources = {
                event: fired + sum(hit[1] == event for hit in hits)
                for event, fired in zip(events, spontaneous, strict=True)
            }
            if all(sources.values()) and all(event in sources for _, event in hits):
                chance = np.prod([[0.4, *CHANCES][lag] for lag in lags])
                chance *= np.prod([rate if fired else 1 - rate for fired in spontaneous])
                total += chance
                for hit in hits:
                    credit[hit] += chance / sources[hit[1]]
    return {pair: value / total for pair, value in credit.items()}


@pytest.mark.parametrize(
    ("occurrences", "events"),
    [([0, 2], [1, 3]), ([0], [1, 2, 3]), ([0, 1, 2], [3]), ([0, 2, 4], [1, 3, 5]), ([6, 8], [9])],
)
def test_shares_are_the_exact_posterior(occurrences, events):
    traces = traces_of(c=flags(10, occurrences))
    axis, bands = traces.axis, Bands.of(CAUSE, traces.axis)
    flat = Context.flat(axis, axis.inside)
    model = Model((Hazards(bands, CHANCES, once=True),), 0.05, flat, flat)
    pairs = Candidates.of(axis, np.array(events), occurrences_of(traces), bands)
    (ours,), background = shares(model, axis, np.array(events), [pairs])
    exact = enumerated(occurrences, events, 10, 0.05)
    keys = zip(pairs.position, np.array(events)[pairs.event], strict=True)
    assert ours == pytest.approx([exact[key] for key in keys], abs=1e-6)
    assert np.bincount(pairs.event, ours) + background == pytest.approx(1)


def simulated(once, size=60_000, rate=0.01):
    rng = np.random.default_rng(1)
    cause, effect = rng.random(size) < 0.05, rng.random(size + 3) < rate
    starts = np.flatnonzero(cause)
    lags = rng.choice(4, len(starts), p=[0.4, *CHANCES])
    for lag, chance in enumerate(CHANCES, 1):
        effect[starts[lags == lag if once else rng.random(len(starts)) < chance] + lag] = True
    return traces_of(c=cause.astype(float), e=effect[:size].astype(float))


def fitted(traces):
    return fit_model(
        traces.axis, traces.propositions["e"].planes, [CAUSE], [occurrences_of(traces)]
    )


@pytest.mark.parametrize(("once", "size"), [(True, 60_000), (False, 60_000), (True, 1_500_000)])
def test_the_fit_finds_the_chances_and_whether_a_cause_acts_once(once, size):
    model = fitted(simulated(once, size))
    assert model.hazards[0].chances == pytest.approx(CHANCES, abs=0.025)
    assert model.rate == pytest.approx(0.01, abs=0.002)
    assert model.hazards[0].once == once


def test_the_background_follows_a_drift():
    traces = simulated(True, rate=np.repeat([0.005, 0.1], [30_000, 30_003]))
    rates = fitted(traces).background(traces.axis, np.array([10_000, 50_000]))
    assert rates == pytest.approx([0.005, 0.1], rel=0.4)


@pytest.mark.parametrize("scales", [True, False])
def test_a_lasting_cause_gets_its_part_whether_or_not_it_scales_with_the_hour(scales):
    rng, size = np.random.default_rng(0), 24 * 1500
    times = pd.date_range("2024-01-01", periods=size, freq="h")
    pace = np.where(times.hour % 6 == 5, 0.15, 0.002)
    warm = np.repeat(rng.random(size // 10) < 0.4, 10)
    caused = np.roll(warm, 1) & (rng.random(size) < (2 * pace if scales else 0.05))
    spontaneous = rng.random(size) < pace
    data = pd.DataFrame({"time": times, "warm": warm, "busy": caused | spontaneous})
    rows = pctl.run("time time\ntest warm ~>[1,1] busy", data).explain("busy", top=100)
    known = rows[rows["kind"] == "known"]
    credit = caused / (1 + spontaneous)
    for hours in ([5, 11, 17, 23], [0, 1, 2, 3, 4]):
        ours = known["share"][known["time"].dt.hour.isin(hours)].sum()
        assert ours == pytest.approx(credit[times.hour.isin(hours)].sum(), rel=0.2, abs=15)


def test_one_event_or_a_batch_gets_the_rows_that_all_together_get(monkeypatch):
    explainer = explainer_of(simulated(True, 8000, 0.1), [relation("c", 1, 3)], [CHANCES])
    events = explainer.events("e")
    together = explainer.explain("e", events, 3)
    for event in events[::40]:
        alone = explainer.explain("e", np.array([event]), 3)
        assert alone["share"].tolist() == pytest.approx(
            together.query("step == @event")["share"].tolist()
        )
    monkeypatch.setattr(explainer_module, "_BATCH", 50)
    assert explainer.explain("e", events, 3)["share"].tolist() == pytest.approx(
        together["share"].tolist()
    )


def test_twins_share_the_credit():
    cause, effect = (
        bits.unpack(p.planes.value, 8000) * 1.0 for p in simulated(True, 8000).propositions.values()
    )
    twins = [relation(name, 1, 3, verdict="tied") for name in "ab"]
    explainer = explainer_of(traces_of(a=cause, b=cause, e=effect), twins, [CHANCES] * 2)
    rows = explainer.explain("e", explainer.events("e"), 100)
    by_cause = rows.groupby("cause")["share"].sum()
    assert by_cause["a"] == pytest.approx(by_cause["b"])
    assert by_cause.sum() == pytest.approx(0.6 * cause.sum(), rel=0.1)


def test_a_lasting_state_is_explained_by_its_onset():
    starts = np.arange(10, 3000, 100)
    effect = flags(3100, (starts[:, None] + np.arange(2, 30)).ravel())
    traces = traces_of(c=flags(3100, starts), e=effect)
    explainer = explainer_of(traces, [relation("c", 2, 2)], [[-1, 1, -1]])
    row = explainer.explain("e", np.array([135]), 3).iloc[0]
    assert row[["kind", "cause_step", "since_step", "lag"]].tolist() == ["known", 110, 112, 25]
    assert row["share"] > 0.9


@pytest.mark.parametrize("end", [None, 3000])
def test_long_and_unbounded_windows_reach_back(end):
    traces = traces_of(c=flags(20_000, [100, 10_000]), e=flags(20_000, [50, 2600, 12_500]))
    explainer = explainer_of(traces, [relation("c", 2000, end)], [[0.1]])
    first = explainer.explain("e", explainer.events("e"), 1)
    assert first["kind"].tolist() == ["unexplained", "known", "known"]
    assert first["lag"].tolist()[1:] == [2500, 2500]
