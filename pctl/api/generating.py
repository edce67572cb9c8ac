"""Write the rules that `discover` runs, from what the columns of the data are."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from textwrap import wrap
from typing import Any

import numpy as np

from pctl.api.log_defaults import longest_delays, recorded_flags
from pctl.api.reading import READ_OPTIONS, read_data
from pctl.data.dataset import Dataset, Layout, Profile
from pctl.errors import PctlError, did_you_mean
from pctl.language.nodes import (
    And,
    Bins,
    Duration,
    Hypotheses,
    Name,
    Node,
    Not,
    Pattern,
    Role,
    Rules,
    Step,
    Time,
    Window,
)
from pctl.language.parser import parse_duration, parse_formula, parse_rules
from pctl.language.printer import show
from pctl.progress import Progress, quiet

DEFAULT_MAX_LAG = 10
STEPS_FOR_EACH_TERM = 5
"""Short data gets a shorter default lag, which leaves this many steps to each variable and lag."""
MOST_LOG_TERMS = 4_000
"""A log gets a longer default lag only up to this many causes times lags."""
MOST_LEVELS = 50
"""A text column with more values than this names things, and is not expanded."""

_EVERYTHING = Pattern()


@dataclass(frozen=True)
class Question:
    """What the user asked of `discover`."""

    max_lag: int | str | None = None
    effects: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()


def generate_rules(
    data: Any,
    question: Question,
    reading: Mapping[str, Any],
    *,
    progress: Progress = quiet,
    mapper: Callable[..., Any] = map,
) -> tuple[Rules, Dataset]:
    """The rules, parsed from their own text, and the data as a run of those rules reads it."""
    given = _longest_lag(question.max_lag)
    forbidden = [statement for text in question.forbidden for statement in _parse_forbid(text)]

    def read(lag: Duration) -> Dataset:
        # The grid's margins depend only on how far the effects and the window look.
        outline = _find((_EVERYTHING,), (_EVERYTHING, *_formulas(question.effects)), lag)
        return read_data(Rules((outline,)), data, reading, progress=progress, mapper=mapper)

    dataset = read(given)
    variables = _Variables.of(dataset, question.effects)
    searches = {given: question.effects}
    if question.max_lag is None:
        lags = _default_lags(dataset, variables, question.effects)
        searches = {Duration(lag): effects for lag, effects in lags.items()}
        if max(lags) != DEFAULT_MAX_LAG:
            dataset = read(Duration(max(lags)))

    causes = (_EVERYTHING, *variables.recorded.values())
    statements = [
        _find(causes, tuple(map(variables.effect, effects)) or variables.all_effects(), lag)
        for lag, effects in searches.items()
    ]
    if calendar := [n for n in dataset.flags if dataset.profiles[n].role == "calendar"]:
        statements.append(Hypotheses("forbid", tuple(map(Name, calendar)), (_EVERYTHING,)))
    statements += forbidden
    sections = [
        _heading(dataset, variables, reading),
        map(show, _layout_statements(dataset.layout)),
        map(show, variables.bins()),
        map(show, statements),
    ]
    text = "\n\n".join(filter(None, map("\n".join, sections))) + "\n"
    return parse_rules(text, "<generated rules>"), _with_unused_attributes(dataset, variables)


@dataclass(frozen=True)
class _Variables:
    """The columns that take part, by how they become propositions."""

    profiles: Mapping[str, Profile]
    flags: list[str]
    amounts: list[str]
    codes: list[str]
    texts: list[str]
    recorded: dict[str, Node]
    """A log's 0/1 attributes, each as a cause at the event that records it."""

    @classmethod
    def of(cls, dataset: Dataset, effects: tuple[str, ...]) -> "_Variables":
        found = cls(dataset.profiles, [], [], [], [], {})
        asked = {*effects, *(effect.rpartition(".")[0] for effect in effects)}
        for name, profile in dataset.profiles.items():
            if profile.role not in ("variable", "event") and name not in asked:
                continue
            if profile.kind == "flag":
                found.flags.append(name)
            elif profile.kind == "number":
                (found.codes if profile.coded else found.amounts).append(name)
            elif (profile.distinct or 0) <= MOST_LEVELS or name in asked:
                found.texts.append(name)
        for name, event, value in recorded_flags(dataset):
            if name not in asked:
                found.recorded[name] = And((Name(event), Name(name) if value else Not(Name(name))))
        if len(found.names) < 2:
            raise PctlError(
                f"Discovery needs two variables, and the data has {len(found.names)} once times, "
                "identifiers and constants are left out.",
                hint="pctl inspect shows how it is read. For an event log, name --event COLUMN.",
            )
        return found

    @property
    def names(self) -> list[str]:
        return [*self.flags, *self.amounts, *self.codes, *self.texts]

    def __contains__(self, name: str) -> bool:
        return name in self.names or name in self.recorded

    def bins(self) -> list[Bins]:
        statements = [
            Bins(tuple(map(Name, self.amounts)), ("low", "medium", "high")),
            Bins(tuple(map(Name, self.codes)), method="value"),
            Bins(tuple(map(Name, self.texts))),
        ]
        return [statement for statement in statements if statement.columns]

    def all_effects(self) -> tuple[Node, ...]:
        flags = [name for name, profile in self.profiles.items() if profile.kind == "flag"]
        if not self.amounts and flags == self.flags:
            return (_EVERYTHING,)
        return tuple(map(self._whole, self.names))

    def effect(self, text: str) -> Node:
        """A column needs no backticks here, whatever its name."""
        column, _, part = text.rpartition(".")
        if text in self.profiles:
            return self._whole(text)
        if column in (*self.amounts, *self.codes, *self.texts):
            return Pattern(f"{column}.") if part == "*" else Name(text)
        if any(mark in text for mark in '<>=!&|([{`"') or len(text.split()) > 1:
            try:
                return parse_formula(text, "--effect")
            except PctlError:
                if any(mark in text for mark in "<>=!&|"):
                    raise
        raise PctlError(
            f"--effect {text}: the data has no column or event type of this name.",
            hint=did_you_mean(text, self.profiles) or "pctl inspect lists them.",
        )

    def _whole(self, column: str) -> Node:
        """A numeric column is an effect at full resolution, so its bins are only causes."""
        return Pattern(f"{column}.") if column in self.codes + self.texts else Name(column)


def _longest_lag(max_lag: int | str | None) -> Duration:
    lag = parse_duration(str(DEFAULT_MAX_LAG if max_lag is None else max_lag), "--max-lag")
    if lag.amount <= 0 or (lag.unit is None and lag.amount % 1):
        raise PctlError(
            f"--max-lag {max_lag} is not a whole number of steps from 1 up, or a duration.",
            hint="Write it as in --max-lag 8 or --max-lag 2h.",
        )
    return lag


def _find(causes: tuple[Node, ...], effects: tuple[Node, ...], lag: Duration) -> Hypotheses:
    return Hypotheses("find", causes, effects, Window(Duration(1), lag))


def _default_lags(
    dataset: Dataset, variables: _Variables, effects: tuple[str, ...]
) -> dict[int, tuple[str, ...]]:
    """The effects to search up to each lag. No effects stand for all."""
    axis, causes = dataset.axis, len(variables.names) + len(variables.recorded)
    most = axis.count(axis.inside) // (STEPS_FOR_EACH_TERM * causes)
    if not axis.is_log:
        most = min(most, int(np.median(axis.stops - axis.starts)) // 3, DEFAULT_MAX_LAG)
    if most <= DEFAULT_MAX_LAG:
        return {max(most, 1): effects}
    most = min(most, MOST_LOG_TERMS // causes)
    delays = longest_delays(dataset, effects or tuple(variables.names), DEFAULT_MAX_LAG, most)
    lags = sorted(set(delays.values()))
    if len(lags) == 1:
        return {lags[0]: effects}
    return {lag: tuple(name for name in delays if delays[name] == lag) for lag in lags}


def _with_unused_attributes(dataset: Dataset, variables: _Variables) -> Dataset:
    """With a note on them, or "no cause found" would seem to clear what was never tried."""
    unused = [
        name
        for name, profile in dataset.profiles.items()
        if profile.role == "attribute" and profile.distinct != 1 and name not in variables
    ]
    if not unused:
        return dataset
    names = ", ".join(unused[:8]) + f" and {len(unused) - 8:,} more" * (len(unused) > 8)
    note = f"Not tried as causes: {names}. A rule can tie one to an event: EVENT & COLUMN > 4."
    return replace(dataset, notes=(*dataset.notes, note))


def _formulas(effects: tuple[str, ...]) -> list[Node]:
    """The effects that parse. The others may yet turn out to be the names of columns."""
    formulas = []
    for text in effects:
        with suppress(PctlError):
            formulas.append(parse_formula(text, "--effect"))
    return formulas


def _parse_forbid(text: str) -> list[Hypotheses]:
    return parse_rules(f"forbid {text}", "--forbid").of(Hypotheses)


def _layout_statements(layout: Layout) -> list[Node]:
    statements: list[Node] = []
    if layout.time:
        statements.append(Time(layout.time))
    if layout.step:
        statements.append(Step(layout.step))
    for role in ("entity", "event", "end"):
        if column := getattr(layout, role):
            statements.append(Role(role, (Name(column),)))
    if layout.place:
        statements.append(Role("place", tuple(map(Name, layout.place))))
    return statements


def _heading(dataset: Dataset, variables: _Variables, reading: Mapping[str, Any]) -> list[str]:
    lines = ["Written by pctl discover. Edit it, then: pctl run RULES DATA"]
    if options := [name for name in READ_OPTIONS if reading.get(name) is not None]:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in options)
        lines.append(f"Rules do not hold read options, so give these again: {flags}")
    left_out = [
        f"{name} ({'too many values' if profile.role == 'variable' else profile.role})"
        for name, profile in dataset.profiles.items()
        if name not in variables and profile.role != "layout"
    ]
    if left_out:
        lines.append(f"Left out: {', '.join(left_out)}")
    # A line break in a column's name would end the comment.
    return [f"# {part}" for line in lines for part in wrap(" ".join(line.split()), 98)]
