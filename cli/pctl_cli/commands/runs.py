from pathlib import Path

from pctl_cli import options, output


def command(
    db: options.Db = options.DEFAULT_DB, format: options.FormatOption = output.Format.TABLE
) -> None:
    """List the runs in a database."""
    from pctl.store.stored_run import list_runs

    runs = list_runs(db)
    if format is output.Format.TABLE:
        for run in runs:
            names = [Path(path).name if path else "a DataFrame" for path in run["data"]]
            run["data"] = names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} more"]
    columns = ["id", "created", "command", "rules_file", "data", "hypotheses", "findings"]
    output.rows(runs, format, columns)
