"""Find the events that a user asks about, and say what is near when there are none."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.data.clock import Clock
from pctl.errors import PctlError, did_you_mean
from pctl.explain.explainer import Explainer
from pctl.explain.positions import moved, steps_in
from pctl.explain.rows import TOP

_EARLIEST, _LATEST = -(2**62), 2**62
_NEAREST = 3


@dataclass(frozen=True)
class Selection:
    """What is left as None is not restricted. `start` and `end` are both included."""

    effect: str | None = None
    at: Any = None
    entity: Any = None
    start: Any = None
    end: Any = None


def explain_selection(explainer: Explainer, selection: Selection, top: int) -> pd.DataFrame:
    """The rows that `tabulate` describes, effect by effect."""
    if top < 1:
        raise PctlError(f"top is the number of explanations for each event: 1 or more, not {top}.")
    axis = explainer.traces.axis
    first, last = _steps(axis, selection)
    names = explainer.effects.select(selection.effect)
    events = {name: _of_entity(axis, explainer.events(name), selection.entity) for name in names}
    chosen = {name: _between(axis, found, first, last) for name, found in events.items()}
    happened = [name for name in names if len(chosen[name])]
    if selection.at is not None and not happened:
        raise _did_not_happen(explainer, selection, events, first)
    parts = [explainer.explain(name, chosen[name], top) for name in happened or names[:1]]
    rows = pd.concat(parts, ignore_index=True)
    return _moved_into_range(rows, first) if len(axis.folds) else rows


def one_event(explainer: Explainer, effect: str, at: Any, entity: Any) -> pd.DataFrame:
    """The rows of the event at a time, where only one entity can be meant."""
    rows = explain_selection(explainer, Selection(effect, at, entity), TOP)
    entities = rows["entity"].dropna().unique()
    if len(entities) > 1:
        raise PctlError(
            f"{effect} happened at {at} for {len(entities)} entities.",
            hint=f"Name one of them, such as {entities[0]}.",
        )
    return rows


def _steps(axis: Axis, selection: Selection) -> tuple[int, int]:
    if selection.at is not None:
        if selection.start is not None or selection.end is not None:
            raise PctlError("Give either one time or a range of times, not both.")
        step = axis.clock.step_of(selection.at)
        return step, step
    first = _EARLIEST if selection.start is None else axis.clock.step_of(selection.start)
    last = _LATEST if selection.end is None else _last_step(axis.clock, selection.end)
    if first > last:
        raise PctlError(f"The range from {selection.start} to {selection.end} runs backwards.")
    return first, last


def _last_step(clock: Clock, end: Any) -> int:
    """A range that ends on a date takes in all of that day, and likewise a month or a year."""
    step = clock.step_of(end)
    if clock.kind == "datetime" and re.fullmatch(r"\d{4}([-/]\d\d?){0,2}", str(end).strip()):
        return clock.step_of(pd.Period(str(end).strip()).end_time.floor("us"))
    return step


def _of_entity(axis: Axis, events: Indices, entity: Any) -> Indices:
    if entity is None:
        return events
    if axis.entities == ("",):
        raise PctlError(f"This data has no entities, so it has no entity {entity}.")
    if str(entity) not in axis.entities:
        hint = did_you_mean(str(entity), axis.entities)
        examples = f"Its entities include {', '.join(axis.entities[:3])}."
        raise PctlError(f"This data has no entity {entity}.", hint=hint or examples)
    index = axis.entities.index(str(entity))
    return events[slice(*np.searchsorted(events, [axis.starts[index], axis.stops[index]]))]


def _between(axis: Axis, events: Indices, first: int, last: int) -> Indices:
    steps = axis.steps_at(events)
    return events[(steps + steps_in(axis, events) > first) & (steps <= last)]


def _moved_into_range(rows: pd.DataFrame, first: int) -> pd.DataFrame:
    """Report a fold at the step asked for. Causes that hold throughout it move along."""
    shift = np.maximum(rows["step"], first) - rows["step"]
    step = rows["step"] + shift
    cause_step = rows["cause_step"] + shift * rows["since_step"].isna()
    return rows.assign(step=step, cause_step=cause_step, lag=step - cause_step)


def _what_was(explainer: Explainer, selection: Selection, names: list[str], step: int) -> str:
    """The start of a sentence about a step that has no event."""
    axis, effects = explainer.traces.axis, [explainer.effects[name] for name in names]
    positions = moved(axis, axis.starts, step - axis.first_steps)
    if selection.entity is not None:
        positions = positions[[axis.entities.index(str(selection.entity))]]
    planes = (explainer.traces.propositions[effect.event].planes for effect in effects)
    if not axis.is_log and not any(
        bits.at(p.known, positions[positions >= 0]).any() for p in planes
    ):
        return f"The data has no value of {selection.effect or 'any effect'}"
    if selection.effect is None:
        return "Nothing happened"
    if effects[0].event != selection.effect:
        return f"{selection.effect} was not in its top bin"
    return f"{selection.effect} did not happen"


def _did_not_happen(
    explainer: Explainer, selection: Selection, events: dict[str, Indices], step: int
) -> PctlError:
    axis, subject = explainer.traces.axis, _what_was(explainer, selection, list(events), step)
    where = "" if selection.entity is None else f" for {selection.entity}"
    near = []
    for name, positions in events.items():
        begins = axis.steps_at(positions)
        steps = np.clip(step, begins, begins + steps_in(axis, positions) - 1)
        for index in np.argsort(np.abs(steps - step), kind="stable")[:_NEAREST]:
            entity = axis.entities[axis.entity_at(positions[index])]
            about = [name] * (selection.effect is None) + [entity] * (selection.entity is None)
            near.append((int(steps[index]), ", ".join(filter(None, about))))
    near = sorted(sorted(near, key=lambda found: abs(found[0] - step))[:_NEAREST])
    times = [f"{axis.clock.labels([at])[0]}{f' ({about})' if about else ''}" for at, about in near]
    hint = f"The nearest: {', '.join(times)}." if times else "There is no such event in this data."
    return PctlError(f"{subject}{where} at {selection.at}.", hint=hint)
