"""A graph of findings as DOT, GraphML, Mermaid or JSON. Names stay text in each."""

import json
import re
from collections.abc import Callable
from typing import Any

import networkx as nx

from pctl.causes.findings import Verdict

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def dot(graph: nx.DiGraph) -> str:
    lines = ["digraph causes {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    lines += [f"  {_quoted(node)} [label={_dot_label(node)}];" for node in graph]
    styles = {Verdict.TIED: ", style=dashed", Verdict.PREVENTIVE: ", arrowhead=tee"}
    for cause, effect, edge in graph.edges(data=True):
        look = f"label={_dot_label(_caption(graph, cause, edge))}{styles.get(edge['verdict'], '')}"
        lines.append(f"  {_quoted(cause)} -> {_quoted(effect)} [{look}];")
    return "\n".join([*lines, "}"])


def mermaid(graph: nx.DiGraph) -> str:
    ids = {node: f"n{index}" for index, node in enumerate(graph)}
    lines = ["flowchart LR", *(f"  {ids[node]}[{_mermaid_label(node)}]" for node in graph)]
    arrows = {Verdict.TIED: "-.->", Verdict.PREVENTIVE: "--x"}
    for cause, effect, edge in graph.edges(data=True):
        arrow, caption = arrows.get(edge["verdict"], "-->"), _caption(graph, cause, edge)
        lines.append(f"  {ids[cause]} {arrow}|{_mermaid_label(caption)}| {ids[effect]}")
    return "\n".join(lines)


def graphml(graph: nx.DiGraph) -> str:
    legal = nx.relabel_nodes(graph, _spelt)
    for fields in [*legal.nodes.values(), *legal.edges.values()]:
        fields |= {key: _spelt(value) for key, value in fields.items() if isinstance(value, str)}
    return "\n".join(nx.generate_graphml(legal))


def edge_list(graph: nx.DiGraph) -> str:
    """One JSON array with an object for each edge."""
    edges = [{"cause": c, "effect": e, **fields} for c, e, fields in graph.edges(data=True)]
    return json.dumps(edges, indent=1, allow_nan=False)


WRITERS: dict[str, Callable[[nx.DiGraph], str]] = {
    "dot": dot,
    "graphml": graphml,
    "mermaid": mermaid,
    "json": edge_list,
}


def _caption(graph: nx.DiGraph, cause: str, edge: dict[str, Any]) -> str:
    # Between variables, "prevents" means nothing without the bin that does it.
    name = graph.nodes[cause].get("variable", cause)
    return edge["window"] + ("" if edge["proposition"] == name else f" ({edge['proposition']})")


def _spelt(text: str) -> str:
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], text)


def _quoted(text: str) -> str:
    return '"' + _spelt(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _dot_label(text: str) -> str:
    # Graphviz reads HTML entities even in plain labels.
    return _quoted(text.replace("&", "&amp;"))


def _mermaid_label(text: str) -> str:
    return '"' + re.sub(r"[^\w .,-]", lambda found: f"#{ord(found[0])};", _spelt(text)) + '"'
