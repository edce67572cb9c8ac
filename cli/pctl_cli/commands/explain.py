"""pctl explain"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pctl.explain.rows import EXPLANATION_COLUMNS, TOP, Kind
from pctl_cli import output
from pctl_cli.options import DEFAULT_DB, Db, FormatOption, Run
from pctl_cli.output import Format

if TYPE_CHECKING:
    import pandas as pd

    from pctl.api.opened import Opened
    from pctl.explain.explainer import Explainer

_MOST_TOLD = 5
_MOST_LISTED = 40
_LISTED = ("effect", "entity", "time", "kind", "cause", "cause_time", "score", "share")


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


def command(
    effect: Annotated[str | None, typer.Argument(help="Default: every effect of the run.")] = None,
    at: Annotated[str | None, _option("--at", "TIME", "The time of one event.")] = None,
    start: Annotated[str | None, _option("--from", "TIME", "The first time of a range.")] = None,
    end: Annotated[str | None, _option("--to", "TIME", "The last time or day of a range.")] = None,
    entity: Annotated[str | None, _option("--entity", "ID", "Only this entity's events.")] = None,
    top: Annotated[int, _option("--top", "K", "The most explanations for one event.")] = TOP,
    data: Annotated[
        list[str] | None,
        _option("--data", "FILE", "Explain the events of new data, without learning. Repeatable."),
    ] = None,
    threshold: Annotated[
        float | None, _option("--threshold", "P", "The lowest P(effect | cause) of a novel cause.")
    ] = None,
    change_lag: Annotated[
        int | None, _option("--change-lag", "STEPS", "How long a change of state stays recent.")
    ] = None,
    default: Annotated[
        list[str] | None,
        _option(
            "--default", "STATE", "A normal state: NAME for true, !NAME for false. Repeatable."
        ),
    ] = None,
    db: Db = DEFAULT_DB,
    run: Run = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say why one event happened, or why each did."""
    from pctl.api.analysis import load
    from pctl.api.explaining import open_explainer, store
    from pctl.explain.selection import Selection, explain_selection
    from pctl.explain.table import with_times

    defaults = {state.removeprefix("!"): not state.startswith("!") for state in default or ()}
    given = {"threshold": threshold, "change_lag": change_lag, "defaults": defaults}
    analysis = load(db, run)
    explainer = open_explainer(analysis, data, **{k: v for k, v in given.items() if v is not None})
    rows = explain_selection(explainer, Selection(effect, at, entity, start, end), top)
    if data is None and (problem := store(analysis, rows)):
        output.message(problem)
    clock = explainer.traces.axis.clock
    if format is not Format.TABLE:
        output.rows(with_times(rows, clock.labels)[list(EXPLANATION_COLUMNS)], format)
    elif at is not None and (rows["rank"] == 1).sum() <= _MOST_TOLD:
        _tell(explainer, rows)
    else:
        _survey(explainer, rows, top)


def show_event(analysis: "Opened", effect: str, at: str) -> None:
    """Explain and store one event, as the command does."""
    from pctl.api.explaining import open_explainer, store
    from pctl.explain.selection import Selection, explain_selection

    explainer = open_explainer(analysis)
    rows = explain_selection(explainer, Selection(effect, at), TOP)
    if problem := store(analysis, rows):
        output.message(problem)
    _tell(explainer, rows)


def _tell(explainer: "Explainer", rows: "pd.DataFrame") -> None:
    """Each event's ranked explanations, and its chain."""
    from pctl.explain.chains import follow
    from pctl.report.explanation_text import cause_text, chain_lines, event_text, evidence_text

    clock = explainer.traces.axis.clock
    for number, event in rows.groupby((rows["rank"] == 1).cumsum()):
        records = event.to_dict("records")
        title = event_text(records[0], clock)
        output.line("\n" * (number > 1) + f"Why {title}?", bold=True)
        for row in records:
            if row["kind"] == Kind.UNEXPLAINED:
                output.line("  Unexplained: no cause that the data supports came before it.")
            else:
                output.line(f"  {row['rank']}. {cause_text(row, clock)}")
            for text in evidence_text(row, clock):
                output.line(f"     {text}", dim=True)
        for text in _remarks(explainer, records[0]):
            output.line(f"  {text}")
        links = follow(explainer, event)
        if any(link.causes for link in links):
            output.line("\nBack to the root cause", bold=True)
            for text in (title, *chain_lines(links, clock)):
                output.line(f"  {text}")


def _remarks(explainer: "Explainer", row: dict[Any, Any]) -> Iterator[str]:
    """What an event's explanations leave open."""
    import numpy as np

    from pctl.report.explanation_text import moment
    from pctl.report.sentences import named, percent

    axis, effect, position = explainer.traces.axis, row["effect"], row["position"]
    onset = explainer.onset(effect, position)
    if row["kind"] != Kind.UNEXPLAINED:
        began = moment(axis.steps_at(np.array([onset]))[0], axis.clock)
        lasted = f", now or when it began at {began}" * (onset < position)
        yield f"Chance that it was spontaneous{lasted}: {percent(row['background'])}"
    elif effect not in explainer.effects.studied:
        yield f"The run's rules did not ask what leads to {named(effect)}."
    elif together := explainer.simultaneous(effect, onset):
        yield (
            f"Known causes in the very same step: {', '.join(map(named, together))}."
            " A run with a finer --step may show which came first."
        )


def _survey(explainer: "Explainer", rows: "pd.DataFrame", top: int) -> None:
    """The first explanation of each event if they are few, and how many each cause explains."""
    from pctl.explain.summary import summarize
    from pctl.explain.table import with_times
    from pctl.report.sentences import counted

    firsts = rows[rows["rank"] == 1]
    if firsts.empty:
        output.line("There are no such events.")
        return
    if len(firsts) <= _MOST_LISTED:
        shown = [name for name in _LISTED if name != "entity" or firsts["entity"].notna().any()]
        in_order = firsts.sort_values("position", kind="stable")
        output.rows(with_times(in_order, explainer.traces.axis.clock.labels), Format.TABLE, shown)
        output.line()
    output.line(f"What explains the {counted(len(firsts), 'event')}", bold=True)
    output.table(
        ("effect", "cause", "kind", "events", "of all", "expected"),
        (
            (
                r["effect"],
                r["cause"],
                r["kind"],
                r["events"],
                f"{r['fraction']:.0%}",
                round(r["expected"]),
            )
            for r in summarize(rows).fillna({"cause": ""}).to_dict("records")
            if r["events"] or r["expected"] > 0.5
        ),
    )
    output.message(
        f"Events count first explanations. Expected adds up the shares within --top {top}."
    )
    if (firsts["event"] != firsts["effect"]).any():
        output.message(
            "The events of a numeric effect are the steps at which it is in its top bin."
        )
    output.message(
        "For one event in full: pctl explain EFFECT --at TIME. For all rows: --format csv."
    )
