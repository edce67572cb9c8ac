"""The clock for some times: the step that was given or that is evident, and where steps start."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pctl.data.clock import DAY, SECOND, Clock, wall_ticks
from pctl.data.rows import Rows, sample
from pctl.data.times import Times
from pctl.errors import PctlError
from pctl.language.nodes import SECONDS, Duration

_MONTH = 365.2425 / 12 * DAY
_FIRST_MONDAY = 4 * DAY
_ROUND_SECONDS = np.array(
    [m * 10.0**e for e in range(-9, 0) for m in (1, 2, 5)]
    + [m * unit for unit in (1, 60) for m in (1, 2, 5, 10, 15, 20, 30)]
    + [m * 3600 for m in (1, 2, 3, 4, 6, 12, 24, 48, 168, 336, 672)]
)
_ROUND_NUMBERS = np.array([m * 10.0**e for e in range(19) for m in (1, 2, 5)])

Ticks = NDArray[np.int64]


def clock_for(rows: Rows, times: Times, step: Duration | None, is_log: bool) -> Clock:
    if step is not None and not 0 < step.amount < math.inf:
        raise PctlError("The step must be longer than 0.", step.span)
    if times.dated:
        return _date_clock(rows, times.zone, step, is_log)
    unit = times.tick_seconds
    if step is not None and step.unit is not None:
        if step.seconds is None:
            raise PctlError("A step in months or business days needs a column of dates.", step.span)
        unit = unit or 1.0
    given = step and float(f"{step.seconds / unit if step.seconds and unit else step.amount:.15g}")
    # Fractional times are counted in whole numbers of the last decimal that they hold exactly.
    scale = 1
    if rows.ticks.dtype.kind == "f" or (given and not given.is_integer()):
        largest = max(np.abs(rows.ticks).max(), 1e-3)
        scale = 10 ** max(0, min(12, int(-np.log10(8 * np.spacing(float(largest))))))
        rows = replace(rows, ticks=np.rint(rows.ticks * float(scale)).astype(np.int64))
    ladder = _ROUND_NUMBERS if unit is None else _ROUND_SECONDS / unit * scale
    whole = _whole(given * scale, step) if given else _evident(rows, ladder, is_log, unit, scale)
    size, origin, early = (
        ticks // scale if ticks % scale == 0 else ticks / scale
        for ticks in (round(whole), *_phase(rows, round(whole), is_log))
    )
    if not isinstance(size, int):
        size = given or whole / scale
    return Clock("number", size, origin, zone=times.zone, early=early, tick_seconds=unit)


def row_clock(step: Duration | None) -> Clock:
    """Without a time column, `step 1h` says how long a row lasts, and `step 5` joins five rows."""
    if step is None:
        return Clock.rows()
    if step.seconds or step.unit == "bd":
        return Clock("row", tick_seconds=step.seconds or step.amount * 86_400)
    if step.unit == "mo":
        return Clock("row", tick_seconds=step.amount * _MONTH / SECOND)
    return Clock("row", _whole(step.amount, step))


def step_of(clock: Clock) -> Duration:
    """The `step` statement that gives a clock's step."""
    if clock.unit != "tick":
        return Duration(clock.step, "mo" if clock.unit == "month" else "bd")
    if clock.kind != "datetime":
        return Duration(clock.step)
    for unit in ("w", "d", "h", "m", "s"):
        if clock.step % (SECONDS[unit] * SECOND) == 0:
            return Duration(int(clock.step // (SECONDS[unit] * SECOND)), unit)
    return Duration(clock.step / 1000, "ms")


def step_text(clock: Clock) -> str:
    if clock.seconds is not None:
        return clock.describe(1, 1)
    return "1 row" if clock.kind == "row" and clock.step == 1 else f"{clock.step:.10g}"


def _whole(amount: float, step: Duration | None) -> int:
    if not 0.999 <= amount < 2**62:
        problem = "finer than the times are recorded" if amount < 1 else "too long"
        raise PctlError(f"The step is {problem}.", step.span if step else None)
    return round(amount)


def _date_clock(rows: Rows, zone: str | None, step: Duration | None, is_log: bool) -> Clock:
    if step is not None and step.unit is None:
        raise PctlError(
            "The times are dates, so the step needs a unit.",
            step.span,
            "Write it like 5s, 5m, 5h or 5d.",
        )
    gaps = sample(rows.gaps)
    typical = np.median(gaps[gaps > 0]) if gaps.any() else DAY
    if step is None:
        on_wall = typical >= 0.9 * DAY
    else:
        on_wall = step.seconds is None or step.seconds % 86_400 == 0
    wall = replace(rows, ticks=wall_ticks(rows.ticks, zone)) if on_wall and zone else rows
    if step is None and on_wall and not is_log:
        step = _calendar_step(wall)
    if step is not None and step.seconds is None:
        return _calendar_clock(wall.ticks, zone, step)
    if step is not None and step.seconds is not None:
        size = _whole(step.seconds * SECOND, step)
    else:
        size = round(_evident(wall, _ROUND_SECONDS * SECOND, is_log, 1e-6, 1))
    origin, early = _phase(wall if size % DAY == 0 else rows, size, is_log)
    if (origin, early) == (0, 0) and size % (7 * DAY) == 0 and (sample(wall.ticks) % size).any():
        origin = _FIRST_MONDAY
    elif (origin, early) == (0, 0) and zone and size % DAY and (sample(rows.ticks) % size).any():
        first = rows.ticks.min(keepdims=True)
        origin = int((first - wall_ticks(first, zone))[0]) % size
    return Clock("datetime", size, origin, zone=zone, early=early)


def _calendar_step(wall: Rows) -> Duration | None:
    gaps = sample(wall.gaps)
    gaps = gaps[gaps > 0]
    if len(gaps) < 2:
        return None
    months = np.rint(gaps / _MONTH)
    monthly = (months >= 1) & (np.abs(gaps - months * _MONTH) <= 4 * DAY)
    if monthly.mean() >= 0.9 and (gaps % (7 * DAY)).any() and (np.ptp(gaps) or gaps[0] != 30 * DAY):
        return Duration(_commonest(months[monthly].astype(np.int64))[0], "mo")
    days = np.unique(sample(wall.ticks) // DAY)
    daily = np.mean(np.rint(gaps / DAY) == 1) >= 0.4
    return Duration(1, "bd") if daily and len(days) >= 8 and ((days + 3) % 7 < 5).all() else None


def _calendar_clock(wall: Ticks, zone: str | None, step: Duration) -> Clock:
    size, wall = _whole(step.amount, step), sample(wall)
    if step.unit == "bd":
        anchor, share = _commonest(wall % DAY)
        return Clock("datetime", size, unit="weekday", zone=zone, anchor=anchor * (share > 0.5))
    months = wall.astype("M8[us]").astype("M8[M]")
    anchor, share = _commonest(wall - months.astype("M8[us]").astype(np.int64))
    if ((wall + DAY).astype("M8[us]").astype("M8[M]") != months).all():
        anchor, share = 30 * DAY + anchor % DAY, 1.0
    origin, aligned = _commonest(months.astype(np.int64) % size)
    regular = aligned > 0.9
    return Clock(
        "datetime", size, origin * regular, "month", zone, anchor=anchor * (regular and share > 0.5)
    )


def _commonest(values: Ticks) -> tuple[int, float]:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]), float(counts.max() / len(values))


def _evident(
    rows: Rows, ladder: NDArray[Any], is_log: bool, unit: float | None, scale: int
) -> float:
    gaps = sample(rows.gaps)
    gaps = gaps[gaps > 0]
    if not len(gaps):
        return max(1, round(scale / unit)) if unit and unit < 1 else scale
    ladder = np.rint(ladder[(ladder > 0.999) & (ladder < 2.0**62)])
    ladder = ladder if len(ladder) else np.ones(1)
    if not is_log:
        return _sampling_interval(gaps, ladder)
    grain = int(np.gcd.reduce(rows.gaps))
    if unit is None and scale == 1:
        return grain
    # Times recorded to the second or finer may be finer than anything that happens in the log.
    coarse = unit is not None and grain * unit / scale > 1
    if np.quantile(gaps, 0.1) <= grain * (100 if coarse else 10):
        return grain
    return float(ladder[ladder <= np.quantile(gaps, 0.25)].max(initial=grain))


def _sampling_interval(gaps: Ticks, ladder: NDArray[Any]) -> float:
    usual, share = _commonest(gaps)
    # Rounded times, such as those of 256 Hz to four decimals, miss the usual gap on one side only.
    misses = ((gaps + usual // 2) % usual - usual // 2) / usual
    misses = misses[np.abs(misses) < 0.1]
    drifts = abs(misses.sum()) > 3 * np.linalg.norm(misses)
    if share >= 0.25 and np.mean(gaps % usual == 0) >= 0.9 and not drifts:
        return usual
    typical = np.median(gaps[gaps <= 1.5 * np.median(gaps)])
    multiples = np.rint(gaps / typical)
    near = (multiples >= 1) & (np.abs(gaps / typical - multiples) <= 0.3)
    if near.mean() < 0.8:
        # Irregular samples: the shortest round step that leaves few steps without one.
        return ladder[np.count_nonzero(ladder[:-1] < np.quantile(gaps, 0.75))]
    near = (multiples >= 1) & (multiples <= 3)
    mean = gaps[near].sum() / multiples[near].sum()
    error = 3 * np.std(gaps[near] - multiples[near] * mean) / np.sqrt(near.sum())
    closest = ladder[np.abs(ladder - mean).argmin()]
    if abs(closest - mean) <= max(error, 0.002 * mean):
        return closest
    rounded = (float(f"{mean:.{digits}g}") for digits in range(1, 18))
    return max(1.0, next(step for step in rounded if abs(step - mean) <= error / 3))


def _phase(rows: Rows, step: int, is_log: bool) -> tuple[int, int]:
    """Where in a step the samples lie, and how early one may come and still count as on time."""
    phases = sample(rows.ticks) % step
    usual, share = _commonest(phases) if phases.any() else (0, 1.0)
    if share == 1 and (step == 1 or not ((rows.ticks - usual) % step).any()):
        return usual, 0
    gaps = sample(rows.gaps)
    if is_log or not gaps.any() or np.median(gaps[gaps > 0]) < 0.75 * step:
        return 0, 0
    centre = np.exp(2j * np.pi * (phases / step)).mean()
    if abs(centre) < 0.5:
        return 0, 0
    if share < 0.5:
        turn = np.angle(centre) / (2 * np.pi)
        usual = 0 if abs(turn) < 0.15 else round(round(turn * 12) / 12 * step) % step
    return usual, step // 2
