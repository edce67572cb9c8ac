"""Token significance on an example small enough to work by hand."""

import numpy as np
import pytest

from pctl.data import bits
from pctl.explain.occurrences import Habit, Occurrences
from pctl.explain.positions import count_between
from tests.explain.built import explainer_of, flags, relation, traces_of

# Divided by its peak of 0.4, the profile is 1/4 a step before the window [2,3], and 1/2 and 1/16
# one and two steps after it. The negative point is dropped. So f(3 + d) = 2 ** -(d * d) exactly.
PROFILE = [0.1, 0.4, 0.4, 0.2, 0.025, -0.01]


@pytest.fixture(scope="module")
def rows():
    cause = flags(61, true=[1, 10, 20, 30], missing=[50, 51])
    effect = flags(61, true=[3, 14, 21, 35, 44, 53])
    explainer = explainer_of(traces_of(c=cause, e=effect), [relation("c", 2, 3, 0.36)], [PROFILE])
    return explainer.explain("e", explainer.events("e"), 1).set_index("step")


@pytest.mark.parametrize(
    ("step", "lag", "probability", "weight", "score"),
    [
        (3, 2, 1, 1, 0.36),
        (14, 4, 1, 0.5, 0.18),
        (21, 1, 1, 0.25, 0.09),
        (35, 5, 1, 0.0625, 0.0225),
    ],
)
def test_each_factor(rows, step, lag, probability, weight, score):
    row = rows.loc[step]
    assert (row["kind"], row["cause"], row["lag"], row["inferred"]) == ("known", "c", lag, False)
    factors = row[["epsilon", "cause_probability", "lag_weight", "score"]].tolist()
    assert factors == pytest.approx([0.36, probability, weight, score], rel=1e-6)


def test_a_missing_cause_is_inferred(rows):
    # True at 4 of 59 known steps and never twice running: P = (4 + 1/2) / (59 + 1).
    row = rows.loc[53]
    assert row["inferred"]
    assert row[["cause_probability", "score"]].tolist() == pytest.approx([0.075, 0.36 * 0.075])


def test_an_event_with_nothing_before_it_is_unexplained(rows):
    assert rows.loc[44, ["kind", "rank", "share"]].tolist() == ["unexplained", 1, 1]


def test_a_gap_in_a_lasting_state_follows_the_markov_chain():
    habit, size = Habit(rate=0.2, memory=0.8), 10
    traces = traces_of(c=flags(size, true=[2], missing=[3, 4, 5, 8, 9]))
    found = Occurrences.of(traces.propositions["c"].planes, traces.axis, habit)
    step = 0.8 * np.eye(2) + 0.2 * np.array([[0.8, 0.2], [0.8, 0.2]])

    def after(steps):
        return np.linalg.matrix_power(step, steps)

    between = [after(k)[1, 1] * after(4 - k)[1, 0] / after(4)[1, 0] for k in (1, 2, 3)]
    assert found.positions.tolist() == [2, 3, 4, 5, 8, 9]
    assert found.probabilities == pytest.approx([1, *between, after(1)[0, 1], after(2)[0, 1]])


def test_count_between_agrees_with_slices():
    rng = np.random.default_rng(0)
    values = rng.random(256) < 0.4
    starts, stops = np.sort(rng.integers(0, 300, (2, 200)), axis=0)
    expected = [values[start:stop].sum() for start, stop in zip(starts, stops, strict=True)]
    assert count_between(bits.pack(values), starts, stops).tolist() == expected
