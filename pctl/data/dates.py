"""Dates and times of day as people write them."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from pctl.data.cells import NO_TIME, recode
from pctl.data.clock import SECOND, offset_text, wall_ticks
from pctl.data.numerals import NO_NUMBER, is_in, matches

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"(?i)^([a-z]{3,9},? )?(\d{4}[-/.]\d\d?([-/.]\d\d?|$)|\d\d?[-/.]\d\d?[-/.]\d\d|\d{8}[T ]\d\d"
    r"|Q[1-4][-/ ]\d{4}$|\d{4}-?W\d\d$"
    rf"|\d{{4}}[- ]?Q[1-4]$|\d\d?/\d{{4}}$|(\d\d?[a-z.]{{0,2}}[-/ ]?)?{_MONTH}[-/ .,]*\d)"
)
_CLOCK = r"(?i)^(?P<h>\d+)[:.](?P<m>[0-5]\d)(?:[:.](?P<s>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?$"
_SHORT = r"^(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)[-/.](?P<year>\d{4}|\d\d),?(?P<rest>[ T].*|)$"
_NAMED_OFFSETS = {
    "Z": 0,
    "UTC": 0,
    "GMT": 0,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}
_OFFSET = (
    r"^(?P<wall>.*?\d:\d\d[\d:.,]*(?: ?[AaPp][Mm])?) ?"
    rf"(?P<offset>{'|'.join(_NAMED_OFFSETS)}|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?)$"
)
# Offsets that change with the season name no zone. These cover the common daylight-saving rules.
_SEASONAL_ZONES = (
    *(f"Europe/{city}" for city in ("London", "Berlin", "Helsinki")),
    *(f"America/{city}" for city in ("New_York", "Chicago", "Denver", "Los_Angeles", "Halifax")),
    *("Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland"),
)
_ISO_HINT = (
    "Correct it, or give the pattern, as in --date-format '%d.%m.%Y %H:%M'. "
    "With --time none, each row is a step."
)


@dataclass
class Unreadable(Exception):
    """The text at `index` cannot be read as a time, or not in only one way."""

    index: int
    problem: str = "is not a date or time"
    hint: str = _ISO_HINT


def look_like_dates(texts: pa.Array) -> bool:
    return bool(len(texts) and matches(texts[:50], _DATE).mean() >= 0.5)


def look_like_clock_times(texts: pa.Array) -> bool:
    return bool(len(texts) and matches(texts[:50], _CLOCK).mean() >= 0.5)


def read_clock_times(texts: pa.Array) -> NDArray[np.int64]:
    """Microseconds since midnight."""
    if not (readable := matches(texts, _CLOCK)).all():
        raise Unreadable(int(readable.argmin()), "is not a time of day", "Write it like 14:07:30.")
    parts = pc.extract_regex(pc.utf8_lower(texts), _CLOCK)
    hours, minutes, seconds = (_numbers(parts.field(name)) for name in "hms")
    half = np.asarray(parts.field("half"))
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "pm"))
    return np.rint((hours * 3600 + minutes * 60 + seconds) * SECOND).astype(np.int64)


def read_dates(texts: pa.Array, date_format: str | None) -> tuple[NDArray[np.int64], str | None]:
    """Microseconds since 1970, and the zone if the texts give offsets from UTC."""
    if date_format not in (None, "day-first", "month-first"):
        zoned = "%z" in str(date_format).lower()
        ticks, zone = _with_format(texts, str(date_format), zoned), "UTC" if zoned else None
    else:
        wall, offsets = _split_offsets(texts)
        ticks, zone = _read_wall(wall, date_format), None
        if offsets is not None:
            ticks, zone = _in_utc(ticks, offsets)
    unread = np.flatnonzero(ticks == NO_TIME)
    wrong = unread[~is_in(pc.utf8_lower(texts.take(unread)), NO_NUMBER)]
    if len(wrong):
        raise Unreadable(int(wrong[0]))
    return ticks, zone


def _numbers(digits: pa.Array) -> NDArray[np.float64]:
    return np.asarray(pc.utf8_lpad(digits, 1, "0").cast(pa.float64()))


def _split_offsets(texts: pa.Array) -> tuple[pa.Array, NDArray[np.float64] | None]:
    """The texts without their offsets from UTC, and those in seconds (NaN for none)."""
    if not matches(texts, r":.*([-+]\d\d(:?\d\d)?|[TCZ])$").any():
        return texts, None
    if matches(texts, r":\d\d[-+]\d\d:\d\d$").all():  # The usual form needs no slow extraction.
        wall, written = pc.utf8_slice_codeunits(texts, 0, -6), pc.utf8_slice_codeunits(texts, -6)
    else:
        parts = pc.extract_regex(texts, _OFFSET)
        wall = pc.coalesce(pc.struct_field(parts, "wall"), texts)
        written = pc.struct_field(parts, "offset")
    encoded = pc.dictionary_encode(written)
    seconds = np.array([_offset_seconds(text) for text in encoded.dictionary.to_pylist()], float)
    return wall, recode(np.asarray(encoded.indices.fill_null(-1)), seconds, np.nan)


def _offset_seconds(text: str) -> int:
    if text in _NAMED_OFFSETS:
        return 3600 * _NAMED_OFFSETS[text]
    digits = re.sub(r"\D", "", text)
    return (-60 if "-" in text else 60) * (int(digits[:2]) * 60 + int(digits[2:] or 0))


def _in_utc(
    wall: NDArray[np.int64], offsets: NDArray[np.float64]
) -> tuple[NDArray[np.int64], str | None]:
    read = wall != NO_TIME
    if np.isnan(offsets[read]).all():
        return wall, None
    if (bare := read & np.isnan(offsets)).any():
        problem = "has no offset from UTC, although other times have one"
        raise Unreadable(int(bare.argmax()), problem, "Give an offset on every time or on none.")
    ticks = np.where(read, wall - np.nan_to_num(offsets).astype(np.int64) * SECOND, NO_TIME)
    distinct = np.unique(offsets[read])
    if len(distinct) == 1:
        return ticks, offset_text(distinct[0]) if distinct[0] else "UTC"
    sample = np.flatnonzero(read)[:: max(1, len(read) // 5000)]
    fitting = (z for z in _SEASONAL_ZONES if (wall_ticks(ticks[sample], z) == wall[sample]).all())
    return ticks, next(fitting, "UTC")


def _read_wall(texts: pa.Array, order: str | None) -> NDArray[np.int64]:
    try:
        return np.asarray(texts.cast(pa.timestamp("us")).cast(pa.int64()))
    except pa.ArrowInvalid:
        texts = _year_first(texts, order)
    texts = pc.replace_substring_regex(texts, r"(:\d\d),(\d)", r"\1.\2")
    if matches(texts[:1], r"^\d{4}-?W\d\d$").any():
        return _with_format(pc.replace_substring_regex(texts, r"-?W(\d\d)", r" \1 1"), "%G %V %u")
    for quarter in (1, 2, 3, 4) if matches(texts[:50], r"Q\d").any() else ():
        written = rf"^Q{quarter}[-/ ](\d{{4}})$|^(\d{{4}})[- ]?Q{quarter}$"
        texts = pc.replace_substring_regex(texts, written, rf"\1\2-{3 * quarter - 2:02}-01")
    ticks = _with_format(texts, "ISO8601")
    # Each pattern is quick, and a column seldom holds more than two or three.
    for _ in range(4):
        unread = np.flatnonzero((ticks == NO_TIME) & matches(texts, _DATE))
        if not len(unread):
            return ticks
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            pattern = guess_datetime_format(texts[int(unread[0])].as_py())
        if pattern and "%z" not in pattern.lower() and not pattern.startswith("%Y-%d"):
            ticks[unread] = _with_format(texts.take(unread), pattern)
    # pandas would read 2024-13-01 as the 13th of January.
    free = (
        (ticks == NO_TIME) & matches(texts, _DATE) & ~matches(texts, r"^\d{4}\D(1[3-9]|[23]\d)\D")
    )
    unread = np.flatnonzero(free & ~matches(texts, r"\d [A-Z]{3,5}$"))
    ticks[unread] = _with_format(texts.take(unread), "mixed")
    if (yearless := ticks[unread].view("M8[us]") < np.datetime64("0002")).any():
        hint = "Give the pattern, such as --date-format %b-%y or --date-format '%b %d %H:%M:%S'."
        raise Unreadable(int(unread[yearless.argmax()]), "has no evident year", hint)
    return ticks


def _with_format(texts: pa.Array, pattern: str, zoned: bool = False) -> NDArray[np.int64]:
    try:
        times = pd.to_datetime(texts.to_pandas(), format=pattern, errors="coerce", utc=zoned)
    except (ValueError, re.error) as error:
        raise Unreadable(0, f"cannot be read as {pattern}: {error}") from None
    return times.dt.tz_localize(None).dt.as_unit("us").to_numpy().astype(np.int64)


def _year_first(texts: pa.Array, order: str | None) -> pa.Array:
    """Rewrite dates like 31/01/2024 as ISO 8601, once the order of day and month is certain."""
    short = np.flatnonzero(matches(texts, _SHORT))
    if not len(short):
        return texts
    parts = pc.extract_regex(texts.take(short), _SHORT)
    a, b, years = (_numbers(parts.field(name)).astype(np.int64) for name in ("a", "b", "year"))
    if order is None:
        order = _evident_order(a, b, years, parts.field("mark")[0].as_py(), short)
    day, month = ("a", "b") if order == "day-first" else ("b", "a")
    years = np.where(years < 100, years + np.where(years < 69, 2000, 1900), years)
    numbers = [pc.utf8_lpad(parts.field(name), 2, "0") for name in (month, day)]
    dash, nothing = (pa.scalar(text, texts.type) for text in ("-", ""))
    dates = pc.binary_join_element_wise(pa.array(years).cast(texts.type), *numbers, dash)
    rewritten = pc.binary_join_element_wise(dates, parts.field("rest"), nothing)
    return pc.replace_with_mask(texts, matches(texts, _SHORT), rewritten)


def _evident_order(
    a: NDArray[np.int64],
    b: NDArray[np.int64],
    years: NDArray[np.int64],
    mark: str,
    at: NDArray[np.int64],
) -> str:
    if years.max() <= 31 and years.min() >= 1 and b.max() <= 12 and np.ptp(a) < np.ptp(years) > 12:
        hint = "Give the pattern, such as --date-format %y-%m-%d, or --date-format day-first."
        raise Unreadable(int(at[0]), "may start or end with its year", hint)
    days_first, months_first = int((a > 12).sum()), int((b > 12).sum())
    if days_first != months_first:
        return "day-first" if days_first > months_first else "month-first"
    if mark == "." or (a == b).all():
        return "day-first"
    hint = "Say which with --date-format day-first or --date-format month-first."
    raise Unreadable(int(at[(a != b).argmax()]), "may start with its day or its month", hint)
