"""The report of single events, against cases whose history is known."""

import numpy as np
import pandas as pd
import pytest

import pctl
from pctl.api.explaining import open_explainer
from pctl.explain.selection import Selection
from pctl.report.event_context import event_context
from pctl.report.timeline import Lane, timeline_of
from pctl.simulate.plant import EXAMPLE_TIME, plant
from tests.report.made_up import analysis_of, words
from tests.store.sample import relation


def timeline(analysis, *selection):
    explainer = open_explainer(analysis)
    (event,) = event_context(explainer, Selection(*selection), {})["events"]
    return timeline_of(explainer, event.explanations, event.chain)


@pytest.fixture(scope="module")
def chained():
    """A dip stalls the fan two rows later, and that overheats four rows after."""
    dips = np.arange(100, 2900, 50)
    relations = [
        relation(cause="dip", effect="stall", window_start=1, window_end=2),
        relation(cause="stall", effect="overheat"),
        relation(cause="door", effect="overheat", window_start=1, window_end=1),
    ]
    events = {"dip": dips, "stall": dips + 2, "overheat": [2, *dips + 6], "door": [101, 102]}
    return analysis_of(relations, events)


def test_the_timeline_has_each_occurrence_window_and_link(chained):
    found = timeline(chained, "overheat", 106)
    assert found.lanes == [
        Lane("door", [(-5, -4)], [], [(-1, -1)]),
        Lane("dip", [(-6, -6)], [], [(-6, -5)]),
        Lane("stall", [(-4, -4)], [], [(-5, -3)]),
        Lane("overheat", [(0, 0)], [], []),
    ]
    assert found.links == [((-4, 2), (0, 3)), ((-6, 1), (-4, 2))]


def test_the_chain_is_told_in_both_forms(chained, tmp_path):
    text = words(chained.report(tmp_path / "r.html", effect="overheat", at=106))
    assert "best explanation is stall , 4 steps before" in text
    assert "goes back to dip at row 100" in text
    text = chained.report(tmp_path / "r.md", effect="overheat", at=106).read_text("utf-8")
    assert "\n- stall at row 102" in text and "\n  - dip at row 100" in text


def test_an_event_at_the_start_is_unexplained_and_an_empty_range_is_no_error(chained, tmp_path):
    assert "stays unexplained" in words(chained.report(tmp_path / "r.html", at=2))
    assert "no such events" in words(chained.report(tmp_path / "r.html", start=0, end=1))


def test_a_timeline_stays_within_its_entity_in_a_log_with_silences():
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.integers(20, 5000, 150))
    log = pd.DataFrame(
        [
            (unit, int(time + shift + lag), name)
            for unit, shift in (("A", 0), ("B", 1))
            for time in times
            for name, lag in (("dip", 0), ("stall", 2))
        ],
        columns=["unit", "t", "what"],
    )
    analysis = pctl.run("time t\nstep 1\nentity unit\nevent what\ntest dip ~>[1,3] stall", log)
    for time in times[[0, 70]]:
        lanes = timeline(analysis, "stall", int(time) + 3, "B").lanes
        assert [(lane.name, lane.true) for lane in lanes] == [
            ("dip", [(-2, -2)]),
            ("stall", [(0, 0)]),
        ]


def test_the_command_explains_one_event_or_names_the_nearest(demo, cli, tmp_path):
    ask = "report", "--db", demo.stored.path, "--effect", "overheat", "--at"
    assert cli(*ask, EXAMPLE_TIME).exit_code == 0
    assert "best explanation is door_open , 4 min before" in words(tmp_path / "report.html")
    missed = cli(*ask, "2024-03-05 14:06")
    assert missed.exit_code == 2 and "14:07" in missed.stderr


def test_new_data_has_its_own_events_counted(demo, tmp_path):
    fresh = plant(2000, seed=5).data
    text = words(demo.report(tmp_path / "r.html", effect="overheat", data=fresh))
    assert f"Of {fresh['overheat'].sum()} events" in text and "new data" in text


def test_the_time_before_a_table_begins_is_drawn_as_unknown(chained):
    found = timeline(chained, "overheat", 2)
    assert [lane.unknown for lane in found.lanes] == [[(-found.span, -3)]] * len(found.lanes)


@pytest.fixture(scope="module")
def lasting():
    """Each opening starts an overheat that lasts five rows."""
    doors = np.arange(100, 2900, 50)
    events = {"door": doors, "overheat": (doors[:, None] + np.arange(2, 7)).ravel()}
    return analysis_of([relation(cause="door", window_start=1, window_end=2)], events)


def test_a_cause_of_the_onset_is_drawn_up_to_the_onset(lasting):
    found = timeline(lasting, "overheat", 106)
    assert found.lanes[0] == Lane("door", [(-6, -6)], [], [(-6, -5)])
    assert found.links == [((-6, 0), (-4, 1))]


def test_the_events_told_in_full_are_onsets_of_different_episodes(lasting):
    events = event_context(open_explainer(lasting), Selection("overheat"), {})["events"]
    assert [event.explanations[0]["step"] % 50 for event in events] == [2] * 6
