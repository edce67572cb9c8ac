"""Parquet files, a few row groups and columns at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pctl.data.cells import Cells
from pctl.data.chunk import Chunk, clean_names, compact

PIECE_ROWS = 1 << 18
_PIECE_BYTES = 64 << 20
_BATCH_CELLS = 1 << 23


@dataclass(frozen=True)
class RowGroups:
    path: Path
    groups: range
    first_row: int
    rows: int

    def chunks(self) -> Iterator[Chunk]:
        columns: dict[str, Cells] = {}
        with pq.ParquetFile(pa.OSFile(bytes(self.path))) as file:
            stored = file.schema_arrow.names
            names = clean_names("index" if n == "__index_level_0__" else n for n in stored)
            width = max(1, _BATCH_CELLS // max(self.rows, 1))
            for start in range(0, len(stored), width):
                batch = slice(start, start + width)
                table = file.read_row_groups(self.groups, stored[batch]).select(stored[batch])
                columns |= compact(table.rename_columns(names[batch]))
        yield Chunk(self.rows, columns)

    def locate(self, row: int) -> str:
        return f"row {self.first_row + row}"


def row_groups(path: Path) -> Iterator[RowGroups]:
    """Split a file into pieces, joining row groups that are too small to be worth a task."""
    with pa.OSFile(bytes(path)) as file:
        metadata = pq.read_metadata(file)
    start = first_row = rows = size = 0
    for group in range(metadata.num_row_groups):
        rows += metadata.row_group(group).num_rows
        size += metadata.row_group(group).total_byte_size
        if rows >= PIECE_ROWS or size >= _PIECE_BYTES or group == metadata.num_row_groups - 1:
            yield RowGroups(path, range(start, group + 1), first_row, rows)
            start, first_row, rows, size = group + 1, first_row + rows, 0, 0
