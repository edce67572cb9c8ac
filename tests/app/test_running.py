"""From rules and data to stored findings, through the commands and through Python."""

import csv
import io
import json
import shlex
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import pctl
from pctl.errors import PctlError

RULES = "test side ~>[2,2] alarm\nfind * ~>[1,5] *\ncheck P=? [ alarm ]\n"
LINKS = {("root", "side", 1, 1), ("root", "alarm", 3, 3)}


@pytest.fixture(scope="module")
def fork() -> pd.DataFrame:
    """`root` sets off `side` and then `alarm`, so that `side` looks like a cause."""
    rng = np.random.default_rng(0)
    root, fires_side, fires_alarm, *noise = rng.random((6, 5000))
    root = root < 0.05
    columns = {
        "root": root,
        "side": np.roll(root & (fires_side < 0.7), 1) | (noise[0] < 0.01),
        "alarm": np.roll(root & (fires_alarm < 0.7), 3) | (noise[1] < 0.01),
        "other": noise[2] < 0.05,
    }
    times = pd.date_range("2024-01-01", periods=5000, freq="1min")
    return pd.DataFrame(columns).astype(int).assign(time=times)


@pytest.fixture
def files(cli, fork):
    fork.to_csv("fork.csv", index=False)
    Path("fork.pctl").write_text(RULES)
    return "fork.pctl", "fork.csv"


def links(rows) -> set:
    frame = pd.DataFrame(rows)[["cause", "effect", "window_start", "window_end"]]
    return set(frame.itertuples(index=False, name=None))


def test_a_run_says_what_it_found_and_what_it_rejected(cli, files, fork):
    printed = cli("run", *files).stdout
    root, alarm = fork["root"][:-3].to_numpy(bool), fork["alarm"][3:]
    change = f"from {alarm.mean():.0%} to {alarm[root].mean():.0%}"
    assert f"root raises alarm 3 min later, {change}" in printed
    assert "spurious: explained by root" in printed
    assert "Held fixed: " in printed
    assert f"{fork['alarm'].mean():.1%} of 5,000 steps" in printed


def test_a_run_without_findings_says_what_to_try(cli, files):
    assert "Widen --max-lag" in cli("discover", "fork.csv", "--effect", "other").stdout


def test_json_is_one_array_of_findings_and_the_same_when_queried(cli, files):
    rows = json.loads(cli("run", *files, "--format", "json").stdout)
    assert links(rows) == LINKS
    assert rows[0]["cause_variables"] == ["root"]
    assert json.loads(cli("causes", "--format", "json").stdout) == rows
    everything = csv.DictReader(io.StringIO(cli("causes", "--all", "--format", "csv").stdout))
    assert ("side", "spurious") in {(row["cause"], row["verdict"]) for row in everything}


def test_python_gives_the_same_from_text_and_a_frame_and_writes_no_file(cli, files, fork):
    in_memory = pctl.run(RULES, fork)
    assert not Path("pctl.db").exists()
    cli("run", *files)
    pd.testing.assert_frame_equal(in_memory.causes(all=True), pctl.load().causes(all=True))
    assert in_memory.save() == 2
    assert pctl.load().rules == RULES
    assert pctl.load().checks()["probability"].tolist() == [pytest.approx(fork["alarm"].mean())]


def test_queries_choose_a_run_and_filter_it(cli, files):
    cli("run", *files)
    cli("discover", "fork.csv", "--effect", "side")
    runs = json.loads(cli("runs", "--format", "json").stdout)
    assert [(r["command"], r["findings"]) for r in runs] == [("run", 2), ("discover", 1)]
    assert "root raises alarm" not in cli("causes").stdout
    only_alarm = cli("causes", "--run", 1, "--effect", "alarm", "--format", "json").stdout
    assert links(json.loads(only_alarm)) == {("root", "alarm", 3, 3)}
    assert cli("causes", "--cause", "other", "--format", "json").stdout == "[]\n"
    assert "Did you mean root?" in cli("causes", "--cause", "rot").stderr
    assert "and 1 more" in cli("causes", "--run", 1, "--limit", 1).stdout


def test_causes_shows_the_stored_second_opinions(cli, files):
    cli("run", *files)
    cli("crosscheck", "--method", "granger")
    assert cli("causes").stdout.count("granger agrees") == 2


def test_a_graph_file_takes_the_format_of_its_ending_and_spares_other_files(cli, files):
    cli("run", *files)
    cli("graph", "-o", "causes.graphml")
    assert set(nx.read_graphml("causes.graphml").edges) == {link[:2] for link in LINKS}
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for name in ("pctl.db", "fork.csv"):
        assert cli("graph", "-o", name, "--format", "json").exit_code == 2
    for name in ("fork.pctl", "graph.png"):
        assert "names no graph format" in cli("graph", "-o", name).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    assert cli("graph").stdout.startswith("digraph")


def test_layout_options_override_the_rules(fork):
    rules = "time wrong\nstep 1h\ncheck P=? [ root ]"
    analysis = pctl.run(
        rules, fork.rename(columns={"time": "Local time"}), time="Local time", step="2m"
    )
    assert analysis.checks()["support"].tolist() == [2500]


def test_a_stored_run_finds_its_data_again_or_says_why_not(cli, files, fork):
    cli("run", *files, "--step", "2m")
    assert pctl.load().dataset().axis.clock.seconds == 120
    fork[:-1].to_csv("fork.csv", index=False)
    with pytest.raises(PctlError, match="has changed"):
        pctl.load().dataset()
    Path("fork.csv").unlink()
    with pytest.raises(PctlError, match="is gone"):
        pctl.load().dataset()
    assert pctl.load().dataset(fork).axis.clock.seconds == 120


@pytest.mark.parametrize(
    ("rules", "data", "words"),
    [
        ("test root ~>[1,2 alarm", "fork.csv", "line 1"),
        ("test roott ~>[1,2] alarm", "fork.csv", "Did you mean root?"),
        ("test root ~>[5,2] alarm", "fork.csv", "[5,2]"),
        ("test (F[1,2] root) ~>[1,2] alarm", "fork.csv", "look ahead"),
        ("test root ~>[1,2] (alarm & !alarm)", "fork.csv", "never occurs"),
        ("", "fork.csv", "no test, find or check"),
        (None, "fork.csv", "No such file"),
        (RULES, "empty.csv", "empty.csv"),
        (RULES, "absent.csv", "absent.csv"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_database_as_it_was(
    cli, files, rules, data, words
):
    Path("empty.csv").touch()
    if rules is not None:
        Path("bad.pctl").write_text(rules)
    cli("run", *files)
    before = Path("pctl.db").read_bytes()
    for db in ("pctl.db", "new.db"):
        result = cli("run", "bad.pctl", data, "--db", db)
        assert (result.exit_code, result.stdout, result.stderr.count("Error:")) == (2, "", 1)
        assert words in result.stderr
    assert Path("pctl.db").read_bytes() == before
    assert not Path("new.db").exists()


def test_a_misspelt_keyword_is_not_ignored(fork):
    with pytest.raises(PctlError, match="Did you mean entity"):
        pctl.run(RULES, fork, entitty="x")


def test_the_bike_data_is_counted_in_hours_not_rows(shared_data):
    rules = """
        time dteday + hours(hr)
        let rush = hr in {7, 8, 9, 17, 18, 19}
        let busy = cnt > mean(cnt) + 2 * std(cnt)
        test rush ~>[1h,3h] busy
    """
    (row,) = pctl.run(rules, shared_data / "bike" / "hour.csv").causes(all=True).itertuples()
    assert (row.support, round(row.probability, 5), round(row.baseline, 5)) == (
        4365,
        0.11638,
        0.11169,
    )


def test_the_demo_rejects_a_false_cause_and_the_commands_it_prints_work(cli):
    printed = cli("demo").stdout
    assert "lights_flicker seems to raise fan_stall" in printed
    assert "spurious: explained by power_dip" in printed
    assert str(Path("pctl-demo", "report.html")) in printed
    offered = [text.lstrip("$ ") for text in printed.splitlines()]
    queries = [text for text in offered if text.startswith(("pctl causes", "pctl explain"))]
    assert len(queries) == 3
    for query in queries:
        assert "overheat" in cli(*shlex.split(query, comments=True)[1:]).stdout


def test_the_demo_keeps_a_file_that_the_user_has_edited(cli):
    Path("plant.pctl").write_text("# mine")
    assert cli("demo", ".").exit_code == 2
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [
        ("plant.pctl", "# mine")
    ]
