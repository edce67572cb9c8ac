"""What the one regression of a run holds: which series, at which lags, for which effects."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pctl.causes.lags import Bands
from pctl.causes.series import SHAPES, Flag, Level, Series
from pctl.causes.thresholds import Threshold, thresholds
from pctl.data import bits
from pctl.data.axis import Axis, Indices
from pctl.errors import PctlError
from pctl.logic.study import Proposition, Study

MOST_COLUMNS = 16_000
"""Series times lags. The Gram matrix then takes 2 GB."""
_EASY_COLUMNS = 2_500
_SMALL_BIN = 0.15
_LONG = 100_000
_OPEN_WINDOW_LAGS = 32


@dataclass(frozen=True)
class Source:
    """What can be one cause: a proposition, or a measure in all of its shapes.

    The bins of a measure share its evidence, so that binning hides no link.
    """

    name: str
    series: tuple[int, ...]
    bins: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Design:
    """Series are numbered flags first, then levels."""

    study: Study
    flags: tuple[Flag, ...]
    levels: tuple[Level, ...]
    bands: Bands

    @classmethod
    def of(cls, study: Study) -> "Design":
        values = [Level.of(measure, study.axis) for measure in study.measures.values()]
        measured = [level for level in values if level]
        needed = _regressors(study, {level.name for level in measured})
        flags = tuple(Flag.of(proposition, study.axis) for proposition in needed)
        bands = _bands(study, len(flags), len(measured))
        with_shapes = (len(flags) + len(SHAPES) * len(measured)) * len(bands)
        affordable = with_shapes <= min(_EASY_COLUMNS, bits.count(study.axis.inside) / 4)
        if not bands.are_single:
            affordable &= len(bands) <= _quick_bands(study.axis, len(flags), 3 * len(measured))
        shapes = SHAPES if affordable else SHAPES[:1]
        levels = tuple(level.shaped(shape) for level in measured for shape in shapes)
        return cls(study, flags, levels, bands)

    @property
    def axis(self) -> Axis:
        return self.study.axis

    @property
    def is_long(self) -> bool:
        """Whether the first test is exact by itself, for a cause that no rival resembles."""
        return self.axis.size > _LONG

    @cached_property
    def series(self) -> tuple[Series, ...]:
        return (*self.flags, *self.levels)

    @cached_property
    def words(self) -> bits.Words:
        rows = [flag.words for flag in self.flags]
        return np.array(rows, np.uint64).reshape(len(rows), len(self.axis.inside))

    @cached_property
    def index(self) -> dict[str, int]:
        """The series of each name: for a measure, its plain value."""
        return {one.name: number for number, one in reversed(list(enumerate(self.series)))}

    @cached_property
    def thresholds(self) -> list[Threshold]:
        flags = [(n, self.flags[n]) for n in sorted(self._asked_effects) if self.is_flag(n)]
        levels = enumerate(self.levels, len(self.flags))
        return thresholds(flags, [(n, level) for n, level in levels if level.shape == "value"])

    @cached_property
    def effects(self) -> Indices:
        numbers = self._asked_effects | {threshold.level for threshold in self.thresholds}
        return np.array(sorted(numbers), np.int64)

    @cached_property
    def _asked_effects(self) -> set[int]:
        names = {name for query in self.study.queries for name in query.effects}
        return {self.index[name] for name in names & self.index.keys()}

    @cached_property
    def is_rival(self) -> NDArray[np.bool_]:
        """An effect that looks ahead would give the future away."""
        ahead = [self.study.propositions[flag.name].ahead == 0 for flag in self.flags]
        return np.array(ahead + [True] * len(self.levels), bool)

    @cached_property
    def is_complete(self) -> list[bool]:
        """Whether each series is known at every step."""
        inside = self.axis.inside
        return [one.known is inside or np.array_equal(one.known, inside) for one in self.series]

    @cached_property
    def groups(self) -> Indices:
        """The same number for series on the same variables. They are not each other's rivals."""
        numbers: dict[frozenset[str], int] = {}
        return np.array(
            [numbers.setdefault(frozenset(one.variables), len(numbers)) for one in self.series]
        )

    @cached_property
    def overlaps(self) -> NDArray[np.bool_]:
        """Whether two series share a variable."""
        users: dict[str, list[int]] = {}
        for number, one in enumerate(self.series):
            for variable in one.variables:
                users.setdefault(variable, []).append(number)
        shared = np.eye(len(self.series), dtype=bool)
        for numbers in users.values():
            if len(numbers) > 1:
                shared[np.ix_(numbers, numbers)] = True
        return shared

    @cached_property
    def sources(self) -> tuple[Source, ...]:
        members: dict[str, list[int]] = {}
        for number, one in enumerate(self.series):
            members.setdefault(self.source_name(one.name), []).append(number)
        bins: dict[str, list[str]] = {}
        for name in self.study.propositions:
            if self.source_name(name) != name:
                bins.setdefault(self.source_name(name), []).append(name)
        return tuple(
            Source(name, tuple(numbers), tuple(bins.get(name, ())))
            for name, numbers in members.items()
        )

    @cached_property
    def source_of(self) -> Indices:
        """For each series, the number of its source."""
        numbers = np.zeros(len(self.series), np.int64)
        for number, source in enumerate(self.sources):
            numbers[list(source.series)] = number
        return numbers

    def source_name(self, name: str) -> str:
        proposition = self.study.propositions.get(name)
        if proposition and proposition.bin and proposition.bin.measure in self.index:
            return proposition.bin.measure
        return name

    def is_flag(self, series: int) -> bool:
        return series < len(self.flags)

    def values_at(self, positions: Indices) -> NDArray[np.float64]:
        """Every series at some positions, as 0 off the axis."""
        on_axis = positions.clip(0, self.axis.size - 1)
        rows = [bits.at(self.words, on_axis), *(level.take(on_axis) for level in self.levels)]
        return np.vstack(rows, dtype=np.float64) * (on_axis == positions)


def _regressors(study: Study, measured: set[str]) -> Iterable[Proposition]:
    causes = {name for query in study.queries for name in query.causes}
    effects = {name for query in study.queries for name in query.effects}
    for name, proposition in study.propositions.items():
        planes = proposition.planes
        if not planes.value.any() or np.array_equal(planes.value, planes.known):
            continue
        if name in effects:
            yield proposition
        elif proposition.bin and proposition.bin.measure in measured:
            # The shapes of its measure stand for a bin, unless it is a small corner of the range.
            if bits.count(planes.value) < _SMALL_BIN * bits.count(planes.known):
                yield proposition
        elif proposition.ahead == 0 and (name in causes or len(proposition.variables) == 1):
            yield proposition


def _quick_bands(axis: Axis, flags: int, levels: int) -> int:
    """How many bands take a few seconds. Each pair of them is a count over the whole axis."""
    return int((2e10 / len(axis.inside)) ** 0.5 / max(flags + 6 * levels, 1))


def _bands(study: Study, flags: int, levels: int) -> Bands:
    axis, series = study.axis, flags + levels
    room = axis.reach if len(axis.starts) > 1 or len(axis.folds) else axis.size // 20
    windows = [
        (query.start, query.end or max(query.start, min(query.start + _OPEN_WINDOW_LAGS - 1, room)))
        for query in study.queries
    ]
    longest = max((end for _, end in windows), default=1)
    budget = min(_EASY_COLUMNS, bits.count(axis.inside) // 3) // max(series, 1)
    most = min(max(budget, min(12, MOST_COLUMNS // 2 // max(series, 1)), 2), 128)
    # Single lags cost little, except at each edge of a fold.
    if longest > most or len(axis.folds) * (series * longest) ** 2 > 2e10:
        most = min(most, max(_quick_bands(axis, flags, levels), 12))
    bands = Bands.up_to(longest, most, windows)
    if series * len(bands) > MOST_COLUMNS:
        raise PctlError(
            f"{series:,} propositions at {len(bands)} lags each are more than the "
            f"{MOST_COLUMNS:,} that one run can hold fixed at once.",
            hint="Use fewer columns, or fewer distinct windows.",
        )
    return bands
