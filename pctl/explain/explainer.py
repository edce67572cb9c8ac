"""Explain events with what a run learned, on its own traces or on new ones."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pctl.data import bits
from pctl.data.axis import Indices
from pctl.explain.activity import Activity
from pctl.explain.candidates import Candidates
from pctl.explain.claims import Claims, inherit, known_claims, new_claims, pooled
from pctl.explain.decay import Floats
from pctl.explain.effects import Effect, Effects, KnownCause
from pctl.explain.hazards import Model, fit_model
from pctl.explain.novel import NovelCause, NovelOptions, find_novel_causes
from pctl.explain.occurrences import Habit, Occurrences
from pctl.explain.positions import looking_back, ranges, run_edges
from pctl.explain.shares import radius, shares
from pctl.explain.suspects import Lineup
from pctl.explain.table import Explained, tabulate
from pctl.explain.weights import LagWeight
from pctl.logic.planes import Planes
from pctl.logic.study import Traces
from pctl.logic.temporal import once

_BATCH = 50_000


@dataclass(frozen=True, eq=False)
class Explainer:
    """Every estimate comes from `learned`, the run's traces. The events are those of `traces`.

    Each effect's model is fitted when it is first needed, and only its own planes are read.
    """

    effects: Effects
    learned: Traces
    traces: Traces
    options: NovelOptions = field(default_factory=NovelOptions)
    _models: dict[str, Model] = field(default_factory=dict)
    _novel: dict[str, list[NovelCause]] = field(default_factory=dict)

    def events(self, effect: str) -> Indices:
        return bits.ones(self.traces.propositions[self.effects[effect].event].planes.value)

    def explain(self, effect: str, positions: Indices, top: int) -> pd.DataFrame:
        """The rows that `tabulate` describes, for some of `events(effect)`."""
        events, chosen = self.events(effect), self.effects[effect]
        onsets = run_edges(events)[0] if self.persists(chosen) else events
        found = [self._occurrences(self.traces, cause) for cause in self._rivals(chosen)]
        parts = []
        for first in range(0, max(len(positions), 1), _BATCH):
            wanted = np.searchsorted(events, positions[first : first + _BATCH])
            needed = np.union1d(events[wanted], onsets[wanted])
            near = np.flatnonzero(_near(events, needed, radius(self._model(chosen))))
            explained = self._explain(chosen, events[near], onsets[near], needed, found)
            parts.append(tabulate(self.traces.axis, explained, np.searchsorted(near, wanted), top))
        return pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0]

    def persists(self, effect: Effect) -> bool:
        """Whether a step of the effect may simply continue the one before."""
        own = any(c.name == effect.event and c.weight.start == 1 for c in effect.causes)
        return not own and self._habit(effect.event).lasts

    def onset(self, effect: str, position: int) -> int:
        """Where the lasting state of an event began. A passing event is its own onset."""
        if not self.persists(self.effects[effect]):
            return position
        events = self.events(effect)
        return int(run_edges(events)[0][np.searchsorted(events, position)])

    def simultaneous(self, effect: str, position: int) -> list[str]:
        """The known causes that began in an event's own step, where no order can be seen."""
        names = dict.fromkeys(cause.name for cause in self.effects[effect].causes)
        names.pop(self.effects[effect].event, None)
        values = {name: self.traces.propositions[name].planes.value for name in names}
        at = np.array([position])
        return [name for name, on in values.items() if bits.at(bits.onsets(on), at)[0]]

    def _explain(
        self,
        effect: Effect,
        events: Indices,
        onsets: Indices,
        needed: Indices,
        found: list[Occurrences],
    ) -> Explained:
        """The claims on the `needed` events. The others are there to compete for occurrences."""
        axis, model, count = self.traces.axis, self._model(effect), len(effect.causes)
        candidates = [
            Candidates.of(axis, events, occurrences, hazards.bands)
            for occurrences, hazards in zip(found, model.hazards, strict=True)
        ]
        parts, background = shares(model, axis, events, candidates, self._activity)
        claims = known_claims(events, effect.causes, candidates[:count], parts[:count])
        left = np.zeros(len(events), bool)
        left[np.searchsorted(events, needed)] = True
        claims = claims[left[claims["event"]]]
        lasting = [index for index in range(count) if found[index].lasts]
        claims = pooled(claims, lasting, claims["weight"] * claims["probability"])
        left[claims["event"]] = False
        left &= events == onsets
        novel = self._novel_causes(effect) if left.any() else []
        if novel:
            more, background = self._novel_claims(effect, events, np.flatnonzero(left), background)
            claims = np.concatenate([claims, more])
        if len(found) > count:
            persistence = np.bincount(candidates[-1].event, parts[-1], len(events)).astype(float)
            origin = np.searchsorted(events, onsets)
            claims = inherit(claims, origin, persistence)
            claims = pooled(claims, lasting, claims["share"])
            background = background + persistence * background[origin]
        return Explained(effect, novel, events, onsets, background, claims)

    def _novel_claims(
        self, effect: Effect, events: Indices, left: Indices, background: Floats
    ) -> tuple[Claims, Floats]:
        """Novel causes take their shares out of the background's."""
        axis, parts = self.traces.axis, []
        for index, cause in enumerate(self._novel_causes(effect), len(effect.causes)):
            positions = bits.ones(cause.suspect.instances(self.traces))
            event, which = ranges(
                *looking_back(axis, positions, events[left], cause.start, cause.end)
            )
            fields = {
                "score": cause.probability,
                "share": cause.hazard,
                "position": positions[which],
            }
            parts.append(new_claims(left[event], cause=index, probability=1, weight=1, **fields))
        claims = np.concatenate(parts)
        rates = self._model(effect).background(axis, events, self._activity)
        scale = background / (rates + np.bincount(claims["event"], claims["share"], len(events)))
        claims["share"] *= scale[claims["event"]]
        return claims, rates * scale

    def _rivals(self, effect: Effect) -> tuple[KnownCause, ...]:
        """The known causes and, last, the persistence of a lasting state."""
        if not self.persists(effect):
            return effect.causes
        memory = self._habit(effect.event).memory
        itself = KnownCause(effect.event, np.nan, LagWeight(1, 1), 1, memory, is_persistence=True)
        return (*effect.causes, itself)

    def _habit(self, name: str) -> Habit:
        return Habit.of(self.learned.propositions[name].planes, self.learned.axis)

    def _occurrences(self, traces: Traces, cause: KnownCause) -> Occurrences:
        planes = traces.propositions[cause.name].planes
        if cause.is_persistence:  # after a gap, a state counts as starting afresh
            planes = replace(planes, known=traces.axis.inside)
        return Occurrences.of(planes, traces.axis, self._habit(cause.name))

    def _model(self, effect: Effect) -> Model:
        if effect.name not in self._models:
            rivals = self._rivals(effect)
            found = [self._occurrences(self.learned, cause) for cause in rivals]
            planes = self.learned.propositions[effect.event].planes
            self._models[effect.name] = fit_model(
                self.learned.axis, planes, rivals, found, self._learned_activity
            )
        return self._models[effect.name]

    @cached_property
    def _event_types(self) -> list[str]:
        named = self.learned.propositions.items() if self.learned.axis.is_log else ()
        return [name for name, proposition in named if proposition.variables == (name,)]

    @cached_property
    def _learned_activity(self) -> Activity:
        return Activity.of(self.learned, self._event_types)

    @cached_property
    def _activity(self) -> Activity:
        if self.traces is self.learned:
            return self._learned_activity
        return Activity.of(self.traces, self._event_types)

    @cached_property
    def _lineup(self) -> Lineup:
        return Lineup.of(self.learned, self.options.defaults, self.options.change_lag > 0)

    def _novel_causes(self, effect: Effect) -> list[NovelCause]:
        if effect.name not in self._novel:
            lineup, residual = self._lineup, self._residual(effect)
            self._novel[effect.name] = find_novel_causes(
                lineup, lineup.allowed(effect), residual, self._learned_activity, self.options
            )
        return self._novel[effect.name]

    def _residual(self, effect: Effect) -> Planes:
        """The effect at the steps that no known cause may have reached."""
        axis, model = self.learned.axis, self._model(effect)
        planes = self.learned.propositions[effect.event].planes
        free = planes.known
        for cause, hazards in zip(self._rivals(effect), model.hazards, strict=True):
            bands = hazards.bands
            felt = np.flatnonzero(bands.inside | (hazards.chances > model.rate))
            last = None if cause.weight.end is None else int(bands.edges[felt[-1] + 1] - 1)
            source = self.learned.propositions[cause.name].planes
            possible = Planes(axis.inside & ~source.false, axis.inside)
            free = free & ~once(possible, int(bands.edges[felt[0]]), last, axis).value
        return Planes(planes.value & free, free)


def _near(events: Indices, targets: Indices, distance: int) -> np.ndarray:
    """Which events lie within a distance of one of the targets."""
    if not len(targets):
        return np.zeros(len(events), bool)
    after = np.minimum(np.searchsorted(targets, events - distance), len(targets) - 1)
    return np.abs(targets[after] - events) <= distance
