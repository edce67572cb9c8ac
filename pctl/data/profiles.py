"""What kind of column each one is, and whether it could be a cause or an effect."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pctl.data import bits, names
from pctl.data.cells import Bits, Cells, Numbers, Stamps, Texts, is_whole, numbers_of
from pctl.data.clock import Clock
from pctl.data.dataset import Kind, Profile, Role
from pctl.data.dates import look_like_clock_times, look_like_dates
from pctl.data.rows import Rows, sample, sample_spots

_MOST_COUNTED = 64
_MOST_CODES = 12
_SENTINELS = (-99, -99.9, -999, -999.9, -999.99, -9999, -9999.9, -99999, -32768)


def profile(name: str, cells: Cells, rows: Rows, clock: Clock, role: Role) -> Profile:
    """`role` is the column's part in the layout, or "variable" to have it judged."""
    kind: Kind = "number"
    coded = False
    if isinstance(cells, Bits):
        ones = bits.count(cells.value)
        known = cells.rows if cells.known is None else bits.count(cells.known)
        kind, distinct = "flag", (ones > 0) + (ones < known)
    elif isinstance(cells, Texts):
        kind, distinct = "category", len(cells.levels)
    else:
        levels = _few_values(cells.values)
        distinct = -1 if levels is None else len(levels)
        coded = levels is not None and not isinstance(cells, Stamps) and _are_codes(name, levels)
    if role == "variable":
        if 0 <= distinct <= 1:
            role = "constant"
        elif _restates_time(name, cells, rows, clock):
            role = "calendar"
        elif _identifies(name, cells, rows, distinct):
            role = "identifier"
    return Profile(kind, role, coded, None if distinct < 0 else distinct)


def sentinel_in(cells: Cells) -> float | None:
    """A number such as -999 that lies far below all others, as a mark for no value does."""
    if not isinstance(cells, Numbers):
        return None
    values = sample(cells.values, 4096)
    lowest = round(float(np.fmin.reduce(values)), 2)
    apart = lowest in _SENTINELS and not ((values > lowest + 0.01) & (values < lowest / 4)).any()
    return lowest if apart else None


def _few_values(values: NDArray[Any]) -> NDArray[Any] | None:
    for part in (values[:256], sample(values, 4096), values):
        levels = pd.unique(part)
        levels = levels[~np.isnan(levels)]
        if len(levels) > _MOST_COUNTED:
            return None
    return np.sort(levels)


def _are_codes(name: str, levels: NDArray[Any]) -> bool:
    """Codes have a telling name, or are few and, unlike counts, do not start at 0."""
    if len(levels) < 2 or not is_whole(levels):
        return False
    return names.is_code(name) or (len(levels) <= _MOST_CODES // 2 and bool(levels[0] >= 1))


def _restates_time(name: str, cells: Cells, rows: Rows, clock: Clock) -> bool:
    if isinstance(cells, Stamps):
        return True
    if isinstance(cells, Texts) and (
        look_like_dates(cells.levels)
        or (names.time_rank(name) and look_like_clock_times(cells.levels))
    ):
        return True
    part = names.calendar_part(name)
    if clock.kind == "row" or not (part or names.time_rank(name) == 3):
        return False
    picked = sample_spots(len(rows.ticks), 2000)
    seconds = clock.local_seconds(clock.place(rows.ticks[picked]))
    if part is None or seconds is None:
        return part is None
    dates = pd.DatetimeIndex(seconds.astype("M8[s]"))
    calendar = (
        dates.isocalendar().week if part == "week" else getattr(dates, part.replace(" ", "_"))
    )
    values = rows.take(cells.codes if isinstance(cells, Texts) else numbers_of(cells))[picked]
    pairs = pd.DataFrame({"calendar": np.asarray(calendar), "value": values}).value_counts()
    return bool(pairs.groupby(level=0).max().sum() >= 0.95 * pairs.sum())


def _identifies(name: str, cells: Cells, rows: Rows, distinct: int) -> bool:
    count = len(rows.ticks)
    if isinstance(cells, Texts):
        return distinct > max(count / 2, 10) or (distinct > _MOST_COUNTED and names.is_id(name))
    if isinstance(cells, Bits) or count < 10 or 0 <= distinct < min(count / 2, _MOST_COUNTED):
        return False
    if not is_whole(cells.values[:256]):
        return False
    if names.is_id(name):
        return True
    rises = np.diff(rows.take(cells.values)[:20_000])[rows.continues[:19_999]]
    typical = np.median(rises) if len(rises) else 0
    if typical and np.mean(rises == typical) >= 0.95:
        return True
    # The row numbers of a file that is not in order of time.
    values = cells.values
    return bool(np.ptp(values.astype(np.float64)) + 1 == len(values) == len(pd.unique(values)))
