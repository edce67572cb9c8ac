"""What happened before one event, lane by lane. Times are steps from the event, so 0 or less."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from pctl.data import bits
from pctl.explain.chains import Link
from pctl.explain.explainer import Explainer
from pctl.explain.positions import run_edges, steps_in

MOST_LANES = 12
_MOST_IDLE, _MOST_BYSTANDERS = 4, 3
_MOST_SCANNED = 60
"""How many other propositions are looked at to fill the lanes that causes leave free."""

Row = Mapping[str, Any]
Stretch = tuple[int, int]


@dataclass(frozen=True)
class Lane:
    name: str
    true: list[Stretch]
    unknown: list[Stretch]
    windows: list[Stretch]
    """When it had to occur to count as a cause of the event, or of a link in the chain."""


@dataclass(frozen=True)
class Timeline:
    span: int
    lanes: list[Lane]
    """Root causes come first, and the event's own lane last."""
    links: list[tuple[tuple[int, int], tuple[int, int]]]
    """The chain, from the time and lane of each cause to those of its effect."""


def timeline_of(explainer: Explainer, rows: Sequence[Row], chain: Sequence[Link]) -> Timeline:
    """`rows` are the ranked explanations of the event."""
    event, links = rows[0], [link.row for link in _walk(chain)]
    causes = explainer.effects[event["effect"]].causes
    blamed = [row for row in (*links, *rows) if not pd.isna(row["cause"])]
    ranked = {row["cause"] for row in rows}
    reaches = [(cause.name, 0, cause) for cause in causes if cause.name not in ranked] + [
        (cause.name, int(_target(row) - event["step"]), cause)
        for row in blamed
        for cause in explainer.effects[row["effect"]].causes
        if cause.name == row["cause"]
    ]
    longest = max(
        [6]
        + [(cause.weight.end or cause.horizon) - at for _, at, cause in reaches]
        + [int(event["step"] - row["cause_step"]) for row in blamed]
    )
    span = longest + max(2, longest // 5)

    def lane(name: str) -> Lane:
        windows = {
            (max(at - (cause.weight.end or span), -span), at - cause.weight.start)
            for own, at, cause in reaches
            if own == name
        }
        return Lane(name, *_stretches(explainer, name, event, span), sorted(windows))

    involved = [event["event"], *(row[side] for row in blamed for side in ("event", "cause"))]
    names = dict.fromkeys(involved + [cause.name for cause in causes])
    lanes, cut = list(map(lane, names)), len(set(involved))
    # That a cause did not occur is worth a lane, but not a dozen times over.
    idle = [each for each in lanes[cut:] if not each.true][:_MOST_IDLE]
    lanes[cut:] = [each for each in lanes[cut:] if each.true] + idle
    # One bin of every column is always true, and a formula on columns that have a lane repeats
    # them, so both would fill the lanes and say nothing.
    propositions = explainer.traces.propositions
    others = islice((name for name in propositions if name not in names), _MOST_SCANNED)
    drawn = {
        each for name in names if name in propositions for each in propositions[name].variables
    }
    bystanders = (
        lane(name)
        for name in others
        if propositions[name].bin is None and drawn.isdisjoint(propositions[name].variables)
    )
    lanes += islice((each for each in bystanders if _began(each, span)), _MOST_BYSTANDERS)
    lanes = lanes[:MOST_LANES][::-1]
    number = {each.name: index for index, each in enumerate(lanes)}
    arrows = [
        (
            (int(row["cause_step"] - event["step"]), number[row["cause"]]),
            (int(_target(row) - event["step"]), number[row["event"]]),
        )
        for row in links
        if row["cause"] in number and row["event"] in number
    ]
    return Timeline(span, lanes, arrows)


def _target(row: Row) -> int:
    """The step that a cause's window leads up to: the onset, where that is what it explains."""
    return row["step"] if pd.isna(row["since_step"]) else row["since_step"]


def _walk(chain: Sequence[Link]) -> Iterator[Link]:
    for link in chain:
        yield link
        yield from _walk(link.causes)


def _began(lane: Lane, span: int) -> bool:
    return any(first > -span for first, _ in lane.true)


def _stretches(
    explainer: Explainer, name: str, event: Row, span: int
) -> tuple[list[Stretch], list[Stretch]]:
    """Where a proposition was true, and where it was unknown."""
    axis, propositions = explainer.traces.axis, explainer.traces.propositions
    if name not in propositions:  # a novel cause may be a change of state
        return [], []
    planes, last = propositions[name].planes, event["position"]
    positions = np.arange(max(last - span, int(axis.starts[axis.entity_at(last)])), last + 1)

    def runs(chosen: np.ndarray) -> list[Stretch]:
        firsts, lasts = map(np.unique, run_edges(positions[chosen]))
        starts = axis.steps_at(firsts) - event["step"]
        ends = axis.steps_at(lasts) + steps_in(axis, lasts) - 1 - event["step"]
        pairs = zip(starts.tolist(), ends.tolist(), strict=True)
        return [(max(start, -span), min(end, 0)) for start, end in pairs if end >= -span]

    unknown = runs(~bits.at(planes.known, positions))
    if not axis.is_log and (first := int(axis.steps_at(positions[:1])[0] - event["step"])) > -span:
        unknown.insert(0, (-span, first - 1))  # before the trace began
    return runs(bits.at(planes.value, positions)), unknown
