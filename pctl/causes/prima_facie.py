"""How often the effect follows the cause within the window, and how often it follows any step."""

from dataclasses import dataclass
from math import nan

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis
from pctl.logic.observed import whole_window
from pctl.logic.planes import Planes
from pctl.logic.study import Measure
from pctl.logic.temporal import eventually


@dataclass(frozen=True)
class Frequencies:
    support: int
    probability: float
    baseline: float

    @property
    def is_raised(self) -> bool:
        return self.support > 0 and self.probability > self.baseline


class Outlook:
    """An effect over the window [t + start, t + end], at each step t where all of it is known."""

    def __init__(self, effect: Planes | Measure, start: int, end: int | None, axis: Axis) -> None:
        self._axis = axis
        is_known = (
            effect.known if isinstance(effect, Planes) else bits.pack(np.isfinite(effect.values))
        )
        self._known = whole_window(is_known & axis.inside, (start, end), axis)
        if isinstance(effect, Planes):
            self._follows = eventually(effect, start, end, axis).value & self._known
            self._means = None
        else:
            self._means = _window_means(effect, start, end, axis)
        self._baseline = self._share(self._known)[1]

    def after(self, cause: Planes) -> Frequencies:
        return Frequencies(*self._share(cause.value & self._known), self._baseline)

    def _share(self, steps: bits.Words) -> tuple[int, float]:
        axis, count = self._axis, self._axis.count(steps)
        if not count:
            return 0, nan
        if self._means is None:
            return count, axis.count(steps & self._follows) / count
        folded = (axis.folded * bits.at(steps, axis.folds)) @ self._means[axis.folds]
        return count, float(self._means @ bits.unpack(steps, axis.size) + folded) / count


def _window_means(effect: Measure, start: int, end: int | None, axis: Axis) -> np.ndarray:
    values = np.nan_to_num(np.asarray(effect.values, np.float64), posinf=0, neginf=0)
    running = np.concatenate([[0], np.cumsum(values)])
    positions = np.arange(axis.size)
    stops = axis.stops[axis.entity_at(positions)] if end is None else positions + end + 1
    sums = running.take(stops, mode="clip") - running.take(positions + start, mode="clip")
    return sums / np.maximum(stops - positions - start, 1)  # type: ignore[no-any-return]
