"""What accounts for an association that is no direct effect.

The covariance of a cause's window with the effect is the sum of its covariances with the terms of
the fitted model. Each rival, and each part of the context, gets its term's share of that sum.
"""

from functools import cached_property

import numpy as np

from pctl.causes.hypothesis import Window
from pctl.causes.regression import Regression
from pctl.causes.series import Values

_LEAST_SHARE = 0.15
_MOST_NAMES = 3


class Accounts:
    """For one effect. `names` are the series known to bear on it, each as it should be called."""

    def __init__(self, regression: Regression, effect: int, names: dict[int, str]) -> None:
        self._regression, self._effect, self._design = regression, effect, regression.design
        design, target = self._design, self._design.effects[effect]
        self._names = {design.groups[series]: name for series, name in names.items()}
        self._names[design.groups[target]] = f"earlier {design.series[target].name}"
        self._series = np.flatnonzero(np.isin(design.groups, list(self._names)))

    def of(self, window: Window) -> tuple[str, ...]:
        """The largest contributors, if together they account for most of the association."""
        design, moments = self._design, self._regression.moments
        first, last = design.bands.covering(window.start, window.end)
        lags = slice(first + 1, last + 2)
        mean = moments.totals[window.series, lags].sum() / moments.steps
        whole = moments.score[window.series, first : last + 1, self._effect].sum()
        with_pasts = moments.products[window.series, lags][:, self._series, 1:].sum(axis=0)
        with_pasts -= mean * moments.totals[self._series, 1:]
        parts: dict[str, float] = {}
        for series, part in zip(
            self._series, (with_pasts * self._coefficients).sum(axis=1), strict=True
        ):
            if design.groups[series] != design.groups[window.series]:
                name = self._names[design.groups[series]]
                parts[name] = parts.get(name, 0) + part
        with_context = self._regression.sums.context[:, window.series, lags].sum(axis=1)
        with_context = (
            with_context - mean * self._regression.context_totals
        ) * self._regression.context_levels[:, self._effect]
        origin = 0
        for name, size in self._regression.context.parts:
            parts[name] = parts.get(name, 0) + with_context[origin : origin + size].sum()
            origin += size
        shares = {name: part / whole for name, part in parts.items() if name and whole}
        ranked = sorted((n for n in shares if shares[n] > _LEAST_SHARE), key=lambda n: -shares[n])
        explains = sum(share for share in shares.values() if share > 0) > 0.4
        return (
            tuple(ranked[:_MOST_NAMES] or [max(shares, key=shares.__getitem__)]) if explains else ()
        )

    @cached_property
    def _coefficients(self) -> Values:
        return self._regression.coefficients[self._series, :, self._effect]
