"""Conditional transfer entropy (Schreiber, 2000), in nats."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from pctl.crosscheck import surrogates
from pctl.crosscheck.context import without_context
from pctl.crosscheck.protocol import Case, Evidence, Method, Table
from pctl.crosscheck.regression import bends, curved_terms, lost_by_sampling, partialled, residuals
from pctl.crosscheck.timeline import Floats
from pctl.data.axis import Indices

_MOST_ROWS = 10_000
_MOST_LOG_ROWS = 50_000
_MOST_SYMBOLS = 8
_PAIRED_LAGS = 4


def transfer_entropy(case: Case) -> Evidence:
    """How much the cause's lags lower the entropy of the effect, given the held terms.

    The cause may move the effect's mean along a line, move it along a curve, or change its spread.
    Each way is scored against rotations of what the held terms leave unexplained.
    """
    table = case.table.at_most(_MOST_LOG_ROWS if case.timeline.is_log else _MOST_ROWS)
    case.require_variation(table.rows)
    discrete = max(case.cause.distinct, case.effect.distinct) <= _MOST_SYMBOLS
    curved = [k for k, (series, _) in enumerate(case.held) if series.distinct > 2]
    held = np.column_stack([table.held, bends(table.held[:, curved]), curved_terms(case, table)])
    errors, straight = partialled(table.effect, table.cause, held)
    if not errors.any():
        return Evidence(0.0, 1.0, "the effect follows exactly from the held terms")
    _, bent = partialled(errors, _curves(case, table), np.column_stack([held, straight]))
    both = np.column_stack([straight, bent])
    ways = {"linear": (errors, straight), "curved": (errors, bent)}
    if case.effect.distinct > 2:
        ways["spread"] = (_spread(case, table, errors, held), both)

    shifts = surrogates.shifts(len(errors), case.cause.lags[-1], case.settings.seed)
    p_values = {}
    for way, (response, features) in ways.items():
        if features.size:
            scores = np.square(surrogates.rotated_scores(response, features, shifts)).sum(axis=1)
            # Rotations part the events of a busy entity, which makes coincidences look too rare.
            least = float(chdtrc(features.shape[1], scores[0]))
            p_values[way] = max(least, surrogates.p_value(scores[0], scores[1:]))
    if discrete:
        nats = _counted(case, table, shifts[:5])
    else:
        nats = _gaussian(errors, both)
        if "spread" in ways:
            # Errors that still held the change in the mean would count it a second time.
            nats += _gaussian(_spread(case, table, errors - both @ (both.T @ errors), held), both)
    strongest = min(p_values, key=p_values.__getitem__)
    detail = (
        f"{nats:.4f} nats ({'counted' if discrete else 'modelled'}), mostly {strongest}, "
        f"{len(errors):,} rows, {len(shifts)} surrogates"
    )
    p_value = min(1.0, p_values[strongest] * len(p_values))
    return Evidence(nats, p_value, detail, lost_by_sampling(case, len(errors)))


def _curves(case: Case, table: Table) -> Floats:
    """Bends in each lag, and products with each other and with the effect's last value."""
    factors = np.column_stack([table.held[:, 0], table.cause[:, :_PAIRED_LAGS]])
    first, second = np.triu_indices(factors.shape[1], 1)
    products = factors[:, first] * factors[:, second]
    return np.column_stack([products, bends(table.cause)]) if case.cause.distinct > 2 else products


def _spread(case: Case, table: Table, errors: Floats, held: Floats) -> Floats:
    """The size of each error, less what the context and the held terms say about it."""
    sizes = np.full(len(case.timeline), np.nan)
    sizes[table.rows] = np.abs(errors)
    adjusted = without_context(sizes, case.timeline, may_difference=False).values
    # Rough stretches last, and any series that shares them would seem to announce them.
    before = np.nan_to_num([case.timeline.lagged(adjusted, lag) for lag in range(1, 9)])
    return residuals(adjusted[table.rows], np.column_stack([held, before.T[table.rows]]))


def _gaussian(errors: Floats, features: Floats) -> float:
    """Half the log ratio of the error variances, less what that many idle features would give."""
    explained = np.square(features.T @ errors).sum() / max(errors @ errors, 1e-300)
    return float(-0.5 * np.log(max(1 - explained, 1e-12)) - features.shape[1] / (2 * len(errors)))


def _counted(case: Case, table: Table, shifts: Indices) -> float:
    """The plug-in estimate from the recorded symbols, less its mean over some rotations."""

    def states(terms: list[tuple[Floats, int]]) -> Indices:
        code = np.zeros(len(table.rows), np.int64)
        for values, lag in terms:
            code = _joined(code, np.nan_to_num(case.timeline.lagged(values, lag)[table.rows]))
        return code

    effect = states([(case.effect.recorded, 0)])
    cause = states([(case.cause.recorded, lag) for lag in case.cause.lags])
    given = states([(case.effect.recorded, lag) for lag in case.effect.lags[:3]])
    if table.held.shape[1] > len(case.effect.lags[:3]):
        # The remaining terms enter through their forecast, since their joint states are too many.
        forecast = table.effect - residuals(table.effect, table.held)
        given = _joined(given, np.digitize(forecast, np.histogram_bin_edges(forecast, 4)[1:-1]))

    def uncertainty(state: Indices) -> float:
        return _entropy(state * _MOST_SYMBOLS + effect) - _entropy(state)

    rotated = np.mean([uncertainty(_joined(given, np.roll(cause, by))) for by in shifts])
    return float(rotated - uncertainty(_joined(given, cause)))


def _joined(code: Indices, symbols: np.ndarray) -> Indices:
    """One small code for each pair of a code and a symbol."""
    numbers, levels = pd.factorize(symbols)
    return pd.factorize(code * len(levels) + numbers)[0]


def _entropy(codes: Indices) -> float:
    shares = np.bincount(codes) / len(codes)
    shares = shares[shares > 0]
    return float(-shares @ np.log(shares))


method = Method(transfer_entropy)
