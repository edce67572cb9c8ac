"""The steps that a regression is fitted on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from pctl.causes.design import Design
from pctl.causes.series import Values
from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.logic.temporal import throughout

_MOST_PARTS = 24
_EVENTS_PER_STRETCH = 5


@dataclass(frozen=True, eq=False)
class Rows:
    """Weighted steps: row i is `offsets[i]` steps into the fold, if any, at `positions[i]`."""

    positions: Indices
    offsets: Indices
    weights: Values

    @classmethod
    def at(cls, positions: Indices, weight: float = 1.0) -> "Rows":
        return cls(positions, np.zeros_like(positions), np.full(len(positions), weight))

    def __add__(self, other: "Rows") -> "Rows":
        return Rows(
            np.concatenate([self.positions, other.positions]),
            np.concatenate([self.offsets, other.offsets]),
            np.concatenate([self.weights, other.weights]),
        )

    def __getitem__(self, which: np.ndarray) -> "Rows":
        return Rows(self.positions[which], self.offsets[which], self.weights[which])


@dataclass(frozen=True, eq=False)
class Exposure:
    mask: bits.Words
    """The positions in use. Each counts once."""
    folded: Rows
    """The steps folded away at those positions, in a few parts each, spread over the fold."""
    has_silences: bool
    lacks_pasts: bool
    """Whether some of the steps are so early in a table that part of their past is unseen."""

    @classmethod
    def of(cls, design: Design) -> "Exposure":
        axis = design.axis
        silent = _silences(design)
        mask = _with_a_past(design) & ~silent
        early = mask & ~throughout(axis.inside, 1, design.bands.longest)
        lacks_pasts = not axis.is_log and bool(early.any())
        return cls(mask, _folded_rows(axis, mask), bool(silent.any()), lacks_pasts)

    @cached_property
    def steps(self) -> float:
        return bits.count(self.mask) + float(self.folded.weights.sum())


def _with_a_past(design: Design) -> bits.Words:
    axis = design.axis
    if axis.is_log:
        # Nothing happened before a trace, and its first step holds an event by construction.
        return axis.inside & bits.delay(axis.inside, 1)
    observed = np.zeros_like(axis.inside)
    for known in {id(one.known): one.known for one in design.series}.values():
        observed |= known
    for past in (observed, axis.inside):
        rows = observed & throughout(past, 1, design.bands.longest)
        if bits.count(rows) >= 0.8 * bits.count(observed):
            return rows
    return observed & bits.delay(axis.inside, 1)


def _silences(design: Design) -> bits.Words:
    """The stretches without any event that are far too long for the pace of the others.

    Events that share their hours of activity would otherwise predict one another. A stretch
    starts a fixed time after an event, so leaving it out selects on the past alone.
    """
    axis, longest = design.axis, design.bands.longest
    nothing = np.zeros_like(axis.inside)
    if design.levels and not axis.is_log:
        return nothing
    changes = [flag.words for flag in compress(design.flags, design.is_rival)]
    active = nothing.copy()
    for words in changes:
        active |= words
    if np.array_equal(active, axis.inside) or axis.is_log:
        # A state that lasts is no activity: only its changes are.
        active = nothing.copy()
        for words in changes:
            active |= words ^ bits.delay(words, 1) if _lasts(words) else words
    edges = np.concatenate([axis.starts, axis.stops - 1])
    events = active & axis.inside | bits.from_positions(edges, axis.size)
    firsts, lasts = _long_gaps(events, 2 * longest, axis)
    gaps = axis.steps_at(lasts) - axis.steps_at(firsts)
    ordered, count = np.sort(gaps), bits.count(events) - len(axis.starts)
    # For each long gap: how many gaps are shorter, and their mean.
    rank = count - len(gaps) + np.arange(len(gaps))
    total = (axis.steps_at(axis.stops - 1) - axis.first_steps).sum()
    pace = (total - np.cumsum(ordered[::-1])[::-1]) / np.maximum(rank, 1)
    # The longest of n waits at a steady pace is about log n times their mean.
    too_long = ordered > (np.log(max(count, 1)) + 4) * pace
    too_long &= rank >= count * (1 - 1 / _EVENTS_PER_STRETCH)
    if not too_long.any():
        return nothing
    first = too_long.argmax()
    kept = min(max(longest, int(pace[first])), max(longest, axis.reach))
    silent = gaps >= ordered[first]
    stops = lasts[silent] + 1
    return bits.from_ranges(np.minimum(firsts[silent] + kept + 1, stops), stops, axis.size)


def _long_gaps(events: bits.Words, least: int, axis: Axis) -> tuple[Indices, Indices]:
    """The events before and after each run of `least` or more positions without one, in a trace."""
    firsts = bits.ones(events & throughout(~events & axis.inside, -least, -1))
    lasts = bits.ones(events & throughout(~events & axis.inside, 1, least))
    return firsts, lasts


def _lasts(words: bits.Words) -> bool:
    return 2 * bits.count(words & bits.delay(words, 1)) > bits.count(words)


def _folded_rows(axis: Axis, mask: bits.Words) -> Rows:
    used = bits.at(mask, axis.folds)
    positions, lengths = axis.folds[used], axis.folded[used]
    hour = 3600 / axis.clock.seconds if axis.clock.seconds else np.inf
    parts = np.ceil(lengths / max(hour, lengths.sum() / 100_000, 1)).clip(1, _MOST_PARTS)
    fold = np.repeat(np.arange(len(parts)), parts.astype(np.int64))
    part = np.arange(len(fold)) - np.searchsorted(fold, fold)
    weights = (lengths / parts)[fold]
    jitter = np.arange(1, len(fold) + 1) * 0.6180339887498949 % 1
    return Rows(positions[fold], ((part + jitter) * weights).astype(np.int64), weights)
