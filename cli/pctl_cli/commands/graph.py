from pathlib import Path
from typing import Annotated, Literal

import typer

from pctl_cli import options, output

_SUFFIXES = {
    ".dot": "dot",
    ".gv": "dot",
    ".graphml": "graphml",
    ".mmd": "mermaid",
    ".mermaid": "mermaid",
    ".json": "json",
}


def command(
    format: Annotated[
        Literal["dot", "graphml", "mermaid", "json"] | None,
        typer.Option(help="Default: the one that the file's ending names, or dot without a file."),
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

    chosen = format or (_SUFFIXES.get(file.suffix.lower()) if file else "dot")
    if chosen is None:
        raise PctlError(
            f"The ending of {file} names no graph format.",
            hint=f"Use one of {', '.join(_SUFFIXES)}. For a picture, see pctl report.",
        )
    analysis = load(db, run)
    text = WRITERS[chosen](analysis.graph(kind, level))
    if file is None:
        output.line(text)
        return
    inputs = [db, *(Path(source["path"]) for source in analysis.stored.sources if source["path"])]
    if file.exists() and any(each.exists() and file.samefile(each) for each in inputs):
        raise PctlError(f"{file} holds this run or its data.", hint="Give --output another name.")
    write_text(file, text + "\n")
    output.message(f"Wrote {file}")
