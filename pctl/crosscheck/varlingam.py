"""VAR-LiNGAM (Hyvärinen et al., 2010): non-Gaussian noise orders what happens within one step."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from pctl.crosscheck.protocol import Case, Evidence, Method, Table, Untestable
from pctl.crosscheck.regression import (
    NEGLIGIBLE,
    cautious_p_value,
    lost_by_sampling,
    residuals,
    slopes,
)
from pctl.crosscheck.timeline import Floats

_MOST_ROWS = 20_000
_GAUSSIAN_LEVEL = 0.001


def var_lingam(case: Case) -> Evidence:
    """The lagged coefficients once a same-step effect of the cause, if any, is taken out.

    causal-learn's VARLiNGAM class knows neither gaps nor entities. So its two stages run here: an
    autoregression on the complete rows, then its DirectLiNGAM on the residuals.
    """
    from causallearn.search.FCMBased.lingam import DirectLiNGAM

    lags = case.cause.lags
    terms = [(case.effect, 0), (case.cause, 0), *((case.cause, lag) for lag in lags), *case.held]
    rows, matrix = case.complete(terms)
    rows, matrix = rows[-_MOST_ROWS:], matrix[-_MOST_ROWS:]
    case.require_variation(rows)
    noise = residuals(matrix[:, :2], matrix[:, 2:])
    if (noise.var(axis=0) <= NEGLIGIBLE * matrix[:, :2].var(axis=0)).any():
        raise Untestable("one series follows exactly from the past, which leaves no noise to use")
    normality = min(_jarque_bera(column) for column in noise.T)
    if normality > _GAUSSIAN_LEVEL:
        raise Untestable(f"the residuals are Gaussian (Jarque-Bera p = {normality:.2g})")
    same_step = DirectLiNGAM().fit(noise).adjacency_matrix_[0, 1]

    tested, held = matrix[:, 2 : 2 + len(lags)], matrix[:, 2 + len(lags) :]
    table = Table(rows, matrix[:, 0], tested, held)
    p_value = cautious_p_value(case, table)
    if same_step:
        # If a shared shock made the same-step effect, holding it fixed would itself make lags.
        table = replace(table, held=np.column_stack([held, matrix[:, 1]]))
        p_value = max(p_value, cautious_p_value(case, table))
    coefficients = slopes(case, table)
    best = max(lags, key=lambda lag: abs(coefficients[lag]))
    detail = (
        f"standardised coefficient {coefficients[best]:.3f} at lag {best} and "
        f"{same_step:.3f} within a step, Jarque-Bera p = {normality:.2g}, {len(rows):,} rows"
    )
    blind = lost_by_sampling(case, len(rows))
    return Evidence(coefficients[best], p_value, detail, blind, coefficients)


def _jarque_bera(noise: Floats) -> float:
    standard = noise / noise.std()
    skew, kurtosis = np.mean(standard**3), np.mean(standard**4) - 3
    return float(chdtrc(2, len(noise) * (skew**2 / 6 + kurtosis**2 / 24)))


method = Method(var_lingam, needs=("causallearn.search.FCMBased.lingam",), extra="varlingam")
