"""Direct effects with their intervals, as a forest plot."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pctl.report.charts import style

_MARKERS = {"significant": "o", "preventive": "v", "tied": "D"}
_ROW, _AXIS, _PLOT_WIDTH = 19.0, 42.0, 300.0


@style.styled()
def effect_sizes(findings: pd.DataFrame) -> Figure:
    """One panel for all chances, and one for each numeric effect, since each has its own unit."""
    causes = findings["cause"].map(lambda name: style.label(name, 34, 1))
    effects = findings["effect"].map(lambda name: style.label(name, 26, 1))
    units = ("change in " + effects).where(findings["numeric"].astype(bool), "")
    panels = findings.assign(label=causes + " → " + effects).groupby(units, sort=False)
    left = 12 + max(style.extent(text)[0] for _, rows in panels for text in rows["label"])
    width, height = left + _PLOT_WIDTH, len(findings) * _ROW + len(panels) * _AXIS
    figure = style.canvas(width, height)

    top = 6.0
    for unit, rows in panels:
        bottom = height - top - len(rows) * _ROW
        axes = style.margins(figure, left, bottom, 18, top)
        top += len(rows) * _ROW + _AXIS
        values = rows[["direct_effect", "low", "high"]].to_numpy(float) * (1 if unit else 100)
        axes.axvline(0, color=style.GREY, lw=0.8)
        for verdict, marker in _MARKERS.items():
            at = np.flatnonzero(rows["verdict"] == verdict)
            colour = style.VERDICT_COLOURS[verdict]
            axes.hlines(at, values[at, 1], values[at, 2], color=colour, lw=1.6)
            axes.plot(values[at, 0], at, marker, color=colour, ms=5, label=verdict)
        axes.set_yticks(range(len(rows)), rows["label"], color=style.INK, size=style.FONT_SIZE)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlabel(f"{unit or 'percentage points a step'}, with 95% interval")
    return figure
