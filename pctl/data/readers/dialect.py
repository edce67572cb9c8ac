"""What the first lines of a delimited file show: its delimiter, header and decimal mark."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise

from pctl.data.chunk import clean_names
from pctl.data.dataset import ReadOptions
from pctl.data.names import entity_rank, event_rank
from pctl.data.numerals import FALSE, NO_NUMBER, TRUE, UNIT, WRITTEN_WITH
from pctl.errors import PctlError

SPACES = " "
"""As a delimiter, any run of spaces and tabs."""
_PREAMBLE = 60
_SAMPLE_CELLS = 4_000
_VALUE = re.compile(r"[-+−(<>$€£]*[.,]?\d|[a-z]{3,9}[ .,]+(\d+[a-z]{0,2}[ ,]+)?\d{4}\b", re.I)
_UNIT = re.compile(
    rf"|-|[(\[].*[)\]]|{UNIT}|[cfkva]|units?|text|count|utc|[ymdhs:/. -]{{5,}}", re.I
)
# Arrow would drop leading zeros, the last digits of long numbers, and offsets from UTC.
_KEEP_AS_TEXT = re.compile(r"0\d+$|0x|\d{20}|.*\d:\d\d.*[-+]\d\d(:?\d\d)?$")
_DOTTED_CODE = re.compile(r"\d+\.0*[1-9]")

Record = list[str]


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: list[str]
    skipped: int
    """The number of lines before the first row of data."""
    decimal: str | None
    texts: list[str]
    """Columns that must reach pctl as they were written."""
    notes: list[str]


def sniff(lines: list[str], options: ReadOptions) -> Dialect:
    delimiter = _delimiter(lines, options)
    records, ends = _records(lines, delimiter)
    width = _width(records)
    header, first = _header(records, width, options, ends)
    body = [record for record in records[first:] if len(record) == width]
    body = body[: max(20, _SAMPLE_CELLS // width)]
    notes = []
    if header is None:
        names = [str(place) for place in range(width)]
        notes.append(f"There is no header, so the columns are named 0 to {width - 1}.")
    else:
        names = _names(records[header], body, width)
    left_out = [str(ends[i]) for i in range(first) if i != header and any(records[i])]
    if left_out:
        notes.append(f"Left out lines that are neither header nor data: {', '.join(left_out)}.")
    points, commas = _decimal_evidence(body)
    evident = "." if points > commas else "," if commas > points and delimiter != "," else None
    decimal = options.decimal or evident
    points_may_group = decimal is None and (delimiter == ";" or commas > 0)
    texts = [
        name
        for name, cells in zip(names, zip(*body, strict=True), strict=False)
        if any(map(_KEEP_AS_TEXT.match, set(cells)))
        or (_is_label(name) and any(map(_DOTTED_CODE.match, cells)))
        or (points_may_group and any("." in cell for cell in cells))
    ]
    return Dialect(delimiter, names, ends[first - 1] if first else 0, decimal, texts, notes)


def _is_label(name: str) -> bool:
    """In a column of event types or entities, 1.1 and 1.10 differ."""
    return event_rank(name) > 0 or entity_rank(name) > 0


def _records(lines: list[str], delimiter: str) -> tuple[list[Record], list[int]]:
    """The first records, and the line on which each ends."""
    if delimiter == SPACES:
        lines = [" ".join(line.split()) for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    records, ends = [], []
    for record in islice(reader, 4 * _PREAMBLE):
        records.append([cell.strip() for cell in record])
        ends.append(reader.line_num)
    return records, ends


def _width(records: list[Record]) -> int:
    """The commonest number of fields. Later lines weigh more, since titles come first."""
    widths = [len(record) for record in records if any(record)]
    counts = Counter(widths + widths[len(widths) // 2 :] if len(widths) > 4 else widths)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _delimiter(lines: list[str], options: ReadOptions) -> str:
    if options.delimiter:
        return {"tab": "\t", "\\t": "\t", "space": SPACES}.get(options.delimiter, options.delimiter)
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):
        return stated[1]
    shares = {}
    for delimiter in ("\t", ";", "|", ","):
        if delimiter != options.decimal and any(delimiter in line for line in lines):
            shares[delimiter] = _share_of_full_rows(lines, delimiter)
    if any(shares.values()):
        best = max(shares, key=lambda delimiter: shares[delimiter])
        # One column of decimal commas under a header with no comma.
        lone = best == "," and "," not in lines[0] and not lines[0].startswith("#")
        if not (lone and all(WRITTEN_WITH[","].match(line.strip()) for line in lines[1:])):
            return best
        return ";"
    last = lines[-1].split()
    spaced = len(last) > 1 and any(map(WRITTEN_WITH["."].match, last))
    return SPACES if spaced and _share_of_full_rows(lines, SPACES) > 0.9 else ","


def _share_of_full_rows(lines: list[str], delimiter: str) -> float:
    records = [record for record in _records(lines, delimiter)[0] if any(record)]
    width = _width(records)
    return sum(len(record) == width for record in records) / len(records) if width > 1 else 0


def _is_value(cell: str) -> bool:
    return bool(_VALUE.match(cell)) or cell.lower() in (*TRUE[:3], *FALSE[:3])


def _header(
    records: list[Record], width: int, options: ReadOptions, ends: list[int]
) -> tuple[int | None, int]:
    """The record that holds the names, if any, and the first record of data."""
    if options.header == 0:
        return None, 0
    full = [i for i, record in enumerate(records) if abs(len(record) - width) <= 1 and any(record)]
    full = [i for i in full if len(records[i]) > 1 or width == 1]
    body = [records[i] for i in full[len(full) // 2 :][-12:] if len(records[i]) == width]
    typed = [
        place
        for place, cells in enumerate(zip(*body, strict=True))
        if 2 * sum(map(_is_value, cells)) > sum(cell.lower() not in NO_NUMBER for cell in cells)
    ]

    def words(index: int) -> set[str]:
        """The cells that are words although their columns hold values."""
        cells = [records[index][place] for place in typed if place < len(records[index])]
        empty = NO_NUMBER | {spelling.lower() for spelling in options.missing}
        return {cell for cell in cells if not _is_value(cell) and cell.lower() not in empty}

    def has_values(index: int) -> bool:
        return any(_is_value(cell) for cell in records[index])

    if options.header is not None:
        if options.header not in ends:
            raise PctlError(f"--header {options.header} is not one of the first {ends[-1]} lines.")
        header = ends.index(options.header)
    else:
        candidates: list[int] = []
        for index in full[:_PREAMBLE]:
            if not candidates and _counts_up(records[index]):
                return index, index + 1
            if words(index):
                candidates.append(index)
            elif 2 * sum(map(bool, records[index])) > width and (has_values(index) or not typed):
                break
        if not candidates:
            named = [i for i in full if all(records[i][1:])] or full
            return (None, full[0]) if typed else (named[0], named[0] + 1)
        names = [i for i in candidates if not _is_units(records[i])] or candidates[:1]
        header = max(names, key=lambda i: _rank(records, i, len(words(i)), has_values(i)))
    first = header + 1
    while first < len(records) - 1 and (
        (words(first) and not has_values(first)) or set("".join(records[first])) == {"-"}
    ):
        first += 1
    return header, first


def _rank(records: list[Record], index: int, words: int, has_values: bool) -> tuple[int, ...]:
    """Names are all different, and follow any blank line that ends a title."""
    after_title = not any(records[index - 1]) if index else False
    return len(set(records[index]) - {""}), words, not has_values, after_title, -index


def _is_units(record: Record) -> bool:
    return sum(bool(_UNIT.fullmatch(cell)) for cell in record) > 0.6 * len(record) and (
        len(set(record)) < len(record) or any(re.search(r"[^\w ]", cell) for cell in record)
    )


def _counts_up(record: Record) -> bool:
    """Whether a row reads 0, 1, 2... or is a run of years, perhaps after an empty corner."""
    cells = record if record[0] else record[1:]
    if len(cells) < 2 or not all(cell.isascii() and cell.isdigit() for cell in cells):
        return False
    first, rises = int(cells[0]), {int(b) - int(a) for a, b in pairwise(cells)}
    if 1800 <= first <= 2100:
        return rises in ({1}, {5}, {10})
    return rises == {1} and (first == 0 or (first == 1 and len(cells) > 2))


def _names(header: Record, body: list[Record], width: int) -> list[str]:
    if len(header) == width - 1 and any(record[-1] for record in body):
        header = ["", *header]  # R leaves the column of row names without a name.
    header = [*header, *[""] * width][:width]
    return clean_names([header[0].removeprefix("#") or header[0], *header[1:]])


def _decimal_evidence(body: list[Record]) -> tuple[int, int]:
    """How many different cells are numbers only with a decimal point, and only with a comma."""
    marked = {cell for record in body for cell in record if "." in cell or "," in cell}
    point, comma = (set(filter(WRITTEN_WITH[mark].match, marked)) for mark in ".,")
    return len(point - comma), len(comma - point)
