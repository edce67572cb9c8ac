"""The public data sets load as they are, agree with pandas, and run with their rules files."""

from pathlib import Path

import numpy as np
import pandas as pd

import pctl
from pctl.api.generating import Question, generate_rules
from pctl.api.reading import read_data, read_rules
from pctl.logic.label import label
from tests.data.loading import read, unfolded, values

RULES = Path(__file__).parents[2] / "rules"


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


def significant(analysis):
    causes = analysis.causes().query("verdict == 'significant'")
    return set(zip(causes.cause, causes.effect, strict=True))


def test_the_sepsis_rules(shared_data):
    analysis = pctl.run(RULES / "sepsis.pctl", shared_data / "sepsis/sepsis.csv")
    assert ("low_pressure", "Admission IC") in significant(analysis)


def test_the_beijing_rules(shared_data):
    causes = pctl.run(RULES / "beijing.pctl", shared_data / "beijing").causes()
    verdicts = dict(zip(causes.cause, causes.verdict, strict=True))
    assert (verdicts["rain"], verdicts["calm"]) == ("preventive", "significant")


def test_the_alarm_rules_ask_what_discovery_at_five_seconds_asks(shared_data):
    path = shared_data / "alarms/wireless.csv"
    rules = read_rules(RULES / "alarms.pctl")
    written = label(rules, read_data(rules, path, {}))[0]
    generated = label(*generate_rules(path, Question(12), {"step": 5}))[0]
    assert written.axis.size == generated.axis.size
    assert [(q.causes, q.effects, q.start, q.end) for q in written.queries] == [
        (q.causes, q.effects, 1, 12) for q in generated.queries
    ]
