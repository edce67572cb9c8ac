"""Propositions and measures as regressors, with a stand-in value at each unknown step.

The stand-ins let one Gram matrix serve every effect, so that a gap in one column discards no
rows of the others. They only screen: `recheck` judges a finding on the steps that were observed.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.data.bits import Words
from pctl.logic.kernels import window_counts
from pctl.logic.planes import Planes
from pctl.logic.study import Measure, Proposition
from pctl.logic.temporal import since

Values = NDArray[np.float64]

SHAPES = ("value", "step", "bend")
"""Together, any line with kinks at the median and near the quartiles: enough for a threshold, a
saturation or a U."""
_LINEAR_RANGE = 4.0
_SAMPLE = 4096


@dataclass(frozen=True, eq=False)
class Flag:
    """A proposition as a series of zeros and ones."""

    name: str
    variables: tuple[str, ...]
    words: Words
    known: Words

    @classmethod
    def of(cls, proposition: Proposition, axis: Axis) -> "Flag":
        planes = proposition.planes
        return cls(proposition.name, proposition.variables, _filled(planes, axis), planes.known)

    @cached_property
    def _ones_before_word(self) -> Indices:
        ones = np.bitwise_count(self.words)
        return np.cumsum(ones, dtype=np.int64) - ones

    def take(self, where: Indices) -> Values:
        return bits.at(self.words, where).astype(np.float64)

    def total(self, rows: Indices, start: int, end: int) -> Values:
        """For each row t, the sum over the positions t - end to t - start."""
        if end - start < 48:
            return window_counts(self.words, rows - end, end - start + 1)
        return (self._ones_before(rows - start + 1) - self._ones_before(rows - end)).astype(float)

    def _ones_before(self, positions: Indices) -> Indices:
        positions = positions.clip(0, 64 * len(self.words))
        word = np.minimum(positions >> 6, len(self.words) - 1)
        below = ~(~np.uint64(0) << (positions - 64 * word).astype(np.uint64))
        return self._ones_before_word[word] + np.bitwise_count(self.words[word] & below)


@dataclass(frozen=True, eq=False)
class Level:
    """One shape of a measure: its standard score, with far tails drawn in, or a function of it.

    The score stays linear over the bulk of the data, because a transformed rival no longer
    screens off exactly what it causes. Past that it is logarithmic, so that no spike decides.
    """

    name: str
    variables: tuple[str, ...]
    raw: NDArray[np.floating]
    known: Words
    centre: float
    unit: float
    shape: str = "value"

    @classmethod
    def of(cls, measure: Measure, axis: Axis) -> "Level | None":
        """None if the measure never varies."""
        raw = measure.values
        is_known = np.isfinite(raw)
        known = bits.pack(is_known) & axis.inside
        observed = raw if is_known.all() else raw[is_known]
        if not len(observed) or observed.min() == observed.max():
            return None
        sample = np.sort(observed[evenly(len(observed), _SAMPLE)]).astype(np.float64)
        low, centre, high = sample[(np.array([0.05, 0.5, 0.95]) * len(sample)).astype(int)]
        unit = (high - low) / 3.29 or float(observed.std(dtype=np.float64))
        if (known != axis.inside).any() and _persists(observed[: 16 * _SAMPLE]):
            raw = raw[np.maximum.accumulate(np.where(is_known, np.arange(len(raw)), 0))]
        return cls(measure.name, measure.variables, raw, known, centre, unit)

    def shaped(self, shape: str) -> "Level":
        return replace(self, shape=shape)

    def take(self, where: slice | Indices) -> Values:
        return in_shape(self.scores(where), self.shape)

    def scores(self, where: slice | Indices) -> Values:
        scores = (self.raw[where].astype(np.float64) - self.centre) / self.unit
        unusual = np.flatnonzero(~(np.abs(scores) <= _LINEAR_RANGE))
        far = scores[unusual]
        drawn_in = np.sign(far) * (_LINEAR_RANGE + np.log1p(np.abs(far) - _LINEAR_RANGE))
        scores[unusual] = np.where(np.isfinite(far), drawn_in, 0.0)
        return scores

    def running_total(self) -> Values:
        """Entry t is the sum over the positions before t."""
        return np.concatenate([[0.0], np.cumsum(self.take(slice(None)))])


Series = Flag | Level


def go_together(one: Flag, other: Flag, lift: float) -> bool:
    """Whether `other` is common at the steps of `one`, and `lift` times as common as elsewhere."""
    share = bits.count(one.words & other.words) / max(bits.count(one.words), 1)
    return share > max(0.1, lift * bits.count(other.words) / bits.count(other.known))


def in_shape(scores: Values, shape: str) -> Values:
    if shape == "step":
        return scores.clip(-0.7, 0.7)
    return np.abs(scores) if shape == "bend" else scores


def evenly(size: int, most: int) -> Indices:
    """At most `most` of the indices below `size`, spread evenly but in step with no cycle."""
    if size <= most:
        return np.arange(size)
    slots = np.arange(most)
    edges = np.arange(most + 1) * size // most
    return edges[:-1] + ((slots * slots * 0.6180339887498949) % 1 * np.diff(edges)).astype(np.int64)


def _persists(values: NDArray[np.floating]) -> bool:
    """Whether the previous value is a better guess than the mean."""
    return bool(np.mean(np.diff(values) ** 2) < values.var())


def _filled(planes: Planes, axis: Axis) -> Words:
    if planes.known is axis.inside or np.array_equal(planes.known, axis.inside):
        return planes.value
    unknown = axis.inside & ~planes.known
    true, known = bits.count(planes.value), bits.count(planes.known)
    changes = bits.count(planes.false & bits.delay(planes.value, 1))
    neighbours = bits.count(planes.known & bits.delay(planes.known, 1))
    if 2 * changes * known <= neighbours * min(true, known - true):
        certain = axis.inside
        return since(Planes(unknown, certain), Planes(planes.value, certain), 0, None, axis).value
    return planes.value | unknown if 2 * true > known else planes.value
