"""Formulas on a trace against rtamt, and reachability on a chain against Storm.

Each side starts with its input in memory, in its own form, and ends with a value for every step
or state.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import Comparison, report, scaled
from pctl.api.checking import check
from pctl.api.reading import read_data
from pctl.data.dataset import Dataset
from pctl.language.nodes import Node, Rules
from pctl.language.parser import parse_formula
from pctl.logic.evaluate import Evaluator
from pctl.logic.kripke.structure import Kripke
from tests.check import chains
from tests.check.monitor import monitor
from tests.check.storm import storm_check, storm_model

ON_TRACES = {
    "a => F[1,10] b": "(a>0) -> (eventually[1,10](b>0))",
    "a U[1,10] b": "(a>0) until[1,10] (b>0)",
}
ON_CHAINS = ('P=? [ F<=100 "goal" ]', 'P=? [ F "goal" ]')


def cases() -> Iterator[Comparison]:
    size = scaled(1_000_000, least=2000)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.random(size) < 0.7, "b": rng.random(size) < 0.1}).astype(int)
    dataset = read_data(Rules(), frame, {})
    for ours, theirs in ON_TRACES.items():
        work = partial(_evaluate, parse_formula(ours), dataset)
        name = f"`{ours}`, {size:,} steps"
        yield Comparison(name, work, monitor(theirs, frame), "rtamt", faster=1000)

    for shape in (chains.random_sparse, chains.banded, chains.acyclic):
        model = shape(size)
        built = storm_model(model)
        for formula in ON_CHAINS:
            name = f"`{formula}`, {shape.__name__.replace('_', ' ')}, {size:,} states"
            peer = partial(storm_check, built, formula)
            yield Comparison(name, partial(_check, formula, model), peer, "Storm", within=2)

    # These mix or leak so slowly that Storm would hold up the whole run.
    for shape in (chains.rarely_absorbed, chains.fair_walk, chains.grid):
        name = f"`{ON_CHAINS[1]}`, {shape.__name__.replace('_', ' ')}, {size:,} states"
        yield Comparison(name, partial(_check, ON_CHAINS[1], shape(size)), repeats=1)


def _evaluate(formula: Node, dataset: Dataset) -> object:
    return Evaluator(Rules(), dataset).planes(formula)


def _check(formula: str, model: Kripke) -> object:
    # Storm transposes the matrix for each formula, so ours must not be kept between runs.
    vars(model).pop("predecessors", None)
    return check(formula, model=model)


if __name__ == "__main__":
    report(cases())
