"""Average causal significance (Kleinberg and Mishra 2009).

With C(t) = once[r,s] c, and X(t) the same for each other prima facie cause x in its own window,
epsilon is the mean over x of P(e | C and X) - P(e | not C and X).
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pctl.causes.series import Values
from pctl.causes.stretches import Stretch
from pctl.data import bits
from pctl.data.axis import Indices
from pctl.logic.kernels import cross_counts
from pctl.logic.planes import Planes
from pctl.logic.study import Measure

_VALUES_AT_ONCE = 400_000
_LARGE = 1_000_000


def epsilon(cells: Values, is_other: NDArray[np.bool_], by_size: bool = False) -> Values:
    """For each cause, from the sum of `Cells.of` over all stretches and which X are not its own.

    `by_size` weighs each difference by its precision, and counts the one with no rival held
    fixed too. At a single lag, C and X may share only two or three steps.
    """
    (steps_with, sum_with), (steps_without, sum_without) = cells
    with np.errstate(divide="ignore", invalid="ignore"):
        differences = sum_with / steps_with - sum_without / steps_without
        weights = np.isfinite(differences).astype(np.float64)
        weights[:, :-1] *= is_other
        if by_size:
            weights /= 1 / steps_with + 1 / steps_without
        else:
            weights[:, -1] *= ~weights[:, :-1].any(axis=1)
        return np.where(weights > 0, differences * weights, 0).sum(axis=1) / weights.sum(axis=1)


class Cells:
    """The steps behind epsilon in one stretch. `rivals` are the true steps of each X."""

    def __init__(self, part: Stretch, effect: Planes | Measure, rivals: bits.Words) -> None:
        known, self._values = part.outcome(effect)
        self._axis, self._is_flag = part.axis, isinstance(effect, Planes)
        count = len(rivals) + 1
        self._given = np.empty(((1 + self._is_flag) * count, len(known)), np.uint64)
        # The last row holds no rival fixed, for a cause that has none left.
        self._given[count - 1] = known & part.counted
        np.bitwise_and(rivals, self._given[count - 1], out=self._given[: count - 1])
        if self._is_flag:
            np.bitwise_and(self._given[:count], self._values, out=self._given[count:])

    def of(self, true: bits.Words, false: bits.Words) -> Values:
        """[C or not C, steps or the effect's sum over them, row of C, X]"""
        return np.array([self._totals(true), self._totals(false)])

    def _totals(self, steps: bits.Words) -> tuple[Values, Values]:
        counts = cross_counts(steps, self._given).astype(np.float64)
        if len(self._axis.folds):
            held, weights = self._at_folds
            counts[:, held] += bits.at(steps, self._axis.folds) @ weights
        if self._is_flag:
            return counts[:, : len(self._given) // 2], counts[:, len(self._given) // 2 :]
        return counts, self._sums(steps, counts)

    @cached_property
    def _at_folds(self) -> tuple[Indices, Values]:
        """The rows of X that hold at any fold, and [fold, row] the steps that it adds to them."""
        axis = self._axis
        held = np.flatnonzero((self._given & axis.fold_words).any(axis=1))
        return held, (bits.at(self._given[held], axis.folds).astype(np.float64) * axis.folded).T

    def _sums(self, steps: bits.Words, counts: Values) -> Values:
        axis, sums = self._axis, np.zeros((len(steps), len(self._given)))
        # Large products are taken in single precision, a part at a time, about the mean.
        is_large = steps.size * len(self._given) > _LARGE
        kind, centre = (np.float32, self._values.mean()) if is_large else (np.float64, 0.0)
        values: NDArray = (self._values - centre).astype(kind)
        values[axis.folds] *= 1 + axis.folded
        stride = max(1, _VALUES_AT_ONCE // 64 // (len(steps) + len(self._given)))
        for word in range(0, steps.shape[1], stride):
            part = values[64 * word : 64 * (word + stride)]
            rows, given = (
                bits.unpack(w[:, word : word + stride], len(part)) for w in (steps, self._given)
            )
            sums += np.matmul(rows.astype(kind), (given * part).T)
        return sums + centre * counts
