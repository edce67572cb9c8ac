"""How the rate of spontaneous events varies by entity, over the run, by hour, and with activity."""

from dataclasses import dataclass, replace

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.explain.activity import STEADY, Activity, level_rates
from pctl.explain.decay import Floats
from pctl.explain.positions import count_between, steps_in, unfolded
from pctl.logic.planes import Planes

_BLOCKS = 20
_HOURS = 24
_HOUR_SAMPLE = 20_000


def _has_hours(axis: Axis) -> bool:
    return axis.clock.seconds is not None and axis.clock.seconds <= 3600


def hours_at(axis: Axis, positions: Indices) -> Indices:
    """The hour of the day, or 0 throughout for data that has none."""
    seconds = axis.clock.local_seconds(axis.steps_at(positions)) if _has_hours(axis) else None
    return np.zeros_like(positions) if seconds is None else seconds // 3600 % _HOURS


@dataclass(frozen=True, eq=False)
class Grouping:
    """A factor on the rate for each of some cells that divide the steps between them."""

    exposure: Floats
    """[level of activity, cell]: the steps at which the effect is known."""
    factors: Floats

    def refitted(self, cells: Indices, events: Floats, levels: Floats) -> "Grouping":
        """Observed over expected events, shrunk to 1 unless cells differ by more than chance."""
        observed = np.bincount(cells, events, len(self.factors))
        expected = levels @ self.exposure
        expected *= observed.sum() / expected.sum()
        variance = max(((observed - expected) ** 2 - observed).sum(), 0) / (expected**2).sum()
        return replace(self, factors=(1 + variance * observed) / (1 + variance * expected))


@dataclass(frozen=True, eq=False)
class Context:
    """The factor by which the background rate at a step departs from its average."""

    axis: Axis
    """The run's own."""
    edges: Indices
    """Where each stretch starts. No stretch spans two entities."""
    stretches: Grouping
    hours: Grouping
    levels: Floats
    """The factor for each level of activity."""

    @classmethod
    def flat(cls, axis: Axis, known: bits.Words, activity: Activity = STEADY) -> "Context":
        edges = np.union1d(axis.starts, np.arange(0, axis.size, -(-axis.size // _BLOCKS)))
        parts = activity.split(known)
        by_stretch = np.array([_stretch_exposure(axis, edges, part) for part in parts], float)
        by_hour = np.array([_hour_exposure(axis, part) for part in parts])
        by_hour *= by_stretch.sum(axis=1, keepdims=True) / by_hour.sum(axis=1, keepdims=True)
        return cls(
            axis,
            edges,
            Grouping(by_stretch, np.ones(len(edges))),
            Grouping(by_hour, np.ones(_HOURS)),
            np.ones(len(parts)),
        )

    @classmethod
    def of(cls, axis: Axis, effect: Planes) -> "Context":
        """Fitted as if every event were spontaneous."""
        flat, events = cls.flat(axis, effect.known), bits.ones(effect.value)
        sizes = steps_in(axis, events).astype(float)
        return flat.refitted(flat.stretch_at(events), hours_at(axis, events), sizes)

    def refitted(self, stretch: Indices, hour: Indices | None, events: Floats) -> "Context":
        """To some spontaneous events. Without their hours, all hours stay alike."""
        hours = self.hours if hour is None else self.hours.refitted(hour, events, self.levels)
        stretches = self.stretches.refitted(stretch, events, self.levels)
        return replace(self, stretches=stretches, hours=hours)

    def with_levels(self, level: Indices, events: Floats, rate: float) -> "Context":
        """With levels fitted to some spontaneous events, whose average rate is `rate`."""
        if len(self.levels) == 1:
            return self
        steps = self.stretches.exposure @ self.stretches.factors
        return replace(
            self, levels=level_rates(np.bincount(level, events, len(steps)), steps) / rate
        )

    def stretch_at(self, positions: Indices) -> Indices:
        return np.searchsorted(self.edges, positions, "right") - 1

    def at(self, axis: Axis, positions: Indices, activity: Activity = STEADY) -> Floats:
        """On other data, an entity keeps the factor of its stretch that is nearest in time."""
        factors = (
            self.hours.factors[hours_at(axis, positions)] * self.levels[activity.at(positions)]
        )
        if axis is self.axis:
            return factors * self.stretches.factors[self.stretch_at(positions)]
        own = self.axis
        entity = np.array(_numbers(own.entities, axis.entities))[axis.entity_at(positions)]
        start, last = unfolded(own, own.starts)[entity], unfolded(own, own.stops - 1)[entity]
        place = np.clip(start + axis.steps_at(positions) - own.first_steps[entity], start, last)
        stretch = np.searchsorted(unfolded(own, self.edges), place, "right") - 1
        return factors * np.where(entity >= 0, self.stretches.factors[stretch], 1)


def _stretch_exposure(axis: Axis, edges: Indices, known: bits.Words) -> np.ndarray:
    folded = axis.folded * bits.at(known, axis.folds)
    return count_between(known, edges, np.append(edges[1:], axis.size)) + np.bincount(
        np.searchsorted(edges, axis.folds, "right") - 1, folded, len(edges)
    )


def _hour_exposure(axis: Axis, known: bits.Words) -> Floats:
    """The relative size of each hour, from a sample: a table may lack its nights."""
    if not _has_hours(axis):
        return np.eye(_HOURS)[0]
    sample = np.random.default_rng(0).integers(axis.size, size=_HOUR_SAMPLE)
    hours = hours_at(axis, np.sort(sample[bits.at(known, sample)]))
    # Folded steps spread evenly over the day. One more keeps every hour from being empty.
    folded = axis.folded @ bits.at(known, axis.folds) * _HOUR_SAMPLE / axis.size
    return np.bincount(hours, minlength=_HOURS) + (folded + 1) / _HOURS


def _numbers(known: tuple[str, ...], wanted: tuple[str, ...]) -> list[int]:
    number = {name: index for index, name in enumerate(known)}
    return [number.get(name, -1) for name in wanted]
