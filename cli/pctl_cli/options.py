"""The arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from pctl_cli.output import Format

DEFAULT_DB = Path("pctl.db")

Db = Annotated[Path, typer.Option("--db", metavar="FILE", help="The SQLite database.")]
Run = Annotated[
    int | None,
    typer.Option("--run", metavar="N", help="The number of a stored run. Default: the latest."),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
Data = Annotated[list[str], typer.Argument(help="Data files, globs or folders.")]
All = Annotated[
    bool, typer.Option("--all", help="Every stored relation, not only those that are findings.")
]
Cluster = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Spread the work over the workers of a Dask scheduler, or over this machine: local.",
    ),
]
Entity = Annotated[
    str | None, typer.Option("--entity", metavar="ID", help="Only this entity's events.")
]
From = Annotated[
    str | None, typer.Option("--from", metavar="TIME", help="The first time of a range.")
]
To = Annotated[
    str | None, typer.Option("--to", metavar="TIME", help="The last time or day of a range.")
]


def _text(metavar: str, help: str, kind: Any = str) -> Any:
    return Annotated[kind | None, typer.Option(metavar=metavar, help=help)]


READING = {
    "time": _text("EXPR", "The time column, an expression such as 'day + hours(hr)', or none."),
    "step": _text("DURATION", "The length of one step, such as 5m, 1h or a plain number."),
    "entity": _text("COLUMN", "The column that tells subjects or machines apart, file, or none."),
    "event": _text("COLUMN", "In a log with one row for each event, the column of its type."),
    "end": _text("COLUMN", "The column of end times, for events that last."),
    "place": _text("X,Y", "The two columns that hold each entity's coordinates."),
    "encoding": _text("NAME", "The encoding of text files, such as cp1252. Default: utf-8."),
    "delimiter": _text("CHAR", "The character between the cells of a text file."),
    "decimal": _text("CHAR", "The decimal mark: a point or a comma."),
    "header": _text("LINE", "The line with the column names, from 1, or 0 if none has.", int),
    "missing": _text("TEXT", "One more spelling of an empty cell. Repeatable.", list[str]),
    "date_format": _text("FORMAT", "day-first, month-first or a strptime pattern."),
    "timezone": _text("ZONE", "The time zone of the data, such as Europe/Paris."),
    "sheet": _text("NAME", "The sheet of a workbook."),
}


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the layout and read options in place of its parameter `reading`.

    The command receives those that were given as a dict, ready for `pctl.run(..., **reading)`.
    """

    @functools.wraps(command)
    def expanded(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in READING}
        command(**arguments, reading={name: v for name, v in given.items() if v is not None})

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in READING.items()
    ]
    expanded.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    expanded.__annotations__ = {p.name: p.annotation for p in own + added}
    return expanded
