"""One effect and a few terms, step by step, with the context taken out."""

from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pctl.causes.context import Context
from pctl.causes.exposure import Exposure, Rows
from pctl.causes.series import Flag, Level, Series, Values, evenly
from pctl.data import bits
from pctl.logic.temporal import spread, throughout

_QUIET_ROWS, _ENOUGH, _PLENTY = 2000, 6000, 30_000
_STEPS_PER_EVENT = 4
_ROWS_AT_ONCE = 4096
_ROWS_PER_LEVEL = 40


@dataclass(frozen=True)
class Term:
    """The sum of a series over the lags `start` to `end`."""

    series: Series
    start: int
    end: int

    def fully_known(self) -> bits.Words:
        return throughout(self.series.known, self.start, self.end)

    def partly_known(self) -> bits.Words:
        return spread(self.series.known, self.start, self.end)


class Sample:
    """Row 0 of `columns` is a constant, row 1 the effect as it is tested, row 2 the effect as it
    is reported, and the terms follow."""

    CONSTANT, EFFECT, RAW = 0, 1, 2

    def __init__(
        self, effect: Series, subject: Series, terms: list[Term], rows: Rows, context: Context
    ) -> None:
        self.rows, self.weights = rows, rows.weights
        self.place = {term: place for place, term in enumerate(terms, 3)}
        columns = np.empty((3 + len(terms), len(rows.positions)))
        columns[self.EFFECT] = self.outcome = effect.take(rows.positions)
        in_units = subject.raw.take if isinstance(subject, Level) else subject.take
        columns[self.RAW] = in_units(rows.positions)
        totals: dict[Level, Values] = {}
        for term, place in self.place.items():
            if isinstance(term.series, Flag):
                columns[place] = term.series.total(rows.positions, term.start, term.end)
                continue
            if term.start == term.end == 0:
                columns[place] = term.series.take(rows.positions)
                continue
            if term.series not in totals:
                totals = {term.series: term.series.running_total()}
            upper, lower = rows.positions - term.start + 1, rows.positions - term.end
            running = totals[term.series]
            columns[place] = running.take(upper, mode="clip") - running.take(lower, mode="clip")
        columns[1:] -= (columns[1:] @ self.weights / self.weights.sum())[:, None]
        self.scale = np.sqrt(np.einsum("ij,ij,j->i", columns[1:], columns[1:], self.weights))
        self.scale = np.append(np.sqrt(self.weights.sum()), self.scale + 1e-12)
        levels = context.matrix(*context.entries(rows))
        weighted = (levels.T * self.weights).tocsr()
        products = weighted @ levels
        fitted = context.solver(products)(np.array([weighted @ column for column in columns[1:]]).T)
        for column, heights in zip(columns[1:], fitted.T, strict=True):
            column -= levels @ heights
        columns[self.CONSTANT] = 1
        self.columns, self.context_size = columns, np.count_nonzero(products.diagonal())
        self.gram = _gram(columns, self.weights)

    def with_columns(self, columns: Values) -> "Sample":
        other = copy(self)
        other.columns, other.gram = columns, _gram(columns, self.weights)
        return other

    def at(self, words: bits.Words) -> NDArray[np.bool_]:
        return bits.at(words, self.rows.positions)

    def product(self, one: Term, other: Term) -> float:
        return float(self.gram[self.place[one], self.place[other]])

    def gram_within(self, keep: NDArray[np.bool_]) -> Values:
        if keep.all():
            return self.gram
        return self.gram - _gram(self.columns[:, ~keep], self.weights[~keep])

    def solve(self, gram: Values, rivals: list[int], targets: list[int]) -> Values:
        """For each target, the mix of all columns that is the target less its fit on the rivals."""
        steadied = gram[np.ix_(rivals, rivals)] + np.diag(1e-9 * self.scale[rivals] ** 2)
        mixes = np.zeros((len(targets), len(gram)))
        mixes[:, rivals] = -np.linalg.solve(steadied, gram[np.ix_(rivals, targets)]).T
        mixes[np.arange(len(targets)), targets] += 1
        return mixes


def choose_rows(
    effect: Series,
    judged: list[Term],
    rivals: list[Term],
    share: float,
    most: int,
    exposure: Exposure,
    context: Context,
) -> Rows:
    """The steps at which the effect is known, with each plentiful kind thinned and weighted up.

    Steps differ in kind by whether a rare effect holds, and by which rare term is active. `share`
    is how much of the data it takes to see the weakest of the `judged` terms clearly.
    """
    left = usable = exposure.mask & effect.known
    size = bits.count(usable)
    regions: list[bits.Words] = [
        _active(term) & usable for term in [*judged, Term(effect, 1, 1), *rivals]
    ]
    sizes = np.array(list(map(bits.count, regions)))
    events = _active(Term(effect, 0, 0)) & usable
    is_rare, are_rare = bits.count(events) < size / 3, sizes < size / 3
    needed = min(share, 1) * sizes[: len(judged)].max()
    if is_rare:
        # What is uncertain is the number of events. Many more steps without one add little.
        hits = max(bits.count(region & events) for region in regions[: len(judged)])
        needed = min(needed, _STEPS_PER_EVENT * hits * min(share, 1))
    enough = int(min(max(needed, _ENOUGH if are_rare.all() else _PLENTY), most))
    rows = exposure.folded[bits.at(usable, exposure.folded.positions)]
    for place in np.argsort(sizes)[: np.count_nonzero(are_rare)]:
        room = min(enough, most // (2 * len(judged) if place < len(judged) else 8 * len(regions)))
        room = max(room, _QUIET_ROWS)
        region, left = regions[place] & left, left & ~regions[place]
        for kind in (region & events, region & ~events) if is_rare else (region,):
            rows += _thinned(kind, room)
    if is_rare:
        rows, left = rows + _thinned(left & events, min(enough, most // 4)), left & ~events
    if is_rare and are_rare.all():
        enough = min(max(_QUIET_ROWS, len(rows.positions) // 2), enough, most // 4)
    enough = max(enough, min(_ROWS_PER_LEVEL * context.size, most), 6 * context.size)
    return rows + _thinned(left, enough)


def _active(term: Term) -> bits.Words:
    series = term.series
    return spread(series.words, term.start, term.end) if isinstance(series, Flag) else series.known


def _thinned(steps: bits.Words, most: int) -> Rows:
    total = bits.count(steps)
    if total <= most:
        return Rows.at(bits.ones(steps))
    # Of very many steps, listing those in a sample of the words is enough to draw from.
    words = evenly(len(steps), max(int(len(steps) * 4 * most / total), 2048))
    places = bits.ones(steps[words])
    places = places[evenly(len(places), most)]
    return Rows.at(64 * words[places >> 6] + (places & 63), total / max(len(places), 1))


def _gram(columns: Values, weights: Values) -> Values:
    gram = np.zeros((len(columns), len(columns)))
    for low in range(0, len(weights), _ROWS_AT_ONCE):
        scaled = columns[:, low : low + _ROWS_AT_ONCE] * np.sqrt(weights[low : low + _ROWS_AT_ONCE])
        gram += scaled @ scaled.T
    return gram
