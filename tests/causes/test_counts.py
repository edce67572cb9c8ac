"""Support, probability, baseline and epsilon against counting step by step."""

from math import isnan, nan
from random import Random
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pctl.causes import epsilon, stretches
from pctl.causes.search import search
from pctl.language.parser import parse_rules
from pctl.logic.label import label
from tests.logic.datasets import dataset_of

CAUSES = "abcd"


def random_traces(seed, numeric):
    """Up to three entities, with gaps and with calm stretches long enough to be folded."""
    random, traces = Random(seed), []
    gaps = random.choice([0, 0.05, 0.2])
    for _ in range(random.randint(1, 3)):
        rows = []
        for _ in range(random.randint(20, 160)):
            row = [random.random() < rate for rate in (0.1, 0.3, 0.5, 0.03)]
            chance = 0.15 + 0.5 * (len(rows) > 1 and bool(rows[-2][0]))
            row.append(random.gauss(chance, 0.3) if numeric else random.random() < chance)
            rows += [[None if random.random() < gaps else cell for cell in row]] * (
                70 if random.random() < 0.01 else 1
            )
        traces.append(dict(zip([*CAUSES, "e"], map(list, zip(*rows, strict=True)), strict=True)))
    return traces


def mean(values):
    return fmean(values) if values else nan


def ahead(trace, t, start, end, numeric):
    """The effect over a window, or None unless all of it is known."""
    length = len(trace["e"])
    cells = trace["e"][t + start : length if end is None else t + end + 1]
    if not cells or None in cells or (end is not None and t + end >= length):
        return None
    return fmean(cells) if numeric else any(cells)


def once(cells, t, start, end):
    lags = range(start, t + 1 if end is None else end + 1)
    seen = [cells[t - lag] if lag <= t else None for lag in lags]
    return True if True in seen else None if None in seen else False


def frequencies(traces, relation, numeric):
    steps = [
        (trace[relation.cause][t], ahead(trace, t, *window(relation), numeric))
        for trace in traces
        for t in range(len(trace["e"]))
    ]
    known = [(cause, effect) for cause, effect in steps if effect is not None]
    after = [effect for cause, effect in known if cause]
    return len(after), mean(after), mean([effect for _, effect in known])


def window(relation):
    return relation.window_start, relation.window_end


def difference(traces, relation, rival):
    cells = {True: [], False: [], None: []}
    for trace in traces:
        for t, effect in enumerate(trace["e"]):
            if effect is not None and (not rival or once(trace[rival.cause], t, *window(rival))):
                cells[once(trace[relation.cause], t, *window(relation))].append(effect)
    return mean(cells[True]) - mean(cells[False])


def assert_counts_match(rules, traces, numeric):
    relations = search(label(parse_rules(rules), dataset_of(traces))[0]).relations
    simple = [relation for relation in relations if relation.cause in CAUSES]
    for relation in simple:
        expected = frequencies(traces, relation, numeric)
        counted = relation.support, relation.probability, relation.baseline
        assert counted == pytest.approx(expected, nan_ok=True)
    for relation in simple if len(simple) == len(relations) else ():
        rivals = [r for r in relations if r.prima_facie and r.cause != relation.cause]
        parts = [d for rival in rivals if not isnan(d := difference(traces, relation, rival))]
        expected = fmean(parts) if parts else difference(traces, relation, None)
        assert relation.epsilon == pytest.approx(expected, nan_ok=True, abs=1e-9)
    return relations


windows = st.tuples(st.integers(1, 4), st.integers(0, 4)).map(lambda w: f"[{w[0]},{sum(w)}]")


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    spans=st.lists(windows, min_size=4, max_size=4),
    numeric=st.booleans(),
    words=st.sampled_from([1, 4096]),
)
def test_tested_hypotheses(seed, spans, numeric, words):
    rules = "\n".join(f"test {c} ~>{span} e" for c, span in zip(CAUSES, spans, strict=True))
    traces = random_traces(seed, numeric) * (1 if words > 1 else 4)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stretches, "_WORDS", words)
        assert len(assert_counts_match(rules, traces, numeric)) == 4


@pytest.mark.parametrize("seed", range(6))
def test_windows_without_an_end(seed):
    traces = [
        {name: cells[:60] for name, cells in trace.items()} for trace in random_traces(seed, False)
    ]
    assert_counts_match("test a, d ~> e\ntest b ~>[1,2] e", traces, False)


def test_large_numeric_sums_in_single_precision(monkeypatch):
    study = label(parse_rules("test a, b, c ~>[1,3] e"), dataset_of(random_traces(3, True)))[0]
    exact = [relation.epsilon for relation in search(study).relations]
    monkeypatch.setattr(epsilon, "_LARGE", 0)
    assert [relation.epsilon for relation in search(study).relations] == pytest.approx(
        exact, abs=1e-6
    )


def test_found_hypotheses():
    traces = [trace for seed in range(8) for trace in random_traces(seed, False)]
    relations = assert_counts_match("find a, b, c, d ~>[1,5] e", traces, False)
    assert ("a", (2, 2)) in [(relation.cause, window(relation)) for relation in relations]
