"""Rows and events on the axis, against step-by-step Python."""

from statistics import mean

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pctl.data import bits
from pctl.data.rows import sort_rows
from pctl.errors import PctlError
from tests.data.loading import by_position, read, unfolded, values

ENTITY = st.sampled_from("abc")
TIME = st.integers(-20, 150)
REACH = st.integers(0, 5)


def assert_sound(dataset, names):
    """What `Axis` promises: room between traces, and no change near a fold."""
    axis = dataset.axis
    assert (axis.starts[1:] - axis.stops[:-1] >= axis.reach).all()
    outside = np.flatnonzero(~bits.unpack(axis.inside, axis.size))
    for name in names:
        column = by_position(dataset, name)
        assert all(column[position] is None for position in outside)
        for fold in axis.folds:
            assert len(set(column[fold - axis.reach : fold + axis.reach + 1])) == 1


@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(
            ENTITY,
            TIME,
            st.sampled_from([0, 1, None]),
            st.sampled_from([2.5, 7.0, -4.0, None]),
            st.sampled_from(["red", "green", None]),
        ),
        min_size=1,
        max_size=40,
    ),
    st.integers(1, 4),
    REACH,
)
def test_a_panel_equals_brute_force(rows, step, reach):
    rows = [*rows, ("a", 0, 1, 3.0, "blue"), ("a", 1, 0, 3.0, "blue")]
    frame = pd.DataFrame(rows, columns=["who", "t", "flag", "amount", "colour"])
    dataset = read(frame, time="t", step=step, entity="who", event="none", reach=reach)
    clock = dataset.axis.clock
    rules = {
        "flag": lambda cells: max(value for _, value in cells),
        "amount": lambda cells: round(mean(value for _, value in cells), 9),
        "colour": lambda cells: max(cells)[1],
    }
    for place, (name, rule) in enumerate(rules.items(), 2):
        expected = {}
        for entity in sorted({row[0] for row in rows}):
            own = [((r[1] - clock.origin + clock.early) // step, r) for r in rows if r[0] == entity]
            span = range(min(at for at, _ in own), max(at for at, _ in own) + 1)
            cells = (
                [(r[1], r[place]) for at, r in own if at == now and r[place] is not None]
                for now in span
            )
            expected[entity] = [rule(found) if found else None for found in cells]
        assert unfolded(dataset, name) == expected
    assert_sound(dataset, rules)


@settings(max_examples=120)
@given(
    st.lists(st.tuples(ENTITY, TIME, st.sampled_from("xy"), st.integers(0, 30)), min_size=1),
    st.booleans(),
    REACH,
    st.integers(0, 20),
)
def test_a_log_equals_brute_force(events, lasting, reach, tail):
    rows = [(who, t, kind, t + length * lasting) for who, t, kind, length in events[:40]]
    frame = pd.DataFrame(rows, columns=["who", "t", "what", "stop"])
    layout = {"time": "t", "step": 1, "entity": "who", "event": "what"}
    dataset = read(frame, **layout, end="stop" if lasting else None, reach=reach, tail=tail)
    for kind in set(frame["what"]):
        expected = {
            entity: [
                int(((own.what == kind) & (own.t <= now) & (now <= own.stop)).any())
                for now in range(own.t.min(), own.stop.max() + tail + 1)
            ]
            for entity, own in ((e, g.to_records()) for e, g in frame.groupby("who"))
        }
        assert unfolded(dataset, kind) == expected
        assert dataset.axis.count(dataset.columns[kind].value) == sum(map(sum, expected.values()))
        if not lasting:
            steps = dataset.axis.steps_at(bits.ones(dataset.columns[kind].value))
            own = frame[frame.what == kind].drop_duplicates().sort_values(["who", "t"])
            assert list(steps) == list(own.t)
    assert_sound(dataset, [*set(frame["what"]), "stop"])


@pytest.mark.parametrize("entities", [1, 7, 3000])
@pytest.mark.parametrize(("span", "grain"), [(50, 1), (10**6, 10**6), (2**61, 1), (999, 0.1)])
def test_rows_are_sorted_as_lexsort_sorts_them(entities, span, grain):
    random = np.random.default_rng(0)
    ticks = random.integers(-span, span, 5000) * grain
    ticks[1234] += 1
    codes = random.integers(0, entities, 5000, np.int32)
    rows, order = sort_rows(ticks, codes), np.lexsort((ticks, codes))
    assert np.array_equal(rows.order, order)
    assert np.array_equal(rows.entities, codes[order])


def test_a_case_attribute_holds_throughout_and_a_lab_value_only_afterwards():
    rows = [(f"c{i}", 0, "admit", 50 + i, None, None) for i in range(20)]
    rows += [(f"c{i}", 2, "lab", None, 7.5, None) for i in range(20)]
    rows += [(f"c{i}", 4, "leave", None, None, "home") for i in range(20)]
    rows += [("c0", -1, "call", None, None, None), ("c0", 3, "lab", None, 9.0, None)]
    log = pd.DataFrame(rows, columns=["case", "time", "activity", "age", "crp", "outcome"])
    dataset = read(log, tail=1)
    assert unfolded(dataset, "age")["c0"] == [50] * 7
    assert unfolded(dataset, "crp")["c0"] == [None, None, None, 7.5, 9, 9, 9]
    assert unfolded(dataset, "crp")["c1"] == [None, None, 7.5, 7.5, 7.5, 7.5]
    assert unfolded(dataset, "outcome")["c1"] == [None] * 4 + ["home"] * 2
    assert dataset.flags == ["admit", "call", "lab", "leave"]


def test_ten_idle_years_cost_no_positions():
    seconds = np.concatenate([np.arange(500), 315_360_000 + np.arange(500)])
    times = pd.Timestamp("2010-01-01") + pd.to_timedelta(seconds, "s")
    dataset = read(pd.DataFrame({"time": times, "event": np.tile(["a", "b"], 500)}), reach=10)
    assert dataset.axis.clock.seconds == 1
    assert dataset.axis.size == 1000 + 21 + 2
    assert dataset.axis.count(dataset.axis.inside) == 315_360_500 + 2


@pytest.mark.parametrize("year", ["2204", "0224", "9999", "2014"])
def test_a_mistyped_year_is_left_out_and_named(tmp_path, year):
    times = pd.date_range("2024-01-01", periods=200, freq="h").strftime("%Y-%m-%d %H:%M").tolist()
    times[70] = year + times[70][4:]
    pd.DataFrame({"time": times, "x": np.arange(200) * 1.5}).to_csv(tmp_path / "a.csv", index=False)
    dataset = read(tmp_path / "a.csv")
    assert values(dataset, "x") == [None if i == 70 else i * 1.5 for i in range(200)]
    assert any(year in note and "line 72" in note for note in dataset.notes)


def test_an_entity_from_another_year_is_no_stray():
    times = [*pd.date_range("2024-01-01", periods=999, freq="min"), pd.Timestamp("2001-01-01")]
    log = pd.DataFrame({"time": times, "case": ["a"] * 999 + ["b"], "event": ["x", "y"] * 500})
    assert read(log).axis.entities == ("a", "b")


def test_grids_that_cannot_work_are_refused():
    times = pd.date_range("2024-01-01", periods=5000, freq="h")
    with pytest.raises(PctlError, match="far shorter than the time between rows"):
        read(pd.DataFrame({"time": times, "x": 1.5}), step="1ms")
    with pytest.raises(PctlError, match=r"(?s)grid would hold .* longer step"):
        read(pd.DataFrame({"time": times, "event": "a"}), step="1ms", reach=3_600_000)


def test_an_event_that_ends_before_it_starts_is_refused():
    log = pd.DataFrame({"time": [10, 20], "event": ["a", "b"], "length": [30, 5]})
    with pytest.raises(PctlError, match="row 1: the event ends before it starts"):
        read(log, end="length")


def test_places_are_each_entitys_coordinates():
    frame = pd.DataFrame({"site": list("aabb"), "t": [0, 1, 0, 1], "x": [2, 2, 5, None], "y": 0.5})
    assert read(frame, place="x,y").places == {"a": (2, 0.5), "b": (5, 0.5)}
