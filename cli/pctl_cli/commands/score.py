"""pctl score: a stored run against a known graph."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from pctl_cli import output
from pctl_cli.options import DEFAULT_DB, Db, FormatOption, Run


def command(
    truth: Annotated[Path, typer.Argument(help="A CSV file with the columns cause and effect.")],
    db: Db = DEFAULT_DB,
    run: Run = None,
    format: FormatOption = output.Format.TABLE,
) -> None:
    """Score a run's findings against the true links, beside a random graph with as many edges."""
    from pctl.api.scoring import score_run
    from pctl.store.stored_run import load_run

    scores = score_run(load_run(db, run), truth)
    output.rows([{"graph": name, **asdict(score)} for name, score in scores.items()], format)
