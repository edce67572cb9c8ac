"""How often the effect follows the cause within the window, and how often it follows any step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pctl.causes.series import Values
from pctl.causes.stretches import Span, Stretch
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
    parts: Sequence[Stretch],
    causes: Sequence[Planes],
    spans: Sequence[Span],
    effect: Planes | Measure,
) -> list[Frequencies]:
    """For each cause, over the steps t at which all of [t + start, t + end] is known."""
    if not causes:
        return []
    steps, sums = np.sum([_totals(part, causes, spans, effect) for part in parts], axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return list(map(Frequencies, steps[0].astype(int).tolist(), *(sums / steps).tolist()))


def _totals(
    part: Stretch, causes: Sequence[Planes], spans: Sequence[Span], effect: Planes | Measure
) -> Values:
    """[steps or the effect's sum over them, after the cause or overall, cause]"""
    is_known, values = part.outcome(effect)
    whole = {span: part.known(is_known, span, back=False) for span in set(spans)}
    known = np.array([whole[span] for span in spans])
    caused = np.array([part.cut(cause.value) for cause in causes])
    steps = [part.counts(caused, known), part.counts(known, known)]
    if isinstance(effect, Measure):
        sums = _summed_means(values, np.array([caused & known, known]), spans, part.axis)
        return np.array([steps, sums])
    follows = part.eventually(effect, spans)
    follows &= known
    return np.array([steps, [part.counts(caused, follows), part.counts(follows, follows)]], float)


def _summed_means(values: NDArray, steps: bits.Words, spans: Sequence[Span], axis: Axis) -> Values:
    """[kind, row]: over the steps of each row, the sum of the values' mean in the row's span."""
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
