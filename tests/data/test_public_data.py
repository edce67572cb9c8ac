"""The public data sets load as they are, and agree with pandas."""

import numpy as np
import pandas as pd

from tests.data.loading import read, unfolded, values


def test_bike_has_absent_hours(shared_data):
    dataset = read(shared_data / "bike/hour.csv")
    frame = pd.read_csv(shared_data / "bike/hour.csv")
    hourly = frame.set_index(pd.to_datetime(frame.dteday) + pd.to_timedelta(frame.hr, "h")).asfreq(
        "h"
    )
    assert dataset.summary["absent_steps"] == 165
    assert values(dataset, "cnt") == [None if np.isnan(count) else count for count in hourly.cnt]


def test_finance_has_no_header(shared_data):
    dataset = read(shared_data / "finance/nocause.csv")
    assert (list(dataset.columns), dataset.axis.size) == ([str(i) for i in range(25)], 4000)


def test_beijing_is_one_panel(shared_data):
    traces = unfolded(read(shared_data / "beijing"), "PM2.5")
    expected = pd.read_csv(shared_data / "beijing/dongsi.csv")["PM2.5"]
    assert list(traces) == ["Changping", "Dongsi"]
    assert traces["Dongsi"] == [None if np.isnan(value) else value for value in expected]


def test_sepsis_keeps_the_case_called_na(shared_data):
    dataset = read(shared_data / "sepsis/sepsis.csv")
    assert len(dataset.axis.entities) == 1050
    assert "NA" in dataset.axis.entities
    assert len(dataset.flags) == 16


def test_alarms_cost_memory_by_events(shared_data):
    dataset = read(shared_data / "alarms/wireless.csv", step="5s", reach=24)
    frame = pd.read_csv(shared_data / "alarms/wireless.csv").eval("step = start_timestamp // 5")
    counts = frame.drop_duplicates(["alarm_id", "device_id", "step"]).alarm_id.value_counts()
    found = {name: dataset.axis.count(dataset.columns[name].value) for name in dataset.flags}
    assert found == {str(alarm): count for alarm, count in counts.items()}
    assert len(dataset.axis.entities) == 55
    assert dataset.axis.size < 50 * len(frame) < dataset.summary["steps"]
