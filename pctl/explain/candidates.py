"""Pair each event with the occurrences of its known causes that could have produced it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pctl.data.axis import Axis, Indices
from pctl.explain.decay import Floats
from pctl.explain.effects import KnownCause
from pctl.explain.occurrences import Occurrences
from pctl.explain.positions import looking_back, ranges
from pctl.explain.weights import LagWeight

NEAREST = 32
"""The most occurrences of one cause that compete for an event, on each side of a window's start."""
_BANDS = 16
_NO_END = 2**40


@dataclass(frozen=True, eq=False)
class Bands:
    """The lags at which a cause acts, cut so that one chance can be estimated for each band.

    Band i holds the lags `edges[i]` up to `edges[i + 1]`. In a short window that is a single lag.
    """

    weight: LagWeight
    edges: Indices

    @classmethod
    def of(cls, cause: KnownCause, axis: Axis) -> "Bands":
        start, end = cause.weight.start, cause.weight.end
        first, last = cause.weight.lags(cause.horizon)
        parts = [np.linspace(first, start, _BANDS + 1)]
        if end is None:
            longest = max(int((axis.stops - axis.starts).max()), 2)
            parts.append(start - 1 + np.geomspace(1, longest, 2 * _BANDS))
        else:
            parts += [np.linspace(start, end + 1, _BANDS + 1)]
            parts += [np.linspace(end + 1, last + 1, _BANDS + 1)]
        return cls(cause.weight, np.unique(np.concatenate(parts).round().astype(np.int64)))

    @property
    def last(self) -> int:
        return _NO_END if self.weight.end is None else int(self.edges[-1] - 1)

    @cached_property
    def widths(self) -> Indices:
        return np.diff(self.edges)

    @cached_property
    def middles(self) -> Indices:
        return self.edges[:-1] + self.widths // 2

    @cached_property
    def inside(self) -> np.ndarray:
        return self.weight.holds(self.middles)


@dataclass(frozen=True, eq=False)
class Candidates:
    """The pairs of an event and an occurrence of one cause."""

    event: Indices
    """The index among the events."""
    occurrence: Indices
    """The same number for all pairs of one occurrence."""
    position: Indices
    probability: Floats
    band: Indices

    @classmethod
    def of(
        cls, axis: Axis, events: Indices, occurrences: Occurrences, bands: Bands
    ) -> "Candidates":
        positions = occurrences.positions
        low, high = looking_back(axis, positions, events, int(bands.edges[0]), bands.last)
        if (high - low).max(initial=0) > NEAREST:
            middle = np.searchsorted(positions, events - bands.weight.start + 1)
            low, high = np.maximum(low, middle - NEAREST), np.minimum(high, middle + NEAREST)
        event, which = ranges(low, high)
        band = np.searchsorted(bands.edges[1:-1], events[event] - positions[which], "right")
        first = which.min() if len(which) else 0
        return cls(event, which - first, positions[which], occurrences.probabilities[which], band)


def log_chance_of_none(
    rates: Floats, candidates: Sequence[Candidates], chances: Sequence[Floats]
) -> Floats:
    """For each event: that neither the background nor any candidate fires (a noisy OR)."""
    total = np.log1p(-rates)
    for pairs, chance in zip(candidates, chances, strict=True):
        total += np.bincount(pairs.event, np.log1p(-chance), len(rates))
    return total


def chance_without(log_none: Floats, pairs: Candidates, chance: Floats) -> Floats:
    """For each pair: that something other than its occurrence produces its event."""
    return np.maximum(-np.expm1(log_none[pairs.event] - np.log1p(-chance)), 1e-12)
