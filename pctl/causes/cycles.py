"""Cycles that the calendar does not know: shifts, scheduled jobs, days in data without dates."""

from dataclasses import replace

import numpy as np
from scipy import fft

from pctl.causes.context import Context, Cycle
from pctl.causes.design import Design
from pctl.causes.series import Values, evenly
from pctl.data import bits

_LONGEST_SAMPLE = 1 << 15
_MOST_SERIES = 24
_NEIGHBOURS = 16
_FEWEST_TURNS = 8
_MOST_CYCLES = 2


def with_found_cycles(context: Context, design: Design) -> Context:
    """Add the cycles that show as sharp lines in the spectra of two or more variables."""
    samples = _samples(design)
    if not samples or samples[0].shape[1] < 4 * _NEIGHBOURS or len(samples[0]) < 2:
        return context
    size = samples[0].shape[1]
    power = np.mean([_relative_power(sample) for sample in samples], axis=0)
    second, total = np.partition(power, -2, axis=0)[-2], power.mean(axis=0)
    # Noise exceeds x with chance exp(-x). A line far below the root of the length does no harm.
    threshold = max(np.log(size) + 8, 0.15 * size / design.axis.size**0.5) / len(samples) ** 0.5
    lines = np.flatnonzero(
        (second > threshold) & (total >= np.roll(total, 1)) & (total >= np.roll(total, -1))
    )
    lines = lines[lines >= _FEWEST_TURNS]
    # A cycle keeps its period, where the swings of weather or markets spread over their neighbours.
    beside = second.take(lines[:, None] + np.r_[-6:-2, 3:7], mode="clip")
    lines = lines[second[lines] > 5 * beside.max(axis=1)]
    for cycle in context.cycles:
        period = cycle.steps(design.axis)
        resolved = cycle.size >= period or lines * period / size <= cycle.size / 6
        lines = lines[~(_are_harmonics(lines, size, period) & resolved)]
    cycles: list[Cycle] = []
    for _ in range(_MOST_CYCLES):
        if not len(lines):
            break
        period = _period(samples[0], lines, total[lines])
        cells = int(period) if period.is_integer() and period <= size / 12 else min(48, size // 24)
        if period > 96:
            cells = min(cells, max(24, int(design.axis.size**0.5 / 3)))
        known = [cycle.steps(design.axis) for cycle in (*context.cycles, *cycles)]
        if not any(abs(period / other - 1) < 0.01 for other in known):
            cycles.append(Cycle(f"a cycle of {period:.4g} steps", period, cells, False))
        # A cycle without noise spills faint lines that are no cycle of their own.
        strong = total[lines] > total[lines].max() / 5
        lines = lines[strong & ~_are_harmonics(lines, size, period)]
    return replace(context, cycles=(*context.cycles, *cycles))


def _samples(design: Design) -> list[Values]:
    """Equally long stretches without folds, of one series for each of some variables."""
    axis = design.axis
    starts = np.sort(np.concatenate([axis.starts, axis.folds + 1]))
    lengths = np.sort(np.concatenate([axis.stops, axis.folds])) - starts
    longest = np.argsort(-lengths)[:16]
    longest = longest[lengths[longest] * 2 > lengths.max()]
    longest = longest[: max(1, _LONGEST_SAMPLE // lengths.max())]
    size = fft.prev_fast_len(min(int(lengths[longest].min()), _LONGEST_SAMPLE), real=True)
    chosen = np.unique(design.groups, return_index=True)[1]
    chosen = chosen[evenly(len(chosen), _MOST_SERIES)]
    return [np.array([_stretch(design, one, s, size) for one in chosen]) for s in starts[longest]]


def _stretch(design: Design, series: int, start: int, size: int) -> Values:
    if not design.is_flag(series):
        return design.levels[series - len(design.flags)].take(slice(start, start + size))
    words = design.flags[series].words[start >> 6 :]
    return bits.unpack(words, start % 64 + size)[-size:].astype(np.float32)


def _relative_power(sample: Values) -> Values:
    """Each spectrum over its own local level, so that noise of any colour has mean 1."""
    # Only a trend or a random walk is differenced: that flattens its spectrum, but tilts others.
    changes = np.diff(sample, prepend=sample[:, :1])
    is_smooth = changes.var(axis=1, keepdims=True) < 0.2 * sample.var(axis=1, keepdims=True)
    spectrum = fft.rfft(np.where(is_smooth, changes, sample).astype(np.float32))[:, 1:]
    power = spectrum.real**2 + spectrum.imag**2
    edges = np.linspace(0, power.shape[1], power.shape[1] // (2 * _NEIGHBOURS) + 1).astype(int)
    logs = np.add.reduceat(np.log(power + 1e-12), edges[:-1], axis=1) / np.diff(edges)
    level = np.repeat(np.exp(logs + np.euler_gamma), np.diff(edges), axis=1)
    return np.pad(power / (level + 1e-6 * power.mean(axis=1, keepdims=True)), ((0, 0), (1, 0)))


def _are_harmonics(lines: np.ndarray, size: int, period: float) -> np.ndarray:
    turns = size / period
    return np.abs(lines - np.maximum(np.round(lines / turns), 1) * turns) <= 1.5


def _period(sample: Values, lines: np.ndarray, strengths: Values) -> float:
    """The period of the lowest strong line, or the multiple of it that takes in the most others."""
    size = sample.shape[1]
    nearby = lines[(strengths >= strengths.max() / 3).argmax()] + np.linspace(-0.6, 0.6, 25)
    centred = sample - sample.mean(axis=1, keepdims=True)
    angles = np.outer(np.arange(size), 2 * np.pi * nearby / size).astype(np.float32)
    power = (centred @ np.cos(angles)) ** 2 + (centred @ np.sin(angles)) ** 2
    turns = nearby[(power.T / (centred.var(axis=1) + 1e-12)).sum(axis=1).argmax()]
    best, best_strength = size / turns, 0.0
    for multiple in range(1, max(2, min(64, int(turns / _FEWEST_TURNS) + 1))):
        period = multiple * size / turns
        if abs(multiple * size / round(period) - turns) <= 0.2:
            period = round(period)
        strength = strengths[_are_harmonics(lines, size, period)].sum()
        if strength > 1.25 * best_strength:
            best, best_strength = period, strength
    return float(best)
