"""The lag weight f of each relation: Algorithm 1 of Zheng and Kleinberg (2017).

f is 1 inside the window. At a distance d outside it is exp(-(d / scale) ** shape), with a scale
and a shape for each side. A scale of 0 is a hard edge.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pctl.causes.findings import Findings
from pctl.explain.decay import Floats, decay, fit_decays
from pctl.explain.rows import WEIGHT_COLUMNS
from pctl.logic.study import Traces

NEGLIGIBLE = 0.01
"""An occurrence whose weight is below this is no candidate."""

# Every distance up to 32, then ever fewer: a profile can be thousands of lags long.
_DISTANCES = np.concatenate([np.arange(1, 32), np.round(32 * 1.15 ** np.arange(100))]).astype(int)


@dataclass(frozen=True)
class LagWeight:
    """Call it with lags to get their weights. The default is a hard window."""

    start: int
    end: int | None
    before_scale: float = 0.0
    before_shape: float = 1.0
    after_scale: float = 0.0
    after_shape: float = 1.0

    @classmethod
    def from_rows(cls, relation: Any, weight: Any) -> "LagWeight":
        """From a row of relations and its row of lag weights, each with fields as attributes."""
        return cls(
            int(relation.window_start),
            None if pd.isna(relation.window_end) else int(relation.window_end),
            weight.before_scale,
            weight.before_shape,
            weight.after_scale,
            weight.after_shape,
        )

    def __call__(self, lags: ArrayLike) -> Floats:
        lags = np.asarray(lags)
        weights = np.ones(lags.shape)
        for distance, scale, shape in (
            (self.start - lags, self.before_scale, self.before_shape),
            (lags - (self.end or np.inf), self.after_scale, self.after_shape),
        ):
            outside = distance > 0
            weights[outside] = decay(distance[outside], scale, shape) if scale else 0
        return weights

    def holds(self, lags: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which lags lie inside the window."""
        return (lags >= self.start) & (lags <= (self.end or np.inf))

    def lags(self, longest: int) -> tuple[int, int]:
        """The first and last lag whose weight is not negligible. No tail passes `longest`."""
        depth = -np.log(NEGLIGIBLE)
        first = max(1, self.start - int(self.before_scale * depth ** (1 / self.before_shape)))
        if self.end is None:
            return first, max(longest, self.start)
        tail = int(self.after_scale * depth ** (1 / self.after_shape))
        return first, max(self.end, min(self.end + tail, longest))


def fit_weights(traces: Traces, findings: Findings) -> pd.DataFrame:
    """One row of `WEIGHT_COLUMNS` for each relation that has a lag profile."""
    if not findings.profiles:
        return pd.DataFrame(columns=list(WEIGHT_COLUMNS))
    count, profiles = len(findings.profiles), list(findings.profiles.values())
    longest = max(1, *map(len, profiles))
    # Column k holds lag k. The first and last stay empty, and stand for all lags out of range.
    epsilons = np.full((count, longest + 2), np.nan)
    for row, profile in zip(epsilons, profiles, strict=True):
        row[1 : len(profile) + 1] = profile
    relations = [findings.relations[index] for index in findings.profiles]
    starts = np.array([[relation.window_start] for relation in relations])
    ends = np.array([[relation.window_end or longest] for relation in relations])
    distances = _DISTANCES[longest >= _DISTANCES]
    lags = np.clip(np.concatenate([starts - distances, ends + distances]), 0, longest + 1)

    sides = np.tile(np.arange(count), 2)[:, None]
    peaks = np.fmax.reduce(epsilons, axis=1)
    heights = epsilons[sides, lags] / np.where(peaks > 0, peaks, np.nan)[sides]
    # What lies beyond a negative point goes with it. Kept, that noise would be all that pins the
    # curve, which could then stay near 1 over the very lags at which the effect is gone.
    heights[np.logical_or.accumulate(heights < 0, axis=1)] = np.nan
    points = np.isfinite(heights).sum(axis=1)
    scales, shapes = fit_decays(distances.astype(float), heights)
    squares = np.nansum((decay(distances, scales[:, None], shapes[:, None]) - heights) ** 2, axis=1)
    scales[points == 0] = 0

    total = points[:count] + points[count:]
    return pd.DataFrame(
        {
            "relation": list(findings.profiles),
            "points": [np.where(np.isfinite(p), p, np.array(None)).tolist() for p in profiles],
            "before_scale": scales[:count],
            "before_shape": shapes[:count],
            "before_points": points[:count],
            "after_scale": scales[count:],
            "after_shape": shapes[count:],
            "after_points": points[count:],
            "rmse": np.sqrt((squares[:count] + squares[count:]) / np.where(total, total, np.nan)),
            "fitted": np.maximum(points[:count], points[count:]) >= 2,
        }
    )
