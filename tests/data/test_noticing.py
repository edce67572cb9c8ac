"""Layouts that are evident, and look-alikes that are not."""

import numpy as np
import pandas as pd
import pytest

from pctl.language.printer import show
from tests.data.loading import contents, read, unfolded

N = 240
RANDOM = np.random.default_rng(0)
HOURS = pd.date_range("2024-01-01", periods=N, freq="h")
SCATTERED = HOURS[0] + pd.to_timedelta(RANDOM.integers(0, 10**6, N), "s")
COUNT, X = np.arange(N), RANDOM.normal(size=N)
FLAG, CODE = RANDOM.integers(0, 2, N), RANDOM.integers(0, 5, N)
WORD, OTHER = RANDOM.choice(["a", "b", "c"], N), RANDOM.choice(["p", "q", "r"], N)
THIRD, WITHIN = COUNT // 80, COUNT % 80
MIXED = RANDOM.permutation(N)
SOME = RANDOM.integers(0, 900, N)

CASES = {
    "dates": ({"when": HOURS.astype(str), "x": X}, "when", None, None),
    "date and hour": (
        {"d": HOURS.date, "hr": HOURS.hour, "x": X},
        "d + hours(hr)",
        None,
        None,
    ),
    "date and clock": (
        {"Date": HOURS.strftime("%d.%m.%Y"), "Time": HOURS.strftime("%H:%M"), "x": X},
        "Date + Time",
        None,
        None,
    ),
    "parts": (
        {"Year": HOURS.year, "Month": HOURS.month, "Day": HOURS.day, "Hour": HOURS.hour, "x": X},
        "datetime(Year, Month, Day, Hour)",
        None,
        None,
    ),
    "day and hour numbers": (
        {"day": COUNT // 24, "hour": COUNT % 24, "x": X},
        "days(day) + hours(hour)",
        None,
        None,
    ),
    "start before end": ({"end": HOURS + pd.Timedelta("1h"), "a": HOURS, "x": X}, "a", None, None),
    "years": ({"year": 1780 + COUNT, "x": X}, "year", None, None),
    "shuffled steps": ({"t": MIXED, "x": X}, "t", None, None),
    "temperature": ({"T": np.sort(X), "x": X}, None, None, None),
    "a measurement called t": ({"t": X, "x": X}, None, None, None),
    "durations": ({"time": SOME, "x": X, "door": FLAG}, None, None, None),
    "a cycle": ({"hour": COUNT % 24, "day": COUNT // 24 % 7, "x": X}, None, None, None),
    "panel": ({"time": HOURS[WITHIN], "who": THIRD, "x": X, "c": CODE}, "time", "who", None),
    "numbered panel": ({"t": WITHIN, "g": THIRD, "x": X}, "t", "g", None),
    "two subjects": ({"t": COUNT // 2, "a": FLAG, "g": COUNT % 2}, "t", "g", None),
    "engine cycles": ({"unit": THIRD, "cycle": WITHIN, "x": X}, "cycle", "unit", None),
    "one after another": ({"time": HOURS, "patient_id": THIRD, "x": X}, "time", "patient_id", None),
    "no time": ({"subject": THIRD, "x": X}, None, "subject", None),
    "a category": ({"time": HOURS, "machine": WORD, "x": X}, "time", None, None),
    "duplicates": ({"time": HOURS[COUNT // 2], "n": SOME, "x": X}, "time", None, None),
    "panel of states": (
        {"time": HOURS[WITHIN], "line": np.array(list("uvw"))[THIRD], "activity": WORD, "x": X},
        "time",
        "line",
        None,
    ),
    "long table": (
        {"time": HOURS[WITHIN], "name": np.array(list("uvw"))[THIRD], "value": X},
        "time",
        "name",
        None,
    ),
    "log": ({"t": SOME, "what": WORD}, "t", None, "what"),
    "numbered types": ({"time": SOME, "event": CODE}, "time", None, "event"),
    "two numbered types": ({"time": SOME, "event": FLAG}, "time", None, "event"),
    "bare type": ({"time": SOME, "type": CODE}, "time", None, "type"),
    "cases": ({"at": SCATTERED, "Case ID": SOME % 40, "what": WORD}, "at", "Case ID", "what"),
    "attributes": (
        {"ts": SCATTERED, "host": OTHER, "event_type": WORD, "load": X},
        "ts",
        "host",
        "event_type",
    ),
    "weather": ({"time": HOURS, "event": WORD, "x": X}, "time", None, None),
    "a flag called alarm": ({"time": SCATTERED, "alarm": FLAG, "door": FLAG}, "time", None, None),
    "an activity level": ({"time": SCATTERED, "activity": CODE, "x": X}, "time", None, None),
    "two text columns": ({"time": HOURS, "mode": WORD, "state": OTHER}, "time", None, None),
}


@pytest.mark.parametrize("case", CASES)
def test_evident_layouts(case):
    columns, *expected = CASES[case]
    dataset = read(pd.DataFrame(columns))
    layout = dataset.layout
    assert [layout.time and show(layout.time), layout.entity, layout.event] == expected
    if layout.time and len(columns) > 2 and "duplicates" not in case:
        reordered = pd.DataFrame(columns).iloc[MIXED, ::-1]
        assert contents(read(reordered)) == contents(dataset)


def test_none_switches_noticing_off():
    dataset = read(pd.DataFrame(CASES["attributes"][0]), time="none", entity="none", event="none")
    assert (dataset.summary["kind"], dataset.axis.clock.kind, dataset.axis.size) == (
        "table",
        "row",
        N,
    )


def test_an_index_carries_time_and_entity():
    frame = pd.DataFrame(CASES["panel"][0])
    assert contents(read(frame.set_index(["who", "time"]))) == contents(read(frame))
    for index in (HOURS, HOURS.to_period()):
        assert read(pd.DataFrame({"x": X}, index)).summary["last"] == "2024-01-10T23:00:00"


def test_files_are_entities_unless_they_continue_or_complete_one_another(tmp_path):
    whole = pd.DataFrame({"time": HOURS, "x": X, "y": FLAG})

    def folder(name, parts):
        (tmp_path / name).mkdir()
        for key, part in parts.items():
            part.to_csv(tmp_path / name / f"{key}.csv", index=False)
        return read(tmp_path / name)

    assert contents(folder("a", {"z": whole[:100], "b": whole[100:]})) == contents(read(whole))
    split = {"x": whole[["time", "x"]], "y": whole[["time", "y"]]}
    assert contents(folder("b", split)) == contents(read(whole))
    panel = folder("c", {"m10": whole[:100], "m2": whole[10:]})
    assert unfolded(panel, "y") == {"m2": list(FLAG[10:]), "m10": list(FLAG[:100])}
    assert contents(read(str(tmp_path / "c" / "m*.csv"))) == contents(panel)


def test_roles_of_columns():
    frame = pd.DataFrame(
        {
            "time": HOURS,
            "n": COUNT + 1,
            "ticket": [f"k{i}" for i in MIXED],
            "weekday": HOURS.day_name(),
            "day": FLAG,
            "same": 4.2,
            "status": CODE * 100,
            "errors": CODE,
            "total": np.cumsum(SOME),
        }
    )
    profiles = read(frame).profiles
    assert {name: profile.role for name, profile in profiles.items()} == {
        "time": "layout",
        "n": "identifier",
        "ticket": "identifier",
        "weekday": "calendar",
        "day": "variable",
        "same": "constant",
        "status": "variable",
        "errors": "variable",
        "total": "variable",
    }
    assert [name for name, profile in profiles.items() if profile.coded] == ["status"]
