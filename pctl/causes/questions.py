"""Which pairs of cause and effect each `test` and `find` statement asks about."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pctl.causes.design import Design
from pctl.causes.thresholds import Threshold
from pctl.logic.study import Query


@dataclass(frozen=True, eq=False)
class Question:
    query: Query
    first: int
    last: int
    """The bands that its window covers."""
    pairs: NDArray[np.bool_]
    """[source, effect]"""
    threshold: Threshold | None = None
    """Set where it asks about a measure on behalf of this threshold on it."""

    @classmethod
    def of(cls, query: Query, design: Design) -> "Question":
        sources = {design.source_name(name) for name in query.causes}
        effects = set(query.effects)
        pairs = np.outer(
            [source.name in sources for source in design.sources],
            [design.series[effect].name in effects for effect in design.effects],
        ).astype(bool)
        if query.kind == "find":
            leading = np.array([source.series[0] for source in design.sources], np.int64)
            pairs &= _written_out(query, design) | ~design.overlaps[np.ix_(leading, design.effects)]
            pairs &= ~forbidden_pairs(design)
        return cls(query, *design.bands.covering(query.start, query.end), pairs)

    def on_measures(self, design: Design) -> list["Question"]:
        """The same again about the measure behind each effect that is a threshold."""
        questions = []
        for threshold in design.thresholds:
            flag, level = np.searchsorted(design.effects, [threshold.flag, threshold.level])
            pairs = np.zeros_like(self.pairs)
            pairs[:, level] = self.pairs[:, flag]
            pairs[design.source_of[design.overlaps[threshold.level]]] = False
            if pairs.any():
                questions.append(replace(self, pairs=pairs, threshold=threshold))
        return questions

    @property
    def direction(self) -> int:
        """1 where raising the effect that is regressed raises the one that was asked about."""
        return self.threshold.direction if self.threshold else 1

    @property
    def is_search(self) -> bool:
        return self.query.kind == "find"

    @property
    def windows(self) -> int:
        width = self.last - self.first + 1
        return width * (width + 1) // 2 if self.is_search else 1


def _written_out(query: Query, design: Design) -> NDArray[np.bool_]:
    """[source, effect]: both are named, so the pair is meant even if they share a column."""
    written = {design.source_name(name) for name in query.named.intersection(query.causes)}
    meant = np.outer(
        [source.name in written for source in design.sources],
        [design.series[effect].name in query.named for effect in design.effects],
    ).astype(bool)
    return meant & (design.source_of[design.effects] != np.arange(len(meant))[:, None])


def forbidden_pairs(design: Design) -> NDArray[np.bool_]:
    """[source, effect]. A measure is ruled out where all of its bins are."""
    ruled_out = np.zeros((len(design.sources), len(design.effects)), bool)
    places = {design.series[effect].name: place for place, effect in enumerate(design.effects)}
    forbidden = design.study.forbidden
    for cause, effect in forbidden:
        series = design.index.get(design.source_name(cause))
        if series is not None and effect in places:
            source = design.source_of[series]
            bins = design.sources[source].bins
            ruled_out[source, places[effect]] = all((name, effect) in forbidden for name in bins)
    return ruled_out
