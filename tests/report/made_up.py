"""A stored run with exactly the relations that a test chooses, whatever the search would find."""

import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import pctl
from pctl.api.analysis import Analysis
from pctl.causes.findings import Findings, Relation, Verdict
from pctl.data import bits
from pctl.data.axis import Axis
from pctl.data.clock import Clock
from pctl.explain.weights import fit_weights
from pctl.logic.planes import Planes
from pctl.logic.study import Proposition, Traces
from pctl.store import tables
from tests.store.sample import relation, sample_run


def analysis_of(relations: list[Relation], events=None, size: int = 3000) -> Analysis:
    """`events` gives the rows at which each name is true. The others are true at random."""
    rng = np.random.default_rng(0)
    axis = Axis(
        Clock.rows(), ("",), *(np.array(x, int) for x in ([0], [size], [0], [], [])), 20, False
    )
    propositions = {}
    for name in dict.fromkeys(name for each in relations for name in (each.cause, each.effect)):
        rows = (events or {}).get(name, rng.choice(size, size // 50, replace=False))
        planes = Planes(bits.from_positions(np.array(rows), size), axis.inside)
        propositions[name] = Proposition(name, name, (name,), planes)
    traces, lags = Traces(axis, propositions), np.arange(1, 17)
    profiles = {
        index: 0.2 * ((each.window_start <= lags) & (lags <= (each.window_end or 16)))
        + rng.normal(0, 0.005, len(lags))
        for index, each in enumerate(relations)
        if each.verdict in (Verdict.SIGNIFICANT, Verdict.TIED)
    }
    run = sample_run(relations)
    weights = fit_weights(traces, Findings(tuple(relations), profiles, (), 0, 0, (), ()))
    run.results["lag_weights"] = tables.from_frame("lag_weights", weights)
    summary = {"rows": size, "first": 0, "last": size - 1}
    return Analysis(replace(run, kept=traces, clock=axis.clock, summary=summary, pairs=9900))


HOSTILE = (
    "<script>alert(1)</script>",
    'say "hi" | it\'s',
    "<img src=x onerror=x>",
    r"$\bad{$ *a* _b_",
    "[x](y) &amp; {{ 7 }}",
    "- a\\|b\\",
    "1. 温度 ~~x~~",
)


def hostile_analysis() -> Analysis:
    """A real run, in which each hostile column sets off the next one a step later."""
    rng = np.random.default_rng(0)
    columns, previous = {}, np.zeros(4000, bool)
    for name in HOSTILE:
        previous = (np.roll(previous, 1) & (rng.random(4000) < 0.8)) | (rng.random(4000) < 0.02)
        columns[name] = previous.astype(int)
    return pctl.discover(pd.DataFrame(columns), max_lag=2)


def tangle(nodes: int, links: int) -> list[Relation]:
    """Significant relations between random pairs, so with cycles."""
    rng = np.random.default_rng(1)
    ring = [(u, (u + 1) % nodes) for u in range(nodes)]
    pairs = [(u, v) for u in range(nodes) for v in range(nodes) if (v - u) % nodes > 1]
    chosen = ring + [pairs[i] for i in rng.choice(len(pairs), links - nodes, replace=False)]
    return [relation(cause=f"sensor_{u}", effect=f"sensor_{v}") for u, v in chosen]


def words(path: Path) -> str:
    """What a reader sees of an HTML file, without its charts."""
    page = re.sub(r"<(style|script|svg)\b.*?</\1>", "", path.read_text("utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())
