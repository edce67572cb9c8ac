"""Nonlinear least squares for many curves exp(-(distance / scale) ** shape) at once."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SHAPES = (1.0, 4.0)
"""From an exponential tail to nearly a cliff. A heavier tail would only follow noise."""
SCALES = (0.05, 1e5)
_BELL = 2.0
_ITERATIONS = 8


def decay(distance: NDArray, scale: Floats | float, shape: Floats | float) -> Floats:
    return np.exp(-((distance / scale) ** shape))


def fit_decays(distances: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """The scale and shape for each row of `heights`, in which NaN marks an absent point.

    One point cannot settle two parameters, so such a row gets the shape of a bell.
    """
    used = np.isfinite(heights).astype(float)
    heights = np.nan_to_num(heights)
    single = used.sum(axis=1) < 2
    log_scale, shape = _best_on_grid(distances, heights, used, single)
    log_distances = np.log(distances)

    def evaluate(log_scale: Floats, shape: Floats) -> tuple[Floats, Floats, Floats]:
        power = np.exp(np.minimum(shape[:, None] * (log_distances - log_scale[:, None]), 6))
        curve = np.exp(-power) * used
        return curve * power, heights - curve, ((heights - curve) ** 2).sum(axis=1)

    slope, residual, error = evaluate(log_scale, shape)
    damping = np.full(len(heights), 1e-3)
    for _ in range(_ITERATIONS):  # Levenberg-Marquardt, each row with its own damping
        by_scale = slope * shape[:, None]
        by_shape = slope * (log_scale[:, None] - log_distances)
        a = np.vecdot(by_scale, by_scale) * (1 + damping) + 1e-30
        b = np.vecdot(by_scale, by_shape)
        c = np.vecdot(by_shape, by_shape) * (1 + damping) + 1e-30
        pull_scale, pull_shape = np.vecdot(by_scale, residual), np.vecdot(by_shape, residual)
        step = np.where(single, 0, (a * pull_shape - b * pull_scale) / (a * c - b * b))
        new_shape = np.clip(shape + step, *SHAPES)
        # Solved after clipping, so that the scale still moves well along a bound of the shape.
        new_scale = np.clip(log_scale + (pull_scale - b * (new_shape - shape)) / a, *np.log(SCALES))
        new_slope, new_residual, new_error = evaluate(new_scale, new_shape)
        better = new_error < error
        log_scale[better], shape[better] = new_scale[better], new_shape[better]
        slope[better], residual[better] = new_slope[better], new_residual[better]
        error = np.minimum(error, new_error)
        damping *= np.where(better, 0.2, 20)
    return np.exp(log_scale), shape


def _best_on_grid(
    distances: Floats, heights: Floats, used: Floats, single: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """A start near the global minimum. Two matrix products give every row's error everywhere."""
    log_scales = np.repeat(np.arange(np.log(0.1), np.log(20 * distances[-1]), 0.15), 4)
    shapes = np.resize([SHAPES[0], 1.4, _BELL, 3.0], len(log_scales))
    curves = decay(distances[:, None], np.exp(log_scales), shapes)
    curves[curves < 1e-100] = 0  # subnormal numbers make the products many times slower
    errors = used @ curves**2 - 2 * heights @ curves
    errors[np.ix_(single, shapes != _BELL)] = np.inf
    best = errors.argmin(axis=1)
    return log_scales[best], shapes[best]
