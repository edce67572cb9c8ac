"""An explanation in words that need no statistics. The terminal and the report both use these.

Each `row` is a row of explanations as a mapping, with the columns that `tabulate` adds.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pctl.data.clock import Clock
from pctl.explain.chains import Link
from pctl.explain.claims import FAINT
from pctl.explain.explainer import Explainer
from pctl.explain.rows import Kind
from pctl.report.sentences import NO_RANGES, Ranges, gloss, listed, named, percent

Row = Mapping[str, Any]


def worth_telling(rows: pd.DataFrame) -> list[dict[Any, Any]]:
    """An event's best explanation, and the others that have some chance of being right."""
    return rows[(rows["rank"] == 1) | (rows["share"] >= FAINT)].to_dict("records")


def moment(step: int, clock: Clock) -> str:
    """Such as "2024-03-05 14:07" or "row 12"."""
    (label,) = clock.labels([step])
    if clock.kind != "datetime":
        return f"row {label}" if clock.kind == "row" else str(label)
    day, time = label.split("T")
    if (clock.seconds or 0) >= 86_400 and time.startswith("00:00:00"):
        return day
    return f"{day} {time[:5]}{time[8:]}" if (clock.seconds or 1) % 60 == 0 else f"{day} {time}"


def event_text(row: Row, clock: Clock) -> str:
    """Such as "overheat at 2024-03-05 14:07 (line 2)"."""
    name = named(row["effect"])
    if row["event"] != row["effect"]:
        name += f" in its top bin ({row['event']})"
    text, entity = f"{name} at {moment(row['step'], clock)}", row["entity"]
    return text if pd.isna(entity) else f"{text} ({'entity ' * entity.isdigit()}{entity})"


def cause_text(row: Row, clock: Clock, ranges: Ranges = NO_RANGES) -> str:
    """Such as "door_open at 2024-03-05 14:03, 4 min before (share 97%)"."""
    name = named(row["cause"]) + gloss(row["cause"], ranges) + " (inferred)" * row["inferred"]
    before = f"{clock.describe(row['lag'], row['lag'])} before"
    novel = "novel cause, " if row["kind"] == Kind.NOVEL else ""
    when = moment(row["cause_step"], clock)
    return f"{name} at {when}, {before} ({novel}share {percent(row['share'])})"


def evidence_text(row: Row, clock: Clock) -> Iterator[str]:
    """The figures behind one explanation, a sentence at a time."""
    if row["kind"] == Kind.KNOWN:
        yield (
            f"score {row['score']:.3g} = epsilon {row['epsilon']:.3g}"
            f" × P(cause) {row['cause_probability']:.3g} × lag weight {row['lag_weight']:.3g}"
        )
        if row["epsilon"] <= 0:
            yield "epsilon holds one rival fixed at a time, which hides this cause"
    if row["kind"] == Kind.NOVEL:
        yield (
            f"{row['followed']:,} of its {row['occurrences']:,} occurrences were followed by an"
            f" otherwise unexplained {row['event']}, where chance gives"
            f" {percent(row['base_rate'])} (p = {row['p_value']:.1g})"
        )
    if row["inferred"]:
        yield "its value there is missing, so P(cause) is estimated from the values around it"
    if not pd.isna(row["since_step"]):
        since = f"{row['event']} has held since {moment(row['since_step'], clock)}"
        yield since if row["kind"] == Kind.UNEXPLAINED else f"{since}: this explains its onset"


def remarks(explainer: Explainer, best: Row) -> Iterator[str]:
    """What an event's explanations leave open."""
    axis, effect, position = explainer.traces.axis, best["effect"], best["position"]
    onset, studied = explainer.onset(effect, position), explainer.effects.studied
    if best["kind"] != Kind.UNEXPLAINED:
        began = moment(axis.steps_at(np.array([onset]))[0], axis.clock)
        lasted = f", now or when it began at {began}" * (onset < position)
        yield f"Chance that it was spontaneous{lasted}: {percent(best['background'])}"
    elif effect not in studied:
        asked = f", only to {listed([*map(named, studied)])}" * (0 < len(studied) <= 3)
        yield f"The run's rules did not ask what leads to {named(effect)}{asked}."
    elif together := explainer.simultaneous(effect, onset):
        yield (
            f"Known causes in the very same step: {', '.join(map(named, together))}."
            " A run with a finer --step may show which came first."
        )


def chain_lines(links: Sequence[Link], clock: Clock, indent: str = "") -> Iterator[str]:
    """A tree in which each line is a cause of the line that it hangs from."""
    for link in links:
        branch, rail = ("└─ ", "   ") if link is links[-1] else ("├─ ", "│  ")
        yield f"{indent}{branch}{cause_text(link.row, clock)}"
        yield from chain_lines(link.causes, clock, indent + rail)
        if link.cut:
            yield f"{indent}{rail}└─ and further back"
