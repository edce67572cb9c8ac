"""What the names of a rules file stand for, whatever the data: each said once, and no cycles."""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter

from pctl.errors import PctlError
from pctl.language import nodes as n
from pctl.language.limits import MAX_NESTING


class Definitions:
    def __init__(self, rules: n.Rules) -> None:
        self.lets = {let.name.name: let for let in rules.of(n.Let)}
        self.binned = {
            column.name: (column, bins) for bins in rules.of(n.Bins) for column in bins.columns
        }

    def bin_owners(self, name: str) -> Iterator[str]:
        """The binned columns that `name` may be a bin of. Only the data tells bins by value."""
        for dot in (index for index in reversed(range(len(name))) if name[index] == "."):
            if name[:dot] in self.binned:
                labels = self.binned[name[:dot]][1].labels
                if not labels or name[dot + 1 :] in labels:
                    yield name[:dot]

    def let_behind(self, name: str) -> n.Let | None:
        """The `let` of this name, or the one that it is a bin of."""
        candidates = (name, *self.bin_owners(name))
        return next((self.lets[other] for other in candidates if other in self.lets), None)

    def in_order(self) -> list[n.Let]:
        """The `let` statements, each after those that it uses."""
        uses = {
            name: [used.name.name for used in map(self.let_behind, names_in(let.value)) if used]
            for name, let in self.lets.items()
        }
        try:
            return [self.lets[name] for name in TopologicalSorter(uses).static_order()]
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise PctlError(
                f"{cycle[0]} is defined in terms of itself: {' uses '.join(cycle)}.",
                self.lets[cycle[0]].name.span,
                "A let needs a name of its own, which no column has.",
            ) from None

    def depth_by(self, cost: Callable[[n.Node], float]) -> Callable[[n.Node], float]:
        """A function for the dearest path from a node to a leaf, through any `let` on the way."""
        below: dict[str, float] = {}

        def depth(root: n.Node) -> float:
            deepest, pending = 0.0, [(root, 0.0)]
            while pending:
                node, above = pending.pop()
                above += cost(node)
                if isinstance(node, n.Name) and (let := self.let_behind(node.name)):
                    above += below[let.name.name]
                deepest = max(deepest, above)
                pending += [(child, above) for child in node.children()]
            return deepest

        for let in self.in_order():
            below[let.name.name] = depth(let.value)
        return depth


def names_in(node: n.Node) -> list[str]:
    return [part.name for part in node.walk() if isinstance(part, n.Name)]


def check_definitions(rules: n.Rules) -> None:
    _refuse_repeats(rules)
    nesting = Definitions(rules).depth_by(lambda node: 1)
    for statement in rules.statements:
        if nesting(statement) > MAX_NESTING:
            raise PctlError(
                f"This formula nests more than {MAX_NESTING} levels deep, counting its let names.",
                statement.span,
                "Flatten it: a chain of & or | is one level, and a window replaces repeated X.",
            )


def _refuse_repeats(rules: n.Rules) -> None:
    first: dict[str, n.Node] = {}
    for statement in rules.statements:
        claims: list[tuple[str, n.Node]] = []
        match statement:
            case n.Time() | n.Step():
                claims = [(f"The {type(statement).__name__.lower()} is given", statement)]
            case n.Role(role):
                claims = [(f"The {role} column is given", statement)]
            case n.Let(name):
                claims = [(f"{name.name} is defined", name)]
            case n.Bins(columns):
                claims = [(f"{column.name} is binned", column) for column in columns]
        for claim, node in claims:
            if (earlier := first.setdefault(claim, node)) is not node:
                where = f", first on line {earlier.span.line}" if earlier.span else ""
                raise PctlError(f"{claim} twice{where}.", node.span, "Keep one of the two.")
