"""What the report of a run says, and how scripts change it."""

import re
from math import nan
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import pctl
from pctl.errors import PctlError
from tests.report.made_up import analysis_of, tangle, words
from tests.store.sample import relation


def test_the_demo_report_tells_the_plant_as_it_was_built(demo, line, tmp_path):
    text = words(demo.report(tmp_path / "new" / "r.html"))
    findings, rest = text.split("How it fits together")
    for link in line.links.query("cause != 'load'").itertuples():
        assert f"{link.cause} raises {link.effect} {link.window_start} " in findings
    assert "lights_flicker raises" not in findings
    assert re.search(r"lights_flicker seems to raise fan_stall[^.]*\(.*?by power_dip", rest)
    assert "Rows 40,320" in rest and "let high_load = load > 85" in rest


@pytest.mark.parametrize("name", ["r.html", "r.md"])
def test_odd_relations_show_no_raw_missing_values(name, tmp_path):
    blank = dict.fromkeys(["epsilon", "direct_effect", "low", "high", "q_value"], nan)
    analysis = analysis_of(
        [
            relation(window_end=None),
            relation(cause="a & !b", verdict="tied", explained_by=("twin",), **blank),
            relation(effect="flow", numeric=True, baseline=-2.5, probability=4.0, direct_effect=6),
            relation(cause="overheat", verdict="preventive", probability=0.0, direct_effect=-0.02),
            relation(cause="never", verdict="undecided", support=0, probability=nan, **blank),
        ]
    )
    path = analysis.report(tmp_path / name)
    text = words(path) if name.endswith("html") else path.read_text("utf-8")
    assert not re.search(r"\b(nan|None|inf)\b", text, re.IGNORECASE)
    assert "3 or more steps" in text and "from -2.5 to 4 on average" in text


@pytest.mark.parametrize("name", ["r.html", "r.md"])
def test_no_findings_gives_advice_from_the_run(name, tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"a": rng.random(500) < 0.2, "rare": np.arange(500) % 97 == 3})
    analysis = pctl.discover(data, max_lag=2)
    text = analysis.report(tmp_path / name).read_text("utf-8")
    assert "No cause was found" in text and "rare (6)" in text and "--max-lag" in text
    assert "0 findings" in analysis._repr_html_()
    with pytest.raises(PctlError, match="no findings"):
        analysis.charts.graph()


def test_a_report_names_its_file_but_not_the_folder(line, tmp_path):
    line.data[["door_open", "overheat"]].to_csv(tmp_path / "bare.csv", header=False, index=False)
    text = words(pctl.discover(tmp_path / "bare.csv", max_lag=5).report(tmp_path / "r.html"))
    assert "in bare.csv" in text and "no header" in text and tmp_path.name not in text


def test_a_large_run_lists_every_row_and_says_what_it_does_not_draw(tmp_path):
    path = analysis_of(tangle(100, 1000)).report(tmp_path / "r.html")
    page = path.read_text("utf-8")
    assert path.stat().st_size < 2_000_000
    assert page.count("<tr data-kind") == page.count('<svg class="mini"') == 1000
    arrows = len(set(re.findall(r'data-part="(link[\d-]+)"', page)))
    assert f"strongest {arrows} of 1,000 findings are drawn" in page
    assert "12 of 1,000 findings" in page


def test_second_opinions_are_counted_and_disagreements_come_first(tmp_path):
    analysis = analysis_of([relation(cause=name) for name in "abc"])
    opinions = analysis.causes().assign(
        relation=[0, 1, 2], method="granger", outcome=["agrees", "untestable", "disagrees"]
    )
    analysis.stored.save_crosschecks(opinions.assign(statistic=1.0, detail=""))
    text = words(analysis.report(tmp_path / "r.html"))
    assert re.search(r"granger ?agrees on 1 of 2 c → overheat ✗ disagrees a → overheat ✓", text)
    assert "| granger | 1 | 1 | 1 |" in analysis.report(tmp_path / "r.md").read_text("utf-8")


def test_a_profile_chart_shows_the_stored_points_and_window():
    axes = analysis_of([relation()]).charts.lag_profile("door_open", "overheat").axes[0]
    window, bars, weight = axes.patches
    assert (window.get_x(), window.get_width()) == (2.5, 3)
    heights = bars.get_data().values[::2]
    assert (np.flatnonzero(heights > 0.5) + 1).tolist() == [3, 4, 5] and heights.max() == 1
    assert (np.flatnonzero(weight.get_data().values == 1) + 1).tolist() == [3, 4, 5]


def test_charts_are_figures_that_export(demo, tmp_path):
    for figure in (demo.charts.graph(), demo.charts.effects("overheat")):
        assert isinstance(figure, Figure) and figure._repr_png_().startswith(b"\x89PNG")
        figure.savefig(tmp_path / "c.png")
        figure.savefig(tmp_path / "c.svg")
        assert np.asarray(Image.open(tmp_path / "c.png")).std() > 10
        assert ElementTree.parse(tmp_path / "c.svg").getroot().tag.endswith("svg")
    with pytest.raises(PctlError, match="Did you mean door_open"):
        demo.charts.lag_profile("door", "overheat")


def test_a_template_can_extend_the_built_in_one(demo, tmp_path):
    template = tmp_path / "run.html"
    template.write_text('{% extends "pctl/run.html" %}{% block table %}Ours{% endblock %}')
    text = words(demo.report(tmp_path / "r.html", template=template))
    assert "Ours" in text and "Findings" in text and "All relations" not in text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n{{ findngs }}", "line 2: 'findngs' is undefined"),
        ("\n\n{% for %}", "line 3: Expected an expression"),
        ("{% include 'logo.html' %}", "no template logo.html"),
    ],
)
def test_a_faulty_template_gets_one_message_and_spoils_no_file(
    demo, cli, tmp_path, source, message
):
    (tmp_path / "own.html").write_text(source)
    (tmp_path / "report.html").write_text("yesterday's")
    result = cli("report", "-o", "report.html", "--db", demo.stored.path, "--template", "own.html")
    assert result.exit_code == 2 and message in result.stderr
    assert (tmp_path / "report.html").read_text() == "yesterday's"


def test_the_command_writes_reports_but_not_over_its_inputs(demo, cli, tmp_path):
    db = demo.stored.path
    assert "report.html" in cli("report", "--db", db).stderr
    assert (tmp_path / "report.html").read_bytes() == demo.report(tmp_path / "b.html").read_bytes()
    assert "HTML or Markdown" in cli("report", "--db", db, "-o", db).stderr
    assert "is the template" in cli("report", "--db", db, "--template", "report.html").stderr
    assert "no template" in cli("report", "--db", db, "--template", "absent.html").stderr


def test_the_default_name_replaces_an_earlier_report_but_no_other_page(demo, cli, tmp_path):
    assert [cli("report", "--db", demo.stored.path).exit_code for _ in range(2)] == [0, 0]
    (tmp_path / "report.html").write_text("<h1>Sales</h1>")
    assert "left as it is" in cli("report", "--db", demo.stored.path).stderr
    assert (tmp_path / "report.html").read_text() == "<h1>Sales</h1>"
