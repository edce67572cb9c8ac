"""The look that all charts share. Lengths are in points."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from pctl.data.clock import Clock

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart. Meaning
# never rests on colour alone: line styles and markers carry it too, for print in grey.
BLUE, VERMILION, ORANGE, PURPLE = "#0072b2", "#d55e00", "#e69f00", "#cc79a7"
INK, GREY, FAINT, PALE, WINDOW = "#1b2430", "#5b6675", "#aab3bf", "#f1f4f8", "#d9ebf7"
VERDICT_COLOURS = {"significant": BLUE, "preventive": VERMILION, "tied": GREY}
FONT_SIZE = 9.5
SMALL_FONT_SIZE = 8.0

_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "font.family": "DejaVu Sans",
    "font.size": FONT_SIZE,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "axes.grid": False,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": GREY,
    "axes.labelsize": SMALL_FONT_SIZE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": GREY,
    "ytick.labelcolor": GREY,
    "xtick.labelsize": SMALL_FONT_SIZE,
    "ytick.labelsize": SMALL_FONT_SIZE,
    "legend.frameon": False,
    "legend.fontsize": SMALL_FONT_SIZE,
    "svg.fonttype": "none",
    "svg.hashsalt": "pctl",
}


@contextmanager
def styled() -> Iterator[None]:
    """The settings under which charts are drawn. Also a decorator: `@styled()`."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # SVG keeps text as text, so the reader's browser supplies the glyphs of other scripts.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support .* natively")
        yield


class Chart(Figure):
    """A figure that shows in a notebook, though pyplot has never heard of it."""

    @styled()
    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()


def canvas(width: float, height: float) -> Figure:
    """An empty figure. Charts set their own margins: a layout engine would draw them twice."""
    return Chart(figsize=(width / 72, height / 72), dpi=144)


def margins(figure: Figure, left: float, bottom: float, right: float, top: float) -> Any:
    """Axes that fill a figure up to the given margins."""
    width, height = figure.get_size_inches() * 72
    inner = (width - left - right) / width, (height - bottom - top) / height
    return figure.add_axes((left / width, bottom / height, *inner))


def mark_delays(axes: Any, clock: Clock, longest: int, sign: int = 1) -> str:
    """Mark an x axis that counts steps with round durations, and return their unit."""
    size, unit = clock.describe(1, None).split(" or more ")
    lags = MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]).tick_values(0, longest)
    lags = [lag for lag in lags if 0 <= lag <= longest]
    axes.set_xticks([sign * lag for lag in lags], [f"{lag * float(size):.10g}" for lag in lags])
    return unit


def label(name: str, width: int = 22, lines: int = 3) -> str:
    """A name on a few short lines. One that is longer still loses its middle, not its end."""
    visible = "".join(char if char.isprintable() else " " for char in name)
    wrapped = [""]
    for word in re.findall(rf"[^ _]{{1,{width - 1}}}[ _]?|[ _]", visible):
        if len(wrapped[-1] + word.rstrip()) > width:
            wrapped.append("")
        wrapped[-1] += word
    if len(wrapped) > lines:
        wrapped[lines - 1 :] = ["…" + visible[1 - width :]]
    return "\n".join(line.strip() for line in wrapped)


def extent(text: str, size: float = FONT_SIZE) -> tuple[float, float]:
    """The width and height that a text takes."""
    font = FontProperties(family="DejaVu Sans", size=size)
    lines = text.split("\n")
    widths = (text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)
    return max(widths), 1.25 * size * len(lines)
