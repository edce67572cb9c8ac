"""Each hypothesis's q-value, and whether it is a finding or is explained away."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import compress

import numpy as np

from pctl.causes.design import Design
from pctl.causes.evidence import Evidence
from pctl.causes.explained_by import Accounts
from pctl.causes.findings import Verdict
from pctl.causes.hypothesis import Hypothesis, Window
from pctl.causes.relations import Claim
from pctl.causes.tails import LEVEL, q_values
from pctl.causes.trial import Outcome


def claims(design: Design, evidence: Evidence, outcome: Outcome) -> Iterator[tuple[str, Claim]]:
    """The claims worth counting, each with the name of its effect."""
    hypotheses = outcome.hypotheses
    p = np.array([h.p_value() for h in hypotheses])
    q = q_values(p, outcome.count)
    plain_p = np.array([h.plain_p_value for h in hypotheses])
    plain_q = q_values(plain_p, outcome.count)
    superseded = _superseded(design, hypotheses, q < LEVEL)
    # A rival that was itself a candidate, and is no finding, explains nothing.
    tested = [(int(design.source_of[h.direct.series]), h.effect) for h in hypotheses]
    rejected = set(tested) - set(compress(tested, q < LEVEL))
    found: dict[int, list[Window]] = defaultdict(list)
    for index in np.argsort(-p):
        h = hypotheses[index]
        if q[index] < LEVEL and not h.compound and h not in superseded:
            found[h.subject(design)].append(h.direct)

    @cache
    def names(effect: int, subject: int) -> dict[int, str]:
        """What to call each series that bears on an effect. The strongest come last."""
        rivals = [rival.series for rival in reversed(outcome.rivals.get(effect, []))]
        rivals = [one for one in rivals if (design.source_of[one], effect) not in rejected]
        named = {series: design.source_name(design.series[series].name) for series in rivals}
        for window in found[subject]:
            named.pop(window.series, None)
            named[window.series] = window.cause
        return named

    @cache
    def accounts(court: int, effect: int) -> Accounts:
        named = names(effect, int(design.effects[effect]))
        return Accounts(evidence.courts[court].regression, effect, named)

    def called(others: list[int], h: Hypothesis) -> tuple[str, ...]:
        if not others:
            return ()
        named = names(h.effect, h.subject(design))
        sources = {design.source_of[series]: name for series, name in named.items()}
        return tuple(sources.get(design.source_of[s], design.series[s].name) for s in others)

    for index, h in enumerate(hypotheses):
        if h in superseded:
            continue
        query, is_found = h.question.query, q[index] < LEVEL
        beyond_chance = (plain_q if h.question.is_search else plain_p)[index] < LEVEL
        if h.question.is_search and not (
            is_found or beyond_chance or (h.is_sampled and h.plain.z > 0)
        ):
            continue
        if h.compound and not is_found:
            continue
        finding: Verdict | None = None
        explained_by: tuple[str, ...] = ()
        pair = (h.direct.series, h.effect)
        if is_found:
            explained_by = () if h.compound else called(evidence.tied.get(pair, []), h)
            finding = Verdict.TIED if explained_by else Verdict.SIGNIFICANT
            finding = finding if h.direct.z > 0 else Verdict.PREVENTIVE
        elif beyond_chance:
            explained_by = h.explained_by or called(evidence.beaten_by.get(pair, []), h)
            explained_by = explained_by or (
                accounts(h.court, h.effect).of(h.plain) if _shrank(h) else ()
            )
        window = h.direct if is_found or _same_window(h) else h.plain
        start, end = (
            (window.start, window.end) if h.question.is_search else (query.start, query.end)
        )
        yield (
            design.series[h.subject(design)].name,
            Claim(
                window.cause, start, end, query.kind, window.estimate,
                float(p[index]), float(q[index]), finding, bool(beyond_chance), explained_by,
            ),
        )  # fmt: skip


def _superseded(design: Design, hypotheses: list[Hypothesis], found: np.ndarray) -> set[Hypothesis]:
    """A measure speaks for a threshold on it only with a finding that the threshold lacks."""
    if not design.thresholds:
        return set()

    def pair(h: Hypothesis) -> tuple[int, int, int, bool]:
        source = int(design.source_of[h.direct.series])
        return id(h.question.query), source, h.subject(design), bool(h.compound)

    findings = [h for h, is_found in zip(hypotheses, found, strict=True) if is_found]
    own = {pair(h) for h in findings if not h.question.threshold}
    lent = {h for h in findings if h.question.threshold and pair(h) not in own}
    taken = {(pair(h), h.question.is_search or h.direct.cause) for h in lent}
    return {
        h
        for h in hypotheses
        if h not in lent
        and (h.question.threshold or (pair(h), h.question.is_search or h.direct.cause) in taken)
    }


def _same_window(h: Hypothesis) -> bool:
    return (h.direct.cause, h.direct.start, h.direct.end) == (
        h.plain.cause,
        h.plain.start,
        h.plain.end,
    )


def _shrank(h: Hypothesis) -> bool:
    """Whether holding things fixed took the association away, or just left it short of proof."""
    return h.direct.z < 0.7 * h.plain.z
