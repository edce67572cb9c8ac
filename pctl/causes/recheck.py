"""A second test of each would-be finding, step by step, against the few rivals that matter.

The shared regression is linear, fills gaps and takes steps as independent. Each of those can
manufacture a cause. This test does none of them, and a finding has to pass both.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pctl.causes.context import ENTITY
from pctl.causes.design import Design
from pctl.causes.direct_effect import Adjustment
from pctl.causes.evidence import Evidence
from pctl.causes.exposure import Exposure
from pctl.causes.hypotheses import Hypothesis
from pctl.causes.lags import Bands
from pctl.causes.sample import Sample, Term, choose_rows
from pctl.causes.series import Flag, Level
from pctl.causes.tails import z_of_t
from pctl.logic.study import horizon

SHARED_BURSTS = "bursts of activity that both share"
SLACK = 0.7
"""How far this test may raise a z score: it is the sharper one where causes are sparse."""
_CLEAR_Z = 10.0
_FEWEST_ROWS_KEPT = 0.25


@dataclass(frozen=True)
class Rival:
    """A series of the design in the window in which it bears on an effect."""

    series: int
    start: int
    end: int
    z: float


def slack(design: Design, evidence: Evidence, hypothesis: Hypothesis) -> float:
    """None where hidden drivers show: only the regression on all series adjusts for those."""
    is_sparse = design.is_flag(design.effects[hypothesis.effect]) and design.is_flag(
        hypothesis.direct.series
    )
    return SLACK if is_sparse and evidence.spread < 1.1 and hypothesis.direct.z > 0 else 0.0


class Recheck:
    """Judges hypotheses that have one effect and one court, and writes the result into them."""

    def __init__(
        self,
        evidence: Evidence,
        exposure: Exposure,
        candidates: list[Hypothesis],
        rivals: list[Rival],
    ) -> None:
        self._evidence, self._candidates = evidence, candidates
        self._court = court = evidence.courts[candidates[0].court]
        self._design = design = court.regression.design
        self._effect_number = int(design.effects[candidates[0].effect])
        self._effect = design.series[self._effect_number]
        self._coarse = Bands.up_to(design.bands.longest, 8).lags()
        self._owner: dict[Term, int] = dict(self._own_past())
        for rival in rivals:
            self._owner |= dict(self._rival_terms(rival))
        self._carriers = {h: self._carrier(h) for h in candidates}
        judged = [self._term(h) for h in candidates]
        flanks = [flank for term in judged for flank in self._flanks(term)]
        terms = list(dict.fromkeys([*self._owner, *judged, *self._carriers.values(), *flanks]))
        weakest = max(min(abs(h.direct.z) for h in candidates), 1.0)
        watched = judged + [Term(design.series[r.series], r.start, r.end) for r in rivals]
        context = court.regression.context
        share = (2 * _CLEAR_Z / weakest) ** 2
        rows = choose_rows(self._effect, watched, len(terms), share, exposure, context)
        self._sample = Sample(self._effect, terms, rows, context) if len(rows.positions) else None
        length = np.clip(design.axis.size // 300, 1, 8 * design.bands.longest)
        self._by_entity = ENTITY in court.released
        self._blocks = (
            design.axis.entity_at(rows.positions) if self._by_entity else rows.positions // length
        )

    def run(self, cutoff: float) -> None:
        """Compounds come first. One with a p-value below `cutoff` is then a rival of the others."""
        accepted: list[Hypothesis] = []
        for hypothesis in sorted(
            self._candidates, key=lambda h: (not h.compound, -abs(h.direct.z))
        ):
            before = hypothesis.direct.z
            self._judge(hypothesis, [self._term(compound) for compound in accepted])
            if hypothesis.compound and hypothesis.direct.z > 0 and hypothesis.p_value() < cutoff:
                accepted.append(hypothesis)
            elif hypothesis.compound:
                hypothesis.direct = replace(hypothesis.direct, z=0.0)
            elif abs(hypothesis.direct.z) < abs(before) / 2 and not hypothesis.explained_by:
                variables = set(self._term(hypothesis).series.variables)
                wholes = [h.compound for h in accepted if h.compound]
                hypothesis.explained_by = tuple(
                    w.name for w in wholes if variables <= set(w.variables)
                )

    def _judge(self, hypothesis: Hypothesis, compounds: list[Term]) -> None:
        sample, window, term = self._sample, hypothesis.direct, self._term(hypothesis)
        if sample is None:
            hypothesis.direct = replace(window, z=0.0)
            return
        terms = [
            t for t, owner in self._owner.items() if self._is_rival(owner, hypothesis)
        ] + compounds
        rivals = [sample.CONSTANT, *(sample.place[t] for t in terms)]
        keep = self._observed(sample, term, terms)
        adjustment = Adjustment(sample, rivals, keep, self._blocks)
        slope = adjustment.slope(sample.place[term], sample.EFFECT)
        allowed = abs(window.z) + slack(self._design, self._evidence, hypothesis)
        z = slope.z
        if isinstance(self._effect, Flag) and not np.isnan(slope.value):
            sharpen = allowed > abs(window.z) and abs(window.z) < 6
            z = adjustment.event_z(sample.place[term], sharpen) / slope.bunching**0.5
            if self._by_entity or slope.bunching > 2:
                z = z_of_t(z, slope.freedom)
        size = slope
        carrier = self._carriers[hypothesis]
        if isinstance(self._effect, Level) or carrier != term:
            size = adjustment.slope(sample.place[carrier], sample.RAW)
        if carrier != term:
            z = abs(z) * np.sign(size.value) if z * self._series_sign(hypothesis) > 0 else 0.0
            if hypothesis.is_secondary:
                # Its own score pays for no search: the window came from the measure.
                z = np.sign(z) * min(abs(z), abs(size.z))
        z = min(max(np.nan_to_num(z) * np.sign(window.z), 0.0), allowed)
        if z and (kept := self._beyond_bursts(sample, term, rivals, keep)) < 1:
            z, hypothesis.explained_by = z * kept, (SHARED_BURSTS,)
        hypothesis.direct = replace(
            window, z=float(z * np.sign(window.z)), estimate=size.estimate()
        )

    def _series_sign(self, hypothesis: Hypothesis) -> float:
        """The sign that the first test gave to the series that a bin is judged by."""
        sample = self._sample
        assert sample is not None
        term, carrier = (
            sample.place[self._term(hypothesis)],
            sample.place[self._carriers[hypothesis]],
        )
        return float(np.sign(sample.gram[term, carrier] * hypothesis.direct.z))

    def _observed(self, sample: Sample, term: Term, rivals: list[Term]) -> NDArray[np.bool_]:
        """The rows on which the cause is seen, and each rival whose gaps it could stand in for."""
        inside = self._design.axis.inside
        keep = np.ones(len(sample.weights), bool)
        if not np.array_equal(term.series.known, inside):
            keep &= sample.at(term.partly_known())
        if all(np.array_equal(rival.series.known, inside) for rival in rivals):
            return keep
        places = [sample.place[term], sample.EFFECT, *(sample.place[rival] for rival in rivals)]
        scale = sample.scale[places]
        precision = np.linalg.inv(
            sample.gram[np.ix_(places, places)] / scale / scale[:, None]
            + 1e-7 * np.eye(len(places))
        )
        partial = precision[:2, 2:] / np.sqrt(
            np.outer(precision.diagonal()[:2], precision.diagonal()[2:])
        )
        # About the z score that the cause would gain if the rival were left out altogether.
        leaks = np.abs(partial[0] * partial[1]) * np.sqrt(
            sample.weights.sum() / (1 - partial[1] ** 2)
        )
        fewest = _FEWEST_ROWS_KEPT * (sample.weights @ keep)
        for rival in np.argsort(-leaks)[: np.count_nonzero(leaks > 1)]:
            if not np.array_equal(rivals[rival].series.known, inside):
                fewer = keep & sample.at(rivals[rival].fully_known())
                keep = fewer if sample.weights @ fewer >= fewest else keep
        return keep

    def _beyond_bursts(
        self, sample: Sample, term: Term, rivals: list[int], keep: NDArray[np.bool_]
    ) -> float:
        """The share of a term's effect that does not also show both long before and after it.

        No cause acts backwards, so what shows on both sides is a state that drives both series.
        """
        flanks = self._flanks(term)
        if not flanks:
            return 1.0
        places, gram = [sample.place[t] for t in (term, *flanks)], sample.gram_within(keep)
        mixes = sample.solve(gram, rivals, [*places, sample.EFFECT])
        left = mixes @ gram @ mixes.T
        precision = np.linalg.pinv(left[:3, :3], 1e-9)
        slopes = precision @ left[:3, 3]
        errors = np.sqrt(np.abs(precision.diagonal()) * left[3, 3] / (sample.weights @ keep))
        slopes *= np.sign(slopes[0])
        if not (slopes[1:] > 1.5 * errors[1:]).all():
            return 1.0
        return float(max(0.0, 1 - 2 * slopes[1:].min() / slopes[0]))

    def _flanks(self, term: Term) -> list[Term]:
        longest = self._design.bands.longest
        if (
            not isinstance(term.series, Flag)
            or 2 * (term.end - term.start + 1) < longest
            or self._court.released
        ):
            return []
        far = horizon(longest)
        return [Term(term.series, longest + 1, far), Term(term.series, longest - far, -1)]

    def _term(self, hypothesis: Hypothesis) -> Term:
        window = hypothesis.direct
        return Term(
            hypothesis.compound or self._design.series[window.series], window.start, window.end
        )

    def _carrier(self, hypothesis: Hypothesis) -> Term:
        """The proposition itself, where a shape of its measure was judged for it."""
        term, design = self._term(hypothesis), self._design
        if term.series.name == hypothesis.direct.cause:
            return term
        return replace(
            term, series=Flag.of(design.study.propositions[hypothesis.direct.cause], design.axis)
        )

    def _is_rival(self, owner: int, hypothesis: Hypothesis) -> bool:
        design, series = self._design, hypothesis.direct.series
        if hypothesis.compound:
            return True
        if design.source_of[owner] == design.source_of[series]:
            return False
        if design.groups[owner] == design.groups[series]:
            sources = (design.sources[design.source_of[one]] for one in (owner, series))
            both_flags = all(design.is_flag(one.series[-1]) for one in sources)
            if not (both_flags and hypothesis.question.is_search):
                return False
        tied = self._evidence.tied.get((series, hypothesis.effect), ())
        is_sibling = design.groups[owner] == design.groups[series]
        return not any(
            owner == t if is_sibling else design.groups[owner] == design.groups[t] for t in tied
        )

    def _own_past(self) -> list[tuple[Term, int]]:
        design, number = self._design, self._effect_number
        own = np.flatnonzero((design.groups == design.groups[number]) & design.is_rival).tolist()
        terms = []
        for one in (
            own if len(own) <= 6 else [s for s in own if s == number or not design.is_flag(s)]
        ):
            series = design.series[one]
            is_main = one == number or getattr(series, "shape", None) == "value"
            lags = self._coarse if is_main else [(1, 1), (1, design.bands.longest)]
            if is_main and ENTITY not in self._court.released:
                lags = [*lags, (design.bands.longest + 1, horizon(design.bands.longest))]
            terms += [(Term(series, start, end), one) for start, end in lags]
        return terms

    def _rival_terms(self, rival: Rival) -> list[tuple[Term, int]]:
        design, terms = self._design, []
        for one in design.sources[design.source_of[rival.series]].series:
            series = design.series[one]
            lags = self._coarse if getattr(series, "shape", None) == "value" else []
            terms += [
                (Term(series, start, end), one) for start, end in [*lags, (rival.start, rival.end)]
            ]
        return terms
