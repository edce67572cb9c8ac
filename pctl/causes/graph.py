"""Findings as a networkx graph."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import networkx as nx
import pandas as pd

from pctl.data.clock import Clock
from pctl.errors import PctlError

_FIELDS = (
    "window_start",
    "window_end",
    "verdict",
    "probability",
    "baseline",
    "epsilon",
    "direct_effect",
    "q_value",
)


def causal_graph(relations: pd.DataFrame, clock: Clock, kind: str, level: str) -> nx.DiGraph:
    """The summary or window graph of relations that are listed strongest first.

    Where several relations join the same two nodes, the edge carries the fields of the strongest,
    and `relations` counts them. A field that has no value is left out.
    """
    if kind not in ("summary", "window"):
        raise PctlError(f"A graph's kind is summary or window, not {kind}.")
    if level not in ("proposition", "variable"):
        raise PctlError(f"A graph's level is proposition or variable, not {level}.")
    graph = nx.DiGraph(kind=kind, level=level)
    for row in relations.to_dict("records"):
        fields = {name: row[name] for name in _FIELDS if _has_value(row[name])}
        fields["window"] = clock.describe(row["window_start"], row["window_end"])
        fields["proposition"] = row["cause"]
        for cause, effect in _pairs(row, level):
            if kind == "summary":
                _join(graph, cause, effect, fields)
                continue
            now = f"{effect}(t)"
            graph.add_node(now, variable=effect, lag=0)
            for lag, earlier in _lagged(cause, row["window_start"], row["window_end"]):
                graph.add_node(earlier, variable=cause, lag=lag)
                _join(graph, earlier, now, fields | {"lag": lag})
    return graph


def _has_value(value: Any) -> bool:
    return math.isfinite(value) if isinstance(value, float) else value is not None


def _pairs(row: dict[Any, Any], level: str) -> list[tuple[str, str]]:
    if level == "proposition":
        return [(row["cause"], row["effect"])]
    pairs = list(product(row["cause_variables"], row["effect_variables"]))
    # A variable that both sides merely mention is no cause of itself.
    return [(cause, effect) for cause, effect in pairs if cause != effect] or pairs


def _lagged(name: str, start: int, end: int | None) -> Iterator[tuple[int, str]]:
    if end is None:
        yield start, f"{name}(t-{start} or earlier)"
    else:
        yield from ((lag, f"{name}(t-{lag})") for lag in range(start, end + 1))


def _join(graph: nx.DiGraph, cause: str, effect: str, fields: dict[str, Any]) -> None:
    if graph.has_edge(cause, effect):
        graph.edges[cause, effect]["relations"] += 1
    else:
        graph.add_edge(cause, effect, **fields, relations=1)
