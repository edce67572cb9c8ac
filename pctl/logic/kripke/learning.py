"""Learn a structure from data: one state for each combination of propositions that occurs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.errors import PctlError
from pctl.logic.kripke.structure import Kripke, States
from pctl.logic.planes import Planes


@dataclass(frozen=True, eq=False)
class LearnedModel:
    """A structure, and the runs of consecutive positions that the data spends in one state."""

    model: Kripke
    starts: Indices
    stops: Indices
    states: Indices
    size: int
    """The number of positions on the axis."""

    def planes(self, states: States) -> Planes:
        """Where the data is in one of these states."""
        chosen = states[self.states]
        value = bits.from_ranges(self.starts[chosen], self.stops[chosen], self.size)
        return Planes(value, bits.from_ranges(self.starts, self.stops, self.size))


def learn(propositions: Mapping[str, Planes], axis: Axis) -> LearnedModel:
    """Each transition's probability is its share of the observed moves out of its state.

    No move is counted across a gap or from one entity to another. A state that was never seen
    to be left stays where it is. The initial states are those in which the traces begin.
    """
    known = axis.inside
    changes = bits.from_positions(axis.starts, axis.size)
    for planes in propositions.values():
        known = known & planes.known
        changes |= planes.value ^ bits.delay(planes.value, 1)
    begins = known & (changes | ~bits.delay(known, 1))
    starts = bits.ones(begins)
    if not len(starts):
        raise PctlError(f"At no step are all of these known: {', '.join(propositions)}.")
    stops = bits.ones(known & ~bits.delay(known & ~begins, -1)) + 1
    truths = {name: bits.at(planes.value, starts) for name, planes in propositions.items()}
    states = np.zeros(len(starts), np.int64)
    for truth in truths.values():
        states = pd.factorize(2 * states + truth)[0]
    examples = np.unique(states, return_index=True)[1]

    entity = axis.entity_at(starts)
    same_entity = entity[1:] == entity[:-1]
    moves = same_entity & (stops[:-1] == starts[1:])
    sources, targets = states[:-1][moves], states[1:][moves]
    counts = csr_array((np.ones(len(sources)), (sources, targets)), shape=(len(examples),) * 2)
    stays = np.bincount(states, axis.steps_at(stops - 1) - axis.steps_at(starts))
    counts += diags_array(stays + (stays + counts.sum(axis=1) == 0))
    model = Kripke(
        diags_array(1 / counts.sum(axis=1)) @ counts,
        {name: truth[examples] for name, truth in truths.items()},
        states[np.concatenate([[True], ~same_entity])],
    )
    return LearnedModel(model, starts, stops, states, axis.size)
