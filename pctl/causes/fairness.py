"""The context in which each cause is judged.

`rush`, a function of the time of day, has nothing left once the time of day is held fixed. Such a
cause is judged in a second regression, without the part of the context that determines it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import special

from pctl.causes.context import DAY, DAY_OF_WEEK, DRIFT, ENTITY, TIME_OF_DAY, WEEK, Context, Cycle
from pctl.causes.exposure import Exposure
from pctl.causes.regression import Regression
from pctl.causes.series import Level, Values, evenly
from pctl.data import bits
from pctl.data.axis import Indices
from pctl.logic.kernels import cross_counts

_FEWEST_ENTITIES, _FEWEST_OPENINGS = 20, 8
_DETERMINED, _MOSTLY_TAKEN = 0.002, 0.3
_SLOW = frozenset([DRIFT])


@dataclass(frozen=True, eq=False)
class Court:
    """A regression, and the pairs [series, effect] that it judges."""

    regression: Regression
    pairs: NDArray[np.bool_]
    released: frozenset[str] = frozenset()
    """The parts of the context that it leaves out."""
    cycle: Cycle | None = None
    """The cycle among them, if it is fine enough to tell a step from a smooth swing."""

    @cached_property
    def swing(self) -> list[Level]:
        """The smooth part of the cycle that it leaves out."""
        return self.cycle.waves(self.regression.design.axis, 2) if self.cycle else []

    @cached_property
    def ripples(self) -> list[Level]:
        """The smooth part of each cycle whose cells span several steps. A level for each cell
        leaves a sawtooth of it, which any number that swings with the cycle would predict."""
        axis, cycles = self.regression.design.axis, self.regression.context.cycles
        coarse = [
            c for c in cycles if c.size < c.steps(axis) and not (c.on_wall and c.period > DAY)
        ]
        return [wave for cycle in coarse for wave in cycle.waves(axis, 3)]

    @property
    def lowering(self) -> float:
        """What evidence of lowering an effect counts for, against evidence of raising it.

        Each part of a cycle lowers at one lag what it raises at another, and what another part
        raises. The raising side is the one to report.
        """
        return 0.2 if self.released - {ENTITY} else 1.0


def courts(
    main: Regression, exposure: Exposure, refit: Callable[[Context], Regression]
) -> list[Court]:
    design, context = main.design, main.context
    causes = {design.source_name(name) for query in design.study.queries for name in query.causes}
    asked = [n for n, one in enumerate(design.series) if design.source_name(one.name) in causes]
    opening = _opening(main, exposure, asked)
    taken = [n for n in asked if main.share_left[n] < _MOSTLY_TAKEN and n not in opening]
    by_release = _by_release(main, exposure, taken)
    if opening:
        by_release.setdefault(frozenset([ENTITY]), []).extend(opening)
    remaining = np.outer(design.is_rival, np.ones(len(design.effects), bool))
    others = []
    for released, members in by_release.items():
        is_slow = released == _SLOW
        names = released | {c.name for c in context.cycles if is_slow and not c.on_wall}
        if not names & set(context.names):
            continue
        regression, pairs = refit(context.without(names)), np.zeros_like(remaining)
        # A season and the drift are rivals: the season wins where the drift then adds nothing.
        pairs[members] = _adds_nothing(main, regression) if is_slow else True
        remaining &= ~pairs
        cycle = next((c for c in context.cycles if {c.name} == released and c.size >= 12), None)
        others.append(Court(regression, pairs, frozenset() if is_slow else released, cycle))
    return [Court(main, remaining), *others]


def _opening(main: Regression, exposure: Exposure, asked: list[int]) -> list[int]:
    """The flags that hold only as a trace begins, such as a finding on admission.

    They tell what kind of case it is, so a level for each entity would take most of their effect.
    """
    design, axis = main.design, main.design.axis
    if len(axis.starts) < _FEWEST_ENTITIES:
        return []
    ends = np.minimum(axis.starts + max(design.bands.longest // 4, 1), axis.stops)
    early = bits.from_ranges(axis.starts, ends, axis.size)
    if bits.count(early) > exposure.steps / 4:
        return []
    flags = [number for number in asked if design.is_flag(number)]
    counts = cross_counts(design.words, np.array([early, axis.inside]))[flags]
    is_opening = (counts[:, 0] >= 0.9 * counts[:, 1]) & (counts[:, 1] >= _FEWEST_OPENINGS)
    return [number for number, opens in zip(flags, is_opening, strict=True) if opens]


def _by_release(main: Regression, exposure: Exposure, taken: list) -> dict[frozenset[str], list]:
    if not taken:
        return {}
    design = main.design
    positions = bits.ones(exposure.mask)
    positions = positions[evenly(len(positions), 50_000)]
    cells = _cells(main.context, positions)
    by_release: dict[frozenset[str], list] = {}
    for number in taken:
        series = design.series[number]
        known = bits.at(series.known, positions)
        values = series.take(positions[known])
        names = next((names for names, cell in cells if _determines(cell[known], values)), None)
        if names == {ENTITY} and len(design.axis.starts) < _FEWEST_ENTITIES:
            continue
        if names or design.is_flag(number):
            by_release.setdefault(names or _SLOW, []).append(number)
    return by_release


def _cells(context: Context, positions: Indices) -> list[tuple[frozenset[str], Indices]]:
    axis, cells = context.axis, []
    if context.by_entity:
        cells.append((frozenset([ENTITY]), axis.entity_at(positions)))
    for cycle in context.cycles:
        names = {cycle.name}
        if cycle.on_wall and cycle.period == WEEK and cycle.size > WEEK // DAY:
            names = {TIME_OF_DAY, DAY_OF_WEEK}
        cells.append((frozenset(names), cycle.cells(axis, axis.steps_at(positions))))
    return cells


def _determines(cells: Indices, values: Values) -> bool:
    if not len(values):
        return False
    means = np.bincount(cells, values) / np.maximum(np.bincount(cells), 1)
    return bool(np.var(values - means[cells]) <= _DETERMINED * values.var())


def _adds_nothing(full: Regression, reduced: Regression) -> NDArray[np.bool_]:
    """For each effect, whether an F test finds no need for the context that `reduced` lacks."""
    extra = max(reduced.freedom - full.freedom, 1)
    gain = (reduced.variance * reduced.freedom - full.variance * full.freedom) / extra
    return special.fdtrc(extra, full.freedom, (gain / full.variance).clip(0)) > 0.001
