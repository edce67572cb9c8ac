from pathlib import Path
from typing import Annotated, Any

import typer

from pctl_cli import options, output

MaxLag = Annotated[
    str | None,
    typer.Option(
        metavar="LAG",
        help="The longest delay to look for: steps, or a duration such as 2h. "
        "Default: 10 steps, fewer in short data, and up to 80 in a log with longer delays.",
    ),
]
Effects = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="Look only for causes of this column, event type or formula. Repeatable.",
    ),
]
Forbidden = Annotated[
    list[str] | None,
    typer.Option(metavar="LINK", help="Rule out a link, as in 'sales ~> weather'. Repeatable."),
]
PrintRules = Annotated[
    bool, typer.Option("--print-rules", help="Print the generated rules, and do not run them.")
]
SaveRules = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write the generated rules to a new file.")
]


@options.with_reading
def command(
    data: options.Data,
    *,
    max_lag: MaxLag = None,
    effect: Effects = None,
    forbid: Forbidden = None,
    print_rules: PrintRules = False,
    save_rules: SaveRules = None,
    db: options.Db = options.DEFAULT_DB,
    format: options.FormatOption = output.Format.TABLE,
    all: options.All = False,
    cluster: options.Cluster = None,
    reading: dict[str, Any],
) -> None:
    """Find causes in data, with no rules file, and store them."""
    from pctl.api.generating import Question, generate_rules
    from pctl.api.running import discover
    from pctl_cli.files import write_unless_edited
    from pctl_cli.findings import show_run

    effects, forbidden = tuple(effect or ()), tuple(forbid or ())
    if print_rules or save_rules:
        with output.progress() as progress:
            question = Question(max_lag, effects, forbidden)
            rules, _ = generate_rules(data, question, reading, progress=progress)
        if save_rules:
            write_unless_edited({save_rules: rules.text}, "Give --save-rules another name.")
        if print_rules:
            output.line(rules.text.rstrip())
            return
    with output.progress() as progress:
        analysis = discover(
            data,
            max_lag=max_lag,
            effect=effects,
            forbid=forbidden,
            db=db,
            cluster=cluster,
            progress=progress,
            **reading,
        )
    show_run(analysis, db, format, all)
