"""The model behind `share`, fitted to a run's own traces by expectation-maximization.

An occurrence of a cause produces the effect at each lag with some chance, its hazard. The
background does so at some rate. The effect happens when at least one of them fires.

A lasting cause may be a condition more than a trigger: warm weather fills no bikes at 3 a.m. So
part of its hazard follows the effect's pace: its overall rate at that hour and stretch of the run.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.explain.activity import STEADY, Activity
from pctl.explain.background import Context, hours_at
from pctl.explain.candidates import NEAREST, Bands, Candidates, chance_without, log_chance_of_none
from pctl.explain.decay import Floats
from pctl.explain.effects import KnownCause
from pctl.explain.exposure import Exposure
from pctl.explain.occurrences import Occurrences
from pctl.explain.positions import steps_in
from pctl.logic.planes import Planes

SURE = 0.995
"""No chance is higher, so that no observation is impossible."""
_FEWEST_EVENTS, _MOST_EVENTS = 2_000, 20_000
_MOST_PAIRS = 250_000
_MOST_OCCURRENCES = 2_000
_STEPS = 48
_PRIOR_OCCURRENCES = 3.0
"""The weight of the run's direct effect, against the occurrences that the fit sees."""
_DOUBT = 2.5
"""Prior log odds against a cause acting outside its window."""
_LEANING = 2.0
"""Prior log odds that an occurrence acts at most once, which decide where the data says little."""


@dataclass(frozen=True, eq=False)
class Hazards:
    bands: Bands
    chances: Floats
    """For each lag of each band."""
    once: bool = False
    """Whether an occurrence produces the effect at most once."""
    paced: float = 0.0
    """The part of each chance that scales with the effect's pace."""

    def factors(self, pace: Floats) -> Floats:
        return 1 - self.paced + self.paced * pace

    def of_pairs(self, pairs: Candidates, pace: Floats) -> Floats:
        """The chance that each occurrence fires at its event, given the pace at each event."""
        chances = self.chances[pairs.band]
        if self.paced:
            chances = -np.expm1(np.log1p(-chances) * self.factors(pace)[pairs.event])
        return np.minimum(chances, SURE) * pairs.probability

    @property
    def total(self) -> float:
        return float(self.chances @ self.bands.widths)


@dataclass(frozen=True, eq=False)
class Model:
    hazards: tuple[Hazards, ...]
    """One for each cause."""
    rate: float
    context: Context
    pace: Context
    """Fitted to all events, as `context` is to the spontaneous ones."""

    def background(self, axis: Axis, positions: Indices, activity: Activity = STEADY) -> Floats:
        return np.minimum(self.rate * self.context.at(axis, positions, activity), SURE)


def fit_model(
    axis: Axis,
    effect: Planes,
    causes: Sequence[KnownCause],
    occurrences: Sequence[Occurrences],
    activity: Activity = STEADY,
) -> Model:
    bands = [Bands.of(cause, axis) for cause in causes]
    known = effect.known & _region(axis, bits.count(effect.value), bands, occurrences)
    events = bits.ones(effect.value & known)
    sizes, steps = steps_in(axis, events), max(axis.count(known), 1)
    rate = (sizes.sum() + 0.5) / (steps + 1)
    first = [_first_guess(*each, rate) for each in zip(causes, bands, occurrences, strict=True)]
    context = Context.flat(axis, known, activity)
    if not len(events):
        return Model(tuple(first), rate, context, context)

    stretch, hour, level = context.stretch_at(events), hours_at(axis, events), activity.at(events)
    pace = context.refitted(stretch, hour, sizes.astype(float))
    paces, exposure = pace.at(axis, events), Exposure(pace, known)
    fits = [
        _Fit(exposure, events, paces, guess, found)
        for guess, found in zip(first, occurrences, strict=True)
    ]
    # A cause that is a matter of the clock, such as the rush hour, must keep its events.
    by_hour = all(
        _all_day(axis, found.positions)
        for cause, found in zip(causes, occurrences, strict=True)
        if not cause.is_persistence
    )
    # Context gets the first claim on events. A cause is slow to give back what it takes.
    context = pace if by_hour else replace(pace, hours=context.hours)
    context = context.with_levels(level, sizes / 2, rate)
    for _ in range(_STEPS):
        factors = context.stretches.factors[stretch] * context.hours.factors[hour]
        rates = np.minimum(rate * factors * context.levels[level], SURE)
        log_none = sum((fit.log_none() for fit in fits), np.log1p(-rates))
        # A source that fires with chance m fired in m / P(event) of the events.
        per_chance = sizes / -np.expm1(log_none)
        for fit in fits:
            fit.update(per_chance)
        spontaneous = rates * per_chance
        rate = (spontaneous.sum() + 0.5) / (steps + 1)
        context = context.with_levels(level, spontaneous, rate)
        context = context.refitted(stretch, hour if by_hour else None, spontaneous)
    chances = [fit.hazards.of_pairs(fit.pairs, paces) for fit in fits]
    log_none = log_chance_of_none(rates, [fit.pairs for fit in fits], chances)
    hazards = (fit.result(log_none, chance) for fit, chance in zip(fits, chances, strict=True))
    return Model(tuple(hazards), rate, context, pace)


class _Fit:
    """One cause's hazards while they are being fitted."""

    def __init__(
        self, exposure: Exposure, events: Indices, paces: Floats, guess: Hazards, found: Occurrences
    ) -> None:
        self.guess, self.hazards, self.bands, self.paces = guess, guess, guess.bands, paces
        self.pairs = Candidates.of(exposure.pace.axis, events, found, guess.bands)
        pairs = exposure.pairs(found, self.bands)
        mean_pace = exposure.mean_pace(found, self.bands) if guess.paced else 1
        self.exposures = np.array([pairs, pairs * mean_pace])
        shape = len(events), len(self.chances)
        cells = self.pairs.event * shape[1] + self.pairs.band
        # The occurrences in each band before each event: a step of the fit is two products with it.
        counts = np.bincount(cells, self.pairs.probability, np.prod(shape))
        self.counts = counts.astype(float, copy=False).reshape(shape)

    @property
    def chances(self) -> Floats:
        return self.hazards.chances

    @property
    def exposure(self) -> Floats:
        return np.array([1 - self.hazards.paced, self.hazards.paced]) @ self.exposures

    def log_none(self) -> Floats:
        """For each event: that no occurrence fires. An inferred one counts as part of one."""
        return self.counts @ np.log1p(-self.chances) * self.hazards.factors(self.paces)

    def update(self, per_chance: Floats) -> None:
        paced = self.hazards.paced
        produced = self.chances * (per_chance @ self.counts) * (1 - paced)
        if paced:
            with_pace = self.chances * (per_chance * self.paces @ self.counts) * paced
            parts = np.array([produced.sum(), with_pace.sum()]) + 1e-9
            parts /= self.exposures @ self.chances + 1e-9
            produced += with_pace
            self.hazards = replace(self.hazards, paced=parts[1] / parts.sum())
        prior = _PRIOR_OCCURRENCES * self.bands.widths
        chances = (produced + prior * self.guess.chances) / (self.exposure + prior)
        self.hazards = replace(self.hazards, chances=np.minimum(chances, SURE))

    def result(self, log_none: Floats, chance: Floats) -> Hazards:
        without = chance_without(log_none, self.pairs, chance)
        # For each band: the log likelihood that it gains over a hazard of 0.
        gains = self.exposure * np.log1p(-self.chances) + np.bincount(
            self.pairs.band, np.log1p(chance / (1 - chance) / without), len(self.chances)
        )
        hazards = replace(self.hazards, chances=self._smoothed() * self._credence(gains))
        most = hazards.total * hazards.factors(self.paces).max()
        if self.bands.weight.end is None or len(self.chances) == 1 or most > 1.15:
            return hazards
        return replace(hazards, once=self._acts_once(without))

    def _credence(self, gains: Floats) -> Floats:
        """The probability that the cause acts at all on each side of its window.

        Chance alone gives half of those lags a positive hazard, and they would get false shares.
        """
        credence = np.ones(len(gains))
        early = self.bands.middles < self.bands.weight.start
        for side in (early, ~early & ~self.bands.inside):
            log_odds = gains[side].sum() - side.sum() / 2 - _DOUBT
            credence[side] = (1 + np.tanh(log_odds / 2)) / 2
        return credence

    def _smoothed(self) -> Floats:
        """Inside the window, lags differ only as far as the data shows.

        This is James-Stein shrinkage, doubled: where occurrences compete for an event, its
        credit is uncertain, and the chances scatter more than counts would.
        """
        inside = self.bands.inside
        chances, exposure = self.chances[inside], self.exposure[inside] + 1
        mean = np.average(chances, weights=exposure)
        chi_square = exposure @ (chances - mean) ** 2 / mean
        kept = max(0, 1 - 2 * (len(chances) - 1) / max(chi_square, 1e-9))
        return np.where(inside, mean + kept * (self.chances - mean), self.chances)

    def _acts_once(self, without: Floats) -> bool:
        """Whether at most one event an occurrence is likelier than a fresh chance at every lag."""
        chances, widths = self.chances, self.bands.widths
        total = min(float(chances @ widths), SURE)
        seen = self.pairs.probability == 1
        chance, without = chances[self.pairs.band[seen]], without[seen]
        evidence = np.bincount(self.pairs.occurrence[seen], chance / without)
        occurrences = self.exposure.sum() / widths.sum()
        once = occurrences * np.log1p(-total) + np.log1p(evidence / (1 - total)).sum()
        fresh = occurrences * np.log1p(-chances) @ widths
        return bool(once + _LEANING > fresh + np.log1p(chance / (1 - chance) / without).sum())


def _region(
    axis: Axis, events: int, bands: Sequence[Bands], occurrences: Sequence[Occurrences]
) -> bits.Words:
    """Evenly spaced blocks of the axis that hold enough events for a precise fit.

    Where causes are common, each event has many pairs, and fewer events are enough.
    """
    pairs = sum(
        min(len(found.positions) / axis.size * each.widths.sum(), 2 * NEAREST)
        + len(each.widths) / 8
        for each, found in zip(bands, occurrences, strict=True)
    )
    enough = np.clip(_MOST_PAIRS / (1 + pairs), _FEWEST_EVENTS, _MOST_EVENTS)
    words = len(axis.inside)
    blocks = np.arange(words) // max(words // 1024, axis.reach // 8 + 1)
    return axis.inside * (blocks % max(1, round(events / enough)) == 0)


def _first_guess(cause: KnownCause, bands: Bands, found: Occurrences, rate: float) -> Hazards:
    width = bands.widths[bands.inside].sum()
    chance = min(cause.direct_effect if cause.direct_effect > 0 else rate / width, 0.9)
    chances = rate / bands.middles if cause.weight.end is None else chance
    is_condition = found.lasts and not cause.is_persistence
    # A state that lasts was also there at the lags around its window, which prove nothing by that.
    weights = cause.weight(bands.middles) * np.where(bands.inside | (not is_condition), 1, 0.01)
    return Hazards(bands, chances * weights, paced=0.5 * is_condition)


def _all_day(axis: Axis, positions: Indices) -> bool:
    # Every kth occurrence could fall on the same few hours.
    sample = np.random.default_rng(0).choice(
        positions, min(len(positions), _MOST_OCCURRENCES), False
    )
    return len(np.unique(hours_at(axis, sample))) >= min(20, len(sample) // 3)
