"""From a relation to the series behind its two sides, and the window to test."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations
from typing import Any, Literal

import numpy as np

from pctl.crosscheck.protocol import Untestable
from pctl.crosscheck.timeline import Floats
from pctl.data import bits
from pctl.data.axis import Indices
from pctl.data.dataset import Category, Dataset, Flag
from pctl.logic.edges import side_of
from pctl.logic.planes import Planes
from pctl.logic.study import Proposition, Traces

_LEVELS_HELD = 8


@dataclass(frozen=True)
class Source:
    """A column, its square, one level of a text column, or the 0/1 trace of a formula."""

    name: str
    variables: tuple[str, ...]
    kind: Literal["column", "square", "level", "formula"] = "column"
    level: int = 0


@dataclass(frozen=True)
class Question:
    cause: Source
    effect: Source
    start: int
    end: int


class Sources:
    """Finds and reads the series of one run."""

    def __init__(self, dataset: Dataset, traces: Traces) -> None:
        self.dataset = dataset
        self._propositions = traces.propositions
        self._found: dict[str, Source] = {}

    def variables(self) -> list[Source]:
        """Every column that may drive another, a text column by its commonest levels."""
        found = []
        for name, profile in self.dataset.profiles.items():
            if profile.role not in ("variable", "event"):
                continue
            if profile.kind != "category":
                found.append(Source(name, (name,)))
                continue
            column = self.dataset.columns[name]
            assert isinstance(column, Category)
            counts = np.bincount(column.codes + 1)[1:]
            for level in np.argsort(-counts, kind="stable")[:_LEVELS_HELD]:
                label = f"{name}.{column.levels[level]}"
                found.append(Source(label, (name,), "level", int(level)))
        return found

    def is_number(self, source: Source) -> bool:
        return not isinstance(self.dataset.columns[source.variables[0]], Flag | Category)

    def behind(self, name: str, variables: Iterable[str]) -> Source:
        """The column that one side of a relation cuts, or else that side's own trace."""
        variables = tuple(variables)
        if name not in self._propositions:
            if len(variables) != 1:
                raise Untestable(f"{name} is computed from several columns and is not stored")
            return Source(variables[0], variables)
        if name not in self._found:
            cuts = len(variables) == 1 and self._cuts_column(self._propositions[name])
            source = Source(variables[0], variables) if cuts else Source(name, variables, "formula")
            self._found[name] = source
        return self._found[name]

    def direction(self, name: str, variables: Iterable[str]) -> int:
        """1 if a side rises with the series behind it, -1 if it falls, and 0 for a middle bin."""
        source = self.behind(name, variables)
        if name not in self._propositions or source.kind == "formula":
            # A number that is computed from a column may run either way.
            return int(name == source.name)
        return side_of(*self._split(self._propositions[name]))

    def read(self, source: Source, positions: Indices) -> Floats:
        if source.kind == "formula":
            return _zero_one(self._propositions[source.name].planes, positions)
        column = self.dataset.columns[source.variables[0]]
        if isinstance(column, Flag):
            return _zero_one(column, positions)
        if isinstance(column, Category):
            codes = column.codes[positions]
            return np.where(codes < 0, np.nan, codes == source.level)
        values = column.values[positions]
        values = np.where(np.isfinite(values), values, np.nan)
        return _square(values) if source.kind == "square" else values

    def _cuts_column(self, proposition: Proposition) -> bool:
        """Whether it says only that its column is now in some range.

        If not, as with `prev x` or `hour in {8, 17}`, the column would answer another question.
        """
        name = proposition.variables[0]
        profile = self.dataset.profiles[name]
        if profile.kind == "category" or profile.role in ("attribute", "calendar", "layout"):
            return False
        inside, outside = self._split(proposition)
        if not len(inside) or not len(outside):
            return True
        below, above = outside < inside.min(), outside > inside.max()
        # Codes have no order that would put a middle one between the others.
        return bool(below.all() or above.all() if profile.coded else (below | above).all())

    def _split(self, proposition: Proposition) -> tuple[Floats, Floats]:
        """The values of a proposition's column where it is true, and where it is false."""
        positions = bits.ones(proposition.planes.known)
        values = self.read(Source("", proposition.variables), positions)
        true = bits.at(proposition.planes.value, positions)
        return values[true], values[~true]


def _square(values: Floats) -> Floats:
    """The part of the square that a straight line does not give."""
    standard = np.clip((values - np.nanmean(values)) / np.nanstd(values), -4, 4)
    return standard**2 - standard * np.nanmean(standard**3) / np.nanmean(standard**2)


def _zero_one(planes: Planes | Flag, positions: Indices) -> Floats:
    return np.where(bits.at(planes.known, positions), bits.at(planes.value, positions), np.nan)


def questions_for(relations: list[Any], sources: Sources, longest: int) -> list[Question | str]:
    """For each relation the question that tests it, or the reason why none does.

    Searched relations on the same two series share one question, over all of their windows.
    A `test` keeps the window that the user wrote.
    """
    asked: list[tuple[Source, Source, tuple[int, int] | None] | str] = []
    windows = defaultdict(list)
    for relation in relations:
        try:
            cause = sources.behind(relation.cause, relation.cause_variables)
            effect = sources.behind(relation.effect, relation.effect_variables)
        except Untestable as reason:
            asked.append(str(reason))
            continue
        if shared := set(cause.variables) & set(effect.variables):
            asked.append(f"both sides come from {min(shared)}, whose own past is held fixed")
            continue
        start = int(relation.window_start)
        window = (start, int(relation.window_end or max(longest, start + 11)))
        key = (cause, effect, window if relation.statement == "test" else None)
        windows[key].append(window)
        asked.append(key)
    merged = {
        key: Question(
            key[0], key[1], min(start for start, _ in found), max(end for _, end in found)
        )
        for key, found in windows.items()
    }
    return [key if isinstance(key, str) else merged[key] for key in asked]


def every_pair(sources: Sources, longest: int) -> list[Question | str]:
    """A question for each ordered pair of different columns, over lags 1 to `longest`."""
    pairs = permutations(sources.variables(), 2)
    return [Question(c, e, 1, longest) for c, e in pairs if c.variables != e.variables]
