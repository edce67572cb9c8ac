"""Many propositions at once, each over its own window, as rows of bits."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.data.bits import Words
from pctl.logic.kernels import paired_counts, spreads
from pctl.logic.observed import whole_window
from pctl.logic.planes import Planes
from pctl.logic.temporal import eventually, once

Span = tuple[int, int | None]

_WORDS_AT_ONCE = 1 << 17


class Windowed:
    def __init__(self, axis: Axis) -> None:
        self.axis = axis
        self._whole = lru_cache(256)(
            lambda span, back: whole_window(axis.inside, span, axis, back=back)
        )

    def batches(self, count: int) -> list[slice]:
        """Rows few enough at a time to stay in the processor's cache."""
        size = max(4, _WORDS_AT_ONCE // len(self.axis.inside))
        return [slice(low, low + size) for low in range(0, count, size)]

    def known(self, known: Words, span: Span, back: bool) -> Words:
        """Where the whole window is known. For series without gaps, that is worked out once."""
        if known is self.axis.inside or np.array_equal(known, self.axis.inside):
            return self._whole(span, back)
        return whole_window(known, span, self.axis, back=back)

    def once(self, planes: Sequence[Planes], spans: Sequence[Span]) -> tuple[Words, Words]:
        """The true and the false steps of `once[start, end] p`, for each p and its span."""
        values = np.array([one.value for one in planes])
        true = spreads(values, np.arange(len(planes)), *_bounds(spans))
        true &= self.axis.inside
        false = np.invert(true, out=values)
        for row, (one, span) in enumerate(zip(planes, spans, strict=True)):
            if span[1] is None:
                unbounded = once(one, *span, self.axis)
                true[row], false[row] = unbounded.value, unbounded.false
            else:
                false[row] &= self.known(one.known, span, back=True)
        return true, false

    def eventually(self, planes: Planes, spans: Sequence[Span]) -> Words:
        """The true steps of `F[start, end] p` for each span. They can lie outside the traces."""
        starts, ends = _bounds(spans)
        true = spreads(planes.value[None], 0, -ends, -starts)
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


def _bounds(spans: Sequence[Span]) -> Indices:
    return np.array([(start, start if end is None else end) for start, end in spans]).T
