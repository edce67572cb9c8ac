"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from pctl.data.cells import Texts
from pctl.data.chunk import Chunk, compact
from pctl.data.dataset import ReadOptions
from pctl.data.numerals import EMPTY, matches
from pctl.data.pipeline import pipelined
from pctl.data.readers.blocks import blocks
from pctl.data.readers.dialect import SPACES, Dialect, sniff
from pctl.errors import PctlError

_HEAD_BYTES = 1 << 18
_TOTAL = re.compile(
    rb'[\s,;|"]*(grand )?(totals?|sum|summe|gesamt|average|mean):?"? ?[\t,;|]', re.I
)


@dataclass(frozen=True)
class Delimited:
    path: Path
    options: ReadOptions

    def chunks(self) -> Iterator[Chunk]:
        dialect, body = self._open()
        notes = list(dialect.notes)
        whole = (
            block if following else _without_footer(block, dialect, notes)
            for block, following in pairwise(chain(body, [b""]))
        )
        filled = (block for block in whole if block and not block.isspace())
        # One block is read and packed while the next is parsed.
        yield from pipelined(lambda block: self._parse(block, dialect, notes), filled, 2)

    def locate(self, row: int) -> str:
        dialect, records = self._records()
        rows = (line for line, record in records if len(record) == len(dialect.names))
        return f"line {next(islice(rows, row, None), '?')}"

    def _blocks(self) -> Iterator[bytes]:
        return blocks(self.path, self.options.encoding)

    def _open(self) -> tuple[Dialect, Iterator[bytes]]:
        """The dialect, and the blocks that follow the header."""
        rest = self._blocks()
        first = next(rest, b"")
        size = max(_HEAD_BYTES, 30 * first.find(b"\n"))
        lines = first[:size].splitlines(keepends=True)
        lines = (lines[:-1] or lines if len(first) > size else lines)[:300]
        text = [line.decode() for line in lines]
        if not any(line.strip(" \t\r\n,;") for line in text):
            raise PctlError("The file is empty.")
        if "\0" in text[0]:
            raise UnicodeError
        dialect = sniff(text, self.options)
        body: Iterator[bytes] = chain([first[sum(map(len, lines[: dialect.skipped])) :]], rest)
        if dialect.delimiter == SPACES:
            body = (
                b"\n".join(b" ".join(row.split()) for row in b.splitlines()) + b"\n" for b in body
            )
        return dialect, body

    def _records(self) -> tuple[Dialect, Iterator[tuple[int, list[str]]]]:
        """The slow way through the file, which knows line numbers: for messages only."""
        dialect, body = self._open()
        lines = (line for b in body for line in io.StringIO(b.decode(errors="replace"), newline=""))
        reader = csv.reader(lines, delimiter=dialect.delimiter)
        return dialect, ((dialect.skipped + reader.line_num, record) for record in reader)

    def _parse(self, block: bytes, dialect: Dialect, notes: list[str]) -> Chunk:
        def judge(row: pyarrow.csv.InvalidRow) -> str:
            if not _is_remark(row.text, dialect.delimiter):
                return "error"
            if row.text.strip(" \t`,;") and len(notes) < 5:
                notes.append(f"Left out a line that is not data: {row.text[:60]}")
            return "skip"

        quoted = b'"' in block
        if quoted and dialect.delimiter != SPACES and block.count(b'"', 0, 4096):
            block = _unpadded(block, dialect.delimiter.encode())
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=dialect.names, block_size=4 << 20),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    newlines_in_values=quoted,
                    invalid_row_handler=judge,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(dialect.texts, pa.binary()),
                    null_values=[*EMPTY, *self.options.missing],
                    decimal_point=dialect.decimal or ".",
                ),
            )
        except pa.ArrowInvalid as error:
            raise self._ragged() or error from None
        chunk = Chunk(table.num_rows, compact(table), dialect.decimal, notes)
        if quoted:
            _refuse_open_quote(chunk, dialect)
        return chunk

    def _ragged(self) -> PctlError | None:
        dialect, records = self._records()
        for line, record in records:
            text = dialect.delimiter.join(record)
            if len(record) != len(dialect.names) and not _is_remark(text, dialect.delimiter):
                return PctlError(
                    f"Line {line} has {len(record)} fields where the others have "
                    f"{len(dialect.names)}: {text[:80]!r}",
                    hint="Mend or remove the line, and quote text that holds the delimiter. "
                    "If the columns are misread, give --delimiter or --header.",
                )
        return None


def _is_remark(line: str, delimiter: str) -> bool:
    """Whether a line with the wrong number of fields is padding, a comment or a footnote."""
    text = line.strip(" \t" + delimiter)
    return text.startswith("#") or (delimiter not in text and not text[:1].isdigit())


def _unpadded(block: bytes, delimiter: bytes) -> bytes:
    """Arrow takes a quote as text if a space comes before it."""
    padded = delimiter + b' "'
    return block.replace(padded, delimiter + b'"') if delimiter + b'"' not in block else block


def _without_footer(block: bytes, dialect: Dialect, notes: list[str]) -> bytes:
    """Drop a row of totals at the end, and rows of bare delimiters around it."""
    padding = b" \t\r\n\x1a" + dialect.delimiter.encode()
    tail = block[-_HEAD_BYTES:].splitlines(keepends=True)
    end = len(block)
    while tail and (not tail[-1].strip(padding) or _TOTAL.match(tail[-1])):
        if tail[-1].strip(padding):
            # In a column of text, "total" may be a value like any other.
            if sum(bool(_TOTAL.match(line)) for line in tail[-200:]) > 2:
                break
            notes.append("Left out the row of totals at the end.")
        end -= len(tail.pop())
    return block[:end]


def _refuse_open_quote(chunk: Chunk, dialect: Dialect) -> None:
    """A quote that is never closed in the last column silently swallows the rows after it."""
    last = chunk.columns[dialect.names[-1]]
    row = rf"\n([^\n]*{re.escape(dialect.delimiter)}){{{min(len(dialect.names) - 1, 20)}}}[^\n]*"
    if isinstance(last, Texts) and (swallowed := matches(last.levels, row * 2)).any():
        start = last.levels[int(swallowed.argmax())].as_py().splitlines()[0]
        raise PctlError(
            f"The quote before {start[:40]!r} is not closed.", hint="Close or remove it."
        )
