"""Rows of booleans packed 64 to a word: position t is bit t % 64 of word t // 64."""

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]


def word_count(size: int) -> int:
    return -(-size // 64)


def pack(flags: NDArray[np.bool_]) -> Words:
    """Pack the last axis. Bits past its end are zero."""
    size = flags.shape[-1]
    packed = np.zeros((*flags.shape[:-1], word_count(size) * 8), np.uint8)
    packed[..., : -(-size // 8)] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def unpack(words: Words, size: int) -> NDArray[np.bool_]:
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=size, bitorder="little").view(np.bool_)


def count(words: Words) -> int:
    return int(np.bitwise_count(words).sum())


def at(words: Words, positions: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The bits at some positions of the last axis."""
    octets = np.ascontiguousarray(words).view(np.uint8).take(positions >> 3, axis=-1)
    return octets & np.uint8(1) << (positions & 7).astype(np.uint8) != 0


def ones(words: Words) -> NDArray[np.int64]:
    """The positions of the set bits, in order."""
    busy = np.flatnonzero(words)
    found = np.flatnonzero(unpack(words[busy], 64 * len(busy)))
    return busy[found >> 6] * 64 + (found & 63)


def from_positions(positions: NDArray[np.int64], size: int) -> Words:
    words = np.zeros(word_count(size), np.uint64)
    np.bitwise_or.at(words, positions >> 6, np.uint64(1) << (positions & 63).astype(np.uint64))
    return words


def from_ranges(starts: NDArray[np.int64], stops: NDArray[np.int64], size: int) -> Words:
    """Ones in each range [start, stop). The ranges must not overlap."""
    edges = np.concatenate([starts, stops])
    words = np.zeros(word_count(size) + 1, np.uint64)
    # Each edge flips every later bit: those in its own word, then all of the following words.
    np.bitwise_xor.at(words, edges >> 6, ~np.uint64(0) << (edges & 63).astype(np.uint64))
    flipped = np.cumsum(np.bincount(edges >> 6, minlength=len(words)))[:-1] % 2 == 1
    np.invert(words[1:], out=words[1:], where=flipped)
    return words[:-1]


def delay(words: Words, lag: int) -> Words:
    """Bit t of the result is bit t - lag of the last axis. A negative lag looks ahead.

    Zeros come in at the ends. Bits can move past the last position, into the last word's spare
    bits: mask the result where that matters.
    """
    width = words.shape[-1]
    whole, part = divmod(abs(lag), 64)
    moved = np.zeros_like(words)
    if whole >= width:
        return moved
    near, far = np.uint64(part), np.uint64(64 - part)
    if lag >= 0:
        source, target = words[..., : width - whole], moved[..., whole:]
        np.left_shift(source, near, out=target)
        if part:
            target[..., 1:] |= source[..., :-1] >> far
    else:
        source, target = words[..., whole:], moved[..., : width - whole]
        np.right_shift(source, near, out=target)
        if part:
            target[..., :-1] |= source[..., 1:] << far
    return moved


def onsets(words: Words) -> Words:
    """The first bit of each run of ones."""
    return words & ~delay(words, 1)
