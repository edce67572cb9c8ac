"""The score of a cause's window as one regressor, once its rivals are partialled out."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pctl.causes.lags import windows_within
from pctl.causes.series import Values
from pctl.causes.tails import binomial_root, upper_tail
from pctl.data.axis import Indices

_LOWEST_RATE = 0.3
"""A linear model can expect no events at all. It is held to this share of the overall rate."""
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Pairs:
    """One row for each pair of a series and an effect. Lag dimensions run over the bands."""

    series: Indices
    effect: Indices
    information: Values
    """The products of the series' lags with one another, less what the rivals predict."""
    score: Values
    """Their products with the effect, less what the rivals predict."""
    floor: Values
    """The information per band below which nothing is left of the series."""
    variance: Values
    """Of the effect's residuals."""
    trials: Values
    """The plain sum of each lag."""
    rate: Values
    """The mean of the effect. NaN unless both are flags."""
    hits: Values
    """The plain product of each lag with the effect."""
    lowering: Values
    """What a window that lowers the effect counts for, against one that raises it."""

    @classmethod
    def joined(cls, parts: list["Pairs"]) -> "Pairs":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.series)

    def z(self, rows: Indices, first: Indices, last: Indices) -> Values:
        """The z score of windows, given as arrays that broadcast.

        Between flags it uses the variance and the skew of the count that the rivals alone would
        give at the cause's steps: under a normal tail, one coincidence of rare events is a huge z.
        """
        score, information, trials, expected = self._sums(rows, first, last)
        rate = self.rate[rows]
        with np.errstate(divide="ignore", invalid="ignore"):
            z = score / np.sqrt(information * self.variance[rows])
            chance, trials = expected / trials, np.minimum(trials, information)
            # Where the rivals take up most of a cause, the score can exceed what its trials allow.
            trials = np.maximum(trials, np.where(score > 0, score / (1 - chance), -score / chance))
            observed = (chance * trials + score).clip(0, trials)
            skew = binomial_root(observed, chance * trials, trials) / score
            local = z * skew * np.sqrt(rate * (1 - rate) * trials)
        return np.nan_to_num(np.where(np.isnan(rate), z, local), posinf=0, neginf=0)

    def estimate(self, rows: Indices, first: Indices, last: Indices) -> tuple[Values, Values]:
        """The coefficient of each window and its standard error."""
        score, information, trials, expected = self._sums(rows, first, last)
        rate = self.rate[rows]
        with np.errstate(divide="ignore", invalid="ignore"):
            chance = np.maximum(expected + score, expected / 2).clip(0, trials) / trials
            local = np.maximum(chance * (1 - chance) / (rate * (1 - rate)), _LOWEST_RATE)
            variance = self.variance[rows] * np.where(np.isnan(rate), 1, local)
            return score / information, np.sqrt(variance / information)

    def best(
        self, rows: Indices, first: int, last: int, signs: "Pairs | None" = None
    ) -> tuple[Indices, Indices, Values]:
        """For each row, the first and last band of its likeliest window in a range, and its z.

        A window in which `signs` points the other way counts for half, or for nothing where
        lowering windows count for less.
        """
        firsts, lasts = windows_within(first, last)
        chosen = np.zeros(len(rows), np.int64)
        stride = max(1, _CELLS_AT_ONCE // len(firsts))
        for low in range(0, len(rows), stride):
            at = rows[low : low + stride, None]
            fit = self._fit(at, firsts, lasts)
            fit = np.where(fit < 0, fit * self.lowering[at] ** 2, fit)
            # Of windows that fit alike, because a lag adds nothing, the narrowest is the one meant.
            fit *= 1 - 1e-3 * (lasts - firsts) / (last - first + 1)
            # A cause that hardly changes fits alike at every lag. Then the nearest is the plainest.
            handicap = self.variance[at] * self._lasts(at, 0.9) * (firsts + lasts) * 2 / (last + 1)
            fit = np.sign(fit) * np.maximum(np.abs(fit) - handicap, np.abs(fit) / 2)
            if signs:
                is_masked = fit * signs._scores(at, firsts, lasts) < 0
                is_ruled_out = (self.lowering[at] < 1) | self._is_rebound(at, fit, first, last)
                fit = np.where(is_masked, fit * ~is_ruled_out / 4, fit)
            chosen[low : low + stride] = np.abs(fit).argmax(axis=1)
        return firsts[chosen], lasts[chosen], self.z(rows, firsts[chosen], lasts[chosen])

    def given_other_lags(
        self, rows: Indices, first: Indices, last: Indices, z: Values, asked: tuple[int, int]
    ) -> Values:
        """The windows' z scores, less what the same series does at lags outside the asked bands.

        A cause that persists echoes at every lag the effect that it has at one.
        """
        bands, square = self.score.shape[1], self._running[-1]
        outside = [(0, asked[0] - 1), (asked[1] + 1, bands - 1)]
        sides = [windows_within(*side) for side in outside if side[0] <= side[1]]
        if not sides:
            return z
        firsts, lasts = np.concatenate(sides, axis=1)
        at = rows[:, None]
        score, information, *_ = self._sums(at, first[:, None], last[:, None])
        other_score, other_information, *_ = self._sums(at, firsts, lasts)
        shared = _between(square, at, (first[:, None], last[:, None] + 1), (firsts, lasts + 1))
        with np.errstate(divide="ignore", invalid="ignore"):
            apart = np.sqrt(1 - shared**2 / (information * other_information))
            gain = (other_score - shared / information * score) / np.sqrt(other_information) / apart
            kept = (1 - shared / other_information * other_score / score) / apart
        gain = np.nan_to_num(np.abs(gain) / np.sqrt(self.variance[at]), posinf=0)
        strongest = gain.argmax(axis=1)[:, None]
        counts = np.take_along_axis(gain, strongest, 1)[:, 0] > 4
        kept = np.nan_to_num(np.take_along_axis(kept, strongest, 1)[:, 0])
        return z * np.where(counts, kept.clip(0, 1), 1)

    def effective_windows(self, rows: Indices, first: int, last: int, z: Values) -> Values:
        """How many independent tests the windows of a range amount to, by Hunter's bound.

        Each window counts for the chance that it passes z while its closest neighbour does not.
        """
        firsts, lasts = (bands[1:] for bands in windows_within(first, last))
        single = firsts == lasts
        square, rows = self._running[-1], rows[:, None]
        one, other = (firsts, lasts + 1), (firsts - single, lasts)
        own = _between(square, rows, one, one) * _between(square, rows, other, other)
        with np.errstate(divide="ignore", invalid="ignore"):
            alike = np.nan_to_num(_between(square, rows, one, other) / np.sqrt(own)).clip(0, 1)
        apart = np.abs(z).clip(2)[:, None] * np.sqrt((1 - alike) / (1 + alike))
        return 1 + (1 - 2 * upper_tail(apart)).sum(axis=1)

    def _lasts(self, at: Indices, least: float) -> NDArray[np.bool_]:
        """Whether what is left of a series is alike from one lag to the next."""
        second = min(1, self.score.shape[1] - 1)
        return self.information[at, 0, second] > least * self.information[at, 0, 0]

    def _is_rebound(self, at: Indices, fit: Values, first: int, last: int) -> NDArray[np.bool_]:
        """An effect that follows the changes of a lasting cause has a later window of the other
        sign, while all the lags together come to little."""
        if first == last:
            return np.zeros(fit.shape, bool)
        whole = self._fit(at, np.array([first]), np.array([last]))
        return self._lasts(at, 0.5) & (whole * np.sign(fit) < 0.6 * np.abs(fit))

    @cached_property
    def _running(self) -> tuple[Values, Values, Values, Values]:
        return (*map(running, (self.score, self.trials, self.hits)), running2(self.information))  # type: ignore[return-value]

    def _scores(self, rows: Indices, first: Indices, last: Indices) -> Values:
        return self._running[0][rows, last + 1] - self._running[0][rows, first]

    def _fit(self, rows: Indices, first: Indices, last: Indices) -> Values:
        """A signed log-likelihood ratio, up to a factor: Poisson for rare events, else normal."""
        score, rate = self._scores(rows, first, last), self.rate[rows]
        information = _between(self._running[-1], rows, (first, last + 1), (first, last + 1))
        information[information <= self.floor[rows] * (last + 1 - first)] = np.inf
        fit = score * score / information
        rare = np.flatnonzero((rate > 0) & (rate < 0.3) & ~self._lasts(rows, 0.5))
        excess = score[rare] / (information[rare] * rate[rare])
        # The Poisson ratio over the normal one, as a function of the relative excess.
        excess = np.where(np.abs(excess) < 1e-4, 1e-4, excess).clip(-0.999)
        fit[rare] *= 2 * ((1 + excess) * np.log1p(excess) - excess) / excess**2
        return fit * np.sign(score)

    def _sums(self, rows: Indices, first: Indices, last: Indices) -> tuple[Values, ...]:
        """Score, information (NaN if none is left), trials, and the hits expected without it."""
        *linear, square = self._running
        low, high = first, last + 1
        score, trials, hits = (sums[rows, high] - sums[rows, low] for sums in linear)
        information = _between(square, rows, (low, high), (low, high))
        information = np.where(information > self.floor[rows] * (high - low), information, np.nan)
        margin = _LOWEST_RATE * np.minimum(self.rate[rows], 1 - self.rate[rows]) * trials
        return score, information, trials, np.clip(hits - score, margin, trials - margin)


def running(values: Values) -> Values:
    """Sums over the first 0, 1, 2... entries of axis 1."""
    sums = np.zeros((len(values), values.shape[1] + 1, *values.shape[2:]))
    np.cumsum(values, axis=1, out=sums[:, 1:])
    return sums


def running2(values: Values) -> Values:
    return running(running(values).transpose(0, 2, 1))


def window_information(square: Values, low: Indices, high: Indices) -> Values:
    """[row, window], from the result of `running2` and the windows' bounds, `high` exclusive."""
    return _between(square, slice(None), (low, high), (low, high))


def _between(square: Values, rows: Any, one: tuple[Any, Any], other: tuple[Any, Any]) -> Values:
    (a, b), (c, d) = one, other
    return square[rows, b, d] - square[rows, a, d] - square[rows, b, c] + square[rows, a, c]


def strongest_normal_z(information: Values, score: Values, floor: Values) -> NDArray:
    """For each series and effect, the largest |score| / sqrt(information) over all windows.

    `information` is [series, band, band] and `score` [series, band, effect]. This is the cheap
    screen that decides which pairs are worth a row in `Pairs`.
    """
    square, sums = running2(information), running(score).astype(np.float32)
    bands = score.shape[1]
    strongest = np.zeros((len(score), score.shape[2]), np.float32)
    for width in range(1, bands + 1):
        low, high = np.arange(bands + 1 - width), np.arange(width, bands + 1)
        left = window_information(square, low, high)
        scale = np.where(left > floor[:, None] * width, left, np.inf).astype(np.float32) ** -0.5
        z = np.abs(sums[:, width:] - sums[:, :-width])
        z *= scale[:, :, None]
        np.maximum(strongest, z.max(axis=1), out=strongest)
    return strongest
