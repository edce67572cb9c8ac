"""What a rules file must get right whatever the data: each thing said once, and no cycles."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from pctl.errors import PctlError
from pctl.language import nodes as n
from pctl.language.limits import MAX_NESTING


def check_definitions(rules: n.Rules) -> None:
    _refuse_repeats(rules)
    depths: dict[str, int] = {}
    for let in lets_in_order(rules):
        depths[let.name.name] = nesting(let.value, depths)
    for statement in rules.statements:
        if not isinstance(statement, n.Let):
            nesting(statement, depths)


def lets_in_order(rules: n.Rules) -> list[n.Let]:
    """The `let` statements, each after those that it uses, directly or through their bins."""
    lets = {let.name.name: let for let in rules.of(n.Let)}
    sources = {name: name for name in lets} | {
        f"{column.name}.{label}": column.name
        for bins in rules.of(n.Bins)
        for column in bins.columns
        for label in bins.labels or n.DEFAULT_LABELS[3]
        if column.name in lets
    }
    uses = {
        name: [sources[used] for used in names_in(let.value) if used in sources]
        for name, let in lets.items()
    }
    try:
        return [lets[name] for name in TopologicalSorter(uses).static_order()]
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise PctlError(
            f"{cycle[0]} is defined in terms of itself: {' uses '.join(cycle)}.",
            lets[cycle[0]].name.span,
            "A let needs a name of its own, which no column has.",
        ) from None


def names_in(node: n.Node) -> list[str]:
    return [part.name for part in node.walk() if isinstance(part, n.Name)]


def nesting(node: n.Node, depths: Mapping[str, int]) -> int:
    """How deep a tree is, with `depths` below its names. Past the limit, refuse it."""
    deepest, pending = 0, [(node, 1)]
    while pending:
        part, depth = pending.pop()
        deepest = max(
            deepest, depth + (depths.get(part.name, 0) if isinstance(part, n.Name) else 0)
        )
        if deepest > MAX_NESTING:
            raise PctlError(
                f"This formula nests more than {MAX_NESTING} levels deep, counting its let names.",
                node.span,
                "Flatten it: a chain of & or | is one level, and a window replaces repeated X.",
            )
        pending += [(child, depth + 1) for child in part.children()]
    return deepest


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
