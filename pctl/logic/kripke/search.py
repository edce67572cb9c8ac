"""Graph searches on the rows of a sparse matrix."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from pctl.logic.kripke.structure import States

Indices = NDArray[np.int32]
Values = NDArray[np.float64]


@njit(cache=True)
def within(indptr: Indices, indices: Indices, seeds: Indices, free: States, depth: int) -> States:
    """The free states that at most `depth` edges lead to from a seed, through free states."""
    unseen = free.copy()
    queue = np.empty(len(free) + len(seeds), np.int32)
    for place in range(len(seeds)):
        queue[place] = seeds[place]
    head, tail = 0, len(seeds)
    while depth > 0 and head < tail:
        level, head, depth = range(head, tail), tail, depth - 1
        for place in level:
            for edge in range(indptr[queue[place]], indptr[queue[place] + 1]):
                state = indices[edge]
                if unseen[state]:
                    unseen[state] = False
                    queue[tail] = state
                    tail += 1
    return free & ~unseen


@njit(cache=True)
def first_seed(indptr: Indices, indices: Indices, seeds: Indices) -> Indices:
    """For each state, the first of the seeds from which edges lead to it, or -1."""
    found = np.full(len(indptr) - 1, -1, np.int32)
    stack = np.empty(len(found), np.int32)
    for seed in seeds:
        if found[seed] >= 0:
            continue
        found[seed] = stack[0] = seed
        top = 1
        while top:
            top -= 1
            for edge in range(indptr[stack[top]], indptr[stack[top] + 1]):
                state = indices[edge]
                if found[state] < 0:
                    found[state] = seed
                    stack[top] = state
                    top += 1
    return found


@njit(cache=True)
def components(indptr: Indices, indices: Indices, free: States) -> tuple[Indices, Indices]:
    """The strongly connected components of the free states, each after all that it leads to.

    Component c is `members[bounds[c]:bounds[c + 1]]`, in the order of the states' numbers.
    This is Tarjan's algorithm.
    """
    size = len(free)
    # 0 before the visit, then the lowest visit number in reach, then `size` + 1 + the component.
    low = np.zeros(size, np.int32)
    for state in range(size):
        if not free[state]:
            low[state] = size + 1
    path = np.empty((size, 3), np.int32)  # state, next edge, visit number
    waiting = np.empty(size, np.int32)
    bounds = np.zeros(size + 2, np.int32)
    visits = count = top = 0
    for root in range(size):
        depth, entered = -1, root if low[root] == 0 else -1
        while entered >= 0 or depth >= 0:
            if entered >= 0:
                visits += 1
                depth += 1
                path[depth, 0], path[depth, 1], path[depth, 2] = entered, indptr[entered], visits
                low[entered], waiting[top] = visits, entered
                top += 1
            state, entered = path[depth, 0], -1
            for edge in range(path[depth, 1], indptr[state + 1]):
                if low[indices[edge]] == 0:
                    path[depth, 1], entered = edge, indices[edge]
                    break
                low[state] = min(low[state], low[indices[edge]])
            if entered >= 0:
                continue
            if low[state] == path[depth, 2]:
                bounds[count + 2] = bounds[count + 1]
                while low[state] <= size:
                    top -= 1
                    low[waiting[top]] = size + 1 + count
                    bounds[count + 2] += 1
                count += 1
            depth -= 1
    # Filling component c moves `bounds[c + 1]` from its start to its end.
    members = np.empty(visits, np.int32)
    for state in range(size):
        if free[state]:
            members[bounds[low[state] - size]] = state
            bounds[low[state] - size] += 1
    return members, bounds[: count + 1]
