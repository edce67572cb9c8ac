"""What a cross-check method is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pctl.crosscheck.timeline import Floats, Timeline
from pctl.data.axis import Indices

FEWEST_ROWS = 30
_FEWEST_DEPARTURES = 5
_STRETCHES = 10


class Untestable(Exception):
    """The method cannot judge this case. The message is the reason that users see."""


@dataclass(frozen=True)
class Evidence:
    """A test of "the cause tells nothing about the effect at these lags"."""

    statistic: float
    p_value: float
    """Valid for the window as a whole. pctl corrects for the number of relations."""
    detail: str = ""
    blind: str = ""
    """Why finding nothing would mean nothing here. A miss is then `untestable`, for this reason."""
    slopes: Mapping[int, float] = field(default_factory=dict)
    """If the method has a sign: at each tested lag, how the effect moves as the cause rises."""


@dataclass(frozen=True)
class Settings:
    independence: str = "parcorr"
    """The test inside the PCMCI methods."""
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Series:
    """A column on the timeline, NaN where it is unknown."""

    name: str
    values: Floats
    """Stationary, and without context: entity levels, cycles and drift."""
    recorded: Floats
    """As in the data."""
    entity_levels: Floats
    """What was subtracted from each entity."""
    distinct: int
    """How many different values were recorded."""
    lags: tuple[int, ...] = ()
    """The lags at which it takes part in a case."""
    block: int = 1
    """For a long window: each of `values` is the mean of this many steps, up to its own."""


@dataclass(frozen=True, eq=False)
class Table:
    """A case as a regression: one row for each step at which every term is known."""

    rows: Indices
    effect: Floats
    cause: Floats
    """One column for each tested lag."""
    held: Floats
    """One column for each term to hold fixed, in the order of `Case.held`."""

    def at_most(self, limit: int) -> "Table":
        """The same with no more than `limit` rows, in evenly spaced stretches."""
        if len(self.rows) <= limit:
            return self
        length = limit // _STRETCHES
        starts = np.linspace(0, len(self.rows) - length, _STRETCHES).astype(np.int64)
        kept = (starts[:, None] + np.arange(length)).ravel()
        return Table(self.rows[kept], self.effect[kept], self.cause[kept], self.held[kept])


@dataclass(frozen=True, eq=False)
class Case:
    """One question: does `cause`, at its lags, tell anything more about `effect`?"""

    cause: Series
    effect: Series
    """Its lags are those of its own past that matter."""
    earlier: tuple[int, ...]
    """Lags of the cause that come before the window."""
    others: tuple[Series, ...]
    """The columns most likely to explain the link away, each with the lags that matter."""
    timeline: Timeline
    predicted: Indices
    """The rows at which the effect is to be predicted, gaps aside."""
    settings: Settings

    @property
    def held(self) -> list[tuple[Series, int]]:
        """The terms to hold fixed: the effect's past, the earlier lags, then the others."""
        return [
            *((self.effect, lag) for lag in self.effect.lags),
            *((self.cause, lag) for lag in self.earlier),
            *((other, lag) for other in self.others for lag in other.lags),
        ]

    @cached_property
    def table(self) -> Table:
        tested = [(self.cause, lag) for lag in self.cause.lags]
        rows, matrix = self.complete([(self.effect, 0), *tested, *self.held])
        return Table(
            rows, matrix[:, 0], matrix[:, 1 : 1 + len(tested)], matrix[:, 1 + len(tested) :]
        )

    def complete(self, terms: Iterable[tuple[Series, int]]) -> tuple[Indices, Floats]:
        """The rows at which all of some (series, lag) terms are known, and a column for each."""
        columns = self.timeline.gather([(one.values, lag) for one, lag in terms], self.predicted)
        known = ~np.isnan(columns.sum(axis=0))
        rows = self.predicted[known]
        if len(rows) < max(FEWEST_ROWS, 2 * len(columns)):
            raise Untestable(f"only {len(rows)} steps have every value that the test needs")
        return rows, (columns if known.all() else columns.compress(known, axis=1)).T

    def require_variation(self, rows: Indices) -> None:
        """Refuse rows on which the cause or the effect all but stands still."""
        for series, lag in ((self.effect, 0), (self.cause, self.cause.lags[0])):
            recorded = series.recorded[rows - lag]
            recorded = recorded[~np.isnan(recorded)]
            departures = np.count_nonzero(recorded != np.median(recorded))
            if departures < _FEWEST_DEPARTURES:
                raise Untestable(
                    f"{series.name} leaves its usual value on only {departures} of the "
                    f"{len(rows):,} usable steps"
                )


@dataclass(frozen=True)
class Method:
    """What an entry point in the group `pctl.crosschecks` names."""

    test: Callable[[Case], Evidence]
    needs: tuple[str, ...] = ()
    """Modules that `test` imports. They are checked once, before any case is prepared."""
    extra: str | None = None
    """The extra of pctl that installs them, if there is one."""
