"""Effort to compress, and the compression-complexity causality that is built on it."""

import numpy as np
from numba import njit

from pctl.data.axis import Indices


@njit(cache=True)
def effort_to_compress(symbols: Indices) -> int:
    """The rounds that make a sequence constant, if each gives its commonest pair a new symbol.

    Pairs are counted without overlap, and of equally common ones the earliest goes first.
    """
    size = symbols.max() + len(symbols) + 1
    return _effort(symbols.copy(), len(symbols), np.zeros((size, size), np.int16))


@njit(cache=True)
def _effort(work: Indices, length: int, counts: np.ndarray) -> int:
    """The same for the start of `work`, which is overwritten. `counts` is left as zeros."""
    fresh = work[:length].max() + 1
    rounds = 0
    while True:
        varied, overlapping, most = False, False, 0
        for i in range(length - 1):
            a, b = work[i], work[i + 1]
            varied |= a != b
            overlapping = a == b and i > 0 and work[i - 1] == a and not overlapping
            if not overlapping:
                counts[a, b] += 1
                most = max(most, counts[a, b])
        first = second = -1
        for i in range(length - 1):
            if first < 0 and counts[work[i], work[i + 1]] == most:
                first, second = work[i], work[i + 1]
            counts[work[i], work[i + 1]] = 0
        if not varied:
            return rounds
        if most == 1:
            # No pair repeats, so each further round shortens the sequence by just one.
            return rounds + length - 1
        kept = i = 0
        while i < length:
            found = i + 1 < length and work[i] == first and work[i + 1] == second
            work[kept] = fresh if found else work[i]
            i += 2 if found else 1
            kept += 1
        length, fresh, rounds = kept, fresh + 1, rounds + 1


@njit(cache=True)
def complexity(effect: Indices, cause: Indices, past: int, present: int, stride: int) -> float:
    """The mean over windows of ETC(Y past + dY, X past + dY) - ETC(Y past, X past), on 0/1 symbols.

    Each effort is scaled by the most that its length allows. With the effect as its own cause
    the pairs of symbols are as hard to compress as the symbols, so this is CC(dY | Y past).
    """
    whole = past + present
    work = np.empty(whole, np.int64)
    counts = np.zeros((whole + 5, whole + 5), np.int16)
    total, windows = 0.0, 0
    for start in range(0, len(effect) - whole + 1, stride):
        for length, sign in ((whole, 1.0), (past, -1.0)):
            for i in range(length):
                partner = cause[start + i] if i < past else effect[start + i]
                work[i] = 2 * effect[start + i] + partner
            total += sign * _effort(work, length, counts) / (length - 1)
        windows += 1
    return total / windows
