"""How busy an event log has just been. Events come in bursts, which is context, not cause."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.explain.decay import Floats
from pctl.logic.planes import Planes
from pctl.logic.study import Traces

_COUNTS = (1, 2, 4, 8)


@dataclass(frozen=True, eq=False)
class Activity:
    """Each step has a level, from 0 for silence. A table has only that one."""

    floors: tuple[bits.Words, ...] = ()
    """For each of `_COUNTS`: the steps before which events began at that many recent steps."""

    @classmethod
    def of(cls, traces: Traces, types: list[str]) -> "Activity":
        axis = traces.axis
        began = np.zeros_like(axis.inside)
        for name in types:
            value = traces.propositions[name].planes.value
            began |= bits.onsets(value)
        positions, floors = bits.ones(began), []
        for count in _COUNTS if types else ():
            starts = positions[count - 1 :] + 1
            stops = np.minimum(positions[: len(starts)] + axis.reach, axis.size)
            starts[1:] = np.maximum(starts[1:], stops[:-1])
            floors.append(bits.from_ranges(starts, np.maximum(starts, stops), axis.size))
        return cls(tuple(floors))

    def at(self, positions: Indices) -> Indices:
        levels = np.zeros_like(positions)
        for floor in self.floors:
            levels += bits.at(floor, positions)
        return levels

    def split(self, steps: bits.Words) -> list[bits.Words]:
        """Those of some steps that are at each level."""
        reached = [steps, *(steps & floor for floor in self.floors), np.zeros_like(steps)]
        return [low & ~high for low, high in pairwise(reached)]

    def rates(self, axis: Axis, effect: Planes) -> Floats:
        """How often an effect happens at each level."""
        events, steps = ([*map(axis.count, self.split(w))] for w in (effect.value, effect.known))
        return level_rates(np.array(events), np.array(steps))


def level_rates(events: np.ndarray, steps: np.ndarray) -> Floats:
    """A level that the run never reached gets half an event in 100 steps."""
    return (events + 0.5) / (steps + 100)


STEADY = Activity()
