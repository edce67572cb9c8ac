"""The time, event and entity columns that are evident in data whose layout does not name them."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pctl.data import names
from pctl.data.cells import Bits, Numbers, Stamps, Texts, filled, is_blank, is_whole, numbers_of
from pctl.data.dataset import FILE, ReadOptions
from pctl.data.dates import look_like_clock_times, look_like_dates
from pctl.data.numerals import matches
from pctl.data.rows import regularity, sample, sort_rows
from pctl.data.table import Table
from pctl.data.times import Times, on_midnights, times_of
from pctl.language.nodes import Arithmetic, Call, Name, Node

_PART_RANGES = {
    "year": (1000, 9999),
    "month": (1, 12),
    "day": (1, 31),
    "hour": (0, 24),
    "minute": (0, 59),
    "second": (0, 60),
}
_TRIAL_ROWS = 200_000


def notice_time(table: Table, options: ReadOptions, is_log: bool) -> Node | None:
    parts = _calendar_parts(table)
    dated = [name for name in table.columns if _holds_dates(table, name)]
    numeric = [
        name
        for name, cells in table.columns.items()
        if isinstance(cells, Numbers) and names.time_rank(name)
    ]
    numeric.sort(key=lambda name: (-names.time_rank(name), name))
    # A date that seldom changes, such as a date of birth, gives way to a column called "time".
    dated = [name for name in dated if not (numeric and _is_side_date(table, name))]
    dated += [name for name in numeric if names.time_rank(name) == 3 and not dated]
    if dated:
        best = max(sorted(dated), key=lambda name: _merit_as_time(table, name))
        return _with_time_of_day(Name(best), table, options, parts)
    if "year" in parts and "month" in parts:
        return Call("datetime", _leading(parts, list(_PART_RANGES)))
    is_log = is_log or any(names.event_rank(name) >= 2 for name in table.columns)
    for name in numeric:
        if _counts_time(table, name, is_log or _only_labels_beside(table, name)):
            if parts.get("hour") and names.calendar_part(name) == "day":
                day = Call("days", (Name(name),))
                return Arithmetic("+", day, Call("hours", (Name(parts["hour"]),)))
            return Name(name)
    clocks = [name for name in _clock_columns(table) if names.time_rank(name)]
    if clocks and regularity(
        np.abs(np.diff(ticks := times_of(Name(clocks[0]), table, options).ticks))
    ):
        return Name(clocks[0]) if is_log or len(pd.unique(ticks)) > 0.9 * len(ticks) else None
    # Rows may be in any order, so dates in an unknown form must stop the run, not be passed over.
    return next(
        (Name(n) for n in table.columns if n not in clocks and _is_odd_date(table, n)), None
    )


def runs_backwards(table: Table) -> bool:
    """Whether a table that has no time still shows, by its years, that the newest row is first."""
    year = _calendar_parts(table).get("year")
    rises = np.diff(_keys(table, year)) if year else np.zeros(0)
    # Where one entity follows another, the year jumps the other way, and further.
    return bool(np.count_nonzero(rises == -1) > 2 * np.count_nonzero(rises > 0))


def notice_event(table: Table, times: Times, taken: set[str], entity: str | None) -> str | None:
    free = [name for name in table.columns if name not in taken and not _holds_dates(table, name)]
    free = [name for name in free if not (names.is_end(name) and _is_numeric(table, name, Numbers))]
    named = sorted(
        (n for n in free if names.event_rank(n)), key=lambda n: (-names.event_rank(n), n)
    )
    texts = [name for name in free if isinstance(table.columns[name], Texts)]
    measured = [name for name in free if _is_measured(table, name)]
    unnamed = [name for name in texts if not names.entity_rank(name) and not names.is_id(name)]
    for name in named + (unnamed if len(unnamed) == 1 and not measured else []):
        if not _is_label(table, name, 1 if names.event_rank(name) >= 2 and not measured else 2):
            continue
        typed = names.event_rank(name) == 3 or (names.event_rank(name) == 2 and names.is_id(name))
        evident = names.event_rank(name) >= 2 or all(names.entity_rank(n) for n in {*free} - {name})
        if name not in texts and not typed and (measured or not evident):
            continue
        if (
            isinstance(table.columns[name], Bits)
            and not typed
            and _is_table(table, times, entity, taken, name)
        ):
            continue
        if not measured and len(free) <= 2:
            return name
        # The attributes of a log belong to a few of its types, where a table fills its columns.
        if names.event_rank(name) >= 2 and all(
            filled(table.columns[other]).mean() < 0.5 for other in measured
        ):
            return name
        if not _is_table(table, times, entity, taken, name):
            return name
    return None


def notice_entity(table: Table, times: Times | None, taken: set[str], is_log: bool) -> str | None:
    ranked = [name for name in table.columns if name not in taken and names.entity_rank(name)]
    ranked.sort(key=lambda name: (-names.entity_rank(name), name))
    named = [name for name in ranked if _is_label(table, name, 2) or _names_one(table, name)]
    named.sort(key=lambda name: _names_one(table, name))
    if is_log:
        found = next((name for name in named if not _names_one(table, name)), None)
    elif times is None:
        found = next((name for name in named if _comes_in_blocks(table.labels(name))), None)
    else:
        found = _separating(table, times, [n for n in named if not _names_one(table, n)], taken)
    return found or (FILE if _files_are_entities(table, times, taken) else None)


def _is_numeric(table: Table, name: str, kind: Any) -> bool:
    return isinstance(table.columns[name], kind) and not is_blank(table.columns[name])


def _is_measured(table: Table, name: str) -> bool:
    return _is_numeric(table, name, Numbers | Bits) and not (
        names.event_rank(name) or names.entity_rank(name) or names.is_id(name)
    )


def _only_labels_beside(table: Table, time: str) -> bool:
    """Whether the other columns could only be the type and the entity of an event."""
    others = [name for name in table.columns if name != time]
    return 1 <= len(others) <= 2 and not any(_is_measured(table, name) for name in others)


def _holds_dates(table: Table, name: str) -> bool:
    cells = table.columns[name]
    return isinstance(cells, Stamps) or (isinstance(cells, Texts) and look_like_dates(cells.levels))


def _is_odd_date(table: Table, name: str) -> bool:
    cells = table.columns[name]
    return (
        isinstance(cells, Texts)
        and (names.time_rank(name) == 3 or names.is_date(name) or names.words(name) == "time")
        and len(cells.levels) > 2
        and bool(matches(cells.levels[:50], r"(19|20)\d\d|\d\D+\d+\D+\d").all())
    )


def _clock_columns(table: Table) -> list[str]:
    texts = {name: cells for name, cells in table.columns.items() if isinstance(cells, Texts)}
    clocks = [name for name, cells in texts.items() if look_like_clock_times(cells.levels)]
    return sorted(clocks, key=lambda name: (names.is_end(name), -names.time_rank(name), name))


def _keys(table: Table, name: str) -> NDArray[Any]:
    cells = table.columns[name]
    if isinstance(cells, Texts):
        return cells.codes
    return cells.values if isinstance(cells, Stamps) else numbers_of(cells)


def _is_side_date(table: Table, name: str) -> bool:
    distinct = len(pd.unique(sample(_keys(table, name))))
    return names.time_rank(name) < 2 and distinct < min(table.rows, 20_000) / 100 + 2


def _merit_as_time(table: Table, name: str) -> tuple[Any, ...]:
    complete = filled(table.columns[name]).mean() > 0.9
    distinct = len(pd.unique(sample(_keys(table, name))))
    return not names.is_end(name), complete, distinct > 1, names.time_rank(name) >= 2, distinct


def _calendar_parts(table: Table) -> dict[str, str]:
    parts: dict[str, str] = {}
    for name, cells in table.columns.items():
        if (
            isinstance(cells, Numbers | Bits)
            and (part := names.calendar_part(name)) in _PART_RANGES
        ):
            values, (low, high) = sample(numbers_of(cells)), _PART_RANGES[str(part)]
            if is_whole(values) and np.mean((values >= low) & (values <= high)) > 0.9:
                parts.setdefault(str(part), name)
    return parts


def _leading(parts: dict[str, str], wanted: list[str]) -> tuple[Name, ...]:
    """The columns for `wanted`, up to the first that the data lacks."""
    count = next((i for i, part in enumerate(wanted) if part not in parts), len(wanted))
    return tuple(Name(parts[part]) for part in wanted[:count])


def _with_time_of_day(
    date: Name, table: Table, options: ReadOptions, parts: dict[str, str]
) -> Node:
    clocks = [
        name
        for name in _clock_columns(table)
        if names.time_rank(name) >= 1 or "time" in names.words(name)
    ]
    columns = _leading(parts, ["hour", "minute", "second"])
    if not clocks and not columns:
        return date
    times = times_of(date, table, options)
    if not times.dated or not on_midnights(times):
        return date
    if clocks:
        return Arithmetic("+", date, Name(clocks[0]))
    if len(pd.unique(times.ticks)) == table.rows:
        return date  # One row a day: its hour is a measurement, such as the hour of the peak.
    expression: Node = date
    for unit, column in zip(("hours", "minutes", "seconds"), columns, strict=False):
        expression = Arithmetic("+", expression, Call(unit, (column,)))
    return expression


def _counts_time(table: Table, name: str, is_log: bool) -> bool:
    """Whether a column called "time" or "day" is a clock, and not a duration or a cycle."""
    values = _keys(table, name)
    values = values[~np.isnan(values)]
    clear = names.time_rank(name) >= 2
    if len(values) < 0.9 * table.rows:
        return False
    if is_log and clear:
        return True
    rises = np.diff(values)
    up, down = int(np.count_nonzero(rises > 0)), int(np.count_nonzero(rises < 0))
    hour = names.calendar_part(name) == "day" and _calendar_parts(table).get("hour")
    if not up or not down:
        return bool(clear or hour or up + down > 0.9 * len(rises) or _has_named_entity(table))
    shuffled = min(up, down) > len(rises) / 4
    if hour and shuffled:
        hours = 24.0 * _keys(table, name) + _keys(table, hour)
        if len(pd.unique(hours)) == table.rows:
            return True
    distinct = np.unique(values)
    if len(distinct) > 0.9 * len(values):
        return min(up, down) < 0.1 * (up + down) or regularity(np.diff(distinct)) > 0.6
    if clear and min(up, down) < 0.1 * (up + down) and name not in ("step", "Step"):
        return True
    # Its values repeat. That makes a cycle, unless each entity runs through them once.
    times = Times(_keys(table, name).astype(np.float64), filled(table.columns[name]))
    if not clear and not _has_named_entity(table) and len(table.inputs) == 1:
        return False
    entity = notice_entity(table, times, {name}, is_log=False)
    gaps = _gaps(table, times, entity)
    return (
        entity is not None
        and float(np.mean(gaps == 0)) < 0.02
        and (regularity(gaps) > 0.5 or down < up / 2)
    )


def _has_named_entity(table: Table) -> bool:
    return any(names.entity_rank(name) and _is_label(table, name, 2) for name in table.columns)


def _is_label(table: Table, name: str, fewest: int) -> bool:
    """Whether a column could name entities or event types: mostly filled, and with repeats."""
    cells = table.columns[name]
    if isinstance(cells, Stamps) or is_blank(cells):
        return False
    if not isinstance(cells, Texts) and not is_whole(sample(numbers_of(cells))):
        return False
    labels = table.labels(name)
    most = table.rows / 2 if table.rows > 30 else table.rows - (not isinstance(cells, Texts))
    return fewest <= len(labels.levels) <= most and bool(filled(labels).mean() > 0.9)


def _names_one(table: Table, name: str) -> bool:
    return isinstance(table.columns[name], Texts) and len(table.labels(name).levels) == 1


def _comes_in_blocks(labels: Texts) -> bool:
    """Whether each label has one run of rows, or the labels take turns in a fixed order."""
    count, codes = len(labels.levels), labels.codes
    if count < 2:
        return False
    return bool(np.count_nonzero(np.diff(codes)) < count or (codes[count:] == codes[:-count]).all())


def _gaps(table: Table, times: Times, entity: str | None) -> NDArray[Any]:
    """The gaps within entities, among the earliest rows of a large table."""
    usable = times.known
    if table.rows > _TRIAL_ROWS:
        early = times.ticks <= np.quantile(sample(times.ticks), _TRIAL_ROWS / table.rows)
        usable = early if usable is None else early & usable
    gaps = sort_rows(times.ticks, table.labels(entity).codes if entity else None, usable).gaps
    return gaps if len(gaps) else np.ones(1)


def _is_table(table: Table, times: Times, entity: str | None, taken: set[str], column: str) -> bool:
    """Whether rows come at regular times, for some entity or for each value of a column."""
    entity = entity or notice_entity(table, times, taken | {column}, is_log=False)
    if regularity(_gaps(table, times, entity)) > 0.8:
        return True
    return names.event_rank(column) < 2 and regularity(_gaps(table, times, column)) > 0.8


def _separating(table: Table, times: Times, named: list[str], taken: set[str]) -> str | None:
    """The column whose values each have their own series of times."""
    pooled = _gaps(table, times, None)
    repeats = float(np.mean(pooled == 0))
    for name in named:
        gaps = _gaps(table, times, name)
        unique = np.mean(gaps == 0) <= max(0.02, repeats / 4)
        regular = regularity(gaps) >= regularity(pooled) - 0.05 or regularity(pooled) < 0.6
        if unique and (repeats > 0.1 or (regular and names.entity_rank(name) > 1)):
            return name
    if repeats <= 0.1:
        return None
    others = [n for n in table.columns if n not in taken and not names.calendar_part(n)]
    others.sort(key=lambda name: (not isinstance(table.columns[name], Texts), name))
    for name in others:
        # The rows of one time need as many different values as there are of them.
        if isinstance(table.columns[name], Bits) and repeats > 0.51:
            continue
        if _is_label(table, name, 2) and len(table.labels(name).levels) <= table.rows / 4:
            gaps = _gaps(table, times, name)
            even = regularity(gaps) > 0.6
            if np.mean(gaps == 0) <= 0.005 and (even or isinstance(table.columns[name], Texts)):
                return name
    return None


def _files_are_entities(table: Table, times: Times | None, taken: set[str]) -> bool:
    """Several files are entities, unless they are parts of one table or continue one another."""
    counts = [count for count in table.input_rows if count]
    if len(counts) < 2 or FILE in table.columns:
        return False
    if all(
        item.path and re.match(r"(part|chunk)[-._]?\d", item.path.name) for item in table.inputs
    ):
        return False
    if times is None:
        return True
    columns = [found - set(map(str.casefold, taken)) for found in table.input_columns if found]
    if sum(map(len, columns)) == len(set().union(*columns)) > 0:
        return False  # Each file holds other columns, to be joined on the time.
    ticks = times.ticks.astype(np.float64)
    if times.known is not None:
        ticks[~times.known] = np.nan
    starts = np.cumsum([0, *counts[:-1]])
    spans = sorted(
        zip(np.fmin.reduceat(ticks, starts), np.fmax.reduceat(ticks, starts), strict=True)
    )
    return any(a[1] - b[0] > 0.1 * min(a[1] - a[0], b[1] - b[0]) for a, b in pairwise(spans))
