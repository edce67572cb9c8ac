"""What a data set holds: figures for each column, and the gaps in its grid."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.data.dataset import Category, Column, Dataset, Flag
from pctl.data.rows import sample_spots
from pctl.errors import PctlError

_FIELDS = ["name", "kind", "role", "known", "distinct", "min", "mean", "max", "trend", "problem"]


def survey_columns(dataset: Dataset) -> pd.DataFrame:
    """One row for each column. `known` is a share of steps, `trend` a correlation with time."""
    axis = dataset.axis
    steps = axis.count(axis.inside)
    spots = np.unique(sample_spots(axis.size, 20_000))
    spots = spots[bits.at(axis.inside, spots)]
    rows = []
    for name, profile in dataset.profiles.items():
        row: dict[str, Any] = {"name": name, **vars(profile)}
        if profile.role not in ("layout", "event"):
            try:
                column = dataset.columns[name]
            except PctlError as error:
                row["problem"] = " ".join(str(error).splitlines())
            else:
                row |= _figures(column, axis, spots)
                row["known"] = axis.count(_known(column)) / steps
        if profile.role != "event":
            rows.append(row)
    return pd.DataFrame(rows, columns=_FIELDS).astype({"distinct": "Int64"})


def survey_gaps(dataset: Dataset) -> pd.DataFrame:
    """The stretches of a table that have no row, longest first."""
    axis = dataset.axis
    absent = axis.inside & ~(axis.inside if dataset.present is None else dataset.present)
    firsts = bits.ones(bits.onsets(absent))
    lasts = bits.ones(absent & ~bits.delay(absent, -1))
    # A trace ends with a row, so the step after a gap is always on the axis.
    starts, stops = axis.steps_at(firsts), axis.steps_at(lasts + 1)
    gaps = {
        "entity": np.array(axis.entities, object)[axis.entity_at(firsts)],
        "first": axis.clock.labels(starts),
        "last": axis.clock.labels(stops - 1),
        "steps": stops - starts,
    }
    return pd.DataFrame(gaps).sort_values(
        "steps", ascending=False, kind="stable", ignore_index=True
    )


def _known(column: Column) -> bits.Words:
    if isinstance(column, Flag):
        return column.known
    return bits.pack(
        column.codes >= 0 if isinstance(column, Category) else ~np.isnan(column.values)
    )


def _figures(column: Column, axis: Axis, spots: Indices) -> dict[str, float]:
    known = _known(column)
    if isinstance(column, Category) or not known.any():
        return {}
    spots = spots[bits.at(known, spots)]
    if isinstance(column, Flag):
        share = axis.count(column.value) / axis.count(known)
        trend = _trend(bits.at(column.value, spots), spots, axis)
        return {"min": float(share == 1), "mean": share, "max": float(share > 0), "trend": trend}
    values = column.values
    total = np.nansum(values) + np.nansum(values[axis.folds] * axis.folded)
    return {
        "min": np.nanmin(values),
        "mean": total / axis.count(known),
        "max": np.nanmax(values),
        "trend": _trend(values[spots], spots, axis),
    }


def _trend(values: NDArray[Any], spots: Indices, axis: Axis) -> float:
    """The correlation with time, within entities."""
    both = pd.DataFrame({"value": values, "time": spots}, dtype=float)
    value, time = (both - both.groupby(axis.entity_at(spots)).transform("mean")).to_numpy().T
    scale = np.linalg.norm(value) * np.linalg.norm(time)
    return float(value @ time / scale) if scale > 1e-9 else 0.0
