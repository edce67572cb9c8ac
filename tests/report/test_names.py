"""Hostile column names stay text. Each format is read back by a parser that is not ours."""

import html
import io
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pctl.causes.graph_formats import dot, mermaid
from pctl.report.render import fenced, markdown_text
from tests.report.made_up import HOSTILE, hostile_analysis

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture(scope="module")
def analysis():
    return hostile_analysis()


@pytest.mark.parametrize("selection", [{}, {"start": 0, "end": 600}])
def test_html(analysis, selection, tmp_path):
    page = Page(analysis.report(tmp_path / "r.html", **selection).read_text("utf-8"))
    assert set(HOSTILE) <= set(page.texts)
    assert page.tags.count("script") == 1
    assert "img" not in page.tags


def test_notebook(analysis):
    page = Page(analysis._repr_html_())
    assert set(HOSTILE) <= set(page.texts)
    assert not {"script", "img"} & set(page.tags)


@pytest.mark.parametrize("selection", [{}, {"start": 0, "end": 600}])
def test_markdown(analysis, selection, tmp_path):
    text = analysis.report(tmp_path / "r.md", **selection).read_text("utf-8")
    page = Page(MARKDOWN.render(text))
    assert set(HOSTILE) <= set(page.texts)
    assert not {"script", "img", "a", "s"} & set(page.tags)


@given(st.text(st.sampled_from("\\`*_[]()<>&;|~$#!-+=.:1a é\n"), min_size=1).filter(str.strip))
def test_any_text_survives_in_a_markdown_cell_item_and_block(text):
    written, flat = markdown_text(text), " ".join(text.split())
    for document, tags in (
        (f"| {written} |\n| --- |", ["table", "thead", "tr", "th"]),
        (f"- {written}", ["ul", "li"]),
    ):
        page = Page(MARKDOWN.render(document))
        assert (page.tags, "".join(page.texts).strip()) == (tags, flat)
    (block,) = MARKDOWN.parse(fenced(text))
    assert block.content == text.rstrip() + "\n"


@pytest.mark.filterwarnings("ignore:.setParseAction. deprecated")
def test_dot(analysis):
    pydot = pytest.importorskip("pydot")
    (graph,) = pydot.graph_from_dot_data(dot(analysis.graph()))
    labels = [node.get_label() for node in graph.get_nodes() if node.get_label()]
    assert {html.unescape(re.sub(r"\\(.)", r"\1", text[1:-1])) for text in labels} == set(HOSTILE)
    assert len(graph.get_edges()) == analysis.graph().number_of_edges()


def test_mermaid(analysis):
    """Mermaid reads `#60;` as a character, and nothing else between quotes may be markup."""
    text = mermaid(analysis.graph())
    labels = re.findall(r'^  n\d+\["((?:[\w .,-]|#\d+;)*)"\]$', text, re.MULTILINE)
    assert {re.sub(r"#(\d+);", lambda m: chr(int(m[1])), x) for x in labels} == set(HOSTILE)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_charts_do_not_read_names_as_mathematics(analysis):
    charts, name = analysis.charts, next(name for name in HOSTILE if "$" in name)
    at = analysis.explain(name)["time"].iloc[0]
    for figure in (charts.graph(), charts.effects(), charts.timeline(name, at)):
        file = io.StringIO()
        figure.savefig(file, format="svg")
        assert name in html.unescape(file.getvalue())
