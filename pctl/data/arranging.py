"""Settles a table's layout, and puts its rows in order."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pctl.data.cells import Texts, filled
from pctl.data.dataset import FILE, NONE, Layout, ReadOptions
from pctl.data.noticing import notice_entity, notice_event, notice_time, runs_backwards
from pctl.data.rows import Rows, sort_rows, strays
from pctl.data.table import Table
from pctl.data.times import Times, times_of
from pctl.errors import PctlError
from pctl.language.nodes import Name, Node
from pctl.language.printer import show


@dataclass(frozen=True, eq=False)
class Arranged:
    layout: Layout
    """With what was noticed filled in."""
    rows: Rows
    times: Times | None
    entities: Texts | None
    types: Texts | None
    """The event type of each row of a log."""
    ends: NDArray[Any] | None
    """When each of `rows` ends, if events last."""
    taken: set[str]
    """The columns that the layout uses."""
    notes: list[str]

    @property
    def entity_names(self) -> tuple[str, ...]:
        return tuple(self.entities.levels.to_pylist()) if self.entities else ("",)


def arrange(table: Table, layout: Layout, options: ReadOptions) -> Arranged:
    def named(name: str | None) -> str | None:
        return None if name == NONE and NONE not in table.columns else name

    notes = []
    entity, event = named(layout.entity), named(layout.event)
    time = layout.time or notice_time(table, options, is_log=event is not None)
    if layout.time is None and time is not None:
        notes.append(f"Took {show(time)} as the time (--time changes that).")
        layout = replace(layout, time=time)
    if isinstance(time, Name) and not named(time.name):
        time = None
    times = times_of(time, table, options) if time else None
    taken = _columns_in(time) | {n for n in (entity, event, layout.end, *(layout.place or ())) if n}
    if layout.event is None and times and (event := notice_event(table, times, taken, entity)):
        notes.append(f"Read as an event log with types in {event} (--event none reads a table).")
        layout, taken = replace(layout, event=event), taken | {event}
    if layout.entity is None and (entity := notice_entity(table, times, taken, event is not None)):
        each = "file" if entity == FILE else f"value of {entity}"
        notes.append(f"Each {each} has its own trace (--entity changes that).")
        layout, taken = replace(layout, entity=entity), taken | {entity}
    if layout.end and not (event and times):
        raise PctlError("`end` needs an event log with times.", hint="Name --event and --time too.")
    backwards = layout.time is None and runs_backwards(table)
    if layout.time is None:
        order = ", from the last up, as the years fall" if backwards else ""
        notes.append(f"No time column is evident, so each row is a step{order} (--time names one).")
    entities, types = (table.labels(name) if name else None for name in (entity, event))
    rows = _rows(table, times, entities, types, backwards, notes)
    ends = _ends(table, layout.end, times, rows, options) if layout.end and times else None
    return Arranged(layout, rows, times, entities, types, ends, taken, notes)


def _ends(table: Table, name: str, starts: Times, rows: Rows, options: ReadOptions) -> NDArray[Any]:
    """An event with an empty end lasts for the step of its start."""
    ends = times_of(Name(name), table, options)
    if ends.dated != starts.dated or (ends.zone is None) != (starts.zone is None):
        raise PctlError(f"The column {name} does not hold the same kind of times as the starts.")
    ticks = rows.take(ends.ticks)
    if ends.known is not None:
        ticks = np.where(rows.take(ends.known), ticks, rows.ticks)
    if (early := ticks < rows.ticks).any():
        raise PctlError(
            f"{table.where(rows.table_row(int(early.argmax())))}: the event ends before it starts.",
            hint=f"The column {name} must hold the times at which events end, not their lengths.",
        )
    return ticks


def _columns_in(time: Node | None) -> set[str]:
    return {node.name for node in time.walk() if isinstance(node, Name)} if time else set()


def _rows(
    table: Table,
    times: Times | None,
    entities: Texts | None,
    types: Texts | None,
    backwards: bool,
    notes: list[str],
) -> Rows:
    usable = None
    for what, known in (
        ("time", times.known if times else None),
        ("entity", filled(entities) if entities else None),
        ("event type", filled(types) if types else None),
    ):
        if known is None or known.all():
            continue
        lost = ~known if usable is None else usable & ~known
        usable = known if usable is None else usable & known
        if not usable.any():
            raise PctlError(f"No row is left once those with no {what} are left out.")
        if lost.any():
            first = table.where(int(lost.argmax()))
            notes.append(f"Left out {_counted(int(lost.sum()))} with no {what}, first at {first}.")
    ticks = times.ticks if times else np.arange(table.rows)[:: -1 if backwards else 1]
    rows = sort_rows(ticks, entities.codes if entities else None, usable)
    if times is None:
        return _numbered(rows) if entities else rows
    far = strays(rows, times)
    if far is None:
        return rows
    tick = rows.ticks[far.argmax()]
    shown = np.datetime64(int(tick), "us").astype("M8[s]") if times.dated else tick
    notes.append(
        f"Left out {_counted(int(far.sum()))} with a time so far from all others that it "
        f"looks mistyped: {shown} at {table.where(rows.table_row(int(far.argmax())))}."
    )
    return rows.only(~far)


def _numbered(rows: Rows) -> Rows:
    """Each entity's rows counted from 0."""
    firsts = np.append(0, np.flatnonzero(~rows.continues) + 1)
    count = len(rows.ticks)
    return replace(rows, ticks=np.arange(count) - np.repeat(firsts, np.diff(firsts, append=count)))


def _counted(rows: int) -> str:
    return "1 row" if rows == 1 else f"{rows:,} rows"
