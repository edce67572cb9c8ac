"""Each pair's window, its p-value with the search for that window paid for, and its first estimate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import erfc, nan

import numpy as np

from pctl.causes.design import Design
from pctl.causes.evidence import Evidence
from pctl.causes.questions import Question
from pctl.causes.series import Series, Values, evenly
from pctl.causes.tails import upper_tail
from pctl.data import bits
from pctl.data.axis import Indices

_RAISING = 0.8
"""The share of a two-sided test's error rate that goes to causes, the rest to preventives."""
_WORTH_KEEPING = 0.15


@dataclass(frozen=True)
class Estimate:
    value: float = nan
    low: float = nan
    high: float = nan


@dataclass(frozen=True)
class Window:
    """A cause in a window, judged by one series: itself, or for a bin a shape of its measure."""

    cause: str
    series: int
    start: int
    end: int
    z: float
    """Positive where the cause raises the effect."""
    estimate: Estimate
    plain_ratio: float
    """The z score in this window with nothing held fixed, over `z`."""

    @property
    def is_masked(self) -> bool:
        return self.plain_ratio < 0


@dataclass(eq=False)
class Hypothesis:
    question: Question
    effect: int
    """Its place among the design's effects."""
    court: int
    direct: Window
    """The strongest window with all rivals held fixed."""
    plain: Window
    """The strongest with nothing held fixed. Its estimate is still the direct effect."""
    tests: float
    raising: float = _RAISING
    is_sampled: bool = False
    is_secondary: bool = False
    """A bin that its measure's evidence does not single out, so it has to stand on its own too."""
    compound: Series | None = None
    explained_by: tuple[str, ...] = ()

    def subject(self, design: Design) -> int:
        """The series that it is reported for, which can be a threshold on the effect."""
        threshold = self.question.threshold
        return threshold.flag if threshold else int(design.effects[self.effect])

    def p_value(self, z: float | None = None) -> float:
        z = self.direct.z if z is None else z
        side = self.raising if z > 0 else 1 - self.raising
        return min(1.0, self.tests * erfc(abs(z) / 2**0.5) / 2 / side) if side else 1.0

    @property
    def plain_p_value(self) -> float:
        return min(1.0, self.tests * erfc(self.plain.z / 2**0.5) / 2)


def hypotheses(design: Design, evidence: Evidence, question: Question) -> Iterator[Hypothesis]:
    direct, plain = evidence.direct, evidence.plain
    source = design.source_of[direct.series]
    rows = np.flatnonzero(question.pairs[source, direct.effect])
    if question.threshold:
        rows = rows[direct.lowering[rows] == 1]
    direct_window = _windows(evidence, rows, question, is_direct=True)
    plain_window = _windows(evidence, rows, question, is_direct=False)
    pair = source[rows] * len(design.effects) + direct.effect[rows]
    is_binned = np.array([bool(one.bins) for one in design.sources])[source[rows]]
    best = _strongest_of_each(pair, np.abs(direct_window[2]))
    plainest = _strongest_of_each(
        pair, np.where(is_binned, np.abs(plain_window[2]), plain_window[2])
    )
    sampled = np.isin(pair[best], pair[evidence.sampled[rows]])
    if question.is_search:
        strongest = np.maximum(np.abs(direct_window[2][best]), np.abs(plain_window[2][plainest]))
        keep = sampled | (upper_tail(strongest) * question.windows**0.7 < _WORTH_KEEPING / 2)
        best, plainest, sampled = best[keep], plainest[keep], sampled[keep]
    tests = np.array([len(one.series) for one in design.sources], float)[source[rows[best]]]
    if question.is_search:
        z = direct_window[2][best]
        tests *= direct.effective_windows(rows[best], question.first, question.last, z)
    carriers = _Carriers(design, question)
    for row, one, other, count, is_sampled in zip(
        rows[best].tolist(),
        _described(evidence, question, rows[best], *(part[best] for part in direct_window)),
        _described(evidence, question, rows[plainest], *(part[plainest] for part in plain_window)),
        tests.tolist(),
        sampled.tolist(),
        strict=True,
    ):
        effect, court = int(plain.effect[row]), int(evidence.court_of[row])
        found = Hypothesis(question, effect, court, one, other, count, is_sampled=is_sampled)
        yield from carriers.of(found) if design.sources[source[row]].bins else [found]


def _windows(
    evidence: Evidence, rows: Indices, question: Question, is_direct: bool
) -> tuple[Indices, Indices, Values]:
    pairs, spread = (evidence.direct, evidence.spread) if is_direct else (evidence.plain, 1)
    if question.is_search:
        first, last, z = pairs.best(
            rows, question.first, question.last, evidence.plain if is_direct else None
        )
    else:
        first, last = np.full(len(rows), question.first), np.full(len(rows), question.last)
        z = pairs.z(rows, first, last)
    if is_direct:
        z = pairs.given_other_lags(rows, first, last, z, (question.first, question.last))
    return first, last, z / spread * question.direction


def _strongest_of_each(labels: Indices, strength: Values) -> Indices:
    order = np.lexsort((-strength, labels))
    return order[np.diff(labels[order], prepend=-1) != 0]


def _described(
    evidence: Evidence, question: Question, rows: Indices, first: Indices, last: Indices, z: Values
) -> Iterator[Window]:
    design = evidence.design
    value, error = evidence.direct.estimate(rows, first, last)
    series, bands = evidence.direct.series[rows], design.bands
    starts, ends = bands.starts[first], bands.ends[last]
    units = np.array([getattr(design.series[effect], "unit", 1.0) for effect in design.effects])
    unit = units[evidence.direct.effect[rows]]
    if not bands.are_single:
        # A band counts a flag once, however often it held there.
        totals = evidence.courts[0].regression.moments.totals
        banded = np.cumsum(totals, axis=1)
        counted = banded[series, last + 1] - banded[series, first]
        occurrences = np.maximum(totals[series, 0] * (ends - starts + 1), 1)
        unit = unit * np.where(series < len(design.flags), counted / occurrences, 1)
    else:
        unit = unit * _less_echoes(evidence, rows, ends - starts + 1, value)
    value, margin = value * unit, 1.96 * evidence.spread * error * unit
    ratio = evidence.plain.z(rows, first, last) * question.direction / np.where(z, z, np.inf)
    columns = (series, starts, ends, z, value, margin, ratio)
    for one, start, end, score, size, half, plain_ratio in zip(
        *(c.tolist() for c in columns), strict=True
    ):
        estimate = Estimate(size, size - half, size + half)
        yield Window(design.series[one].name, one, start, end, score, estimate, plain_ratio)


def _less_echoes(evidence: Evidence, rows: Indices, widths: Indices, values: Values) -> Values:
    """The factor on a slope between flags for not holding the effect's own lags in the window fixed.

    A cause that triggers once makes a repeat less likely. Holding that fixed overstates it.
    """
    design, effect = evidence.design, evidence.direct.effect[rows]
    own = evidence.courts[0].regression.coefficients[design.effects[effect], :, effect]
    overlap = (1 - np.arange(1, own.shape[1] + 1) / widths[:, None]).clip(0)
    applies = ~np.isnan(evidence.direct.rate[rows]) & (values > 0)
    return np.where(applies, 1 / (1 - (own * overlap).sum(axis=1).clip(-1, 0)), 1)


class _Carriers:
    """The bins that a measure's evidence is reported under: those at the end that raises the effect."""

    def __init__(self, design: Design, question: Question) -> None:
        self._design, self._question = design, question
        self._asked = set(question.query.causes)
        self._contrasts = cache(self._contrasts_of)

    def of(self, found: Hypothesis) -> Iterator[Hypothesis]:
        design = self._design
        bins = self._contrasts(found.direct.series)
        extreme = max(abs(contrast) for contrast in bins.values())
        names = [name for name in bins if name in self._asked]
        secondary = {name for name in names if abs(bins[name]) < 0.75 * extreme}
        plain_names = names
        if self._question.is_search:
            effect = design.series[found.subject(design)].name
            allowed = [name for name in names if (name, effect) not in design.study.forbidden]
            names = self._raising(found.direct, allowed)
            plain_names = self._raising(found.plain, allowed)
            secondary = set(names[1:]) | (secondary if len(allowed) < len(bins) else set())
        for place, name in enumerate(names):
            plain = self._carried(found.plain, plain_names[min(place, len(plain_names) - 1)])
            is_extra = self._question.is_search and place > 0
            yield replace(
                found,
                direct=self._carried(found.direct, name),
                plain=replace(plain, z=0.0) if is_extra else plain,
                raising=0.5,
                is_sampled=found.is_sampled and not is_extra,
                is_secondary=name in secondary,
            )

    def _raising(self, window: Window, names: list[str]) -> list[str]:
        """The bin that raises the effect most and any close to it, or else the one that lowers it."""
        lift = {name: self._contrasts(window.series)[name] * np.sign(window.z) for name in names}
        ranked = sorted(names, key=lambda name: -lift[name])
        if not ranked or lift[ranked[0]] <= 0.25 * -lift[ranked[-1]]:
            return ranked[-1:]
        return [name for name in ranked if lift[name] >= 0.5 * lift[ranked[0]]][:2]

    def _carried(self, window: Window, name: str) -> Window:
        contrast, size = self._contrasts(window.series)[name], window.estimate
        low, high = sorted((size.low * contrast, size.high * contrast))
        estimate = Estimate(size.value * contrast, low, high)
        return replace(window, cause=name, z=window.z * float(np.sign(contrast)), estimate=estimate)

    def _contrasts_of(self, series: int) -> dict[str, float]:
        """For each bin, the series' mean inside it less its mean outside."""
        design, contrasts = self._design, {}
        one = design.series[series]
        positions = bits.ones(one.known[evenly_spaced := evenly(len(one.known), 128)])
        positions = 64 * evenly_spaced[positions >> 6] + (positions & 63)
        for name in design.sources[design.source_of[series]].bins:
            planes = design.study.propositions[name].planes
            inside = bits.ones(planes.value) if name in design.index else positions
            inside = inside[bits.at(planes.value, inside)]
            outside = positions[~bits.at(planes.value, positions)]
            both = len(inside) and len(outside)
            contrasts[name] = one.take(inside).mean() - one.take(outside).mean() if both else 0.0
        return contrasts
