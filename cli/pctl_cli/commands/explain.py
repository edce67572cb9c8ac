"""pctl explain"""

from typing import TYPE_CHECKING, Annotated

import typer

from pctl.explain.rows import ALL, EXPLANATION_COLUMNS, TOP, Kind
from pctl_cli import output
from pctl_cli.options import DEFAULT_DB, Db, Entity, FormatOption, From, Run, To
from pctl_cli.output import Format

if TYPE_CHECKING:
    import pandas as pd

    from pctl.api.opened import Opened
    from pctl.explain.explainer import Explainer

_MOST_TOLD = 5
_MOST_LISTED = 40
_LONGEST = 10
_LISTED = ("effect", "entity", "time", "kind", "cause", "cause_time", "score", "share")


def command(
    effect: Annotated[str | None, typer.Argument(help="Default: every effect of the run.")] = None,
    at: Annotated[
        str | None, typer.Option("--at", metavar="TIME", help="The time of one event.")
    ] = None,
    start: From = None,
    end: To = None,
    entity: Entity = None,
    top: Annotated[
        int, typer.Option("--top", metavar="K", help="The most explanations for one event.")
    ] = TOP,
    data: Annotated[
        list[str] | None,
        typer.Option(
            "--data",
            metavar="FILE",
            help="Explain the events of new data, without learning. Repeatable.",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            "--threshold", metavar="P", help="The lowest P(effect | cause) of a novel cause."
        ),
    ] = None,
    change_lag: Annotated[
        int | None,
        typer.Option(
            "--change-lag", metavar="STEPS", help="How long a change of state stays recent."
        ),
    ] = None,
    default: Annotated[
        list[str] | None,
        typer.Option(
            "--default",
            metavar="STATE",
            help="A normal state: NAME for true, !NAME for false. Repeatable.",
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
    # A table adds up every share, whatever number of rows an event is given.
    most = ALL if format is Format.TABLE and top > 0 else top
    every = explain_selection(explainer, Selection(effect, at, entity, start, end), most)
    rows = every[every["rank"] <= top]
    if data is None and (problem := store(analysis, rows)):
        output.message(problem)
    clock = explainer.traces.axis.clock
    if format is not Format.TABLE:
        output.rows(with_times(rows, clock.labels)[list(EXPLANATION_COLUMNS)], format)
    elif at is not None and (rows["rank"] == 1).sum() <= _MOST_TOLD:
        _tell(analysis, explainer, rows)
    else:
        _survey(explainer, every)


def show_event(analysis: "Opened", effect: str, at: str) -> None:
    """Explain and store one event, as the command does."""
    from pctl.api.explaining import open_explainer, store
    from pctl.explain.selection import Selection, explain_selection

    explainer = open_explainer(analysis)
    rows = explain_selection(explainer, Selection(effect, at), TOP)
    if problem := store(analysis, rows):
        output.message(problem)
    _tell(analysis, explainer, rows)


def _tell(analysis: "Opened", explainer: "Explainer", rows: "pd.DataFrame") -> None:
    """Each event's ranked explanations, and its chain."""
    from pctl.explain.chains import follow
    from pctl.report import explanation_text as words
    from pctl.report.bins import bin_ranges

    clock, ranges = explainer.traces.axis.clock, bin_ranges(analysis.stored)
    for number, event in rows.groupby((rows["rank"] == 1).cumsum()):
        records = words.worth_telling(event)
        title = words.event_text(records[0], clock)
        output.line("\n" * (number > 1) + f"Why {title}?", bold=True)
        for row in records:
            if row["kind"] == Kind.UNEXPLAINED:
                output.line("  Unexplained: no cause that the data supports came before it.")
            else:
                output.line(f"  {row['rank']}. {words.cause_text(row, clock, ranges)}")
            for text in words.evidence_text(row, clock):
                output.line(f"     {text}", dim=True)
        for text in words.remarks(explainer, records[0]):
            output.line(f"  {text}")
        links = follow(explainer, event)
        if any(link.causes for link in links):
            output.line("\nBack to the root cause", bold=True)
            for text in (title, *words.chain_lines(links, clock)):
                output.line(f"  {text}")


def _survey(explainer: "Explainer", rows: "pd.DataFrame") -> None:
    """The events or episodes with their best explanations, and how many each cause explains."""
    from pctl.explain.summary import summarize
    from pctl.report.sentences import counted, percent

    firsts = rows[rows["rank"] == 1]
    if firsts.empty:
        output.line("There are no such events.")
        return
    _list(explainer, firsts)
    output.line(f"What explains the {counted(len(firsts), 'event')}", bold=True)
    output.table(
        ("effect", "cause", "kind", "events", "of all", "expected"),
        (
            (
                r["effect"],
                r["cause"],
                r["kind"],
                r["events"],
                percent(r["fraction"]),
                round(r["expected"]),
            )
            for r in summarize(rows).fillna({"cause": ""}).to_dict("records")
            if r["events"] or r["expected"] > 0.5
        ),
    )
    output.message("Events count first explanations. Expected adds up the shares.")
    if (firsts["event"] != firsts["effect"]).any():
        output.message(
            "The events of a numeric effect are the steps at which it is in its top bin."
        )
    output.message(
        "For one event in full: pctl explain EFFECT --at TIME. For all rows: --format csv."
    )


def _list(explainer: "Explainer", firsts: "pd.DataFrame") -> None:
    """Episodes where the effects are states that last. Otherwise the events, if they are few."""
    from pctl.explain.episodes import EPISODE_COLUMNS, EPISODE_TIMES, episodes_of
    from pctl.explain.table import STEP_COLUMNS, with_times
    from pctl.report.sentences import counted

    columns: tuple[str, ...]
    if all(explainer.persists(explainer.effects[name]) for name in firsts["effect"].unique()):
        rows, columns, times = episodes_of(firsts), EPISODE_COLUMNS, EPISODE_TIMES
        rows, title = rows.fillna({"cause": Kind.UNEXPLAINED.value}), counted(len(rows), "episode")
        if len(rows) > _MOST_LISTED:
            rows, title = rows.nlargest(_LONGEST, "steps"), f"The {_LONGEST} longest of {title}"
        output.line(f"{title}, with what best explains the start", bold=True)
    elif len(firsts) <= _MOST_LISTED:
        rows, columns, times = firsts.sort_values("position", kind="stable"), _LISTED, STEP_COLUMNS
    else:
        return
    shown = [name for name in columns if name != "entity" or rows["entity"].notna().any()]
    output.rows(with_times(rows, explainer.traces.axis.clock.labels, times), Format.TABLE, shown)
    output.line()
