"""The rules that `discover` writes, and that they are the rules it runs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pctl
from pctl.errors import PctlError


@pytest.fixture(scope="module")
def mixed() -> pd.DataFrame:
    """`heat` and a north wind raise `PM2.5` two hours later. Nothing else matters."""
    rng, size = np.random.default_rng(1), 3000
    times = pd.date_range("2024-01-01", periods=size, freq="1h")
    heat, wind = rng.normal(size=size), rng.choice(["north", "south", "far west"], size)
    columns = {
        "time": times,
        "row": np.arange(size),
        "month": times.month,
        "site": 7,
        "heat": heat,
        "wind": wind,
        "door open": (rng.random(size) < 0.1).astype(int),
        "PM2.5": 100 + 20 * np.roll(heat + (wind == "north"), 2) + rng.normal(0, 20, size),
    }
    return pd.DataFrame(columns)


def test_each_kind_of_column_takes_its_part(mixed):
    analysis = pctl.discover(mixed, max_lag="4h")
    names = set(analysis.stored.propositions()["name"])
    assert names >= {"heat.low", "PM2.5.high", "wind.far west", "door open"}
    assert not any(name.startswith(("row", "month", "site", "time")) for name in names)
    winds = {"wind.north", "wind.south", "wind.far west"}
    assert set(analysis.stored.effects) == {"heat", "PM2.5", "door open", *winds}
    graph = analysis.graph(level="variable")
    assert set(graph.edges) == {("heat", "PM2.5"), ("wind", "PM2.5")}
    assert graph.edges["heat", "PM2.5"]["window"] == "2 h"


def test_the_printed_rules_give_the_same_run(cli, mixed):
    mixed.rename(columns={"heat": "a`b\n# find"}).to_csv("mixed.csv", index=False)
    printed = cli("discover", "mixed.csv", "--print-rules").stdout
    assert not Path("pctl.db").exists()
    found = cli("discover", "mixed.csv", "--save-rules", "my.pctl", "--all", "--format", "json")
    assert Path("my.pctl").read_text() == printed == pctl.load().rules
    again = cli("run", "my.pctl", "mixed.csv", "--all", "--format", "json")
    assert json.loads(again.stdout) == json.loads(found.stdout) != []


def test_saved_rules_do_not_replace_edited_ones(cli, mixed):
    mixed.to_csv("mixed.csv", index=False)
    Path("my.pctl").write_text("# mine")
    assert cli("discover", "mixed.csv", "--save-rules", "my.pctl").exit_code == 2
    assert Path("my.pctl").read_text() == "# mine"


@pytest.mark.parametrize(
    ("effect", "names"),
    [
        ("PM2.5", ["PM2.5"]),
        ("PM2.5.high", ["PM2.5.high"]),
        ("`PM2.5` > 150", ["PM2.5 > 150"]),
        (["door open", "wind.north"], ["door open", "wind.north"]),
        ("heat.*", ["heat.low", "heat.medium", "heat.high"]),
    ],
)
def test_an_effect_is_a_column_a_bin_or_a_formula(mixed, effect, names):
    assert pctl.discover(mixed, max_lag=3, effect=effect).stored.effects == names


def test_a_forbidden_link_is_not_reported(mixed):
    causes = pctl.discover(mixed, max_lag=3, forbid="heat ~> `PM2.5`").causes()
    assert set().union(*causes["cause_variables"]) == {"wind"}


def test_event_types_keep_their_names():
    starts = np.random.default_rng(2).choice(20_000, 400, replace=False)
    log = pd.DataFrame(
        {"time": [*starts, *(starts + 2)], "event": ["ER Triage"] * 400 + ["7"] * 400}
    )
    (row,) = pctl.discover(log, step=1, max_lag=4).causes().itertuples()
    assert (row.cause, row.effect, row.window_start, row.window_end) == ("ER Triage", "7", 2, 2)


def test_the_default_lag_is_shorter_in_short_data(mixed):
    numbers = mixed[["heat", "PM2.5"]]
    assert "~>[1,10]" in pctl.discover(numbers).rules
    assert "~>[1,6]" in pctl.discover(numbers[:60]).rules


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"effect": "haet"}, "Did you mean heat"),
        ({"effect": "door opn"}, "Did you mean door open"),
        ({"effect": "heat >"}, "--effect"),
        ({"effect": "heat > 99"}, "never occurs"),
        ({"max_lag": 0}, "--max-lag"),
        ({"max_lag": 1.5}, "--max-lag"),
        ({"max_lag": "soon"}, "--max-lag"),
        ({"forbid": "heat"}, "--forbid"),
    ],
)
def test_a_bad_option_is_named(mixed, options, words):
    with pytest.raises(PctlError, match=words):
        pctl.discover(mixed, **options)


def test_one_variable_is_too_few(mixed):
    with pytest.raises(PctlError, match="two variables"):
        pctl.discover(mixed[["time", "heat", "site"]])
