"""A second test of each would-be finding, step by step, against the few rivals that matter.

The shared regression is linear, fills gaps and takes steps as independent. Each of those can
manufacture a cause. This test does none of them, and a finding has to pass both.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pctl.causes.context import ENTITY
from pctl.causes.direct_effect import Adjustment, Slope
from pctl.causes.evidence import Evidence
from pctl.causes.exposure import Exposure
from pctl.causes.hypothesis import Hypothesis
from pctl.causes.sample import Sample, Term, choose_rows
from pctl.causes.series import Level
from pctl.causes.short_traces import has_short_traces, in_halves
from pctl.causes.tails import z_of_t
from pctl.causes.terms import Terms
from pctl.causes.vetoes import Vetoes

_AMPLE_Z = 20.0
_MOST_CELLS, _ROWS_ALWAYS = 1_500_000, 50_000
_FEWEST_ROWS_KEPT = 0.25
_AGREES_Z = 1.64
"""What a bin or a threshold has to show by itself, where its measure has the evidence."""


class Recheck:
    """Judges the hypotheses of `terms`, and writes the result into them."""

    def __init__(self, evidence: Evidence, exposure: Exposure, terms: Terms) -> None:
        self._evidence, self._terms = evidence, terms
        axis, context, columns = evidence.design.axis, terms.court.regression.context, terms.all()
        weakest = max(min(abs(h.direct.z) for h in terms.judged), 1.0)
        share = (_AMPLE_Z / weakest) ** 2
        judged = list(terms.judged.values())
        most = max(_MOST_CELLS // (len(columns) + 3), _ROWS_ALWAYS)
        rows = choose_rows(terms.effect, judged, terms.watched, share, most, exposure, context)
        self._sample = Sample(terms.effect, terms.subject, columns, rows, context)
        self._by_entity = ENTITY in terms.court.released
        length = np.clip(axis.size // 300, 1, 8 * evidence.design.bands.longest)
        self._blocks = (
            axis.entity_at(rows.positions) if self._by_entity else rows.positions // length
        )
        self._lacks_pasts = exposure.lacks_pasts
        self._is_short = context.by_entity and has_short_traces(axis, exposure)

    @cached_property
    def _halves(self) -> Sample:
        return in_halves(self._sample, self._evidence.design.axis)

    def run(self, cutoff: float) -> None:
        """Compounds come first. One with a p-value below `cutoff` is then a rival of the others."""
        judged = self._terms.judged
        wholes: list[Term] = []
        for hypothesis in sorted(judged, key=lambda h: (not h.compound, -abs(h.direct.z))):
            before = hypothesis.direct.z
            self._judge(hypothesis, self._terms.rivals_of(hypothesis) + wholes)
            if hypothesis.compound and hypothesis.p_value() < cutoff:
                wholes.append(judged[hypothesis])
            elif hypothesis.compound:
                hypothesis.direct = replace(hypothesis.direct, z=0.0)
            elif abs(hypothesis.direct.z) < abs(before) / 2 and not hypothesis.explained_by:
                parts = set(judged[hypothesis].series.variables)
                containing = [w.series.name for w in wholes if parts <= set(w.series.variables)]
                hypothesis.explained_by = tuple(containing or (w.series.name for w in wholes))

    def _judge(self, hypothesis: Hypothesis, rivals: list[Term]) -> None:
        sample, terms, window = self._sample, self._terms, hypothesis.direct
        term, reported = terms.judged[hypothesis], terms.reported[hypothesis]
        keep = self._observed(term, rivals)
        adjustment = Adjustment(sample, rivals, keep, self._blocks)
        slope = size = adjustment.slope(term, sample.EFFECT)
        # `sign` is that of the reported relation, and `lean` that of the term on the effect.
        sign = float(np.sign(window.z))
        lean = sign if reported == term else sign * np.sign(sample.product(term, reported))
        lean *= hypothesis.question.direction
        vetoes = Vetoes(hypothesis, terms, sample, adjustment, lean, self._evidence.spread)
        allowed = abs(window.z) + hypothesis.slack
        z = lean * self._z(hypothesis, adjustment, slope)
        z = min(z - vetoes.owed_to_levels(), allowed) if min(z, lean * slope.z) > 0 else 0.0
        if isinstance(terms.effect, Level) or reported != term:
            size = adjustment.slope(reported, sample.RAW)
            judged_as_reported = reported == term and not hypothesis.question.threshold
            z = z if size.z * sign > (0 if judged_as_reported else _AGREES_Z) else 0.0
            z = min(z, abs(size.z)) if hypothesis.is_secondary else z
        elif echoes := self._echoes(adjustment, term):
            size = adjustment.without(echoes).slope(term, sample.RAW)
        # The bias of short traces works against a cause that raises the chance of an event.
        if self._is_short and z > 0 and not (sign > 0 and terms.is_event):
            halved = Adjustment(self._halves, rivals, keep, self._blocks)
            # That of persistent series less than doubles, so the test allows for twice as much.
            growth = halved.slope(term, sample.EFFECT).value / slope.value - 1
            z *= np.clip(1 - 2 * growth, 0, 1)
            bias = halved.slope(reported, sample.RAW).value / size.value - 1
            size = replace(size, value=size.value * (1 - np.clip(np.nan_to_num(bias), -1, 0.5)))
        if z > 0:
            z, reason = vetoes.apply(z, size.value)
            hypothesis.explained_by = (reason,) if reason else ()
        z = float(z) if z > 0 else 0.0
        hypothesis.direct = replace(window, z=z * sign, estimate=size.estimate(z))

    def _z(self, hypothesis: Hypothesis, adjustment: Adjustment, slope: Slope) -> float:
        # A curve through the parts of a compound would take up all that the compound adds.
        if hypothesis.compound or isinstance(self._terms.effect, Level) or np.isnan(slope.value):
            return slope.z
        z = adjustment.event_z(self._terms.judged[hypothesis], hypothesis.is_sharpened)
        z /= slope.bunching**0.5
        return z_of_t(z, slope.freedom) if self._by_entity or slope.bunching > 2 else z

    def _observed(self, term: Term, rivals: list[Term]) -> NDArray[np.bool_]:
        """The rows on which the cause is seen, and each rival whose gaps it could stand in for."""
        sample, inside = self._sample, self._evidence.design.axis.inside

        def has_gaps(one: Term) -> bool:
            return self._lacks_pasts or not np.array_equal(one.series.known, inside)

        keep = (
            sample.at(term.partly_known()) if has_gaps(term) else np.ones(len(sample.weights), bool)
        )
        gappy = [has_gaps(rival) for rival in rivals]
        if not any(gappy):
            return keep
        places = [sample.place[term], sample.EFFECT, *(sample.place[rival] for rival in rivals)]
        scale = sample.scale[places]
        correlation = sample.gram[np.ix_(places, places)] / scale / scale[:, None]
        precision = np.linalg.inv(correlation + 1e-7 * np.eye(len(places)))
        own = np.sqrt(precision.diagonal())
        with_cause, with_effect = precision[:2, 2:] / own[:2, None] / own[2:]
        # About the z score that the cause would gain if the rival were left out altogether.
        leaks = np.abs(with_cause * with_effect) * np.sqrt(
            sample.weights.sum() / (1 - with_effect**2)
        )
        fewest = _FEWEST_ROWS_KEPT * (sample.weights @ keep)
        for rival in np.argsort(-leaks)[: np.count_nonzero(leaks > 1)]:
            if gappy[rival]:
                fewer = keep & sample.at(rivals[rival].fully_known())
                keep = fewer if sample.weights @ fewer >= fewest else keep
        return keep

    def _echoes(self, adjustment: Adjustment, term: Term) -> list[Term]:
        """The effect's own lags that lie within the cause's window, if they count against it.

        A cause that triggers once makes a repeat less likely. Holding that fixed overstates it.
        """
        within = [own for own in self._terms.own_past if own.end <= term.end - term.start]
        if not within:
            return []
        values, _ = adjustment.without(within).coefficients([term, *within])
        return within if values[1:].sum() < 0 else []
