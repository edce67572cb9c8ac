"""Look-ups on the axis that explanations need, each for many positions at once."""

import numpy as np
from numpy.typing import NDArray

from pctl.data import bits
from pctl.data.axis import Axis, Indices


def ranges(starts: Indices, stops: Indices) -> tuple[Indices, Indices]:
    """Every member of the ranges [start, stop): which range it is in, and its value."""
    sizes = np.maximum(stops - starts, 0)
    which = np.repeat(np.arange(len(sizes)), sizes)
    return which, np.arange(len(which)) + (starts - np.cumsum(sizes) + sizes)[which]


def looking_back(
    axis: Axis, occurrences: Indices, events: Indices, first: int, last: int
) -> tuple[Indices, Indices]:
    """For each event, the range of the sorted occurrences `first` to `last` steps before it."""
    earliest = np.maximum(events - last, axis.starts[axis.entity_at(events)])
    return np.searchsorted(occurrences, earliest), np.searchsorted(occurrences, events - first + 1)


def count_between(words: bits.Words, starts: Indices, stops: Indices) -> Indices:
    """The set bits in each range [start, stop), which may run past the end."""
    padded = np.append(words, np.uint64(0))
    totals = np.cumsum(np.bitwise_count(padded), dtype=np.int64)
    edges = np.minimum([starts, stops], 64 * len(words))
    before = totals[edges >> 6] - np.bitwise_count(
        padded[edges >> 6] >> (edges & 63).astype(np.uint64)
    )
    return before[1] - before[0]


def steps_in(axis: Axis, positions: Indices) -> Indices:
    """How many grid steps each position stands for."""
    if not len(axis.folds):
        return np.ones(len(positions), np.int64)
    fold = np.minimum(np.searchsorted(axis.folds, positions), len(axis.folds) - 1)
    return 1 + axis.folded[fold] * (axis.folds[fold] == positions)


def unfolded(axis: Axis, positions: Indices) -> Indices:
    """Where positions would lie if nothing were folded."""
    return positions + np.append(0, np.cumsum(axis.folded))[np.searchsorted(axis.folds, positions)]


def moved(axis: Axis, positions: Indices, steps: Indices | int) -> Indices:
    """The positions some grid steps later, or -1 where that leaves the entity's trace."""
    entity, places = axis.entity_at(positions), unfolded(axis, positions) + steps
    first, last = unfolded(axis, axis.starts)[entity], unfolded(axis, axis.stops - 1)[entity]
    ends = np.append(0, unfolded(axis, axis.folds) + axis.folded)
    passed = np.searchsorted(ends[1:], places, "right")
    folds = np.append(axis.folds, axis.size)
    found = np.minimum(places - ends[passed] + np.append(0, folds)[passed], folds[passed])
    return np.where((first <= places) & (places <= last), found, -1)


def run_edges(positions: Indices) -> tuple[Indices, Indices]:
    """For each of some sorted positions, the first and last of its run of consecutive ones."""
    begins: NDArray[np.bool_] = np.diff(positions, prepend=-2) > 1
    run = np.cumsum(begins) - 1
    return positions[begins][run], positions[np.roll(begins, -1)][run]
