"""Average causal significance (Kleinberg and Mishra 2009).

With C(t) = once[r,s] c, and X(t) the same for each other prima facie cause x in its own window,
epsilon is the mean over x of P(e | C and X) - P(e | not C and X).
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pctl.causes.series import Values
from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.logic.kernels import cross_counts
from pctl.logic.planes import Planes
from pctl.logic.study import Measure

_VALUES_AT_ONCE = 2_000_000


class Significance:
    """Epsilon for the causes of one effect. `rivals` are the true steps of each X, and `names` each x."""

    def __init__(
        self, effect: Planes | Measure, names: Sequence[str], rivals: bits.Words, axis: Axis
    ) -> None:
        self._axis, self._effect, self._names = axis, effect, np.array(names, object)
        is_flag, count = isinstance(effect, Planes), len(names) + 1
        self._given = np.empty(((1 + is_flag) * count, len(axis.inside)), np.uint64)
        known = (
            effect.known if isinstance(effect, Planes) else bits.pack(np.isfinite(effect.values))
        )
        np.bitwise_and(rivals, known, out=self._given[: count - 1])
        # The last row holds no rival fixed, for a cause that has none left.
        self._given[count - 1] = axis.inside & known
        if isinstance(effect, Planes):
            np.bitwise_and(self._given[:count], effect.value, out=self._given[count:])

    def of(
        self, names: Sequence[str], true: bits.Words, false: bits.Words, by_size: bool = False
    ) -> Values:
        """Epsilon for each row of the planes of C. `names` says which cause each row is.

        Rows shorter than the axis are counted as far as they go, unless it has folds.

        `by_size` weighs each difference by its precision, and counts the one with no rival held
        fixed too. At a single lag, C and X may share only two or three steps.
        """
        counts, sums = np.concatenate([self._totals(true), self._totals(false)], axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            with_cause, without = np.split(np.where(counts > 0, sums / counts, np.nan), 2)
            weights = 1 / np.add(*np.split(1 / counts, 2)) if by_size else np.ones_like(without)
            differences = with_cause - without
            weights *= np.isfinite(differences)
            weights[:, :-1] *= np.array(names, object)[:, None] != self._names
            if not by_size:
                weights[:, -1] *= ~weights[:, :-1].any(axis=1)
            return (np.nan_to_num(differences) * weights).sum(axis=1) / weights.sum(axis=1)  # type: ignore[no-any-return]

    def _totals(self, steps: bits.Words) -> tuple[Values, Values]:
        """[row, rival]: the steps of the row at which X holds, and the effect's sum over them."""
        axis, counts = (
            self._axis,
            cross_counts(steps, self._given[:, : steps.shape[1]]).astype(np.float64),
        )
        if len(axis.folds):
            held, weights = self._at_folds
            counts[:, held] += bits.at(steps, axis.folds) @ weights
        if isinstance(self._effect, Planes):
            return counts[:, : len(self._names) + 1], counts[:, len(self._names) + 1 :]
        return counts, self._sums(steps, self._effect)

    @cached_property
    def _at_folds(self) -> tuple[Indices, Values]:
        """The rows of X that hold at any fold, and [fold, row] the steps that it adds to them."""
        axis = self._axis
        held = np.flatnonzero((self._given & axis.fold_words).any(axis=1))
        return held, (bits.at(self._given[held], axis.folds) * axis.folded.astype(np.float64)).T

    def _sums(self, steps: bits.Words, effect: Measure) -> Values:
        axis, sums = self._axis, np.zeros((len(steps), len(self._given)))
        values = np.nan_to_num(np.asarray(effect.values, np.float64), posinf=0, neginf=0)
        values[axis.folds] *= 1 + axis.folded
        stride = max(1, _VALUES_AT_ONCE // 64 // (len(steps) + len(self._given)))
        for word in range(0, steps.shape[1], stride):
            part = values[64 * word : 64 * min(word + stride, steps.shape[1])]
            rows, given = (
                bits.unpack(w[:, word : word + stride], len(part)) for w in (steps, self._given)
            )
            sums += rows.astype(np.float64) @ (given * part).T
        return sums
