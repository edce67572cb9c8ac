"""What is held fixed besides the rivals: entity, calendar, other cycles and slow drift."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from pctl.causes.exposure import Exposure, Rows
from pctl.causes.series import Level, Values
from pctl.data.axis import Axis, Indices

ENTITY, TIME_OF_DAY, DAY_OF_WEEK, DRIFT = "entity", "time of day", "day of week", "slow drift"
DAY, WEEK = 86_400, 604_800
_ROWS_PER_CELL = 12
_MOST_KNOTS = 1000
_SMALL_PRODUCTS = 4_000_000


@dataclass(frozen=True)
class Cycle:
    """One level for each of `size` equal parts of a period, in wall-clock seconds or in steps."""

    name: str
    period: float
    size: int
    on_wall: bool

    def phases(self, axis: Axis, steps: Indices) -> Values:
        """From 0 up to 1."""
        ticks = axis.clock.local_seconds(steps) if self.on_wall else steps
        assert ticks is not None
        return ticks % self.period / self.period

    def steps(self, axis: Axis) -> float:
        return self.period / (axis.clock.seconds or 1) if self.on_wall else self.period

    def waves(self, axis: Axis, count: int) -> list[Level]:
        """Its lowest harmonics, as series."""
        angles = (2 * np.pi * self.phases(axis, axis.steps_at(np.arange(axis.size)))).astype("f")
        waves = [wave(turns * angles) for turns in range(1, count + 1) for wave in (np.sin, np.cos)]
        return [Level(self.name, (), wave, axis.inside, 0, 1) for wave in waves]

    def cells(self, axis: Axis, steps: Indices) -> Indices:
        cells = (self.phases(axis, steps) * self.size + 1e-9).astype(np.int64)
        return np.minimum(cells, self.size - 1)


@dataclass(frozen=True, eq=False)
class Context:
    """Columns: one for each entity, then the cells of each cycle, then the knots of the drift.

    Drift is a broken line, so it follows a smooth trend closely and never takes up a sudden
    change. `knots` lie along each long trace. `shared_knots` are steps of the clock, for traces
    too short to have their own.
    """

    axis: Axis
    by_entity: bool
    cycles: tuple[Cycle, ...]
    knots: Values
    shared_knots: Values

    @classmethod
    def of(cls, axis: Axis, exposure: Exposure, longest_lag: int) -> "Context":
        # Fitting N levels of T steps each biases a z score by about sqrt(N / T).
        spacing = max(3 * exposure.steps**0.5, 12 * longest_lag, exposure.steps / _MOST_KNOTS)
        knots = _knots(axis, exposure, spacing)
        firsts, lasts = axis.first_steps, axis.steps_at(axis.stops - 1)
        shared = np.zeros(0)
        if len(firsts) > 1 and (lasts - firsts < 4 * spacing).mean() > 0.25:
            count = min(20, exposure.steps // spacing, lasts.max() - firsts.min())
            shared = np.linspace(firsts.min(), lasts.max(), int(count) + 1) if count else shared
        calendar = _calendar(axis, exposure.steps, float(lasts.max() - firsts.min()))
        return cls(axis, len(firsts) > 1, calendar, knots, shared)

    def without(self, names: Collection[str]) -> "Context":
        # The cells of the week tell the time of day too, and the knots of a trace its entity.
        cycles = tuple(
            cycle
            for cycle in self.cycles
            if cycle.name not in names and not (DAY_OF_WEEK in names and cycle.period == WEEK)
        )
        return Context(
            self.axis,
            self.by_entity and ENTITY not in names,
            cycles,
            self.knots[: 0 if DRIFT in names or ENTITY in names else None],
            self.shared_knots[: 0 if DRIFT in names else None],
        )

    @cached_property
    def parts(self) -> list[tuple[str, int]]:
        """The name and the number of columns of each part. The first may be a bare constant."""
        level = (ENTITY, len(self.axis.starts)) if self.by_entity else ("", 1)
        drift = [(DRIFT, len(knots)) for knots in (self.shared_knots, self.knots) if len(knots)]
        return [level, *((cycle.name, cycle.size) for cycle in self.cycles), *drift]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.parts if name))

    @property
    def size(self) -> int:
        return sum(size for _, size in self.parts)

    def entries(self, rows: Rows) -> tuple[NDArray[np.int32], Values]:
        """For each row, the few columns that are not zero, and their values."""
        axis = self.axis
        entity = axis.entity_at(rows.positions).clip(0)
        steps = axis.steps_at(rows.positions) + rows.offsets
        lines = [(self.shared_knots, steps)] if len(self.shared_knots) else []
        if len(self.knots):
            lines.append((self.knots, steps + self._origins[entity]))
        width = 1 + len(self.cycles) + 2 * len(lines)
        cells, values = np.zeros((len(steps), width), np.int32), np.ones((len(steps), width))
        cells[:, 0] = entity * self.by_entity
        origins = iter(np.cumsum([size for _, size in self.parts]))
        for column, cycle in enumerate(self.cycles, 1):
            cells[:, column] = next(origins) + cycle.cells(axis, steps)
        for column, (knots, times) in zip(
            range(width - 2 * len(lines), width, 2), lines, strict=True
        ):
            place = np.interp(times, knots, np.arange(len(knots)))
            before = np.minimum(place.astype(np.int32), len(knots) - 2)
            cells[:, column] = next(origins) + before
            cells[:, column + 1] = cells[:, column] + 1
            values[:, column + 1] = place - before
            values[:, column] = 1 - values[:, column + 1]
            if knots is self.knots:
                values[~self._has_knots[entity], column : column + 2] = 0
        return cells, values

    def matrix(self, cells: NDArray[np.int32], values: Values) -> sparse.csr_array:
        starts = np.arange(0, cells.size + 1, cells.shape[1], dtype=np.int32)
        return sparse.csr_array((values.ravel(), cells.ravel(), starts), (len(cells), self.size))

    def solver(self, products: sparse.sparray) -> Callable[[Values], Values]:
        """From sums over the columns to their least-squares levels, given the columns' products."""
        # The parts overlap. A ridge that grows part by part gives what they share to the first.
        sizes = [size for _, size in self.parts]
        ridge = np.repeat(np.geomspace(1e-11, 1e-7, len(sizes)), sizes)
        steady = ridge * np.maximum(products.diagonal(), 1)
        # No row has two entities, so their part is diagonal however many there are.
        first = sizes[0]
        own = (products.diagonal() + steady)[:first, None]
        shared = products[:first, first:]
        if shared.shape[0] * shared.shape[1] <= _SMALL_PRODUCTS:
            shared = shared.toarray()
        rest = products[first:, first:].toarray() - shared.T @ (shared / own)
        factors = linalg.lu_factor(rest + np.diag(steady[first:]), check_finite=False)

        def solve(sums: Values) -> Values:
            left = sums[first:] - shared.T @ (sums[:first] / own)
            levels = linalg.lu_solve(factors, left, check_finite=False)
            return np.vstack([(sums[:first] - shared @ levels) / own, levels])

        return solve

    def is_even(self, words: Indices) -> NDArray[np.bool_]:
        """Whether each of some words of the axis lies within one cell of every part."""
        axis = self.axis
        if any(cycle.steps(axis) < 128 for cycle in self.cycles):
            return np.zeros(len(words), bool)
        firsts, lasts = 64 * words, np.minimum(64 * words + 63, axis.size - 1)
        alike = self.entries(Rows.at(firsts))[0] == self.entries(Rows.at(lasts))[0]
        return alike.all(axis=1) & (axis.steps_at(lasts) - axis.steps_at(firsts) == 63)

    @cached_property
    def _origins(self) -> Indices:
        return self.axis.origins()

    @cached_property
    def _has_knots(self) -> NDArray[np.bool_]:
        return np.isin(self.axis.first_steps + self._origins, self.knots)


def _knots(axis: Axis, exposure: Exposure, spacing: float) -> Values:
    """Knots about `spacing` steps in use apart, from the first step of a trace to its last."""
    per_word = np.bitwise_count(exposure.mask).astype(np.float64)
    np.add.at(per_word, exposure.folded.positions >> 6, exposure.folded.weights)
    edges = 64 * np.arange(len(per_word) + 1)
    used = np.concatenate([[0], np.cumsum(per_word)])
    before, after = np.interp(axis.starts, edges, used), np.interp(axis.stops, edges, used)
    origins, knots = axis.origins(), [np.zeros(0)]
    for entity in np.flatnonzero(after - before >= spacing):
        count = int((after[entity] - before[entity]) / spacing)
        inner = np.interp(np.linspace(before[entity], after[entity], count + 1)[1:-1], used, edges)
        first, last = axis.starts[entity], axis.stops[entity] - 1
        positions = np.unique([first, *inner.clip(first, last).astype(np.int64), last])
        knots.append(axis.steps_at(positions) + origins[entity])
    return np.concatenate(knots)


def _calendar(axis: Axis, rows: float, span: float) -> tuple[Cycle, ...]:
    step = axis.clock.seconds
    if step is None or axis.clock.local_seconds(np.zeros(1, np.int64)) is None:
        return ()
    days, cycles, per_day = span * step / DAY, [], 1
    if step < DAY and days * len(axis.starts) >= 2 and days >= 0.5:
        # A cell of several steps is a block of time, and the bound on the drift's levels applies.
        finest = max(24, rows**0.5 / 3, 96 if step >= 900 else 0)
        fitting = [n for n in (96, 48, 24, 12, 6, 4, 2) if n <= min(finest, rows / _ROWS_PER_CELL)]
        per_day = min(fitting[0], int(np.ceil(DAY / step))) if fitting else 1
    if per_day > 1:
        cycles.append(Cycle(TIME_OF_DAY, DAY, per_day, True))
    if step <= DAY and days >= 13 and rows >= 7 * _ROWS_PER_CELL:
        cycles.append(Cycle(DAY_OF_WEEK, WEEK, 7, True))
        per_day = min(per_day, 24)
        if per_day > 1 and days >= 20 and rows >= 7 * per_day * 2 * _ROWS_PER_CELL:
            cycles.append(Cycle(TIME_OF_DAY, WEEK, 7 * per_day, True))
    return tuple(cycles)
