"""Seeded systems that tempt a search into a false cause, or into missing a true one."""

import numpy as np
import pandas as pd
import pytest

import pctl
from pctl.simulate.events import Network, event_network, simulate_events
from pctl.simulate.simulation import Link

STEPS = 12_000


def found(analysis):
    return {(row.cause, row.effect): row.verdict for row in analysis.causes().itertuples()}


def hourly(**columns):
    return pd.DataFrame({"time": pd.date_range("2024-01-01", periods=STEPS, freq="h"), **columns})


def lagged(values, lag=1):
    return np.roll(values, lag, axis=-1)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def test_a_calendar_cause_is_found_and_a_part_of_the_day_beside_it_is_not(rng):
    hour = np.arange(STEPS) % 24
    chance = 0.03 + 0.2 * lagged(np.isin(hour, [7, 8, 17, 18]))
    rules = """
        time time
        let rush = hour in {7, 8, 17, 18}
        let morning = hour in {6, 7, 8, 9, 10, 11}
        find rush, morning ~>[1,3] jam
    """
    analysis = pctl.run(rules, hourly(hour=hour, jam=rng.random(STEPS) < chance))
    assert found(analysis) == {("rush", "jam"): "significant"}
    assert analysis.causes()[["window_start", "window_end"]].to_numpy().tolist() == [[1, 1]]


def test_a_number_screens_off_what_its_bins_would_leak(rng):
    x = rng.normal(size=STEPS)
    data = hourly(
        x=x, y=lagged(x) + rng.normal(0, 0.3, STEPS), z=lagged(x, 3) + rng.normal(size=STEPS)
    )
    assert set(found(pctl.discover(data, max_lag=4))) == {("x.high", "y"), ("x.high", "z")}


def test_a_rare_threshold_has_the_causes_of_its_number(rng):
    pushes = rng.random((4, STEPS)) < 0.3
    level = rng.normal(size=STEPS) + 0.25 * lagged(pushes[0])
    data = hourly(level=level, **{f"p{n}": row for n, row in enumerate(pushes)})
    rules = "time time\nlet high = level > 2.6\nlet low = level < -2\nfind p* ~>[1,3] high, low"
    analysis = pctl.run(rules, data)
    assert found(analysis) == {("p0", "high"): "significant", ("p0", "low"): "preventive"}
    assert (analysis.causes()["direct_effect"].abs() < 0.02).all()


def test_two_gauges_of_one_quantity_do_not_hide_each_other(rng):
    true = rng.normal(size=STEPS)
    a, b = true + rng.normal(0, 0.2, (2, STEPS))
    data = hourly(a=a, b=b, y=0.06 * lagged(true) + rng.normal(size=STEPS))
    assert found(pctl.discover(data, max_lag=3)) == {
        ("a.high", "y"): "tied",
        ("b.high", "y"): "tied",
    }


def test_short_traces_do_not_turn_a_link_around(rng):
    """Plain entity levels give y a strong negative effect on x here."""
    series, levels = np.zeros((2, 800, 40)), rng.normal(size=(2, 800))
    for t in range(1, 40):
        series[:, :, t] = 0.6 * series[:, :, t - 1] + levels + rng.normal(size=(2, 800))
        series[1, :, t] += 0.5 * series[0, :, t - 1]
    x, y = series[:, :, -12:].reshape(2, -1)
    data = pd.DataFrame(
        {"id": np.arange(len(x)) // 12, "time": np.arange(len(x)) % 12, "x": x, "y": y}
    )
    assert set(found(pctl.discover(data, entity="id", time="time", max_lag=2))) == {("x.high", "y")}


def test_numbers_that_swing_with_the_day_at_fine_steps_cause_nothing(rng):
    phases = (np.arange(5000) + 20 * np.arange(5)[:, None]) * 2 * np.pi / 288
    data = pd.DataFrame((3 * np.sin(phases) + rng.normal(0, 0.3, phases.shape)).T).add_prefix("x")
    data["time"] = pd.date_range("2024-01-01", periods=5000, freq="5min")
    assert not found(pctl.discover(data))


def test_feedback_between_slow_series_is_not_taken_for_a_shared_state(rng):
    series = rng.normal(size=(3000, 2))
    for t in range(2, len(series)):
        series[t] += 0.7 * series[t - 1] + 0.2 * series[t - 2, ::-1]
    analysis = pctl.discover(pd.DataFrame(series, columns=["x", "y"]), max_lag=4)
    assert set(found(analysis)) == {("x.high", "y"), ("y.high", "x")}


@pytest.mark.parametrize("harm", [0, 0.5])
def test_findings_on_admission_are_compared_between_cases(harm, rng):
    """Most transfers come early whatever the findings, and two of the findings go together."""
    cases, steps = 900, 60
    signs = rng.random((6, cases)) < 0.12
    signs[1] = np.where(rng.random(cases) < 0.5, signs[0], signs[1])
    transfer = rng.random((cases, steps)) < 0.0005
    early = np.flatnonzero(rng.random(cases) < 0.25 + harm * signs[0])
    transfer[early, rng.integers(2, 9, len(early))] = True
    case, step = np.divmod(np.arange(cases * steps), steps)
    columns = {f"sign{n}": sign[case] & (step == 0) for n, sign in enumerate(signs)}
    columns |= {"round": (step == 0) | (rng.random(len(step)) < 0.3), "transfer": transfer.ravel()}
    log = pd.DataFrame({"case": case, "step": step + 37 * case, **columns}).melt(["case", "step"])
    log = log[log.pop("value")]
    rules = "time step\nentity case\nevent variable\nfind sign* ~>[1,10] transfer"
    assert set(found(pctl.run(rules, log))) == ({("sign0", "transfer")} if harm else set())


def test_a_cause_that_its_rival_masks(rng):
    """The sick are treated, so the treated relapse more often, though treatment helps."""
    sick = rng.random(STEPS) < 0.2
    treated = rng.random(STEPS) < np.where(sick, 0.7, 0.05)
    relapse = rng.random(STEPS) < lagged(0.05 + 0.5 * sick - 0.2 * (sick & treated))
    analysis = pctl.run(
        "time time\ntest sick, treated ~>[1,1] relapse",
        hourly(sick=sick, treated=treated, relapse=relapse),
    )
    row = analysis.causes().set_index("cause").loc["treated"]
    assert row["prima_facie"] and row["verdict"] == "preventive"


def test_a_condition_that_blocks_a_cause(rng):
    a, b = rng.random((2, STEPS)) < [[0.1], [0.4]]
    data = hourly(a=a, b=b, e=rng.random(STEPS) < 0.02 + 0.5 * lagged(a & ~b, 2))
    assert found(pctl.discover(data, max_lag=4)) == {("a & !b", "e"): "significant"}


def test_forbid_removes_a_link_but_keeps_it_as_a_rival():
    links = [Link("a", "b", 1, 1, 0.7), Link("a", "c", 3, 3, 0.7)]
    data = simulate_events(Network(dict.fromkeys("abc", 0.02), links), STEPS).data
    assert set(found(pctl.discover(data, forbid="a ~> c"))) == {("a", "b")}


def test_one_effect_among_many_types_has_the_causes_it_has_in_a_full_search():
    simulation = event_network(90, 126, STEPS, seed=1)
    effect = simulation.links["effect"].mode()[0]
    alone = pctl.discover(simulation.data, max_lag=8, effect=effect)
    assert set(alone.causes()["cause"]) == set(simulation.links.query("effect == @effect")["cause"])
    assert alone.stored.pairs == 89


def test_long_data_does_not_turn_faint_leaks_into_links():
    simulation = event_network(25, 35, 1_500_000, seed=3)
    rows = pctl.discover(simulation.data, max_lag=8).causes().query("q_value < 0.01")
    pairs = [
        set(zip(each["cause"], each["effect"], strict=True)) for each in (rows, simulation.links)
    ]
    assert pairs[0] == pairs[1]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("steps", [2, 5, 13, 20, 40, 70])
@pytest.mark.parametrize("lag", [1, 3, 30])
def test_tiny_and_degenerate_tables_give_verdicts_and_no_cause(steps, lag, rng):
    once = np.arange(steps) == steps // 2
    x = rng.normal(size=steps)
    data = pd.DataFrame(
        {"e": np.arange(steps) % 5 == 1, "once": once, "twin": once, "x": x, "copy": 2 * x}
    ).assign(holed=np.where(once, 1.0, np.nan), always=True)
    rules = f"""
        bin x, copy into low, high
        test once, always, holed > 0 ~>[1,{lag}] e, x
        find * ~>[1,{lag}] e, x
    """
    rows = pctl.run(rules, data).causes(all=True)
    assert (rows["statement"] == "test").sum() == 6
    assert set(rows["verdict"]) <= {"unsupported", "undecided", "spurious"}
