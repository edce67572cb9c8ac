"""Causes of the events that known causes leave over: Algorithm 2 of Zheng and Kleinberg (2017).

The published algorithm ranks whatever came before an event. Here a candidate must also beat chance.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.errors import PctlError
from pctl.explain.activity import Activity
from pctl.explain.background import Context
from pctl.explain.decay import Floats
from pctl.explain.hazards import SURE
from pctl.explain.positions import count_between, looking_back, moved, ranges, steps_in
from pctl.explain.suspects import Lineup, Suspect
from pctl.logic.planes import Planes
from pctl.logic.temporal import spread

LEVEL = 0.01
"""The chance, for one effect, that any coincidence is taken for a novel cause."""
LIFT = 3.0
"""How many times the rate of the effect must rise. Context that is not modelled gives less."""
_MOST_PAIRS = 4_000_000
_SHORTLIST = 20
_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_MOST_LAGS = 64
_WEEK = 7 * 86_400


@dataclass(frozen=True)
class NovelOptions:
    threshold: float = 0.1
    """The lowest P(effect | cause) that is reported."""
    change_lag: int = 1
    """For how many steps a change of state counts as recent. 0 leaves changes out."""
    defaults: Mapping[str, bool] = field(default_factory=dict)
    """The normal state of some propositions. For the others it is the more common one."""

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise PctlError(f"The threshold is a probability from 0 to 1, not {self.threshold}.")
        if self.change_lag < 0:
            raise PctlError(f"The change lag must be 0 or more steps, not {self.change_lag}.")


@dataclass(frozen=True)
class NovelCause:
    suspect: Suspect
    start: int
    end: int
    occurrences: int
    """Those whose window holds a step that no known cause covers."""
    followed: int
    base_rate: float
    """The share of them that chance would have had followed by such an event."""
    p_value: float
    """Corrected for all the suspects and windows that were tried: see `_corrections`."""

    @property
    def probability(self) -> float:
        return self.followed / self.occurrences

    @property
    def hazard(self) -> float:
        return (
            (self.probability - self.base_rate) / (1 - self.base_rate) / (self.end - self.start + 1)
        )


def find_novel_causes(
    lineup: Lineup, allowed: list[bool], residual: Planes, activity: Activity, options: NovelOptions
) -> list[NovelCause]:
    """`residual` is the effect at the steps that no known cause covers, and unknown elsewhere."""
    axis = lineup.traces.axis
    found: list[NovelCause] = []
    shortlist, corrections = _screen(lineup, np.array(allowed, bool), residual, options.change_lag)
    if not shortlist:
        return found
    context = Context.of(axis, residual)
    while True:
        tested = [
            _test(lineup, *entry, residual, context, activity, corrections[entry[0]])
            for entry in shortlist
        ]
        passed = [
            c for c in tested if c and c.p_value < LEVEL and c.probability >= options.threshold
        ]
        if not passed:
            return found
        best = min(passed, key=lambda cause: (cause.p_value, -cause.probability))
        found.append(best)
        # Whatever merely accompanies the best must now stand on events of its own.
        rest = ~spread(best.suspect.instances(lineup.traces), best.start, best.end) & axis.inside
        residual = Planes(residual.value & rest, residual.known & rest)
        shortlist = [(c.suspect, c.start, c.end) for c in passed if c is not best]


def _screen(
    lineup: Lineup, allowed: np.ndarray, residual: Planes, change_lag: int
) -> tuple[list[tuple[Suspect, int, int]], dict[Suspect, float]]:
    """The best window of each promising suspect, and the factor that corrects its p-value."""
    axis, events = lineup.traces.axis, bits.ones(residual.value)
    if len(events) < 2 or not allowed.any():
        return [], {}
    longest = axis.reach + max(change_lag - 1, 0)
    positions, owners = lineup.positions, lineup.owners
    # Suspects come rarest first. The most common are the ones that a run can judge by itself.
    affordable = np.cumsum(lineup.counts) * (longest * len(events) / axis.size) <= _MOST_PAIRS
    if not affordable.all():
        positions, owners = positions[affordable[owners]], owners[affordable[owners]]
    event, which = ranges(*looking_back(axis, positions, events, 1, longest))
    unit = -(-longest // _MOST_LAGS)
    lags = -(-longest // unit)
    cells = owners[which] * (lags + 1) + (events[event] - positions[which] - 1) // unit + 1
    sums = np.bincount(cells, minlength=len(allowed) * (lags + 1)).reshape(-1, lags + 1).cumsum(1)

    starts, stops = np.array(list(_windows(lags))).T
    changes = np.array([suspect.is_change for suspect in lineup.suspects])
    tried = (allowed & affordable)[:, None] & (changes[:, None] | (starts * unit < axis.reach))
    hits = sums[:, stops] - sums[:, starts]
    expected = np.outer(lineup.counts, (stops - starts) * unit) * (
        len(events) / axis.count(axis.inside)
    )
    surprise = hits * np.log(np.maximum(hits, 1) / expected) - (hits - expected)
    surprise[~tried | (hits < 2) | (hits < 2 * expected)] = 0
    best, corrections = surprise.argmax(axis=1), _corrections(tried, lineup.counts)
    # The surprise is a little below the -log p of the full test, hence the margin.
    needed = np.maximum(np.log(corrections / LEVEL) - 5, 0)
    promising = np.flatnonzero(surprise.max(axis=1) > needed)
    promising = promising[np.argsort(-surprise.max(axis=1)[promising])][:_SHORTLIST]
    return [
        (lineup.suspects[i], int(starts[best[i]]) * unit + 1, int(stops[best[i]]) * unit)
        for i in promising
    ], {lineup.suspects[i]: float(corrections[i]) for i in promising}


def _corrections(tried: np.ndarray, counts: Indices) -> Floats:
    """Weighted Bonferroni factors, given which windows were tried for each suspect.

    Half of the allowed error is spread evenly. The other half goes mostly to the rarest suspects:
    a run can judge the common ones by itself.
    """
    windows = tried.sum(axis=1)
    weights = np.array([windows > 0, (windows > 0) / counts])
    allowed = (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)).mean(axis=0)
    return np.divide(windows, allowed, out=np.full(len(windows), np.inf), where=windows > 0)


def _windows(lags: int) -> Iterator[tuple[int, int]]:
    for width in _WIDTHS:
        for start in range(0, lags - width + 1, max(1, width // 4)):
            yield start, start + width


def _test(
    lineup: Lineup,
    suspect: Suspect,
    start: int,
    end: int,
    residual: Planes,
    context: Context,
    activity: Activity,
    correction: float,
) -> NovelCause | None:
    axis, instances = lineup.traces.axis, suspect.instances(lineup.traces)
    positions = bits.ones(instances)
    starts, stops = _window_bounds(axis, positions, start, end)
    exposed = count_between(residual.known, starts, stops)
    hit = positions[count_between(residual.value, starts, stops) > 0]
    covered = spread(instances, start, end)
    followed = min(len(hit), bits.count(residual.value & covered))
    if followed < 2:
        return None
    sizes = steps_in(axis, positions) * (exposed > 0)
    elsewhere = Planes(residual.value & ~covered, residual.known & ~covered)
    rate = (axis.count(elsewhere.value) + 1) / (axis.count(elsewhere.known) + 2)
    opening = np.minimum(starts, stops - 1)
    # A window that opens at a quiet hour may reach a busy one.
    lags = np.unique(np.linspace(0, end - start, 24).round().astype(np.int64))
    factors = sum(context.at(axis, np.minimum(starts + lag, stops - 1)) for lag in lags)
    local = rate * factors / len(lags)
    if activity.floors:
        local = np.maximum(local, activity.rates(axis, elsewhere)[activity.at(opening)])
    rates = np.clip(local, _rate_before(axis, instances, end, elsewhere), SURE)
    base_rate = float(np.average(1 - (1 - rates) ** exposed, weights=sizes))
    base_rate = min(max(base_rate, _in_other_weeks(axis, positions, start, end, residual)), SURE)
    occurrences = int(sizes.sum())
    if 1 - followed / occurrences >= (1 - base_rate) ** LIFT:
        return None
    # A burst of the suspect that meets a burst of events is one coincidence, not many.
    episodes = min(1 + int((np.diff(hit) > max(axis.reach, end)).sum()), followed)
    if episodes < 2:
        return None
    tail = _binomial_tail(episodes, round(occurrences * episodes / followed), base_rate)
    return NovelCause(
        suspect, start, end, occurrences, followed, base_rate, min(tail * correction, 1)
    )


def _rate_before(axis: Axis, instances: bits.Words, end: int, effect: Planes) -> float:
    """A low estimate of the effect's rate just before the suspect, where it cannot be the cause.

    It is high when the two merely share their busy spells. A fold counts as one step here: all
    of a long silence is not just before.
    """
    rates = []
    for steps in (end + 2, 4 * axis.reach):
        before = spread(instances, -steps, 0)
        events = bits.count(effect.value & before)
        rates.append((events - math.sqrt(events)) / max(bits.count(effect.known & before), 1))
    return max(rates)


def _in_other_weeks(axis: Axis, positions: Indices, start: int, end: int, effect: Planes) -> float:
    """A low estimate of how often the effect follows the same moments, one or two weeks away.

    It is high when the suspect and the effect merely keep to the same calendar.
    """
    if not axis.clock.seconds or _WEEK / axis.clock.seconds <= 2 * end:
        return 0
    week = round(_WEEK / axis.clock.seconds)
    others = np.concatenate([moved(axis, positions, weeks * week) for weeks in (-2, -1, 1, 2)])
    others = others[others >= 0]
    bounds = _window_bounds(axis, others, start, end)
    hits = int((count_between(effect.value, *bounds) > 0).sum())
    return (hits - math.sqrt(hits)) / max(int((count_between(effect.known, *bounds) > 0).sum()), 1)


def _window_bounds(axis: Axis, positions: Indices, start: int, end: int) -> tuple[Indices, Indices]:
    """Where the window after each position starts and stops, within its trace."""
    stops = np.minimum(positions + end + 1, axis.stops[axis.entity_at(positions)])
    return np.minimum(positions + start, stops), stops


def _binomial_tail(successes: int, trials: int, chance: float) -> float:
    """P(at least that many successes), for more of them than are expected."""
    log_first = (
        math.lgamma(trials + 1)
        - math.lgamma(successes + 1)
        - math.lgamma(trials - successes + 1)
        + successes * math.log(chance)
        + (trials - successes) * math.log1p(-chance)
    )
    more = np.arange(successes, min(trials, successes + 1000))
    ratios = (trials - more) / (more + 1) * chance / (1 - chance)
    return math.exp(log_first) * float(1 + np.cumprod(ratios).sum())
