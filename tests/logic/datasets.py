"""Datasets laid out by hand from lists, so that these tests do not depend on the loader."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis
from pctl.data.clock import Clock
from pctl.data.dataset import Category, Column, Dataset, Flag, Number, Profile
from pctl.logic.planes import Planes
from tests.logic.slow import Trace


def dataset_of(
    traces: Sequence[Trace], reach: int = 20, clock: Clock | None = None, is_log: bool = False
) -> Dataset:
    """`reach` positions lie between the traces, and each long run of equal rows is folded."""
    names = list(traces[0])
    rows: list[tuple[Any, ...]] = []
    starts, stops, folds, folded = [], [], [], []
    for trace in traces:
        rows += [(None,) * len(names)] * (reach if rows else 0)
        starts.append(len(rows))
        for row, run in groupby(zip(*trace.values(), strict=True)):
            length = len(list(run))
            if length > 2 * reach + 1:
                folds.append(len(rows) + reach)
                folded.append(length - 2 * reach - 1)
            rows += [row] * min(length, 2 * reach + 1)
        stops.append(len(rows))
    indices = (np.array(x, np.int64) for x in (starts, stops, [0] * len(traces), folds, folded))
    entities = tuple(map(str, range(len(traces))))
    axis = Axis(clock or Clock.rows(), entities, *indices, reach, is_log)
    columns = dict(zip(names, map(_column, zip(*rows, strict=True)), strict=True))
    profiles = {name: Profile(type(c).__name__.lower(), "variable") for name, c in columns.items()}
    return Dataset(axis, columns, profiles)


def by_step(planes: Planes, axis: Axis) -> list[list[bool | None]]:
    """For each entity, the value at every step, with folds opened."""
    assert not (planes.value & ~planes.known).any()
    assert not (planes.known & ~axis.inside).any()
    value, known = bits.unpack(planes.value, axis.size), bits.unpack(planes.known, axis.size)
    cells = np.where(known, value.astype(object), None)
    repeats = np.ones(axis.size, int)
    repeats[axis.folds] += axis.folded
    spans = zip(axis.starts, axis.stops, strict=True)
    return [np.repeat(cells[a:b], repeats[a:b]).tolist() for a, b in spans]


def _column(cells: tuple[Any, ...]) -> Column:
    present = [cell for cell in cells if cell is not None]
    if present and isinstance(present[0], bool):
        known = np.array([cell is not None for cell in cells])
        return Flag(bits.pack(np.array(list(map(bool, cells)))), bits.pack(known))
    if present and isinstance(present[0], str):
        levels = tuple(sorted(set(present)))
        codes = [-1 if cell is None else levels.index(cell) for cell in cells]
        return Category(np.array(codes, np.int32), levels)
    return Number(np.array(cells, float))
