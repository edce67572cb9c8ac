"""Data that the libraries cannot take as it is gives a result, or a reason."""

import numpy as np
import pandas as pd
import pytest

import pctl
from benchmarks import crosscheck_systems as systems
from benchmarks.crosschecks import METHODS, analysis_of
from pctl.crosscheck import preparation

LINEAR = ["granger", "pcmci"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def check(rules, frame, methods=METHODS):
    rows = pctl.run(rules, frame).crosscheck(methods, all=True)
    assert not rows["detail"].str.contains("the method").any(), rows["detail"].tolist()
    assert (rows["p_value"].isna() == (rows["outcome"] == "untestable")).all()
    return rows.set_index("method")


def test_gaps_in_every_column(rng):
    frame = systems.linear(rng, 3000, skewed=True).assign(t=np.arange(3000))
    frame[["x", "y"]] = frame[["x", "y"]].mask(rng.random((3000, 2)) < 0.05)
    rows = check("time t\ntest x > 0 ~>[1,2] y > 0", frame.drop(range(500, 700)))
    assert set(rows.drop("spatial")["outcome"]) == {"agrees"}


def test_a_gappy_rival_does_not_cost_the_rows_of_the_others(rng):
    frame = systems.common_cause(rng)
    frame["y"] += np.roll(frame["x"], 1)
    frame.loc[200:, "z"] = np.nan
    assert set(check("test x > 0 ~>[1,1] y > 0", frame, LINEAR)["outcome"]) == {"agrees"}


@pytest.mark.parametrize(
    ("x", "reason"),
    [
        (np.ones(1000), "x is constant"),
        (np.arange(1000) % 10 / 2, "fixed cycle"),
        (np.where(np.arange(1000) < 12, np.sin(np.arange(1000)), np.nan), "steps have every value"),
        (np.isin(np.arange(1000), [100, 450]) * 1.5, "on only 2"),
    ],
)
def test_a_cause_with_nothing_to_test(rng, x, reason):
    rows = check("test x > 0.5 ~>[1,2] y > 0", systems.linear(rng).assign(x=x))
    assert set(rows["outcome"]) == {"untestable"}
    assert rows["detail"].str.contains(reason).all()


def test_a_twin_cannot_be_told_from_its_double(rng):
    frame = systems.linear(rng).eval("z = 2 * x + 1")
    rows = check("test x > 0 ~>[2,2] y > 0", frame, LINEAR)
    assert rows["detail"].str.contains("follows exactly from the past of .*z").all()


def test_a_near_twin_does_not_deny_the_link(rng):
    frame = systems.linear(rng)
    frame["z"] = frame["x"] + 0.01 * rng.normal(size=len(frame))
    rows = check("test x > 0 ~>[2,2] y > 0", frame, LINEAR)
    assert rows["detail"].str.contains("x moves too closely with z").all()


@pytest.mark.parametrize("steps", [3, 5, 7])
def test_very_short_entities_do_not_reverse_a_link(rng, steps):
    analysis = analysis_of(systems.sites(rng, 300, steps), "xy", "yx", window="1,1")
    rows = analysis.crosscheck([*LINEAR, "transfer-entropy"], all=True)
    forward = rows["cause"].str.startswith("x")
    assert "disagrees" not in set(rows[forward]["outcome"])
    assert "agrees" not in set(rows[~forward]["outcome"])


def test_methods_say_which_assumption_fails(rng):
    rows = check("test x > 0 ~>[1,2] y > 0", systems.linear(rng), ["varlingam", "spatial"])
    assert "Gaussian" in rows.loc["varlingam", "detail"]
    assert "place X, Y" in rows.loc["spatial", "detail"]
    assert set(rows["outcome"]) == {"untestable"}


def test_a_sparse_event_log(rng):
    doors, noise = rng.integers(0, 10**8, (2, 400))
    alarms = doors[:300] + rng.integers(2, 4, 300)
    kinds = np.repeat(["door", "noise", "alarm"], [400, 400, 300])
    log = pd.DataFrame({"t": np.r_[doors, noise, alarms], "kind": kinds}).sort_values("t")
    layout = "time t\nstep 1\nevent kind\n"
    rows = check(layout + "test door ~>[1,4] alarm", log)
    assert set(rows.loc[[*LINEAR, "pcmci-plus", "transfer-entropy"], "outcome"]) == {"agrees"}
    assert "needs continuous series" in rows.loc["ccm", "detail"]
    for pair in ("alarm ~>[1,4] door", "noise ~>[1,4] alarm"):
        assert "agrees" not in set(check(f"{layout}test {pair}", log)["outcome"])


def test_a_compound_cause_is_tested_as_a_whole(rng):
    a, b, shocks = rng.normal(size=(3, 2000))
    frame = pd.DataFrame({"a": a, "b": b, "y": np.roll((a > 0) == (b > 0), 1) + shocks})
    rows = check("let same = a > 0 <=> b > 0\ntest same ~>[1,1] y > 1", frame)
    assert set(rows.loc[LINEAR, "outcome"]) == {"agrees"}
    assert "same -> y" in rows.loc["granger", "detail"]


def test_a_past_operator_keeps_its_own_timing(rng):
    x, shocks = rng.normal(size=(2, 2000))
    frame = pd.DataFrame({"x": x, "y": np.roll(x, 2) + shocks})
    assert set(check("test prev x > 0 ~>[1,1] y > 0", frame, LINEAR)["outcome"]) == {"agrees"}
    assert set(check("test x > 0 ~>[1,1] y > 0", frame, LINEAR)["outcome"]) == {"disagrees"}


def test_a_text_column(rng):
    mode = rng.choice(["idle", "run", "boost"], 2000)
    frame = pd.DataFrame({"mode": mode, "y": np.roll(mode == "boost", 1) + rng.normal(size=2000)})
    assert set(check('test mode == "boost" ~>[1,2] y', frame, LINEAR)["outcome"]) == {"agrees"}


@pytest.mark.parametrize("window", ["1,200", "148,152"])
def test_long_and_late_windows(rng, window):
    x, shocks = systems.noise(rng, 2, 6000, memory=0.5)
    frame = pd.DataFrame({"x": x, "y": np.roll(x, 150) + shocks})
    forward, reverse = (check(f"test {c} > 0 ~>[{window}] {e} > 0", frame) for c, e in ("xy", "yx"))
    assert set(forward.loc[LINEAR, "outcome"]) == {"agrees"}
    assert set(reverse.loc[LINEAR, "outcome"]) == {"disagrees"}


def test_linked_random_walks_are_differenced(rng):
    rows = check("test x > mean(x) ~>[1,2] y > mean(y)", systems.linear(rng).cumsum(), LINEAR)
    assert set(rows["outcome"]) == {"agrees"}
    assert rows["detail"].str.contains("by differencing").all()
    assert "ADF" in rows.loc["granger", "detail"]


def test_long_data_is_cut_and_says_so(rng, monkeypatch):
    monkeypatch.setattr(preparation, "MOST_ROWS", 600)
    rows = analysis_of(systems.short_panel(rng), "xy").crosscheck("granger", all=True)
    assert rows["outcome"][0] == "agrees"
    assert "data cut to 600 steps" in rows["detail"][0]


def weak_link(rng, steps, strength):
    x, shocks = rng.normal(size=(2, steps))
    return pd.DataFrame({"x": x, "y": strength * np.roll(x, 1) + shocks})


def test_a_link_that_a_methods_sample_hides_is_not_denied(rng):
    rows = check("test x > 0 ~>[1,1] y", weak_link(rng, 40_000, 0.03), ["granger", "ccm", "ccc"])
    assert rows["outcome"].tolist() == ["agrees", "untestable", "untestable"]


def test_a_finding_that_the_cut_hides_is_not_denied(rng, monkeypatch):
    monkeypatch.setattr(preparation, "MOST_ROWS", 200)
    rows = check("test x > 0 ~>[1,1] y", weak_link(rng, 20_000, 0.05), LINEAR)
    assert rows["detail"].str.contains("only 1% of the data").all()


def test_a_few_coincidences_are_not_denied(rng):
    x, y = (rng.random((2, 5000)) < 0.002).astype(int)
    y[np.flatnonzero(x)[:3] + 2] = 1
    rows = check("test x ~>[1,6] y", pd.DataFrame({"x": x, "y": y}), LINEAR)
    assert rows["detail"].str.contains("too few to judge").all()


def test_a_sampled_log_still_tells_a_cause_from_its_sibling(rng, monkeypatch):
    monkeypatch.setattr(preparation, "MOST_ROWS", 3000)
    z = rng.integers(0, 10**6, 600)
    first, second = (rng.permutation(z)[:400] for _ in range(2))
    times = {"z": z, "x": first + 1, "y": second + rng.integers(3, 5, 400)}
    log = pd.concat(pd.DataFrame({"t": t, "kind": kind}) for kind, t in times.items())
    for cause, outcome in (("z", "agrees"), ("x", "disagrees")):
        rules = f"time t\nstep 1\nevent kind\ntest {cause} ~>[1,5] y"
        assert set(
            check(rules, log.sort_values("t"), [*LINEAR, "transfer-entropy"])["outcome"]
        ) == {outcome}


def test_bins_of_the_same_columns_share_one_test(rng):
    rules = "bin x, y into low, medium, high\nfind x.* ~>[1,3] y.*"
    rows = pctl.run(rules, systems.linear(rng, 3000)).crosscheck("granger")
    assert len(rows) > 1
    assert rows["statistic"].nunique() == 1
    assert (rows["p_value"] == rows["q_value"]).all()


def test_the_bike_rules(shared_data, pytestconfig):
    analysis = pctl.run(pytestconfig.rootpath / "rules/bike.pctl", shared_data / "bike/hour.csv")
    rows = analysis.crosscheck()
    assert len(rows) == 3 * len(analysis.causes())
    assert not rows["detail"].str.contains("the method failed").any()
    assert "agrees" in set(rows[rows["cause"] == "bad_weather"]["outcome"])
    assert set(rows[rows["cause"] == "rush"]["outcome"]) == {"untestable"}
