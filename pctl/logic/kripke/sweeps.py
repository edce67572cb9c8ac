"""Solve a system that mixes fast by iteration, with a proven bound on the error."""

import numpy as np
from numba import njit

from pctl.logic.kripke.elimination import System
from pctl.logic.kripke.search import Values

PRECISION = 1e-11
PATIENCE = 24
"""The number of sweeps within which the error must fall threefold, after as many to warm up."""


def iterate(system: System) -> Values | None:
    """Gauss-Seidel sweeps, or None if they converge too slowly.

    Each sweep accounts for some more of a state's probability of leaving, and a share of that
    succeeds. Later shares are averages of the present ones, so their range bounds the value of
    all that remains. The range closes as fast as the chain mixes, even if it almost never leaks.
    """
    latest, total = np.zeros((len(system.leak), 2)), np.zeros((len(system.leak), 2))
    sweeps, earlier_error = 0, np.inf
    while True:
        lowest, highest, remaining = _sweep(system, latest, total, 0.0 if sweeps else 1.0)
        error = remaining * (highest - lowest)
        if error <= PRECISION * highest:
            return total[:, 0] + np.maximum(1 - total[:, 1], 0) * (lowest + highest) / 2
        sweeps += 1
        if sweeps % PATIENCE == 0:
            if error > earlier_error / 3:
                return None
            earlier_error = error


@njit(cache=True, error_model="numpy")
def _sweep(system: System, latest: Values, total: Values, fresh: float) -> tuple[float, ...]:
    """Columns 0 and 1 hold the probabilities of succeeding and of leaving."""
    indptr, indices, rates, leak, gain = system
    lowest, highest, least_left = 1.0, 0.0, 1.0
    # Models mostly number a state before its successors, so values travel further backwards.
    for row in range(len(leak) - 1, -1, -1):
        won, left, pivot = fresh * gain[row], fresh * leak[row], leak[row]
        for edge in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
            column = np.uint32(indices[edge])
            won += rates[edge] * latest[column, 0]
            left += rates[edge] * latest[column, 1]
            pivot += rates[edge]
        latest[row, 0], latest[row, 1] = won / pivot, left / pivot
        total[row, 0] += latest[row, 0]
        total[row, 1] += latest[row, 1]
        least_left = min(least_left, total[row, 1])
        if left > 0:
            lowest, highest = min(lowest, won / left), max(highest, won / left)
    return lowest, highest, max(1 - least_left, 0.0)
