"""One run and its tables, whether it is held in memory or in a database file."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import pandas as pd
from sqlite_utils import Database

from pctl.causes.findings import FOUND
from pctl.data.clock import Clock
from pctl.errors import PctlError
from pctl.logic.study import Traces
from pctl.store import tables
from pctl.store.database import reading, writing
from pctl.store.tables import Cells
from pctl.store.traces import describe_propositions, read_traces, write_traces

_RESULTS = ("propositions", "relations", "lag_weights", "checks", "explanations", "crosschecks")
_KEYS = {"explanations": ("effect", "entity", "time"), "crosschecks": ("relation", "method")}
"""What a new row of the tables that grow after a run shares with the rows that it replaces."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class StoredRun(ABC):
    """The fields are the run's row in the table `runs`. docs/database.md describes each."""

    id: int
    created: str
    version: str
    rules: str
    sources: list[dict[str, Any]]
    data_hash: str
    hypotheses: int
    pairs: int
    effects: list[str]
    forbidden: list[list[str]]
    held_fixed: list[str]
    notes: list[str]
    settings: dict[str, Any]
    learned: dict[str, Any]
    summary: dict[str, Any]
    clock: Clock

    def relations(self) -> pd.DataFrame:
        """The fields of `Relation`, and `id`: its place in the run's ranking, from 0."""
        return self._frame("relations")

    def propositions(self) -> pd.DataFrame:
        return self._frame("propositions")

    def lag_weights(self) -> pd.DataFrame:
        return self._frame("lag_weights")

    def checks(self) -> pd.DataFrame:
        return self._frame("checks")

    def crosschecks(self) -> pd.DataFrame:
        return self._frame("crosschecks")

    def explanations(self) -> pd.DataFrame:
        return self._frame("explanations")

    def opinions(self) -> dict[tuple[int, str], list[str]]:
        """The cross-check methods for each relation and outcome."""
        methods: dict[tuple[int, str], list[str]] = {}
        for row in tables.by_row(self._cells("crosschecks")):
            methods.setdefault((row["relation"], row["outcome"]), []).append(row["method"])
        return methods

    def save_explanations(self, frame: pd.DataFrame) -> None:
        """Store explanations, in place of earlier ones of the same events."""
        self._replace("explanations", tables.from_frame("explanations", frame))

    def save_crosschecks(self, frame: pd.DataFrame) -> None:
        """Store cross-checks, in place of earlier ones of the same relation and method."""
        self._replace("crosschecks", tables.from_frame("crosschecks", frame))

    def save(self, path: Path) -> "RunInFile":
        """Add the run to a database, in one transaction."""
        row = {part.name: getattr(self, part.name) for part in fields(StoredRun)}
        results = {table: self._cells(table) for table in _RESULTS}
        # Planes in the same file must be read before it is locked for writing.
        traces = Traces(self.traces().axis, dict(self.traces().propositions))
        with writing(path) as db:
            (row["id"],) = db.execute("SELECT coalesce(max(id), 0) + 1 FROM runs").fetchone()
            stored = row | {"clock": self.clock.to_dict()}
            tables.insert(db, "runs", tables.by_column("runs", [stored]))
            for table, cells in results.items():
                tables.insert(db, table, cells, run=row["id"])
            write_traces(db, row["id"], traces)
        return RunInFile(**row, path=path.absolute(), _traces=[traces])

    @abstractmethod
    def traces(self) -> Traces: ...

    @abstractmethod
    def _cells(self, table: str) -> Cells: ...

    @abstractmethod
    def _replace(self, table: str, cells: Cells) -> None: ...

    def _frame(self, table: str) -> pd.DataFrame:
        return tables.to_frame(table, self._cells(table))


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class RunInMemory(StoredRun):
    """A run that has not been saved. It costs nothing until its tables are asked for."""

    kept: Traces
    results: dict[str, Cells]

    def traces(self) -> Traces:
        return self.kept

    def _cells(self, table: str) -> Cells:
        if table == "propositions":
            return describe_propositions(self.kept)
        return self.results.get(table) or tables.by_column(table, [])

    def _replace(self, table: str, cells: Cells) -> None:
        old = self._cells(table)
        renewed = set(_keys(table, cells)) if len(old[_KEYS[table][0]]) else set()
        stays = [index for index, key in enumerate(_keys(table, old)) if key not in renewed]
        self.results[table] = {name: [*(old[name][i] for i in stays), *cells[name]] for name in old}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class RunInFile(StoredRun):
    """A run in a database. The file is open only while a table is read or written."""

    path: Path
    _traces: list[Traces] = field(default_factory=list)

    def traces(self) -> Traces:
        if not self._traces:
            self._traces.append(read_traces(self.path, self.id, self.clock))
        return self._traces[0]

    def _cells(self, table: str) -> Cells:
        with reading(self.path) as db:
            self._check_present(db)
            return tables.select(db, table, "run = ?", [self.id])

    def _replace(self, table: str, cells: Cells) -> None:
        with writing(self.path) as db:
            self._check_present(db)
            if db.execute(f"SELECT 1 FROM {table} WHERE run = ?", [self.id]).fetchone():
                same = " AND ".join(f'"{name}" IS ?' for name in _KEYS[table])
                db.conn.executemany(
                    f"DELETE FROM {table} WHERE run = ? AND {same}",
                    ((self.id, *key) for key in dict.fromkeys(_keys(table, cells))),
                )
            tables.insert(db, table, cells, run=self.id)

    def _check_present(self, db: Database) -> None:
        """The file may have been replaced since it was loaded, with another run of this number."""
        query = "SELECT 1 FROM runs WHERE id = ? AND created = ? AND data_hash = ? AND rules = ?"
        if not db.execute(query, [self.id, self.created, self.data_hash, self.rules]).fetchone():
            raise PctlError(f"{self.path} no longer holds this run.")


def load_run(path: Path, run: int | None = None) -> RunInFile:
    """One run of a database: by default the latest."""
    with reading(path) as db:
        numbers = [number for (number,) in db.execute("SELECT id FROM runs ORDER BY id")]
        if not numbers or (run is not None and run not in numbers):
            hint = (
                f"Its latest is {numbers[-1]}, and pctl runs lists them all." if numbers else None
            )
            raise PctlError(f"{path} has no run{'s' if run is None else f' {run}'}.", hint=hint)
        wanted = numbers[-1] if run is None else run
        (row,) = tables.by_row(tables.select(db, "runs", "id = ?", [wanted]))
    row["clock"] = Clock.from_dict(row["clock"])
    return RunInFile(**row, path=path.absolute())


def list_runs(path: Path) -> list[dict[str, Any]]:
    """What each run of a database was made from and how much it found, oldest first."""
    query = f"""
        SELECT id, created, settings, sources, hypotheses, data_hash, version, (
            SELECT count(*) FROM relations
            WHERE run = runs.id AND verdict IN ({", ".join("?" * len(FOUND))})
        ) AS findings
        FROM runs ORDER BY id
    """
    with reading(path) as db:
        runs = list(db.query(query, FOUND))
    for row in runs:
        settings = json.loads(row.pop("settings"))
        row |= {"command": settings["command"], "rules_file": settings.get("rules_file")}
        row["data"] = [source["path"] for source in json.loads(row.pop("sources"))]
    return runs


def _keys(table: str, cells: Cells) -> Any:
    return zip(*(cells[name] for name in _KEYS[table]), strict=True)
