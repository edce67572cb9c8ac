"""Move the rows of one table between DataFrames and SQLite, a column at a time."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sqlite_utils import ANY, Database

from pctl.store.schema import COLUMNS

Cells = Mapping[str, Sequence[Any]]
"""The values of each column, as plain Python objects."""


def by_column(table: str, rows: Sequence[Mapping[str, Any]]) -> Cells:
    return {name: [row[name] for row in rows] for name in COLUMNS[table]}


def by_row(cells: Cells) -> list[dict[str, Any]]:
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def from_frame(table: str, frame: pd.DataFrame) -> Cells:
    """The table's columns of a frame, with None for what is missing."""
    return {
        name: frame[name].to_numpy(dtype=object, na_value=None).tolist() if len(frame) else []
        for name in COLUMNS[table]
    }


def to_frame(table: str, cells: Cells) -> pd.DataFrame:
    """A missing float or text is NaN. A missing integer or boolean is None."""
    columns = {name: _array(cells[name], kind) for name, kind in COLUMNS[table].items()}
    return pd.DataFrame(columns, copy=False)


def insert(db: Database, table: str, cells: Cells, **same: Any) -> None:
    """Add rows that all have the values `same`. SQLite stores NaN as NULL."""
    kinds = COLUMNS[table]
    encoded = [
        map(_json, values) if kinds[name] in (list, dict) else values
        for name, values in cells.items()
    ]
    names = ", ".join(f'"{name}"' for name in [*same, *cells])
    slots = ", ".join("?" * (len(same) + len(cells)))
    rows = ((*same.values(), *row) for row in zip(*encoded, strict=True))
    # insert_all takes several times as long, since it inspects every value.
    db.conn.executemany(f"INSERT INTO {table} ({names}) VALUES ({slots})", rows)


def select(db: Database, table: str, where: str, parameters: Sequence[Any]) -> Cells:
    """The rows that meet an SQL condition, in the order in which they were stored."""
    kinds = COLUMNS[table]
    names = ", ".join(f'"{name}"' for name in kinds)
    query = f"SELECT {names} FROM {table} WHERE {where} ORDER BY rowid"
    rows = db.execute(query, parameters).fetchall()
    columns = zip(*rows, strict=True) if rows else [()] * len(kinds)
    return {
        name: _decoded(values, kind)
        for (name, kind), values in zip(kinds.items(), columns, strict=True)
    }


def _decoded(values: Sequence[Any], kind: Any) -> Sequence[Any]:
    if kind in (list, dict):
        return json.loads(f"[{','.join(values)}]")
    if kind is bool:
        return [None if value is None else bool(value) for value in values]
    return values


def _array(values: Sequence[Any], kind: Any) -> Any:
    if kind is float or (kind in (int, bool) and None not in values):
        return np.array(values, kind)
    if kind is str:
        return pd.array(values, dtype="str")
    if kind is ANY and None not in values:
        return pd.Series(values)
    if kind is list:
        values = [list(value) for value in values]
    return pd.Series(np.fromiter(values, object, len(values)), dtype=object)


def _json(value: Any) -> str:
    try:
        text = _ENCODER.encode(value)
    except ValueError:
        # SQLite's JSON functions, like the standard, know no NaN or infinity.
        text = _ENCODER.encode(json.loads(json.dumps(value), parse_constant=lambda _: None))
    # A file name need not be valid Unicode, and JSON can spell what UTF-8 cannot.
    return text.encode(errors="backslashreplace").decode()


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)
