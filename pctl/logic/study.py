"""A rules file with its formulas evaluated: all that the search for causes starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pctl.data.axis import Axis
from pctl.errors import Span
from pctl.logic.planes import Planes


@dataclass(frozen=True)
class Bin:
    """Bin `index` (from 0, lowest first) of the `count` that a measure is cut into."""

    measure: str
    index: int
    count: int


@dataclass(frozen=True, eq=False)
class Proposition:
    name: str
    """What users see: a column, an event type, a `let` name, `temp.high` or a printed formula."""
    formula: str
    """Rules text that evaluates to it, given the run's `let` and `bin` statements."""
    variables: tuple[str, ...]
    """The source columns or event types."""
    planes: Planes
    bin: Bin | None = None
    ahead: int | None = 0
    """How many steps it looks ahead, or None for no bound. Only 0 can be a cause or a rival."""


@dataclass(frozen=True, eq=False)
class Measure:
    """A numeric column or expression at full resolution: a value for each position, or NaN."""

    name: str
    variables: tuple[str, ...]
    values: NDArray[np.floating]


@dataclass(frozen=True)
class Query:
    """One `test` or `find` statement, with its window in steps and its patterns expanded."""

    kind: Literal["test", "find"]
    causes: tuple[str, ...]
    """Names of propositions."""
    effects: tuple[str, ...]
    """Names of propositions or measures."""
    start: int
    end: int | None
    """None where the window has no end."""
    named: frozenset[str] = frozenset()
    """The causes and effects that were written out, not matched by a pattern."""
    span: Span | None = None


@dataclass(frozen=True, eq=False)
class Traces:
    """Propositions on an axis: what a run keeps of its data."""

    axis: Axis
    propositions: Mapping[str, Proposition]


@dataclass(frozen=True, eq=False)
class Study(Traces):
    """Every proposition and measure is a rival, whether or not a query names it."""

    measures: Mapping[str, Measure] = field(default_factory=dict)
    queries: tuple[Query, ...] = ()
    forbidden: frozenset[tuple[str, str]] = frozenset()
    """Pairs of cause and effect that `forbid` rules out."""


def horizon(longest_lag: int) -> int:
    """How far lag profiles look: past the longest window, so that a decay can be seen."""
    return longest_lag + min(max(longest_lag, 4), 32)
