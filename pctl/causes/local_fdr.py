"""The published significance rule: Efron's local false discovery rate of epsilon.

It is stored for comparison with the literature. No verdict rests on it.
"""

import numpy as np

from pctl.causes.series import Values

FEWEST_HYPOTHESES = 100
_BINS = 200


def local_fdr(epsilon: Values, weights: Values) -> Values:
    """f0(z) / f(z), where f is the density of all z scores and f0 a normal fitted to its centre.

    Each value stands for `weights` hypotheses. The result is NaN where there are too few.
    """
    rates, usable = np.full(len(epsilon), np.nan), np.isfinite(epsilon)
    if usable.sum() < FEWEST_HYPOTHESES:
        return rates
    values, weights = epsilon[usable], weights[usable] / weights[usable].sum()
    low, centre, high = np.quantile(
        values, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf"
    )
    if high == low:
        return rates
    z = ((values - centre) / ((high - low) / 1.349)).clip(-10, 10)
    width = 0.9 * (weights @ weights) ** 0.2
    mass, edges = np.histogram(z, _BINS, (-10, 10), weights=weights)
    centres = (edges[:-1] + edges[1:]) / 2
    density = _normal(centres[:, None] - centres, width) @ mass
    # Smoothing widens the null as much as it widens the mixture.
    null = _normal(z, (1 + width**2) ** 0.5)
    null *= min(1, np.interp(0, centres, density) / _normal(np.zeros(1), (1 + width**2) ** 0.5)[0])
    rates[usable] = np.where(z > 0, np.minimum(null / np.interp(z, centres, density), 1), 1)
    return rates


def _normal(x: Values, spread: float) -> Values:
    return np.exp(-0.5 * (x / spread) ** 2) / (spread * (2 * np.pi) ** 0.5)
