"""The compiled kernels against unpacked arrays."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pctl.data import bits
from pctl.logic import kernels

seeds = st.integers(0, 10**6)


def flags(seed, rows, words):
    return np.random.default_rng(seed).random((rows, 64 * words)) < 0.2


@given(seeds, st.integers(0, 9), st.integers(1, 9), st.sampled_from([1, 3, 513]))
def test_counts_equal_matrix_products(seed, rows, others, words):
    a, b = flags(seed, rows, words), flags(seed + 1, others, words)
    counts = kernels.cross_counts(bits.pack(a), bits.pack(b))
    assert np.array_equal(counts, a.astype(float) @ b.T)
    assert np.array_equal(
        kernels.paired_counts(bits.pack(a), bits.pack(a[::-1])), (a & a[::-1]).sum(axis=1)
    )


def test_counts_on_several_threads():
    a = flags(0, 131, 600)
    assert np.array_equal(kernels.cross_counts(bits.pack(a), bits.pack(a)), a.astype("f") @ a.T)


@given(seeds, st.integers(0, 300), st.integers(0, 200), st.booleans())
def test_spreads_equal_shifted_ors(seed, near, extra, back):
    a = flags(seed, 2, 4) & flags(seed + 1, 2, 4) & flags(seed + 2, 2, 4)
    start, end = (near, near + extra) if back else (-near - extra - 1, -near - 1)
    padded = np.pad(a[1], 600)
    expected = np.any([np.roll(padded, lag)[600:-600] for lag in range(start, end + 1)], axis=0)
    assert np.array_equal(
        bits.unpack(kernels.spreads(bits.pack(a), [1], start, end)[0], 256), expected
    )


@given(seeds, st.integers(1, 47))
def test_window_counts_equal_slices(seed, width):
    (a,), firsts = flags(seed, 1, 3), np.arange(-130, 260)
    expected = [a[max(first, 0) : max(first + width, 0)].sum() for first in firsts]
    assert kernels.window_counts(bits.pack(a), firsts, width).tolist() == expected
