"""What `discover` asks of an event log by default, and the root causes of its events."""

import json

import numpy as np
import pandas as pd
import pytest

import pctl
from pctl.api.generating import Question, generate_rules


def log_of(**times):
    parts = [pd.DataFrame({"time": each, "event": name}) for name, each in times.items()]
    return pd.concat(parts, ignore_index=True)


def searches(log, **question):
    rules, _ = generate_rules(log, Question(**question), {"step": 1})
    return [line for line in rules.text.splitlines() if line.startswith("find")]


@pytest.fixture(scope="module")
def starts():
    return np.random.default_rng(0).choice(400_000, (3, 300), replace=False)


def test_each_effect_is_searched_as_far_as_its_delays_reach(starts):
    log = log_of(a=starts[0], soon=starts[0] + 3, b=starts[1], late=starts[1] + 35)
    assert searches(log) == ["find * ~>[1,10] a, b, soon", "find * ~>[1,40] late"]
    assert searches(log, max_lag=5) == ["find * ~>[1,5] *"]
    causes = pctl.discover(log, step=1, effect="late").causes()
    assert causes[["cause", "window_start", "window_end"]].to_numpy().tolist() == [["b", 35, 35]]


def test_unrelated_events_keep_the_usual_lag():
    a, b, c = np.random.default_rng(1).choice(50_000, (3, 3_000))
    assert searches(log_of(a=a, b=b, c=c)) == ["find * ~>[1,10] *"]


def test_an_attribute_is_a_cause_at_the_event_that_records_it(starts):
    rng = np.random.default_rng(2)
    sound = rng.random(300) < 0.7
    log = log_of(test=starts[0], fault=starts[0][~sound] + 4, other=starts[1])
    log = log.assign(sound=pd.Series(sound * 1.0), volts=pd.Series(rng.normal(size=300)))
    analysis = pctl.discover(log, step=1, effect="fault")
    assert list(analysis.causes()["cause"]) == ["test & !sound"]
    assert any(note.startswith("Not tried as causes: volts.") for note in analysis.notes)


def test_roots_are_where_chains_begin(starts, cli):
    """`a` sets off `b`, which sets off `c`. A third of the `b` come by themselves."""
    b = np.concatenate([starts[0] + 2, starts[1][:150]])
    log = log_of(a=starts[0], b=b, c=b + 3, other=starts[2])
    analysis = pctl.discover(log, step=1, max_lag=6, db="pctl.db")
    roots = analysis.roots()
    assert roots[["root", "chains", "set_off"]].to_numpy().tolist() == [
        ["a", 300, 600],
        ["b", 150, 150],
    ]
    assert roots["fraction"][0] == 600 / len(log)

    last = str(starts[0][0] + 5)
    (row,) = json.loads(cli("roots", "--from", last, "--to", last, "--format", "json").stdout)
    assert (row["root"], row["effects"]) == ("a", ["c"])
    assert cli("roots").stdout.splitlines()[1].split()[:3] == ["a", "300", "600"]
    lone = str(starts[2][0])
    assert "No event" in cli("roots", "--from", lone, "--to", lone).stdout
