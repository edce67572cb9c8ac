"""The stored rows of one effect: frequencies, epsilon, verdict, and what explains a cause away."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from math import nan

import numpy as np

from pctl.causes.design import Design
from pctl.causes.epsilon import Significance
from pctl.causes.findings import Relation, Verdict
from pctl.causes.hypotheses import Estimate
from pctl.causes.prima_facie import Frequencies, Outlook
from pctl.causes.series import Values
from pctl.data import bits
from pctl.logic.planes import Planes
from pctl.logic.study import Proposition, horizon
from pctl.logic.temporal import once

_WORDS_AT_ONCE = 1 << 17
_MOST_PROFILE_LAGS = 96


@dataclass(frozen=True)
class Claim:
    """A cause in the window in which it is reported, with all that the tests said of it."""

    cause: str
    start: int
    end: int | None
    statement: str
    estimate: Estimate = Estimate()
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
    design: Design, propositions: Mapping[str, Proposition], effect: str, claims: list[Claim]
) -> Tally:
    axis, study = design.axis, design.study
    subject = study.measures[effect] if effect not in propositions else propositions[effect]
    target = subject.planes if isinstance(subject, Proposition) else subject
    outlook = cache(lambda start, end: Outlook(target, start, end, axis))
    stored, others = [], []
    for claim in claims:
        if claim.statement == "find" and not (claim.finding or claim.beyond_chance):
            others.append(claim)
            continue
        seen = outlook(claim.start, claim.end).after(propositions[claim.cause].planes)
        if claim.statement == "test" or claim.finding or seen.is_raised:
            stored.append((claim, seen))

    def held(claim: Claim) -> Planes:
        return once(propositions[claim.cause].planes, claim.start, claim.end, axis)

    windows = [held(claim) for claim, _ in stored]
    rivals = {
        (claim.cause, claim.start, claim.end): (claim.cause, planes)
        for (claim, seen), planes in zip(stored, windows, strict=True)
        if seen.is_raised
    }
    significance = Significance(target, list(rivals.values()), axis)
    names = [claim.cause for claim, _ in stored] + [claim.cause for claim in others]
    epsilon = _in_batches(significance, names, [*windows, *map(held, others)])
    relations = [
        _relation(claim, seen, propositions[claim.cause], subject.variables, effect, float(value))
        for (claim, seen), value in zip(stored, epsilon, strict=False)
    ]
    if not isinstance(subject, Proposition):
        relations = [replace(relation, numeric=True) for relation in relations]
    profiles = [
        _profile(design, significance, propositions[relation.cause])
        if relation.verdict in (Verdict.SIGNIFICANT, Verdict.TIED)
        else None
        for relation in relations
    ]
    return Tally(relations, profiles, epsilon[len(stored) :])


def _relation(
    claim: Claim,
    seen: Frequencies,
    cause: Proposition,
    variables: tuple[str, ...],
    effect: str,
    epsilon: float,
) -> Relation:
    verdict = claim.finding or _rejection(claim, seen)
    return Relation(
        cause=claim.cause,
        effect=effect,
        cause_variables=cause.variables,
        effect_variables=variables,
        window_start=claim.start,
        window_end=claim.end,
        support=seen.support,
        probability=seen.probability,
        baseline=seen.baseline,
        prima_facie=seen.is_raised,
        epsilon=epsilon,
        local_fdr=nan,
        direct_effect=claim.estimate.value,
        low=claim.estimate.low,
        high=claim.estimate.high,
        p_value=claim.p_value,
        q_value=claim.q_value,
        verdict=verdict,
        explained_by=claim.explained_by if verdict in (Verdict.SPURIOUS, Verdict.TIED) else (),
        numeric=False,
        statement=claim.statement,
    )


def _rejection(claim: Claim, seen: Frequencies) -> Verdict:
    if not seen.is_raised:
        return Verdict.UNSUPPORTED
    return Verdict.SPURIOUS if claim.explained_by else Verdict.UNDECIDED


def _in_batches(significance: Significance, names: list[str], planes: list[Planes]) -> Values:
    parts = [np.zeros(0)]
    size = max(8, _WORDS_AT_ONCE // len(planes[0].value)) if planes else 1
    for low in range(0, len(planes), size):
        true = np.array([one.value for one in planes[low : low + size]])
        known = np.array([one.known for one in planes[low : low + size]])
        parts.append(significance.of(names[low : low + size], true, known ^ true))
    return np.concatenate(parts)


def _profile(design: Design, significance: Significance, cause: Proposition) -> Values:
    """Epsilon at each single lag. Of very many lags some are counted, and the rest interpolated."""
    far = horizon(design.bands.longest)
    lags = np.arange(1, far + 1)
    if far > _MOST_PROFILE_LAGS:
        spaced = (
            np.geomspace(1, far, _MOST_PROFILE_LAGS // 2),
            np.linspace(1, far, _MOST_PROFILE_LAGS // 2),
        )
        lags = np.unique(np.concatenate(spaced).round().astype(np.int64))
    planes = np.array([cause.planes.value, cause.planes.false])
    delayed = np.array([bits.delay(planes, lag) for lag in lags.tolist()])
    values = significance.of([cause.name] * len(lags), delayed[:, 0], delayed[:, 1], by_size=True)
    return np.interp(np.arange(1, far + 1), lags, values)
