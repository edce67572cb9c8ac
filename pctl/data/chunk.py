"""What every reader returns: some consecutive rows of one input, in compact form."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import xxhash

from pctl.data.cells import Bits, Cells, Texts, from_arrow
from pctl.data.memory import Spool


@dataclass(frozen=True, eq=False)
class Chunk:
    rows: int
    columns: dict[str, Cells]
    decimal: str | None = "."
    """The decimal mark of numbers that are still text, or None if the file does not show it."""
    notes: list[str] = field(default_factory=list)

    def digest(self) -> bytes:
        hashed = xxhash.xxh3_128(str(self.rows).encode())
        for name, cells in self.columns.items():
            hashed.update(repr((name, type(cells).__name__, getattr(cells, "zone", ""))).encode())
            parts: list[Any]
            if isinstance(cells, Bits):
                parts = [cells.value] if cells.known is None else [cells.value, cells.known]
            elif isinstance(cells, Texts):
                parts = [cells.codes, *filter(None, cells.levels.buffers()[1:])]
            else:
                parts = [np.ascontiguousarray(cells.values)]
            for part in parts:
                hashed.update(part)
        return hashed.digest()

    def spooled(self, spool: Spool) -> "Chunk":
        """The same rows, with large columns on disk if memory is short."""
        columns = dict(self.columns)
        for name, cells in columns.items():
            if isinstance(cells, Texts):
                columns[name] = replace(cells, codes=spool.keep(cells.codes))
            elif not isinstance(cells, Bits):
                columns[name] = replace(cells, values=spool.keep(cells.values))
        return replace(self, columns=columns)


class Piece(Protocol):
    """A picklable description of rows that one task reads."""

    def chunks(self) -> Iterator[Chunk]: ...

    def locate(self, row: int) -> str:
        """Where a user finds one of its rows, such as "line 12"."""


def compact(table: pa.Table) -> dict[str, Cells]:
    """The columns of a table. Records become `outer.inner`, and lists are left out."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return {
        name: from_arrow(column)
        for name, column in zip(clean_names(table.column_names), table.columns, strict=True)
        if not pa.types.is_nested(column.type)
    }


def clean_names(names: Iterable[object]) -> list[str]:
    """Names as a user would type them, and no two alike: a second `x` becomes `x_2`."""
    cleaned: dict[str, None] = {}
    for place, raw in enumerate(names, 1):
        name = base = " ".join(unicodedata.normalize("NFC", str(raw)).split()) or f"column_{place}"
        copy = 1
        while name in cleaned:
            copy += 1
            name = f"{base}_{copy}"
        cleaned[name] = None
    return list(cleaned)
