"""The axis in stretches whose counts add up, short enough to be worked on in the cache.

On a stretch, many propositions are taken at once, each over its own window, as rows of bits.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from pctl.causes.series import Values
from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.data.bits import Words
from pctl.logic.kernels import paired_counts, spreads
from pctl.logic.observed import whole_window
from pctl.logic.planes import Planes
from pctl.logic.study import Measure
from pctl.logic.temporal import eventually, once, throughout

Span = tuple[int, int | None]

_WORDS = 4096


def stretches(axis: Axis, longest: int | None, lead: int = 0, words: int = 0) -> list["Stretch"]:
    """For windows of up to `longest` steps. One without an end needs the axis whole.

    With `lead`, the first has only that many words, for work that may need no more.
    """
    total = len(axis.inside)
    margin = total if longest is None else bits.word_count(longest)
    first = lead if 8 * margin < lead < total / 2 else 0
    count = max((total - first) // max(words or _WORDS, 8 * margin), 1)
    edges = sorted({0, *np.linspace(first, total, count + 1).astype(int).tolist()})
    cores = (slice(low, high) for low, high in pairwise(edges))
    return [Stretch(axis, core, margin) for core in cores if axis.inside[core].any()]


class Stretch:
    """Some words of the axis that are counted, and a margin on each side that windows see."""

    def __init__(self, axis: Axis, core: slice, margin: int) -> None:
        first = max(core.start - margin, 0)
        self.axis = _part(axis, 64 * first, 64 * (core.stop + margin))
        self._words = slice(first, first + len(self.axis.inside))
        self.counted = np.zeros_like(self.axis.inside)
        middle = slice(core.start - first, core.stop - first)
        self.counted[middle] = self.axis.inside[middle]
        self._known: dict[int, tuple[Words, Words]] = {}
        self._whole = lru_cache(256)(
            lambda span, back: self._whole_window(self.axis.inside, span, back)
        )

    def cut(self, words: Words) -> Words:
        return words[self._words]

    def cut_known(self, known: Words) -> Words:
        """The stretch's own `inside`, if a series has no gaps here."""
        if id(known) not in self._known:
            cut = self.cut(known)
            is_whole = np.array_equal(cut, self.axis.inside)
            self._known[id(known)] = known, self.axis.inside if is_whole else cut
        return self._known[id(known)][1]

    def outcome(self, effect: Planes | Measure) -> tuple[Words, Words | Values]:
        """Where an effect is known, and its bits, or its values with 0 for the unknown ones."""
        if isinstance(effect, Planes):
            return self.cut_known(effect.known), self.cut(effect.value)
        values = np.asarray(effect.values[64 * self._words.start :][: self.axis.size], np.float64)
        is_known = np.isfinite(values)
        known, inside = bits.pack(is_known) & self.axis.inside, self.axis.inside
        return inside if np.array_equal(known, inside) else known, np.where(is_known, values, 0)

    def known(self, known: Words, span: Span, back: bool) -> Words:
        """The counted steps whose whole window is known. Without gaps, that is worked out once."""
        if known is self.axis.inside:
            return self._whole(span, back)
        return self._whole_window(known, span, back)

    def once(self, planes: Sequence[Planes], spans: Sequence[Span]) -> tuple[Words, Words]:
        """The true and the false steps of `once[start, end] p`, for each p and its span."""
        values = np.array([self.cut(one.value) for one in planes], np.uint64)
        values = values.reshape(len(planes), len(self.counted))
        true = spreads(values, np.arange(len(planes)), *_bounds(spans))
        false = np.invert(true, out=values)
        for row, (one, span) in enumerate(zip(planes, spans, strict=True)):
            if span[1] is None:
                unbounded = once(one, *span, self.axis)
                true[row], false[row] = unbounded.value, unbounded.false
            else:
                false[row] &= self.known(self.cut_known(one.known), span, back=True)
        return true, false

    def eventually(self, planes: Planes, spans: Sequence[Span]) -> Words:
        """The true steps of `F[start, end] p` for each span. They can lie outside the traces."""
        starts, ends = _bounds(spans)
        true = spreads(self.cut(planes.value)[None], 0, -ends, -starts)
        for row, (start, end) in enumerate(spans):
            if end is None:
                true[row] = eventually(planes, start, None, self.axis).value
        return true

    def counts(self, a: Words, b: Words) -> Indices:
        """For each row, the grid steps at which both are set."""
        folds, counts = self.axis.folds, paired_counts(a, b)
        if len(folds):
            both = a & b & self.axis.fold_words
            rows = np.flatnonzero(both.any(axis=1))
            counts[rows] += np.einsum("ij,j->i", bits.at(both[rows], folds), self.axis.folded)
        return counts

    def _whole_window(self, known: Words, span: Span, back: bool) -> Words:
        start, end = span
        if end is None:
            return whole_window(known, span, self.axis, back=back) & self.counted
        return throughout(known, *((start, end) if back else (-end, -start))) & self.counted


def _part(axis: Axis, low: int, high: int) -> Axis:
    """The positions from `low` up to `high`, numbered from 0. It is for counts, not for times."""
    if low == 0 and high >= axis.size:
        return axis
    traces = slice(np.searchsorted(axis.stops, low, "right"), np.searchsorted(axis.starts, high))
    folds = slice(*np.searchsorted(axis.folds, [low, high]))
    return replace(
        axis,
        entities=axis.entities[traces],
        starts=axis.starts[traces].clip(low) - low,
        stops=axis.stops[traces].clip(max=high) - low,
        first_steps=axis.first_steps[traces],
        folds=axis.folds[folds] - low,
        folded=axis.folded[folds],
    )


def _bounds(spans: Sequence[Span]) -> Indices:
    bounds = [(start, start if end is None else end) for start, end in spans]
    return np.array(bounds, np.int64).reshape(-1, 2).T
