"""Load data, and unfold the result into plain values that a test can compare."""

import numpy as np

from pctl.api.reading import split_reading
from pctl.data import bits
from pctl.data.dataset import Category, Dataset, Flag, Margins
from pctl.data.load import load


def read(data, *, reach=3, tail=2, mapper=map, **reading) -> Dataset:
    return load(data, *split_reading(reading), lambda _: Margins(reach, tail), mapper=mapper)


def by_position(dataset: Dataset, name: str) -> list:
    """A column's value at each position, or None where it is unknown."""
    column, size = dataset.columns[name], dataset.axis.size
    if isinstance(column, Flag):
        value, known = bits.unpack(column.value, size), bits.unpack(column.known, size)
        assert not (value & ~known).any()
        return [int(v) if k else None for v, k in zip(value, known, strict=True)]
    if isinstance(column, Category):
        return [column.levels[code] if code >= 0 else None for code in column.codes]
    return [None if np.isnan(value) else round(float(value), 9) for value in column.values]


def unfolded(dataset: Dataset, name: str) -> dict[str, list]:
    """For each entity, a column's value at every step of its trace."""
    axis, values = dataset.axis, by_position(dataset, name)
    repeats = dict(zip(axis.folds.tolist(), (axis.folded + 1).tolist(), strict=True))
    return {
        entity: [values[p] for p in range(start, stop) for _ in range(repeats.get(p, 1))]
        for entity, start, stop in zip(axis.entities, axis.starts, axis.stops, strict=True)
    }


def values(dataset: Dataset, name: str) -> list:
    (only,) = unfolded(dataset, name).values()
    return only


def contents(dataset: Dataset) -> dict:
    """All that an analysis sees of a data set."""
    names = [name for name, profile in dataset.profiles.items() if profile.role != "layout"]
    grid = [dataset.summary[key] for key in ("kind", "step", "first", "last")]
    return {"": grid} | {name: unfolded(dataset, name) for name in names}
