"""All that commands print: rows on standard output, messages and progress on standard error."""

import csv
import json
import math
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import typer

from pctl.progress import Progress, quiet

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t")
_SECONDS_BEFORE_BAR = 0.5


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that data cannot steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def line(text: str = "", *, bold: bool = False, dim: bool = False) -> None:
    """Part of a command's answer, on standard output. The text is never read as markup."""
    typer.secho(printable(text), bold=bold or None, dim=dim or None)


def message(text: str) -> None:
    """A remark on standard error."""
    typer.echo(printable(text), err=True)


def rows(
    data: "pd.DataFrame | Sequence[Mapping[str, Any]]",
    format: Format,
    columns: Sequence[str] | None = None,
) -> None:
    """Print rows. `columns` picks those that a table shows: JSON and CSV hold them all."""
    if isinstance(data, Sequence):
        names, records = list(data[0] if data else columns or ()), data
    else:
        names, records = list(data.columns), data.to_dict("records")
    plain = [_plain(record) for record in records]
    if format is Format.JSON:
        lines = ",\n".join(json.dumps(record, allow_nan=False) for record in plain)
        typer.echo(f"[\n{lines}\n]" if plain else "[]")
    elif format is Format.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_csv_cell, names))
        writer.writerows([_csv_cell(record[name]) for name in names] for record in plain)
    else:
        shown = columns or names
        table(shown, ([record[name] for name in shown] for record in plain))


def table(header: Sequence[str], body: Iterable[Sequence[Any]]) -> None:
    """Print aligned columns. Nothing is cut short, and a row stays on one line."""
    from rich.cells import cell_len

    cells = [list(header), *([_table_cell(value) for value in row] for row in body)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        padded = (text + " " * (w - cell_len(text)) for text, w in zip(row, widths, strict=True))
        line("  ".join(padded).rstrip(), bold=number == 0)


@contextmanager
def progress() -> Iterator[Progress]:
    """A `Progress` that draws a bar on a terminal, once the work has taken a noticeable time."""
    if not sys.stderr.isatty():
        yield quiet
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn()
    bar = bars.Progress(
        *columns, bars.TimeElapsedColumn(), console=Console(stderr=True), transient=True
    )
    task = bar.add_task("")
    began = time.monotonic()

    def advance(stage: str, done: int, total: int) -> None:
        # One more than the total: rich stops the clock of a finished task, and stages follow.
        bar.update(task, description=printable(stage), completed=done, total=total + 1)
        if time.monotonic() - began > _SECONDS_BEFORE_BAR:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


def _plain(value: Any) -> Any:
    """A value as strict JSON has it: no NaN or infinity, and no NumPy or pandas type."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    import pandas as pd

    if pd.isna(value):
        return None
    return value.isoformat() if isinstance(value, date) else str(value)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):
        # A spreadsheet would run such a cell as a formula.
        return "'" * value.startswith(_FORMULA_STARTS) + printable(value)
    return value


def _table_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
    if isinstance(value, list):
        return ", ".join(map(_table_cell, value))
    return printable(" ".join(str(value).splitlines()))
