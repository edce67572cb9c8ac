"""From statistics to z scores and error rates, where the normal tail alone would mislead."""

import numpy as np
from scipy import special

from pctl.causes.series import Values

LEVEL = 0.05
"""The false discovery rate below which a relation is a finding."""
CLEAR_Z = 6.0
"""A z score that no search could have picked out of noise."""
LOCAL_LEVEL = 1 / 3
"""The most that the chance of being false may be for the weakest finding, by cautious p-values."""


def upper_tail(z: Values | float) -> Values:
    return special.ndtr(-np.asarray(z))


def z_of_tail(p: Values | float) -> Values:
    return -special.ndtri(p)


def z_of_t(t: float, freedom: float) -> float:
    tail = special.stdtr(freedom, -abs(t))
    far = np.sqrt(freedom * np.log1p(t * t / freedom))
    return float(np.sign(t) * (z_of_tail(tail) if tail > 1e-300 else far))


def t_for_interval(freedom: float) -> float:
    return float(special.stdtrit(freedom, 1 - LEVEL / 2))


def binomial_root(observed: Values, expected: Values, trials: Values) -> Values:
    """The signed root of the binomial deviance: nearly normal even for one or two events."""
    half = special.rel_entr(observed, expected)
    half += special.rel_entr(trials - observed, trials - expected)
    return np.sign(observed - expected) * np.sqrt(2 * np.maximum(half, 0))


def saddlepoint_root(score: float, loads: Values, chances: Values, weights: Values) -> float:
    """The same for `score`, a weighted sum of `loads * (outcome - chances)` over Bernoulli trials.

    It is sqrt(2 max over t of (t score - K(t))), where K is the cumulant generating function.
    """
    scale = np.abs(loads).max()
    if not scale:
        return 0.0
    loads, target = loads * (np.sign(score) / scale), abs(score) / scale
    odds, weighted = special.logit(chances), weights * loads
    target += weighted @ chances
    low, high, tilt = 0.0, 40.0, 0.0
    for _ in range(20):
        tilted = special.expit(odds + tilt * loads)
        excess = weighted @ tilted - target
        low, high = (low, tilt) if excess > 0 else (tilt, high)
        curvature = (weighted * loads) @ (tilted * (1 - tilted)) + 1e-300
        if excess * excess < 1e-3 * curvature:
            break
        tilt = min(tilt - excess / curvature, tilt + 2.5)
        tilt = tilt if low < tilt < high else (low + high) / 2
    cumulant = weights @ np.log1p(chances * np.expm1(tilt * loads))
    return float(np.sign(score) * np.sqrt(2 * max(tilt * target - cumulant, 0)))


def q_values(p: Values, hypotheses: int) -> Values:
    """Benjamini and Hochberg's rates. Hypotheses beyond those in `p` count as p = 1.

    By that rule alone, twenty certain findings pay for one more that is all but surely false. So
    no rate passes where the chance that its own hypothesis is null is high. That is the pace at
    which the sorted p-values rise there: a local false discovery rate.
    """
    order, q = np.argsort(p), np.empty(len(p))
    scaled = p[order] * max(hypotheses, len(p))
    rates = np.minimum.accumulate((scaled / np.arange(1, len(p) + 1))[::-1])[::-1]
    q[order] = np.maximum(rates, _slopes_below(scaled) * LEVEL / LOCAL_LEVEL).clip(max=1)
    return q


def _slopes_below(heights: Values) -> Values:
    """At each point (1, h1), (2, h2)..., the slope of their lower convex hull from (0, 0)."""
    rises: list[float] = []
    runs: list[int] = []
    for rise in np.diff(heights, prepend=0).tolist():
        run = 1
        while rises and rises[-1] * run >= rise * runs[-1]:
            rise, run = rise + rises.pop(), run + runs.pop()
        rises.append(rise)
        runs.append(run)
    return np.repeat(np.divide(rises, runs), runs)
