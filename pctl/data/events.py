"""An event log on the grid, at a cost that follows its events and not its idle steps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pctl.data import bits
from pctl.data.arranging import Arranged
from pctl.data.axis import Indices
from pctl.data.cells import Bits, Cells, Texts, numbers_of, sorted_levels
from pctl.data.clock import Clock
from pctl.data.dataset import Category, Column, Flag, Margins, Number
from pctl.data.memory import Spool
from pctl.data.placement import Placement, Plan, lay_out
from pctl.data.rows import Rows, sort_rows
from pctl.data.samples import amounts, latest
from pctl.errors import PctlError

MOST_EVENT_TYPES = 100_000


def place_log(arranged: Arranged, types: Texts, clock: Clock, margins: Margins) -> "Events":
    if len(types.levels) > MOST_EVENT_TYPES:
        raise PctlError(
            f"The column {arranged.layout.event} holds {len(types.levels):,} event types, "
            f"and the limit is {MOST_EVENT_TYPES:,}.",
            hint="Name a column of types, not of single events or free text, with --event.",
        )
    rows = arranged.rows
    plan = Plan(clock, arranged.entity_names, margins.reach, is_log=True, columns=len(types.levels))
    ends = None if arranged.ends is None else clock.place(arranged.ends)
    placement, ends = _place(rows, clock.place(rows.ticks), ends, plan, margins.tail)
    return Events(placement, types, ends)


def _place(
    rows: Rows, steps: Indices, ends: Indices | None, plan: Plan, tail: int
) -> tuple[Placement, Indices | None]:
    """Where each event starts, and where it ends if events last."""
    lasts = np.append(np.flatnonzero(~rows.continues), len(steps) - 1)
    finals = (
        steps[lasts] if ends is None else np.maximum.reduceat(ends, np.append(0, lasts[:-1] + 1))
    )
    marks = [(steps, rows.entities), (finals + min(tail, 1 << 60), rows.entities[lasts])]
    if ends is None:
        marked, owners = (np.insert(a, lasts + 1, b) for a, b in zip(*marks, strict=True))
        axis, positions = lay_out(owners, marked, plan)
        starts = np.delete(positions, lasts + 1 + np.arange(len(lasts)))
        return Placement(axis, rows, starts, Spool()), None
    together = sort_rows(*map(np.concatenate, zip((ends, rows.entities), *marks, strict=True)))
    axis, ranked = lay_out(together.entities, together.ticks, plan)
    positions = np.empty_like(ranked)
    positions[together.take(np.arange(len(ranked)))] = ranked
    count = len(steps)
    return Placement(axis, rows, positions[count : 2 * count], Spool()), positions[:count]


class Events:
    def __init__(self, placement: Placement, types: Texts, ends: Indices | None) -> None:
        self.placement, self._ends = placement, ends
        codes = placement.rows.take(types.codes.astype(np.min_scalar_type(-len(types.levels))))
        counts = np.bincount(codes, minlength=len(types.levels))
        self.types = {name: code for code, name in enumerate(types.levels.tolist()) if counts[code]}
        self._bounds = np.append(0, np.cumsum(counts))
        self._by_type = np.argsort(codes, kind="stable")

    def flag(self, code: int) -> Flag:
        """An event type: true from the step of each start to that of its end, and else false."""
        axis = self.placement.axis
        events = self._by_type[self._bounds[code] : self._bounds[code + 1]]
        starts = self.placement.positions[events]
        if self._ends is None:
            return Flag(bits.from_positions(starts, axis.size), axis.inside)
        stops = np.maximum.accumulate(self._ends[events]) + 1
        starts = np.maximum(starts, np.append(0, stops[:-1]))
        return Flag(bits.from_ranges(starts, stops, axis.size), axis.inside)

    def column(self, cells: Cells) -> Column:
        """An attribute. A value holds until the entity's next, and none holds before the first."""
        take, size = self.placement.rows.take, self.placement.axis.size
        if isinstance(cells, Texts):
            texts = sorted_levels(cells)
            codes = take(texts.codes)
            return Category(self._held(codes, codes >= 0, -1), tuple(texts.levels.to_pylist()))
        values = take(numbers_of(cells) if isinstance(cells, Bits) else amounts(cells))
        if not isinstance(cells, Bits):
            return Number(self._held(values.astype(np.float64), ~np.isnan(values), np.nan))
        starts, stops, values = self._spells(values, ~np.isnan(values))
        true = bits.from_ranges(starts[values == 1], stops[values == 1], size)
        return Flag(true, bits.from_ranges(starts, stops, size))

    def _held(self, values: NDArray[Any], known: NDArray[np.bool_], empty: Any) -> NDArray[Any]:
        starts, stops, values = self._spells(values, known)
        edges = np.column_stack([starts, stops]).ravel()
        alternating = np.full(len(edges) + 1, empty, values.dtype)
        alternating[1::2] = values
        return np.repeat(alternating, np.diff(edges, prepend=0, append=self.placement.axis.size))

    def _spells(
        self, values: NDArray[Any], known: NDArray[np.bool_]
    ) -> tuple[Indices, Indices, NDArray[Any]]:
        axis = self.placement.axis
        starts, values = latest(self.placement, values, known)
        owners = axis.entity_at(starts)
        stops = np.minimum(np.append(starts[1:], axis.size), axis.stops[owners])
        # A case attribute, such as age, never changes and nearly always comes with the first event.
        opening = np.diff(owners, prepend=-1) != 0
        unchanging = (opening[1:] | (values[1:] == values[:-1])).all()
        on_time = starts[opening] == axis.starts[owners[opening]]
        if unchanging and len(on_time) > 1 and on_time.mean() >= 0.9:
            starts = np.where(opening, axis.starts[owners], starts)
        return starts, stops, values
