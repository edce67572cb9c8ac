"""One term's coefficient with its rivals held fixed, and how sure it is, from a sample of steps."""

from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pctl.causes.hypothesis import Estimate
from pctl.causes.sample import Sample, Term
from pctl.causes.series import Values
from pctl.causes.tails import saddlepoint_root, t_for_interval, z_of_t
from pctl.data.axis import Indices

_FEWEST_SPARE_ROWS = 8


@dataclass(frozen=True)
class Slope:
    value: float
    error: float
    freedom: float
    bunching: float
    """How many times larger its variance is than if all steps were independent."""

    @property
    def z(self) -> float:
        return z_of_t(self.value / self.error, self.freedom) if self.error > 0 else 0.0

    def estimate(self, z: float) -> Estimate:
        """With its 95% interval, where `z` is what the tests made of the evidence for its sign.

        A few events can prove an effect and leave its size wide open. Where a symmetric interval
        would then reach past zero, its near end is taken on the scale of ratios.
        """
        size, margin = abs(self.value), t_for_interval(self.freedom) * self.error
        near = size * np.exp(-margin / size) if z > 2 and margin > size > 0 else size - margin
        ends = sorted(np.copysign(1, self.value) * np.array([near, size + margin]))
        return Estimate(self.value, *map(float, ends))


NO_SLOPE = Slope(np.nan, np.nan, 1.0, 1.0)


class Adjustment:
    """The steps in `keep` of a sample, with the columns `rivals` held fixed.

    Errors allow for unequal variances, and for any dependence between steps of one block.
    """

    def __init__(
        self,
        sample: Sample,
        rivals: list[Term],
        keep: NDArray[np.bool_],
        blocks: Indices,
    ) -> None:
        self._sample, self._blocks = sample, blocks
        self._weights = sample.weights * keep
        self._gram = sample.gram_within(keep)
        self._rows = self._weights.sum() - sample.context_size * np.count_nonzero(keep) / len(keep)
        self._hold(rivals)

    def against(self, rivals: list[Term]) -> "Adjustment":
        """The same steps with other rivals."""
        other = copy(self)
        other._hold(rivals)
        return other

    def without(self, dropped: list[Term]) -> "Adjustment":
        return self.against([rival for rival in self.rivals if rival not in dropped])

    def coefficients(self, terms: list[Term]) -> tuple[Values, Values]:
        """Of several terms at once, with errors that take all steps as alike and independent."""
        values, covariance = self.joint(terms)
        return values, np.sqrt(np.abs(covariance.diagonal()))

    def joint(self, terms: list[Term]) -> tuple[Values, Values]:
        """The same with their whole covariance."""
        sample = self._sample
        places = [sample.place[term] for term in terms]
        mixes = sample.solve(self._gram, self._rivals, [*places, sample.EFFECT])
        left = mixes @ self._gram @ mixes.T
        precision = np.linalg.inv(left[:-1, :-1] + np.diag(1e-9 * sample.scale[places] ** 2))
        values = precision @ left[:-1, -1]
        variance = max(left[-1, -1] - values @ left[:-1, -1], 1e-12) / max(self._spare, 1)
        return values, precision * variance

    def pull(self, term: Term, own: list[Term], bias: float) -> float:
        """What a term's z score owes to own lags that sum to as much as `bias` too little."""
        values, covariance = self.joint([term, *own])
        widths = np.array([0, *(one.end - one.start + 1 for one in own)])
        missing = np.clip(1 - widths @ values, 0, bias)
        moved = covariance[0] @ widths / (widths @ covariance @ widths) * missing
        return float(-moved / np.sqrt(abs(covariance[0, 0])))

    def slope(self, of: Term, effect: int) -> Slope:
        term = self._sample.place[of]
        cause, outcome = self._residual(term), self._residual(effect)
        leverage = np.bincount(self._blocks, self._weights * cause * cause)
        information = leverage.sum()
        if information < 1e-7 * self._sample.scale[term] ** 2 or self._spare < _FEWEST_SPARE_ROWS:
            return NO_SLOPE
        value = (self._weights * cause) @ outcome / information
        scores = self._weights * cause * (outcome - value * cause)
        by_block = np.bincount(self._blocks, scores) ** 2
        leverage = leverage / information
        variance = (by_block / (1 - leverage).clip(1e-3)).sum() * self._weights.sum() / self._spare
        # A perfect fit is still one sample of so many steps.
        variance += (value * information / self._weights.sum()) ** 2
        freedom = min(max(1 / float(leverage @ leverage) - 1, 1.0), self._spare)
        bunching = by_block.sum() / max(scores @ scores, 1e-300)
        return Slope(float(value), float(variance**0.5 / information), freedom, max(bunching, 1))

    def event_z(self, of: Term, sharpen: bool) -> float:
        """The z score of a term for a 0/1 effect, from its exact spread under the null.

        With `sharpen`, steps at which the rivals already make the effect likely count for less.
        """
        sample, weights, term = self._sample, self._weights, self._sample.place[of]
        linear = sample.outcome - self._residual(sample.EFFECT)
        curve = _Curve(linear, weights, sample.outcome)
        chances = curve.chances()
        loads = self._residual(term)
        if sharpen:
            mix = sample.solve(self._gram, self._rivals, [sample.EFFECT])[0]
            mix[sample.EFFECT] = 0
            rate = curve.rate
            from_rivals = (rate - mix @ sample.columns).clip(max(rate / 2, 1e-12), 0.5)
            precision = 1 / (from_rivals * (1 - from_rivals))
            gram = (sample.columns * (weights * precision)) @ sample.columns.T
            loads = sample.solve(gram, self._rivals, [term])[0] @ sample.columns * precision
        loads = loads - curve.fit(loads)
        parts = loads * (sample.outcome - curve.fit(sample.outcome))
        root = saddlepoint_root(float(weights @ parts), loads, chances, weights)
        # A row that stands for several steps tells no more than one.
        drawn = np.where(sample.rows.offsets == 0, weights, 1)
        thinning = float((weights * drawn) @ parts**2) / max(float(weights @ parts**2), 1e-300)
        # Levels fitted to few steps each follow the outcome, and make it look surer than it is.
        return float(root / max(thinning, 1) ** 0.5 * self._spare / weights.sum())

    def _hold(self, rivals: list[Term]) -> None:
        self.rivals, self._spare = rivals, self._rows - len(rivals)
        self._rivals = [self._sample.CONSTANT, *(self._sample.place[rival] for rival in rivals)]
        self._residuals: dict[int, Values] = {}

    def _residual(self, column: int) -> Values:
        if column not in self._residuals:
            mix = self._sample.solve(self._gram, self._rivals, [column])[0]
            self._residuals[column] = mix @ self._sample.columns
        return self._residuals[column]


class _Curve:
    """Broken-line fits on a linear prediction of a chance.

    Chances saturate and multiply where the linear model adds. What it gets wrong that way would
    be credited to any proxy of the true causes.
    """

    def __init__(self, linear: Values, weights: Values, outcome: Values) -> None:
        self._weights, self._outcome = weights, outcome
        self.rate = rate = float(weights @ outcome / weights.sum())
        inner = [0, rate / 2, rate, *(rate * 2.5 ** np.arange(1, 16)), 0.25, 0.5, 0.75, 1]
        low, high = linear.min(), linear.max() + 1e-12
        knots = np.unique([low, *(knot for knot in inner if low < knot < min(high, 1.01)), high])
        place = np.interp(linear, knots, np.arange(len(knots)))
        self._left = np.minimum(place.astype(np.int64), len(knots) - 2)
        self._right_share = place - self._left
        self._size = len(knots)
        right, left = self._right_share, 1 - self._right_share
        shared = np.bincount(self._left, weights * left * right, self._size - 1)
        self._mass = self._sums(np.ones(len(linear)))
        own = self._mass - np.append(shared, 0) - np.append(0, shared) + 1e-9
        self._normal = np.diag(own) + np.diag(shared, 1) + np.diag(shared, -1)

    def fit(self, values: Values) -> Values:
        return self._line(np.linalg.solve(self._normal, self._sums(values)))

    def chances(self) -> Values:
        """Local means, drawn away from 0 and 1 as far as the steps near each knot leave open."""
        prior = 0.5 / min(max(self.rate, 1e-12), 1 - 1e-12)
        return self._line((self._sums(self._outcome) + 0.5) / (self._mass + prior))

    def _sums(self, values: Values) -> Values:
        weighted = self._weights * values
        right = np.bincount(self._left, weighted * self._right_share, self._size - 1)
        left = np.bincount(self._left, weighted, self._size - 1) - right
        return np.append(left, 0) + np.append(0, right)

    def _line(self, heights: Values) -> Values:
        return heights[self._left] + np.diff(heights)[self._left] * self._right_share
