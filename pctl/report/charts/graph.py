"""The causal graph."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path

from pctl.report.arrows import Arrow
from pctl.report.charts import style
from pctl.report.charts.layout import Points, place

_MOST_LABELLED = 20
"""With more arrows than this, their delays would be clutter."""
_LINES: dict[str, tuple[str, Any]] = {
    "raises": (style.BLUE, "solid"),
    "lowers": (style.VERMILION, (0, (3.5, 1.8))),
    "depends": (style.PURPLE, (0, (5, 1.5, 1, 1.5))),
    "tied": (style.GREY, (0, (1, 1.6))),
}
_LOOPS = {"raises": "raises", "lowers": "lowers", "depends": "affects", "tied": "may affect"}
_HEAD = 6.5
_MARGIN = 4.0


@style.styled()
def causal_graph(arrows: Sequence[Arrow]) -> Figure:
    """Draw arrows, given strongest first. Each artist's `gid` names the boxes it belongs to."""
    names = list(dict.fromkeys(name for arrow in arrows for name in (arrow.cause, arrow.effect)))
    number = {name: index for index, name in enumerate(names)}
    loops = {a.cause: f"\n↻ {_LOOPS[a.kind]} itself" for a in arrows if a.cause == a.effect}
    texts = [style.label(name) + loops.get(name, "") for name in names]
    boxes = [(max(w + 16, 30), h + 12) for w, h in map(style.extent, texts)]
    between = [arrow for arrow in arrows if arrow.cause != arrow.effect]
    edges = [(number[arrow.cause], number[arrow.effect]) for arrow in between]
    delays = [arrow.delay for arrow in between] if len(between) <= _MOST_LABELLED else []
    labels = [(w + 4, h) for w, h in (style.extent(d, style.SMALL_FONT_SIZE) for d in delays)]
    placed = place(boxes, edges, labels)

    width, height = placed.size
    figure = style.canvas(width + 2 * _MARGIN, height + 2 * _MARGIN)
    axes = style.margins(figure, 0, 0, 0, 0)
    axes.set(xlim=(-_MARGIN, width + _MARGIN), ylim=(height + _MARGIN, -_MARGIN))
    axes.set_axis_off()

    for index, (arrow, (u, v)) in enumerate(zip(between, edges, strict=True)):
        gid = f"link-{u}-{v}"
        _draw_arrow(axes, _curve(placed.routes[index], placed.flow), arrow, gid)
        if delays:
            behind = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
            centre = placed.label_centres[index]
            _write(axes, centre, arrow.delay, gid, bbox=behind, size=style.SMALL_FONT_SIZE)

    caused = {arrow.effect for arrow in arrows}
    for index, (name, (w, h)) in enumerate(zip(names, boxes, strict=True)):
        x, y = placed.centres[index]
        box = FancyBboxPatch((x - w / 2, y - h / 2), w, h, "round,pad=0,rounding_size=5")
        fill = style.WINDOW if name in caused else "white"
        box.set(facecolor=fill, edgecolor=style.GREY, linewidth=0.7, zorder=3, gid=f"box-{index}")
        axes.add_artist(box)
        _write(axes, (x, y), texts[index], f"box-{index}")
    return figure


def _write(axes: Any, centre: Any, text: str, gid: str, **looks: Any) -> None:
    axes.text(*centre, text, ha="center", va="center", zorder=4, gid=gid, **looks)


def _curve(route: Points, flow: int) -> Points:
    """The control points of cubic pieces that follow a route, and then the arrow's tip."""
    along = np.eye(2)[flow] * np.sign(route[-1, flow] - route[0, flow])
    tip = route[-1]
    route = route.copy()
    route[-2:] -= along * _HEAD
    points = [route[0]]
    for here, there in pairwise(route):
        half = along * abs(there[flow] - here[flow]) / 2
        points += [here + half, there - half, there]
    return np.array([*points, tip])


def _draw_arrow(axes: Any, points: Points, arrow: Arrow, gid: str) -> None:
    colour, dashes = _LINES[arrow.kind]
    line = Path(points[:-1], [Path.MOVETO] + [Path.CURVE4] * (len(points) - 2))
    weight = 0.7 + 1.2 * arrow.strength
    axes.add_artist(PathPatch(line, fill=False, color=colour, lw=weight, ls=dashes, gid=gid))
    base, tip = points[-2:]
    side = (tip - base)[::-1] * (0.48, -0.48)
    head = Path([base + side, tip, base - side, base + side], closed=True)
    axes.add_artist(PathPatch(head, color=colour, lw=0, gid=gid))
