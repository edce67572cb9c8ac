"""What the templates of an event report are given. docs/reports.md lists it."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from pctl.explain.chains import Link, follow
from pctl.explain.explainer import Explainer
from pctl.explain.rows import TOP, Kind
from pctl.explain.selection import Selection, explain_selection
from pctl.explain.summary import summarize
from pctl.report.charts.events import event_timeline, events_over_time
from pctl.report.explanation_text import (
    cause_text,
    event_text,
    evidence_text,
    moment,
    remarks,
    worth_telling,
)
from pctl.report.sentences import Ranges, gloss, named
from pctl.report.timeline import MOST_LANES, timeline_of

MOST_TOLD = 6
MOST_LISTED = 2000


@dataclass(frozen=True, eq=False)
class EventView:
    """One event as templates see it."""

    explainer: Explainer
    rows: pd.DataFrame

    @cached_property
    def explanations(self) -> list[dict[Any, Any]]:
        """Its rows of explanations, best first. An unexplained event has one."""
        return worth_telling(self.rows)

    @property
    def remarks(self) -> list[str]:
        return list(remarks(self.explainer, self.explanations[0]))

    @property
    def title(self) -> str:
        return event_text(self.explanations[0], self.explainer.traces.axis.clock)

    @cached_property
    def chain(self) -> tuple[Link, ...]:
        return follow(self.explainer, self.rows)

    @property
    def roots(self) -> list[dict[str, Any]]:
        """The rows at the far ends of the chain, where those are not its direct causes."""
        return [root.row for link in self.chain if link.causes for root in link.roots()]

    def timeline(self) -> Figure:
        timeline = timeline_of(self.explainer, self.explanations, self.chain)
        return event_timeline(timeline, self.explainer.traces.axis.clock)


def event_context(explainer: Explainer, selection: Selection, ranges: Ranges) -> dict[str, Any]:
    clock = explainer.traces.axis.clock
    rows = explain_selection(explainer, selection, TOP)
    rows["number"] = (rows["rank"] == 1).cumsum()
    firsts = rows[rows["rank"] == 1].sort_values("step", kind="stable")
    events = [EventView(explainer, rows[rows["number"] == number]) for number in _told(firsts)]
    busiest = firsts["effect"].value_counts().index[:MOST_LANES]
    summary = summarize(rows)
    return {
        "title": f"Why {events[0].title}?" if len(firsts) == 1 else _title(selection),
        "count": len(firsts),
        "explained": int((firsts["kind"] != Kind.UNEXPLAINED).sum()),
        "effects": firsts["effect"].nunique(),
        "events": events,
        "listed": firsts.head(MOST_LISTED).to_dict("records"),
        "summary": {
            effect: summary[(summary["effect"] == effect) & (summary["events"] > 0)].to_dict(
                "records"
            )
            for effect in busiest
        },
        "overview": partial(events_over_time, firsts[firsts["effect"].isin(busiest)], clock),
        "moment": partial(moment, clock=clock),
        "delay": lambda lag: clock.describe(lag, lag),
        "cause_text": partial(cause_text, clock=clock, ranges=ranges),
        "gloss": partial(gloss, ranges=ranges),
        "evidence_text": lambda row: list(evidence_text(row, clock)),
    }


def _told(firsts: pd.DataFrame) -> list[int]:
    """The numbers of the events to tell in full: one for each way of coming about, then more.

    The earliest would often be steps of one episode, so onsets are drawn from the whole period.
    """
    drawn = firsts[["number", "effect", "cause", "since_step"]].sample(frac=1, random_state=0)
    drawn = drawn.sort_values("since_step", key=pd.notna, kind="stable")
    ways = drawn.groupby(["effect", "cause"], dropna=False)
    order = drawn.assign(
        repeat=ways.cumcount(), open=drawn["cause"].isna(), rarity=-ways["number"].transform("size")
    ).sort_values(["repeat", "open", "rarity"])
    return firsts["number"][firsts.index.isin(order.index[:MOST_TOLD])].tolist()


def _title(selection: Selection) -> str:
    parts = {
        "of": selection.entity,
        "at": selection.at,
        "from": selection.start,
        "to" if selection.start is not None else "up to": selection.end,
    }
    subject = "Events" if selection.effect is None else f"{named(selection.effect)} events"
    return " ".join([subject, *(f"{word} {it}" for word, it in parts.items() if it is not None)])
