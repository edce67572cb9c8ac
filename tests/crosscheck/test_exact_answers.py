"""Statistics against published values, closed forms, hand-worked cases and the libraries."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import pctl
from benchmarks import crosscheck_systems as systems
from benchmarks.crosschecks import analysis_of
from pctl.crosscheck import surrogates
from pctl.crosscheck.ccm import _simplex
from pctl.crosscheck.compression import complexity, effort_to_compress
from pctl.crosscheck.conditioning import Pool
from pctl.crosscheck.independence import Nodes, partial_correlation
from pctl.crosscheck.preparation import Preparation
from pctl.crosscheck.protocol import Settings
from pctl.crosscheck.sources import Question, Source, Sources
from pctl.crosscheck.timeline import timeline_of


def statistic(frame, method, window="1,1"):
    rows = analysis_of(frame, "xy", window=window).crosscheck(method, all=True)
    assert rows["outcome"].tolist() == ["agrees"], rows["detail"].tolist()
    return rows["statistic"][0]


def case_of(frame, end):
    analysis = analysis_of(frame, "xy")
    question = Question(Source("x", ("x",)), Source("y", ("y",)), 1, end)
    sources = Sources(analysis.dataset(), analysis.stored.traces())
    return Preparation(sources, [question], end, Settings()).prepare(question).case


def test_granger_gives_the_textbook_f_values():
    """Section 7.2.2 of the chapter "Time-dependent causal inference"."""
    random = np.random.RandomState(42)
    temperature, error = random.normal(70, 10, 1000), random.normal(0, 5, 1000)
    before = np.r_[temperature[0], temperature[:-1]]
    frame = pd.DataFrame({"x": temperature, "y": 10 + 0.5 * temperature + 0.3 * before + error})
    rules = "\n".join(f"test x > 70 ~>[1,{lag}] y" for lag in range(1, 6))
    rows = pctl.run(rules, frame).crosscheck("granger", all=True).sort_values("window_end")
    assert rows["statistic"].round(4).tolist() == [123.8638, 60.4864, 39.8454, 29.5971, 24.6424]


def test_conditional_f_equals_a_plain_statsmodels_fit():
    from statsmodels.api import OLS, add_constant

    frame = systems.common_cause(np.random.default_rng(0))
    frame["y"] += 0.3 * np.roll(frame["x"], 1)
    case = case_of(frame, 2)
    assert [other.name for other in case.others] == ["z"]
    held = [frame[series.name].shift(lag) for series, lag in case.held]
    table = pd.concat([frame["y"], frame["x"].shift(1), frame["x"].shift(2), *held], axis=1)
    table = table.dropna().to_numpy()
    full, reduced = (OLS(table[:, 0], add_constant(table[:, k:])).fit() for k in (1, 3))
    assert statistic(frame, "granger", "1,2") == pytest.approx(full.compare_f_test(reduced)[0])


@pytest.mark.parametrize("lag", [0, 1, 5, 70, -3])
def test_lags_stay_inside_entities(lag):
    frame = systems.panel(np.random.default_rng(0)).sort_values(["site", "t"])
    timeline = timeline_of(analysis_of(frame, "xy").dataset(), len(frame))
    x, y = frame["x"].to_numpy(), frame["y"].to_numpy()
    expected = frame.groupby("site")["y"].shift(lag).to_numpy()
    rows = np.arange(0, len(frame), 7)
    np.testing.assert_array_equal(timeline.lagged(y, lag), expected)
    np.testing.assert_array_equal(timeline.gather([(y, lag)], rows)[0], expected[rows])
    covariance = np.nansum(x * expected) / len(x) / x.std() / y.std()
    assert Pool([x, y], timeline).against((0, 0), [lag])[0, 1] == pytest.approx(
        covariance, abs=1e-5
    )


@pytest.mark.parametrize("missing", [0.0, 0.3])
def test_partial_correlation_equals_tigramites(missing):
    from tigramite.independence_tests.parcorr import ParCorr

    rng = np.random.default_rng(1)
    frame = systems.linear(rng, 3000)
    frame.loc[rng.random(3000) < missing, "x"] = np.nan
    case = case_of(frame, 1)
    wanted = [(0, -1), (1, 0), (1, -1), (0, -2), (0, -3)]
    nodes = Nodes(case, [case.cause, case.effect], set(wanted))
    table = pd.concat([frame["xy"[i]].shift(-lag) for i, lag in wanted], axis=1).dropna().to_numpy()
    expected = ParCorr().run_test_raw(table[:, :1], table[:, 1:2], table[:, 2:])
    assert partial_correlation(nodes, 0)(*wanted[:2], wanted[2:]) == pytest.approx(expected)


def test_states_built_by_hand_give_kedms_own_cross_map():
    import kedm

    x, y = systems.logistic(np.random.default_rng(0), 400).to_numpy().T
    states = [np.column_stack([part[2:], part[1:-1], part[:-2]]) for part in (y[:200], y[200:])]
    expected = kedm.simplex(y[:200], y[200:], target=x[:200], E=3, Tp=0)
    assert _simplex(*states, x[2:200]) == pytest.approx(expected, abs=1e-5)


def test_var_lingam_gives_causal_learns_structural_coefficient():
    from causallearn.search.FCMBased.lingam import VARLiNGAM

    shocks = np.random.default_rng(0).uniform(-1, 1, (2, 5000))
    x, y = shocks.copy()
    for t in range(1, 5000):
        x[t] += 0.5 * x[t - 1]
        y[t] += 0.3 * y[t - 1] + 0.8 * x[t] + 0.4 * x[t - 1]
    frame = pd.DataFrame({"x": x, "y": y})
    fit = VARLiNGAM(lags=1, criterion=None).fit(((frame - frame.mean()) / frame.std()).to_numpy())
    assert statistic(frame, "varlingam") == pytest.approx(
        fit.adjacency_matrices_[1, 1, 0], abs=0.01
    )


def test_transfer_entropy_of_a_gaussian_autoregression():
    x, y = np.random.default_rng(0).normal(size=(2, 10_000))
    for t in range(1, len(y)):
        y[t] += 0.5 * y[t - 1] + 0.8 * x[t - 1]
    nats = statistic(pd.DataFrame({"x": x, "y": y}), "transfer-entropy")
    assert nats == pytest.approx(np.log(1 + 0.8**2) / 2, abs=0.015)


@pytest.mark.parametrize("flip", [0.0, 0.1, 0.3])
@pytest.mark.parametrize("window", ["1,1", "1,3"])
def test_transfer_entropy_of_a_binary_copy_channel(flip, window):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, 10_000)
    frame = pd.DataFrame({"x": x, "y": np.roll(x, 1) ^ (rng.random(len(x)) < flip)})
    capacity = np.log(2) - stats.entropy([flip, 1 - flip])
    assert statistic(frame, "transfer-entropy", window) == pytest.approx(capacity, abs=0.015)


@pytest.mark.parametrize(
    ("symbols", "effort"),
    [
        ("0", 0),
        ("0000", 0),
        ("01", 1),  # 2
        ("010101", 1),  # 222
        ("0011", 3),  # 211, 31, 4
        ("001001", 2),  # 2121, 33
        ("0001", 3),  # 00 does not overlap itself, but comes first: 201, 31, 4
        ("11010010", 5),  # 12202, 3202, 402, 52, 6
    ],
)
def test_effort_to_compress_worked_by_hand(symbols, effort):
    assert effort_to_compress(np.array(list(symbols), np.int64)) == effort


def effort_on_text(symbols):
    text, rounds = "".join(chr(symbol) for symbol in symbols), 0
    while len(set(text)) > 1:
        pairs = Counter(
            {text[i : i + 2]: text.count(text[i : i + 2]) for i in range(len(text) - 1)}
        )
        text, rounds = text.replace(pairs.most_common(1)[0][0], chr(100 + rounds)), rounds + 1
    return rounds


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40))
def test_effort_to_compress_equals_replacing_text(symbols):
    assert effort_to_compress(np.array(symbols)) == effort_on_text(symbols)


def test_complexity_follows_its_definition():
    y, x = np.random.default_rng(0).integers(0, 2, (2, 40))
    terms = [
        effort_on_text(2 * y[s : s + 12] + np.r_[x[s : s + 8], y[s + 8 : s + 12]]) / 11
        - effort_on_text(2 * y[s : s + 8] + x[s : s + 8]) / 7
        for s in range(0, 29, 4)
    ]
    assert complexity(y, x, 8, 4, 4) == pytest.approx(np.mean(terms))


@pytest.mark.parametrize("null", ["normal", "exponential"])
def test_the_fitted_tail_is_valid_beyond_the_surrogates(null):
    draws = getattr(np.random.default_rng(0), null)(size=(20_000, 100))
    p_values = np.array([surrogates.p_value(row[0], row[1:]) for row in draws])
    assert 0 < np.mean(p_values <= 0.002) <= 0.003
    assert surrogates.p_value(20.0, draws[0]) < 1e-5
