"""The rows that have a time and an entity, in order of entity and time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pctl.data.axis import Indices
from pctl.data.clock import DAY
from pctl.data.times import Times

_FEWEST_ROWS_WITH_STRAYS = 50


@dataclass(frozen=True, eq=False)
class Rows:
    order: Indices | None
    """Each one's row in the table, or None where those are all the rows as they came."""
    ticks: NDArray[Any]
    entities: NDArray[np.int32]

    def take(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.order is None else values[self.order]

    def table_row(self, index: int) -> int:
        return index if self.order is None else int(self.order[index])

    def only(self, kept: NDArray[np.bool_]) -> "Rows":
        order = np.flatnonzero(kept) if self.order is None else self.order[kept]
        return replace(self, order=order, ticks=self.ticks[kept], entities=self.entities[kept])

    @cached_property
    def continues(self) -> NDArray[np.bool_]:
        """For every row but the first, whether the one before it has the same entity."""
        return self.entities[1:] == self.entities[:-1]

    @cached_property
    def gaps(self) -> NDArray[Any]:
        """The times between one row and the next of the same entity, zeros included."""
        gaps = np.diff(self.ticks)
        return gaps if self.entities[0] == self.entities[-1] else gaps[self.continues]


def sort_rows(
    ticks: NDArray[Any], entities: NDArray[np.int32] | None, usable: NDArray[np.bool_] | None = None
) -> Rows:
    rows = Rows(None, ticks, np.zeros(len(ticks), np.int32) if entities is None else entities)
    if usable is not None and not usable.all():
        rows = rows.only(usable)
    ticks, codes = rows.ticks, rows.entities
    falls = ticks[1:] < ticks[:-1]
    if not (falls & rows.continues).any() and not (codes[1:] < codes[:-1]).any():
        return rows
    order = _order(codes, ticks if falls.any() else None)
    owners = codes if entities is None else codes[order]
    return Rows(order if rows.order is None else rows.order[order], ticks[order], owners)


def _order(codes: NDArray[np.int32], ticks: NDArray[Any] | None) -> Indices:
    """The stable order by code and then by tick.

    Sorting numbers is many times quicker than sorting their indices, so each pass sorts words that
    hold as many bits of the key as fit above the row's number. Most data needs one pass.
    """
    row_bits = len(codes).bit_length()
    room = 63 - row_bits
    fields = [np.subtract(codes, codes.min(), dtype=np.int64)]
    if ticks is not None:
        counts = _in_grains(ticks)
        width = int(counts.max()).bit_length()
        if width + int(fields[0].max()).bit_length() <= room:
            fields[0] <<= width
            fields[0] |= counts
        else:
            digits = [counts >> shift & (1 << room) - 1 for shift in range(0, width, room)]
            fields = digits + fields * bool(codes.any())
    order = None
    for field in fields:
        keys = field if order is None else field[order]
        keys <<= row_bits
        keys |= np.arange(len(keys))
        keys.sort()
        keys &= (1 << row_bits) - 1
        order = keys if order is None else order[keys]
    assert order is not None
    return order


def _in_grains(ticks: NDArray[Any]) -> Indices:
    """Small whole numbers from 0 that are in the same order as the ticks."""
    counts = ticks - ticks.min()
    if counts.dtype.kind == "f":
        return np.unique(ticks, return_inverse=True)[1]
    grain = max(int(np.gcd.reduce(sample(counts, 1000))), 1)
    grains = counts // grain
    return grains if np.array_equal(grains * grain, counts) else counts


def strays(rows: Rows, times: Times) -> NDArray[np.bool_] | None:
    """The few rows whose times lie absurdly far from all others, as a mistyped year does."""
    ticks, count = rows.ticks, len(rows.ticks)
    if count < _FEWEST_ROWS_WITH_STRAYS:
        return None
    few = min(max(count // 500, 1), 100)
    single = rows.entities[0] == rows.entities[-1]
    ranked = ticks if single else np.partition(ticks, [few, count - 1 - few])
    low, high = float(ranked[few]), float(ranked[count - 1 - few])
    slack = max(2 * (high - low), 300.0 * DAY) if times.dated else 20 * (high - low)
    if not slack or (
        ranked[: few + 1].min() >= low - slack and ranked[-few - 1 :].max() <= high + slack
    ):
        return None
    far = (ticks < low - slack) | (ticks > high + slack)
    # An entity that lies there whole is simply from another time.
    far &= np.isin(rows.entities, rows.entities[~far])
    return far if far.any() else None


def regularity(gaps: NDArray[Any]) -> float:
    """The share of gaps that are about the typical length. A repeated time is not."""
    gaps = sample(gaps)
    typical = np.median(gaps[gaps > 0]) if gaps.any() else 0
    return float(np.mean(np.abs(gaps - typical) <= 0.3 * typical)) if typical else 0.0


def sample(values: NDArray[Any], size: int = 20_000) -> NDArray[Any]:
    return values if len(values) <= size else values[sample_spots(len(values), size)]


def sample_spots(count: int, size: int) -> Indices:
    """Up to `size` indices below `count`, spread by the golden ratio so that no cycle can hide."""
    if count <= size:
        return np.arange(count)
    return (np.arange(size) * 0.618_033_988_749_895 % 1 * count).astype(np.int64)
