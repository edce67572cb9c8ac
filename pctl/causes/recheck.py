"""A second test of each would-be finding, step by step, against the few rivals that matter.

The shared regression is linear, fills gaps and takes steps as independent. Each of those can
manufacture a cause. This test does none of them, and a finding has to pass both.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pctl.causes.context import ENTITY
from pctl.causes.direct_effect import Adjustment
from pctl.causes.evidence import Evidence
from pctl.causes.exposure import Exposure
from pctl.causes.hypotheses import Hypothesis
from pctl.causes.sample import Sample, Term, choose_rows
from pctl.causes.series import Flag, Level, Series, go_together
from pctl.causes.short_traces import has_short_traces, in_halves
from pctl.causes.tails import z_of_t
from pctl.causes.terms import Terms

SHARED_BURSTS = "bursts of activity that both share"
HIDDEN_DRIVER = "a driver that is not in the data"
_SLACK = 0.7
_MOST_STEPS_FOR_SLACK = 100_000
_CLEAR_Z = 20.0
_MOST_CELLS, _ROWS_ALWAYS = 1_500_000, 50_000
_FEWEST_ROWS_KEPT = 0.25
_AGREES_Z = 1.64
"""What a bin or a threshold has to show by itself, where its measure has the evidence."""
_PULL_PER_KNOT = 6
_FEWEST_BEFORE = 4
_COMPOUND_Z = 3.0


def slack(evidence: Evidence, hypothesis: Hypothesis) -> float:
    """How far this test may raise a z score. Between flags it is the sharper of the two.

    Not where hidden drivers show, since the regression on all series adjusts for those better,
    and not on long data, where the second look costs much and finds only the faintest links.
    """
    design, window = evidence.design, hypothesis.direct
    are_flags = design.is_flag(design.effects[hypothesis.effect]) and design.is_flag(window.series)
    is_worth_it = evidence.spread < 1.1 and design.axis.size <= _MOST_STEPS_FOR_SLACK
    return _SLACK if are_flags and is_worth_it and window.z > 0 else 0.0


class Recheck:
    """Judges the hypotheses of `terms`, and writes the result into them."""

    def __init__(self, evidence: Evidence, exposure: Exposure, terms: Terms) -> None:
        self._evidence, self._terms = evidence, terms
        axis, context, columns = evidence.design.axis, terms.court.regression.context, terms.all()
        weakest = max(min(abs(h.direct.z) for h in terms.judged), 1.0)
        share = (_CLEAR_Z / weakest) ** 2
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
        judged, wholes = self._terms.judged, []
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
        allowed, z = abs(window.z) + slack(self._evidence, hypothesis), slope.z
        if hypothesis.compound:
            z = z if self._shows_in_measure(adjustment, term) else 0.0
        elif isinstance(terms.effect, Flag) and not np.isnan(slope.value):
            sharpen = abs(window.z) < allowed and abs(window.z) < 6
            z = adjustment.event_z(term, sharpen) / slope.bunching**0.5
            z = z_of_t(z, slope.freedom) if self._by_entity or slope.bunching > 2 else z
        # `sign` is that of the reported relation, and `lean` that of the term on the effect.
        sign = float(np.sign(window.z))
        lean = sign if reported == term else sign * np.sign(sample.product(term, reported))
        lean *= hypothesis.question.direction
        z = np.nan_to_num(z * lean)
        z = min(z - self._owed_to_levels(adjustment, term, lean), allowed)
        if isinstance(terms.effect, Level) or reported != term:
            size = adjustment.slope(reported, sample.RAW)
            judged_as_reported = reported == term and not hypothesis.question.threshold
            z = z if size.z * sign > (0 if judged_as_reported else _AGREES_Z) else 0.0
            z = min(z, abs(size.z)) if hypothesis.is_secondary else z
        elif echoes := self._echoes(adjustment, term):
            size = adjustment.without(echoes).slope(term, sample.RAW)
        if self._is_short and z > 0 and not (sign > 0 and self._is_event(terms.effect)):
            halved = Adjustment(self._halves, rivals, keep, self._blocks)
            # The bias of persistent series less than doubles, so the test allows for twice as much.
            growth = halved.slope(term, sample.EFFECT).value / slope.value - 1
            z *= np.clip(1 - 2 * growth, 0, 1)
            bias = halved.slope(reported, sample.RAW).value / size.value - 1
            size = replace(size, value=size.value * (1 - np.clip(bias, -1, 0.5)))
        if window.is_masked and not self._can_be_masked(reported, size.value):
            z = 0.0
        if sign < 0 and self._is_done_with(reported):
            z = 0.0
        if z > 0:
            z = self._after_vetoes(hypothesis, adjustment, z, lean)
        hypothesis.direct = replace(
            window, z=float(z * sign) if z > 0 else 0.0, estimate=size.estimate(float(z))
        )

    def _after_vetoes(
        self, hypothesis: Hypothesis, adjustment: Adjustment, z: float, lean: float
    ) -> float:
        terms, term = self._terms, self._terms.judged[hypothesis]
        z = min(z * self._beyond_repeats(adjustment, term), self._total_z(adjustment, term, lean))
        vetoes = {
            HIDDEN_DRIVER: self._beyond_drivers(adjustment, term, lean),
            SHARED_BURSTS: z * self._beyond_bursts(adjustment, term),
        }
        if terms.swing and hypothesis.direct.cause not in hypothesis.question.query.named:
            vetoes[terms.swing[0].series.name] = self._beyond_swing(adjustment, term, lean)
        for reason, left in vetoes.items():
            if left < z:
                z, hypothesis.explained_by = left, (reason,)
        return z

    def _shows_in_measure(self, adjustment: Adjustment, term: Term) -> bool:
        """Causes that only add up in a number seem to need each other to pass a threshold on it."""
        if self._terms.measure is None:
            return True
        measure, direction = self._terms.measure
        return direction * adjustment.slope(term, self._sample.place[measure]).z > _COMPOUND_Z

    def _owed_to_levels(self, adjustment: Adjustment, term: Term, lean: float) -> float:
        """A fitted drift or entity level makes a random walk seem to return to it, and any slow
        series can then take the credit for a pull that is not there."""
        terms, regression = self._terms, self._terms.court.regression
        moments, context = regression.moments, regression.context
        own = [t for t in terms.own_past if t.series is terms.effect and t in adjustment.rivals]
        if not own or moments.memory[moments.design.index[terms.effect.name]] < 0.9:
            return 0.0
        levels = len(context.knots) + context.parts[0][1] / 2
        pull = adjustment.without(own).pull(term, own, _PULL_PER_KNOT * levels / moments.steps)
        return max(0.0, lean * pull)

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

    def _is_done_with(self, term: Term) -> bool:
        """Whether the effect is an event that comes with the cause, and so is not due again."""
        effect, cause = self._terms.effect, term.series
        if not (isinstance(effect, Flag) and isinstance(cause, Flag)):
            return False
        return self._is_event(effect) and go_together(cause, effect, 5)

    def _is_event(self, series: Series) -> bool:
        moments = self._terms.court.regression.moments
        return isinstance(series, Flag) and moments.memory[moments.design.index[series.name]] < 0.25

    def _can_be_masked(self, term: Term, size: float) -> bool:
        """Whether to believe an effect whose plain association points the other way.

        Rivals can mask a cause. But so can a linear fit to a calendar or to a hidden driver, and
        no cause adds more to a chance than that chance comes to.
        """
        sample, terms = self._sample, self._terms
        if terms.court.released or terms.drivers_now:
            return False
        if not (isinstance(terms.effect, Flag) and isinstance(term.series, Flag)):
            return True
        active = sample.weights * term.series.total(sample.rows.positions, term.start, term.end)
        return bool(0 < active @ sample.outcome / active.sum() - size < 1)

    def _beyond_swing(self, adjustment: Adjustment, term: Term, sign: float) -> float:
        """The z score of a calendar cause against a smooth cycle, where the effect has one.

        A shift that raises the effect shows as a step. One that merely falls in the warm part of
        the day does not.
        """
        swing = self._terms.swing
        (alone,), _ = adjustment.coefficients([term])
        values, errors = adjustment.coefficients([term, *swing])
        if np.abs(values[1:] / errors[1:]).max() < 3:
            return np.inf
        return float(sign * values[0] / errors[0]) if sign * values[0] > abs(alone) / 4 else 0.0

    def _total_z(self, adjustment: Adjustment, term: Term, sign: float) -> float:
        """The z score with nothing after the cause held fixed, if the effect then all but vanishes.

        Holding a noisy mediator fixed hands its own causes an effect that merely cancels its noise.
        """
        later = [rival for rival in adjustment.rivals if rival.start < term.start]
        if not later:
            return np.inf
        (direct,), (direct_error,) = adjustment.coefficients([term])
        (total,), (error,) = adjustment.without(later).coefficients([term])
        differs = abs(direct - total) > 2.5 * np.sqrt(abs(error**2 - direct_error**2))
        return (
            float(sign * total / error) if differs and sign * total < 0.4 * abs(direct) else np.inf
        )

    def _beyond_repeats(self, adjustment: Adjustment, term: Term) -> float:
        """The share of a term's effect that does not rest on the effect's aversion to repeats.

        A recent event makes the next less likely only if the same trigger is behind both. Whatever
        tells that it had another trigger then seems to be a cause.
        """
        own = [past for past in self._terms.own_past if past in adjustment.rivals]
        if not (own and self._is_event(self._terms.effect)):
            return 1.0
        values, errors = adjustment.without(own).coefficients([term, *own])
        averse = [past for past, z in zip(own, (values / errors)[1:], strict=True) if z < -3]
        if not averse:
            return 1.0
        (free,), _ = adjustment.without(averse).coefficients([term])
        return float(np.clip(free / values[0] / 0.8, 0, 1))

    def _beyond_drivers(self, adjustment: Adjustment, term: Term, sign: float) -> float:
        """The z score against the hidden drivers and the effect's own past alone."""
        terms = self._terms
        if not terms.drivers_now:
            return np.inf
        own = [past for past in terms.own_past if past in adjustment.rivals]
        bare = adjustment.against([*own, *terms.drivers_past, *terms.drivers_now])
        return sign * bare.slope(term, self._sample.EFFECT).z / self._evidence.spread

    def _beyond_bursts(self, adjustment: Adjustment, term: Term) -> float:
        """The share of a term's effect that does not also show both long before and after it.

        No cause acts backwards, so what shows on both sides is a state that drives both series.
        """
        flanks = self._terms.flanks(term)
        if not flanks:
            return 1.0
        values, errors = adjustment.coefficients([term, *flanks])
        values *= np.sign(values[0])
        if not (values[1:] > 1.5 * errors[1:]).all():
            return 1.0
        sample, after = self._sample, flanks[1]
        if isinstance(self._terms.effect, Flag):
            active = after.series.total(sample.rows.positions, after.start, after.end) > 0
            if sample.weights @ (active * sample.outcome) < _FEWEST_BEFORE:
                return 1.0
        return float(max(0.0, 1 - 2 * values[1:].min() / values[0]))
