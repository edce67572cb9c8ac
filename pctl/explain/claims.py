"""Claims of occurrences on events: made, handed down through a lasting state, and ranked."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pctl.data.axis import Indices
from pctl.explain.candidates import Candidates
from pctl.explain.decay import Floats
from pctl.explain.effects import KnownCause
from pctl.explain.positions import ranges

CLAIM = np.dtype(
    [
        ("event", np.int64),
        ("cause", np.int64),
        ("position", np.int64),
        ("probability", float),
        ("weight", float),
        ("score", float),
        ("share", float),
        ("inherited", bool),
    ],
    align=True,
)
"""`event` and `cause` are indices. An inherited claim is on the onset of the event's state."""
Claims = NDArray[np.void]

ENOUGH = 0.1
"""The total share with which inferred and ill-timed occurrences explain an event on their own."""
CLEARLY = 1.5
"""The ratio between two shares that outweighs their scores."""
FAINT = 0.005
"""A share below this is not worth a reader's time."""


def new_claims(event: Indices, **fields: object) -> Claims:
    claims = np.zeros(len(event), CLAIM)
    for name, values in (fields | {"event": event}).items():
        claims[name] = values
    return claims


def known_claims(
    events: Indices,
    causes: Sequence[KnownCause],
    candidates: Sequence[Candidates],
    shares: Sequence[Floats],
) -> Claims:
    """Score each pair: token significance is epsilon times P(cause) times the lag weight."""
    parts = [np.zeros(0, CLAIM)]
    total, timely = np.zeros(len(events)), np.zeros(len(events), bool)
    for index, (cause, pairs, share) in enumerate(zip(causes, candidates, shares, strict=True)):
        lags = events[pairs.event] - pairs.position
        plain = cause.weight.holds(lags) & (pairs.probability == 1)
        timely[pairs.event[plain]] = True
        total += np.bincount(pairs.event, share, len(events))
        kept = np.flatnonzero(plain | (share >= FAINT))
        probability, weight = pairs.probability[kept], cause.weight(lags[kept])
        parts.append(
            new_claims(
                pairs.event[kept],
                cause=index,
                position=pairs.position[kept],
                probability=probability,
                weight=weight,
                score=cause.epsilon * probability * weight,
                share=share[kept],
            )
        )
    claims = np.concatenate(parts)
    return claims[(total >= np.where(timely, FAINT, ENOUGH))[claims["event"]]]


def inherit(claims: Claims, onsets: Indices, persistence: Floats) -> Claims:
    """Give the share of each event that is mere persistence to the causes of its onset."""
    claims = claims[np.argsort(claims["event"], kind="stable")]
    heirs = np.flatnonzero(persistence > 0)
    bounds = np.searchsorted(claims["event"], [onsets[heirs], onsets[heirs] + 1])
    heir, which = ranges(*bounds)
    handed = claims[which]
    handed["event"], handed["inherited"] = heirs[heir], True
    handed["share"] *= persistence[heirs[heir]]
    both = np.concatenate([claims, handed[handed["share"] >= FAINT]])
    # An occurrence with both kinds of claim keeps the better timed one, and both shares.
    return _merged(both, ("event", "cause", "position"), both["weight"])


def pooled(claims: Claims, lasting: Sequence[int], merit: Floats) -> Claims:
    """One claim on each event for each cause that lasts: its step of most merit, with all shares.

    Step by step, a long spell would fill an event's rows and still seem to explain little.
    """
    if not lasting:
        return claims
    spells = np.isin(claims["cause"], lasting)
    merged = _merged(claims[spells], ("event", "cause"), merit[spells])
    return np.concatenate([claims[~spells], merged])


def ranked(claims: Claims, top: int) -> tuple[Claims, Indices]:
    """The best claims on each event, in order, and their ranks from 1.

    The share decides where it differs clearly, since it knows what else an occurrence produced.
    Otherwise the score does, then the share, then which is more recent.
    """
    event, share = claims["event"], np.maximum(claims["share"].round(9), 1e-9)
    best = np.zeros(event.max(initial=0) + 1)
    np.maximum.at(best, event, share)
    tier = (np.log(best[event] / share) / np.log(CLEARLY)).astype(np.int8)
    # Under a negative epsilon, a worse-timed occurrence would have the higher score.
    score = np.maximum(claims["score"], 0)
    order = np.lexsort((-claims["position"], -share, -score, tier, event))
    event = event[order]
    ranks = np.arange(1, len(event) + 1) - np.searchsorted(event, event)
    return claims[order[ranks <= top]], ranks[ranks <= top]


def _merged(claims: Claims, keys: Sequence[str], merit: Floats) -> Claims:
    """Of the claims that agree on the keys, the one of most merit, with the sum of their shares."""
    claims = claims[
        np.lexsort((-claims["share"], -merit, *(claims[key] for key in reversed(keys))))
    ]
    firsts = np.flatnonzero(np.any([np.diff(claims[key], prepend=-1) != 0 for key in keys], 0))
    merged = claims[firsts]
    merged["share"] = np.add.reduceat(claims["share"], firsts)
    return merged
