"""The room that `margins` asks of the loader is enough: formulas on loaded data are exact."""

from random import Random

import pandas as pd
import pytest

from pctl.data.dataset import Dataset, ReadOptions
from pctl.data.load import load
from pctl.language import nodes as n
from pctl.language.parser import parse_rules
from pctl.language.printer import show
from pctl.logic.label import label, layout_of, margins
from tests.language.trees import Trees
from tests.logic import slow
from tests.logic.datasets import by_step

LAG = 2


class EventTrees(Trees):
    def atom(self) -> n.Node:
        return n.Name(self.random.choice(self.flags))


def busy_times(random: Random) -> list[int]:
    """Bursts with long silences between them."""
    bursts = [random.randrange(1500) for _ in range(3)]
    return sorted({start + random.randrange(15) for start in bursts for _ in range(12)})


def assert_exact(frame: pd.DataFrame, layout: str, traces: dict, random: Random) -> Dataset:
    formulas = [EventTrees(random).formula(3) for _ in range(6)]
    lets = "".join(f"let p{i} = {show(formula)}\n" for i, formula in enumerate(formulas))
    rules = parse_rules(f"time t\nstep 1\nentity id\n{layout}\n{lets}find a ~>[1,{LAG}] b")
    dataset = load(frame, layout_of(rules), ReadOptions(), lambda clock: margins(rules, clock))
    study, _ = label(rules, dataset)
    for i, formula in enumerate(formulas):
        expected = [slow.evaluate(formula, traces[name]) for name in study.axis.entities]
        assert by_step(study.propositions[f"p{i}"].planes, study.axis) == expected, show(formula)
    return dataset


@pytest.mark.parametrize("seed", range(4))
def test_an_event_log_with_silences(seed: int) -> None:
    random, rows, traces = Random(seed), [], {}
    for name in ("p", "q"):
        events = {t: random.choice("abc") for t in busy_times(random)}
        rows += [(name, t, kind) for t, kind in events.items()]
        steps = range(min(events), max(events) + LAG + 1)
        traces[name] = {kind: [events.get(t) == kind for t in steps] for kind in "abc"}
    frame = pd.DataFrame(random.sample(rows, len(rows)), columns=["id", "t", "kind"])
    assert len(assert_exact(frame, "event kind", traces, random).axis.folds)


@pytest.mark.parametrize("seed", range(4))
def test_a_panel_with_absent_rows_and_empty_cells(seed: int) -> None:
    random, rows, traces = Random(seed), [], {}
    for name in ("p", "q"):
        cells = {
            t: {column: random.choice([True, False] * 4 + [None]) for column in "abc"}
            for t in busy_times(random)
        }
        rows += [{"id": name, "t": t} | row for t, row in cells.items()]
        steps = range(min(cells), max(cells) + 1)
        traces[name] = {column: [cells.get(t, {}).get(column) for t in steps] for column in "abc"}
    frame = pd.DataFrame(rows).astype(dict.fromkeys("abc", float))
    assert_exact(frame, "", traces, random)
