"""How the rate of spontaneous events varies by entity, over the run, and by time of day."""

from dataclasses import dataclass, replace

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis, Indices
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
    """The steps in each cell at which the effect is known."""
    factors: Floats

    def refitted(self, cells: Indices, events: Floats) -> "Grouping":
        """Observed over expected events, shrunk to 1 unless cells differ by more than chance."""
        observed = np.bincount(cells, events, len(self.exposure))
        expected = self.exposure * observed.sum() / self.exposure.sum()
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

    @classmethod
    def flat(cls, axis: Axis, known: bits.Words) -> "Context":
        edges = np.union1d(axis.starts, np.arange(0, axis.size, -(-axis.size // _BLOCKS)))
        folded = axis.folded * bits.at(known, axis.folds)
        by_stretch = count_between(known, edges, np.append(edges[1:], axis.size)) + np.bincount(
            np.searchsorted(edges, axis.folds, "right") - 1, folded, len(edges)
        )
        by_hour = _hour_exposure(axis, known)
        return cls(
            axis,
            edges,
            Grouping(by_stretch.astype(float), np.ones(len(edges))),
            Grouping(by_hour, np.ones(_HOURS)),
        )

    @classmethod
    def of(cls, axis: Axis, effect: Planes) -> "Context":
        """Fitted as if every event were spontaneous."""
        flat, events = cls.flat(axis, effect.known), bits.ones(effect.value)
        sizes = steps_in(axis, events).astype(float)
        return replace(
            flat,
            stretches=flat.stretches.refitted(flat.stretch_at(events), sizes),
            hours=flat.hours.refitted(hours_at(axis, events), sizes),
        )

    def stretch_at(self, positions: Indices) -> Indices:
        return np.searchsorted(self.edges, positions, "right") - 1

    def at(self, axis: Axis, positions: Indices) -> Floats:
        """On other data, an entity keeps the factor of its stretch that is nearest in time."""
        by_hour = self.hours.factors[hours_at(axis, positions)]
        if axis is self.axis:
            return by_hour * self.stretches.factors[self.stretch_at(positions)]
        own = self.axis
        entity = np.array(_numbers(own.entities, axis.entities))[axis.entity_at(positions)]
        start, last = unfolded(own, own.starts)[entity], unfolded(own, own.stops - 1)[entity]
        place = np.clip(start + axis.steps_at(positions) - own.first_steps[entity], start, last)
        stretch = np.searchsorted(unfolded(own, self.edges), place, "right") - 1
        return by_hour * np.where(entity >= 0, self.stretches.factors[stretch], 1)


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
