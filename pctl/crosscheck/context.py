"""Removing what two unrelated series can share: levels, cycles, drift and unit roots.

Entity levels always go. The rest goes only where the series shows it, so that a plain stationary
series gives the textbook statistics.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import fft
from scipy.linalg import solveh_banded
from scipy.special import chdtrc

from pctl.crosscheck.timeline import Floats, Timeline
from pctl.data.axis import Indices

_DAY = 86_400
_CYCLE_LEVEL = 1e-3
_LONGEST_SPECTRUM = 2**18
_MOST_LINES = 8
_PIECES = (1, 3, 6, 12, 24, 48, 96, 192)
_LONG = 100_000


@dataclass(frozen=True, eq=False)
class Adjusted:
    values: Floats
    entity_levels: Floats
    removed: tuple[str, ...]
    """In plain words."""
    levels_fitted: int
    """How many entity levels and knots of drift were estimated."""
    beyond_cycles: float
    """The share of the variance that the cycles left."""


def without_context(values: Floats, timeline: Timeline, *, may_difference: bool) -> Adjusted:
    """A series less its context, differenced (at most twice) while it has a unit root."""
    for differences in range(3):
        series = _Remainder(values, timeline)
        levels = series.subtract_means(timeline.entity)
        before = series.power()
        removed = ["entity levels"] if len(levels) > 1 else []
        removed += _remove_calendar(series) + _remove_lines(series)
        if differences == 2 or not (may_difference and _has_unit_root(series)):
            break
        values = values - timeline.lagged(values, 1)
    left = series.power() / before if before else 1.0
    knots = _remove_drift(series)
    removed += ["drift"] * (knots > 0) + ["a unit root (by differencing)"] * (differences > 0)
    return Adjusted(series.values, levels, tuple(removed), len(levels) + knots, left)


class _Remainder:
    """What is left of a series so far. Fits use its known, active rows."""

    def __init__(self, values: Floats, timeline: Timeline) -> None:
        self.values = values.copy()
        self.timeline = timeline
        self.used = timeline.active & ~np.isnan(values)
        self.weights = self.used.astype(float)
        self.count = max(int(self.used.sum()), 1)
        follows = self.used[1:] & self.used[:-1] & (np.diff(timeline.entity) == 0)
        self.paired = np.concatenate([[0.0], follows])

    def filled(self) -> Floats:
        return np.where(self.used, self.values, 0.0)

    def power(self) -> float:
        filled = self.filled()
        return float(filled @ filled) / self.count

    def subtract_means(self, groups: Indices) -> Floats:
        means = np.bincount(groups, self.filled()) / np.maximum(np.bincount(groups, self.used), 1)
        self.values -= means[groups]
        return means

    def whitened(self, filled: Floats) -> tuple[Floats, float]:
        """The errors of a first-order autoregression (0 where unknown), and its coefficient."""
        now, before = filled * self.paired, np.roll(filled, 1) * self.paired
        slope = float(now @ before / max(before @ before, 1e-300))
        return now - slope * before, slope

    def differs_by(self, groups: Indices) -> bool:
        """One-way analysis of variance, on whitened values so that persistence cannot fool it."""
        errors, _ = self.whitened(self.filled())
        counts = np.bincount(groups, self.paired)
        seen = np.count_nonzero(counts)
        if seen < 2 or counts.sum() < 3 * seen or not errors.any():
            return False
        between = (np.bincount(groups, errors) ** 2 / np.maximum(counts, 1)).sum()
        within = max(errors @ errors - between, 1e-12 * between) / (counts.sum() - seen)
        return bool(chdtrc(seen - 1, between / within) < _CYCLE_LEVEL)


def _sums(groups: Indices, values: Floats, size: int = 0) -> Floats:
    return np.asarray(np.bincount(groups, values, size), float)


def _remove_calendar(series: _Remainder) -> list[str]:
    seconds = series.timeline.seconds
    if seconds is None:
        return []
    weekday, days = seconds // _DAY % 7, np.ptp(seconds) / _DAY
    five_minutes = seconds % _DAY // 300
    removed = []
    for name, groups, period in (
        ("time of day", five_minutes, 1),
        ("day of week", weekday, 7),
        ("time of week", weekday * 288 + five_minutes, 7),
    ):
        if days >= 3 * period and series.differs_by(groups):
            series.subtract_means(groups)
            removed.append(name)
    return removed


def _remove_lines(series: _Remainder) -> list[str]:
    """Remove the cycles that no calendar announces: sharp lines in the spectrum."""
    steps = series.timeline.steps - series.timeline.steps.min()
    span = int(steps.max()) + 1
    if not 128 <= span <= _LONGEST_SPECTRUM:
        return []
    removed = []
    for _ in range(_MOST_LINES):
        frequency = _sharpest_line(_sums(steps, series.whitened(series.filled())[0]))
        if frequency is None:
            break
        whole = Fraction(frequency).limit_denominator(min(400, span // 8))
        if abs(whole - frequency) * span < 0.05:
            # A whole number of steps: means by phase take every harmonic at once.
            series.subtract_means(steps % whole.denominator)
        else:
            angle = 2 * np.pi * frequency * steps
            wave = np.array([np.cos(angle), np.sin(angle)])
            # The ramp absorbs the small error in the frequency.
            wave = np.concatenate([wave, wave * (steps / span - 0.5)])
            fit = np.linalg.lstsq((wave * series.weights) @ wave.T, wave @ series.filled())[0]
            series.values -= fit @ wave
        removed = ["a cycle"]
    return removed


def _sharpest_line(errors: Floats) -> float | None:
    """The frequency at which the periodogram most exceeds its surroundings, if beyond chance."""
    size = 2 * fft.next_fast_len(len(errors))
    power = np.abs(fft.rfft(errors, size)) ** 2
    blocks = np.pad(power, (0, -len(power) % 128), mode="reflect").reshape(-1, 128)
    floor = np.maximum(np.median(blocks, axis=1) / np.log(2), 1e-12 * power.max() + 1e-300)
    excess = (blocks / floor[:, None]).ravel()[: len(power)]
    excess[:12] = 0  # Fewer than six turns is drift.
    peak = int(excess.argmax())
    if excess[peak] < 1.3 * np.log(len(errors) / _CYCLE_LEVEL):
        return None
    if peak == len(power) - 1:
        return 0.5
    left, top, right = np.log(power[peak - 1 : peak + 2] + 1e-300)
    shift = np.clip((left - right) / (2 * min(left - 2 * top + right, -1e-9)), -1, 1)
    return float(peak + shift) / size


def _has_unit_root(series: _Remainder) -> bool:
    """The Dickey-Fuller coefficient test at about 1%, pooled over entities."""
    filled = series.filled()
    entities = len(series.timeline.lengths)
    persistence = series.whitened(filled)[1]
    # A demeaned random walk gives T(1 - rho) a mean near 3, and less spread with more entities.
    if persistence < 0.5 or series.count / entities * (1 - persistence) > 3 + 17 / entities**0.5:
        return False
    # Steps that undo each other are noise around a trend, which differencing would only tangle.
    return series.whitened((filled - np.roll(filled, 1)) * series.paired)[1] > -0.2


def _remove_drift(series: _Remainder) -> int:
    """Subtract the broken line that best pays for its knots, and return how many it has."""
    timeline, filled = series.timeline, series.filled()

    def cost(trend: Floats | float, knots: int) -> float:
        errors, _ = series.whitened((filled - trend) * series.weights)
        return series.count * np.log(errors @ errors + 1e-300) + 4 * knots + 8 * (knots > 0)

    time = (timeline.steps - timeline.steps.min()) / (np.ptp(timeline.steps) + 1)
    layouts = [(time, 1)]
    entities = len(timeline.lengths)
    if entities > 1:
        first = timeline.steps[np.cumsum(timeline.lengths) - timeline.lengths][timeline.entity]
        last = timeline.steps[np.cumsum(timeline.lengths) - 1][timeline.entity]
        layouts.append(((timeline.steps - first) / (last - first + 1), entities))
    fitted = 0
    # First the drift that entities share, then what each has of its own.
    for share, lines in layouts:
        best, best_trend, best_knots = cost(0.0, 0), None, 0
        # In a long series a few knots too many cost nothing, and each trial is slow.
        for pieces in _PIECES[1::3] if series.count > _LONG else _PIECES:
            knots = lines * (pieces + 1)
            if knots > series.count / 20:
                break
            place = share * pieces + (timeline.entity * (pieces + 1) if lines > 1 else 0)
            trend = _broken_line(place, filled, series.weights)
            if (found := cost(trend, knots)) < best:
                best, best_trend, best_knots = found, trend, knots
        if best_trend is not None:
            series.values -= best_trend
            filled = series.filled()
            fitted += best_knots
    return fitted


def _broken_line(place: Floats, filled: Floats, weights: Floats) -> Floats:
    """The least-squares line with a knot at each whole number of `place`."""
    knot = place.astype(np.int64)
    right = place - knot
    left = 1 - right
    size = int(knot.max()) + 2

    def totals(on_left: Floats, on_right: Floats) -> Floats:
        return _sums(knot, on_left, size) + np.roll(_sums(knot, on_right, size), 1)

    diagonal = totals(weights * left**2, weights * right**2) + 1e-3
    beside = _sums(knot, weights * left * right, size)
    heights = solveh_banded([diagonal, beside], totals(left * filled, right * filled), lower=True)
    return left * heights[knot] + right * heights[knot + 1]
