"""What may be a novel cause: a proposition out of its default state, or one that just changed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from pctl.data import bits
from pctl.data.axis import Indices
from pctl.explain.effects import Effect
from pctl.explain.occurrences import Habit
from pctl.logic.study import Traces

_MOST_INSTANCES = 4_000_000


@dataclass(frozen=True)
class Suspect:
    proposition: str
    state: bool
    is_change: bool = False
    """Whether only the step at which it enters that state counts."""

    @property
    def name(self) -> str:
        """As a formula would say it."""
        prefix = {(True, False): "", (False, False): "!", (True, True): "rise "}.get(
            (self.state, self.is_change), "fall "
        )
        compound = prefix and " " in self.proposition
        return f"{prefix}({self.proposition})" if compound else prefix + self.proposition

    def instances(self, traces: Traces) -> bits.Words:
        planes = traces.propositions[self.proposition].planes
        planes = planes if self.state else ~planes
        return planes.value & bits.delay(planes.false, 1) if self.is_change else planes.value


@dataclass(frozen=True, eq=False)
class Lineup:
    """The suspects of a run, rarest first, with all their instances in one sorted list."""

    traces: Traces
    suspects: list[Suspect]
    counts: Indices
    positions: Indices
    owners: Indices

    @classmethod
    def of(cls, traces: Traces, defaults: Mapping[str, bool], changes: bool) -> "Lineup":
        counted = [
            (bits.count(s.instances(traces)), s) for s in _suspects(traces, defaults, changes)
        ]
        counted = sorted((entry for entry in counted if entry[0] >= 2), key=lambda entry: entry[0])
        counts = np.array([count for count, _ in counted], np.int64)
        counts = counts[np.cumsum(counts) <= _MOST_INSTANCES]
        suspects = [suspect for _, suspect in counted[: len(counts)]]
        shift = len(suspects).bit_length()
        keys = [bits.ones(s.instances(traces)) << shift | i for i, s in enumerate(suspects)]
        merged = np.sort(np.concatenate([np.zeros(0, np.int64), *keys]))
        return cls(traces, suspects, counts, merged >> shift, merged & ((1 << shift) - 1))

    def allowed(self, effect: Effect) -> list[bool]:
        """Which suspects are new. A judged cause does not return as a part of `a & b` either."""
        propositions = self.traces.propositions
        own = set(propositions[effect.event].variables)
        judged = (propositions[name] for name in effect.judged if name in propositions)
        taken = own.union(*(p.variables for p in judged if len(p.variables) == 1))
        return [
            p.name not in effect.judged
            and (taken if len(p.variables) > 1 else own).isdisjoint(p.variables)
            for p in (propositions[suspect.proposition] for suspect in self.suspects)
        ]


def _suspects(traces: Traces, defaults: Mapping[str, bool], changes: bool) -> Iterator[Suspect]:
    for name, proposition in traces.propositions.items():
        if proposition.ahead != 0:
            continue
        habit = Habit.of(proposition.planes, traces.axis)
        yield Suspect(name, not defaults.get(name, habit.rate > 0.5))
        # For a passing event, a change is the event itself over again.
        if changes and habit.lasts:
            yield Suspect(name, True, is_change=True)
            yield Suspect(name, False, is_change=True)
