"""The sums behind the regression: every series at every lag against every other, and context.

The axis is cut into shards whose sums add up, so they can be counted on any core or machine.
Index 0 along a lag dimension is the present, and index j + 1 is band j.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from pctl.causes.context import Context
from pctl.causes.design import Design
from pctl.causes.exposure import Exposure, Rows
from pctl.causes.lags import Bands
from pctl.causes.series import Level, Values, in_shape
from pctl.data import bits
from pctl.data.axis import Indices
from pctl.logic.kernels import cross_counts, spreads, sums_at_ones
from pctl.progress import Progress

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Anything that works like `map`."""

_SHARD_VALUES = 2_000_000
_SHARD_WORDS = 1024


@dataclass(frozen=True, eq=False)
class Sums:
    products: Values
    """[series, lag, series, lag]"""
    context: Values
    """[context column, series, lag]"""
    context_products: sparse.csr_array


@dataclass(frozen=True, eq=False)
class Block:
    """Every series at one lag, over one shard."""

    words: bits.Words
    values: Values

    @cached_property
    def unpacked(self) -> Values:
        return bits.unpack(self.words, self.values.shape[1]).astype(np.float64)

    def times(self, other: "Block") -> Values:
        flags, others = len(self.words), len(other.words)
        out = np.empty((flags + len(self.values), others + len(other.values)))
        out[:flags, :others] = cross_counts(self.words, other.words)
        out[flags:, others:] = self.values @ other.values.T
        if flags and len(other.values):
            out[:flags, others:] = self.unpacked @ other.values.T
        if others and len(self.values):
            out[flags:, :others] = self.values @ other.unpacked.T
        return out


@dataclass(frozen=True, eq=False)
class Shard:
    """The positions from `start` that `mask` covers. The series begin some words earlier."""

    start: int
    mask: bits.Words
    words: bits.Words
    levels: tuple[Level, ...]
    bands: Bands
    context: Context
    left_lags: int
    """How many lags, from the present on, to multiply with all the others."""


def count_sums(
    design: Design,
    exposure: Exposure,
    context: Context,
    mapper: Mapper,
    progress: Progress,
    products: Values | None = None,
) -> Sums:
    """Count all sums, or only those of `context` where the `products` are already known."""
    series, lags = len(design.series), len(design.bands) + 1
    later = bits.delay(exposure.mask, -1)
    gained, lost = bits.ones(later & ~exposure.mask), bits.ones(exposure.mask & ~later)
    by_recursion = design.bands.are_single and 20 * (len(gained) + len(lost)) < design.axis.size
    left_lags = 0 if products is not None else 1 if by_recursion else lags
    by_lag = np.zeros((left_lags, lags, series, series))
    by_context = np.zeros((context.size, series, lags))
    context_products = sparse.csr_array((context.size, context.size))
    shards = _shards(design, exposure, context, left_lags)
    total = len(_shard_starts(design))
    for done, (counted, used, crossed, own) in enumerate(mapper(count_shard, shards), 1):
        by_lag += counted
        by_context[used] += crossed
        context_products += own
        progress("Counting", done, total)
    if products is None:
        products = _from_first_row(design, by_lag[0], gained, lost) if by_recursion else None
        products = _mirrored(by_lag) if products is None else products
        _add_folded_products(design, exposure.folded, products)
    if len(exposure.folded.positions):
        columns = context.matrix(*context.entries(exposure.folded))
        weighted = columns.T * exposure.folded.weights
        context_products += weighted @ columns
        held, values = _held_at_folds(design, exposure.folded)
        by_context[:, held] += (weighted @ values.T)[:, :, None] * _band_weights(design)[held]
    return Sums(products, by_context, context_products)


def count_shard(shard: Shard) -> tuple[Values, np.ndarray, Values, sparse.csr_array]:
    """The products by [left lag, lag], the context columns in use, and their sums and products."""
    firsts, rows = _context_rows(shard)
    cells, weights = shard.context.entries(rows)
    weights *= rows.weights[:, None] > 0
    columns = shard.context.matrix(cells, weights)
    is_used = np.zeros(shard.context.size, bool)
    is_used[cells] = True
    used, local = np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1)[cells]
    series, lags = len(shard.words) + len(shard.levels), len(shard.bands) + 1
    by_lag = np.zeros((shard.left_lags, lags, series, series))
    by_context = np.zeros((len(used), series, lags))
    transposed = columns.T.tocsr()[used] if shard.levels else None
    lefts: list[Block] = []
    for lag, block in enumerate(_blocks(shard)):
        block = Block(block.words & shard.mask, block.values)
        if lag < shard.left_lags:
            lefts.append(Block(block.words, block.values * rows.weights) if shard.levels else block)
        for left_lag, left in enumerate(lefts):
            by_lag[left_lag, lag] = left.times(block)
        flags = len(block.words)
        by_context[:, :flags, lag] = sums_at_ones(block.words, firsts, local, weights, len(used)).T
        if transposed is not None:
            by_context[:, flags:, lag] = transposed @ block.values.T
    return by_lag, used, by_context, columns.T * rows.weights @ columns


def _context_rows(shard: Shard) -> tuple[Indices, Rows]:
    """The first row of each word, and the rows, weighted by the steps in use that they stand for.

    To flags alone the drift within 64 steps is nothing, so most words need only their middle.
    """
    context, words = shard.context, shard.start // 64 + np.arange(len(shard.mask))
    is_even = np.zeros(len(words), bool) if shard.levels else context.is_even(words)
    sizes = np.where(is_even, 1, 64)
    firsts = np.append(0, np.cumsum(sizes))
    positions = np.repeat(64 * words + 32 * is_even - firsts[:-1], sizes) + np.arange(firsts[-1])
    weights = np.empty(len(positions))
    for_word = np.repeat(is_even, sizes)
    weights[for_word] = np.bitwise_count(shard.mask[is_even])
    weights[~for_word] = bits.unpack(shard.mask[~is_even], 64 * int(np.sum(~is_even)))
    positions = np.minimum(positions, context.axis.size - 1)
    return firsts, Rows(positions, np.zeros_like(positions), weights)


def _blocks(shard: Shard) -> Iterator[Block]:
    """A band of a flag is whether it held at all, and a band of a level is its sum."""
    size, margin = 64 * len(shard.mask), shard.words.shape[1] - len(shard.mask)
    # Time runs down the memory's rows, where each lag is one contiguous slice.
    values = np.zeros((size + 64 * margin, len(shard.levels)))
    for column, level in enumerate(shard.levels):
        if level.shape == "value":
            scores = level.scores(slice(None))
        values[: len(scores), column] = in_shape(scores, level.shape)
    flags = np.arange(len(shard.words))
    totals = None if shard.bands.are_single else np.cumsum(values, axis=0)
    for start, end in [(0, 0), *shard.bands.lags()]:
        newest, before = 64 * margin - start, 64 * margin - end - 1
        band = values[newest : newest + size]
        if totals is not None and start < end:
            band = totals[newest : newest + size] - totals[before : before + size]
        yield Block(spreads(shard.words, flags, start, end)[:, margin:], band.T)


def _shard_starts(design: Design) -> range:
    """In words."""
    kept = 2 if design.bands.are_single else len(design.bands)
    words = min(_SHARD_WORDS, max(32, _SHARD_VALUES // 64 // (kept * len(design.series) + 1)))
    if not design.levels:
        # A shard's counts are as large as the square of its series, so wide data has long shards.
        longest = _SHARD_WORDS * (1 + len(design.flags) // 64)
        words = int(np.clip(-(-len(design.axis.inside) // 16), _SHARD_WORDS, longest))
    words = max(words, 4 * bits.word_count(design.bands.longest))
    return range(0, len(design.axis.inside), words)


def _shards(design: Design, exposure: Exposure, context: Context, left: int) -> Iterator[Shard]:
    starts, margin = _shard_starts(design), bits.word_count(design.bands.longest + 1)
    for start in starts:
        first, stop = start - margin, start + starts.step
        missing = max(0, -first)
        words = design.words[:, first + missing : stop]
        if missing:
            words = np.pad(words, ((0, 0), (missing, 0)))
        raw: dict[str, np.ndarray] = {}
        for level in design.levels:
            if level.name not in raw:
                part = np.asarray(level.raw[64 * (first + missing) : 64 * stop])
                raw[level.name] = (
                    np.append(np.full(64 * missing, np.nan), part) if missing else part
                )
        mask = exposure.mask[start:stop]
        levels = tuple(replace(one, raw=raw[one.name], known=mask) for one in design.levels)
        yield Shard(64 * start, mask, words, levels, design.bands, context, left)


def _from_first_row(design: Design, first: Values, gained: np.ndarray, lost: np.ndarray) -> Values:
    """Moving both lags on by one changes a sum only by the steps at the ends of runs of rows."""
    lags, series, _ = first.shape
    edges, signs = np.append(gained, lost), np.repeat([1.0, -1.0], [len(gained), len(lost)])
    products = np.zeros((series, lags, series, lags))
    for low in range(0, len(edges), 2048):
        positions = edges[low : low + 2048]
        pasts = (positions - np.arange(lags - 1)[:, None]).ravel()
        values = design.values_at(pasts).reshape(series, lags - 1, -1)
        by_lag = np.ascontiguousarray(values.transpose(1, 0, 2))
        for lag in range(lags - 1):
            later = by_lag[lag:].reshape(-1, len(positions))
            change = (by_lag[lag] * signs[low : low + 2048]) @ later.T
            products[:, lag + 1, :, lag + 1 :] += change.reshape(series, -1, series).swapaxes(1, 2)
    for gap in range(lags):
        block = first[gap]
        for lag in range(lags - gap):
            block = block + products[:, lag, :, lag + gap]
            products[:, lag, :, lag + gap], products[:, lag + gap, :, lag] = block, block.T
    return products


def _mirrored(by_lag: Values) -> Values:
    for left in range(len(by_lag)):
        by_lag[left + 1 :, left] = by_lag[left, left + 1 :].transpose(0, 2, 1)
    return np.ascontiguousarray(by_lag.transpose(2, 0, 3, 1))


def _held_at_folds(design: Design, folded: Rows) -> tuple[np.ndarray, Values]:
    """The series that are not zero at every fold, and their values there."""
    flags = np.flatnonzero((design.words & design.axis.fold_words).any(axis=1))
    values: list[np.ndarray] = [bits.at(design.words[flags], folded.positions)]
    values += [level.take(folded.positions)[None] for level in design.levels]
    held = np.append(flags, np.arange(len(design.flags), len(design.series)))
    return held, np.vstack(values, dtype=np.float64)


def _band_weights(design: Design) -> Values:
    """What each band of a series amounts to where the series is constant at 1."""
    weights = np.ones((len(design.series), len(design.bands) + 1))
    weights[len(design.flags) :, 1:] = design.bands.ends - design.bands.starts + 1
    return weights


def _add_folded_products(design: Design, folded: Rows, products: Values) -> None:
    if len(folded.positions):
        held, values = _held_at_folds(design, folded)
        weights, lags = _band_weights(design)[held], np.arange(products.shape[1])
        extra = np.einsum("ij,ia,jb->iajb", (values * folded.weights) @ values.T, weights, weights)
        products[np.ix_(held, lags, held, lags)] += extra
