"""From the first test to final z scores: who is tested again, and against which rivals."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from pctl.causes.compounds import anchors, propose
from pctl.causes.design import Design
from pctl.causes.doubt import is_a_faint_leak, leaves_no_doubt
from pctl.causes.evidence import RIVAL_Z, Evidence
from pctl.causes.exposure import Exposure
from pctl.causes.hypothesis import Hypothesis
from pctl.causes.recheck import Recheck
from pctl.causes.tails import CLEAR_Z, LEVEL, LOCAL_LEVEL, q_values
from pctl.causes.terms import Rival, Terms
from pctl.logic.study import Proposition
from pctl.logic.threads import threaded_map
from pctl.progress import Progress

_MOST_RIVALS = 24
_SLACK = 0.7


@dataclass(frozen=True, eq=False)
class Outcome:
    hypotheses: list[Hypothesis]
    count: int
    """All hypotheses, with those too weak to be listed."""
    compounds: dict[str, Proposition]
    rivals: dict[int, list[Rival]]


def hold_trial(
    evidence: Evidence,
    exposure: Exposure,
    hypotheses: list[Hypothesis],
    count: int,
    progress: Progress,
) -> Outcome:
    design = evidence.design
    for h in hypotheses:
        if h.p_value() < LEVEL and is_a_faint_leak(evidence, h):
            h.direct = replace(h.direct, z=0.0)
    p = np.array([h.p_value() for h in hypotheses])
    passing = q_values(p, count) < LEVEL
    # Once the second test has moved the others, somewhat more than passes now could pass.
    bar = max(2 * p[passing].max(initial=0), LOCAL_LEVEL / count)
    # Only where several findings are weak are there likely to be weaker ones to look for.
    has_weak = sum(abs(h.direct.z) < CLEAR_Z for h in compress(hypotheses, passing)) > 1
    for h in hypotheses:
        h.is_sharpened = _can_be_sharpened(evidence, h)
        h.slack = _SLACK * (h.is_sharpened and has_weak)
    passing = np.array([h.p_value(h.direct.z + h.slack) < bar for h in hypotheses])
    candidates = [h for h, passes in zip(hypotheses, passing, strict=True) if passes]
    # A hypothesis that was written out gets the better interval, whatever its verdict.
    candidates += [
        h
        for h, passes in zip(hypotheses, passing, strict=True)
        if not (passes or h.question.is_search or h.question.threshold)
    ]
    anchored = anchors(design, candidates)
    count += len(anchored)
    # A compound can take the place of its parts, so no other finding helps it over the line.
    cutoff = LEVEL / 5 / count
    proposals = list(propose(design, anchored, cutoff))
    rivals = _rivals(design, evidence)
    # With few hypotheses, a finding can be weaker than it takes to be a rival unasked.
    for h in candidates:
        window, known = h.direct, rivals.setdefault(h.effect, [])
        groups = design.groups[[design.effects[h.effect], *(rival.series for rival in known)]]
        is_new = design.groups[window.series] not in groups
        if is_new and h.p_value() < bar and len(known) < _MOST_RIVALS:
            known.append(Rival(window.series, window.start, window.end, window.z))
    dockets = defaultdict(list)
    for hypothesis in [*candidates, *(proposal.hypothesis for proposal in proposals)]:
        dockets[hypothesis.effect, hypothesis.court, hypothesis.subject(design)].append(hypothesis)
    parts = defaultdict(list)
    for proposal in proposals:
        window = proposal.hypothesis.direct
        for part in proposal.parts:
            series = design.index[design.source_name(part.name)]
            parts[proposal.hypothesis.effect].append(Rival(series, window.start, window.end, 0.0))
    hearings = []
    for (effect, *_), docket in dockets.items():
        against = rivals.get(effect, []) + parts[effect]
        if not parts[effect]:
            docket = [h for h in docket if not leaves_no_doubt(evidence, exposure, h, against)]
        if docket:
            hearings.append(Terms(evidence, docket, against))
    heard = threaded_map(lambda terms: Recheck(evidence, exposure, terms).run(cutoff), hearings)
    for done, _ in enumerate(heard, 1):
        progress("Testing findings", done, len(hearings))
    kept = [proposal for proposal in proposals if proposal.hypothesis.direct.z]
    return Outcome(
        [*hypotheses, *(proposal.hypothesis for proposal in kept)],
        count,
        {proposal.proposition.name: proposal.proposition for proposal in kept},
        rivals,
    )


def _can_be_sharpened(evidence: Evidence, hypothesis: Hypothesis) -> bool:
    """For a weak link between flags, the second test can be the sharper of the two.

    Not where there may be hidden drivers, which the regression on all series adjusts for better,
    and not on long data, where the second look costs much and finds only the faintest links.
    """
    design, window = evidence.design, hypothesis.direct
    if not 0 < window.z < CLEAR_Z or design.is_long:
        return False
    pair = int(design.effects[hypothesis.effect]), window.series
    may_be_driven = evidence.spread > 1.1 or evidence.moments.have_memory(*pair)
    return design.is_flag(max(pair)) and not (may_be_driven or hypothesis.court)


def _rivals(design: Design, evidence: Evidence) -> dict[int, list[Rival]]:
    """For each effect, the sources that bear on it, asked about or not, strongest first."""
    pairs, bands = evidence.direct, design.bands
    first, last, z = evidence.strongest
    rivals: dict[int, dict[int, Rival]] = defaultdict(dict)
    strong = np.flatnonzero(np.abs(z) > RIVAL_Z * evidence.spread)
    for row in strong[np.argsort(-np.abs(z[strong]))]:
        series, effect = int(pairs.series[row]), int(pairs.effect[row])
        if design.groups[series] != design.groups[design.effects[effect]]:
            rival = Rival(series, int(bands.starts[first[row]]), int(bands.ends[last[row]]), z[row])
            rivals[effect].setdefault(design.source_of[series], rival)
    return {effect: list(found.values())[:_MOST_RIVALS] for effect, found in rivals.items()}
