"""Formulas on packed planes against the step-by-step evaluator."""

import json
from random import Random

import numpy as np
import pandas as pd
import pytest

from pctl.data import bits
from pctl.data.clock import DAY, SECOND, Clock
from pctl.errors import PctlError
from pctl.language import nodes as n
from pctl.language.definitions import Definitions
from pctl.language.limits import MAX_NESTING
from pctl.language.parser import parse_formula, parse_rules
from pctl.language.printer import show
from pctl.logic import temporal
from pctl.logic.evaluate import Evaluator
from pctl.logic.label import label
from pctl.logic.windows import in_steps, reach_of
from tests.language.trees import Trees
from tests.logic import slow
from tests.logic.datasets import by_step, dataset_of

CELLS = {name: [True, False] for name in "abc"} | {
    "x": [-2.0, 0.0, 1.0, 3.0],
    "y": [0.0, 1.5, 2.0],
    "wind": ["N", "S", "E"],
}
EVERY_VALUE = {name: (cells * 2)[:4] for name, cells in CELLS.items()}
"""A trace that settles each column's kind and levels."""


def random_trace(random: Random, runs: int, longest: int) -> slow.Trace:
    """Columns that change at their own pace, with gaps and with stretches where none does."""
    pace = {name: random.choice([0.03, 0.3, 0.9]) for name in CELLS}
    gaps = random.choice([0, 0.05, 0.3])
    row = {name: random.choice(cells) for name, cells in CELLS.items()}
    trace: dict[str, list] = {name: [] for name in CELLS}
    for _ in range(runs):
        length = random.randint(1, longest) if random.random() < 0.06 else 1
        for name, cells in CELLS.items():
            if random.random() < pace[name]:
                row[name] = None if random.random() < gaps else random.choice(cells)
            trace[name] += [row[name]] * length
    return trace


def truth(formula: str, trace: slow.Trace, rules: str = "", is_log: bool = False) -> list:
    dataset = dataset_of([trace], is_log=is_log)
    planes = Evaluator(parse_rules(rules), dataset).planes(parse_formula(formula))
    return by_step(planes, dataset.axis)[0]


@pytest.mark.parametrize(("depth", "widest", "rounds"), [(1, 4, 400), (3, 3, 400), (1, 140, 60)])
def test_random_formulas_equal_the_slow_evaluator(depth: int, widest: int, rounds: int) -> None:
    random, folds = Random(depth + widest), 0
    for _ in range(rounds):
        formula = Trees(random, widest=widest).formula(depth)
        # The least room that the evaluator asks for, so that asking for too little shows.
        reach = int(reach_of(Definitions(n.Rules()), Clock.rows())(formula))
        traces = [
            random_trace(random, random.choice([1, 2, 20, 64]), min(4 * reach + 8, 60))
            for _ in range(random.randint(1, 3))
        ]
        traces.insert(random.randint(0, len(traces)), EVERY_VALUE)
        dataset = dataset_of(traces, reach)
        planes = Evaluator(n.Rules(), dataset).planes(formula)
        expected = [slow.evaluate(formula, trace) for trace in traces]
        assert by_step(planes, dataset.axis) == expected, show(formula)
        assert dataset.axis.count(planes.value) == sum(t.count(True) for t in expected)
        folds += len(dataset.axis.folds)
    assert folds


@pytest.mark.parametrize("seed", range(3))
def test_unbounded_operators_carry_across_thousands_of_words(seed: int) -> None:
    random, size = np.random.default_rng(seed), 300_000
    left, right = random.random(size) > 1e-5, random.random(size) < 2e-5
    trace = {"a": left.tolist(), "b": right.tolist()}
    dataset = dataset_of([trace], reach=size)
    evaluator = Evaluator(n.Rules(), dataset)
    for formula, way in (("a since b", 1), ("a U b", -1)):
        expected, state = [], False
        for a, b in zip(trace["a"][::way], trace["b"][::way], strict=True):
            expected.append(state := b or (a and state))
        assert 0 < sum(expected) < size
        planes = evaluator.planes(parse_formula(formula))
        assert by_step(planes, dataset.axis) == [expected[::way]]


@pytest.mark.parametrize(("start", "end"), [(0, 0), (1, 70), (-130, -3), (-5, 66), (190, 400)])
def test_spread_and_throughout_combine_each_delay(start: int, end: int) -> None:
    flags = np.random.default_rng(0).random((3, 192)) < [[0.01], [0.5], [0.995]]
    padded = np.pad(flags, ((0, 0), (400, 400)))
    delays = np.array([padded[:, 400 - lag : 592 - lag] for lag in range(start, end + 1)])
    for combine, expected in (
        (temporal.spread, delays.any(0)),
        (temporal.throughout, delays.all(0)),
    ):
        assert (bits.unpack(combine(bits.pack(flags), start, end), 192) == expected).all()


def test_worked_examples() -> None:
    trace = {"a": [True, True, True, False, True], "b": [False, False, True, None, False]}
    assert truth("a U[1,2] b", trace) == [True, True, None, False, None]
    assert truth("F b", trace) == [True, True, True, None, False]
    assert truth("a W b", trace) == [True, True, True, None, True]
    assert truth("historically[0,1] a", trace) == [None, True, True, False, False]
    assert truth("rise(a)", trace) == [None, False, False, False, True]
    assert truth('a == "yes" & b = 0', trace) == [True, True, False, False, True]


def test_in_a_log_a_missing_attribute_is_false() -> None:
    trace = {"crp": [None, 150.0, 20.0], "ward": [None, "A", "B"]}
    assert truth("crp > 100", trace) == [None, True, False]
    assert truth("crp > 100", trace, is_log=True) == [False, True, False]
    assert truth('ward != "A"', trace, is_log=True) == [False, False, True]
    assert truth("crp.low", trace, "bin crp into low, high", is_log=True) == [False, False, True]


@pytest.mark.parametrize("seed", range(5))
def test_statistics_count_every_step_of_a_fold(seed: int) -> None:
    random = Random(seed)
    cells = [None, *(random.gauss(0, 1) for _ in range(30))]
    column = [cell for cell in cells * 2 for _ in range(random.choice([1, 1, 2, 40]))]
    dataset = dataset_of([{"x": column[:100]}, {"x": column[100:]}], reach=2)
    assert len(dataset.axis.folds)
    evaluator, series = Evaluator(n.Rules(), dataset), pd.Series(column, dtype=float)
    expected = {"mean(x)": series.mean(), "std(x)": series.std(), "median(x)": series.median()}
    expected |= {f"quantile(x, {q})": series.quantile(q) for q in (0, 0.137, 0.9, 1)}
    assert {key: evaluator.value(parse_formula(key)) for key in expected} == pytest.approx(expected)
    assert evaluator.learned == pytest.approx(expected)


def test_what_was_learned_is_reused_on_new_data() -> None:
    rules = parse_rules('let big = x > mean(x)\nlet north = wind == "N"\nbin x into 2\nbin wind')
    old = {"x": [1.0, 2.0, 3.0, 4.0], "wind": ["N", "S", "N", "S"], "alarm": [True] * 4}
    _, learned = label(rules, dataset_of([old], is_log=True))
    new = dataset_of([{"x": [2.0, 10.0, 20.0], "wind": ["S", "W", "S"]}], is_log=True)
    evaluator = Evaluator(rules, new, json.loads(json.dumps(learned, allow_nan=False)))
    for name, expected in {
        "big": [False, True, True],
        "x.high": [False, True, True],
        "wind.S": [True, False, True],
        "wind.N | north | alarm": [False] * 3,
    }.items():
        assert by_step(evaluator.planes(parse_formula(name)), new.axis) == [expected]


def test_a_formula_cannot_look_further_than_the_gap_between_entities() -> None:
    evaluator = Evaluator(n.Rules(), dataset_of([{"a": [True]}, {"a": [False]}], reach=2))
    with pytest.raises(PctlError, match="looks further"):
        evaluator.planes(parse_formula("once[1,3] a"))


@pytest.mark.parametrize("layer", ["!({})", "a & ({})", "abs({})", "({}) + 1", "a U ({})"])
def test_the_deepest_formula_that_parses_also_runs(layer: str) -> None:
    formula = "a"
    for _ in range(MAX_NESTING - 4):
        formula = layer.format(formula)
    rules = parse_rules(f"test a ~> ({formula}) >= 0")
    study, _ = label(rules, dataset_of([{"a": [True, False]}]))
    assert parse_formula(study.queries[0].effects[0]) == rules.statements[0].effects[0]


def test_lets_that_double_at_each_line_are_evaluated_once() -> None:
    rules = "let p0 = a\n" + "".join(f"let p{i + 1} = p{i} & p{i}\n" for i in range(90))
    study, _ = label(parse_rules(rules), dataset_of([{"a": [True, False]}]))
    assert by_step(study.propositions["p90"].planes, study.axis) == [[True, False]]


HOURS = Clock("datetime", 3600 * SECOND)
MONTHS = Clock("datetime", 1, unit="month")
WEEKDAYS = Clock("datetime", 1, unit="weekday")


@pytest.mark.parametrize(
    ("window", "clock", "expected"),
    [
        ("[1,6h]", HOURS, (1, 6)),
        ("[60min,1.5d]", HOURS, (1, 36)),
        (">=1w", HOURS, (168, None)),
        ("[0.3s,700ms]", Clock("datetime", SECOND // 10), (3, 7)),
        ("[2mo,1y]", MONTHS, (2, 12)),
        ("[2bd,2w]", WEEKDAYS, (2, 10)),
        ("[1,90m]", HOURS, "90m is not a whole number of steps: a step is 1 h"),
        ("<=0.0000001ms", HOURS, "not a whole number"),
        ("[5,2h]", HOURS, "reversed"),
        ("[1,5m]", Clock.rows(), "length of a step"),
        ("[1,1mo]", Clock("datetime", DAY), "needs a step in months"),
        ("[1,1e300w]", HOURS, "the limit is 10,000,000"),
    ],
)
def test_windows_with_units(window: str, clock: Clock, expected: object) -> None:
    node = parse_formula(f"F{window} a").window
    if isinstance(expected, str):
        with pytest.raises(PctlError, match=expected):
            in_steps(node, clock)
    else:
        assert in_steps(node, clock) == expected
