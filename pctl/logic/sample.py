"""Statistics of a number over the steps of the grid."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pctl.data.axis import Axis

Floats = NDArray[np.float64]


class Sample:
    """The known values of a number. A folded position counts for every step it stands for."""

    def __init__(self, values: Floats, axis: Axis) -> None:
        known = np.isfinite(values)
        self._values = values if known.all() else values[known]
        folds = known[axis.folds]
        self._folded_values, self._folded = values[axis.folds[folds]], axis.folded[folds]
        self.size = len(self._values) + int(self._folded.sum())

    def mean(self) -> float:
        total = self._values.sum() + self._folded @ self._folded_values
        return float(total / self.size) if self.size else np.nan

    def std(self) -> float:
        """With n - 1 below the line, as in pandas."""
        if self.size < 2:
            return np.nan
        mean = self.mean()
        squares = np.square(self._values - mean).sum()
        squares += self._folded @ np.square(self._folded_values - mean)
        return float(np.sqrt(squares / (self.size - 1)))

    def quantiles(self, shares: ArrayLike) -> Floats:
        """Interpolated between neighbouring values, as in pandas."""
        ranks = np.round(np.asarray(shares, float) * (self.size - 1), 9)
        if not self.size:
            return ranks * np.nan
        below, above = self._ranked(np.floor(ranks)), self._ranked(np.ceil(ranks))
        return below + (above - below) * (ranks % 1)

    def count_up_to(self, limits: Floats) -> NDArray[np.int64]:
        """For each limit, the number of steps with a value that is no higher."""
        positions = np.searchsorted(self._sorted, limits, side="right")
        return positions if not len(self._folded) else np.append(0, self._running)[positions]

    def distinct(self) -> Floats:
        """The different values, lowest first."""
        return self._sorted[np.diff(self._sorted, prepend=-np.inf) > 0]

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(self._values)

    @cached_property
    def _running(self) -> NDArray[np.int64]:
        """The number of steps up to each of the sorted values."""
        weights = np.ones(len(self._values), np.int64)
        np.add.at(weights, np.searchsorted(self._sorted, self._folded_values), self._folded)
        return np.cumsum(weights)

    def _ranked(self, ranks: Floats) -> Floats:
        if len(self._folded):
            return self._sorted[np.searchsorted(self._running, ranks, side="right")]
        return self._sorted[ranks.astype(np.int64)]
