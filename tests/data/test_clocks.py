"""Steps that are evident in times, and times that steps stand for."""

import json

import numpy as np
import pandas as pd
import pytest

from pctl.data.clock import Clock
from pctl.errors import PctlError
from pctl.language.printer import show
from tests.data.loading import contents, read, values


def table(times, name="time"):
    return pd.DataFrame({name: times, "x": np.arange(len(times)) + 0.5})


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "Asia/Kolkata"])
@pytest.mark.parametrize(
    ("start", "freq", "step"),
    [
        ("2024-03-30 22:00", "250ms", "250 ms"),
        ("2024-03-31 00:03", "5min", "5 min"),
        ("2024-10-25 00:00", "h", "1 h"),
        ("2024-03-01 00:00", "D", "1 day"),
        ("2024-03-01 09:30", "D", "1 day"),
        ("2024-03-01 16:00", "B", "1 business day"),
        ("2024-03-03 00:00", "W", "7 days"),
        ("2020-01-01 00:00", "MS", "1 month"),
        ("2020-01-01 00:00", "ME", "1 month"),
        ("2020-01-01 00:00", "BME", "1 month"),
        ("2000-01-01 00:00", "QE", "3 months"),
        ("1930-01-01 00:00", "YS", "1 year"),
    ],
)
def test_a_regular_series_with_gaps_keeps_its_times(start, freq, step, zone):
    times = pd.date_range(start, periods=90, freq=freq, tz=zone)
    frame = table(times).drop([5, 20, 21, 22]).sample(frac=1, random_state=0)
    dataset = read(frame)
    clock, steps = dataset.axis.clock, dataset.axis.first_steps[0] + np.arange(90)
    assert dataset.summary["step"] == step
    assert values(dataset, "x") == [None if i in (5, 20, 21, 22) else i + 0.5 for i in range(90)]
    assert [clock.step_of(time) for time in times] == list(steps)
    assert [clock.step_of(label) for label in clock.labels(steps)] == list(steps)
    if freq != "BME":
        assert list(clock.times(steps)) == list(times)
        wall = times.tz_localize(None).as_unit("s").astype("int64")
        assert list(clock.local_seconds(steps)) == list(wall)
    assert read(frame, step=show(dataset.layout.step)).axis.clock == clock
    assert Clock.from_dict(json.loads(json.dumps(clock.to_dict()))) == clock


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("offset", [0, 17, 30])
def test_jitter_neither_splits_nor_merges_steps(seed, offset):
    random = np.random.default_rng(seed)
    kept = np.flatnonzero(np.append(True, random.random(999) > 0.15))
    seconds = 60 * kept + offset + random.uniform(-12, 12, len(kept))
    dataset = read(table(pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")))
    assert dataset.axis.clock.seconds == 60
    assert [i for i, value in enumerate(values(dataset, "x")) if value is not None] == list(kept)


def test_irregular_samples_get_a_step_that_most_of_them_fill():
    seconds = np.random.default_rng(0).exponential(40, 3000).cumsum().round()
    summary = read(table(pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s"))).summary
    assert summary["step"] == "1 min"
    assert summary["absent_steps"] < summary["steps"] / 4


@pytest.mark.parametrize(
    "times",
    [
        np.arange(500) * 0.1,
        np.cumsum(np.full(500, 0.1)),
        (np.arange(500) * 0.01).astype("f4"),
        np.arange(500) / 30,
        np.round(np.arange(500) / 256, 4),
        1.7e9 + np.arange(500) * 0.2,
        np.arange(500) * 7 + 3,
        np.arange(-250, 250),
        np.arange(500) * 10**9 + 1_700_000_000_000_000_001,
    ],
)
def test_numeric_times_give_one_step_for_each_row(times):
    dataset = read(table(times))
    assert values(dataset, "x") == list(np.arange(500) + 0.5)
    steps = dataset.axis.first_steps[0] + np.arange(500)
    assert dataset.axis.clock.labels(steps) == pytest.approx(list(times), abs=2e-4, rel=1e-15)
    assert (
        contents(read(table(times), step=show(dataset.layout.step)))["x"] == contents(dataset)["x"]
    )


@pytest.mark.parametrize("per_second", [1, 1000, 10**6, 10**9])
def test_epoch_numbers_keep_their_numbers_and_know_the_time_of_day(per_second):
    seconds = 1_704_067_200 + 600 * np.arange(100)
    dataset = read(table(seconds * per_second), step="20m")
    clock, first = dataset.axis.clock, dataset.axis.first_steps
    assert clock.labels(first) == [1_704_067_200 * per_second]
    assert list(clock.local_seconds(first + 3) % 86_400) == [3600]
    assert clock.steps_in(7200) == 6


def test_units_need_a_known_step():
    assert read(table(np.arange(99)), step="5s").axis.clock.steps_in(60) == 12
    assert read(table(np.arange(99), "time_min")).axis.clock.steps_in(3600) == 60
    assert read(pd.DataFrame({"x": [2.5, 3]}), step="1h").axis.clock.describe(1, 3) == "1 to 3 h"
    with pytest.raises(PctlError, match="length of a step in this data is not known"):
        read(table(np.arange(99))).axis.clock.steps_in(60)
    with pytest.raises(PctlError, match="the step needs a unit"):
        read(table(pd.date_range("2024", periods=9)), step=5)


@pytest.mark.parametrize("start", ["2024-03-29", "2024-10-25"])
def test_daylight_saving_makes_neither_gap_nor_duplicate(start):
    times = pd.date_range(start, periods=100, freq="h", tz="Europe/Berlin")
    expected = contents(read(table(times)))
    assert contents(read(table(times.map(pd.Timestamp.isoformat)))) == expected
    assert contents(read(table(times.tz_localize(None)), timezone="Europe/Berlin")) == expected
    assert expected["x"][""] == list(np.arange(100) + 0.5)


def test_the_repeated_hour_is_resolved_in_any_usual_order_of_rows():
    times = pd.date_range("2024-10-27", periods=8, freq="h", tz="Europe/Berlin")
    panel = pd.concat([table(times).assign(site=site) for site in "ab"], ignore_index=True)
    by_time = panel.sort_values(["time", "site"])
    for rows in (panel, panel[::-1], by_time, by_time[::-1]):
        naive = rows.assign(time=rows.time.dt.tz_localize(None))
        assert contents(read(naive, timezone="Europe/Berlin")) == contents(read(panel))


@pytest.mark.parametrize(
    ("name", "freq", "written"),
    [
        ("month", "MS", lambda time: time.year * 100 + time.month),
        ("period", "QS", lambda time: f"Q{time.quarter} {time.year}"),
        ("period", "QS", lambda time: f"{time.year} Q{time.quarter}"),
        ("week", "W-MON", lambda time: f"{time:%G-W%V}"),
    ],
)
def test_periods_newest_first(name, freq, written):
    clean = table(pd.date_range("2020-01-01", periods=70, freq=freq), name)
    assert contents(read(clean.assign(**{name: clean[name].map(written)})[::-1])) == contents(
        read(clean)
    )


@pytest.mark.parametrize("direction", [1, -1])
def test_times_of_day_run_on_past_midnight(direction):
    times = pd.date_range("2024-01-01 22:00", periods=300, freq="10min").strftime("%H:%M")
    assert values(read(table(times)[::direction]), "x") == list(np.arange(300) + 0.5)


@pytest.mark.parametrize("direction", [1, -1])
def test_years_show_the_order_of_rows_that_have_no_time(direction):
    frame = table(2000 + np.arange(40) // 4, "year").assign(term=list("abcd") * 10)
    assert values(read(frame[::direction]), "x") == list(frame.x)


def test_dates_that_cannot_be_read_stop_the_run():
    months = table(pd.date_range("2022-01-01", periods=24, freq="MS").strftime("%b-%y"), "date")
    with pytest.raises(PctlError, match=r"'Jan-22' .* no evident year.\n.*%b-%y"):
        read(months)
    assert read(months, date_format="%b-%y").summary["step"] == "1 month"
    with pytest.raises(PctlError, match=r"'9. März 2024' .*\n.*--time none"):
        read(table([f"{day}. März 2024" for day in range(9, 0, -1)], "Datum"))


def test_a_sparse_log_on_whole_numbers_has_a_step_of_one():
    times = np.random.default_rng(0).integers(0, 100_000, 300)
    assert read(pd.DataFrame({"time": times, "event": ["a", "b"] * 150})).axis.clock.step == 1


@pytest.mark.parametrize(
    ("clock", "window", "text"),
    [
        (Clock("datetime", 60_000_000), (3, 5), "3 to 5 min"),
        (Clock("datetime", 1_800_000_000), (2, 4), "1 to 2 h"),
        (Clock("datetime", 1_800_000_000), (1, 4), "30 to 120 min"),
        (Clock("datetime", 3, unit="month"), (1, None), "3 or more months"),
        (Clock.rows(), (1, 1), "1 step"),
        (Clock("number", 5), (2, 4), "2 to 4 steps"),
    ],
)
def test_windows_in_words(clock, window, text):
    assert clock.describe(*window) == text


@pytest.mark.parametrize("time", ["soon", "", "nan", "1e400", "14:07", "05/03/2024 14:07"])
def test_an_unreadable_time_is_one_message(time):
    for clock in (Clock.rows(), Clock("datetime", 10**6)):
        with pytest.raises(PctlError, match="Cannot read the time"):
            clock.step_of(time)
