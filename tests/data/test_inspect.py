"""What `pctl inspect` reports about data with known flaws."""

import json

import numpy as np
import pandas as pd

import pctl


def flawed() -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "time": pd.date_range("2024-01-01", periods=600, freq="h"),
            "door": np.arange(600) % 4 == 0,
            "trip": np.arange(600) % 200 == 50,
            "wear": np.arange(600) / 100 + random.normal(size=600),
            "noise": random.normal(size=600),
            "stuck": 3,
        }
    )
    return frame.drop([10, *range(300, 400)])


def test_gaps_frequencies_and_warnings():
    frame = flawed()
    found = pctl.inspect(frame)
    assert found.gaps[["first", "last", "steps"]].to_numpy().tolist() == [
        ["2024-01-13T12:00:00", "2024-01-17T15:00:00", 100],
        ["2024-01-01T10:00:00", "2024-01-01T10:00:00", 1],
    ]
    door = found.propositions.set_index("name").loc["door"]
    assert (door.holds, door.share) == (frame.door.sum(), frame.door.mean())
    assert np.isclose(found.columns.set_index("name")["mean"]["wear"], frame.wear.mean())
    assert [warning.rpartition(": ")[2] for warning in found.warnings] == [
        "stuck.",
        "trip.",
        "wear.",
    ]


def test_rules_give_the_propositions():
    found = pctl.inspect(flawed(), rules="let worn = wear > 5\nfind worn ~>[1,2] door")
    assert found.propositions.set_index("name").holds["worn"] == (flawed().wear > 5).sum()


def test_the_command_shows_a_bad_cell_and_goes_on(cli, tmp_path):
    flawed().astype({"noise": object}).assign(
        noise=lambda frame: frame.noise.mask(frame.index == 3, "[red]oops")
    ).to_csv(tmp_path / "a.csv", index=False)
    assert "line 5: '[red]oops' in the column noise" in cli("inspect", "a.csv").stdout
    records = json.loads(cli("inspect", "a.csv", "--format", "json").stdout)
    assert (records[0]["rows"], records[0]["absent_steps"]) == (499, 101)
    assert sum("oops" in record.get("text", "") for record in records) == 1
    assert len(cli("inspect", "a.csv", "--format", "csv").stdout.splitlines()) == len(records) + 1
    assert cli("inspect", "absent.csv").exit_code == 2
