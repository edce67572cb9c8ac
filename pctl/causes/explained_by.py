"""What accounts for an association that is no direct effect.

The covariance of a cause's window with the effect is the sum of its covariances with the terms of
the fitted model. Each rival, and each part of the context, gets its term's share of that sum.
"""

import numpy as np

from pctl.causes.hypothesis import Window
from pctl.causes.regression import Regression

_LEAST_SHARE = 0.15
_MOST_NAMES = 3


class Accounts:
    """For one effect. `names` are the series known to bear on it, each as it should be called."""

    def __init__(self, regression: Regression, effect: int, names: dict[int, str]) -> None:
        self._regression, self._effect, self._design = regression, effect, regression.design
        design, target = self._design, self._design.effects[effect]
        self._names = {design.groups[series]: name for series, name in names.items()}
        self._names[design.groups[target]] = f"earlier {design.series[target].name}"
        self._series = np.flatnonzero((design.groups[:, None] == list(self._names)).any(axis=1))
        # The terms: each of those series at each lag, and then the columns of the context.
        parts = [(self._names[group], len(design.bands)) for group in design.groups[self._series]]
        parts += regression.context.parts
        self._called = list(dict.fromkeys(name for name, _ in parts))
        owners = [self._called.index(name) for name, _ in parts]
        self._owners = np.repeat(owners, [size for _, size in parts])
        self._totals = np.append(
            regression.moments.totals[self._series, 1:], regression.context_totals
        )
        self._coefficients = np.append(
            regression.coefficients[self._series, :, effect], regression.context_levels[:, effect]
        )

    def of(self, window: Window) -> tuple[str, ...]:
        """The largest contributors, if together they account for most of the association."""
        design, moments = self._design, self._regression.moments
        first, last = design.bands.covering(window.start, window.end)
        whole = moments.score[window.series, first : last + 1, self._effect].sum()
        if not whole:
            return ()
        lags = slice(first + 1, last + 2)
        mean = moments.totals[window.series, lags].sum() / moments.steps
        with_pasts = moments.products[window.series, lags, self._series, 1:]
        with_context = self._regression.sums.context[:, window.series, lags].sum(axis=1)
        covariances = np.append(with_pasts.sum(axis=1), with_context) - mean * self._totals
        parts = np.bincount(self._owners, covariances * self._coefficients) / whole
        own = self._names.get(design.groups[window.series])
        shares = {n: s for n, s in zip(self._called, parts.tolist(), strict=True) if n and n != own}
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        if sum(share for share in shares.values() if share > 0) <= 0.4:
            return ()
        return (ranked[0], *(name for name in ranked[1:_MOST_NAMES] if shares[name] > _LEAST_SHARE))
