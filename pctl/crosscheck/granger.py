"""Granger causality: does the cause's past improve a linear forecast of the effect?"""

from functools import lru_cache

import numpy as np

from pctl.crosscheck.protocol import Case, Evidence, Method, Series
from pctl.crosscheck.regression import cautious_p_value, slopes, whitening
from pctl.crosscheck.timeline import Floats

_MOST_OWN_LAGS = 12
_CHECKED_STEPS = 2_000


def granger(case: Case) -> Evidence:
    """The textbook pairwise F test, and the same given the other columns (Granger, 1969)."""
    checks = [
        _stationarity(side.values[:_CHECKED_STEPS].tobytes()) for side in (case.cause, case.effect)
    ]
    doubtful = any(adf > 0.05 and kpss < 0.05 for adf, kpss in checks)
    # An untested lag beyond the window keeps the F test valid on integrated series.
    spare = [(case.cause, case.cause.lags[-1] + 1)] if doubtful else []
    order = min(case.cause.lags[-1], _MOST_OWN_LAGS) + doubtful
    own = [(case.effect, lag) for lag in range(1, order + 1)]
    pair = [*own, *((case.cause, lag) for lag in case.earlier), *spare]
    statistic, p_value = _f_test(case, pair)
    detail = f"pairwise F = {statistic:.4f} (p = {p_value:.2g})"
    if case.others:
        statistic, p_value = _f_test(case, case.held + spare)
        detail += f", conditional F = {statistic:.4f} (p = {p_value:.2g})"
    robust = cautious_p_value(case, case.table)
    detail += f", robust p = {robust:.2g}, {len(case.table.rows):,} rows"
    for side, (adf, kpss) in zip((case.cause, case.effect), checks, strict=True):
        detail += f"; {side.name}: ADF p = {adf:.2g}, KPSS p = {kpss:.2g}"
    if doubtful:
        detail += "; not stationary, so one lag was added (Toda-Yamamoto)"
    return Evidence(statistic, max(p_value, robust), detail, slopes=slopes(case, case.table))


def _f_test(case: Case, held: list[tuple[Series, int]]) -> tuple[float, float]:
    from statsmodels.regression.linear_model import OLS

    tested = [(case.cause, lag) for lag in case.cause.lags]
    rows, matrix = case.complete([(case.effect, 0), *held, *tested])
    matrix -= matrix.mean(axis=0)
    # Any matrix with the same cross-products gives the same fit, and this one has few rows.
    gram = matrix.T @ matrix
    compact: Floats = (gram @ whitening(gram)).T
    fits = []
    for regressors in (compact[:, 1:], compact[:, 1 : 1 + len(held)]):
        model = OLS(compact[:, 0], regressors, hasconst=False)
        model.df_resid = len(rows) - 1 - np.linalg.matrix_rank(regressors, rtol=1e-6)
        fits.append(model.fit())
    if fits[0].df_resid == fits[1].df_resid or fits[1].ssr < 1e-9 * gram[0, 0]:
        return 0.0, 1.0
    statistic, p_value, _ = fits[0].compare_f_test(fits[1])
    return float(statistic), float(p_value)


@lru_cache(maxsize=256)
def _stationarity(start: bytes) -> tuple[float, float]:
    """The p-values of a unit root (ADF) and of stationarity (KPSS), or NaN without enough data."""
    from statsmodels.tsa.stattools import adfuller, kpss

    values = np.frombuffer(start)
    values = values[~np.isnan(values)]
    if len(values) < 20 or np.ptp(values) == 0:
        return np.nan, np.nan
    lags = int(4 * (len(values) / 100) ** 0.25)
    return adfuller(values, maxlag=lags, autolag=None)[1], kpss(values, nlags=3 * lags)[1]


method = Method(granger, needs=("statsmodels.tsa.stattools",), extra="granger")
