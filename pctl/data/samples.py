"""The columns of a table on the grid.

Where a step has several rows, a 0/1 column is true if any of them is, a number is their mean, and
text is the latest. A step with no row is unknown.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pctl.data import bits
from pctl.data.arranging import Arranged
from pctl.data.axis import Indices
from pctl.data.cells import NO_TIME, Bits, Cells, Numbers, Stamps, Texts, sorted_levels
from pctl.data.clock import SECOND, Clock
from pctl.data.dataset import Category, Column, Flag, Margins, Number
from pctl.data.memory import Spool
from pctl.data.placement import Placement, Plan, lay_out
from pctl.data.rows import sample_spots
from pctl.data.steps import step_text
from pctl.errors import PctlError


def place_table(arranged: Arranged, clock: Clock, margins: Margins, columns: int) -> "Samples":
    rows = arranged.rows
    steps = clock.place(rows.ticks)
    _refuse_idle_grid(arranged, steps, clock)
    plan = Plan(clock, arranged.entity_names, margins.reach, is_log=False, columns=columns)
    axis, positions = lay_out(rows.entities, steps, plan)
    return Samples(Placement(axis, rows, positions, Spool()))


def _refuse_idle_grid(arranged: Arranged, steps: Indices, clock: Clock) -> None:
    """With a step far shorter than the sampling interval, no window is ever observed."""
    spots = sample_spots(len(steps) - 1, 2000)
    gaps = (steps[spots + 1] - steps[spots])[arranged.rows.continues[spots]]
    gaps = gaps[gaps > 0]
    if len(gaps) >= 50 and np.mean(gaps > 10) > 0.95:
        step = arranged.layout.step
        raise PctlError(
            f"The step ({step_text(clock)}) is far shorter than the time between rows, typically "
            f"{np.median(gaps):,.0f} steps, so nearly every step would be unknown.",
            step.span if step else None,
            "Use a longer step, or name the column of event types with --event if rows are events.",
        )


class Samples:
    def __init__(self, placement: Placement) -> None:
        self.placement = placement
        count = len(placement.occupied)
        self.present = placement.axis.inside
        """The positions that have a row."""
        if count < bits.count(self.present):
            self.present = bits.pack(placement.spread(np.ones(count, bool), False, bool))

    def notes(self) -> list[str]:
        rows = len(self.placement.positions)
        merged = rows - len(self.placement.occupied)
        if not merged:
            return []
        note = (
            f"{merged:,} of {rows:,} rows fall in a step that already has one. A step takes the "
            "mean of its numbers, 1 if any 0/1 cell is 1, and its latest text."
        )
        if np.mean(self.placement.rows.gaps == 0) > 0.1:
            note += " If rows with the same time belong to different subjects, name --entity."
        return [note]

    def column(self, cells: Cells) -> Column:
        if isinstance(cells, Bits):
            known = self.present if cells.known is None else self._any(cells.known, cells.rows)
            return Flag(self._any(cells.value, cells.rows), known)
        if isinstance(cells, Texts):
            texts = sorted_levels(cells)
            return Category(self._latest(texts.codes), tuple(texts.levels.to_pylist()))
        return Number(self._mean(amounts(cells)))

    def _any(self, words: bits.Words, count: int) -> bits.Words:
        placement = self.placement
        if placement.is_identity:
            return words
        flags = placement.rows.take(bits.unpack(words, count))
        if placement.firsts is not None:
            return bits.from_positions(placement.positions[flags], placement.axis.size)
        return bits.pack(placement.spread(flags, False, bool))

    def _mean(self, values: NDArray[Any]) -> NDArray[np.float64]:
        placement = self.placement
        if placement.is_identity and values.dtype == np.float64:
            return values
        values = placement.rows.take(values)
        if placement.firsts is not None:
            known = ~np.isnan(values)
            sums = np.add.reduceat(np.where(known, values, 0), placement.firsts, dtype=np.float64)
            counts = np.add.reduceat(known, placement.firsts, dtype=np.int64)
            values = np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)
        return placement.spread(values, np.nan, np.float64)

    def _latest(self, codes: NDArray[np.int32]) -> NDArray[np.int32]:
        placement = self.placement
        if placement.is_identity:
            return codes
        codes = placement.rows.take(codes)
        if placement.firsts is None:
            return placement.spread(codes, -1, np.int32)
        positions, codes = latest(placement, codes, codes >= 0)
        spread = np.full(placement.axis.size, -1, np.int32)
        spread[positions] = codes
        return spread


def amounts(cells: Numbers | Stamps) -> NDArray[Any]:
    """Numbers as they are, and times as seconds since 1970."""
    if isinstance(cells, Numbers):
        return cells.values
    return np.where(cells.values == NO_TIME, np.nan, cells.values / SECOND)


def latest(
    placement: Placement, values: NDArray[Any], known: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """The positions that have a value, and the latest value at each.

    Of values with the very same time the greatest wins, so the order of rows does not matter.
    """
    positions, ticks, values = (
        placement.positions[known],
        placement.rows.ticks[known],
        values[known],
    )
    if not len(values):
        return positions, values
    moments = np.flatnonzero(np.append(True, (np.diff(positions) != 0) | (np.diff(ticks) != 0)))
    positions, values = positions[moments], np.maximum.reduceat(values, moments)
    last = np.append(np.diff(positions) != 0, True)
    return positions[last], values[last]
