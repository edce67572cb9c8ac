"""How often the effect follows the cause within the window, and how often it follows any step."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from pctl.causes.series import Values
from pctl.causes.windowed import Span, Windowed
from pctl.data import bits
from pctl.data.axis import Axis
from pctl.logic.planes import Planes
from pctl.logic.study import Measure


@dataclass(frozen=True)
class Frequencies:
    support: int
    probability: float
    baseline: float

    @property
    def is_raised(self) -> bool:
        return self.support > 0 and self.probability > self.baseline


def frequencies(
    windowed: Windowed, causes: Sequence[Planes], spans: Sequence[Span], effect: Planes | Measure
) -> list[Frequencies]:
    """For each cause, over the steps t at which all of [t + start, t + end] is known."""
    axis, found = windowed.axis, []
    is_known = effect.known if isinstance(effect, Planes) else bits.pack(np.isfinite(effect.values))
    is_known = is_known & axis.inside
    whole = cache(lambda span: windowed.known(is_known, span, back=False))
    for batch in windowed.batches(len(causes)):
        known = np.array([whole(span) for span in spans[batch]])
        caused = np.array([cause.value for cause in causes[batch]])
        support, steps = windowed.counts(caused, known), windowed.counts(known, known)
        if isinstance(effect, Planes):
            follows = windowed.eventually(effect, spans[batch])
            follows &= known
            sums = np.array([windowed.counts(caused, follows), windowed.counts(follows, follows)])
        else:
            sums = _summed_means(effect, np.array([caused & known, known]), spans[batch], axis)
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = sums / np.array([support, steps])
        found += map(Frequencies, support.tolist(), *shares.tolist())
    return found


def _summed_means(effect: Measure, steps: bits.Words, spans: Sequence[Span], axis: Axis) -> Values:
    """[kind, row]: over the steps of each row, the sum of the effect's mean in the row's span."""
    values = np.nan_to_num(np.asarray(effect.values, np.float64), posinf=0, neginf=0)
    running, sums = np.concatenate([[0], np.cumsum(values)]), np.zeros(steps.shape[:2])
    for span in set(spans):
        rows = [row for row, other in enumerate(spans) if other == span]
        means = _window_means(running, *span, axis)
        means[axis.folds] *= 1 + axis.folded
        sums[:, rows] = np.einsum("krt,t->kr", bits.unpack(steps[:, rows], axis.size), means)
    return sums


def _window_means(running: Values, start: int, end: int | None, axis: Axis) -> Values:
    if end is not None:
        means, count = np.zeros(axis.size), max(axis.size - end, 0)
        means[:count] = running[end + 1 :] - running[start : start + count]
        return means / (end - start + 1)
    positions = np.arange(axis.size)
    stops = axis.stops[axis.entity_at(positions)]
    sums = running[stops] - running.take(positions + start, mode="clip")
    return sums / np.maximum(stops - positions - start, 1)
