"""Which findings of the shared regression need no second test, to stand or to fall."""

import numpy as np

from pctl.causes.evidence import Evidence
from pctl.causes.exposure import Exposure
from pctl.causes.hypothesis import Hypothesis
from pctl.causes.short_traces import has_short_traces
from pctl.causes.terms import Rival

_NO_DOUBT_Z = 8.0
_FEWEST_HITS = 20
_SLIGHT_Z = 3.0


def is_a_faint_leak(evidence: Evidence, hypothesis: Hypothesis) -> bool:
    """Whether a link between events is both faint and a small part of what its rivals move.

    Chances do not quite add, and on long data what they lack is enough for such a z score.
    """
    design, window = evidence.design, hypothesis.direct
    pair = [int(design.effects[hypothesis.effect]), window.series]
    return (
        design.is_long
        and hypothesis.question.is_search
        and abs(window.z) < _NO_DOUBT_Z
        and not 0.4 < abs(window.plain_ratio) < 4
        and not (hypothesis.court or len(design.axis.folds))
        and bool(evidence.moments.is_event[pair].all())
    )


def leaves_no_doubt(
    evidence: Evidence, exposure: Exposure, hypothesis: Hypothesis, rivals: list[Rival]
) -> bool:
    """Whether none of the faults that the second test looks for can be behind this z score.

    That takes events without gaps that neither last nor come in shared bursts,
    and no rival that is both strong enough and enough like the cause to leak this much.
    """
    moments = evidence.moments
    design, window = moments.design, hypothesis.direct
    pair = [int(design.effects[hypothesis.effect]), window.series]
    own = design.bands.covering(window.start, window.end)
    is_clear = window.z >= _NO_DOUBT_Z
    involved = [*pair, *(rival.series for rival in rivals)]
    if (
        not (is_clear or design.is_long)
        or window.plain_ratio < 0.6
        or hypothesis.court
        or window.cause != design.series[window.series].name
        or not design.bands.are_single
        or not all(design.is_flag(s) and design.is_complete[s] for s in involved)
        or not moments.is_event[pair].all()
        or moments.hits[window.series, own[0] : own[1] + 1, hypothesis.effect].sum() < _FEWEST_HITS
    ):
        return False
    if window.z < 0 and has_short_traces(design.axis, exposure):
        return False
    # Bursts that two series share make each resemble itself at least as much as the other.
    shared = np.sqrt(moments.burstiness[pair].clip(0).prod())
    leaks = [2 * shared * np.sqrt(moments.steps * (window.end - window.start + 1))]
    for rival in rivals:
        if rival.series != window.series:
            other = design.bands.covering(rival.start, rival.end)
            leaks.append(moments.correlation(window.series, own, rival.series, other) * rival.z)
    return bool(
        np.abs(leaks).max() < (window.z if is_clear and not exposure.lacks_pasts else _SLIGHT_Z)
    )
