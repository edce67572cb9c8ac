"""What the templates of a run report are given. docs/reports.md lists it."""

import os
from collections import Counter, defaultdict
from typing import Any

import pandas as pd

from pctl.causes.findings import FOUND, Verdict
from pctl.causes.graph import causal_graph
from pctl.causes.graph_formats import mermaid
from pctl.report import formats
from pctl.report.advice import advice
from pctl.report.arrows import arrows_of
from pctl.report.bins import bin_ranges
from pctl.report.explanation_text import moment
from pctl.report.profiles import profiles_of
from pctl.report.relation_view import RelationView
from pctl.report.selection import leading, notable
from pctl.report.sentences import counted, listed
from pctl.store.stored_run import StoredRun

MOST_LEADING = 12
MOST_REJECTED = 8


def run_context(run: StoredRun) -> dict[str, Any]:
    relations, crosschecks = run.relations(), run.crosschecks()
    found = relations["verdict"].isin(FOUND)
    findings = relations[found]
    profiles, ranges = profiles_of(relations, run.lag_weights()), bin_ranges(run)
    opinions = defaultdict(list)
    for row in crosschecks.to_dict("records"):
        opinions[row["relation"]].append(row)
    views = {
        row["id"]: RelationView(
            row, run.clock, ranges, profiles.get(row["id"]), opinions[row["id"]]
        )
        for row in relations.to_dict("records")
    }

    def viewed(rows: pd.DataFrame) -> list[RelationView]:
        return [views[each] for each in rows["id"].tolist()]

    explained = set(findings["effect"])
    arrows = arrows_of(findings, run)

    def diagram(limit: int) -> str:
        return mermaid(causal_graph(findings.head(limit), run.clock, "summary", "proposition"))

    return {
        **data_context(run),
        "title": _title(run),
        "relations": list(views.values()),
        "findings": viewed(findings),
        "leading": viewed(leading(findings, MOST_LEADING)),
        "rejected": viewed(notable(relations[~found], 2 * MOST_REJECTED, MOST_REJECTED)),
        "verdicts": {each.value: int((relations["verdict"] == each).sum()) for each in Verdict},
        "without_cause": [effect for effect in run.effects if effect not in explained],
        "advice": [] if len(findings) else list(advice(run, relations)),
        "checks": run.checks().to_dict("records"),
        "methods": {
            method: Counter(rows["outcome"])
            for method, rows in crosschecks.groupby("method", sort=False)
        },
        "arrows": arrows,
        "mermaid": diagram,
    }


def data_context(run: StoredRun) -> dict[str, Any]:
    """What both kinds of report say about the run's data."""
    summary = run.summary
    step = run.clock.describe(1, 1) if run.clock.seconds else formats.number(run.clock.step)
    first, last = (moment(run.clock.step_of(summary[end]), run.clock) for end in ("first", "last"))
    entities = summary.get("entities", 1)
    facts = {
        "Data": listed(_file_names(run)) or "a DataFrame",
        "Read as": summary.get("kind"),
        "Rows": formats.number(summary.get("rows")),
        "Entities": formats.number(entities) if entities > 1 else None,
        "Period": f"{first} to {last}",
        "Step": "one row" if run.clock.kind == "row" else step,
        "Steps": formats.number(summary.get("steps")),
        "Steps without data": formats.number(summary.get("absent_steps") or None),
        "Data hash": run.data_hash[:16],
        "Held fixed": listed(run.held_fixed),
    }
    notes = run.notes
    for folder in {os.path.dirname(each["path"]) for each in run.sources if each["path"]}:
        notes = [note.removeprefix(folder + os.sep) for note in notes]
    return {
        "run": run,
        "notes": notes,
        "facts": {name: text for name, text in facts.items() if text and text != formats.MISSING},
    }


def _title(run: StoredRun) -> str:
    names = _file_names(run)
    data = counted(len(run.sources), "file") if len(names) > 2 else listed(names) or "the data"
    return f"What leads to what in {data}"


def _file_names(run: StoredRun) -> list[str]:
    """Without their folders, which mean nothing to the person who is sent the report."""
    names = [os.path.basename(source["path"]) for source in run.sources if source["path"]]
    return names if len(names) <= 6 else [*names[:5], f"{len(names) - 5:,} more"]
