"""From files or DataFrames to a `Dataset`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xxhash

from pctl.data import bits
from pctl.data.arranging import Arranged, arrange
from pctl.data.axis import Indices
from pctl.data.cells import Bits, Cells, Numbers, numbers_of
from pctl.data.clock import Clock
from pctl.data.dataset import Column, Columns, Dataset, Layout, Margins, Profile, ReadOptions, Role
from pctl.data.events import Events, place_events
from pctl.data.memory import Spool
from pctl.data.placement import Placement, Plan, lay_out
from pctl.data.profiles import profile
from pctl.data.rows import sample
from pctl.data.samples import Samples
from pctl.data.sources import Data, inputs_of
from pctl.data.steps import clock_for, row_clock, step_of
from pctl.data.table import Mapper, Table, read_table
from pctl.data.times import times_of
from pctl.errors import PctlError
from pctl.language.nodes import Name
from pctl.progress import Progress, quiet

MOST_EVENT_TYPES = 100_000


def load(
    data: Data,
    layout: Layout,
    options: ReadOptions,
    margins: Callable[[Clock], Margins],
    *,
    progress: Progress = quiet,
    mapper: Mapper = map,
) -> Dataset:
    """Read data onto its time grid. `mapper` runs the reading of each file or run of row groups."""
    table = read_table(inputs_of(data, options), options, mapper, progress)
    arranged = arrange(table, layout, options)
    layout, rows, is_log = arranged.layout, arranged.rows, arranged.types is not None
    notes = table.notes + arranged.notes
    if arranged.times is None:
        clock = row_clock(layout.step)
    else:
        clock = clock_for(rows, arranged.times, layout.step, is_log)
        if layout.step is None:
            layout = replace(layout, step=step_of(clock))
            notes.append(f"One step is {_step_text(clock)} (--step changes that).")
    steps, room = clock.place(rows.ticks), margins(clock)
    entities = tuple(arranged.entities.levels.to_pylist()) if arranged.entities else ("",)
    width = len(arranged.types.levels) if arranged.types else len(table.columns)
    plan = Plan(clock, entities, room.reach, is_log, width)
    builders: dict[str, Callable[[], Column]] = {}
    profiles: dict[str, Profile] = {}
    if arranged.types is None:
        _refuse_idle_grid(arranged, steps, clock)
        axis, positions = lay_out(rows.entities, steps, plan)
        placement = Placement(axis, rows, positions, Spool())
        build = Samples(placement).column
        notes += _merging_notes(placement)
    else:
        _refuse_many_types(arranged)
        ends = _end_steps(table, arranged, options, clock) if layout.end else None
        placement, ends = place_events(rows, steps, ends, plan, room.tail)
        events = Events(placement, rows.take(arranged.types.codes), ends)
        build = events.attribute
        for code, name in enumerate(arranged.types.levels.to_pylist()[: len(events.counts)]):
            if events.counts[code]:
                builders[name] = partial(events.flag, code)
                profiles[name] = Profile("flag", "event", distinct=2)
    for name, cells in table.columns.items():
        role: Role = "layout" if name in arranged.taken else "attribute" if is_log else "variable"
        shown = name
        while shown in builders:
            shown += "_value"
        if shown != name and role != "layout":
            notes.append(f"{name} is an event type, so the column {name} is called {shown}.")
        if name == layout.entity and name in table.written:
            cells = table.written[name]
        builders[shown] = partial(_column, table, name, cells, build)
        profiles[shown] = profile(name, cells, rows, clock, role)
    return Dataset(
        placement.axis,
        Columns(builders),
        profiles,
        layout,
        _places(table, arranged, entities),
        tuple(notes),
        tuple(table.sources),
        xxhash.xxh3_128_hexdigest("".join(source.digest for source in table.sources).encode()),
        _summary(table, placement, steps),
    )


def _column(table: Table, name: str, cells: Cells, build: Callable[[Cells], Column]) -> Column:
    if name in table.faults and cells is table.columns[name]:
        raise table.error(name, table.faults[name])
    return build(cells)


def _step_text(clock: Clock) -> str:
    if clock.seconds is not None:
        return clock.describe(1, 1)
    return "1 row" if clock.kind == "row" and clock.step == 1 else f"{clock.step:.10g}"


def _refuse_idle_grid(arranged: Arranged, steps: Indices, clock: Clock) -> None:
    """With a step far shorter than a table's sampling interval, no window is ever observed."""
    if len(steps) < 50 or (len(steps) > 1000 and steps[1] - steps[0] == 1):
        return
    gaps = sample(np.diff(steps)[arranged.rows.continues])
    if gaps.any() and np.quantile(gaps[gaps > 0], 0.05) > 10:
        step = arranged.layout.step
        raise PctlError(
            f"The step ({_step_text(clock)}) is far shorter than the time between rows, which is "
            f"typically {np.median(gaps[gaps > 0]):,.0f} steps, so nearly every step would be unknown.",
            step.span if step else None,
            "Use a longer step, or name the column of event types with --event if rows are events.",
        )


def _refuse_many_types(arranged: Arranged) -> None:
    if arranged.types and len(arranged.types.levels) > MOST_EVENT_TYPES:
        raise PctlError(
            f"The column {arranged.layout.event} holds {len(arranged.types.levels):,} event types, "
            f"and the limit is {MOST_EVENT_TYPES:,}.",
            hint="Name a column of types, not of single events or free text, with --event.",
        )


def _merging_notes(placement: Placement) -> list[str]:
    merged = len(placement.positions) - len(placement.occupied)
    if not merged:
        return []
    note = (
        f"{merged:,} of {len(placement.positions):,} rows fall in a step that has another row. A "
        "step takes the mean of their numbers, 1 if any 0/1 cell is 1, and their latest text."
    )
    if np.mean(placement.rows.gaps == 0) > 0.1:
        note += " If rows with the same time belong to different subjects, name --entity."
    return [note]


def _end_steps(table: Table, arranged: Arranged, options: ReadOptions, clock: Clock) -> Indices:
    """The step in which each event ends. One with no end lasts for the step of its start."""
    rows, name = arranged.rows, str(arranged.layout.end)
    ends = times_of(Name(name), table, options)
    if ends.dated != (clock.kind == "datetime") or (ends.zone is None) != (clock.zone is None):
        raise PctlError(
            f"The column {name} does not hold the same kind of times as the time column."
        )
    ticks = rows.take(ends.ticks)
    if ends.known is not None:
        ticks = np.where(rows.take(ends.known), ticks, rows.ticks)
    if (early := ticks < rows.ticks).any():
        raise PctlError(
            f"{table.where(rows.table_row(int(early.argmax())))}: the event ends before it starts.",
            hint=f"The column {name} must hold the times at which events end, not their lengths.",
        )
    return clock.place(ticks)


def _places(
    table: Table, arranged: Arranged, entities: tuple[str, ...]
) -> dict[str, tuple[float, float]]:
    """Each entity's mean coordinates. One that has none is left out."""
    if arranged.layout.place is None:
        return {}
    owners, means = arranged.rows.entities, []
    for name in arranged.layout.place:
        cells = table.cells(name)
        if not isinstance(cells, Bits | Numbers):
            raise PctlError(f"The column {name} holds no numbers, so it cannot give a place.")
        values = arranged.rows.take(numbers_of(cells))
        known = ~np.isnan(values)
        sums, counts = (np.bincount(owners[known], w, len(entities)) for w in (values[known], None))
        means.append(np.round(sums / np.where(counts, counts, np.nan), 9).tolist())
    return {
        name: (x, y) for name, x, y in zip(entities, *means, strict=True) if not np.isnan(x + y)
    }


def _summary(table: Table, placement: Placement, steps: Indices) -> dict[str, Any]:
    axis = placement.axis
    total = bits.count(axis.inside) + int(axis.folded.sum())
    first, last = axis.clock.labels([steps.min(), steps.max()])
    return {
        "kind": "event log" if axis.is_log else "panel" if len(axis.entities) > 1 else "table",
        "rows": len(steps),
        "columns": len(table.columns),
        "entities": len(axis.entities),
        "steps": total,
        "absent_steps": 0 if axis.is_log else total - len(placement.occupied),
        "step": _step_text(axis.clock),
        "first": first,
        "last": last,
    }
