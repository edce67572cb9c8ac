"""The syntax tree. Nodes are frozen and hashable, and their spans are no part of equality."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from pctl.errors import Span

SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
"""The units of fixed length. The others are `mo` (calendar months) and `bd` (business days)."""


@dataclass(frozen=True)
class Node:
    span: Span | None = field(default=None, kw_only=True, compare=False, repr=False)

    def children(self) -> Iterator["Node"]:
        for value in vars(self).values():
            for item in value if isinstance(value, tuple) else (value,):
                if isinstance(item, Node):
                    yield item

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in reading order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(list(node.children()))


@dataclass(frozen=True)
class Duration(Node):
    amount: float
    unit: str | None = None
    """A key of `SECONDS`, `mo` or `bd`. None is steps, or after `step` the time column's units."""

    @property
    def seconds(self) -> float | None:
        return self.amount * SECONDS[self.unit] if self.unit in SECONDS else None


@dataclass(frozen=True)
class Window(Node):
    """Closed at both ends. `pctl.logic.windows.in_steps` turns it into steps."""

    start: Duration
    end: Duration | None
    """None where the window has no end."""


FROM_NOW = Window(Duration(0), None)
"""The window of a temporal operator that is written without one."""
LATER = Window(Duration(1), None)
"""The window of a bare `~>`."""


@dataclass(frozen=True)
class Bound(Node):
    operator: str
    """One of `< <= > >=`."""
    probability: float


# Values


@dataclass(frozen=True)
class Name(Node):
    """A column, event type, `let`, bin (`temp.high`) or label (a string that stands alone)."""

    name: str


@dataclass(frozen=True)
class Number(Node):
    value: float


@dataclass(frozen=True)
class Text(Node):
    """A quoted string in a comparison or a set."""

    value: str


@dataclass(frozen=True)
class Negative(Node):
    """Unary minus. The parser makes `-3` a `Number`."""

    operand: Node


@dataclass(frozen=True)
class Arithmetic(Node):
    operator: str
    """One of `+ - * / %`."""
    left: Node
    right: Node


@dataclass(frozen=True)
class Call(Node):
    function: str
    arguments: tuple[Node, ...]


# State formulas


@dataclass(frozen=True)
class Truth(Node):
    value: bool


@dataclass(frozen=True)
class Compare(Node):
    operator: str
    """One of `== != < <= > >=`."""
    left: Node
    right: Node


@dataclass(frozen=True)
class Member(Node):
    """`operand in {values}`."""

    operand: Node
    values: tuple[Number | Text, ...]


@dataclass(frozen=True)
class Not(Node):
    operand: Node


@dataclass(frozen=True)
class And(Node):
    operands: tuple[Node, ...]


@dataclass(frozen=True)
class Or(Node):
    operands: tuple[Node, ...]


@dataclass(frozen=True)
class Implies(Node):
    left: Node
    right: Node


@dataclass(frozen=True)
class Iff(Node):
    left: Node
    right: Node


@dataclass(frozen=True)
class Probability(Node):
    """`P>=p [ path ]`, or `P=? [ path ]` where `bound` is None."""

    path: Node
    bound: Bound | None = None


@dataclass(frozen=True)
class LeadsTo(Node):
    """`cause ~>[r,s]>=p effect`."""

    cause: Node
    effect: Node
    window: Window = LATER
    bound: Bound | None = None


# Temporal operators


@dataclass(frozen=True)
class Stepwise(Node):
    """An operator that looks one step away."""

    operand: Node


class Next(Stepwise): ...


class Previous(Stepwise): ...


class Rise(Stepwise): ...


class Fall(Stepwise): ...


@dataclass(frozen=True)
class Windowed(Node):
    """An operator on one formula over a window."""

    operand: Node
    window: Window = FROM_NOW


class Eventually(Windowed): ...


class Always(Windowed): ...


class Once(Windowed): ...


class Historically(Windowed): ...


@dataclass(frozen=True)
class Spanning(Node):
    """An operator by which `left` holds from now up to a step at which `right` does."""

    left: Node
    right: Node
    window: Window = FROM_NOW


class Until(Spanning): ...


class Unless(Spanning): ...


class Since(Spanning): ...


FUTURE = (Next, Eventually, Always, Until, Unless, LeadsTo)
PAST = (Previous, Rise, Fall, Once, Historically, Since)


# Statements


@dataclass(frozen=True)
class Pattern(Node):
    """`*` (an empty prefix) or `temp.*` (the prefix `temp.`)."""

    prefix: str = ""


@dataclass(frozen=True)
class Time(Node):
    expression: Node


@dataclass(frozen=True)
class Step(Node):
    duration: Duration


@dataclass(frozen=True)
class Role(Node):
    """The columns with a part in the layout: one, or for `place` two."""

    role: Literal["entity", "event", "end", "place"]
    columns: tuple[Name, ...]


@dataclass(frozen=True)
class Let(Node):
    name: Name
    value: Node


DEFAULT_LABELS = {2: ("low", "high"), 3: ("low", "medium", "high")}
"""By the number of bins. More bins are numbered from 1."""


@dataclass(frozen=True)
class Bins(Node):
    columns: tuple[Name, ...]
    labels: tuple[str, ...] = ()
    """Empty where the statement does not say how many bins there are."""
    method: Literal["count", "width", "std", "edges", "value"] | None = None
    """None where the statement names none: equal counts for numbers, values for text."""
    cuts: tuple[float, ...] = ()
    """The edges, or for `std` their distances from the mean in standard deviations."""


@dataclass(frozen=True)
class Hypotheses(Node):
    """A `test`, `find` or `forbid` statement. Either side lists formulas and patterns."""

    kind: Literal["test", "find", "forbid"]
    causes: tuple[Node, ...]
    effects: tuple[Node, ...]
    window: Window = LATER


@dataclass(frozen=True)
class Check(Node):
    formula: Node


Kind = TypeVar("Kind", bound=Node)


@dataclass(frozen=True)
class Rules:
    statements: tuple[Node, ...] = ()
    text: str = field(default="", compare=False)

    def of(self, kind: type[Kind]) -> list[Kind]:
        """The statements of one kind, in order."""
        return [statement for statement in self.statements if isinstance(statement, kind)]
