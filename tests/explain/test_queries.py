"""The command and the API, on the demo's plant and on data with entities, gaps and numbers."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from shutil import copy

import numpy as np
import pandas as pd
import pytest

import pctl
from pctl.errors import PctlError
from pctl.explain.positions import moved, steps_in
from pctl.simulate.plant import EXAMPLE_TIME, RULES, plant
from pctl.store import stored_run

CONTRACT = [
    "effect",
    "entity",
    "time",
    "rank",
    "kind",
    "cause",
    "cause_time",
    "lag",
    "score",
    "share",
]


@pytest.fixture(scope="module")
def simulation():
    return plant()


@pytest.fixture(scope="module")
def original(simulation, tmp_path_factory):
    """A database whose data file is gone."""
    folder = tmp_path_factory.mktemp("plant")
    simulation.data.to_csv(folder / "plant.csv", index=False)
    pctl.run(RULES, folder / "plant.csv", db=folder / "pctl.db")
    (folder / "plant.csv").unlink()
    return folder / "pctl.db"


@pytest.fixture
def db(original, tmp_path):
    return copy(original, tmp_path / "pctl.db")


def stored_rows(db):
    with closing(sqlite3.connect(db)) as connection:
        return connection.execute("SELECT effect, time, rank, cause FROM explanations").fetchall()


def test_one_event_as_json_is_stored_once(cli, db):
    for _ in range(2):
        rows = json.loads(
            cli("explain", "overheat", "--at", EXAMPLE_TIME, "--format", "json").stdout
        )
    assert list(rows[0])[: len(CONTRACT)] == CONTRACT
    first = [rows[0][name] for name in ("time", "kind", "cause", "cause_time", "lag")]
    assert first == ["2024-03-05T14:07:00", "known", "door_open", "2024-03-05T14:03:00", 4]
    assert stored_rows(db) == [(r["effect"], r["time"], r["rank"], r["cause"]) for r in rows]


def test_every_event_has_rows_and_the_summary_counts_them(db, simulation):
    analysis = pctl.load(db)
    rows, data = analysis.explain("overheat"), simulation.data
    assert rows.query("rank == 1")["time"].tolist() == data.query("overheat == 1")["time"].tolist()
    known = rows.query("kind == 'known'")
    assert (
        known["score"] == known["epsilon"] * known["cause_probability"] * known["lag_weight"]
    ).all()
    assert (known["time"] - known["cause_time"] == known["lag"] * pd.Timedelta("1min")).all()
    summary = analysis.explanation_summary(rows).fillna({"cause": "none"}).set_index("cause")
    record = simulation.triggers.query("effect == 'overheat'")["cause"].astype("str").fillna("none")
    for cause, events in record.value_counts().items():
        assert summary.loc[cause, ["events", "expected"]].tolist() == pytest.approx(
            [events] * 2, rel=0.12
        )
    assert summary["events"].sum() == data["overheat"].sum()


def test_a_range_includes_both_ends(cli, db, simulation):
    times = simulation.data.query("overheat == 1")["time"].iloc[5:9]
    words = ["--from", times.iloc[0], "--to", times.iloc[-1], "--top", 1, "--format", "json"]
    rows = json.loads(cli("explain", "overheat", *words).stdout)
    assert [pd.Timestamp(row["time"]) for row in rows] == times.tolist()


@pytest.mark.parametrize("day", ["2024-03-05", date(2024, 3, 5)])
def test_a_range_that_ends_on_a_date_takes_in_that_day(db, simulation, day):
    times = simulation.data.query("overheat == 1")["time"]
    rows = pctl.load(db).explain("overheat", start=day, end=day, top=1)
    assert rows["time"].tolist() == times[times.dt.day == 5].tolist()


def test_the_chain_reaches_the_recorded_root(cli, db, simulation):
    record, times = simulation.triggers.dropna(), simulation.data["time"]
    stalls = record.query("effect == 'fan_stall'").set_index("time")["cause_time"]
    cases = record.query("effect == 'overheat' and cause == 'fan_stall'")
    cases = cases[cases["cause_time"].isin(stalls.index)].head(10)
    analysis = pctl.load(db)
    roots = [next(analysis.chain("overheat", times[step])[0].roots()).row for step in cases["time"]]
    truth = [("power_dip", times[stalls[step]]) for step in cases["cause_time"]]
    assert sum((r["cause"], r["cause_time"]) in truth for r in roots) >= 9
    text = cli("explain", "overheat", "--at", times[cases["time"].iloc[0]]).stdout
    assert "\n  └─ fan_stall at" in text
    assert "\n     └─ power_dip at" in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["overheat", "--at", "2024-03-05 14:06"], "2024-03-05T14:07:00"),
        (["overheat", "--at", "2031-01-01"], "no value of overheat"),
        (["overhet"], "Did you mean overheat?"),
        (["overheat", "--at", "teatime"], "Cannot read the time"),
        (["overheat", "--entity", "7"], "no entities"),
        (["--top", "0"], "1 or more"),
        (["--at", EXAMPLE_TIME, "--from", EXAMPLE_TIME], "not both"),
        (["--from", "2024-03-06", "--to", "2024-03-05"], "backwards"),
        (["--threshold", "2"], "from 0 to 1"),
        (["--default", "!jamm"], "Did you mean jam?"),
    ],
)
def test_bad_input_exits_2_and_says_what_to_change(cli, db, words, message):
    result = cli("explain", *words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_an_empty_range_is_an_empty_answer(cli, db):
    assert cli("explain", "--to", "2020-01-01", "--format", "json").stdout == "[]\n"
    assert "no such events" in cli("explain", "--to", "2020-01-01").stdout


def test_a_database_that_refuses_writes_still_explains(cli, db, monkeypatch):
    def refuse(path):
        raise PctlError("attempt to write a readonly database")

    monkeypatch.setattr(stored_run, "writing", refuse)  # file modes do not bind a superuser
    result = cli("explain", "overheat", "--at", EXAMPLE_TIME)
    assert "door_open" in result.stdout
    assert "not stored" in result.stderr
    with pytest.warns(UserWarning, match="not stored"):
        assert pctl.load(db).explain("overheat", EXAMPLE_TIME)["cause"][0] == "door_open"


def test_one_event_needs_no_heavy_library(db):
    words = ["explain", "overheat", "--at", EXAMPLE_TIME, "--db", str(db)]
    command = [sys.executable, "-X", "importtime", "-m", "pctl_cli", *words]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}
    assert "pandas" in imported
    assert not imported & {"numba", "scipy", "lark", "matplotlib", "networkx"}


def test_the_same_data_given_again_gets_the_same_rows(db, simulation):
    analysis = pctl.load(db)
    again = analysis.explain(data=simulation.data)
    assert not stored_rows(db)
    pd.testing.assert_frame_equal(again, analysis.explain())


def test_new_data_must_have_the_columns_of_the_causes(db, simulation):
    with pytest.raises(PctlError, match="door_open"):
        pctl.load(db).explain("overheat", data=simulation.data.drop(columns="door_open"))


@pytest.fixture(scope="module")
def numeric():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    return pctl.discover(
        pd.DataFrame({"x": x, "y": np.roll(x, 2) + rng.normal(0, 0.3, 3000)}), max_lag=3
    )


def test_a_numeric_effect_is_explained_in_its_top_bin(numeric):
    first = numeric.explain("y", top=1)
    assert (len(first), set(first["event"])) == (1000, {"y.high"})
    assert ((first["cause"] == "x.high") & (first["lag"] == 2)).mean() > 0.8
    pd.testing.assert_frame_equal(numeric.explain("y.high", top=1), first)


def test_new_data_keeps_the_bin_edges_of_the_run(numeric):
    # All of these are in the run's top bin of x, and edges learned afresh would keep a third.
    today = pd.DataFrame({"x": np.linspace(2, 3, 30), "y": np.linspace(2, 3, 30)})
    first = numeric.explain("y", data=today, top=1)
    assert first["time"].tolist() == list(range(30))
    assert set(first["cause"][2:]) == {"x.high"}


def test_a_sparse_log_with_entities_keeps_times_and_entities_apart():
    rng, rows = np.random.default_rng(0), []
    for machine in "ABC":
        for time in np.cumsum(rng.integers(200, 5000, 60)):
            rows += [(machine, time, "dip"), (machine, time + rng.integers(2, 4), "stall")]
    rows += [("A", 900_000, "dip"), ("D", 900_002, "stall")]
    log = pd.DataFrame(rows, columns=["machine", "time", "type"])
    analysis = pctl.run(
        "time time\nstep 1\nentity machine\nevent type\nfind dip ~>[1,5] stall", log
    )
    first = analysis.explain("stall", top=1)
    assert list(zip(first["entity"], first["time"], strict=True)) == [r[:2] for r in rows[1::2]]
    assert first["cause_time"][:-1].tolist() == [row[1] for row in rows[:-2:2]]
    assert analysis.explain("stall", 900_002, "D")["kind"].tolist() == ["unexplained"]
    with pytest.raises(PctlError, match="did not happen for A"):
        analysis.explain("stall", 900_002, "A")


def test_a_step_deep_inside_a_long_event_is_explained_by_its_start():
    starts = np.arange(40) * 10_000 + np.random.default_rng(0).integers(0, 2000, 40)
    rows = [(at, at, "dip") for at in starts] + [(at + 2, at + 5000, "outage") for at in starts]
    log = pd.DataFrame(rows, columns=["time", "until", "type"])
    analysis = pctl.run("time time\nstep 1\nevent type\nend `until`\ntest dip ~>[2,2] outage", log)
    row = analysis.explain("outage", starts[3] + 2500).iloc[0]
    expected = [starts[3] + 2500, starts[3], starts[3] + 2, 2500]
    assert row[["time", "cause_time", "since", "lag"]].tolist() == expected


def test_a_blank_effect_is_not_said_not_to_have_happened(simulation):
    data = simulation.data.astype({"overheat": float})
    data.loc[data["time"] == EXAMPLE_TIME, "overheat"] = np.nan
    with pytest.raises(PctlError, match="no value of overheat"):
        pctl.run(RULES, data).explain("overheat", EXAMPLE_TIME)


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    """A log of types 1 to 4: 1 leads to 2, and 2 with 3 to 4. The last 1 and 2 share a step."""
    starts = np.cumsum(np.random.default_rng(0).integers(100, 900, 80))
    rows = [(at + lag, kind) for at in starts for lag, kind in ((0, "1"), (2, "2"))]
    rows += [(at + lag, kind) for at in starts[::2] for lag, kind in ((2, "3"), (3, "4"))]
    log = pd.DataFrame([*rows, (90_000, "1"), (90_000, "2")], columns=["time", "type"])
    rules = "time time\nstep 1\nevent type\ntest `1` ~>[2,2] `2`\ntest `2` & `3` ~>[1,1] `4`"
    path = tmp_path_factory.mktemp("numbered") / "pctl.db"
    pctl.run(rules, log, db=path)
    return path, starts


def test_a_chain_follows_the_quoted_parts_of_a_compound(numbered):
    path, starts = numbered
    (link,) = pctl.load(path).chain("4", starts[4] + 3)
    assert [(r.row["cause"], r.row["cause_time"]) for r in link.roots()] == [("1", starts[4])]


def test_an_unexplained_event_says_what_the_run_could_not_see(cli, numbered):
    def told(effect):
        return cli("explain", effect, "--at", 90_000, "--db", numbered[0]).stdout

    assert "in the very same step: `1`" in told("2")
    assert "did not ask what leads to `1`" in told("1")


def test_steps_are_found_on_a_folded_axis(numbered):
    axis = pctl.load(numbered[0]).stored.traces().axis
    positions = np.arange(axis.size)
    by_step = np.repeat(positions, steps_in(axis, positions))
    assert len(by_step) > axis.size
    found = moved(axis, np.zeros(len(by_step) + 2, int), np.arange(-1, len(by_step) + 1))
    assert found.tolist() == [-1, *by_step, -1]


def test_a_blank_cause_is_inferred(simulation):
    data = simulation.data.astype({"door_open": float})
    data.loc[data["time"].between("2024-03-05 14:02", "2024-03-05 14:04"), "door_open"] = np.nan
    row = pctl.run(RULES, data).explain("overheat", EXAMPLE_TIME).iloc[0]
    assert (row["cause"], row["inferred"]) == ("door_open", True)
    assert row["cause_probability"] == pytest.approx(data["door_open"].mean(), rel=0.5)
