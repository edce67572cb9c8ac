"""From the first test's evidence to final z scores: who is tested again, and against which rivals."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from pctl.causes.compounds import anchors, propose
from pctl.causes.design import Design
from pctl.causes.evidence import Evidence
from pctl.causes.exposure import Exposure
from pctl.causes.hypotheses import Hypothesis
from pctl.causes.recheck import Recheck, slack
from pctl.causes.terms import Rival, Terms
from pctl.causes.tails import LEVEL, q_values
from pctl.logic.study import Proposition
from pctl.progress import Progress

_RIVAL_Z = 3.5
_MOST_RIVALS = 24
_LARGE = 4_000_000
"""Steps times effects, above which findings that leave no doubt are not tested again."""
_NO_DOUBT_Z = 12.0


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
    hopeful = [h.p_value(h.direct.z + slack(evidence, h)) for h in hypotheses]
    passing = q_values(np.array(hopeful), count) < LEVEL
    candidates = [h for h, passes in zip(hypotheses, passing, strict=True) if passes]
    # A hypothesis that was written out gets the better interval, whatever its verdict.
    candidates += [
        h
        for h, passes in zip(hypotheses, passing, strict=True)
        if not (passes or h.question.is_search or h.question.threshold)
    ]
    anchored = anchors(design, candidates)
    proposals = list(propose(design, anchored))
    count += len(anchored)
    rivals = _rivals(design, evidence)
    dockets = defaultdict(list)
    for hypothesis in [*candidates, *(proposal.hypothesis for proposal in proposals)]:
        dockets[hypothesis.effect, hypothesis.court, hypothesis.subject(design)].append(hypothesis)
    parts = defaultdict(list)
    for proposal in proposals:
        window = proposal.hypothesis.direct
        for part in proposal.parts:
            series = design.index[design.source_name(part.name)]
            parts[proposal.hypothesis.effect].append(Rival(series, window.start, window.end, 0.0))
    cutoff = LEVEL * max(1, passing.sum() / 3) / count
    is_large = design.axis.size * len(design.effects) > _LARGE
    for done, ((effect, *_), docket) in enumerate(dockets.items()):
        progress("Testing findings", done, len(dockets))
        against = rivals.get(effect, []) + parts[effect]
        if is_large and not parts[effect]:
            docket = [h for h in docket if not _leaves_no_doubt(evidence, h, against)]
        if docket:
            Recheck(evidence, exposure, Terms(evidence, docket, against)).run(cutoff)
    kept = [proposal for proposal in proposals if proposal.hypothesis.direct.z]
    return Outcome(
        [*hypotheses, *(proposal.hypothesis for proposal in kept)],
        count,
        {proposal.proposition.name: proposal.proposition for proposal in kept},
        rivals,
    )


def _rivals(design: Design, evidence: Evidence) -> dict[int, list[Rival]]:
    """For each effect, the sources that bear on it, asked about or not, strongest first."""
    pairs, bands = evidence.direct, design.bands
    first, last, z = evidence.strongest
    rivals: dict[int, dict[int, Rival]] = defaultdict(dict)
    strong = np.flatnonzero(np.abs(z) > _RIVAL_Z * evidence.spread)
    for row in strong[np.argsort(-np.abs(z[strong]))]:
        series, effect = int(pairs.series[row]), int(pairs.effect[row])
        if design.groups[series] != design.groups[design.effects[effect]]:
            rival = Rival(series, int(bands.starts[first[row]]), int(bands.ends[last[row]]), z[row])
            rivals[effect].setdefault(design.source_of[series], rival)
    return {effect: list(found.values())[:_MOST_RIVALS] for effect, found in rivals.items()}


def _leaves_no_doubt(evidence: Evidence, hypothesis: Hypothesis, rivals: list[Rival]) -> bool:
    """Whether none of the faults that the second test looks for can be behind this z score."""
    moments = evidence.courts[0].regression.moments
    design, window = moments.design, hypothesis.direct
    effect = int(design.effects[hypothesis.effect])
    involved = [effect, window.series, *(rival.series for rival in rivals)]
    if (
        window.z < _NO_DOUBT_Z
        or hypothesis.court
        or (window.end - window.start + 1) > 0.8 * design.bands.longest
        or not all(design.is_flag(s) and design.is_complete[s] for s in involved)
        or moments.memory[[effect, window.series]].max() > 0.25
    ):
        return False
    own = design.bands.covering(window.start, window.end)
    for rival in rivals:
        if rival.series != window.series:
            other = design.bands.covering(rival.start, rival.end)
            if (
                abs(moments.correlation(window.series, own, rival.series, other) * rival.z)
                > window.z / 3
            ):
                return False
    return True
