"""Solve a large system that mixes slowly, such as a grid, in memory linear in its size.

Sweeps remove the error that differs between neighbours. What is left is smooth, and is solved for
on a smaller chain in which strongly linked states are merged (aggregation multigrid).
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from pctl.logic.kripke.elimination import System, cost, eliminate, rate_matrix, system_of
from pctl.logic.kripke.search import Indices, Values
from pctl.logic.kripke.sweeps import PRECISION

COARSEST = 100
BALANCING_STEPS = 60
RESTARTS = 60
DIRECTIONS = 10


@dataclass(frozen=True)
class _Level:
    system: System
    groups: Indices
    """The state of the next level that each state is merged into."""


def multigrid(system: System) -> Values | None:
    """The solution, or None if the corrections do not die away."""
    system = _balanced(system)
    levels = _hierarchy(system)
    values = np.zeros(len(system.leak))
    for _ in range(RESTARTS):
        correction = _krylov(levels, system.gain - _apply(system, values), DIRECTIONS)
        values += correction
        # Small corrections alone could also mean that the search has stalled.
        if np.abs(correction).max() <= PRECISION * values.max():
            left = _cycle(levels, system.gain - _apply(system, values))
            return values if np.abs(left).max() <= 10 * PRECISION * values.max() else None
    return None


def _balanced(system: System) -> System:
    """Weigh each equation by how often its state is visited, as merging states presumes."""
    rates = rate_matrix(system)
    moves = rates.sum(axis=1)
    weights, inflow = np.ones(len(moves)), rates.T.tocsr()
    for _ in range(BALANCING_STEPS):
        weights = 0.25 * weights + 0.75 * (inflow @ weights) / moves
    scaled = system.rates * np.repeat(weights, np.diff(system.indptr))
    return system._replace(rates=scaled, leak=system.leak * weights, gain=system.gain * weights)


def _hierarchy(system: System) -> list[_Level]:
    levels = []
    while len(system.leak) > COARSEST:
        coarse, groups = system, np.arange(len(system.leak), dtype=np.int32)
        weakest = np.zeros(len(groups))
        for _ in range(2):
            rates = rate_matrix(coarse)
            links = rates + rates.T
            pairs = _pairs(system_of(links, coarse.leak, coarse.gain), weakest)
            coarse, groups = _merged(coarse, pairs), pairs[groups]
            # Sweeps cannot even out a group whose halves are joined far more weakly than within.
            weakest = np.bincount(pairs, links.max(axis=1).toarray()) / 100
        levels.append(_Level(system, groups))
        system = coarse
    return [*levels, _Level(system, np.empty(0, np.int32))]


def _merged(system: System, groups: Indices) -> System:
    sources, targets = np.repeat(groups, np.diff(system.indptr)), groups[system.indices]
    between = sources != targets
    leak = _summed(system.leak, groups)
    entries = (system.rates[between], (sources[between], targets[between]))
    return system_of(csr_array(entries, shape=(len(leak), len(leak))), leak, np.zeros(len(leak)))


def _summed(values: Values, groups: Indices) -> Values:
    return np.bincount(groups, values).astype(np.float64, copy=False)


def _krylov(levels: list[_Level], residual: Values, steps: int) -> Values:
    """Combine the results of a few cycles so as to leave the smallest residual."""
    solution = np.zeros(len(residual))
    earlier: list[tuple[Values, Values]] = []
    for _ in range(steps):
        direction = _cycle(levels, residual)
        image = _apply(levels[0].system, direction)
        for old_direction, old_image in earlier:
            overlap = image @ old_image
            direction -= overlap * old_direction
            image -= overlap * old_image
        length = np.linalg.norm(image)
        if not length > 0:
            break
        direction /= length
        image /= length
        earlier.append((direction, image))
        step = image @ residual
        solution += step * direction
        residual = residual - step * image
    return solution


def _cycle(levels: list[_Level], residual: Values) -> Values:
    system, groups = levels[0].system._replace(gain=residual), levels[0].groups
    if len(levels) == 1:
        return eliminate(system, cost(system)[1])
    values = np.zeros(len(residual))
    _relax(system, values, True)
    coarse = _summed(residual - _apply(system, values), groups)
    smooth = _krylov(levels[1:], coarse, 2) if len(levels) > 2 else _cycle(levels[1:], coarse)
    values += smooth[groups]
    _relax(system, values, False)
    return values


@njit(cache=True)
def _pairs(links: System, weakest: Values) -> Indices:
    """Group each state with its strongest free neighbour, or else with its strongest one."""
    groups = np.full(len(links.leak), -1, np.int32)
    count = 0
    for row in range(len(groups)):
        if groups[row] >= 0:
            continue
        best, best_rate, free, free_rate = row, 0.0, row, 0.0
        for edge in range(links.indptr[row], links.indptr[row + 1]):
            column, rate = links.indices[edge], links.rates[edge]
            if rate < max(weakest[row], weakest[column]):
                continue
            if rate > best_rate:
                best, best_rate = column, rate
            if rate > free_rate and groups[column] < 0:
                free, free_rate = column, rate
        if free_rate >= best_rate / 4:
            groups[row] = groups[free] = count
            count += 1
        else:
            groups[row] = groups[best]
    return groups


@njit(cache=True)
def _apply(system: System, values: Values) -> Values:
    """The left side of the equations. Taking differences first keeps it exact for smooth values."""
    result = system.leak * values
    for row in range(len(values)):
        for edge in range(system.indptr[row], system.indptr[row + 1]):
            result[row] += system.rates[edge] * (values[row] - values[system.indices[edge]])
    return result


@njit(cache=True, error_model="numpy")
def _relax(system: System, values: Values, forwards: bool) -> None:
    for place in range(len(values)):
        row = place if forwards else len(values) - 1 - place
        inflow, pivot = system.gain[row], system.leak[row]
        for edge in range(system.indptr[row], system.indptr[row + 1]):
            inflow += system.rates[edge] * values[system.indices[edge]]
            pivot += system.rates[edge]
        values[row] = inflow / pivot
