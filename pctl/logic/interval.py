"""A 95% interval for a share of steps that are not independent.

The variance is measured twice, from slow changes over time and from differences between entities.
Each gives a number of independent steps that the data is worth, and so a Wilson interval. The
result spans both.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pctl.data import bits
from pctl.data.axis import Axis, Indices

PIECES = 20_000
COSINES = 12
"""More would narrow the interval a little, but would miss correlation that lasts long."""
FEWEST_ENTITIES = 3
"""Two say next to nothing of how entities vary, so the interval is then about those two."""
SHORT_SPAN = 100
"""Where entities span fewer steps, a change over time is their common course and not noise."""


def share_interval(hits: bits.Words, counted: bits.Words, axis: Axis) -> tuple[float, float]:
    """`hits` lies within `counted`, which is not empty."""
    starts = np.union1d(axis.starts, np.arange(0, axis.size, max(1, axis.size // PIECES)))
    trials, successes = _counts(counted, starts, axis), _counts(hits, starts, axis)
    total, share = trials.sum(), successes.sum() / trials.sum()
    if share in (0, 1):
        # Without variation the correlation cannot be measured: assume that it is strong.
        runs = bits.count(bits.onsets(counted))
        return _wilson(share, max(runs, math.sqrt(total)), 1.96)
    used = trials > 0
    residuals = (successes - share * trials)[used]
    ends = [
        _wilson(share, total / max(1, variance / (total * share * (1 - share))), _student(freedom))
        for variance, freedom in _variances(residuals, trials[used], starts[used], axis)
    ]
    return min(low for low, _ in ends), max(high for _, high in ends)


def _counts(words: bits.Words, starts: Indices, axis: Axis) -> Indices:
    """The steps with a bit set from each start up to the next."""
    whole = np.concatenate([[0], np.cumsum(np.bitwise_count(words), dtype=np.int64)])
    below = (np.uint64(1) << (starts & 63).astype(np.uint64)) - np.uint64(1)
    before = whole[starts >> 6] + np.bitwise_count(words[starts >> 6] & below)
    counts = np.diff(before, append=whole[-1])
    pieces = np.searchsorted(starts, axis.folds, side="right") - 1
    np.add.at(counts, pieces, axis.folded * bits.at(words, axis.folds))
    return counts


def _variances(
    residuals: NDArray[np.float64], trials: Indices, starts: Indices, axis: Axis
) -> Iterator[tuple[float, float]]:
    """Estimates of the variance of the number of hits, each with its degrees of freedom."""
    entity, steps = axis.entity_at(starts), axis.steps_at(starts)
    sizes = np.bincount(entity, trials) / trials.sum()
    # Unequal entities are worth fewer equal ones. One that dominates leaves nothing to compare.
    worth = 1 / (sizes @ sizes)
    by_entity = round(worth) >= FEWEST_ENTITIES
    if by_entity:
        yield (np.bincount(entity, residuals) ** 2 / (1 - sizes)).sum(), worth - 1
    if not by_entity or np.ptp(steps) >= SHORT_SPAN:
        # The slowest cosines of the series estimate its spectrum at frequency zero. Entities are
        # summed at each time, so that what moves them all together counts too.
        moment = np.unique(steps, return_inverse=True)[1]
        weights = np.bincount(moment, trials)
        phase = np.pi * (np.cumsum(weights) - weights / 2) / weights.sum()
        count = int(np.clip(0.4 * len(weights) ** (2 / 3), 2, COSINES))
        waves = np.cos(np.arange(1, count + 1)[:, None] * phase)
        yield 2 * np.mean((waves @ np.bincount(moment, residuals)) ** 2), count


def _student(freedom: float) -> float:
    """The 97.5% point of Student's t as a series in 1/freedom, to spare the import of scipy."""
    return float(np.polyval([1.59, 2.556, 2.8225, 2.3723, 1.96], 1 / freedom))


def _wilson(share: float, trials: float, quantile: float) -> tuple[float, float]:
    """With a continuity correction, which matters where the hits come in a few clumps."""
    pull = quantile**2 / trials

    def upper(seen: float) -> float:
        seen = min(1, seen + 0.5 / trials)
        half = math.sqrt(pull * seen * (1 - seen) + pull**2 / 4)
        return 1.0 if seen == 1 else float((seen + pull / 2 + half) / (1 + pull))

    return 1 - upper(1 - share), upper(share)
