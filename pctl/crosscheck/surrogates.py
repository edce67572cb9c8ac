"""P-values from rotations: a series shifted around a circle keeps its own autocorrelation."""

import numpy as np

from pctl.crosscheck.protocol import Untestable
from pctl.crosscheck.timeline import Floats
from pctl.data.axis import Indices

COUNT = 199
_FEWEST = 40


def shifts(size: int, reach: int, seed: int, count: int = COUNT) -> Indices:
    """Distinct rotations, all too far for a link of up to `reach` steps to survive."""
    margin = min(reach + 5, size // 4)
    choices = np.arange(margin, size - margin)
    if len(choices) < _FEWEST:
        raise Untestable(f"{size} steps are too few for surrogates")
    return np.random.default_rng(seed).choice(choices, min(count, len(choices)), replace=False)


def rotated_scores(response: Floats, features: Floats, by: Indices) -> Floats:
    """The z-score of the response against each feature: as it is (row 0), then after each shift.

    Each score is scaled by its own rows' variance, where that exceeds the usual one. A rotation
    also breaks any shared rhythm of calm and rough stretches, which makes raw surrogates too tame.
    """
    twice = np.tile(response / (response.std() or 1.0), 2).astype(np.float32)
    rotations = np.lib.stride_tricks.sliding_window_view(twice, len(response))[np.r_[0, by]]
    columns = (features / (features.std(axis=0) + 1e-300)).astype(np.float32)
    totals = rotations @ columns
    variances = np.square(rotations, out=rotations) @ columns**2
    return (totals / np.sqrt(np.maximum(variances, len(response)))).astype(float)


def p_value(observed: float, surrogates: Floats) -> float:
    """The chance of a surrogate at least this large.

    Counting cannot go below 1 / (surrogates + 1), which would never survive a correction for many
    tests. So beyond the largest surrogate, the top tenth is continued as an exponential tail,
    allowing for the error in its scale. Normal and chi-squared tails are thinner than that.
    """
    ordered = np.sort(surrogates)
    counted = (1 + np.count_nonzero(ordered >= observed)) / (1 + len(ordered))
    if observed <= ordered[-1]:
        return float(counted)
    top = max(len(ordered) // 10, 15)
    threshold = ordered[-top - 1]
    excess = max((ordered[-top:] - threshold).sum(), 0.3 * top * ordered.std())
    if excess == 0:
        raise Untestable("every surrogate gives the same value")
    tail = top / (1 + len(ordered)) * (1 + (observed - threshold) / excess) ** -top
    return float(min(counted, tail))
