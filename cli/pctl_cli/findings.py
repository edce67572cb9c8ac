"""A run's findings as the terminal shows them: grouped by effect, and never a flood."""

import shlex
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from pctl.api.analysis import Analysis
from pctl.causes.findings import FOUND, Verdict
from pctl.report.advice import advice
from pctl.report.bins import bin_ranges
from pctl.report.selection import leading, notable
from pctl.report.sentences import counted, evidence, listed, named, percent, sentence
from pctl_cli import output
from pctl_cli.options import DEFAULT_DB
from pctl_cli.output import Format, line

AFTER_A_RUN = 15
"""How many findings a run shows."""
REJECTED = 3


def show_run(analysis: Analysis, db: Path, format: Format, everything: bool) -> None:
    """The answer of `pctl run` and `pctl discover`."""
    if format is Format.TABLE:
        show_summary(analysis, db, everything)
        show_next_steps(analysis, db)
        return
    for note in analysis.notes:
        output.message(f"Note: {note}")
    output.rows(analysis.causes(everything), format)


def show_summary(analysis: Analysis, db: Path, everything: bool = False) -> None:
    stored = analysis.stored
    relations = analysis.causes(all=True)
    found = relations["verdict"].isin(FOUND)
    if stored.effects:
        tested = counted(stored.hypotheses, "hypothesis", "hypotheses")
        line(f"{counted(int(found.sum()), 'finding')} among {tested}", bold=True)
        more = command_line("causes", db, *["--all"] * everything, "--limit", "0")
        show_relations(analysis, relations if everything else relations[found], AFTER_A_RUN, more)
        if not everything:
            _show_rejected(analysis, relations[~found], db)
        _show_without_cause(stored.effects, set(relations["effect"][found]))
        if not found.any():
            if not everything:
                _show_leads(analysis, relations)
            for text in advice(stored, relations):
                line(f"  {text}")
    _show_checks(analysis.checks())
    line()
    if stored.held_fixed:
        line(f"Held fixed: {listed(stored.held_fixed)}.")
    for note in stored.notes:
        line(f"Note: {note}")


def show_relations(analysis: Analysis, relations: pd.DataFrame, limit: int, more: str) -> None:
    """At most `limit` relations (0 for all), with each effect's strongest before any one's next."""
    shown = leading(relations, limit) if limit else relations
    totals, ranges = Counter(relations["effect"]), bin_ranges(analysis.stored)
    for effect, group in shown.groupby("effect", sort=False):
        line()
        part = f" ({len(group)} of {totals[effect]})" if len(group) < totals[effect] else ""
        line(f"{named(effect)}{part}", bold=True)
        for row in group.itertuples():
            line(f"  {sentence(row, analysis.stored.clock, ranges)}")
            line(f"    {evidence(row)}{_agreement(row)}", dim=True)
    if len(shown) < len(relations):
        line()
        line(f"... and {len(relations) - len(shown):,} more: {more}")


def show_next_steps(analysis: Analysis, db: Path) -> None:
    line()
    line(f"Saved as run {analysis.stored.id} in {db}. Next:", bold=True)
    causes = analysis.causes()
    events = causes["effect"][~causes["numeric"] & (causes["verdict"] != Verdict.PREVENTIVE)]
    steps = {command_line("causes", db, "--all"): "every verdict"}
    if len(events):
        steps[command_line("explain", db, events.value_counts().index[0])] = (
            "what set off each event"
        )
    if causes["cause"].isin(events).any():
        steps[command_line("roots", db)] = "what begins the chains"
    if len(causes):
        steps[command_line("crosscheck", db)] = "second opinions from other methods"
    steps[command_line("report", db)] = "one HTML page to share"
    for command, purpose in steps.items():
        line(f"  {command:<{max(map(len, steps))}}  # {purpose}")


def command_line(name: str, db: Path, *words: str) -> str:
    """A command on this database that can be pasted into a shell."""
    return shlex.join(
        ["pctl", name, *words, *([] if db == DEFAULT_DB else ["--db", db.as_posix()])]
    )


def _show_rejected(analysis: Analysis, rejected: pd.DataFrame, db: Path) -> None:
    shown, ranges = notable(rejected, AFTER_A_RUN, REJECTED), bin_ranges(analysis.stored)
    if len(shown):
        line()
        line("Not found to be causes", bold=True)
    for row in shown.itertuples():
        line(f"  {sentence(row, analysis.stored.clock, ranges)}")
    if 0 < len(shown) < len(rejected):
        line(
            f"  ... and {len(rejected) - len(shown):,} more: {command_line('causes', db, '--all')}"
        )


def _show_leads(analysis: Analysis, relations: pd.DataFrame) -> None:
    """Where a search proves nothing, the strongest of the questions that it leaves open."""
    searched = relations[relations["statement"] == "find"]
    for row in searched[searched["verdict"] == Verdict.UNDECIDED].head(REJECTED).itertuples():
        line(f"  {sentence(row, analysis.stored.clock)}")


def _show_without_cause(effects: list[str], explained: set[str]) -> None:
    names = [named(effect) for effect in effects if effect not in explained]
    if len(names) > 8:
        names[6:] = [f"{len(names) - 6:,} more"]
    if names:
        line()
        line(f"No cause found for {listed(names)}.")


def _show_checks(checks: pd.DataFrame) -> None:
    if len(checks):
        line()
        line("Checks", bold=True)
    for check in checks.itertuples():
        answer = [{True: "holds", False: "fails", None: ""}[check.holds]]
        if pd.notna(check.probability):
            steps = f" of {counted(check.support, 'step')}" if check.support else ""
            answer.append(percent(check.probability, 1) + steps)
        line(f"  {check.formula}: {', '.join(filter(None, answer)) or 'no answer'}")
        if check.note:
            line(f"    {check.note}", dim=True)


def _agreement(row: Any) -> str:
    parts = [
        f"{listed(methods)} {verb}{'s' * (len(methods) == 1)}"
        for methods, verb in ((row.agrees, "agree"), (row.disagrees, "disagree"))
        if methods
    ]
    return "".join(f"; {part}" for part in parts)
