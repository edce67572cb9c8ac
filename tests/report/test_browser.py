"""The reports as a reader meets them: in Chromium, from a file, without a network."""

import shutil

import pytest

from pctl.simulate.plant import EXAMPLE_TIME
from tests.report.chromium import chromium
from tests.report.made_up import HOSTILE, analysis_of, hostile_analysis, tangle

BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("install chromium to test the reports in a browser")
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, tmp_path):
    """Open an analysis's report. The test fails on any error, dialog or other request."""
    page = browser.new_page(viewport={"width": 1200, "height": 800}, offline=True)
    path, trouble = tmp_path / "report.html", []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda asked: asked.url == path.as_uri() or trouble.append(asked.url))

    def visit(analysis, **selection):
        page.goto(analysis.report(path, **selection).as_uri())
        return page

    yield visit
    page.close()
    assert trouble == []


def column(page, number):
    return page.locator(f"#table tbody td:nth-child({number})").all_text_contents()


def assert_legible(page):
    """Every chart is drawn, and none of its texts is cut off, tiny or over another."""
    charts = page.locator("svg.chart").all()
    assert charts
    for chart in charts:
        (frame,) = chart.evaluate(f"node => ({BOXES})([node])")
        texts = chart.locator("text").evaluate_all(BOXES)
        assert texts and chart.locator("path").count() > 3
        for index, a in enumerate(texts):
            assert a["height"] >= 7.5
            assert frame["left"] - 1 <= a["left"] and a["right"] <= frame["right"] + 1
            assert frame["top"] - 1 <= a["top"] and a["bottom"] <= frame["bottom"] + 1
            for b in texts[:index]:
                across = min(a["right"], b["right"]) - max(a["left"], b["left"])
                down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
                assert min(across, down) < 3


@pytest.mark.parametrize(
    "selection",
    [{}, {"effect": "overheat", "at": EXAMPLE_TIME}, {"start": "2024-03-05", "end": "2024-03-06"}],
)
def test_charts_are_legible_on_a_desktop_and_a_phone(visit, demo, selection):
    page = visit(demo, **selection)
    for width in (1200, 375):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert_legible(page)


def test_the_table_filters_and_sorts(visit, demo):
    page, relations = visit(demo), demo.causes(all=True)
    page.get_by_role("button", name="Seen").click()
    page.get_by_role("button", name="Seen").click()
    seen = [int(text.replace(",", "")) for text in column(page, 5)]
    assert seen == sorted(relations["support"], reverse=True)[:25]

    page.get_by_label("Kind").select_option("significant")
    page.get_by_label("Filter relations").fill("POWER_dip")
    assert sorted(column(page, 2)) == ["fan_stall", "lights_flicker"]
    page.get_by_label("Filter relations").fill("no such name")
    assert column(page, 1) == []
    assert "0 of 0" in page.locator("output").inner_text()


def test_the_events_of_a_range_can_be_filtered(visit, demo, line):
    page = visit(demo, start="2024-03-05 00:00", end="2024-03-05 23:59")
    day = line.data[line.data["time"].dt.day == 5]
    page.get_by_label("Filter events").fill("2024-03-05 14:07")
    assert ("overheat", "door_open") in zip(column(page, 2), column(page, 3), strict=True)
    page.get_by_label("Filter events").fill("")
    page.get_by_role("button", name="Show all").click()
    assert column(page, 2).count("overheat") == day["overheat"].sum()


def test_a_graph_of_fifty_nodes_with_cycles_is_legible_and_picks_out_neighbours(visit):
    relations = tangle(50, 75)
    page = visit(analysis_of(relations))
    assert page.locator(".graph text").count() == 50
    assert_legible(page)
    page.locator(".graph").get_by_text("sensor_7", exact=True).hover()
    pairs = [{each.cause, each.effect} for each in relations]
    neighbours = set().union(*(pair for pair in pairs if "sensor_7" in pair))
    assert set(page.locator(".graph .picked text").all_text_contents()) == neighbours


def test_hostile_names_are_shown_and_never_run(visit):
    analysis = hostile_analysis()
    for selection in ({}, {"start": 0, "end": 600}):
        page = visit(analysis, **selection)
        assert page.locator("script").count() == 1
        assert page.locator("img").count() == 0
        assert_legible(page)
        page.get_by_label("Filter").fill("<script>")
        assert HOSTILE[0] in column(page, 1) + column(page, 2)


def test_print_leaves_out_the_controls_and_cuts_nothing_off(visit, demo):
    page = visit(demo)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins
    assert not page.get_by_label("Filter relations").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 688
