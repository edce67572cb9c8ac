"""Choosing the few lagged terms, out of all columns, that could explain a link away."""

from dataclasses import dataclass

import numpy as np

from pctl.crosscheck.timeline import Floats, Timeline

Term = tuple[int, int]
"""A series, by its index in the pool, and a lag."""

MOST_COLUMNS = 8
MOST_TERMS = 32


class Pool:
    """The covariances of some series at any lag, each lag computed once for all cases."""

    def __init__(self, series: list[Floats], timeline: Timeline) -> None:
        self._timeline = timeline
        self._matrix = np.zeros((len(series), len(timeline)), np.float32)
        rows = np.arange(len(timeline))
        for row, values in zip(self._matrix, series, strict=True):
            known = ~np.isnan(values)
            if known.any():
                # Bridged gaps serve only to rank terms. No test sees them.
                bridged = values if known.all() else np.interp(rows, rows[known], values[known])
                row[:] = bridged / (values[known].std() or 1.0)
                # A fitted drift fades towards 0 between rare events, and products that underflow
                # are a hundred times slower.
                row[np.abs(row) < 1e-12] = 0
        self._covariances: dict[int, Floats] = {}

    def __len__(self) -> int:
        return len(self._matrix)

    def against(self, term: Term, lags: list[int]) -> Floats:
        """The covariance of one term with every series (columns) at each lag (rows)."""
        index, lag = term
        return np.array([self._at(other - lag)[index] for other in lags])

    def variances(self) -> Floats:
        return np.diag(self._at(0))

    def _at(self, lag: int) -> Floats:
        """Entry (i, j) is the covariance of series i now with series j `lag` steps earlier."""
        if lag < 0:
            return self._at(-lag).T
        if lag not in self._covariances:
            matrix, edge = self._matrix, self._timeline.edge(lag)
            across = edge[edge >= lag]
            products = matrix[:, lag:] @ matrix[:, : max(matrix.shape[1] - lag, 0)].T
            products -= matrix[:, across] @ matrix[:, across - lag].T
            self._covariances[lag] = products.astype(float) / len(self._timeline)
        return self._covariances[lag]


@dataclass(frozen=True)
class Search:
    effect: int
    tested: list[Term]
    forced: list[Term]
    """Held fixed in any case."""
    candidates: list[int]
    lags: list[int]
    rows: int


def choose_terms(pool: Pool, search: Search) -> list[Term]:
    """Forward selection that favours terms tied to both the effect and the tested lags.

    A term enters if it clearly predicts the effect, or does so faintly while it clearly predicts
    the cause: leaving such a term out is what makes a false link.
    """
    lags = sorted({0, *search.lags, *(lag for _, lag in search.tested + search.forced)})
    place = {lag: row for row, lag in enumerate(lags)}
    with_effect = pool.against((search.effect, 0), lags)
    with_cause = sum(pool.against(term, lags) for term in search.tested)
    assert isinstance(with_cause, np.ndarray)
    cause_variance = sum(with_cause[place[lag], index] for index, lag in search.tested)
    variances = np.tile(pool.variances(), (len(lags), 1))
    allowed = np.zeros(variances.shape, bool)
    allowed[np.ix_([place[lag] for lag in search.lags], search.candidates)] = True

    factors: list[Floats] = []
    chosen: list[Term] = []
    forced = list(search.forced)
    while len(chosen) < min(MOST_TERMS, search.rows // 20):
        if forced:
            index, lag = forced.pop()
        else:
            scale = np.sqrt(search.rows / np.maximum(variances, 1e-9))
            on_effect = np.abs(with_effect) * scale / max(variances[0, search.effect], 1e-9) ** 0.5
            on_cause = np.abs(with_cause) * scale / max(cause_variance, 1e-9) ** 0.5
            clear = (on_effect > 3) | ((on_effect > 1.5) & (on_cause > 3))
            score = on_effect * (on_cause + on_effect / 4) * (allowed & clear & (variances > 1e-5))
            if not score.any():
                break
            row, index = map(int, np.unravel_index(score.argmax(), score.shape))
            lag = lags[row]
            chosen.append((index, lag))
            columns = {series for series, _ in chosen} | {search.effect}
            if len(columns) > MOST_COLUMNS:
                allowed[:, [i for i in range(len(pool)) if i not in columns]] = False
        cell = (place[lag], index)
        if variances[cell] <= 1e-5:
            continue
        # One step of a Cholesky factorisation partials the new term out of everything.
        spread = variances[cell] ** 0.5
        factor = (pool.against((index, lag), lags) - sum(f * f[cell] for f in factors)) / spread
        factors.append(factor)
        cause_part = with_cause[cell] / spread
        with_effect = with_effect - factor * (with_effect[cell] / spread)
        with_cause = with_cause - factor * cause_part
        cause_variance -= cause_part**2
        variances = variances - factor**2
    return chosen
