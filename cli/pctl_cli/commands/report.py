"""pctl report"""

from pathlib import Path
from typing import Annotated, Any

import typer

from pctl.errors import PctlError
from pctl_cli import options, output

PAGE = Path("report.html")
_OUR_MARK = b'<meta name="generator" content="pctl">'


def _option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def command(
    file: Annotated[
        Path | None,
        _option("FILE", f"HTML, or Markdown if it ends in .md. Default: {PAGE}.", "--output", "-o"),
    ] = None,
    effect: Annotated[str | None, _option("NAME", "Explain the events of this effect.")] = None,
    at: Annotated[str | None, _option("TIME", "Explain the event at this time.")] = None,
    start: Annotated[str | None, _option("TIME", "Explain events from then on.", "--from")] = None,
    end: Annotated[str | None, _option("TIME", "Explain events up to then.", "--to")] = None,
    entity: Annotated[str | None, _option("ID", "Explain this entity's events.")] = None,
    data: Annotated[
        list[str] | None, _option("FILE", "Explain the events of new data. Repeatable.")
    ] = None,
    template: Annotated[Path | None, _option("FILE", "A Jinja template of your own.")] = None,
    db: options.Db = options.DEFAULT_DB,
    run: options.Run = None,
) -> None:
    """Write one file to share: the findings of a run, or why chosen events happened."""
    from pctl.api.analysis import load

    if file is None and PAGE.is_file() and _OUR_MARK not in PAGE.read_bytes():
        raise PctlError(
            f"{PAGE} is not one of pctl's reports, and was left as it is.",
            hint="Name the file to write with -o.",
        )
    written = load(db, run).report(
        file or PAGE,
        effect=effect,
        at=at,
        start=start,
        end=end,
        entity=entity,
        data=data,
        template=template,
    )
    output.message(f"Wrote {written}")
