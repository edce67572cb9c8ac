"""Least squares that several methods share."""

from functools import lru_cache

import numpy as np
from scipy.special import chdtrc

from pctl.crosscheck.protocol import Case, Table
from pctl.crosscheck.timeline import Floats

NEGLIGIBLE = 1e-9
"""The share of a variance below which what is left counts as rounding error."""
PLAIN = 0.01
"""The p-value below which a regression plainly sees a link."""
_CURVED_LAGS = 3
_CURVED_RIVALS = 4
_HINGED_RIVALS = 2
_KNOTS = (0.02, 0.08, 0.18, 0.33, 0.5, 0.67, 0.82, 0.92, 0.98)


def whitening(gram: Floats, floor: float = 0.0) -> Floats:
    """W such that X @ W is an orthonormal basis of X's columns, given X'X. Twins count once."""
    sizes, directions = np.linalg.eigh(gram)
    kept = sizes > max(floor, NEGLIGIBLE * 1e-2 * sizes.max(initial=0.0))
    return directions[:, kept] / np.sqrt(sizes[kept])


def residuals(targets: Floats, regressors: Floats) -> Floats:
    """What least squares on the regressors and a constant leaves of each target."""
    centred = regressors - regressors.mean(axis=0)
    targets = targets - targets.mean(axis=0)
    root = whitening(centred.T @ centred)
    targets -= centred @ (root @ (root.T @ (centred.T @ targets)))
    return targets


def partialled(effect: Floats, features: Floats, held: Floats) -> tuple[Floats, Floats]:
    """The effect less the held terms, and an orthonormal basis of what the features add to them."""
    left = residuals(np.column_stack([effect, features]), held)
    floor = NEGLIGIBLE * len(effect) * features.var(axis=0).max()
    errors = left[:, 0] * (left[:, 0].var() > NEGLIGIBLE * effect.var())
    return errors, left[:, 1:] @ whitening(left[:, 1:].T @ left[:, 1:], floor)


def slopes(case: Case, table: Table) -> dict[int, float]:
    """The coefficient of each tested lag, given the other lags and the held terms."""
    left = residuals(np.column_stack([table.effect, table.cause]), table.held)
    coefficients = np.linalg.lstsq(left[:, 1:], left[:, 0])[0]
    return dict(zip(case.cause.lags, coefficients.tolist(), strict=True))


def bends(columns: Floats) -> Floats:
    """Two more features for each column, which let a fit follow a U or an S."""
    standard = np.clip((columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-300), -4, 4)
    return np.column_stack([standard * standard, standard / (0.5 + np.abs(standard))])


def curved_terms(case: Case, table: Table) -> Floats:
    """Bends and products of the effect's latest values, and of the terms most like the cause.

    Without them, a series that mirrors one of these would stand in for its curved influence.
    """
    own = len(case.effect.lags)
    past = table.held[:, : min(own, _CURVED_LAGS)]
    rest = table.held[:, own:]
    cause = table.cause - table.cause.mean(axis=0)
    likeness = np.abs(cause.T @ rest).max(axis=0) / (rest.std(axis=0) + 1e-9)
    rivals = rest[:, np.argsort(-likeness)[: min(_CURVED_RIVALS, len(rest) // 50)]]
    curved = np.column_stack([past, rivals])
    first, second = np.triu_indices(curved.shape[1], 1)
    columns = [*bends(curved).T, *(curved.T[first] * curved.T[second])]
    # Two alarms with thresholds on one driver share a step in it, which bends are too stiff for.
    for rival in rivals.T[: min(_HINGED_RIVALS, len(rivals) // 150)]:
        knots = np.unique(np.quantile(rival[:: len(rival) // 2_000 + 1], _KNOTS))
        columns += list(np.maximum(rival - knots[:, None], 0))
    return np.array(columns).T


def robust_p_value(errors: Floats, features: Floats) -> float:
    """A score test with each row's own variance (White, 1980), on orthonormal features.

    The F test takes one coincidence of two rare events for overwhelming evidence. This does not.
    """
    features = features[:, features.any(axis=0)]
    if not features.size or not errors.any():
        return 1.0
    products = features * errors[:, None]
    variances, directions = np.linalg.eigh(products.T @ products)
    # Rare events that never coincide would give a variance near zero, so the usual one is a floor.
    scores = products.sum(axis=0) @ directions / np.sqrt(np.maximum(variances, errors.var()))
    return float(chdtrc(len(scores), scores @ scores))


def cautious_p_value(case: Case, table: Table) -> float:
    """The robust test of a case's lags, given its held terms and their curves."""
    return robust_p_value(*_net(case, table))


def lag_p_values(case: Case) -> list[float]:
    """The same for each lag by itself, also given the lags before it in time."""
    errors, features = _net(case, case.table)
    return [robust_p_value(errors, feature[:, None]) for feature in features.T]


@lru_cache(maxsize=1)
def _net(case: Case, table: Table) -> tuple[Floats, Floats]:
    """Like `partialled`, with a column for each lag. Methods ask for it one after another."""
    held = np.column_stack([table.held, curved_terms(case, table)])
    left = residuals(np.column_stack([table.effect, table.cause]), held)
    errors = left[:, 0] * (left[:, 0].var() > NEGLIGIBLE * table.effect.var())
    features = np.asfortranarray(left[:, 1:])
    floor = NEGLIGIBLE * len(errors) * table.cause.var(axis=0).max()
    for k in reversed(range(features.shape[1])):
        feature, deeper = features[:, k], features[:, k + 1 :]
        feature -= deeper @ (deeper.T @ feature)
        size = feature @ feature
        feature *= size**-0.5 if size > floor else 0.0
    return errors, features


def lost_by_sampling(case: Case, rows: int) -> str:
    """For `Evidence.blind`: whether the rows that a method left out hold a link."""
    if 2 * rows > len(case.table.rows) or cautious_p_value(case, case.table) >= PLAIN:
        return ""
    return "a regression on all rows sees a link, and this method uses too few of them to deny it"


def over_window(p_values: Floats) -> float:
    """One p-value for a window from one for each of its lags (Simes, 1986)."""
    ordered = np.sort(p_values)
    return float((ordered * len(ordered) / np.arange(1, len(ordered) + 1)).min())
