"""Proposals of `a & b` and `a & !b`, where a cause does much more with a condition than without."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress

import numpy as np

from pctl.causes.design import Design
from pctl.causes.hypothesis import Hypothesis
from pctl.causes.series import Flag, Values, go_together
from pctl.causes.stretches import Stretch, stretches
from pctl.causes.tails import z_of_tail
from pctl.data import bits
from pctl.data.axis import Indices
from pctl.language.parser import parse_formula
from pctl.language.printer import show
from pctl.logic.kernels import cross_counts, spreads
from pctl.logic.study import Proposition
from pctl.logic.threads import threaded_map

_FEWEST_STEPS = 8
_WORDS = 900


@dataclass(frozen=True, eq=False)
class Proposal:
    hypothesis: Hypothesis
    proposition: Proposition
    parts: tuple[Proposition, Proposition]


def anchors(design: Design, candidates: list[Hypothesis]) -> list[Hypothesis]:
    """The would-be findings that a condition is sought for: each is one more hypothesis."""
    return [
        h
        for h in candidates
        if h.question.is_search and h.direct.z > 0 and design.is_flag(design.effects[h.effect])
    ]


def propose(design: Design, anchored: list[Hypothesis], cutoff: float) -> Iterator[Proposal]:
    """The best condition for each anchor, if its p-value could come below `cutoff` in `recheck`."""
    study = design.study
    searched = dict.fromkeys(h.question for h in anchored)
    names = list(dict.fromkeys(name for question in searched for name in question.query.causes))
    names = [name for name in names if not _is_middle_bin(study.propositions[name])]
    if len(names) < 2:
        return
    partners, tests = [study.propositions[name] for name in names], 2 * len(names)
    promising = float(z_of_tail(cutoff / tests))
    z = _interactions(design, anchored, partners, promising)
    strongest, seen = z.max(axis=(0, 2)), set()
    for index in np.argsort(-strongest)[: np.count_nonzero(strongest > promising)]:
        anchor = anchored[index]
        cause = study.propositions[anchor.direct.cause]
        for negated, place in zip(*np.nonzero(z[:, index] > promising), strict=True):
            if not _may_join(design, anchor, partners[place], bool(negated)):
                z[negated, index, place] = 0
        negated, place = np.unravel_index(z[:, index].argmax(), (2, len(names)))
        key = (anchor.effect, frozenset([cause.variables, partners[place].variables]))
        if z[negated, index, place] > promising and key not in seen:
            seen.add(key)
            both = _conjunction(cause, partners[place], bool(negated), names)
            window = replace(
                anchor.direct, cause=both.name, z=z[negated, index, place], plain_ratio=1.0
            )
            hypothesis = Hypothesis(
                anchor.question, anchor.effect, anchor.court, window, window, tests, 1.0,
                compound=Flag.of(both, design.axis),
            )  # fmt: skip
            yield Proposal(hypothesis, both, (cause, partners[place]))


def _may_join(design: Design, anchor: Hypothesis, partner: Proposition, negated: bool) -> bool:
    cause = design.study.propositions[anchor.direct.cause]
    effect = design.series[design.effects[anchor.effect]]
    # Where b comes with a or with the effect, `a & !b` only tells how far things had got.
    a, b = (Flag(p.name, (), p.planes.value, p.planes.known) for p in (cause, partner))
    pairs = [(a, b), (b, a), *([(b, effect)] if isinstance(effect, Flag) else [])]
    is_companion = negated and any(go_together(one, other, 5) for one, other in pairs)
    return not (
        is_companion
        or {*cause.variables, *effect.variables}.intersection(partner.variables)
        or partner.name not in anchor.question.query.causes
        or (partner.name, effect.name) in design.study.forbidden
    )


def _is_middle_bin(proposition: Proposition) -> bool:
    return bool(proposition.bin and 0 < proposition.bin.index < proposition.bin.count - 1)


def _interactions(
    design: Design, anchored: list[Hypothesis], partners: list[Proposition], least: float
) -> Values:
    """[negated, anchor, partner]: the z score of what the partner adds to the anchor's lift.

    It is left at 0 for an anchor that comes nowhere near `least` against one background for all.
    """
    caused, hit, overall = _counts(design, anchored, partners, after_cause=True)
    steps = bits.count(design.axis.inside)
    z = np.zeros(caused.shape)
    near = _lift_z(caused, hit, hit + overall / steps, caused + 1).max(axis=(0, 2)) > least - 1
    if near.any():
        chosen = list(compress(anchored, near))
        every, all_hits, _ = _counts(design, chosen, partners, after_cause=False)
        z[:, near] = _lift_z(caused[:, near], hit[:, near], all_hits, every)
    return z


def _counts(
    design: Design, anchored: list[Hypothesis], partners: list[Proposition], after_cause: bool
) -> tuple[Values, Values, Indices]:
    """[with the partner or without, anchor, partner]: the anchor's steps, or else all steps, and
    those of them that its effect follows. Last, [anchor, 1] all steps that its effect follows."""
    names, cause = np.unique([h.direct.cause for h in anchored], return_inverse=True)
    causes = [design.study.propositions[name].planes.value for name in names]
    effects, effect = np.unique(design.effects[[h.effect for h in anchored]], return_inverse=True)
    ahead = np.array([(-h.direct.end, -h.direct.start) for h in anchored]).T

    def count(part: Stretch) -> tuple[Indices, Indices]:
        values = np.array([*(part.cut(one.planes.value) for one in partners), part.counted])
        values &= part.counted
        steps = np.array([part.cut(one) if after_cause else part.counted for one in causes])
        follows = spreads(
            np.array([part.cut(design.flags[n].words) for n in effects]), effect, *ahead
        )
        overall = cross_counts(follows, part.counted[None])
        follows &= steps[cause]
        counts = [cross_counts(steps, values)[cause], cross_counts(follows, values)]
        return np.array(counts), overall

    parts = stretches(design.axis, design.bands.longest, words=_WORDS)
    counts, overall = reduce(lambda a, b: (a[0] + b[0], a[1] + b[1]), threaded_map(count, parts))
    sides = np.array([counts[..., :-1], counts[..., -1:] - counts[..., :-1]], np.float64)
    return sides[:, 0], sides[:, 1], overall


def _lift_z(caused: Values, hit: Values, all_hits: Values, steps: Values) -> Values:
    """From counts with the partner and without: of the anchor's steps, and of all."""
    with np.errstate(divide="ignore", invalid="ignore"):
        chance, background = hit / caused, (all_hits - hit) / (steps - caused)
        lift = chance - background
        # Where the partner only lowers the background, more room is left for any cause to fill.
        power = lift / (1 - background)
        pooled = hit.sum(axis=0) / caused.sum(axis=0)
        error = np.sqrt(pooled * (1 - pooled) * (1 / caused).sum(axis=0))
        z = (lift - lift[::-1]) / error
    needed = (power[::-1] < power / 2) & (lift > 0) & (caused.min(axis=0) >= _FEWEST_STEPS)
    return np.where(needed, np.nan_to_num(z), 0)


def _conjunction(a: Proposition, b: Proposition, negated: bool, order: list[str]) -> Proposition:
    if not negated and a.name in order[order.index(b.name) :]:
        a, b = b, a
    formula = show(parse_formula(f"({a.formula}) & {'!' * negated}({b.formula})"))
    planes = a.planes & (~b.planes if negated else b.planes)
    return Proposition(formula, formula, (*a.variables, *b.variables), planes)
