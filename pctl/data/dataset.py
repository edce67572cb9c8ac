"""Data on its time grid, and the settings that say how it is to be read."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pctl.data.axis import Axis
from pctl.data.bits import Words
from pctl.language.nodes import Duration, Node


@dataclass(frozen=True)
class Layout:
    """The layout statements of a rules file. None leaves a part to be noticed in the data.

    `NONE` as the time (`Name(NONE)`), entity or event says that there is no such column.
    """

    time: Node | None = None
    step: Duration | None = None
    entity: str | None = None
    event: str | None = None
    end: str | None = None
    place: tuple[str, str] | None = None

    def over(self, other: "Layout") -> "Layout":
        """This layout, with what it leaves open taken from another."""
        parts = {f.name: getattr(self, f.name) or getattr(other, f.name) for f in fields(self)}
        return Layout(**parts)


NONE = "none"
"""In a layout, stands for no column, unless the data has one of this name."""
FILE = "file"
"""The entity column that holds each row's file name, unless the data has one of this name."""


@dataclass(frozen=True)
class ReadOptions:
    """What settles an ambiguous file. Each is a command-line option of the same name."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: str | None = None
    """A point or a comma. The other one may then separate thousands."""
    header: int | None = None
    """The line that holds the column names, from 1, or 0 if none does."""
    missing: tuple[str, ...] = ()
    """More spellings of an empty cell, such as -999."""
    date_format: str | None = None
    """`day-first`, `month-first` or a strptime pattern."""
    timezone: str | None = None
    """The zone of times that name none, and the zone in which times are shown."""
    sheet: str | None = None


@dataclass(frozen=True)
class Margins:
    reach: int
    """The furthest that any formula or lag looks, in steps."""
    tail: int
    """The steps by which a log's trace outlasts its last event."""


@dataclass(frozen=True, eq=False)
class Flag:
    """A 0/1 column or an event type. `value` lies within `known`, and that within the traces."""

    value: Words
    known: Words


@dataclass(frozen=True, eq=False)
class Number:
    values: NDArray[np.float64]
    """One for each position, NaN where unknown. Shared, or mapped from disk: never write."""


@dataclass(frozen=True, eq=False)
class Category:
    codes: NDArray[np.int32]
    """For each position an index into `levels`, or -1 where unknown."""
    levels: tuple[str, ...]


Column = Flag | Number | Category
Kind = Literal["flag", "number", "category"]
Role = Literal["variable", "event", "attribute", "layout", "calendar", "identifier", "constant"]


@dataclass(frozen=True)
class Profile:
    """What a column is, known without building it. Formulas may use a column of any role.

    Generated rules take the roles `variable` (of a table) and `event` (a log's event types). An
    `attribute` is any other column of a log. `layout` columns give the time, entity or place.
    `calendar` columns restate the time (month, weekday), and an `identifier` counts or names rows.
    """

    kind: Kind
    role: Role
    coded: bool = False
    """Whether a numeric column holds a few whole numbers that look like codes, not amounts."""
    distinct: int | None = None
    """The number of different values, or None where there are more than 64 numbers."""


class Columns(Mapping[str, Column]):
    """Columns by name. Each is built when it is first asked for."""

    def __init__(self, builders: Mapping[str, Callable[[], Column]]) -> None:
        self._builders = builders
        self._built: dict[str, Column] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._built:
            self._built[name] = self._builders[name]()
        return self._built[name]

    def __contains__(self, name: object) -> bool:
        return name in self._builders

    def __iter__(self) -> Iterator[str]:
        return iter(self._builders)

    def __len__(self) -> int:
        return len(self._builders)


@dataclass(frozen=True)
class Source:
    path: str | None
    """Absolute, or None for a DataFrame."""
    digest: str


@dataclass(frozen=True, eq=False)
class Dataset:
    axis: Axis
    columns: Mapping[str, Column]
    """Built on demand: to learn a column's kind, ask `profiles`."""
    profiles: Mapping[str, Profile]
    """One for each of `columns`."""
    layout: Layout = Layout()
    """As it was settled. Loading the same data with it gives the same grid."""
    places: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The coordinates of each entity, where the layout has `place`."""
    notes: tuple[str, ...] = ()
    """What was decided for the user, in sentences."""
    sources: tuple[Source, ...] = ()
    digest: str = ""
    summary: Mapping[str, Any] = field(default_factory=dict)
    """How it was read: `kind rows columns entities steps absent_steps step first last`."""
    present: Words | None = None
    """The positions at which a table has a row. None for a log, which has no gaps."""

    @property
    def flags(self) -> list[str]:
        """The event types and 0/1 columns that `*` matches: not a log's attributes."""
        return [
            name
            for name, profile in self.profiles.items()
            if profile.kind == "flag" and profile.role not in ("attribute", "layout")
        ]
