"""The stored rows of one effect: frequencies, epsilon, verdict, and what explains a cause away."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan

import numpy as np

from pctl.causes.design import Design
from pctl.causes.epsilon import Significance
from pctl.causes.findings import Relation, Verdict
from pctl.causes.hypotheses import Estimate
from pctl.causes.prima_facie import Frequencies, frequencies
from pctl.causes.series import Values
from pctl.causes.windowed import Span, Windowed
from pctl.data import bits
from pctl.logic.kernels import spreads
from pctl.logic.planes import Planes
from pctl.logic.study import Measure, Proposition, horizon

_PROFILE_WORDS = 20_000
_PROFILE_OCCURRENCES = 4000
_HAVE_PROFILES = (Verdict.SIGNIFICANT, Verdict.TIED)
_MOST_PROFILE_LAGS = 96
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
    windowed: Windowed,
    propositions: Mapping[str, Proposition],
    effect: str,
    claims: list[Claim],
) -> Tally:
    subject = propositions[effect] if effect in propositions else design.study.measures[effect]
    target = subject.planes if isinstance(subject, Proposition) else subject

    def planes_and_spans(some: list[Claim]) -> tuple[list[Planes], list[Span]]:
        return [propositions[c.cause].planes for c in some], [(c.start, c.end) for c in some]

    others = [c for c in claims if c.statement == "find" and not (c.finding or c.beyond_chance)]
    counted = [c for c in claims if c.statement == "test" or c.finding or c.beyond_chance]
    seen = frequencies(windowed, *planes_and_spans(counted), target)
    stored = [
        (claim, one)
        for claim, one in zip(counted, seen, strict=True)
        if claim.statement == "test" or claim.finding or one.is_raised
    ]
    scored = [*(claim for claim, _ in stored), *others]
    if not scored:
        return Tally([], [], np.zeros(0))
    names = np.array([claim.cause for claim in scored], object)
    true, false = windowed.once(*planes_and_spans(scored))
    rivals = [row for row, (_, one) in enumerate(stored) if one.is_raised]
    significance = Significance(target, names[rivals], true[rivals], design.axis)
    epsilon = significance.of(names, true, false)
    relations = [
        _relation(claim, one, propositions[claim.cause], subject, value)
        for (claim, one), value in zip(stored, epsilon.tolist(), strict=False)
    ]
    found = [row for row, r in enumerate(relations) if r.verdict in _HAVE_PROFILES]
    if found and len(rivals) > (most := max(3, _PROFILE_WORDS // true.shape[1])):
        # Few rivals are enough for the shape of a profile, and findings matter most.
        rivals = sorted(rivals, key=lambda row: relations[row].p_value)[:most]
        significance = Significance(target, names[rivals], true[rivals], design.axis)
    profiles = {row: _profile(design, significance, propositions[names[row]]) for row in found}
    return Tally(relations, [*map(profiles.get, range(len(stored)))], epsilon[len(stored) :])


def _relation(
    claim: Claim,
    seen: Frequencies,
    cause: Proposition,
    effect: Proposition | Measure,
    epsilon: float,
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
        epsilon=epsilon,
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


def _profile(design: Design, significance: Significance, cause: Proposition) -> Values:
    """Epsilon at each single lag. Of very many lags some are counted, and the rest interpolated.

    Long data is read only as far as it takes to see some thousands of occurrences.
    """
    far = horizon(design.bands.longest)
    lags = np.arange(1, far + 1)
    if far > _MOST_PROFILE_LAGS:
        spaced = (
            np.geomspace(1, far, _MOST_PROFILE_LAGS // 2),
            np.linspace(1, far, _MOST_PROFILE_LAGS // 2),
        )
        lags = np.unique(np.concatenate(spaced).round().astype(np.int64))
    words = len(design.axis.inside)
    if not len(design.axis.folds):
        share = _PROFILE_OCCURRENCES / max(bits.count(cause.planes.value), 1)
        words = min(words, max(int(words * share), _PROFILE_WORDS // 10))
    value, known = cause.planes.value[:words], cause.planes.known[:words]
    planes = np.array([value, known ^ value])
    true, false = (spreads(planes, side, lags, lags) for side in (0, 1))
    values = significance.of([cause.name] * len(lags), true, false, by_size=True)
    return np.interp(np.arange(1, far + 1), lags, values)
