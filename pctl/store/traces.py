"""A run's propositions as compressed bit planes, so that it can explain without its data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from sqlite_utils import Database

from pctl.data import bits
from pctl.data.axis import Axis
from pctl.data.clock import Clock
from pctl.logic.planes import Planes
from pctl.logic.study import Bin, Proposition, Traces
from pctl.store import tables
from pctl.store.database import reading

_AXIS_ARRAYS = ("starts", "stops", "first_steps", "folds", "folded")


def describe_propositions(traces: Traces) -> tables.Cells:
    """The rows of the table `propositions`."""
    rows = [
        {
            "name": proposition.name,
            "formula": proposition.formula,
            "variables": proposition.variables,
            "steps_true": traces.axis.count(proposition.planes.value),
            "steps_known": traces.axis.count(proposition.planes.known),
            "ahead": proposition.ahead,
            "bin_measure": proposition.bin and proposition.bin.measure,
            "bin_index": proposition.bin and proposition.bin.index,
            "bin_count": proposition.bin and proposition.bin.count,
        }
        for proposition in traces.propositions.values()
    ]
    return tables.by_column("propositions", rows)


def write_traces(db: Database, run: int, traces: Traces) -> None:
    axis = traces.axis
    row = {name: getattr(axis, name).astype("<i8").tobytes() for name in _AXIS_ARRAYS}
    row |= {"entities": axis.entities, "reach": int(axis.reach), "is_log": bool(axis.is_log)}
    tables.insert(db, "axes", tables.by_column("axes", [row]), run=run)
    for name, proposition in traces.propositions.items():
        planes = proposition.planes
        known = None if np.array_equal(planes.known, axis.inside) else _compressed(planes.known)
        row = {"proposition": name, "value": _compressed(planes.value), "known": known}
        tables.insert(db, "traces", tables.by_column("traces", [row]), run=run)


def read_traces(path: Path, run: int, clock: Clock) -> Traces:
    """The axis now, and each proposition's planes when they are first used."""
    with reading(path) as db:
        (row,) = tables.by_row(tables.select(db, "axes", "run = ?", [run]))
        described = tables.by_row(tables.select(db, "propositions", "run = ?", [run]))
    axis = Axis(
        clock=clock,
        entities=tuple(row["entities"]),
        reach=row["reach"],
        is_log=row["is_log"],
        **{name: np.frombuffer(row[name], "<i8").copy() for name in _AXIS_ARRAYS},
    )
    return Traces(axis, _Propositions(path, run, axis, {row["name"]: row for row in described}))


@dataclass(frozen=True, eq=False)
class _Propositions(Mapping[str, Proposition]):
    path: Path
    run: int
    axis: Axis
    rows: dict[str, dict[str, Any]]
    loaded: dict[str, Proposition] = field(default_factory=dict)

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: object) -> bool:
        return name in self.rows

    def __getitem__(self, name: str) -> Proposition:
        if name not in self.loaded:
            row = self.rows[name]
            part = None
            if row["bin_measure"] is not None:
                part = Bin(row["bin_measure"], row["bin_index"], row["bin_count"])
            self.loaded[name] = Proposition(
                name,
                row["formula"],
                tuple(row["variables"]),
                self._planes(name),
                part,
                row["ahead"],
            )
        return self.loaded[name]

    def _planes(self, name: str) -> Planes:
        with reading(self.path) as db:
            cells = tables.select(db, "traces", "run = ? AND proposition = ?", [self.run, name])
        (value,), (known,) = cells["value"], cells["known"]
        return Planes(self._words(value), self.axis.inside if known is None else self._words(known))

    def _words(self, blob: bytes) -> bits.Words:
        size = 8 * bits.word_count(self.axis.size)
        return np.frombuffer(pa.decompress(blob, size, codec="zstd"), "<u8")


def _compressed(words: bits.Words) -> bytes:
    return pa.compress(np.ascontiguousarray(words, "<u8").data, codec="zstd", asbytes=True)
