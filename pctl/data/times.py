"""The time of each row, from a column or an expression over several."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pctl.data import names
from pctl.data.cells import NO_TIME, Stamps, Texts, is_whole, numbers_of, recode, texts_of
from pctl.data.clock import DAY, SECOND, wall_ticks
from pctl.data.dataset import ReadOptions
from pctl.data.dates import Unreadable, look_like_clock_times, read_clock_times, read_dates
from pctl.data.joining import Fault
from pctl.data.table import Table
from pctl.errors import PctlError
from pctl.language import nodes

_DURATIONS = {
    "weeks": 7 * DAY,
    "days": DAY,
    "hours": 3600 * SECOND,
    "minutes": 60 * SECOND,
    "seconds": SECOND,
    "milliseconds": SECOND // 1000,
}
_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
}
_SPREADSHEET_EPOCH = 25_569
_HINT = "Write a column, date + hours(hour), or datetime(year, month, day, hour)."


@dataclass(frozen=True, eq=False)
class Times:
    ticks: NDArray[Any]
    """Microseconds since 1970 for dates, and otherwise the column's own numbers."""
    known: NDArray[np.bool_] | None = None
    """None where every row has a time."""
    dated: bool = False
    zone: str | None = None
    tick_seconds: float | None = None


def times_of(expression: nodes.Node, table: Table, options: ReadOptions) -> Times:
    reader = _Reader(table, options)
    values = np.broadcast_to(reader.value(expression), table.rows)
    missing = np.isnan(values)
    if missing.all():
        raise PctlError("No row has a time.", expression.span, "Name another column with --time.")
    known = ~missing if missing.any() else None
    if values.dtype.kind == "M":
        ticks = values.astype("M8[us]", copy=False).view(np.int64)
        if options.timezone and not reader.zone:
            ticks = _localized(ticks, options.timezone)
        return Times(ticks, known, dated=True, zone=options.timezone or reader.zone)
    unit = names.tick_seconds(expression.name) if isinstance(expression, nodes.Name) else None
    if values.dtype.kind == "m":
        values, unit = _past_midnight(values / np.timedelta64(1, "s")), 1.0
    if known is not None:
        values = np.where(known, values, values[known.argmax()])
    if np.abs(values).max() >= 2.0**62:
        raise PctlError("The times are too large to count steps in.", expression.span)
    values = values.astype(np.int64 if is_whole(values) else np.float64, copy=False)
    return Times(values, known, False, options.timezone, _epoch_unit(values) or unit)


def _epoch_unit(values: NDArray[Any]) -> float | None:
    """The unit in which, counted from 1970, the numbers are dates from 1980 to 2100."""
    middle = np.median(values[:: max(1, len(values) // 1000)])
    return next((unit for unit in (1.0, 1e-3, 1e-6, 1e-9) if 3.1e8 < middle * unit < 4.1e9), None)


def _past_midnight(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Times of day with no date: in rows that are in order, 00:00 after 23:59 is the next day."""
    known = ~np.isnan(seconds)
    rises = np.diff(seconds[known])
    wraps = np.abs(rises) >= 23 * 3600
    up, down = (np.count_nonzero(sign * rises[~wraps] > 0) for sign in (1, -1))
    if np.nanmax(seconds) <= 86_400 and min(up, down) <= 0.05 * (up + down):
        days = np.append(0, np.cumsum(-np.sign(rises) * wraps))
        seconds[known] += 86_400 * (days - days.min())
    return seconds


def _localized(ticks: NDArray[np.int64], zone: str) -> NDArray[np.int64]:
    """The order of the rows shows which pass through a repeated hour each of them means."""
    if np.count_nonzero(ticks[1:] < ticks[:-1]) > np.count_nonzero(ticks[1:] > ticks[:-1]):
        return _localized(ticks[::-1], zone)[::-1]
    wall = pd.DatetimeIndex(ticks.view("M8[us]"))
    try:
        local = wall.tz_localize(zone, ambiguous="infer", nonexistent="shift_forward")
    except ValueError:
        # Where entities take turns, the first half of the rows of one time are the first pass.
        same = pd.Series(ticks).groupby(ticks)
        first = (2 * same.cumcount() < same.transform("size")).to_numpy()
        local = wall.tz_localize(zone, ambiguous=first, nonexistent="shift_forward")
    return local.tz_convert(None).to_numpy().view(np.int64)


@dataclass
class _Reader:
    """Evaluates to numbers, datetime64 or timedelta64, whose arithmetic NumPy already checks."""

    table: Table
    options: ReadOptions
    zone: str | None = None

    def value(self, node: nodes.Node) -> NDArray[Any]:
        match node:
            case nodes.Name():
                return self._column(node)
            case nodes.Number(value):
                return np.array(value)
            case nodes.Negative(operand):
                return -self._number(operand)
            case nodes.Arithmetic(symbol, left, right):
                return self._combine(node, symbol, self.value(left), self.value(right))
            case nodes.Call("datetime", parts) if 1 <= len(parts) <= 6:
                return self._datetime(parts)
            case nodes.Call(unit, (amount,)) if unit in _DURATIONS:
                return _duration(self._number(amount), _DURATIONS[unit])
        raise PctlError("This cannot be part of a time.", node.span, _HINT)

    def _combine(self, node: nodes.Node, symbol: str, left: Any, right: Any) -> NDArray[Any]:
        if symbol in "+-" and (left.dtype.kind in "Mm") != (right.dtype.kind in "Mm"):
            raise PctlError("A number that is added to a time needs a unit.", node.span, _HINT)
        left, right = (v.astype(np.int64) if v.dtype.kind == "i" else v for v in (left, right))
        try:
            with np.errstate(all="ignore"):
                return _OPERATORS[symbol](left, right)
        except TypeError:
            raise PctlError(f"Cannot use {symbol} on these times.", node.span, _HINT) from None

    def _number(self, node: nodes.Node) -> NDArray[np.float64]:
        values = (
            self._column(node, as_date=False) if isinstance(node, nodes.Name) else self.value(node)
        )
        if values.dtype.kind in "Mm":
            raise PctlError("This is a time, where a number is needed.", node.span, _HINT)
        return values.astype(np.float64)

    def _column(self, node: nodes.Name, as_date: bool = True) -> NDArray[Any]:
        cells = self.table.cells(node.name, node.span)
        if isinstance(cells, Stamps):
            self.zone = self.zone or cells.zone
            return cells.values.view("M8[us]")
        if isinstance(cells, Texts):
            return self._parsed(node.name, cells)
        values = numbers_of(cells)
        if not as_date:
            return values
        if "%" in (self.options.date_format or ""):
            return self._parsed(node.name, texts_of(cells))
        dates = _coded_dates(values, node.name)
        return values if dates is None else dates

    def _parsed(self, name: str, texts: Texts) -> NDArray[Any]:
        try:
            if look_like_clock_times(texts.levels):
                return recode(texts.codes, read_clock_times(texts.levels), NO_TIME).view("m8[us]")
            ticks, zone = read_dates(texts.levels, self.options.date_format)
        except Unreadable as wrong:
            row, value = int((texts.codes == wrong.index).argmax()), texts.levels[wrong.index]
            fault = Fault(row, value.as_py(), wrong.problem, wrong.hint)
            raise self.table.error(name, fault) from None
        self.zone = self.zone or zone
        return recode(texts.codes, ticks, NO_TIME).view("M8[us]")

    def _datetime(self, parts: tuple[nodes.Node, ...]) -> NDArray[Any]:
        given = [np.broadcast_to(self._number(part), self.table.rows) for part in parts]
        year, month, day, *clock = given + [np.ones(self.table.rows)] * (3 - len(given))
        dates, wrong = _calendar_dates(year, month, day)
        for amount, unit, most in zip(
            clock, ("hours", "minutes", "seconds"), (24, 60, 61), strict=False
        ):
            dates = dates + _duration(amount, _DURATIONS[unit])
            wrong |= (amount < 0) | (amount > most)
        if wrong.any():
            row = int(wrong.argmax())
            shown = ", ".join(f"{part[row]:g}" for part in given)
            message = f"{self.table.where(row)}: datetime({shown}) is not a date."
            raise PctlError(message, hint="Correct the row, or name the time with --time.")
        return dates


def _duration(amount: NDArray[np.float64], unit: int) -> NDArray[Any]:
    return np.rint(np.clip(amount * unit, -1e18, 1e18)).astype("m8[us]")


def _calendar_dates(year: Any, month: Any, day: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Dates from their parts, and which of them do not exist."""
    months = np.datetime64("1970-01") + ((np.clip(year, 0, 9999) - 1970) * 12 + month - 1).astype(
        "m8[M]"
    )
    dates = months.astype("M8[us]") + _duration(day - 1, DAY)
    wrong = (
        (dates.astype("M8[M]") != months) | (month < 1) | (month > 12) | (year < 1) | (year > 9999)
    )
    return dates, wrong & ~np.isnat(dates)


def _coded_dates(values: NDArray[Any], name: str) -> NDArray[Any] | None:
    """Dates saved as numbers: 202401, 20240131, 202401311405, or a spreadsheet's count of days."""
    if np.isnan(values).all():
        return None
    low, high = np.nanmin(values), np.nanmax(values)
    if low > 20_000 and high < 80_000:
        minutes = values[:1000] * 1440.0
        on_minutes = not (np.abs(minutes - np.rint(minutes)) > 0.02).any()
        if "date" in names.words(name) or (
            on_minutes and not is_whole(np.round(values * 100.0, 6))
        ):
            seconds = np.rint((values.astype(np.float64) - _SPREADSHEET_EPOCH) * 86_400)
            return np.datetime64(0, "us") + _duration(seconds, SECOND)
    if low >= 190_001 and high <= 209_912 and high - low > 12 and is_whole(values):
        year, month = np.divmod(values.astype(np.float64), 100)
        dates, wrong = _calendar_dates(year, month, np.ones(len(values)))
        if not wrong.any() and names.words(name) not in ("t", "step", "time"):
            return dates
    # Ten digits could be seconds since 1970, so 2024013114 counts only under a name like "date".
    for clock_digits in (0, 2, 4, 6) if names.is_date(name) else (0, 4, 6):
        scale = 10**clock_digits
        if low / scale >= 19_000_101 and high / scale < 21_000_000 and is_whole(values):
            day, clock = np.divmod(values.astype(np.float64), scale)
            dates, wrong = _calendar_dates(day // 10_000, day // 100 % 100, day % 100)
            clock *= 10 ** (6 - clock_digits)
            seconds = clock // 10_000 * 3600 + clock // 100 % 100 * 60 + clock % 100
            if not wrong.any() and not (seconds > 86_400).any():
                return dates + _duration(seconds, SECOND)
    return None


def on_midnights(times: Times) -> bool:
    ticks = times.ticks if times.known is None else times.ticks[times.known]
    return not any((wall_ticks(part, times.zone) % DAY).any() for part in (ticks[:100], ticks))
