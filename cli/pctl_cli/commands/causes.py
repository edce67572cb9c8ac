from typing import Annotated

import typer

from pctl_cli import options, output

IN_A_TABLE = 40


def command(
    all: options.All = False,
    effect: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only this effect, or effects on this column."),
    ] = None,
    cause: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this cause, or causes on this column.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            help=f"The most relations to show, or 0 for all. Default: {IN_A_TABLE} in a table, "
            "and all in JSON and CSV.",
        ),
    ] = None,
    db: options.Db = options.DEFAULT_DB,
    run: options.Run = None,
    format: options.FormatOption = output.Format.TABLE,
) -> None:
    """List the causes that a stored run found, strongest first."""
    from pctl.api.analysis import load
    from pctl_cli.findings import show_relations

    analysis = load(db, run)
    relations = analysis.causes(all, effect=effect, cause=cause)
    if format is not output.Format.TABLE:
        output.rows(relations.head(limit) if limit else relations, format)
        return
    kind = "Relations" if all else "Findings"
    output.line(f"{kind} of run {analysis.stored.id}: {len(relations):,}", bold=True)
    more = "add --limit 0, or narrow with --effect or --cause"
    show_relations(analysis, relations, IN_A_TABLE if limit is None else limit, more)
    if relations.empty and not all:
        output.line("With --all, rejected causes are listed too.")
