"""Proposals of `a & b` and `a & !b`, where a cause does much more with a condition than without."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pctl.causes.design import Design
from pctl.causes.hypotheses import Estimate, Hypothesis, Window
from pctl.causes.series import Flag, Values
from pctl.data import bits
from pctl.language.parser import parse_formula
from pctl.language.printer import show
from pctl.logic.kernels import cross_counts
from pctl.logic.study import Proposition
from pctl.logic.temporal import spread

_PROMISING_Z = 3.5
_FEWEST_STEPS = 8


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


def propose(design: Design, anchored: list[Hypothesis]) -> Iterator[Proposal]:
    """The best condition for each anchor, if it is promising. `recheck` is its real test."""
    study = design.study
    searched = {h.question for h in anchored}
    names = list(dict.fromkeys(name for question in searched for name in question.query.causes))
    names = [name for name in names if not _is_middle_bin(study.propositions[name])]
    if len(names) < 2:
        return
    partners = [study.propositions[name] for name in names]
    z = _interactions(design, anchored, partners)
    seen = set()
    for index in np.argsort(-z.max(axis=(0, 2))):
        anchor = anchored[index]
        cause = study.propositions[anchor.direct.cause]
        effect = design.series[design.effects[anchor.effect]]
        taken = {*cause.variables, *effect.variables}
        for negated, place in zip(*np.nonzero(z[:, index] > _PROMISING_Z), strict=True):
            partner = partners[place]
            if (
                taken.intersection(partner.variables)
                or partner.name not in anchor.question.query.causes
                or (partner.name, effect.name) in study.forbidden
            ):
                z[negated, index, place] = 0
        negated, place = np.unravel_index(z[:, index].argmax(), (2, len(names)))
        key = (anchor.effect, frozenset([cause.variables, partners[place].variables]))
        if z[negated, index, place] > _PROMISING_Z and key not in seen:
            seen.add(key)
            both = _conjunction(cause, partners[place], bool(negated), names)
            window = anchor.direct
            window = Window(
                both.name,
                window.series,
                window.start,
                window.end,
                z[negated, index, place],
                Estimate(),
            )
            hypothesis = Hypothesis(
                anchor.question, anchor.effect, anchor.court, window, window, 2 * len(names), 1.0,
                compound=Flag.of(both, design.axis),
            )  # fmt: skip
            yield Proposal(hypothesis, both, (cause, partners[place]))


def _is_middle_bin(proposition: Proposition) -> bool:
    return bool(proposition.bin and 0 < proposition.bin.index < proposition.bin.count - 1)


def _interactions(
    design: Design, anchored: list[Hypothesis], partners: list[Proposition]
) -> Values:
    """[negated, anchor, partner]: the z score of what the partner adds to the anchor's lift."""
    rows = np.empty((3, len(anchored), len(design.axis.inside)), np.uint64)
    for index, anchor in enumerate(anchored):
        window, effect = anchor.direct, design.flags[design.effects[anchor.effect]]
        rows[0, index] = design.study.propositions[window.cause].planes.value
        rows[2, index] = spread(effect.words, -window.end, -window.start) & design.axis.inside
        rows[1, index] = rows[0, index] & rows[2, index]
    rows = rows.reshape(-1, rows.shape[2])
    values = np.array([partner.planes.value for partner in partners])
    counts = cross_counts(np.vstack([rows, design.axis.inside]), values).astype(float)
    with_partner = np.array(
        [*counts[:-1].reshape(3, len(anchored), -1), np.tile(counts[-1], (len(anchored), 1))]
    )
    totals = np.append(
        np.bitwise_count(rows).sum(axis=1),
        np.full(len(anchored), design.axis.count(design.axis.inside)),
    )
    sides = np.array([with_partner, totals.reshape(4, -1, 1) - with_partner])
    caused, hit, all_hits, steps = sides.transpose(1, 0, 2, 3)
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
