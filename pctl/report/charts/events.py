"""The timeline before one event, and many events over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pctl.data.clock import Clock
from pctl.explain.rows import Kind
from pctl.report.charts import style
from pctl.report.timeline import Stretch, Timeline

_WIDTH, _LANE = 335.0, 22.0
_OVERVIEW_WIDTH = 750.0
_MARKS = {
    Kind.KNOWN: ("o", style.BLUE, -0.14),
    Kind.NOVEL: ("D", style.ORANGE, 0.0),
    Kind.UNEXPLAINED: ("x", style.GREY, 0.14),
}


@style.styled()
def event_timeline(timeline: Timeline, clock: Clock) -> Figure:
    figure, axes = _lanes([lane.name for lane in timeline.lanes], _WIDTH)
    last = len(timeline.lanes) - 1
    # A single step stays visible however long the span is.
    spare = max(0.32, timeline.span / 160)

    def draw(stretches: list[Stretch], lane: int, pad: float, half: float, **looks: Any) -> None:
        if stretches:
            bars = [(first - pad, end - first + 2 * pad) for first, end in stretches]
            axes.broken_barh(bars, (lane - half, 2 * half), lw=0, **looks)

    for index, lane in enumerate(timeline.lanes):
        draw(lane.windows, index, max(0.5, spare), 0.44, facecolor=style.WINDOW)
        draw(lane.unknown, index, 0.5, 0.2, facecolor="white", edgecolor=style.FAINT, hatch="////")
        draw(lane.true, index, spare, 0.2, facecolor=style.FAINT)
    for cause, effect in timeline.links:
        draw([(cause[0], cause[0])], cause[1], spare, 0.2, facecolor=style.BLUE)
        bend = "arc3,rad=-0.5" if cause[1] == effect[1] else "arc3"
        arrow = {"arrowstyle": "-|>", "color": style.INK, "lw": 1, "shrinkA": 5, "shrinkB": 6}
        axes.annotate("", effect, cause, arrowprops=arrow | {"connectionstyle": bend})
    draw([(0, 0)], last, spare, 0.26, facecolor=style.VERMILION)
    axes.get_yticklabels()[last].set_weight("bold")

    unit = style.mark_delays(axes, clock, timeline.span, sign=-1)
    axes.set(xlim=(-timeline.span - 0.5, 0.3 + spare), xlabel=f"time before the event ({unit})")
    return figure


@style.styled()
def events_over_time(firsts: pd.DataFrame, clock: Clock) -> Figure:
    """`firsts` has the first explanation of each event."""
    effects = firsts["effect"].value_counts().index.tolist()
    figure, axes = _lanes(effects, _OVERVIEW_WIDTH)
    # Marks closer than two points would be drawn over one another.
    grain = max(1, int(np.ptp(firsts["step"].to_numpy()) / _OVERVIEW_WIDTH * 2))
    apart = firsts.assign(cell=firsts["step"] // grain).drop_duplicates(["effect", "kind", "cell"])
    for kind, (marker, colour, shift) in _MARKS.items():
        rows = apart[apart["kind"] == kind]
        times = clock.times(rows["step"].to_numpy())
        if clock.kind == "datetime":
            times = times.tz_localize(None).to_numpy()
        lanes = pd.Index(effects).get_indexer(rows["effect"]) + shift
        axes.plot(times, lanes, marker, color=colour, ms=3.6, mew=0.9, label=kind.value)
    if clock.kind == "datetime":
        locator = dates.AutoDateLocator()
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, show_offset=False))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
        axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.margins(x=0.02)
    return figure


def _lanes(names: Sequence[str], width: float) -> tuple[Figure, Any]:
    texts = [style.label(name, 20, 2) for name in names]
    size = style.SMALL_FONT_SIZE + 0.5
    # The allowance is for the one name in bold.
    left = 8 + 1.15 * max(style.extent(text, size)[0] for text in texts)
    figure = style.canvas(width, _LANE * len(names) + 36)
    axes = style.margins(figure, left, 32, 12, 4)
    axes.set_yticks(range(len(names)), texts, color=style.INK, size=size)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color=style.PALE, lw=1)
    axes.set(axisbelow=True, ylim=(len(names) - 0.5, -0.5))
    axes.spines["left"].set_visible(False)
    return figure, axes
