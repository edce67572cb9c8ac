"""The stored rows of one effect: frequencies, epsilon, verdict, and what explains a cause away."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan

import numpy as np

from pctl.causes.design import Design
from pctl.causes.epsilon import Cells, epsilon
from pctl.causes.findings import Relation, Verdict
from pctl.causes.hypothesis import Estimate
from pctl.causes.prima_facie import Frequencies, frequencies
from pctl.causes.profiles import profiles
from pctl.causes.series import Values
from pctl.causes.stretches import Span, Stretch
from pctl.logic.planes import Planes
from pctl.logic.study import Measure, Proposition, horizon

_HAVE_PROFILES = (Verdict.SIGNIFICANT, Verdict.TIED)
_NO_ESTIMATE = Estimate()


@dataclass(frozen=True)
class Claim:
    """A cause in the window in which it is reported, with all that the tests said of it."""

    cause: str
    start: int
    end: int | None
    statement: str
    estimate: Estimate = _NO_ESTIMATE
    p_value: float = 1.0
    q_value: float = 1.0
    finding: Verdict | None = None
    beyond_chance: bool = False
    """Whether the effect is more frequent after the cause by more than chance."""
    explained_by: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Tally:
    relations: list[Relation]
    profiles: list[Values | None]
    others: Values
    """Epsilon of the claims that raise the effect's frequency but are not stored."""


def tally(
    design: Design,
    parts: list[Stretch],
    leading: list[Stretch],
    propositions: Mapping[str, Proposition],
    effect: str,
    claims: list[Claim],
) -> Tally:
    """`parts` and `leading` each cover the axis. Profiles use the one that starts short."""
    subject = propositions[effect] if effect in propositions else design.study.measures[effect]
    target = subject.planes if isinstance(subject, Proposition) else subject

    def planes_and_spans(some: list[Claim]) -> tuple[list[Planes], list[Span]]:
        return [propositions[c.cause].planes for c in some], [(c.start, c.end) for c in some]

    others = [c for c in claims if c.statement == "find" and not (c.finding or c.beyond_chance)]
    counted = [c for c in claims if c.statement == "test" or c.finding or c.beyond_chance]
    seen = frequencies(parts, *planes_and_spans(counted), target)
    stored = [
        (claim, one)
        for claim, one in zip(counted, seen, strict=True)
        if claim.statement == "test" or claim.finding or one.is_raised
    ]
    scored = [*(claim for claim, _ in stored), *others]
    if not scored:
        return Tally([], [], np.zeros(0))
    names = np.array([claim.cause for claim in scored], object)
    rivals = [row for row, (_, one) in enumerate(stored) if one.is_raised]
    cells = np.zeros((2, 2, len(scored), len(rivals) + 1))
    for part in parts:
        true, false = part.once(*planes_and_spans(scored))
        cells += Cells(part, target, true[rivals]).of(true, false)
    scores = epsilon(cells, names[:, None] != names[rivals])
    relations = [
        _relation(claim, one, propositions[claim.cause], subject, score)
        for (claim, one), score in zip(stored, scores.tolist(), strict=False)
    ]
    found = [row for row, relation in enumerate(relations) if relation.verdict in _HAVE_PROFILES]
    surest = sorted((scored[row] for row in rivals), key=lambda claim: claim.p_value)
    shapes = profiles(
        leading,
        [propositions[names[row]] for row in found],
        [(propositions[claim.cause], (claim.start, claim.end)) for claim in surest],
        target,
        horizon(design.bands.longest),
    )
    by_row = dict(zip(found, shapes, strict=True))
    return Tally(relations, [*map(by_row.get, range(len(stored)))], scores[len(stored) :])


def _relation(
    claim: Claim,
    seen: Frequencies,
    cause: Proposition,
    effect: Proposition | Measure,
    score: float,
) -> Relation:
    verdict = claim.finding or _rejection(claim, seen)
    return Relation(
        cause=claim.cause,
        effect=effect.name,
        cause_variables=cause.variables,
        effect_variables=effect.variables,
        window_start=claim.start,
        window_end=claim.end,
        support=seen.support,
        probability=seen.probability,
        baseline=seen.baseline,
        prima_facie=seen.is_raised,
        epsilon=score,
        local_fdr=nan,
        direct_effect=claim.estimate.value,
        low=claim.estimate.low,
        high=claim.estimate.high,
        p_value=claim.p_value,
        q_value=claim.q_value,
        verdict=verdict,
        explained_by=claim.explained_by if verdict in (Verdict.SPURIOUS, Verdict.TIED) else (),
        numeric=isinstance(effect, Measure),
        statement=claim.statement,
    )


def _rejection(claim: Claim, seen: Frequencies) -> Verdict:
    if not seen.is_raised:
        return Verdict.UNSUPPORTED
    return Verdict.SPURIOUS if claim.explained_by else Verdict.UNDECIDED
