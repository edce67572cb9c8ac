"""Every effect regressed at once on every series at every lag, and on the context."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from pctl.causes.context import Context
from pctl.causes.design import Design
from pctl.causes.gram import Sums
from pctl.causes.series import Values
from pctl.causes.windows import Pairs
from pctl.data.axis import Indices

_RIDGE = 1e-8
_EVENT_MEMORY = 0.25
_LARGE, _SAFE_PIVOT = 800, 0.2
_NOTHING_LEFT = 1e-6
_TWIN_CORRELATION = 0.97
_TWIN_TOLERANCE = 0.1
_PAIRED, _PAIRED_FLAGS = 0.8, 0.6


class Moments:
    """The sums of the design about their means, with nothing held fixed."""

    def __init__(self, design: Design, sums: Sums, context: Context, steps: float) -> None:
        self.design, self.steps, self.products = design, steps, sums.products
        self.totals = sums.context[: context.parts[0][1]].sum(axis=0)
        every = np.arange(len(design.series))
        means = self.totals[:, :, None] * self.totals[:, None, :] / steps
        self.own = sums.products[every, :, every, :] - means
        self.squares = np.diagonal(self.own, axis1=1, axis2=2).clip(1e-9)
        self.floor = _NOTHING_LEFT * self.squares[:, 1:].mean(axis=1)
        self.memory = (self.own[:, 0, 1] / self.squares[:, 0]).clip(0, 0.999)
        self.is_event = (every < len(design.flags)) & (self.memory < _EVENT_MEMORY)
        """Whether each series is a flag that does not last."""
        self.burstiness = self.own[:, 0, 1:].mean(axis=1) / self.squares[:, 0]
        self.hits = sums.products[:, 1:, design.effects, 0]
        self.score = self.hits - self.totals[:, 1:, None] * self.totals[design.effects, 0] / steps

    def pairs(
        self,
        series: Indices,
        effect: Indices,
        information: Values,
        score: Values,
        variance: Values,
        lowering: float = 1.0,
    ) -> Pairs:
        """`effect` counts along the design's effects."""
        target, flags = self.design.effects[effect], len(self.design.flags)
        rate = np.where((series < flags) & (target < flags), self.totals[target, 0], np.nan)
        return Pairs(
            series,
            effect,
            information,
            score,
            self.floor[series],
            variance,
            self.totals[series, 1:],
            rate / self.steps,
            self.hits[series, :, effect],
            np.full(len(series), lowering),
        )

    def correlation(
        self, a: int, a_bands: tuple[int, int], b: int, b_bands: tuple[int, int]
    ) -> float:
        """Between windows of two series, each given by its first and last band."""
        one, other = (slice(first + 1, last + 2) for first, last in (a_bands, b_bands))
        means = self.totals[a, one].sum() * self.totals[b, other].sum() / self.steps
        spreads = self.own[a, one, one].sum() * self.own[b, other, other].sum()
        return float((self.products[a, one, b, other].sum() - means) / np.sqrt(max(spreads, 1e-18)))

    def have_memory(self, one: int, other: int) -> bool:
        """Whether two series both resemble their own pasts by more than chance."""
        least = 2.5 / np.sqrt(self.steps * len(self.design.bands))
        return bool(min(self.burstiness[one], self.burstiness[other]) > least)

    def crowding(self, series: Indices) -> Values:
        """[series, effect]: how many times its usual variance a 0/1 effect has after a flag.

        Never below 1. A score between events allows for this itself.
        """
        flags, effects = len(self.design.flags), self.design.effects
        rate = (self.totals[effects, 0] / self.steps).clip(1e-12, 1 - 1e-12)
        after = self.hits[series].sum(axis=1) / self.totals[series, 1:].sum(axis=1).clip(1)[:, None]
        ratio = (after * (1 - after) / (rate * (1 - rate))).clip(1)
        return np.where((series < flags)[:, None] & (effects < flags), ratio, 1)

    def variance_by_chance(self) -> Values:
        """[series, effect]: the effect's variance, widened as Bartlett's formula has it where both
        series persist."""
        shared = np.outer(self.memory, self.memory[self.design.effects])
        return self.squares[self.design.effects, 0] / self.steps * (1 + shared) / (1 - shared)


class Regression:
    """One factorisation, from which any set of series can be scored given all the others."""

    def __init__(self, moments: Moments, sums: Sums, context: Context) -> None:
        design = moments.design
        self.design, self.moments, self.context, self.sums = design, moments, context, sums
        series, bands = len(design.series), len(design.bands)
        solve = context.solver(sums.context_products)
        pasts, presents = sums.context[:, :, 1:].reshape(-1, series * bands), sums.context[:, :, 0]
        self._past_levels, self._present_levels = solve(pasts), solve(presents)
        every = np.arange(series)
        left = sums.products[every, 0, every, 0] - (presents * self._present_levels).sum(axis=0)
        self.share_left = left / moments.squares[:, 0]
        """How much of each series' variance the context leaves."""

        self._scale = (design.is_rival[:, None] / np.sqrt(moments.squares[:, 1:])).ravel()
        gram = np.array(sums.products[:, 1:, :, 1:]).reshape(series * bands, -1)
        gram = blas.dgemm(-1.0, pasts.T, self._past_levels, 1.0, gram.T, overwrite_c=True).T
        gram *= self._scale
        gram *= self._scale[:, None]

        rows = max(moments.steps - np.count_nonzero(sums.context_products.diagonal()), 1)
        # With nearly as many columns as rows, least squares explains anything. Shrink instead.
        self._ridge = _RIDGE if 2 * len(gram) < rows else len(gram) / rows
        twins = [*self._correlated(gram), *self._paired(gram)]
        own_precision = self._own_precision(gram)
        self._whitener = self._inverse_factor(gram)
        whitened = self._whitened(design.effects)
        self._coefficients = self._times_whitener(whitened, transposed=True)
        precision = np.einsum("ij,ij->j", self._whitener, self._whitener)
        self.clusters = self._merged([*twins, *self._entangled(precision, own_precision)])
        """The same number for series that are scored together: groups, joined with their twins."""

        self.freedom = max(rows - len(gram) + self._ridge * precision.sum(), 1)
        explained = (whitened**2).sum(axis=0) + self._ridge * (self._coefficients**2).sum(axis=0)
        least = _NOTHING_LEFT * moments.squares[design.effects, 0]
        self.variance = np.maximum(left[design.effects] - explained, least) / self.freedom

    @cached_property
    def coefficients(self) -> Values:
        """[series, band, effect]"""
        return (self._coefficients * self._scale[:, None]).reshape(self.moments.hits.shape)

    @cached_property
    def context_levels(self) -> Values:
        """[context column, effect]"""
        from_pasts = self._past_levels @ self.coefficients.reshape(len(self._scale), -1)
        return self._present_levels[:, self.design.effects] - from_pasts

    @cached_property
    def context_totals(self) -> Values:
        return self.sums.context_products[: self.context.parts[0][1]].sum(axis=0)

    def residual_products(self, series: Indices) -> Values:
        """Between the present values of some series, less all that the regression predicts."""
        whitened, presents = self._whitened(series), self.sums.context[:, series, 0]
        products = self.sums.products[series[:, None], 0, series, 0]
        return products - presents.T @ self._present_levels[:, series] - whitened.T @ whitened

    def partialled(self) -> Iterator[tuple[Indices, Values, Values]]:
        """For each cluster: its series, and their information and scores given all other series."""
        for members in _members(self.clusters):
            columns = self._columns(members)
            part = self._whitener[columns[0] :, columns].astype(np.float64)
            information = np.linalg.inv(part.T @ part)
            scale = np.sqrt(self.moments.squares[members, 1:]).ravel()
            score = information @ self._coefficients[columns] * scale[:, None]
            information[np.diag_indices_from(information)] -= self._ridge
            yield members, information * scale * scale[:, None], score

    def _whitened(self, targets: Indices) -> Values:
        crossed = self.sums.products[:, 1:, targets, 0].reshape(len(self._scale), -1)
        crossed = crossed - self._past_levels.T @ self.sums.context[:, targets, 0]
        return self._times_whitener(crossed * self._scale[:, None], transposed=False)

    def _columns(self, series: Indices) -> Indices:
        bands = len(self.design.bands)
        return (series[:, None] * bands + np.arange(bands)).ravel()

    def _inverse_factor(self, gram: Values) -> Values:
        """In single precision, twice as fast, if the matrix is large and nothing is collinear."""
        diagonal = gram.diagonal().copy()
        gram[np.diag_indices_from(gram)] = diagonal + self._ridge
        if len(gram) > _LARGE and not self.design.levels:
            factor, failed = lapack.spotrf(gram.T.astype(np.float32), lower=True, overwrite_a=True)
            if not failed and factor.diagonal().min() > _SAFE_PIVOT:
                return lapack.strtri(factor, lower=True, overwrite_c=True)[0]
        while True:
            factor, failed = lapack.dpotrf(gram.T, lower=True)
            if not failed:
                return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
            # Rounding, or bands across the edge of a fold, can leave it just short of definite.
            self._ridge *= 30
            gram[np.diag_indices_from(gram)] = diagonal + self._ridge

    def _times_whitener(self, columns: Values, transposed: bool) -> Values:
        multiply = blas.get_blas_funcs("trmm", [self._whitener])
        return multiply(1.0, self._whitener, columns, lower=True, trans_a=transposed).astype(float)

    def _own_precision(self, gram: Values) -> Values:
        """The diagonal of the inverse, if each group were alone in the regression."""
        precision = np.empty(len(gram))
        for members in _members(self.design.groups):
            columns = self._columns(members)
            block = gram[columns[:, None], columns] + self._ridge * np.eye(len(columns))
            precision[columns] = np.linalg.inv(block).diagonal()
        return precision

    def _correlated(self, gram: Values) -> list[tuple[int, int]]:
        """Pairs of series of which one is nearly a copy of the other, at some lag."""
        bands = len(self.design.bands)
        spreads = np.sqrt(np.where(gram.diagonal() > _NOTHING_LEFT, gram.diagonal(), np.inf))
        correlation = gram[::bands] / spreads / spreads[::bands, None]
        one, other = np.nonzero(np.abs(correlation) > _TWIN_CORRELATION)
        return list(zip(one.tolist(), (other // bands).tolist(), strict=True))

    def _paired(self, gram: Values) -> list[tuple[int, int]]:
        """Pairs that move together beyond all that the other variables tell, as two gauges do."""
        leading = np.unique(self.design.groups, return_index=True)[1]
        columns = leading * len(self.design.bands)
        block = gram[columns[:, None], columns]
        precision = np.linalg.inv(block + np.diag(1e-3 * block.diagonal() + _NOTHING_LEFT))
        spreads = np.sqrt(np.abs(precision.diagonal()))
        is_flag = leading < len(self.design.flags)
        least = np.where(is_flag & is_flag[:, None], _PAIRED_FLAGS, _PAIRED)
        one, other = np.nonzero(np.abs(precision) > least * spreads * spreads[:, None])
        return list(zip(leading[one].tolist(), leading[other].tolist(), strict=True))

    def _entangled(self, precision: Values, own_precision: Values) -> list[tuple[int, int]]:
        """Pairs from sets that nearly add up to a constant, such as four seasons."""
        bands = len(self.design.bands)
        columns = np.flatnonzero(own_precision < _TWIN_TOLERANCE * precision)
        partial = self._whitener[:, columns].T @ self._whitener
        partial /= np.sqrt(precision) * np.sqrt(precision[columns, None])
        one, other = np.nonzero(np.abs(partial) > 0.7)
        return list(zip((columns[one] // bands).tolist(), (other // bands).tolist(), strict=True))

    def _merged(self, pairs: list[tuple[int, int]]) -> Indices:
        clusters = self.design.groups.copy()
        for one, other in set(pairs):
            if clusters[one] != clusters[other]:
                clusters[clusters == clusters[other]] = clusters[one]
        return clusters


def _members(labels: Indices) -> list[Indices]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
