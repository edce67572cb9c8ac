"""The terms that one effect is tested again with, and which of them are a cause's rivals."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from pctl.causes.context import ENTITY
from pctl.causes.evidence import Evidence
from pctl.causes.hypothesis import Hypothesis
from pctl.causes.lags import Bands
from pctl.causes.sample import Term
from pctl.causes.series import Flag, Level, Series, go_together
from pctl.causes.tails import CLEAR_Z
from pctl.data import bits
from pctl.logic.study import horizon


@dataclass(frozen=True)
class Rival:
    """A series of the design in the window in which it bears on an effect."""

    series: int
    start: int
    end: int
    z: float


class Terms:
    """For hypotheses that have one effect and one court."""

    def __init__(
        self, evidence: Evidence, candidates: list[Hypothesis], rivals: list[Rival]
    ) -> None:
        self._tied = evidence.tied
        self.court = evidence.courts[candidates[0].court]
        self._design = design = self.court.regression.design
        self._effect = int(design.effects[candidates[0].effect])
        self.subject = design.series[candidates[0].subject(design)]
        self.measure = next(
            (
                (Term(design.series[threshold.level], 0, 0), threshold.direction)
                for threshold in design.thresholds
                if threshold.flag == self._effect and any(h.compound for h in candidates)
            ),
            None,
        )
        self._lags = Bands.up_to(design.bands.longest, 8).lags()
        self.own_past = self._own_past()
        self._owners = dict(self.own_past)
        for rival in rivals:
            self._owners |= self._of_rival(rival)
        drivers = evidence.drivers.apart_from(self._effect) if evidence.drivers else []
        self.drivers_past = [Term(one, *lags) for one in drivers for lags in self._lags]
        self.drivers_now = [Term(one, 0, 0) for one in drivers]
        self.swing = [Term(wave, 0, 0) for wave in self.court.swing]
        is_smooth = isinstance(self.effect, Level) or self.memory > 0.5
        self._ripples = [Term(wave, 0, 0) for wave in self.court.ripples] if is_smooth else []
        self.judged = {h: self._judged(h) for h in candidates}
        self.reported = {h: self._reported(h) for h in candidates}
        self.watched = [Term(design.series[r.series], r.start, r.end) for r in rivals]
        self._activity: list[Term] = []
        if self.is_event and any(map(self._may_be_a_burst, candidates)) and evidence.activity:
            edges = design.bands.longest * np.array([0, 1, 3, 8])
            spans = pairwise(edges.tolist())
            self._activity = [Term(evidence.activity, low + 1, high) for low, high in spans]
        self._private = {
            h: self._coinciding(h) + self._beyond(h) + self._beginning(h) for h in candidates
        }

    @property
    def effect(self) -> Series:
        return self._design.series[self._effect]

    @property
    def memory(self) -> float:
        return float(self.court.regression.moments.memory[self._effect])

    @property
    def is_event(self) -> bool:
        return bool(self.court.regression.moments.is_event[self._effect])

    def all(self) -> list[Term]:
        flanks = [flank for hypothesis in self.judged for flank in self.flanks(hypothesis)]
        named = [*self.judged.values(), *self.reported.values()]
        named += [term for terms in self._private.values() for term in terms]
        named += self.measure[:1] if self.measure else ()
        held = [
            *self._owners,
            *self._activity,
            *self._ripples,
            *self.drivers_past,
            *self.drivers_now,
            *self.swing,
        ]
        return list(dict.fromkeys([*held, *named, *flanks]))

    def rivals_of(self, hypothesis: Hypothesis) -> list[Term]:
        owners = {o for o in set(self._owners.values()) if self._is_rival(o, hypothesis)}
        terms = [term for term, owner in self._owners.items() if owner in owners]
        terms += self._activity if self._may_be_a_burst(hypothesis) else []
        return terms + self._ripples + self.drivers_past + self._private[hypothesis]

    def flanks(self, hypothesis: Hypothesis) -> list[Term]:
        """The cause after the effect and at its step, if both series have memory."""
        term, moments = self.judged[hypothesis], self.court.regression.moments
        if self.court.released or not moments.have_memory(self._effect, hypothesis.direct.series):
            return []
        lags = [(-max(term.end, 3), -1), (0, 0)]
        return [Term(term.series, *span) for span in lags]

    def _may_be_a_burst(self, hypothesis: Hypothesis) -> bool:
        """One of many series tells little of a state that all of them show, so only a weak finding
        can be that. For a strong one, overall activity would hold its own consequences fixed."""
        return abs(hypothesis.direct.z) < CLEAR_Z and bool(self.flanks(hypothesis))

    def _beginning(self, hypothesis: Hypothesis) -> list[Term]:
        """The start of every trace, against something that only some traces start with."""
        term, axis = self.judged[hypothesis], self._design.axis
        if self.court.released != {ENTITY} or not isinstance(term.series, Flag):
            return []
        if bits.count(term.series.words) > 0.8 * len(axis.starts):
            return []
        starts = Flag("", (), bits.from_positions(axis.starts, axis.size), axis.inside)
        return [replace(term, series=starts)]

    def _beyond(self, hypothesis: Hypothesis) -> list[Term]:
        """A slow cause just past the longest lag, if only the last lags show it: they then tend to
        stand in for whatever the search could not reach."""
        term, longest = self.judged[hypothesis], self._design.bands.longest
        is_slow = self.court.regression.moments.memory[hypothesis.direct.series] > 0.9
        if (
            is_slow
            and hypothesis.question.is_search
            and longest == term.end > 2 * (longest - term.start + 1)
        ):
            return [Term(term.series, longest + 1, longest + 3)]
        return []

    def _coinciding(self, hypothesis: Hypothesis) -> list[Term]:
        """The occurrences of a compound's anchor that came with the effect.

        An effect that has just happened may be done with, and whatever tells that it has not would
        seem to be a condition for it.
        """
        window, effect = hypothesis.direct, self.effect
        cause = self._design.series[window.series]
        if not (hypothesis.compound and self._design.is_rival[self._effect]):
            return []
        if not (isinstance(cause, Flag) and isinstance(effect, Flag)):
            return []
        both = replace(cause, words=cause.words & effect.words)
        return [Term(both, window.start, window.end)] if go_together(cause, effect, 2) else []

    def _judged(self, hypothesis: Hypothesis) -> Term:
        window = hypothesis.direct
        series = hypothesis.compound or self._design.series[window.series]
        return Term(series, window.start, window.end)

    def _reported(self, hypothesis: Hypothesis) -> Term:
        """The proposition itself, where a shape of its measure is judged for it."""
        term, design, cause = self.judged[hypothesis], self._design, hypothesis.direct.cause
        if term.series.name == cause:
            return term
        return replace(term, series=Flag.of(design.study.propositions[cause], design.axis))

    def _is_rival(self, owner: int, hypothesis: Hypothesis) -> bool:
        design, series = self._design, hypothesis.direct.series
        if hypothesis.compound:
            return True
        tied = self._tied.get((series, hypothesis.effect), ())
        if design.groups[owner] != design.groups[series]:
            return design.groups[owner] not in design.groups[list(tied)]
        # Propositions on one variable compete only in a search, and never with its own measure.
        one, other = (design.sources[design.source_of[n]] for n in (owner, series))
        are_plain = design.is_flag(one.series[-1]) and design.is_flag(other.series[-1])
        return hypothesis.question.is_search and are_plain and one != other and owner not in tied

    def _own_past(self) -> dict[Term, int]:
        design, longest = self._design, self._design.bands.longest
        terms: dict[Term, int] = {}
        own = np.flatnonzero(
            (design.groups == design.groups[self._effect]) & design.is_rival
        ).tolist()
        if len(own) > 6:
            own = [number for number in own if number == self._effect or not design.is_flag(number)]
        for number in own:
            series, lags = design.series[number], [(1, 1), (1, longest)]
            if number == self._effect or _is_plain_value(series):
                far = [] if ENTITY in self.court.released else [(longest + 1, horizon(longest))]
                lags = self._lags + far + self._seasonal_lags(number)
            terms |= {Term(series, start, end): number for start, end in lags}
        return terms

    def _seasonal_lags(self, series: int) -> list[tuple[int, int]]:
        """The same time a day and a week ago. The context has one daily shape, but the real one
        grows and shrinks, and any series that swings with the day would stand in for that."""
        design, regression = self._design, self.court.regression
        axis = design.axis
        if len(axis.folds) or self.court.released or regression.moments.memory[series] < 0.5:
            return []
        periods = {cycle.steps(axis) for cycle in regression.context.cycles}
        room = axis.size / len(axis.starts) / 8
        fitting = [round(p) for p in sorted(periods) if design.bands.longest < p < room]
        return [(p + extra, p + extra) for p in fitting for extra in (0, 1, 2)]

    def _of_rival(self, rival: Rival) -> dict[Term, int]:
        design = self._design
        terms: dict[Term, int] = {}
        for number in design.sources[design.source_of[rival.series]].series:
            series = design.series[number]
            lags = [*(self._lags if _is_plain_value(series) else []), (rival.start, rival.end)]
            terms |= {Term(series, start, end): number for start, end in lags}
        return terms


def _is_plain_value(series: Series) -> bool:
    return isinstance(series, Level) and series.shape == "value"
