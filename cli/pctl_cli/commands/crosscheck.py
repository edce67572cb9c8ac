from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

import typer

from pctl_cli import options, output

if TYPE_CHECKING:
    import pandas as pd

    from pctl.data.clock import Clock


def command(
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="granger, pcmci, pcmci-plus, lpcmci, ccm, spatial, transfer-entropy, ccc, "
            "varlingam or a plugin. Repeatable. "
            "Default: granger, pcmci and, except for a log, ccm.",
        ),
    ] = None,
    all: options.All = False,
    all_pairs: Annotated[
        bool,
        typer.Option(
            "--all-pairs", help="Test every pair of columns, and list links that pctl did not find."
        ),
    ] = False,
    independence: Annotated[
        str, typer.Option(metavar="TEST", help="The test inside PCMCI: parcorr, robust or cmiknn.")
    ] = "parcorr",
    data: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="The run's data, if it has moved. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the surrogates.")] = 0,
    db: options.Db = options.DEFAULT_DB,
    run: options.Run = None,
    format: options.FormatOption = output.Format.TABLE,
) -> None:
    """Ask other methods for a second opinion on the causes that a stored run found."""
    from pctl.api.analysis import load

    analysis = load(db, run)
    with output.progress() as progress:
        rows = analysis.crosscheck(
            method,
            all=all,
            all_pairs=all_pairs,
            independence=independence,
            data=data,
            seed=seed,
            progress=progress,
        )
    if format is not output.Format.TABLE:
        output.rows(rows, format)
    elif all_pairs:
        missed = rows[rows["outcome"] == "agrees"]
        output.line(f"Links that another method finds and pctl did not: {len(missed):,}", bold=True)
        if len(missed):
            output.rows(missed, format, ["cause", "effect", "method", "statistic", "q_value"])
    elif rows.empty:
        output.line("This run has nothing to cross-check." + " Try --all." * (not all))
    else:
        _show_outcomes(rows, analysis.stored.clock)
    if format is output.Format.TABLE:
        _show_reasons(rows)


def _show_outcomes(rows: "pd.DataFrame", clock: "Clock") -> None:
    """A relation on each line, and a method in each column."""
    from pctl.crosscheck.runner import LEVEL

    numbers = {reason: number for number, reason in enumerate(_reasons(rows), 1)}
    lines: dict[object, list[object]] = {}
    for row in rows.to_dict("records"):
        window = clock.describe(row["window_start"], row["window_end"])
        note = f" [{numbers[row['detail']]}]" if row["outcome"] == "untestable" else ""
        if row["outcome"] == "disagrees" and row["q_value"] < LEVEL:
            note = " (opposite sign)"
        line = lines.setdefault(row["relation"], [row["cause"], row["effect"], window])
        line.append(row["outcome"] + note)
    output.table(["cause", "effect", "window", *rows["method"].unique()], lines.values())


def _show_reasons(rows: "pd.DataFrame") -> None:
    if reasons := _reasons(rows):
        output.line()
        output.line("Untestable says nothing for or against a link. The reasons:", bold=True)
    for number, (reason, methods) in enumerate(reasons.items(), 1):
        names = (
            "every method" if len(methods) == rows["method"].nunique() > 2 else ", ".join(methods)
        )
        output.line(f"  [{number}] {names}: {reason}")


def _reasons(rows: "pd.DataFrame") -> dict[str, dict[str, None]]:
    """Each reason for `untestable`, with the methods that give it."""
    methods: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows[rows["outcome"] == "untestable"].to_dict("records"):
        methods[row["detail"]][row["method"]] = None
    return methods
