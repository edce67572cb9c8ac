"""A relation's lag profile, with its window and its fitted weight."""

import numpy as np
from matplotlib.figure import Figure

from pctl.data.clock import Clock
from pctl.report.charts import style
from pctl.report.profiles import Profile

_MOST_BARS = 48


@style.styled()
def lag_profile(profile: Profile, clock: Clock) -> Figure:
    figure = style.canvas(236, 122)
    axes = style.margins(figure, 34, 29, 8, 6)
    lags, last = profile.lags, len(profile.heights)
    axes.axvspan(profile.start - 0.5, profile.end + 0.5, color=style.WINDOW, lw=0, label="window")
    # One outline draws all bars: with few lags, it drops to zero between them.
    half = 0.36 if last <= _MOST_BARS else 0.5
    edges = (lags[:, None] + [-half, half]).ravel()
    heights = np.column_stack([np.nan_to_num(profile.heights), np.zeros(last)]).ravel()[:-1]
    axes.stairs(heights, edges, fill=True, color=style.BLUE, lw=0, label="effect at this delay")
    line = {"color": style.ORANGE, "lw": 1.5, "ls": "-" if profile.fitted else (0, (2.5, 1))}
    axes.stairs(profile.weights, np.arange(last + 1) + 0.5, baseline=None, label="weight", **line)

    unit = style.mark_delays(axes, clock, last)
    axes.set_yticks([0, 1], ["0", "peak"])
    floor = np.clip(heights.min(), -1, 0)
    axes.set(xlim=(0.4, last + 0.6), ylim=(floor - 0.03, 1.16), xlabel=f"delay ({unit})")
    axes.xaxis.set_label_coords(0.5, -0.2)
    return figure
