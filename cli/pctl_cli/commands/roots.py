from pctl_cli import options, output


def command(
    entity: options.Entity = None,
    start: options.From = None,
    end: options.To = None,
    db: options.Db = options.DEFAULT_DB,
    run: options.Run = None,
    format: options.FormatOption = output.Format.TABLE,
) -> None:
    """Rank root causes: what begins chains of events, by how many events it sets off."""
    from pctl.api.analysis import load
    from pctl.report.sentences import percent

    roots = load(db, run).roots(entity, start=start, end=end)
    if format is not output.Format.TABLE:
        output.rows(roots, format)
    elif roots.empty:
        output.line("No event traces back to a cause.")
    else:
        shown = roots.assign(fraction=roots["fraction"].map(percent))
        header = ("root", "chains begun", "events set off", "of all events", "mostly")
        output.table(header, shown.itertuples(index=False))
