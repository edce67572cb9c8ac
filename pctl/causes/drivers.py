"""Stand-ins for hidden drivers, where most series move together within a step.

The regression on all series reads such a driver off its noisy proxies, so a proxy can come out as
a cause: by predicting the driver, or by cancelling it out of a true cause. `recheck` holds these
stand-ins fixed instead, which gives a proxy nothing to do.
"""

from dataclasses import dataclass

import numpy as np

from pctl.causes.regression import Moments, Regression
from pctl.causes.series import Level, Values, evenly
from pctl.data import bits
from pctl.data.axis import Indices

_FEWEST_SERIES, _MOST_SERIES = 6, 64
_SHARED_VARIANCE = 0.35
_MOST_DRIVERS = 3
_FEWEST_BURSTY = 4


def activity(moments: Moments) -> Level | None:
    """How many of the events that come in bursts happen at each step, if several kinds do."""
    design = moments.design
    bursty = [
        number
        for number in range(len(design.flags))
        if design.is_rival[number] and moments.is_event[number]
        if moments.have_memory(number, number)
    ]
    if len(bursty) < _FEWEST_BURSTY:
        return None
    counts = np.zeros(design.axis.size, np.float32)
    for number in bursty:
        counts += bits.unpack(design.flags[number].words, len(counts))
    return Level("", (), counts, design.axis.inside, 0.0, float(counts.max()))


@dataclass(frozen=True, eq=False)
class Drivers:
    """The leading principal components of what the regression cannot predict."""

    regression: Regression
    series: Indices
    weights: Values
    """[driver, series]"""
    values: Values
    """[driver, position]"""

    @classmethod
    def of(cls, regression: Regression) -> "Drivers | None":
        design = regression.design
        # Twins move together too, so each cluster has one say.
        plain = [n for n in design.index.values() if not design.is_flag(n)]
        series = np.array(list({regression.clusters[n]: n for n in sorted(plain)}.values()))
        if len(series) < _FEWEST_SERIES:
            return None
        series = series[evenly(len(series), _MOST_SERIES)]
        covariance = regression.residual_products(series)
        spreads = np.sqrt(covariance.diagonal().clip(1e-12))
        sizes, directions = np.linalg.eigh(covariance / spreads / spreads[:, None])
        if sizes[-1] - 1 < _SHARED_VARIANCE * (len(series) - 1):
            return None
        count = min(
            int(np.sum(sizes > min(1, 2 * np.median(sizes)))),
            _MOST_DRIVERS,
            len(series) // _FEWEST_SERIES,
        )
        weights = directions[:, -count:].T / spreads * spreads.mean()
        values = np.zeros((count, design.axis.size))
        for number, weight in zip(series, weights.T, strict=True):
            values += weight[:, None] * design.levels[number - len(design.flags)].take(slice(None))
        return cls(regression, series, weights, values)

    def apart_from(self, effect: int) -> list[Level]:
        """The drivers as the series outside the effect's cluster show them."""
        design, clusters, values = self.regression.design, self.regression.clusters, self.values
        for place in np.flatnonzero(clusters[self.series] == clusters[effect]):
            own = design.levels[self.series[place] - len(design.flags)].take(slice(None))
            values = values - self.weights[:, place, None] * own
        return [Level("", (), row, design.axis.inside, 0.0, 3 * row.std()) for row in values]
