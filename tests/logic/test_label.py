"""From rules and data to propositions, measures and queries."""

from pathlib import Path
from random import Random

import pandas as pd
import pytest

from pctl.data.clock import SECOND, Clock
from pctl.data.dataset import Layout, Margins, ReadOptions
from pctl.data.load import load
from pctl.language import nodes as n
from pctl.language.parser import parse_formula, parse_rules
from pctl.logic.evaluate import Evaluator
from pctl.logic.label import label, layout_of, margins
from pctl.logic.study import Bin, Study, horizon
from tests.language.marks import message_for
from tests.logic.datasets import by_step, dataset_of

_random = Random(0)
TRACE = {name: [_random.random() < 0.6 for _ in range(90)] for name in ("a", "b", "ER Triage", "0")}
TRACE |= {
    "never": [False] * 90,
    "temp": [_random.gauss(20, 5) for _ in range(90)],
    "PM2.5": [_random.gauss(80, 20) for _ in range(90)],
    "cpu-load": [_random.random() for _ in range(90)],
    "hour": [float(t % 24) for t in range(90)],
    "wind": [_random.choice(["NW", "SE"]) for _ in range(90)],
}
DATASET = dataset_of([TRACE])
FLAGS = ("a", "b", "ER Triage", "0", "never")


def study_of(text: str) -> Study:
    return label(parse_rules(text), DATASET)[0]


def test_patterns_match_what_is_declared() -> None:
    study = study_of(
        """
        let soon = F<=2 b
        let spread = `PM2.5` - temp
        bin temp into low, high
        bin wind
        test a & !b ~>[1,3] spread
        find * ~><=4 *
        find temp.*, ER* ~>[2,5] 0, temp
        """
    )
    inline, everything, some = study.queries
    bins = ("temp.low", "temp.high", "wind.NW", "wind.SE")
    assert (inline.kind, inline.causes, inline.effects) == ("test", ("a & !b",), ("spread",))
    assert everything.causes == (*FLAGS, *bins)
    assert everything.effects == (*FLAGS[:-1], "soon", *bins)
    assert (everything.start, everything.end) == (1, 4)
    assert (some.causes, some.effects) == ((*bins[:2], "ER Triage"), ("0", "temp"))
    assert study.propositions["temp.high"].bin == Bin("temp", 1, 2)
    assert study.propositions["wind.SE"].bin is None
    assert study.propositions["soon"].ahead == 2
    assert study.measures["spread"].variables == ("PM2.5", "temp")


@pytest.mark.parametrize(
    ("statement", "pairs"),
    [
        ("test a ~> a", {("a", "a")}),
        ("find * ~> a, b", set()),
        ("find a ~> *", set()),
        ("find a, * ~> b", {("a", "b")}),
        ("find a, b ~> b, *", {("a", "b"), ("b", "b")}),
    ],
)
def test_a_pair_is_named_only_where_both_sides_are_written(statement: str, pairs: set) -> None:
    queries = study_of(statement).queries
    found = [(c, e, {c, e} <= q.named) for q in queries for c in q.causes for e in q.effects]
    assert {(cause, effect) for cause, effect, named in found if named} == pairs
    assert len({pair[:2] for pair in found}) == len(found)


def test_measures_are_the_numbers_under_thresholds_and_bins() -> None:
    study = study_of("let rush = hour in {7, 8}\nlet up = diff(temp) > 0\nbin `PM2.5`")
    assert set(study.measures) == {"temp", "PM2.5"}


def test_every_formula_evaluates_to_its_proposition() -> None:
    rules = parse_rules(
        "let held = a U[2,4] b\nbin `PM2.5`, wind\nbin hour by value\n"
        "test held, a U[1,2] 0, rise(temp > mean(temp)) ~>[1,2] a U[1,2] 0"
    )
    study, learned = label(rules, DATASET)
    evaluator = Evaluator(rules, DATASET, learned)
    assert len(study.propositions) == 5 + 1 + 3 + 2 + 24 + 3
    for proposition in study.propositions.values():
        planes = evaluator.planes(parse_formula(proposition.formula))
        assert by_step(planes, study.axis) == by_step(proposition.planes, study.axis)


@pytest.mark.parametrize(("start", "end"), [(0, 2), (1, 1), (2, 5)])
def test_an_until_cause_is_timed_where_it_completes(start: int, end: int) -> None:
    study = study_of(f"let held = a U[{start},{end}] b\ntest held ~>[1,2] 0")
    completions = {
        t + i
        for t in range(90)
        for i in range(start, end + 1)
        if t + i < 90 and TRACE["b"][t + i] and all(TRACE["a"][t : t + i])
    }
    held = study.propositions[study.queries[0].causes[0]]
    assert (held.name, held.ahead) == ("held", 0)
    assert {t for t, true in enumerate(by_step(held.planes, study.axis)[0]) if true} == completions


def test_forbid_covers_a_column_and_its_bins() -> None:
    study = study_of("let hot = temp > 25\nbin temp into 2\nforbid a ~> temp.*\nforbid temp ~> b")
    parts = ["temp", "temp.low", "temp.high"]
    assert study.forbidden == {("a", p) for p in parts} | {(p, "b") for p in [*parts, "hot"]}


def test_columns_are_shared_and_not_copied() -> None:
    study = study_of("bin temp\nfind * ~>[1,2] *")
    assert study.propositions["a"].planes.value is DATASET.columns["a"].value
    assert study.propositions["temp.low"].planes.known is study.axis.inside
    assert study.measures["temp"].values is DATASET.columns["temp"].values


def test_layout_and_margins() -> None:
    rules = parse_rules(
        "time time\nstep 1h\nentity id\nplace X, Y\nlet dry = historically[0,6h] diff(x) > 0\n"
        "find once[1,2] dry ~>[1,3h] e\ncheck a ~>[0,5] b"
    )
    hour = n.Duration(1, "h")
    assert layout_of(rules) == Layout(n.Name("time"), hour, entity="id", place=("X", "Y"))
    assert margins(rules, Clock("datetime", 3600 * SECOND)) == Margins(9 + horizon(3), 5)


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("test «tmep» > 3 ~> a", "Did you mean temp?"),
        ("test «temp.high» ~> a", "bin temp"),
        ("bin temp\ntest «temp.hihg» ~> a", "Did you mean temp.high?"),
        ("test «ER_Triage» ~> a", "Did you mean `ER Triage`?"),
        ("test «cpu»-load > 0.5 ~> a", "backticks: `cpu-load`"),
        ("find «temp.*» ~> a", "bin temp"),
        ("test a & («F<=2 b») ~> a", "past operator once"),
        ("let soon = «X b»\ntest soon ~> a", "past operator prev"),
        ("test a U[1,2] («G<=2 b») ~> a", "past operator historically"),
        ("test «a W[1,2] b» ~> a", "past operator since"),
        ("test «P>0.5 [ a ]» ~> a", "belong in a check"),
        ("test a ~> «never»", "never occurs"),
        ("test a ~> «temp > 1000»", "never occurs"),
        ("test a ~> «temp / 0»", "has no values"),
        ("test a ~> («X b») + 1", "A number cannot look ahead"),
        ("test «temp» ~> a", "temp.*"),
        ("test a ~> «wind»", 'wind == "NW"'),
        ('test wind == «"nw"» ~> a', "Did you mean NW?"),
        ("test «wind» > 3 ~> a", "is text"),
        ('test «"PM2.5"» > 3 ~> a', "backticks"),
        ("test «meen(temp)» > 3 ~> a", "Did you mean mean?"),
        ("test temp > quantile(temp, «90») ~> a", "from 0 to 1"),
        ("let «temp» = a & b", "already a name"),
        ("let temp.low = a\nbin «temp»", "already in use"),
        ("bin «wind» into low, high", "no order"),
    ],
)
def test_errors_underline_the_fault(marked: str, words: str) -> None:
    assert words in message_for(marked, study_of)


def test_the_bike_rules_equal_pandas(shared_data: Path) -> None:
    path = shared_data / "bike" / "hour.csv"
    rules = parse_rules((Path(__file__).parents[2] / "rules" / "bike.pctl").read_text())
    dataset = load(path, layout_of(rules), ReadOptions(), lambda clock: margins(rules, clock))
    study, _ = label(rules, dataset)
    frame = pd.read_csv(path, parse_dates=["dteday"])
    expected = {
        "weekend": frame.dteday.dt.day_of_week >= 5,
        "summer": frame.season == frame.season[frame.mnth == 8].iloc[0],
        "temp.high": pd.qcut(frame.temp, 3).cat.codes == 2,
        "windspeed.low": pd.qcut(frame.windspeed, 3).cat.codes == 0,
        "high_total": frame.cnt > frame.cnt.mean() + 2 * frame.cnt.std(),
        "low_registered": frame.registered < frame.registered.mean() - frame.registered.std(),
        "low_casual": frame.casual < frame.casual.mean() - frame.casual.std(),
    }
    for name, flags in expected.items():
        steps = by_step(study.propositions[name].planes, study.axis)[0]
        assert steps.count(None) == 165
        assert [step for step in steps if step is not None] == flags.tolist()
    assert len({cause for query in study.queries for cause in query.causes}) == 20
