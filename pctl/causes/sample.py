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

_MOST_CELLS = 10_000_000
_QUIET_ROWS, _PLENTY = 2000, 30_000
_STEPS_PER_EVENT = 3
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
        is_level = isinstance(subject, Level)
        columns[self.RAW] = (
            subject.raw[rows.positions] if is_level else subject.take(rows.positions)
        )
        totals: dict[Level, Values] = {}
        for term, place in self.place.items():
            if isinstance(term.series, Flag):
                columns[place] = term.series.total(rows.positions, term.start, term.end)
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
        weighted = levels.T * self.weights
        products = weighted @ levels
        columns[1:] -= (levels @ context.solver(products)(weighted @ columns[1:].T)).T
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
    watched: list[Term],
    terms: int,
    share: float,
    exposure: Exposure,
    context: Context,
) -> Rows:
    """The steps at which the effect is known, with the plentiful kind thinned out and weighted up.

    The steps at which a rare effect holds or has just held are one kind, and so are those at which
    each rare `watched` term is active. `share` is how much of the other steps it takes to see the
    weakest of the terms clearly.
    """
    left = usable = exposure.mask & effect.known
    size, most = bits.count(usable), _MOST_CELLS // 2 // (terms + 3)
    kinds = [_active(term) & usable for term in dict.fromkeys([Term(effect, 0, 1), *watched])]
    sizes = [bits.count(kind) for kind in kinds]
    plenty = max(_PLENTY, share * size)
    if sizes[0] < size / 3:
        # What is uncertain is the number of events. More steps without one add next to nothing.
        plenty = min(plenty, max(_PLENTY, _STEPS_PER_EVENT * sizes[0]))
    rows = exposure.folded[bits.at(usable, exposure.folded.positions)]
    for place in [0, *np.argsort(sizes[1:]) + 1]:
        if sizes[place] < size / 3:
            room = most - len(rows.positions) if place == 0 else min(plenty, most / len(kinds))
            rows += _thinned(bits.ones(kinds[place] & left), max(int(room), _QUIET_ROWS))
            left = left & ~kinds[place]
    if max(sizes) < size / 3:
        plenty = max(_QUIET_ROWS, len(rows.positions) // 2)
    enough = max(min(int(plenty), most), min(_ROWS_PER_LEVEL * context.size, 4 * most))
    return rows + _thinned(bits.ones(left), enough)


def _active(term: Term) -> bits.Words:
    series = term.series
    return spread(series.words, term.start, term.end) if isinstance(series, Flag) else series.known


def _thinned(positions: NDArray[np.int64], most: int) -> Rows:
    if len(positions) <= most:
        return Rows.at(positions)
    return Rows.at(positions[evenly(len(positions), most)], len(positions) / most)


def _gram(columns: Values, weights: Values) -> Values:
    scaled = columns * np.sqrt(weights)
    return scaled @ scaled.T  # type: ignore[no-any-return]
