"""The one line of positions on which every entity's trace lies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pctl.data import bits
from pctl.data.clock import Clock

Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Axis:
    """Traces end to end, with long stretches in which nothing changes folded away.

    Entity i holds the positions `starts[i]` to `stops[i]` (exclusive), and its first position is
    grid step `first_steps[i]` of `clock`. At least `reach` positions that belong to no entity lie
    between two traces, so nothing that looks `reach` steps or less sees another entity.

    The position `folds[j]` stands for `1 + folded[j]` consecutive steps. Every column is constant
    from `reach` positions before it to `reach` positions after it, so any formula that looks no
    further has one value on all of those steps, and `count` is exact.
    """

    clock: Clock
    entities: tuple[str, ...]
    """Names, or one empty name where the data has no entity column."""
    starts: Indices
    stops: Indices
    first_steps: Indices
    folds: Indices
    folded: Indices
    reach: int
    is_log: bool
    """Whether the data is an event log, where absence means false."""

    @property
    def size(self) -> int:
        return int(self.stops[-1])

    @cached_property
    def inside(self) -> bits.Words:
        """The positions that belong to a trace."""
        return bits.from_ranges(self.starts, self.stops, self.size)

    @cached_property
    def fold_words(self) -> bits.Words:
        return bits.from_positions(self.folds, self.size)

    @cached_property
    def _folded_before(self) -> Indices:
        return np.concatenate([[0], np.cumsum(self.folded)]).astype(np.int64)

    def count(self, words: bits.Words) -> int:
        """The number of grid steps at which a bit is set."""
        total = bits.count(words)
        return total + int(self.folded @ bits.at(words, self.folds)) if len(self.folds) else total

    def origins(self, gap: int = 0) -> Indices:
        """Added to an entity's steps, these lay all traces on one line, `gap` steps apart."""
        lengths = self.steps_at(self.stops - 1) - self.first_steps + 1 + gap
        return np.cumsum(lengths) - lengths - self.first_steps

    def entity_at(self, positions: Indices) -> Indices:
        return np.searchsorted(self.starts, positions, side="right") - 1

    def steps_at(self, positions: Indices) -> Indices:
        """The grid step of each position: for a fold, the first that it stands for."""
        entity = self.entity_at(positions)
        steps = positions + (self.first_steps - self.starts)[entity]
        if not len(self.folds):
            return steps
        at_start = self._folded_before[np.searchsorted(self.folds, self.starts)]
        return (
            steps + self._folded_before[np.searchsorted(self.folds, positions)] - at_start[entity]
        )
