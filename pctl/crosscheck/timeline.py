"""The steps that cross-checks work on, and how to look back along them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pctl.data import bits
from pctl.data.axis import Indices
from pctl.data.dataset import Dataset, Flag

Floats = NDArray[np.float64]

_SHORTEST_SHARE = 2_000


@dataclass(frozen=True, eq=False)
class Timeline:
    """One unbroken stretch of each entity, end to end. Each array has one entry for each row."""

    positions: Indices
    """Where each row lies on the data's axis."""
    entity: Indices
    """Counted from 0, in order."""
    steps: Indices
    seconds: Indices | None
    """Wall-clock time, where the data has a clock."""
    active: NDArray[np.bool_]
    """The rows at which an effect is to be predicted: in a log, those soon after any event."""
    is_log: bool
    places: Floats | None
    """One row of coordinates for each entity, where the layout has `place`."""

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def lengths(self) -> Indices:
        return np.bincount(self.entity)

    @cached_property
    def typical_length(self) -> int:
        """That of the entity in which the median row lies."""
        return int(np.median(self.lengths[self.entity]))

    @cached_property
    def _age(self) -> Indices:
        return np.arange(len(self)) - (np.cumsum(self.lengths) - self.lengths)[self.entity]

    def lagged(self, values: NDArray[np.floating], lag: int) -> Floats:
        """The last axis, `lag` steps earlier (later if negative). Nothing crosses entities."""
        moved = np.roll(values, lag, axis=-1)
        moved[..., self.edge(lag)] = self._outside
        return moved

    def gather(self, terms: list[tuple[Floats, int]], rows: Indices) -> Floats:
        """`lagged` for each pair of values and a lag, at some rows only."""
        columns = np.empty((len(terms), len(rows)))
        age, length = self._age[rows], self.lengths[self.entity[rows]]
        for column, (values, lag) in zip(columns, terms, strict=True):
            values.take(rows - lag, out=column, mode="clip")
            column[age < lag if lag >= 0 else age - lag >= length] = self._outside
        return columns

    def edge(self, lag: int) -> Indices:
        """The rows from which `lag` steps back (ahead if negative) lie outside the entity."""
        left = self._age if lag >= 0 else self.lengths[self.entity] - 1 - self._age
        return np.flatnonzero(left < abs(lag))

    @property
    def _outside(self) -> float:
        # Nothing happened before a log's trace began, and a short case has few steps to spare.
        return 0.0 if self.is_log else np.nan


def timeline_of(dataset: Dataset, limit: int) -> Timeline:
    """At most `limit` rows: the latest stretch of each entity, or of evenly spaced entities."""
    axis = dataset.axis
    lengths = axis.stops - axis.starts
    total = np.minimum(lengths, _SHORTEST_SHARE).sum()
    kept = np.arange(0, len(lengths), -(-total // limit))
    lengths = np.minimum(lengths[kept], _fair_share(lengths[kept], limit))
    entity = np.repeat(np.arange(len(kept)), lengths)
    positions = np.arange(len(entity)) + (axis.stops[kept] - np.cumsum(lengths))[entity]
    steps = axis.steps_at(positions)
    nowhere = (np.nan, np.nan)
    places = [dataset.places.get(axis.entities[index], nowhere) for index in kept]
    return Timeline(
        positions=positions,
        entity=entity,
        steps=steps,
        seconds=axis.clock.local_seconds(steps),
        active=_after_events(dataset, positions) if axis.is_log else np.ones(len(entity), bool),
        is_log=axis.is_log,
        places=np.array(places, float) if dataset.places else None,
    )


def _fair_share(lengths: Indices, limit: int) -> int:
    """The longest cut that keeps the total within the limit."""
    ordered = np.sort(lengths)
    shares = (limit - (np.cumsum(ordered) - ordered)) // np.arange(len(ordered), 0, -1)
    too_long = ordered > shares
    return int(shares[too_long][0] if too_long.any() else ordered[-1])


def _after_events(dataset: Dataset, positions: Indices) -> NDArray[np.bool_]:
    """Whether any event began or ended within reach before each position.

    This leaves out the silent stretches, which all event types share. It asks only about the
    past: choosing rows by what comes next, as folding does, would tie unrelated events together.
    """
    changes = np.zeros_like(dataset.axis.inside)
    for name in dataset.flags:
        column = dataset.columns[name]
        assert isinstance(column, Flag)
        changes |= column.value ^ bits.delay(column.value, 1)
    times = bits.ones(changes)
    return np.searchsorted(times, positions) > np.searchsorted(
        times, positions - dataset.axis.reach
    )
