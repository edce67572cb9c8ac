"""Formulas on data, against counting by hand, rtamt and published data."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pctl.api.checking import check, learn_model
from pctl.api.reading import read_data
from pctl.api.running import run
from pctl.data import bits
from pctl.errors import PctlError
from pctl.language.parser import parse_formula, parse_rules
from pctl.logic.evaluate import Evaluator
from pctl.logic.kripke.files import write_model
from pctl.logic.kripke.structure import Kripke

NAN = np.nan


def panel(seed=0, missing=0.1):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"unit": np.repeat(list("xyz"), 150), "t": np.tile(np.arange(150), 3)})
    for name, rate in (("a", 0.6), ("b", 0.25)):
        frame[name] = np.where(rng.random(450) < missing, NAN, rng.random(450) < rate)
    return frame


def until(a, b, start, end):
    return any(b[i] and a[:i].all() for i in range(start, end + 1))


@pytest.mark.parametrize(
    ("formula", "needs", "truth"),
    [
        ("a | b", lambda a, b: (a[0], b[0]), lambda a, b: a[0] or b[0]),
        ("P=? [ X b ]", lambda a, b: b[1:2], lambda a, b: b[1]),
        ("P=? [ F[1,4] b ]", lambda a, b: b[1:5], lambda a, b: b[1:5].any()),
        ("P=? [ G<=2 a ]", lambda a, b: a[:3], lambda a, b: a[:3].all()),
        ("P=? [ a U[1,3] b ]", lambda a, b: (*a[:3], *b[1:4]), lambda a, b: until(a, b, 1, 3)),
        (
            "P=? [ a W<=2 b ]",
            lambda a, b: (*a[:3], *b[:3]),
            lambda a, b: until(a, b, 0, 2) or a[:3].all(),
        ),
        (
            "P=? [ F<=1 G<=1 a ]",
            lambda a, b: a[:3],
            lambda a, b: a[1] and (a[0] or a[2]),
        ),
        (
            "a ~>[0,2] b",
            lambda a, b: b[:3] if a[0] == 1 else NAN,
            lambda a, b: b[:3].any(),
        ),
    ],
)
def test_only_steps_with_a_whole_window_count(formula, needs, truth):
    frame, outcomes = panel(), []
    for _, trace in frame.groupby("unit"):
        a, b = (np.append(trace[name], [NAN] * 5) for name in "ab")
        steps = [(a[t:], b[t:]) for t in range(len(trace))]
        outcomes += [bool(truth(*rest)) for rest in steps if not np.isnan(needs(*rest)).any()]
    result = check(formula, frame, entity="unit", time="t")
    assert (result.support, result.probability) == (len(outcomes), np.mean(outcomes))
    assert result.low < result.probability < result.high
    assert result.holds is None


def test_unbounded_operators_end_with_the_trace():
    frame = pd.DataFrame({"unit": list("xxxxyyyy"), "t": [0, 1, 2, 3] * 2})
    frame["b"] = [0, 1, 0, 0, 0, 0, 1, 0]
    result = check("P=? [ F b ]", frame, entity="unit", time="t")
    assert (result.support, result.probability) == (8, 5 / 8)
    assert result.failures == ({"entity": "x", "time": 2}, {"entity": "y", "time": 3})


def test_bounds_and_the_steps_that_count_against_them():
    frame = pd.DataFrame({"a": [1, 1, 1, 0, 0, 1, 0, 0, 0, 0]})
    verdicts = [check(f"P{sign}0.4 [ a ]", frame).holds for sign in (">=", ">", "<=", "<")]
    assert verdicts == [True, False, True, False]
    assert [place["time"] for place in check("P>=1 [ a ]", frame).failures] == [3, 6]
    assert [place["time"] for place in check("P<=0 [ a ]", frame).failures] == [0, 5]
    assert check("P>0.3 [ a ] & !P>0.5 [ a ]", frame).holds is True
    assert check("P>0.3 [ a ] => P>0.5 [ a ]", frame).holds is False


def test_nothing_to_count_is_no_verdict():
    frame = pd.DataFrame({"a": [0, 0, 1], "b": [0, 1, 0]})
    result = check("a ~>[1,2]>=0.5 b", frame)
    assert (result.probability, result.holds, result.support) == (None, None, 0)


@pytest.mark.parametrize("formula", ["a ~>[2,4] b", "a | b ~>[1,3] a & b", "a ~> b"])
def test_a_leads_to_has_the_figures_of_the_same_test(formula):
    analysis = run(f"entity unit\ntime t\ntest {formula}\ncheck {formula}", panel(missing=0.02))
    tested, checked = analysis.stored.relations().iloc[0], analysis.checks().iloc[0]
    assert checked.support == tested.support > 0
    assert checked.probability == pytest.approx(tested.probability)


def test_a_cause_is_timed_as_in_a_test():
    frame = panel(missing=0)[["a", "b"]]
    timed = check("(a U[1,3] b) ~>[1,2] b", frame)
    assert timed.support == check("b & prev a ~>[1,2] b", frame).support
    with pytest.raises(PctlError, match="cannot look ahead"):
        check("(X a) ~>[1,2] b", frame)


def test_the_quiet_stretches_of_a_log_count():
    log = pd.DataFrame({"t": [0, 5, 1_000_000, 3_999_999], "kind": list("abab")})
    reading = {"time": "t", "event": "kind", "step": 1}
    result = check("P=? [ F<=9 b ]", log, **reading)
    assert (result.support, result.probability) == (3_999_991, 7 / 3_999_991)
    assert result.low < result.probability < result.high < 1e-4
    model = learn_model(log, "a", **reading)
    assert model.transitions[1, 0] == pytest.approx(1 / 3_999_997)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("a => F[1,10] b", "(a>0) -> (eventually[1,10](b>0))"),
        ("a U[2,7] b", "(a>0) until[2,7] (b>0)"),
        ("G[0,3] (a | X b)", "always[0,3]((a>0) or (next(b>0)))"),
        ("a since[1,5] b", "(a>0) since[1,5] (b>0)"),
        ("once[2,4] historically[0,1] a", "once[2,4](historically[0,1](a>0))"),
        ("(F[0,2] b) U[0,70] (G[1,5] a)", "(eventually[0,2](b>0)) until[0,70] (always[1,5](a>0))"),
    ],
)
def test_bounded_operators_equal_rtamt_away_from_the_ends(ours, theirs):
    rtamt = pytest.importorskip("tests.check.monitor")
    frame = panel(missing=0)[["a", "b"]]
    rules = parse_rules(f"check {ours}")
    planes = Evaluator(rules, read_data(rules, frame, {})).planes(parse_formula(ours))
    expected = np.array([value > 0 for _, value in rtamt.monitor(theirs, frame)()])
    assert np.array_equal(bits.unpack(planes.value, 450)[10:-80], expected[10:-80])
    assert 0 < expected[10:-80].mean() < 1


MATRIX = np.array([[0.9, 0.1, 0, 0], [0.2, 0.3, 0.4, 0.1], [0.5, 0, 0.2, 0.3], [0, 0.6, 0, 0.4]])


@pytest.fixture(scope="module")
def walk():
    draws, cumulative, states = np.random.default_rng(1).random(100_000), MATRIX.cumsum(1), [0]
    for draw in draws:
        states.append(int(cumulative[states[-1]].searchsorted(draw)))
    return pd.DataFrame({"a": np.array(states) % 2, "b": np.array(states) // 2})


def test_a_learned_structure_is_the_original_within_sampling_error(walk):
    model = learn_model(walk)
    original = model.labels["a"] + 2 * model.labels["b"]
    expected = MATRIX[np.ix_(original, original)]
    visits = np.bincount(walk.a + 2 * walk.b)[original, None]
    errors = np.sqrt(expected * (1 - expected) / visits)
    assert (np.abs(model.transitions.toarray() - expected) <= 3.5 * errors).all()
    formula = "P=? [ !(a & b) U<=20 (b & !a) ]"
    exact = check(formula, model=Kripke(MATRIX, {"a": [1, 3], "b": [2, 3]})).probability
    assert check(formula, model=model).probability == pytest.approx(exact, abs=0.01)


def test_storm_loads_a_learned_structure(walk, tmp_path):
    stormpy = pytest.importorskip("stormpy")
    model = learn_model(walk, ["a", "b > 0"])
    files = write_model(model, tmp_path / "m.tra", storm=True)
    built = stormpy.build_model_from_explicit(*map(str, files))
    theirs = stormpy.model_checking(built, stormpy.parse_properties('P=? [F<=5 "b_gt_0"]')[0])
    assert check("F<=5 b > 0", model=model).probability == pytest.approx(theirs.get_value(0))


def test_no_move_is_learned_across_a_gap_or_between_entities():
    frame = pd.DataFrame({"unit": list("xxxxxyy"), "t": [0, 1, 2, 3, 4, 0, 1]})
    frame["a"] = [0, 0, 1, NAN, 0, 1, 1]
    model = learn_model(frame, "a", entity="unit", time="t")
    assert model.transitions.toarray().tolist() == [[0.5, 0.5], [0, 1]]
    assert model.initial.tolist() == [0, 1]


def test_a_nested_probability_comes_from_a_learned_structure(walk):
    # b follows with 0.5 from state 1 and from state 2, and with less from the others.
    result = check("P=? [ a & P>0.45 [ X b ] ]", walk)
    assert result.probability == ((walk.a == 1) & (walk.b == 0)).mean()
    assert "structure of 4 states, learned from the data over: a, b" in result.note
    named = check("risky ~>[1,1] a", walk, rules="let risky = P>0.45 [ X b ]")
    assert named.support == (walk.a != walk.b)[:-1].sum()


def test_a_check_on_data_imports_neither_scipy_nor_numba():
    code = (
        "import sys, pandas, pctl; pctl.check('F<=2 a', pandas.DataFrame({'a': [0, 1, 0, 0, 0]}));"
        "assert not {'scipy', 'numba'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_rush_hours_on_the_bike_data(shared_data):
    rules = "let rush = hr in {7, 8, 9, 17, 18, 19}\nlet busy = cnt > mean(cnt) + 2 * std(cnt)"
    data = shared_data / "bike" / "hour.csv"
    result = check("rush ~>[1h,3h]>=0.2 busy", data, rules=rules, time="dteday + hours(hr)")
    assert (result.support, result.holds) == (4365, False)
    assert result.probability == pytest.approx(0.11638, abs=5e-6)


@pytest.mark.parametrize(("window", "seconds"), [("[0,1h]", (0, 3600)), ("", (1, np.inf))])
def test_antibiotics_after_triage_to_the_second(shared_data, window, seconds):
    (path,) = (shared_data / "sepsis").glob("*.csv")
    log = pd.read_csv(path, sep=";", keep_default_na=False, parse_dates=["timestamp"])
    triage, given = (
        log[log.activity == name].set_index("case_id").timestamp
        for name in ("ER Sepsis Triage", "IV Antibiotics")
    )
    in_time = (given - triage).dt.total_seconds().between(*seconds)
    result = check(f"`ER Sepsis Triage` ~>{window} `IV Antibiotics`", path)
    assert (result.support, result.probability) == (len(triage), in_time.sum() / len(triage))
