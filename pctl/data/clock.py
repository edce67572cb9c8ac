"""The time grid: which step a time falls in, and what time a step stands for."""

import re
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pctl.errors import PctlError

SECOND = 1_000_000
DAY = 86_400 * SECOND
_UNIT_SECONDS = {"tick": 1e-6, "weekday": 86_400.0, "month": 365.2425 * 86_400 / 12}
_SPOKEN = ((86_400.0, "day"), (3_600.0, "h"), (60.0, "min"), (1.0, "s"), (1e-3, "ms"), (1e-6, "µs"))


@dataclass(frozen=True)
class Clock:
    """Step k is at `origin + k * step`, counted in `unit`.

    A tick is a microsecond since 1970 for dates, and the time column's own unit otherwise.
    Grids of whole days, weekdays or months follow the wall clock of `zone`, and finer grids
    follow elapsed time, so a daylight-saving change makes neither a gap nor a duplicate.
    """

    kind: Literal["datetime", "number", "row"]
    step: int | float = 1
    origin: int | float = 0
    unit: Literal["tick", "weekday", "month"] = "tick"
    zone: str | None = None
    early: int | float = 0
    """How many ticks before a step a time may lie and still belong to it (jitter)."""
    anchor: int = 0
    """The microseconds into its weekday or month at which a step is shown."""
    tick_seconds: float | None = None
    """The length of one unit of a numeric time column, where that is known."""

    @classmethod
    def rows(cls) -> "Clock":
        return cls("row")

    @property
    def seconds(self) -> float | None:
        """The length of a step (for months, the average), or None if it is not known."""
        if self.kind == "datetime":
            return round(self.step * _UNIT_SECONDS[self.unit], 6)
        return None if self.tick_seconds is None else round(self.step * self.tick_seconds, 12)

    def steps_in(self, seconds: float) -> float:
        """How many steps last that long. The result need not be whole."""
        if self.seconds is None:
            raise PctlError(
                "A duration has a unit, but the length of a step in this data is not known.",
                hint="Count in steps (leave the unit out), or give the step a unit: step 1s.",
            )
        steps = seconds / self.seconds
        # Months differ in length, so 30, 31 and 365 days all mean whole months.
        if self.unit == "month" and abs(steps - round(steps)) <= 0.05 * steps:
            return float(round(steps))
        return round(steps, 9)

    def place(self, ticks: NDArray[Any]) -> NDArray[np.int64]:
        """The step that each time, in ticks, falls in."""
        if self._on_wall:
            ticks = wall_ticks(ticks, self.zone)
        if self.unit == "month":
            ticks = ticks.astype("M8[us]").astype("M8[M]").astype(np.int64)
        elif self.unit == "weekday":
            weeks, days = np.divmod(ticks // DAY + 3, 7)
            ticks = weeks * 5 + np.minimum(days, 4)
        shift = self.origin - self.early
        if ticks.dtype.kind == "i" and isinstance(self.step, int) and isinstance(shift, int):
            return ticks if (self.step, shift) == (1, 0) else (ticks - shift) // self.step
        # 0.3 / 0.1 is just under 3 in floating point.
        steps = (ticks - shift) / self.step
        return np.floor(steps + (1e-9 + 4 * np.spacing(np.abs(steps)))).astype(np.int64)

    def times(self, steps: ArrayLike) -> Any:
        """A DatetimeIndex, or an array of the time column's numbers."""
        ticks = self._ticks(steps)
        if self.kind != "datetime":
            return ticks
        times = pd.DatetimeIndex(ticks.astype("M8[us]"))
        if self.zone is None:
            return times
        if self._on_wall:
            summer = np.ones(len(times), bool)
            return times.tz_localize(self.zone, ambiguous=summer, nonexistent="shift_forward")
        return times.tz_localize("UTC").tz_convert(self.zone)

    def labels(self, steps: ArrayLike) -> list[Any]:
        """ISO 8601 text or plain numbers, ready for JSON and SQLite."""
        ticks = self._ticks(steps)
        if self.kind != "datetime":
            return ticks.tolist()
        whole = self.unit != "tick" or (self.step % SECOND == 0 and self.origin % SECOND == 0)
        unit: Literal["s", "us"] = "s" if whole else "us"
        if self.zone is None:
            return np.datetime_as_string(ticks.astype("M8[us]"), unit).tolist()
        times = self.times(steps)
        wall = times.tz_localize(None).to_numpy()
        offsets, which = np.unique(wall - times.tz_convert(None).to_numpy(), return_inverse=True)
        suffixes = np.array([offset_text(pd.Timedelta(o).total_seconds()) for o in offsets], str)
        return np.char.add(np.datetime_as_string(wall, unit), suffixes[which]).tolist()

    def step_of(self, time: Any) -> int:
        """The step of a time that a user gave, as text, a Timestamp or a number."""
        try:
            tick = self._instant(time) if self.kind == "datetime" else _number(time)
            return int(self.place(np.array([tick]))[0])
        except (ValueError, TypeError, OverflowError):
            wanted = {
                "datetime": "Write it as in 2024-03-01T14:07.",
                "number": "Times in this data are the numbers in its time column.",
                "row": "This data has no time column, so times are row numbers from 0.",
            }
            raise PctlError(f"Cannot read the time '{time}'.", hint=wanted[self.kind]) from None

    def local_seconds(self, steps: ArrayLike) -> NDArray[np.int64] | None:
        """Wall-clock seconds since 1970, or since the zero of a numeric time column."""
        if self.kind == "datetime":
            ticks = self._ticks(steps)
            return (ticks if self._on_wall else wall_ticks(ticks, self.zone)) // SECOND
        if self.tick_seconds is None:
            return None
        seconds = np.floor(self._ticks(steps) * self.tick_seconds).astype(np.int64)
        return wall_ticks(seconds * SECOND, self.zone) // SECOND if self.zone else seconds

    def describe(self, start: int, end: int | None) -> str:
        """A window in words, such as "3 to 5 min", "1 h" or "2 or more steps"."""
        size, word = self._spoken_step(start, end or start)
        if word not in {"h", "min", "s", "ms", "µs"} and (end is None or end * size != 1):
            word += "s"
        first = f"{start * size:.10g}"
        if end is None:
            return f"{first} or more {word}"
        return f"{first} {word}" if start == end else f"{first} to {end * size:.10g} {word}"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Clock":
        return cls(**fields)

    @property
    def _on_wall(self) -> bool:
        return self.kind == "datetime" and (self.unit != "tick" or self.step % DAY == 0)

    def _ticks(self, steps: ArrayLike) -> NDArray[Any]:
        counts = self.origin + np.asarray(steps, np.int64) * self.step
        if self.unit == "weekday":
            weeks, days = np.divmod(counts, 5)
            return (weeks * 7 + days - 3) * DAY + self.anchor
        if self.unit == "month":
            first, after = ((counts + i).astype("M8[M]").astype("M8[us]") for i in (0, 1))
            last_day = after.astype(np.int64) - DAY + self.anchor % DAY
            return np.minimum(first.astype(np.int64) + self.anchor, last_day)
        return np.round(counts, 9) if counts.dtype.kind == "f" else counts

    def _instant(self, time: Any) -> int:
        stamp = pd.Timestamp(time)
        # pandas would take 14:07 for today, and 05/03/2024 for May whatever the file's order.
        vague = isinstance(time, str) and not re.match(r"\s*\d{4}|.*[A-Za-z]{3}.*\d{4}", time)
        if stamp is pd.NaT or vague or isinstance(time, int | float | np.number):
            raise ValueError(time)
        if self.zone is None:
            stamp = stamp.tz_localize(None)
        elif stamp.tz is None:
            stamp = stamp.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward")
        return int(stamp.as_unit("us").asm8.astype(np.int64))

    def _spoken_step(self, start: int, end: int) -> tuple[float, str]:
        """The step in the largest unit that makes both ends of a window whole."""
        if self.unit == "weekday":
            return self.step, "business day"
        if self.unit == "month":
            return (self.step / 12, "year") if self.step % 12 == 0 else (self.step, "month")
        if self.seconds is None:
            return 1, "step"
        for length, word in _SPOKEN:
            size = self.seconds / length
            ends = np.array([start, end] if end else [1]) * size
            if np.allclose(ends, np.round(ends), rtol=1e-9, atol=0):
                return size, word
        return self.seconds, "s"


def wall_ticks(ticks: NDArray[np.int64], zone: str | None) -> NDArray[np.int64]:
    """Instants as the clocks of a zone show them."""
    if zone in (None, "UTC"):
        return ticks
    local = pd.DatetimeIndex(ticks.astype("M8[us]"), tz="UTC").tz_convert(zone)
    return local.tz_localize(None).to_numpy().astype(np.int64)


def offset_text(seconds: float) -> str:
    hours, minutes = divmod(round(abs(seconds) / 60), 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"


def _number(time: Any) -> int | float:
    text = str(time).strip()
    number = int(text) if text.lstrip("+-").isdigit() else float(text)
    if not abs(number) < 2**63:
        raise ValueError(time)
    return number
