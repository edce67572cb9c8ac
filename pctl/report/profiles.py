"""Lag profiles on the scale of their weights, ready to draw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pctl.explain.weights import LagWeight

_MOST_POINTS = 40


@dataclass(frozen=True, eq=False)
class Profile:
    heights: NDArray[np.float64]
    """Epsilon at lag 1, 2, ... over its peak. NaN where the data gives none."""
    weights: NDArray[np.float64]
    start: int
    end: int
    """The window's last lag, or the profile's if that comes first."""
    fitted: bool

    @property
    def lags(self) -> NDArray[np.int64]:
        return np.arange(1, len(self.heights) + 1)

    @property
    def miniature(self) -> dict[str, Any]:
        """Outlines in a box `width` wide and 40 high, for a table in which every row has one.

        A figure for each of a thousand rows would take minutes.
        """
        group = -(-len(self.heights) // _MOST_POINTS)
        firsts = np.arange(0, len(self.heights), group)
        heights = np.maximum.reduceat(np.fmax(self.heights, 0), firsts)
        weights = np.maximum.reduceat(self.weights, firsts)
        return {
            "width": len(firsts),
            "window": ((self.start - 1) // group, -(-self.end // group)),
            "bars": "".join([f"V{y}h1" for y in _from_top(heights)]),
            "line": " ".join([f"{x}.5,{y}" for x, y in enumerate(_from_top(weights))]),
        }


def _from_top(heights: NDArray[np.float64]) -> list[int]:
    return (40.5 - 40 * heights).astype(int).tolist()


def profiles_of(relations: pd.DataFrame, lag_weights: pd.DataFrame) -> dict[int, Profile]:
    """The profile of each relation that has one, by the relation's id."""
    profiles = {}
    for row in lag_weights.merge(relations, left_on="relation", right_on="id").itertuples():
        points = np.array(row.points, float)
        if not len(points):
            continue
        weight = LagWeight.from_rows(row, row)
        profiles[row.id] = Profile(
            points / (np.fmax.reduce(points, initial=0) or np.fmax.reduce(-points, initial=0) or 1),
            weight(np.arange(1, len(points) + 1)),
            weight.start,
            min(weight.end or len(points), len(points)),
            bool(row.fitted),
        )
    return profiles
