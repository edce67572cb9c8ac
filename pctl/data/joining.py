"""One column from its parts: deciding whether it holds truth values, numbers, times or text."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pctl.data import bits
from pctl.data.cells import (
    NO_TIME,
    Bits,
    Cells,
    Numbers,
    Stamps,
    Texts,
    filled,
    from_numpy,
    is_blank,
    numbers_of,
    recode,
    texts_of,
)
from pctl.data.dataset import ReadOptions
from pctl.data.memory import Spool
from pctl.data.numerals import EMPTY, FALSE, NO_NUMBER, TRUE, is_in, matches, read_numbers, tidy
from pctl.data.spellings import unify_spellings

_FEW_CODES = 12


@dataclass(frozen=True)
class Part:
    rows: int
    cells: Cells
    decimal: str | None


@dataclass(frozen=True)
class Fault:
    """A cell that keeps its column from being read."""

    row: int
    value: str
    problem: str
    hint: str


@dataclass(frozen=True)
class Joined:
    cells: Cells
    written: Texts | None = None
    fault: Fault | None = None
    remark: str | None = None


def join(parts: list[Part], options: ReadOptions, spool: Spool) -> Joined:
    present = [part.cells for part in parts if not is_blank(part.cells)]
    if all(isinstance(cells, Bits | Numbers) for cells in present):
        return Joined(_numbers([part.cells for part in parts], options, spool))
    stamps = [cells for cells in present if isinstance(cells, Stamps)]
    if len(stamps) == len(present) and len({cells.zone is None for cells in stamps}) == 1:
        ticks = [
            part.cells.values if isinstance(part.cells, Stamps) else np.full(part.rows, NO_TIME)
            for part in parts
        ]
        return Joined(Stamps(_concatenate(ticks, spool), stamps[0].zone))
    parts = [
        replace(part, cells=_tidied(texts_of(part.cells), options))
        if isinstance(part.cells, Texts | Stamps)
        else part
        for part in parts
    ]
    texts = [part.cells for part in parts if isinstance(part.cells, Texts)]
    numeric = _as_numbers(parts, options, spool) if _may_be_numbers(texts, present) else None
    if numeric:
        if any(isinstance(c, Numbers) and c.values.dtype.kind == "f" for c in present):
            return numeric
        return replace(numeric, written=_texts([texts_of(part.cells) for part in parts], spool))
    written, remark = unify_spellings(_texts([texts_of(part.cells) for part in parts], spool))
    return Joined(_without(written, is_in(written.levels, EMPTY)), written, remark=remark)


def _concatenate(arrays: list[NDArray[Any]], spool: Spool) -> NDArray[Any]:
    if len(arrays) == 1:
        return arrays[0]
    dtype = np.result_type(*{array.dtype for array in arrays})
    return np.concatenate(arrays, out=spool.empty(sum(map(len, arrays)), dtype))


def _numbers(parts: list[Any], options: ReadOptions, spool: Spool) -> Bits | Numbers:
    if all(isinstance(part, Bits) for part in parts):
        return parts[0] if len(parts) == 1 else _bits(parts)
    values = _concatenate([numbers_of(part) for part in parts], spool)
    if options.missing:
        sentinels = read_numbers(pa.array(options.missing), ".", forced=False).values
        if (empty := np.isin(values, sentinels)).any():
            return from_numpy(np.where(empty, np.nan, values))
    return Numbers(values)


def _bits(parts: list[Bits]) -> Bits:
    def end_to_end(planes: list[bits.Words | None]) -> bits.Words:
        flags = [
            np.ones(part.rows, bool) if plane is None else bits.unpack(plane, part.rows)
            for part, plane in zip(parts, planes, strict=True)
        ]
        return bits.pack(np.concatenate(flags))

    gaps = any(part.known is not None for part in parts)
    known = end_to_end([part.known for part in parts]) if gaps else None
    return Bits(sum(part.rows for part in parts), end_to_end([p.value for p in parts]), known)


def _texts(parts: list[Texts], spool: Spool) -> Texts:
    if len(parts) == 1:
        return parts[0]
    merged = pc.dictionary_encode(pa.concat_arrays([part.levels for part in parts]))
    news = np.split(np.asarray(merged.indices), np.cumsum([len(part.levels) for part in parts]))
    codes = [recode(part.codes, new) for part, new in zip(parts, news, strict=False)]
    return Texts(_concatenate(codes, spool), merged.dictionary)


def _tidied(texts: Texts, options: ReadOptions) -> Texts:
    levels = tidy(texts.levels)
    if not levels.equals(texts.levels):
        merged = pc.dictionary_encode(levels)
        texts = Texts(recode(texts.codes, np.asarray(merged.indices)), merged.dictionary)
    return _without(texts, is_in(texts.levels, ("", *options.missing)))


def _without(texts: Texts, dropped: NDArray[np.bool_]) -> Texts:
    if not dropped.any():
        return texts
    new = np.where(dropped, -1, np.cumsum(~dropped) - 1).astype(np.int32)
    return Texts(recode(texts.codes, new), texts.levels.filter(~dropped))


def _may_be_numbers(texts: list[Texts], present: list[Cells]) -> bool:
    """A quick look that spares plain words and dates the full reading."""
    if any(isinstance(cells, Bits | Numbers) for cells in present):
        return True
    head = pc.utf8_lower(pa.concat_arrays([part.levels[:100] for part in texts[:10]]))
    worded = is_in(head, (*TRUE, *FALSE, *NO_NUMBER))
    return not len(head) or bool((worded | matches(head, r"^[^\pL:]*\pN[^:]*$")).any())


def _as_numbers(parts: list[Part], options: ReadOptions, spool: Spool) -> Joined | None:
    """The column as numbers, unless too much of it is other text."""
    converted: list[Cells] = []
    fault, spellings, junk_cells, start = None, set(), 0, 0
    for part in parts:
        cells = part.cells
        if isinstance(cells, Texts):
            mark = options.decimal or part.decimal
            reading = read_numbers(cells.levels, mark, forced=options.decimal is not None)
            junk_cells += int(recode(cells.codes, reading.junk, False).sum())
            fault = fault or _first_fault(cells, reading.junk, reading.ambiguous, start)
            spellings.update(cells.levels.filter(np.isnan(reading.values) & ~reading.junk).tolist())
            cells = from_numpy(recode(cells.codes, reading.values, np.nan))
        converted.append(cells)
        start += part.rows
    numbers = _numbers(converted, options, spool)
    if junk_cells:
        values = numbers_of(numbers)[filled(numbers)]
        # A few codes beside a common word, such as 1, 2, 3 and "4+", are categories.
        common = junk_cells > max(2, len(values) // 50)
        if junk_cells >= len(values) or (common and len(np.unique(values)) <= _FEW_CODES):
            return None
    unusual = sorted(spellings - set(EMPTY))
    if unusual and is_blank(numbers):
        return None
    remark = f"{', '.join(map(repr, unusual))} was read as an empty cell" if unusual else None
    return Joined(numbers, None, fault, remark)


def _first_fault(
    texts: Texts, junk: NDArray[np.bool_], ambiguous: NDArray[np.bool_], start: int
) -> Fault | None:
    wrong = junk if junk.any() else ambiguous
    if not wrong.any():
        return None
    row = int(recode(texts.codes, wrong, False).argmax())
    value = texts.levels[int(texts.codes[row])].as_py()
    if wrong is junk:
        hint = f"Correct the cell, or read it as empty with --missing {value!r}."
        return Fault(start + row, value, "is not a number", hint)
    hint = "Say which mark comes before the decimals: --decimal . or --decimal ,"
    return Fault(start + row, value, "may have decimals or thousands", hint)
