import html
import json
import re

import networkx as nx
import pydot
import pytest

from pctl.api.analysis import Analysis
from pctl.causes import graph_formats
from pctl.errors import PctlError
from tests.store.sample import relation, sample_run

HOSTILE = ['a"] -> x; "', "back\\", "<img src=x onerror=alert(1)>", "a|b --> c; %%", "&lt; `é`"]


@pytest.fixture
def analysis():
    relations = [
        relation(cause="t.high", cause_variables=("t",)),
        relation(cause="t.low", cause_variables=("t",), verdict="preventive", window_end=3),
        relation(cause="a & b", cause_variables=("a", "b"), verdict="tied", window_end=None),
        relation(cause="lights", cause_variables=("lights",), verdict="spurious"),
    ]
    return Analysis(sample_run(relations))


@pytest.fixture
def hostile():
    return Analysis(sample_run([relation(cause=name) for name in HOSTILE])).graph()


def test_the_summary_graph_has_an_edge_for_each_finding(analysis):
    graph = analysis.graph()
    assert set(graph.edges) == {(c, "overheat") for c in ("t.high", "t.low", "a & b")}
    assert graph.edges["t.high", "overheat"]["window"] == "3 to 5 min"


def test_at_variable_level_the_strongest_relation_speaks_for_an_edge(analysis):
    graph = analysis.graph(level="variable")
    assert set(graph.predecessors("overheat")) == {"t", "a", "b"}
    edge = graph.edges["t", "overheat"]
    assert (edge["proposition"], edge["verdict"], edge["relations"]) == ("t.high", "significant", 2)


def test_the_window_graph_has_a_node_for_each_lag(analysis):
    graph = analysis.graph("window", "variable")
    earlier = {"t(t-3)", "t(t-4)", "t(t-5)", "a(t-3 or earlier)", "b(t-3 or earlier)"}
    assert set(graph.predecessors("overheat(t)")) == earlier
    assert graph.nodes["t(t-4)"] == {"variable": "t", "lag": 4}


def test_an_unknown_kind_or_level_is_refused(analysis):
    with pytest.raises(PctlError, match="summary or window"):
        analysis.graph("variable")
    with pytest.raises(PctlError, match="proposition or variable"):
        analysis.graph(level="column")


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pydot")
def test_names_stay_text_in_dot(hostile):
    (parsed,) = pydot.graph_from_dot_data(graph_formats.dot(hostile))
    labels = [node.get_label() for node in parsed.get_nodes() if node.get_label()]
    assert {html.unescape(json.loads(label)) for label in labels} == {*HOSTILE, "overheat"}
    assert len(parsed.get_edges()) == len(HOSTILE)


def test_names_stay_text_in_mermaid(hostile):
    labels = re.findall(r'^  n\d+\["([\w .,#;-]*)"\]$', graph_formats.mermaid(hostile), re.M)
    decoded = {html.unescape(label.replace("#", "&#")) for label in labels}
    assert decoded == {*HOSTILE, "overheat"}


def test_names_stay_text_in_graphml_and_json(hostile):
    assert set(nx.parse_graphml(graph_formats.graphml(hostile)).edges) == set(hostile.edges)
    assert [edge["cause"] for edge in json.loads(graph_formats.edge_list(hostile))] == HOSTILE


def test_graphml_is_well_formed_with_control_characters_and_an_open_window():
    graph = Analysis(sample_run([relation(cause="a\x01\nb", window_end=None)])).graph("window")
    assert nx.parse_graphml(graph_formats.graphml(graph)).number_of_edges() == 1
