"""A column in row order, in the most compact of four forms."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pctl.data import bits

NO_TIME = np.iinfo(np.int64).min
_CACHED_CELLS = 1 << 16


@dataclass(frozen=True, eq=False)
class Bits:
    rows: int
    value: bits.Words
    known: bits.Words | None = None
    """None where no cell is empty."""


@dataclass(frozen=True, eq=False)
class Numbers:
    values: NDArray[Any]
    """Signed integers, or floats with NaN for an empty cell."""


@dataclass(frozen=True, eq=False)
class Texts:
    codes: NDArray[np.int32]
    """Indices into `levels`, or -1 for an empty cell."""
    levels: pa.Array


@dataclass(frozen=True, eq=False)
class Stamps:
    values: NDArray[np.int64]
    """Microseconds since 1970 (in UTC if there is a zone), or `NO_TIME`."""
    zone: str | None = None


Cells = Bits | Numbers | Texts | Stamps


def blank(rows: int) -> Bits:
    nothing = np.zeros(bits.word_count(rows), np.uint64)
    return Bits(rows, nothing, nothing)


def is_blank(cells: Cells) -> bool:
    return isinstance(cells, Bits) and cells.known is not None and not cells.known.any()


def from_numpy(values: NDArray[Any]) -> Bits | Numbers:
    """Booleans, integers or floats. Infinities count as empty."""
    if values.dtype.kind == "b":
        return Bits(len(values), bits.pack(values))
    if values.dtype.kind == "f":
        return _from_floats(values)
    flags = _as_flags(values)
    if flags is not None:
        return Bits(len(values), flags)
    return Numbers(values.astype(np.int64) if values.dtype.kind == "u" else values)


def from_arrow(column: pa.Array | pa.ChunkedArray) -> Cells:
    kind, types = column.type, pa.types
    if column.null_count == len(column):
        return blank(len(column))
    if types.is_dictionary(kind):
        return from_arrow(column.cast(kind.value_type))
    if types.is_timestamp(kind) or types.is_date(kind):
        zone = getattr(kind, "tz", None)
        ticks = column.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
        return Stamps(_numpy(ticks.fill_null(NO_TIME)), zone)
    if types.is_duration(kind):
        ticks = column.cast(pa.duration("us"), safe=False).cast(pa.int64())
        return from_numpy(_numpy(ticks) / 1e6)
    if types.is_boolean(kind):
        known = bits.pack(_numpy(column.is_valid())) if column.null_count else None
        return Bits(len(column), bits.pack(_numpy(column.fill_null(False))), known)
    if types.is_decimal(kind):
        return from_numpy(_numpy(column.cast(pa.float64())))
    if types.is_integer(kind) and column.null_count and pc.max(column).as_py() > 2**53:
        return _encoded(column)  # As floats, two long identifiers could become one.
    if types.is_integer(kind) or types.is_floating(kind):
        return from_numpy(_numpy(column))
    return _encoded(column.cast(pa.large_string()))


def numbers_of(cells: Bits | Numbers) -> NDArray[Any]:
    if isinstance(cells, Numbers):
        return cells.values
    values = bits.unpack(cells.value, cells.rows).view(np.int8)
    if cells.known is None:
        return values
    return np.where(bits.unpack(cells.known, cells.rows), values, np.float32("nan"))


def texts_of(cells: Cells) -> Texts:
    """Any column as text, with whole numbers written without a point."""
    if isinstance(cells, Texts):
        return cells
    if isinstance(cells, Stamps):
        column = pa.array(cells.values, pa.timestamp("us", cells.zone), cells.values == NO_TIME)
    else:
        values = numbers_of(cells)
        column = pa.array(values, from_pandas=True)
        if values.dtype.kind == "f" and is_whole(values):
            column = column.cast(pa.int64(), safe=False)
    return _encoded(column)


def filled(cells: Cells) -> NDArray[np.bool_]:
    """Which cells are not empty."""
    if isinstance(cells, Texts):
        return cells.codes >= 0
    if isinstance(cells, Stamps):
        return cells.values != NO_TIME
    return ~np.isnan(numbers_of(cells))


def is_whole(values: NDArray[Any]) -> bool:
    """Whether every number that is not NaN is an integer."""
    if values.dtype.kind != "f":
        return True
    return not any(
        (np.abs(part - np.rint(part)) > 0).any() or (np.abs(part) > 2.0**62).any()
        for part in (values[:64], values)
    )


def recode(codes: NDArray[np.int32], new: NDArray[Any], empty: Any = -1) -> NDArray[Any]:
    """Look each code up in `new`. The code -1 gives `empty`."""
    return np.append(new, np.array(empty, new.dtype))[codes]


def natural_order(names: pa.Array) -> NDArray[np.int64]:
    """The indices that put part2 before part10, and words before numbers."""
    padded = pc.replace_substring_regex(names, r"(\d+)", "0" * 19 + r"\1")
    keys = {
        "numeric": pc.match_substring_regex(names, r"^\d"),
        "padded": pc.replace_substring_regex(padded, r"0*(\d{20,})", r"\1"),
        "name": names,
    }
    return np.asarray(pc.sort_indices(pa.table(keys), [(k, "ascending") for k in keys]), np.int64)


def sorted_levels(texts: Texts) -> Texts:
    """The levels in an order that does not depend on the order of the rows."""
    order = natural_order(texts.levels)
    return Texts(recode(texts.codes, np.argsort(order).astype(np.int32)), texts.levels.take(order))


def _numpy(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    return column.to_numpy(zero_copy_only=False)


def _encoded(column: pa.Array | pa.ChunkedArray) -> Texts:
    encoded = pc.dictionary_encode(column)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return Texts(_numpy(encoded.indices.fill_null(-1)), encoded.dictionary.cast(pa.large_string()))


def _as_flags(values: NDArray[np.integer]) -> bits.Words | None:
    """Pack integers if all are 0 or 1, a block at a time, so that memory is read only once."""
    unsigned = values.view(f"u{values.itemsize}")
    packed = np.zeros(bits.word_count(len(values)) * 8, np.uint8)
    block = _CACHED_CELLS * 8 // values.itemsize
    for start in range(0, len(values), block):
        part = unsigned[start : start + block]
        if part.max() > 1:
            return None
        octets = np.packbits(part.astype(np.uint8, copy=False), bitorder="little")
        packed[start // 8 : start // 8 + len(octets)] = octets
    return packed.view(np.uint64)


def _from_floats(values: NDArray[np.floating]) -> Bits | Numbers:
    head = values[:16]
    if ((head == 0) | (head == 1) | ~np.isfinite(head)).all():
        ones, known = values == 1, np.isfinite(values)
        if np.array_equal(ones | (values == 0), known):
            return Bits(len(values), bits.pack(ones), None if known.all() else bits.pack(known))
    infinite = np.isinf(values)
    return Numbers(np.where(infinite, np.nan, values) if infinite.any() else values)
