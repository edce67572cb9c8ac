"""JSON Lines, and JSON files that hold one array of records."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.json

from pctl.data.chunk import Chunk, compact
from pctl.data.dataset import ReadOptions
from pctl.data.readers.blocks import blocks
from pctl.data.readers.frames import Frame
from pctl.errors import PctlError

_HINT = 'pctl reads one record on each line, or one array of records: {"time": 1, "x": 0}.'


@dataclass(frozen=True)
class Records:
    path: Path
    options: ReadOptions

    def chunks(self) -> Iterator[Chunk]:
        before = 0
        parts = blocks(self.path, self.options.encoding)
        for block in parts:
            if not before and block.lstrip().startswith(b"["):
                yield from _from_objects(_decoded(b"".join([block, *parts]), 0))
            elif block.strip():
                yield from _from_lines(block, before)
            before += block.count(b"\n")

    def locate(self, row: int) -> str:
        return f"record {row + 1}"


def _from_lines(block: bytes, before: int) -> Iterator[Chunk]:
    try:
        first = json.loads(block.lstrip().partition(b"\n")[0])
        # Arrow would turn times into UTC and forget their offsets.
        texts = pa.schema([(k, pa.string()) for k, v in dict(first).items() if isinstance(v, str)])
        parsing = pyarrow.json.ParseOptions(explicit_schema=texts)
        table = pyarrow.json.read_json(pa.BufferReader(block), parse_options=parsing)
        table.validate(full=True)
    except (ValueError, TypeError):
        # Arrow takes no column that mixes types, and its messages name no line.
        lines = enumerate(block.splitlines(), before)
        yield from _from_objects([_decoded(line, n) for n, line in lines if line.strip()])
    else:
        yield Chunk(table.num_rows, compact(table))


def _decoded(text: bytes, before: int) -> Any:
    try:
        return json.loads(text.decode())
    except json.JSONDecodeError as error:
        message = f"Line {before + error.lineno} is not valid JSON: {error.msg}."
        raise PctlError(message, hint=_HINT) from None


def _from_objects(records: list[Any]) -> Iterator[Chunk]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise PctlError(f"Item {number} is not a record: {str(record)[:40]}", hint=_HINT)
    return Frame(pd.json_normalize(records)).chunks()
