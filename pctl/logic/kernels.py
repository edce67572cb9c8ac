"""Compiled counting on packed bits."""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray

from pctl.data.bits import Words
from pctl.logic.threads import core_count, threaded_map

_BLOCK = 512
"""Words of each row taken at a time, so that the eight rows in use stay in the nearest cache."""
_WORTH_A_THREAD = 4_000_000


def cross_counts(a: Words, b: Words) -> NDArray[np.int64]:
    """Entry [i, j] is the number of ones in `a[i] & b[j]`."""
    a, b = np.ascontiguousarray(a), np.ascontiguousarray(b)
    parts = min(core_count(), a.size * len(b) // _WORTH_A_THREAD)
    if parts <= 1:
        return _counted(a, b)
    return np.vstack(list(threaded_map(lambda rows: _counted(rows, b), np.array_split(a, parts))))


def paired_counts(a: Words, b: Words) -> NDArray[np.int64]:
    """Entry i is the number of ones in `a[i] & b[i]`."""
    counts = np.empty(len(a), np.int64)
    _count_pairs(np.ascontiguousarray(a), np.ascontiguousarray(b), counts)
    return counts


def spreads(words: Words, rows: ArrayLike, starts: ArrayLike, ends: ArrayLike) -> Words:
    """`temporal.spread` for many rows and windows at once, each wholly back or wholly ahead."""
    windows = np.empty((3, np.broadcast(rows, starts, ends).size), np.int64)
    windows[0], windows[1], windows[2] = rows, starts, ends
    spread = np.zeros((windows.shape[1], words.shape[1]), np.uint64)
    _spread(np.ascontiguousarray(words), windows, spread, np.empty(words.shape[1], np.uint64))
    return spread


def sums_at_ones(
    words: Words, firsts: NDArray[np.int64], cells: NDArray[np.int32], weights: NDArray, size: int
) -> NDArray:
    """For each row of bits, `weights[t, k]` added into cell `cells[t, k]` at every set bit.

    Word w has the entries t from `firsts[w]` up to `firsts[w + 1]`: one a bit, or one for all.
    """
    sums = np.zeros((len(words), size))
    _add_at_ones(np.ascontiguousarray(words), firsts, cells, weights, sums)
    return sums


def window_counts(words: Words, firsts: NDArray[np.int64], width: int) -> NDArray[np.float64]:
    """The ones among `width` bits, fewer than 64, from each position on. Outside are zeros."""
    counts = np.empty(len(firsts))
    _count_windows(np.ascontiguousarray(words), firsts, width, counts)
    return counts


def _counted(a: Words, b: Words) -> NDArray[np.int64]:
    padded = np.zeros((len(a) + 3, len(b) + 3), np.int64)
    _count(a, b, padded)
    return padded[: len(a), : len(b)]


def _count_bits(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


_popcount: Any = intrinsic(_count_bits)


@njit(nogil=True, cache=True)
def _count(a: Words, b: Words, out: NDArray[np.int64]) -> None:
    # Four rows by four: each word that is loaded serves four counts, all held in registers.
    # Past the last row the last is counted again, into the padding of `out`.
    last_a, last_b = len(a) - 1, len(b) - 1
    for low in range(0, a.shape[1], _BLOCK):
        high = low + _BLOCK
        for i in range(0, len(a), 4):
            a0, a1 = a[i][low:high], a[min(i + 1, last_a)][low:high]
            a2, a3 = a[min(i + 2, last_a)][low:high], a[min(i + 3, last_a)][low:high]
            for j in range(0, len(b), 4):
                b0, b1 = b[j][low:high], b[min(j + 1, last_b)][low:high]
                b2, b3 = b[min(j + 2, last_b)][low:high], b[min(j + 3, last_b)][low:high]
                c00 = c01 = c02 = c03 = c10 = c11 = c12 = c13 = 0
                c20 = c21 = c22 = c23 = c30 = c31 = c32 = c33 = 0
                for w in range(len(a0)):
                    p, q, r, s = b0[w], b1[w], b2[w], b3[w]
                    c00 += _popcount(a0[w] & p)
                    c01 += _popcount(a0[w] & q)
                    c02 += _popcount(a0[w] & r)
                    c03 += _popcount(a0[w] & s)
                    c10 += _popcount(a1[w] & p)
                    c11 += _popcount(a1[w] & q)
                    c12 += _popcount(a1[w] & r)
                    c13 += _popcount(a1[w] & s)
                    c20 += _popcount(a2[w] & p)
                    c21 += _popcount(a2[w] & q)
                    c22 += _popcount(a2[w] & r)
                    c23 += _popcount(a2[w] & s)
                    c30 += _popcount(a3[w] & p)
                    c31 += _popcount(a3[w] & q)
                    c32 += _popcount(a3[w] & r)
                    c33 += _popcount(a3[w] & s)
                tile = (c00, c01, c02, c03, c10, c11, c12, c13,
                        c20, c21, c22, c23, c30, c31, c32, c33)  # fmt: skip
                for k in range(16):
                    out[i + k // 4, j + k % 4] += tile[k]


@njit(nogil=True, cache=True)
def _count_pairs(a: Words, b: Words, out: NDArray[np.int64]) -> None:
    for row in range(len(a)):
        count = 0
        for w in range(a.shape[1]):
            count += _popcount(a[row, w] & b[row, w])
        out[row] = count


@njit(nogil=True, cache=True)
def _count_windows(words: Words, firsts: NDArray[np.int64], width: int, out: NDArray) -> None:
    zero, mask = np.uint64(0), np.uint64((1 << width) - 1)
    for row in range(len(firsts)):
        w, shift = firsts[row] >> 6, np.uint64(firsts[row] & 63)
        low = words[w] if 0 <= w < len(words) else zero
        high = words[w + 1] if -1 <= w < len(words) - 1 else zero
        out[row] = _popcount(
            (low >> shift | high << (np.uint64(63) - shift) << np.uint64(1)) & mask
        )


@njit(nogil=True, cache=True)
def _spread(words: Words, windows: NDArray[np.int64], out: Words, spare: Words) -> None:
    size = len(spare)
    for k in range(len(out)):
        start, end = windows[1, k], windows[2, k]
        source, target = words[windows[0, k]], out[k]
        sign, lag = (1, start) if start >= 0 else (-1, end)
        covered = 0
        while True:
            # A delay brings each word from two: the low bits of one, the high bits of the other.
            for side in range(2 if lag & 63 else 1):
                whole = (lag >> 6) + side
                low, high = max(whole, 0), max(min(size, size + whole), 0)
                into, of = target[low:high], source[low - whole : high - whole]
                up = np.uint64(0 if side else lag & 63)
                down = np.uint64(64 - (lag & 63) if side else 0)
                for w in range(len(into)):
                    into[w] |= of[w] << up >> down
            covered = covered + abs(lag) if covered else 1
            if covered > end - start:
                break
            for w in range(size):
                spare[w] = target[w]
            source, lag = spare, sign * min(covered, end - start + 1 - covered)


@njit(nogil=True, cache=True)
def _add_at_ones(
    words: Words,
    firsts: NDArray[np.int64],
    cells: NDArray[np.int32],
    weights: NDArray,
    out: NDArray,
) -> None:
    one = np.uint64(1)
    for row in range(len(words)):
        sums = out[row]
        for w in range(words.shape[1]):
            word, first = words[row, w], firsts[w]
            if firsts[w + 1] == first + 1:
                count = _popcount(word)
                for k in range(cells.shape[1]):
                    sums[np.uint32(cells[first, k])] += count * weights[first, k]
                continue
            while word:
                t = first + _popcount((word - one) & ~word)
                for k in range(cells.shape[1]):
                    sums[np.uint32(cells[t, k])] += weights[t, k]
                word &= word - one
