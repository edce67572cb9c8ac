"""Windows in steps of a clock, and how far a formula looks through them."""

import math
from collections.abc import Callable

from pctl.data.clock import Clock
from pctl.errors import PctlError
from pctl.language import nodes as n
from pctl.language.definitions import Definitions
from pctl.language.durations import check_length, check_order
from pctl.language.printer import show

_CALENDAR_GRIDS = {"mo": ("month", "months"), "bd": ("weekday", "business days")}


def in_steps(window: n.Window, clock: Clock) -> tuple[int, int | None]:
    """The two ends of a window. Where there is no time, pass `Clock.rows()`."""
    start = _steps(window.start, clock)
    if window.end is None:
        return start, None
    end = _steps(window.end, clock)
    check_order(start, end, window.span)
    return start, end


def reach_of(definitions: Definitions, clock: Clock) -> Callable[[n.Node], float]:
    """A function for how far a formula looks either way. An open window counts up to its start."""

    def cost(node: n.Node) -> int:
        if isinstance(node, n.Windowed | n.Spanning | n.LeadsTo):
            start, end = in_steps(node.window, clock)
            return start if end is None else end
        is_diff = isinstance(node, n.Call) and node.function == "diff"
        return int(is_diff or isinstance(node, n.Stepwise))

    return definitions.depth_by(cost)


def lookahead_of(definitions: Definitions, clock: Clock) -> Callable[[n.Node], float]:
    """A function for how many steps a formula looks ahead, which may be infinitely many."""

    def cost(node: n.Node) -> float:
        if isinstance(node, n.Eventually | n.Always | n.Until | n.Unless | n.LeadsTo):
            end = in_steps(node.window, clock)[1]
            return math.inf if end is None else end
        return math.inf if isinstance(node, n.Probability) else isinstance(node, n.Next)

    return definitions.depth_by(cost)


def _steps(length: n.Duration, clock: Clock) -> int:
    steps = _exact_steps(length, clock) if length.unit and length.amount else length.amount
    check_length(steps, length.span)
    if steps % 1 or (length.amount and not steps):
        raise PctlError(
            f"{show(length)} is not a whole number of steps: a step is {clock.describe(1, 1)}.",
            length.span,
            f"Write {max(1, round(steps))} to count in steps, or set a step that divides it.",
        )
    return int(steps)


def _exact_steps(length: n.Duration, clock: Clock) -> float:
    if length.seconds is None:
        grid, words = _CALENDAR_GRIDS[str(length.unit)]
        if clock.unit != grid:
            hint = f"Give it in days or in steps, or set step 1{length.unit}."
            raise PctlError(f"A window in {words} needs a step in {words}.", length.span, hint)
        return length.amount / clock.step
    if clock.unit == "weekday" and length.unit == "w":
        return 5 * length.amount / clock.step
    try:
        check_length(length.seconds / (clock.seconds or math.inf), length.span)
        return clock.steps_in(length.seconds)
    except PctlError as error:
        raise PctlError(error.message, length.span, error.hint) from None
