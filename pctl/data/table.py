"""The chunks of all inputs joined into whole columns, each with one type."""

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from pctl.data.cells import Cells, Texts, blank, is_blank, sorted_levels, texts_of
from pctl.data.chunk import Chunk, Piece
from pctl.data.dataset import FILE, ReadOptions, Source
from pctl.data.joining import Fault, Part, join
from pctl.data.memory import Spool
from pctl.data.sources import Input, read_piece
from pctl.errors import PctlError, Span, did_you_mean
from pctl.progress import Progress

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like the builtin `map`: results come in the order of the tasks."""


@dataclass(eq=False)
class Table:
    inputs: list[Input]
    rows: int = 0
    columns: dict[str, Cells] = field(default_factory=dict)
    written: dict[str, Texts] = field(default_factory=dict)
    """Columns of text as they were written: as the name of an entity, NA is not an empty cell."""
    faults: dict[str, Fault] = field(default_factory=dict)
    """Columns that cannot be used as they are. They stop only a run that asks for them."""
    input_rows: list[int] = field(default_factory=list)
    input_columns: list[set[str]] = field(default_factory=list)
    """The names in each input, in lower case."""
    sources: list[Source] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    piece_starts: list[tuple[int, str, Piece]] = field(default_factory=list)
    _labels: dict[str, Texts] = field(default_factory=dict)

    def where(self, row: int) -> str:
        """The file and line of a row. This may read the file again: use it for messages only."""
        index = bisect_right(self.piece_starts, row, key=lambda entry: entry[0]) - 1
        start, name, piece = self.piece_starts[index]
        return f"{name}, {piece.locate(int(row) - start)}"

    def error(self, name: str, fault: Fault) -> PctlError:
        message = f"{self.where(fault.row)}: {fault.value!r} in the column {name} {fault.problem}."
        return PctlError(message, hint=fault.hint)

    def cells(self, name: str, span: Span | None = None) -> Cells:
        if name in self.faults:
            raise self.error(name, self.faults[name])
        self._require(name, span)
        return self.columns[name]

    def labels(self, name: str) -> Texts:
        """A column as the names of entities or event types, in their natural order."""
        if name == FILE and name not in self.columns:
            return self._files
        if name not in self._labels:
            self._require(name, None)
            texts = self.written.get(name) or texts_of(self.columns[name])
            self._labels[name] = sorted_levels(texts)
        return self._labels[name]

    @cached_property
    def _files(self) -> Texts:
        paths = [item.path for item in self.inputs if item.path]
        names = [str(place) for place in range(len(self.inputs))]
        if len(paths) == len(names):
            names = [path.name.rsplit(".", 1 + path.name.endswith(".gz"))[0] for path in paths]
            if len(set(names)) < len(names):
                names = [path.relative_to(os.path.commonpath(paths)).as_posix() for path in paths]
        codes = np.repeat(np.arange(len(names), dtype=np.int32), self.input_rows)
        return sorted_levels(Texts(codes, pa.array(names, pa.large_string())))

    def _require(self, name: str, span: Span | None) -> None:
        if name not in self.columns:
            listed = ", ".join(list(self.columns)[:20])
            hint = did_you_mean(name, self.columns) or f"Its columns are {listed}."
            raise PctlError(f"The data has no column {name}.", span, hint)


def read_table(
    inputs: list[Input], options: ReadOptions, mapper: Mapper, progress: Progress
) -> Table:
    table = Table(inputs)
    chunks = _gather(table, mapper, progress)
    if not table.rows:
        raise PctlError(f"There are no rows of data in {inputs[0].name}.")
    _match_names(chunks)
    spool = Spool()
    for name in dict.fromkeys([name for chunk in chunks for name in chunk.columns]):
        parts = [
            Part(c.rows, c.columns.pop(name) if name in c.columns else blank(c.rows), c.decimal)
            for c in chunks
        ]
        joined = join(parts, options, spool)
        if re.fullmatch(r"column_\d+", name) and is_blank(joined.cells):
            continue
        table.columns[name] = joined.cells
        if joined.written:
            table.written[name] = joined.written
        if joined.fault:
            table.faults[name] = joined.fault
        if joined.remark:
            table.notes.append(f"In the column {name}, {joined.remark}.")
    if not table.columns:
        raise PctlError(f"There are no columns of numbers or text in {inputs[0].name}.")
    return table


def _match_names(chunks: list[Chunk]) -> None:
    """`Temp` in one file and `temp` in the next are one column, unless some file has both."""
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(name for chunk in chunks for name in chunk.columns):
        spellings.setdefault(name.casefold(), []).append(name)
    for first, *others in spellings.values():
        if others and all(len(c.columns.keys() & {first, *others}) <= 1 for c in chunks):
            for chunk, other in product(chunks, others):
                if other in chunk.columns:
                    chunk.columns[first] = chunk.columns.pop(other)


def _gather(table: Table, mapper: Mapper, progress: Progress) -> list[Chunk]:
    """Read every piece, and record in the table where each input's rows lie."""
    tasks = [(item.name, piece) for item in table.inputs for piece in item.pieces]
    progress("Reading", 0, len(tasks))
    results, spool, chunks = iter(mapper(read_piece, tasks)), Spool(), []
    notes: dict[str, list[str]] = {}
    for item in table.inputs:
        first, names, partition = table.rows, set(), item.partition
        hashed = xxhash.xxh3_128(repr(partition).encode())
        for piece in item.pieces:
            table.piece_starts.append((table.rows, item.name, piece))
            for chunk, digest in next(results):
                hashed.update(digest)
                for note in chunk.notes:
                    notes.setdefault(note, []).append(item.name)
                if not chunk.rows:
                    continue
                for key, value in partition.items():
                    level = pa.array([value], pa.large_string())
                    chunk.columns.setdefault(key, Texts(np.zeros(chunk.rows, np.int32), level))
                chunks.append(chunk.spooled(spool))
                table.rows += chunk.rows
                names.update(chunk.columns)
            progress("Reading", len(table.piece_starts), len(tasks))
        table.input_rows.append(table.rows - first)
        table.input_columns.append(set(map(str.casefold, names)))
        table.sources.append(Source(str(item.path) if item.path else None, hashed.hexdigest()))
    for note, files in notes.items():
        others = len(set(files)) - 1
        table.notes.append(f"{files[0]}{f' and {others} more' if others else ''}: {note}")
    return chunks
