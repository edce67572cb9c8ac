"""Solve for absorption probabilities by eliminating states, without ever subtracting.

A pivot is the sum of the ways out of a state, not one minus the way back (the idea of Grassmann,
Taksar and Heyman). So no digits cancel, however slowly the chain mixes.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from pctl.logic.kripke.search import Indices, Values


class System(NamedTuple):
    """For each state i: the sum over j of `rates`[i, j] (x[i] - x[j]) + leak[i] x[i] = gain[i].

    `rates` are the moves to other states of the system, in compressed rows. `leak` is the chance
    of leaving the system, and `gain` that of leaving it and then succeeding.
    """

    indptr: Indices
    indices: Indices
    rates: Values
    leak: Values
    gain: Values


def rate_matrix(system: System) -> csr_array:
    size = len(system.leak)
    return csr_array((system.rates, system.indices, system.indptr), shape=(size, size))


def system_of(rates: csr_array, leak: Values, gain: Values) -> System:
    return System(
        rates.indptr.astype(np.int32), rates.indices.astype(np.int32), rates.data, leak, gain
    )


@njit(cache=True)
def cost(system: System) -> tuple[float, int]:
    """Upper bounds on the operations and on the stored entries that `eliminate` needs."""
    size = len(system.leak)
    seen = np.zeros(size, np.bool_)
    stored = np.zeros(size + 1, np.int64)
    work, front = 0.0, 0  # front: the later states that some row so far moves to
    for row in range(size):
        first = row
        front -= seen[row]
        for edge in range(system.indptr[row], system.indptr[row + 1]):
            column = system.indices[edge]
            first = min(first, column)
            if column > row and not seen[column]:
                seen[column] = True
                front += 1
        work += stored[row] - stored[first] + row - first
        stored[row + 1] = stored[row] + front
    return work, stored[size]


@njit(cache=True, error_model="numpy")
def eliminate(system: System, entries: int) -> Values:
    """Rewrite each state in terms of later states only, then substitute from the last one back."""
    size = len(system.leak)
    starts = np.zeros(size + 1, np.int64)
    columns, shares = np.empty(entries, np.int32), np.empty(entries)
    leak, value = system.leak.copy(), system.gain.copy()
    pending, listed_by = np.zeros(size), np.full(size, -1, np.int32)
    for row in range(size):
        first, end = row, starts[row]
        for edge in range(system.indptr[row], system.indptr[row + 1]):
            column = system.indices[edge]
            pending[column] = system.rates[edge]
            first = min(first, column)
            if column > row:
                listed_by[column], columns[end] = row, column
                end += 1
        for earlier in range(first, row):
            weight, pending[earlier] = pending[earlier], 0.0
            if weight == 0.0:
                continue
            leak[row] += weight * leak[earlier]
            value[row] += weight * value[earlier]
            for entry in range(starts[earlier], starts[earlier + 1]):
                column = columns[entry]
                pending[column] += weight * shares[entry]
                if column > row and listed_by[column] != row:
                    listed_by[column], columns[end] = row, column
                    end += 1
        pending[row], pivot = 0.0, leak[row]
        for entry in range(starts[row], end):
            pivot += pending[columns[entry]]
        for entry in range(starts[row], end):
            shares[entry], pending[columns[entry]] = pending[columns[entry]] / pivot, 0.0
        leak[row] /= pivot
        value[row] /= pivot
        starts[row + 1] = end
    for row in range(size - 1, -1, -1):
        for entry in range(starts[row], starts[row + 1]):
            value[row] += shares[entry] * value[columns[entry]]
    return value


def narrow_order(system: System) -> Indices:
    """An order that keeps neighbours close, with hubs (such as a reset state) last."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    links = rate_matrix(system)
    links = links + links.T
    degree = np.diff(links.indptr)
    is_hub = degree > 10 * degree.mean()
    rest = np.flatnonzero(~is_hub)
    order = reverse_cuthill_mckee(links[rest][:, rest], symmetric_mode=True)
    return np.concatenate([rest[order], np.flatnonzero(is_hub)])


def reordered(system: System, order: Indices) -> System:
    return system_of(rate_matrix(system)[order][:, order], system.leak[order], system.gain[order])
