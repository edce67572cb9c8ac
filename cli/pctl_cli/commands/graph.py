from pathlib import Path
from typing import Annotated, Literal

import typer

from pctl_cli import options, output

_SUFFIXES = {".graphml": "graphml", ".mmd": "mermaid", ".mermaid": "mermaid", ".json": "json"}


def command(
    format: Annotated[
        Literal["dot", "graphml", "mermaid", "json"] | None,
        typer.Option(help="Default: the one that the file's ending names, or else dot."),
    ] = None,
    kind: Annotated[
        Literal["summary", "window"],
        typer.Option(help="One node for each cause, or one for each cause at each lag."),
    ] = "summary",
    level: Annotated[
        Literal["proposition", "variable"],
        typer.Option(help="Nodes such as temp.high, or the columns that they are made from."),
    ] = "proposition",
    file: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Default: standard output."),
    ] = None,
    db: options.Db = options.DEFAULT_DB,
    run: options.Run = None,
) -> None:
    """Write the findings of a stored run as a graph."""
    from pctl.api.analysis import load
    from pctl.api.files import write_text
    from pctl.causes.graph_formats import WRITERS
    from pctl.errors import PctlError

    write = WRITERS[format or _SUFFIXES.get(file.suffix.lower() if file else "", "dot")]
    text = write(load(db, run).graph(kind, level))
    if file is None:
        output.line(text)
    elif file.exists() and file.samefile(db):
        raise PctlError(f"{file} is the database.", hint="Give --output another name.")
    else:
        write_text(file, text + "\n")
        output.message(f"Wrote {file}")
