from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from pctl_cli import options, output


def command(
    folder: Annotated[
        Path | None, typer.Argument(help="Where to write the example. Default: pctl-demo.")
    ] = None,
    db: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The SQLite database. Default: pctl.db, which goes in FOLDER if you name one.",
        ),
    ] = None,
) -> None:
    """Write an example, run it, explain one event and make a report."""
    from pctl.api.running import run
    from pctl.simulate.plant import EXAMPLE_TIME, RULES, plant
    from pctl_cli.commands.explain import show_event
    from pctl_cli.files import write_unless_edited
    from pctl_cli.findings import command_line, show_next_steps, show_summary

    db = db or (folder or Path()) / options.DEFAULT_DB
    folder = folder or Path("pctl-demo")
    rules, data = folder / "plant.pctl", folder / "plant.csv"
    table = plant().data.to_csv(index=False, lineterminator="\n")
    write_unless_edited({rules: RULES, data: table}, "Name another folder: pctl demo FOLDER")
    output.line(f"Wrote {data}, four weeks of a simulated packaging line, and the rules {rules}.")

    _announce(command_line("run", db, rules.as_posix(), data.as_posix()))
    with output.progress() as progress:
        analysis = run(rules, data, db=db, progress=progress)
    show_summary(analysis, db)

    _announce(command_line("explain", db, "overheat", "--at", EXAMPLE_TIME))
    show_event(analysis, "overheat", EXAMPLE_TIME)

    pages = (folder / f"report{f'-{n}' if n > 1 else ''}.html" for n in count(1))
    page = next(page for page in pages if not page.exists())
    _announce(command_line("report", db, "-o", page.as_posix()))
    output.line(f"Wrote {analysis.report(page)}. Open it in a browser.")
    show_next_steps(analysis, db)
    output.line("On your own data: pctl discover FILE")


def _announce(command: str) -> None:
    output.line()
    output.line(f"$ {command}", bold=True)
