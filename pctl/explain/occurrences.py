"""Where a cause occurred or may have occurred, and with what probability: P(c at t' | data)."""

from dataclasses import dataclass

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.explain.decay import Floats
from pctl.explain.positions import run_edges
from pctl.logic.planes import Planes

_LASTING = 0.25
_ALMOST = 1 - 1e-6


@dataclass(frozen=True)
class Habit:
    """A proposition as a two-state Markov chain."""

    rate: float
    memory: float
    """The correlation between one step and the next."""

    @classmethod
    def of(cls, planes: Planes, axis: Axis) -> "Habit":
        rate = (axis.count(planes.value) + 0.5) / (axis.count(planes.known) + 1)
        after = bits.delay(planes.value, 1)
        stays = (axis.count(after & planes.value) + rate) / (axis.count(after & planes.known) + 1)
        return cls(rate, min(max((stays - rate) / (1 - rate), 0), _ALMOST))

    @property
    def lasts(self) -> bool:
        """Whether it is a state that holds for a while, rather than a passing event."""
        return self.memory > _LASTING


@dataclass(frozen=True, eq=False)
class Occurrences:
    positions: Indices
    probabilities: Floats
    """1 where the cause was observed, and less where its value is missing."""
    lasts: bool

    @classmethod
    def of(cls, planes: Planes, axis: Axis, habit: Habit) -> "Occurrences":
        missing = axis.inside & ~planes.known
        positions = bits.ones(planes.value | missing)
        probabilities = np.ones(len(positions))
        if missing.any():
            inferred = bits.at(missing, positions)
            probabilities[inferred] = _bridge(positions[inferred], planes, axis, habit)
        return cls(positions, probabilities, habit.lasts)


def _bridge(missing: Indices, planes: Planes, axis: Axis, habit: Habit) -> Floats:
    """The chain's probability of being true, given the last value before a gap and the next."""
    first, last = run_edges(missing)
    prior = habit.rate / (1 - habit.rate)
    odds = np.full(len(missing), prior)
    for edge in (first - 1, last + 1):
        # Past an end of the axis this is the gap itself, which is unknown and so says nothing.
        seen = np.clip(edge, 0, axis.size - 1)
        pull = (bits.at(planes.value, seen) - habit.rate) * bits.at(planes.known, seen)
        chance = habit.rate + pull * habit.memory ** np.abs(missing - edge)
        odds *= chance / (1 - chance) / prior
    return np.minimum(odds / (1 + odds), _ALMOST)
