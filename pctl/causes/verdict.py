"""Each hypothesis's q-value over the whole run, and whether it is a finding or is explained away."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from pctl.causes.design import Design
from pctl.causes.evidence import Evidence
from pctl.causes.explained_by import Accounts
from pctl.causes.findings import Verdict
from pctl.causes.hypotheses import Hypothesis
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
    names: dict[int, dict[int, str]] = defaultdict(dict)
    for effect, rivals in outcome.rivals.items():
        for rival in reversed(rivals):
            names[effect][rival.series] = design.source_name(design.series[rival.series].name)
    for index in np.argsort(-p):
        if q[index] < LEVEL and not hypotheses[index].compound:
            window = hypotheses[index].direct
            names[hypotheses[index].effect].pop(window.series, None)
            names[hypotheses[index].effect][window.series] = window.cause

    @cache
    def accounts(court: int, effect: int) -> Accounts:
        return Accounts(evidence.courts[court].regression, effect, names[effect])

    def called(others: list[int], effect: int) -> tuple[str, ...]:
        sources = {design.source_of[series]: name for series, name in names[effect].items()}
        return tuple(sources.get(design.source_of[s], design.series[s].name) for s in others)

    for index, h in enumerate(hypotheses):
        query, is_found = h.question.query, q[index] < LEVEL
        beyond_chance = (plain_q if h.question.is_search else plain_p)[index] < LEVEL
        if h.question.is_search and not (
            is_found or beyond_chance or h.is_sampled and h.plain.z > 0
        ):
            continue
        if h.compound and not is_found:
            continue
        finding, explained_by = None, ()
        pair = (h.direct.series, h.effect)
        if is_found:
            explained_by = () if h.compound else called(evidence.tied.get(pair, []), h.effect)
            finding = Verdict.TIED if explained_by else Verdict.SIGNIFICANT
            finding = finding if h.direct.z > 0 else Verdict.PREVENTIVE
        elif beyond_chance:
            explained_by = h.explained_by or called(evidence.beaten_by.get(pair, []), h.effect)
            explained_by = explained_by or (
                accounts(h.court, h.effect).of(h.plain) if _shrank(h) else ()
            )
        window = h.direct if is_found or _same_window(h) else h.plain
        start, end = (
            (window.start, window.end) if h.question.is_search else (query.start, query.end)
        )
        yield (
            design.series[design.effects[h.effect]].name,
            Claim(
                window.cause, start, end, query.kind, window.estimate,
                float(p[index]), float(q[index]), finding, bool(beyond_chance), explained_by,
            ),
        )  # fmt: skip


def _same_window(h: Hypothesis) -> bool:
    return (h.direct.cause, h.direct.start, h.direct.end) == (
        h.plain.cause,
        h.plain.start,
        h.plain.end,
    )


def _shrank(h: Hypothesis) -> bool:
    """Whether holding things fixed took the association away, rather than leaving it short of proof."""
    return h.direct.z < 0.7 * h.plain.z
