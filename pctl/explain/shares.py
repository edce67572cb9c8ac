"""The probability that each candidate, or the background, produced an event.

An occurrence that acts at most once cannot have produced two events, which ties the events near it
together. Belief propagation settles that matching.
"""

from collections.abc import Sequence

import numpy as np

from pctl.data.axis import Axis, Indices
from pctl.explain.activity import STEADY, Activity
from pctl.explain.candidates import Candidates, chance_without, log_chance_of_none
from pctl.explain.decay import Floats
from pctl.explain.hazards import SURE, Hazards, Model

_ROUNDS = 4
_NODES, _WEIGHTS = (0.1127016654, 0.5, 0.8872983346), (5 / 18, 8 / 18, 5 / 18)
"""Gauss-Legendre quadrature on [0, 1]."""


def radius(model: Model) -> int:
    """How far away an event can be and still change another's shares."""
    return _ROUNDS * max((h.bands.last for h in model.hazards if h.once), default=0)


def shares(
    model: Model,
    axis: Axis,
    events: Indices,
    candidates: Sequence[Candidates],
    activity: Activity = STEADY,
) -> tuple[list[Floats], Floats]:
    """The share of each pair of each cause, and the background's share of each event."""
    rates = model.background(axis, events, activity)
    causes = list(zip(model.hazards, candidates, strict=True))
    pace = model.pace.at(axis, events)
    priors = [hazards.of_pairs(pairs, pace) for hazards, pairs in causes]
    idle = {j: _idle(axis, *cause) for j, cause in enumerate(causes) if cause[0].once}
    chances = list(priors)
    for _ in range(_ROUNDS if idle else 0):
        log_none = log_chance_of_none(rates, candidates, chances)
        for j, unseen in idle.items():
            pairs = candidates[j]
            claim = priors[j] / chance_without(log_none, pairs, chances[j])
            elsewhere = np.bincount(pairs.occurrence, claim)[pairs.occurrence] - claim
            chances[j] = np.minimum(priors[j] / (priors[j] + unseen + elsewhere), SURE)
    return _divide(rates, candidates, chances)


def _idle(axis: Axis, hazards: Hazards, pairs: Candidates) -> Floats:
    """The chance that an occurrence produces nothing before its trace ends."""
    remaining = axis.stops[axis.entity_at(pairs.position)] - pairs.position
    spent = np.append(0, np.cumsum(hazards.chances * hazards.bands.widths))
    return 1 - np.minimum(
        np.interp(remaining, hazards.bands.edges, spent) * pairs.probability, SURE
    )


def _divide(
    rates: Floats, candidates: Sequence[Candidates], chances: Sequence[Floats]
) -> tuple[list[Floats], Floats]:
    """Sources that fire together split the event evenly, so its shares add up to 1.

    One that fires with chance m gets m times the mean of 1 / (1 + the others that fire), and that
    mean is the integral over u from 0 to 1 of the product of their 1 - u m.
    """
    parts, background = [np.zeros(len(chance)) for chance in chances], np.zeros(len(rates))
    for u, weight in zip(_NODES, _WEIGHTS, strict=True):
        scaled = [u * chance for chance in chances]
        product = weight * np.exp(log_chance_of_none(u * rates, candidates, scaled))
        background += product * rates / (1 - u * rates)
        for part, pairs, chance in zip(parts, candidates, chances, strict=True):
            part += product[pairs.event] * chance / (1 - u * chance)
    total = background.copy()
    for part, pairs in zip(parts, candidates, strict=True):
        total += np.bincount(pairs.event, part, len(total))
    divided = [part / total[pairs.event] for part, pairs in zip(parts, candidates, strict=True)]
    return divided, background / total
