"""`pctl model`: learn a Kripke structure from data, and write it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pctl_cli import output
from pctl_cli.commands.check import RulesOption
from pctl_cli.options import Data, with_reading


@with_reading
def command(
    data: Data,
    *,
    over: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FORMULA",
            help="A proposition, or a pattern such as 'temp.*'. Repeatable. Default: all of them.",
        ),
    ] = None,
    rules: RulesOption = None,
    file: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A .tra (with its .lab), .dot or .graphml file."
        ),
    ] = Path("model.tra"),
    storm: Annotated[
        bool, typer.Option("--storm", help="Write .tra and .lab for Storm, not for PRISM.")
    ] = False,
    reading: dict[str, Any],
) -> None:
    """Learn a Kripke structure from data, and write it for PRISM, for Storm or as a graph."""
    from pctl.api.checking import learn_model
    from pctl.logic.kripke.files import write_model
    from pctl.logic.kripke.structure import identifier
    from pctl.report.sentences import counted, listed

    model = learn_model(data, over or (), rules=rules, **reading)
    written = listed([str(path) for path in write_model(model, file, storm=storm)])
    size = f"{counted(model.size, 'state')} and {counted(model.transitions.nnz, 'transition')}"
    output.line(f"Wrote {size} to {written}.")
    labels = map(identifier, model.labels) if file.suffix == ".tra" else model.labels
    output.line(f"Labels: {', '.join(labels)}")
