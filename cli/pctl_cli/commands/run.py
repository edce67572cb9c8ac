from pathlib import Path
from typing import Annotated, Any

import typer

from pctl_cli import options, output


@options.with_reading
def command(
    rules: Annotated[Path, typer.Argument(help="A rules file.")],
    data: options.Data,
    *,
    db: options.Db = options.DEFAULT_DB,
    format: options.FormatOption = output.Format.TABLE,
    all: options.All = False,
    cluster: options.Cluster = None,
    reading: dict[str, Any],
) -> None:
    """Run a rules file on data, and store what it finds.

    Layout options override the statements of the same name in the rules.
    """
    from pctl.api.running import run
    from pctl_cli.findings import show_run

    with output.progress() as progress:
        analysis = run(rules, data, db=db, cluster=cluster, progress=progress, **reading)
    show_run(analysis, db, format, all)
