"""The probability of a path formula in every state: the expected value of where the path stops.

A result is exactly 0 or 1 only if the graph says so. Every other result lies strictly between,
so that `P>0` and `P>=1` never depend on rounding.
"""

import numpy as np
from numba import njit

from pctl.errors import PctlError
from pctl.logic.kripke.elimination import System, cost, eliminate, narrow_order, reordered
from pctl.logic.kripke.multigrid import multigrid
from pctl.logic.kripke.search import Indices, Values, components, within
from pctl.logic.kripke.structure import Kripke, States
from pctl.logic.kripke.sweeps import iterate

ABOVE_ZERO = 1e-280
BELOW_ONE = 1 - 2.0**-53
WORTH_A_SEARCH = 10
"""The number of steps that cost as much as finding out which states they can change."""
CHEAP_WORK = 300
"""Operations for each transition up to which elimination is faster than iteration."""
MOST_ENTRIES = 100_000_000
"""The fill-in that elimination may store: 1.2 GB."""

Rows = tuple[Indices, Indices, Values]


def until(
    model: Kripke, hold: States, goal: States, window: tuple[int, int | None], *, weak: bool = False
) -> Values:
    """`hold U[start, end] goal`, or with `weak` `hold W[start, end] goal`."""
    start, end = window
    free = hold & ~goal
    values = (hold | goal if weak else goal).astype(np.float64)
    if end is None:
        _absorb(model, values, free)
    else:
        if end - start > WORTH_A_SEARCH:
            back, seeds = model.predecessors, np.flatnonzero(values != weak).astype(np.int32)
            free = within(back.indptr, back.indices, seeds, free, end - start)
        values = _advance(_rows(model), values, free, end - start)
    if start:
        # The states at the window's start need not satisfy `hold`. Those before it must.
        values = _advance(_rows(model), values, hold, 1) * hold
        values = _advance(_rows(model), values, hold, start - 1)
    return values


def always(model: Kripke, hold: States, window: tuple[int, int | None]) -> Values:
    """`G[start, end] hold`. One minus `F !hold` would lose the digits of a small probability."""
    start, end = window
    values = until(model, hold, np.zeros_like(hold), (0, end and end - start), weak=True)
    return _advance(_rows(model), values, np.ones_like(hold), start)


def complement(values: Values) -> Values:
    return np.where((values > 0) & (values < 1), np.minimum(1 - values, BELOW_ONE), 1 - values)


def _rows(model: Kripke) -> Rows:
    return model.transitions.indptr, model.transitions.indices, model.transitions.data


@njit(cache=True)
def _advance(rows: Rows, values: Values, free: States, steps: int) -> Values:
    """Replace each free state's value by the mean of its successors', `steps` times."""
    indptr, indices, chances = rows
    active = np.flatnonzero(free).astype(np.uint32)
    values, following = values.copy(), values.copy()
    for _ in range(steps):
        changed = False
        for state in active:
            mean, lowest, highest = 0.0, 1.0, 0.0
            for edge in range(np.uint32(indptr[state]), np.uint32(indptr[state + 1])):
                value = values[np.uint32(indices[edge])]
                mean += chances[edge] * value
                lowest, highest = min(lowest, value), max(highest, value)
            following[state] = lowest if lowest == highest else _strictly_between(mean)
            changed |= following[state] != values[state]
        values, following = following, values
        if not changed:
            break
    return values


@njit(cache=True)
def _strictly_between(value: float) -> float:
    return min(max(value, ABOVE_ZERO), BELOW_ONE)


def _absorb(model: Kripke, values: Values, free: States) -> None:
    """Solve the free states in place. Those that can never leave keep the value that they have."""
    rows = _rows(model)
    members, bounds = components(rows[0], rows[1], free)
    places = np.full(model.size, -1, np.int32)
    done = 0
    while True:
        done, hard = _settle(rows, values, members, bounds, places, done)
        if hard is None:
            return
        states = members[bounds[done] : bounds[done + 1]]
        values[states] = np.clip(_solve(hard), ABOVE_ZERO, BELOW_ONE)
        done += 1


@njit(cache=True, error_model="numpy")
def _settle(
    rows: Rows, values: Values, members: Indices, bounds: Indices, places: Indices, done: int
) -> tuple[int, System | None]:
    """Solve components in order, up to the first that is too costly to eliminate as it stands."""
    indptr, indices, chances = rows
    for component in range(done, len(bounds) - 1):
        first, stop = bounds[component], bounds[component + 1]
        for place in range(first, stop):
            places[members[place]] = place
        inner, leak, gain, lowest, highest = 0, 0.0, 0.0, 1.0, 0.0
        for place in range(first, stop):
            for edge in range(indptr[members[place]], indptr[members[place] + 1]):
                if places[indices[edge]] >= first:
                    inner += 1
                    continue
                value = values[indices[edge]]
                leak, gain = leak + chances[edge], gain + chances[edge] * value
                lowest, highest = min(lowest, value), max(highest, value)
        # Where every way out has one value, as for probability 0 and 1, the graph settles it.
        if lowest == highest:
            for place in range(first, stop):
                values[members[place]] = lowest
        elif leak and stop - first == 1:
            values[members[first]] = _strictly_between(gain / leak)
        elif leak:
            system = _system(rows, values, members[first:stop], places, inner)
            work, entries = cost(system)
            if work > CHEAP_WORK * inner + 1e6 or entries > MOST_ENTRIES:
                return component, system
            solved = eliminate(system, entries)
            if np.isnan(solved.sum()):
                return component, system
            for place in range(first, stop):
                values[members[place]] = _strictly_between(solved[place - first])
    return done, None


@njit(cache=True)
def _system(rows: Rows, values: Values, states: Indices, places: Indices, inner: int) -> System:
    indptr, indices, chances = rows
    starts, leak, gain = (
        np.zeros(len(states) + 1, np.int32),
        np.zeros(len(states)),
        np.zeros(len(states)),
    )
    columns, rates = np.empty(inner, np.int32), np.empty(inner)
    first, end = places[states[0]], 0
    for row in range(len(states)):
        for edge in range(indptr[states[row]], indptr[states[row] + 1]):
            column = places[indices[edge]] - first
            if column < 0:
                leak[row] += chances[edge]
                gain[row] += chances[edge] * values[indices[edge]]
            elif column != row:
                columns[end], rates[end] = column, chances[edge]
                end += 1
        starts[row + 1] = end
    return System(starts, columns[:end], rates[:end], leak, gain)


def _solve(system: System) -> Values:
    """Chains that fill in under elimination mostly mix fast, and slow ones are mostly narrow."""
    values = iterate(system)
    if values is not None:
        return values
    order = narrow_order(system)
    narrow = reordered(system, order)
    work, entries = cost(narrow)
    fits = entries <= MOST_ENTRIES
    if not fits or work > CHEAP_WORK * len(system.rates) + 1e9:
        values = multigrid(narrow)
    if values is None and fits:
        values = eliminate(narrow, entries)
    if values is None or np.isnan(values).any():
        raise PctlError(
            f"A part of the structure with {len(order):,} states is left too rarely for its "
            "probabilities to be computed accurately.",
            hint="Bound the operator, as in F<=1000.",
        )
    return values[np.argsort(order)]
