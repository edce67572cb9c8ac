"""The bins that a measure's evidence is reported under: those at the end that raises the effect."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from pctl.causes.design import Design
from pctl.causes.hypothesis import Estimate, Hypothesis, Window
from pctl.causes.questions import Question
from pctl.causes.series import evenly
from pctl.data import bits


class Carriers:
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
        """The bin that raises the effect most and any close to it, or else one that lowers it."""
        lift = {name: self._contrasts(window.series)[name] * np.sign(window.z) for name in names}
        ranked = sorted(names, key=lambda name: -lift[name])
        if not ranked or lift[ranked[0]] <= 0.25 * -lift[ranked[-1]]:
            return ranked[-1:]
        planes = self._design.study.propositions[ranked[0]].planes
        # A bin that nearly always holds, such as no rain, is the norm: the other end is the news.
        if lift[ranked[-1]] < 0 and bits.count(planes.value) > 0.7 * bits.count(planes.known):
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
