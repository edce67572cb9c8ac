"""The patterns by which a slope can be real and still be no cause."""

from dataclasses import dataclass

import numpy as np

from pctl.causes.direct_effect import Adjustment
from pctl.causes.hypothesis import Hypothesis
from pctl.causes.regression import Moments
from pctl.causes.sample import Sample, Term
from pctl.causes.series import Flag, Values, go_together
from pctl.causes.terms import Terms

SHARED_BURSTS = "bursts of activity that both share"
HIDDEN_DRIVER = "a driver that is not in the data"
_PULL_PER_KNOT = 6
_FEWEST_BEFORE = 4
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
            SHARED_BURSTS: z * self._beyond_bursts(),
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
        """Whether the effect is an event that comes with the cause, and so is not due again."""
        effect, cause = self.terms.effect, self.terms.reported[self.hypothesis].series
        if not (isinstance(effect, Flag) and isinstance(cause, Flag)):
            return False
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

    def _beyond_bursts(self) -> float:
        """The share of a term's effect that does not also show both long before and after it.

        No cause acts backwards, so what shows on both sides is a state that drives both series.
        """
        flanks = self.terms.flanks(self._term)
        if not flanks:
            return 1.0
        values, errors = self.adjustment.coefficients([self._term, *flanks])
        values *= np.sign(values[0])
        if not (values[1:] > 1.5 * errors[1:]).all():
            return 1.0
        if isinstance(self.terms.effect, Flag):
            before = self.sample.outcome * (self._active(flanks[1]) > 0)
            if self.sample.weights @ before < _FEWEST_BEFORE:
                return 1.0
        return float(max(0.0, 1 - 2 * values[1:].min() / values[0]))
