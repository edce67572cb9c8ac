"""Which arrows the graph has, and the geometry of its layout."""

from itertools import combinations, pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from pctl.data.clock import Clock
from pctl.report.arrows import arrows_of
from pctl.report.charts.layout import place
from tests.store.sample import relation

SIZES = st.tuples(st.integers(30, 140), st.integers(24, 50))


@st.composite
def graphs(draw):
    boxes = draw(st.lists(SIZES, min_size=2, max_size=14))
    node = st.integers(0, len(boxes) - 1)
    edges = st.tuples(node, node).filter(lambda edge: edge[0] != edge[1])
    return boxes, draw(st.lists(edges, unique=True, max_size=24))


@given(graphs(), st.booleans())
def test_nothing_overlaps_and_each_line_joins_its_own_boxes(graph, labelled):
    boxes, edges = graph
    labels = [(40, 10)] * len(edges) * labelled
    placed = place(boxes, edges, labels)
    centres = np.concatenate([placed.centres, placed.label_centres])
    halves = np.array(boxes + labels) / 2
    assert (centres - halves > -1e-6).all() and (centres + halves < np.add(placed.size, 1e-6)).all()
    for i, j in combinations(range(len(centres)), 2):
        assert (abs(centres[i] - centres[j]) >= halves[i] + halves[j]).any()

    def depth(points, box):
        return (halves[box] - abs(points - centres[box])).min(axis=-1)

    for (u, v), route in zip(edges, placed.routes, strict=True):
        assert abs(depth(route[0], u)) < 1e-6 and abs(depth(route[-1], v)) < 1e-6
        line = np.concatenate([np.linspace(a, b, 9) for a, b in pairwise(route)])
        assert all((depth(line, box) < 1e-6).all() for box in range(len(boxes)))


def test_a_cycle_runs_backwards_only_on_its_weakest_edge():
    placed = place([(50, 24)] * 3, [(1, 2), (2, 0), (0, 1)])
    assert placed.centres[:, placed.flow].argsort().tolist() == [1, 2, 0]


def test_bins_of_an_effect_join_its_box_and_say_what_more_of_it_does():
    bins = pd.DataFrame(
        [(f"x.{level}", "x", index, 3) for index, level in enumerate(["low", "medium", "high"])],
        columns=["name", "bin_measure", "bin_index", "bin_count"],
    )
    rows = [
        ("w", "x", "significant"),
        ("x.high", "up", "significant"),
        ("x.low", "up", "preventive"),
        ("x.low", "down", "significant"),
        ("x.low", "both", "significant"),
        ("x.high", "both", "significant"),
        ("x.high", "unsure", "tied"),
    ]
    findings = pd.DataFrame([vars(relation(cause=c, effect=e, verdict=v)) for c, e, v in rows])
    run = SimpleNamespace(effects=["x"], propositions=lambda: bins, clock=Clock.rows())
    assert [(a.cause, a.effect, a.kind) for a in arrows_of(findings, run)] == [
        ("w", "x", "raises"),
        ("x", "up", "raises"),
        ("x", "down", "lowers"),
        ("x", "both", "depends"),
        ("x", "unsure", "tied"),
    ]
