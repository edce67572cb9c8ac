"""From files or DataFrames to a `Dataset`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xxhash

from pctl.data import bits
from pctl.data.arranging import Arranged, arrange
from pctl.data.cells import Bits, Cells, Numbers, numbers_of
from pctl.data.clock import Clock
from pctl.data.dataset import Column, Columns, Dataset, Layout, Margins, Profile, ReadOptions, Role
from pctl.data.events import Events, place_log
from pctl.data.placement import Placement
from pctl.data.profiles import profile, sentinel_in
from pctl.data.samples import Samples, place_table
from pctl.data.sources import Data, inputs_of
from pctl.data.steps import clock_for, row_clock, step_of, step_text
from pctl.data.table import Mapper, Table, read_table
from pctl.errors import PctlError
from pctl.progress import Progress, quiet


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
    layout, notes = arranged.layout, table.notes + arranged.notes
    if arranged.times is None:
        clock = row_clock(layout.step)
    else:
        clock = clock_for(arranged.rows, arranged.times, layout.step, arranged.types is not None)
        if layout.step is None:
            layout = replace(layout, step=step_of(clock))
            notes.append(f"One step is {step_text(clock)} (--step changes that).")
    grid: Samples | Events
    if arranged.types is None:
        grid = place_table(arranged, clock, margins(clock), len(table.columns))
        notes += grid.notes()
    else:
        grid = place_log(arranged, arranged.types, clock, margins(clock))
    columns, profiles = _columns(table, arranged, grid, notes)
    digests = "".join(source.digest for source in table.sources)
    return Dataset(
        grid.placement.axis,
        columns,
        profiles,
        layout,
        _places(table, arranged),
        tuple(notes),
        tuple(table.sources),
        xxhash.xxh3_128_hexdigest(digests.encode()),
        _summary(table, grid.placement),
        grid.present if isinstance(grid, Samples) else None,
    )


def _columns(
    table: Table, arranged: Arranged, grid: Samples | Events, notes: list[str]
) -> tuple[Columns, dict[str, Profile]]:
    def build(name: str, cells: Cells) -> Column:
        if name in table.faults and cells is table.columns[name]:
            raise table.error(name, table.faults[name])
        return grid.column(cells)

    is_log = isinstance(grid, Events)
    builders: dict[str, Callable[[], Column]] = {}
    if isinstance(grid, Events):
        builders |= {name: partial(grid.flag, code) for name, code in grid.types.items()}
    profiles = dict.fromkeys(builders, Profile("flag", "event", distinct=2))
    marked: dict[float, list[str]] = {}
    for name, cells in table.columns.items():
        role: Role = "layout" if name in arranged.taken else "attribute" if is_log else "variable"
        shown = name
        while shown in builders or (shown != name and shown in table.columns):
            shown += "_value"
        if shown != name and role != "layout":
            notes.append(f"{name} is an event type, so the column {name} is called {shown}.")
        if name in (arranged.layout.entity, arranged.layout.event):
            cells = _as_written(table, name)
        builders[shown] = partial(build, name, cells)
        profiles[shown] = profile(name, cells, arranged.rows, grid.placement.axis.clock, role)
        if role != "layout" and (sentinel := sentinel_in(cells)):
            marked.setdefault(sentinel, []).append(name)
    for sentinel, found in marked.items():
        notes.append(
            f"{sentinel:g} is read as a number in {', '.join(found[:5])}. "
            f"If it marks an empty cell, give --missing={sentinel:g}."
        )
    return Columns(builders), profiles


def _as_written(table: Table, name: str) -> Cells:
    """A column of names stays text, unless all of them are numbers."""
    cells = table.columns[name]
    numeric = isinstance(cells, Numbers) and name not in table.faults
    return cells if numeric else table.written.get(name, cells)


def _places(table: Table, arranged: Arranged) -> dict[str, tuple[float, float]]:
    """Each entity's mean coordinates. One that has none is left out."""
    if arranged.layout.place is None:
        return {}
    owners, names, means = arranged.rows.entities, arranged.entity_names, []
    for name in arranged.layout.place:
        cells = table.cells(name)
        if not isinstance(cells, Bits | Numbers):
            raise PctlError(f"The column {name} holds no numbers, so it cannot give a place.")
        values = arranged.rows.take(numbers_of(cells))
        known = ~np.isnan(values)
        sums, counts = (np.bincount(owners[known], w, len(names)) for w in (values[known], None))
        means.append(np.round(sums / np.where(counts, counts, np.nan), 9).tolist())
    return {name: (x, y) for name, x, y in zip(names, *means, strict=True) if not np.isnan(x + y)}


def _summary(table: Table, placement: Placement) -> dict[str, Any]:
    axis, ticks = placement.axis, placement.rows.ticks
    total = bits.count(axis.inside) + int(axis.folded.sum())
    first, last = axis.clock.labels(axis.clock.place(np.array([ticks.min(), ticks.max()])))
    return {
        "kind": "event log" if axis.is_log else "panel" if len(axis.entities) > 1 else "table",
        "rows": len(ticks),
        "columns": len(table.columns),
        "entities": len(axis.entities),
        "steps": total,
        "absent_steps": 0 if axis.is_log else total - len(placement.occupied),
        "step": step_text(axis.clock),
        "first": first,
        "last": last,
    }
