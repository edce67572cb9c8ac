"""Least squares that several methods share."""

import numpy as np
from scipy.special import chdtrc

from pctl.crosscheck.protocol import Case, Table
from pctl.crosscheck.timeline import Floats

NEGLIGIBLE = 1e-9
"""The share of a variance below which what is left counts as rounding error."""
_CURVED_LAGS = 3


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
    return targets - centred @ (root @ (root.T @ (centred.T @ targets)))


def partialled(effect: Floats, features: Floats, held: Floats) -> tuple[Floats, Floats]:
    """The effect less the held terms, and an orthonormal basis of what the features add to them."""
    left = residuals(np.column_stack([effect, features]), held)
    floor = NEGLIGIBLE * len(effect) * features.var(axis=0).max()
    errors = left[:, 0] * (left[:, 0].var() > NEGLIGIBLE * effect.var())
    return errors, left[:, 1:] @ whitening(left[:, 1:].T @ left[:, 1:], floor)


def bends(columns: Floats) -> Floats:
    """Two more features for each column, which let a fit follow a U or an S."""
    standard = np.clip((columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-300), -4, 4)
    return np.column_stack([standard * standard, standard / (0.5 + np.abs(standard))])


def curved_past(case: Case, table: Table) -> Floats:
    """Bends and products of the effect's latest values.

    Without them, any series that mirrors the effect's past would stand in for its curved dynamics.
    """
    past = table.held[:, : min(len(case.effect.lags), _CURVED_LAGS)]
    first, second = np.triu_indices(past.shape[1], 1)
    return np.column_stack([bends(past), past[:, first] * past[:, second]])


def robust_p_value(errors: Floats, features: Floats) -> float:
    """A score test with each row's own variance (White, 1980), on the result of `partialled`.

    The F test takes one coincidence of two rare events for overwhelming evidence. This does not.
    """
    if not features.size or not errors.any():
        return 1.0
    products = features * errors[:, None]
    variances, directions = np.linalg.eigh(products.T @ products)
    # Rare events that never coincide would give a variance near zero, so the usual one is a floor.
    scores = products.sum(axis=0) @ directions / np.sqrt(np.maximum(variances, errors.var()))
    return float(chdtrc(len(scores), scores @ scores))


def cautious_p_value(case: Case, table: Table) -> float:
    """The robust test of a case's lags, given its held terms and the effect's curved past."""
    held = np.column_stack([table.held, curved_past(case, table)])
    return robust_p_value(*partialled(table.effect, table.cause, held))


def over_window(p_values: Floats) -> float:
    """One p-value for a window from one for each of its lags (Simes, 1986)."""
    ordered = np.sort(p_values)
    return float((ordered * len(ordered) / np.arange(1, len(ordered) + 1)).min())
