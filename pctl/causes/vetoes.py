"""The patterns by which a slope can be real and still be no cause."""

from dataclasses import dataclass

import numpy as np

from pctl.causes.direct_effect import Adjustment
from pctl.causes.hypothesis import Hypothesis
from pctl.causes.regression import Moments
from pctl.causes.sample import Sample, Term
from pctl.causes.series import Flag, Values, go_together
from pctl.causes.tails import CLEAR_Z
from pctl.causes.terms import Terms
from pctl.data import bits
from pctl.logic.study import horizon

SHARED_BURSTS = "bursts of activity that both share"
SHARED_LEVEL = "a slow change that both share"
HIDDEN_DRIVER = "a driver that is not in the data"
_PULL_PER_KNOT = 6
_FEWEST_REVERSED = 4
_COMPOUND_Z = 3.0


@dataclass(frozen=True, eq=False)
class Vetoes:
    """For one hypothesis. `lean` is the sign that its term's slope should have."""

    hypothesis: Hypothesis
    terms: Terms
    sample: Sample
    adjustment: Adjustment
    lean: float
    spread: float

    def apply(self, z: float, size: float) -> tuple[float, str | None]:
        """What is left of a positive z score, and what took the rest if that has a name."""
        window, terms = self.hypothesis.direct, self.terms
        if (
            (window.is_masked and not self._can_be_masked(size))
            or (window.z < 0 and self._is_done_with())
            or (self.hypothesis.compound and not self._shows_in_measure())
        ):
            return 0.0, None
        z = min(z * self._beyond_repeats(), self._total_z())
        left: dict[str | None, float] = {
            None: z,
            HIDDEN_DRIVER: self._beyond_drivers(),
            SHARED_BURSTS if terms.is_event else SHARED_LEVEL: self._beyond_shared_state(),
        }
        if terms.swing and window.cause not in self.hypothesis.question.query.named:
            left[terms.swing[0].series.name] = self._beyond_swing()
        reason = min(left, key=left.__getitem__)
        return left[reason], reason

    def owed_to_levels(self) -> float:
        """A fitted drift or entity level makes a random walk seem to return to it, and any slow
        series can then take the credit for a pull that is not there. This is that z score."""
        terms, context = self.terms, self.terms.court.regression.context
        own = [past for past in self._own_past if past.series is terms.effect]
        if not own or terms.memory < 0.9:
            return 0.0
        bias = _PULL_PER_KNOT * (len(context.knots) + context.parts[0][1] / 2) / self._moments.steps
        return max(0.0, self.lean * self.adjustment.without(own).pull(self._term, own, bias))

    @property
    def _term(self) -> Term:
        return self.terms.judged[self.hypothesis]

    @property
    def _moments(self) -> Moments:
        return self.terms.court.regression.moments

    @property
    def _own_past(self) -> list[Term]:
        return [past for past in self.terms.own_past if past in self.adjustment.rivals]

    def _active(self, term: Term) -> Values:
        assert isinstance(term.series, Flag)
        return term.series.total(self.sample.rows.positions, term.start, term.end)

    def _shows_in_measure(self) -> bool:
        """Causes that only add up in a number seem to need each other to pass a threshold on it."""
        if self.terms.measure is None:
            return True
        measure, direction = self.terms.measure
        slope = self.adjustment.slope(self._term, self.sample.place[measure])
        return direction * slope.z > _COMPOUND_Z

    def _is_done_with(self) -> bool:
        """Whether the effect is merely not due: it came with the cause, or the cause ends a log's
        trace, whose last steps are empty by definition."""
        effect, cause = self.terms.effect, self.terms.reported[self.hypothesis].series
        if not (isinstance(effect, Flag) and isinstance(cause, Flag)):
            return False
        design = self._moments.design
        ones, axis = bits.ones(cause.words), design.axis
        to_go = axis.stops[axis.entity_at(ones)] - ones
        if axis.is_log and np.mean(to_go <= design.bands.longest + 1) > 0.25:
            return True
        return self.terms.is_event and go_together(cause, effect, 5)

    def _can_be_masked(self, size: float) -> bool:
        """Whether to believe an effect whose plain association points the other way.

        Rivals can mask a cause. But so can a linear fit to a calendar or to a hidden driver, and
        no cause adds more to a chance than that chance comes to.
        """
        sample, terms, term = self.sample, self.terms, self.terms.reported[self.hypothesis]
        if terms.court.released or terms.drivers_now:
            return False
        if not (isinstance(terms.effect, Flag) and isinstance(term.series, Flag)):
            return True
        active = sample.weights * self._active(term)
        return bool(0 < active @ sample.outcome / active.sum() - size < 1)

    def _beyond_swing(self) -> float:
        """The z score of a calendar cause against a smooth cycle, where the effect has one.

        A shift that raises the effect shows as a step. One that merely falls in the warm part of
        the day does not.
        """
        (alone,), _ = self.adjustment.coefficients([self._term])
        values, errors = self.adjustment.coefficients([self._term, *self.terms.swing])
        if np.abs(values[1:] / errors[1:]).max() < 3:
            return np.inf
        value = self.lean * values[0]
        return float(value / errors[0]) if value > abs(alone) / 4 else 0.0

    def _total_z(self) -> float:
        """The z score with nothing after the cause held fixed, if the effect then all but vanishes.

        Holding a noisy mediator fixed hands its own causes an effect that merely cancels its noise.
        """
        adjustment, term = self.adjustment, self._term
        later = [rival for rival in adjustment.rivals if rival.start < term.start]
        if not later:
            return np.inf
        (direct,), (direct_error,) = adjustment.coefficients([term])
        (total,), (error,) = adjustment.without(later).coefficients([term])
        differs = abs(direct - total) > 2.5 * np.sqrt(abs(error**2 - direct_error**2))
        vanishes = self.lean * total < 0.4 * abs(direct)
        return float(self.lean * total / error) if differs and vanishes else np.inf

    def _beyond_repeats(self) -> float:
        """The share of a term's effect that does not rest on the effect's aversion to repeats.

        A recent event makes the next less likely only if the same trigger is behind both. Whatever
        tells that it had another trigger then seems to be a cause.
        """
        own = self._own_past
        if not (own and self.terms.is_event):
            return 1.0
        values, errors = self.adjustment.without(own).coefficients([self._term, *own])
        averse = [past for past, z in zip(own, (values / errors)[1:], strict=True) if z < -3]
        if not averse:
            return 1.0
        (free,), _ = self.adjustment.without(averse).coefficients([self._term])
        return float(np.clip(free / values[0] / 0.8, 0, 1))

    def _beyond_drivers(self) -> float:
        """The z score against the hidden drivers and the effect's own past alone."""
        terms = self.terms
        if not terms.drivers_now:
            return np.inf
        bare = self.adjustment.against([*self._own_past, *terms.drivers_past, *terms.drivers_now])
        return self.lean * bare.slope(self._term, self.sample.EFFECT).z / self.spread

    def _beyond_shared_state(self) -> float:
        """The z score of what a term has beyond a hidden state that drives both series.

        Each series is then a noisy reading of that state, so the effect's older lags still tell of
        it, and so do the cause's values at the effect's step and after it, as much as those before.
        No cause acts backwards, and feedback skips the step in between.
        """
        flanks = self.terms.flanks(self.hypothesis)
        if (
            not flanks
            or self.hypothesis.compound
            or not (self.terms.is_event or self._has_long_memory())
        ):
            return np.inf
        # The other rivals are readings of the state too, and would leave little of it to see.
        values, covariance = self.adjustment.against(self._own_past).joint([self._term, *flanks])
        (before, after, now), errors = values * self.lean, np.sqrt(np.abs(covariance.diagonal()))
        is_clear = abs(self.hypothesis.direct.z) >= CLEAR_Z
        least = min(before, after) * (1 if is_clear and self.terms.is_event else 0.6)
        dips = now + 2 * errors[2] < least
        if before < 0 or after < 2 * errors[1] or dips:
            return np.inf
        if isinstance(self.terms.effect, Flag) and isinstance(self._term.series, Flag):
            reversed_ = self.sample.outcome * (self._active(flanks[0]) > 0)
            if self.lean > 0 and self.sample.weights @ reversed_ < _FEWEST_REVERSED:
                return np.inf
        contrast = np.array([1, -1, 0])
        z = float((before - after) / np.sqrt(abs(contrast @ covariance @ contrast)))
        # Only a weak finding owes its lead over the flank to the search that picked it.
        stands_out = is_clear and not self.terms.is_event and z > 2.5 and before > 2 * after
        return np.inf if stands_out else z

    def _has_long_memory(self) -> bool:
        own = [past for past in self._own_past if past.series is self.terms.effect]
        own = [past for past in own if past.end <= horizon(self._moments.design.bands.longest)]
        if len(own) < 2:
            return False
        values, covariance = self.adjustment.against([]).joint(own)
        older = np.array([(past.end - past.start + 1) * (past.start > 1) for past in own])
        return bool(older @ values > 1.5 * np.sqrt(abs(older @ covariance @ older)))
