"""The value of any formula or expression at every position of a dataset."""

from collections.abc import Iterator
from functools import reduce
from operator import and_, or_
from typing import Any

import numpy as np

from pctl.data.dataset import Dataset, Flag, Number
from pctl.errors import PctlError, did_you_mean
from pctl.language import nodes as n
from pctl.language.definitions import Definitions, names_in
from pctl.language.printer import quote
from pctl.logic import temporal, values
from pctl.logic.binning import cut
from pctl.logic.functions import arithmetic, call
from pctl.logic.planes import Planes
from pctl.logic.values import Value, as_planes
from pctl.logic.windows import in_steps, reach_of

Learned = dict[str, Any]
"""What the rules took from the data, as JSON: statistics, bin edges and a log's event types."""

_EVENT_TYPES = "event types"
_OPERATORS: dict[type[n.Node], Any] = {
    n.Eventually: temporal.eventually, n.Always: temporal.always, n.Once: temporal.once,
    n.Historically: temporal.historically, n.Until: temporal.until, n.Unless: temporal.unless,
    n.Since: temporal.since,
}  # fmt: skip


class Evaluator:
    """Evaluates formulas with the `let` and `bin` statements of some rules.

    What `learned` holds is reused, so that `busy` means on new data what it meant on the old.
    The rest is learned from this data when it is first needed, and added to `self.learned`.
    """

    def __init__(self, rules: n.Rules, dataset: Dataset, learned: Learned | None = None) -> None:
        self.dataset, self.axis = dataset, dataset.axis
        self.definitions = Definitions(rules)
        self.learned: Learned = dict(learned or {})
        self.ready: dict[n.Node, Planes] = {}
        """Planes for nested `P` and `~>` nodes, which a trace alone does not settle."""
        self._is_reused = bool(learned)
        self._reach = reach_of(self.definitions, self.axis.clock)
        self._values: dict[str, Value] = {}
        self._bins: dict[str, dict[str, Planes]] = {}
        self._variables: dict[str, tuple[str, ...]] = {}
        if self.axis.is_log:
            self.learned.setdefault(_EVENT_TYPES, dataset.flags)
        for name, let in self.definitions.lets.items():
            if name in dataset.columns:
                hint = "Give the let a name of its own."
                raise PctlError(f"{name} is already a name in the data.", let.name.span, hint)

    def planes(self, node: n.Node) -> Planes:
        return as_planes(self.value(node), node)

    def value(self, node: n.Node) -> Value:
        axis = self.axis
        if (len(axis.starts) > 1 or len(axis.folds)) and self._reach(node) > axis.reach:
            hint = "Put the formula in the rules that the data is read with."
            raise PctlError("This formula looks further than the data allows.", node.span, hint)
        return self._value(node)

    def bins(self, column: str) -> dict[str, Planes]:
        """The bins of a column that a `bin` statement names, in order, by their full names."""
        if column not in self._bins:
            node, statement = self.definitions.binned[column]
            found = cut(node, statement, self._value(node), self.axis, self.learned)
            for name in found:
                if name in self.dataset.columns or name in self.definitions.lets:
                    hint = "Rename the bins with into, or the other name."
                    raise PctlError(f"The bin {name} has a name already in use.", node.span, hint)
            self._bins[column] = found
        return self._bins[column]

    def variables(self, node: n.Node) -> tuple[str, ...]:
        """The columns and event types that a formula reads, in order of appearance."""
        found: dict[str, None] = {}
        for name in names_in(node):
            if name not in self._variables:
                source = self.definition(name)
                self._variables[name] = self.variables(source) if source else (name,)
            found |= dict.fromkeys(self._variables[name])
        return tuple(found)

    def definition(self, name: str) -> n.Node | None:
        """The formula of a `let`, or the column of a bin. None for a name of the data's own."""
        if name in self.definitions.lets:
            return self.definitions.lets[name].value
        owner = None if name in self.dataset.columns else self._owner(name)
        return None if owner is None else self.definitions.binned[owner][0]

    def _owner(self, name: str) -> str | None:
        owners = self.definitions.bin_owners(name)
        return next((owner for owner in owners if name in self.bins(owner)), None)

    def _value(self, node: n.Node) -> Value:
        axis = self.axis
        match node:
            case n.Name(name):
                if name not in self._values:
                    self._values[name] = self._look_up(node)
                return self._values[name]
            case n.Number(number):
                return float(number)
            case n.Text(text):
                return text
            case n.Truth(truth):
                return Planes(axis.inside if truth else np.zeros_like(axis.inside), axis.inside)
            case n.Negative(operand):
                return -values.as_number(self._value(operand), operand, axis)
            case n.Arithmetic(_, left, right):
                return arithmetic(node, self._value(left), self._value(right), axis)
            case n.Call():
                return call(node, self._value, axis, self.learned)
            case n.Compare(relation, left, right):
                first, second = self._value(left), self._value(right)
                if relation in ("==", "!="):
                    self._check_levels(left, first, (right,))
                    self._check_levels(right, second, (left,))
                return values.compare(node, first, second, axis)
            case n.Member(operand, constants):
                self._check_levels(operand, value := self._value(operand), constants)
                return values.member(node, value, axis)
            case n.Previous(operand):
                if isinstance(value := self._value(operand), Planes):
                    return temporal.once(value, 1, 1, axis)
                return (
                    value if isinstance(value, float | int | str) else values.previous(value, axis)
                )
            case n.Probability() | n.LeadsTo():
                if node not in self.ready:
                    hint = "A probability belongs in a check, and ~> also in test or find."
                    raise PctlError("This has no value at a single step.", node.span, hint)
                return self.ready[node]
        operands = []
        for child in node.children():
            if not isinstance(child, n.Window):
                operands.append(as_planes(self._value(child), child))
        return self._apply(node, operands)

    def _apply(self, node: n.Node, operands: list[Planes]) -> Planes:
        first, last = operands[0], operands[-1]
        match node:
            case n.Not():
                return ~first
            case n.And():
                return reduce(and_, operands)
            case n.Or():
                return reduce(or_, operands)
            case n.Implies():
                return ~first | last
            case n.Iff():
                known = first.known & last.known
                return Planes(known & ~(first.value ^ last.value), known)
            case n.Next():
                return temporal.eventually(first, 1, 1, self.axis)
            case n.Rise():
                return first & ~temporal.once(first, 1, 1, self.axis)
            case n.Fall():
                return ~first & temporal.once(first, 1, 1, self.axis)
            case n.Windowed() | n.Spanning():
                start, end = in_steps(node.window, self.axis.clock)
                return _OPERATORS[type(node)](*operands, start, end, self.axis)
        raise TypeError(f"Not a formula: {node!r}")

    def _check_levels(self, node: n.Node, value: Value, constants: tuple[n.Node, ...]) -> None:
        # New data may lack a value that the rules were written for.
        if not self._is_reused:
            values.check_levels(node, value, constants)

    def _look_up(self, node: n.Name) -> Value:
        name, inside = node.name, self.axis.inside
        if name in self.definitions.lets:
            return self._value(self.definitions.lets[name].value)
        if name in self.dataset.columns:
            column = self.dataset.columns[name]
            if isinstance(column, Flag):
                return Planes(column.value, inside if self.axis.is_log else column.known)
            return column.values if isinstance(column, Number) else column
        if (owner := self._owner(name)) is not None:
            return self.bins(owner)[name]
        if self.axis.is_log and name in self.learned[_EVENT_TYPES]:
            return Planes(np.zeros_like(inside), inside)
        kind = "event type, column" if self.axis.is_log else "column"
        raise PctlError(
            f"There is no {kind}, let or bin called {name}.", node.span, self._hint(node)
        )

    def _hint(self, node: n.Name) -> str:
        name, typed = node.name, node.span.text[node.span.start :] if node.span else ""
        for column in self.dataset.columns:
            if len(column) > len(name) and typed.startswith(column):
                return f"Write it in backticks: {quote(column)}"
        stem = name.rpartition(".")[0]
        if stem in self.dataset.columns and stem not in self.definitions.binned:
            return f"To cut {stem} into bins, add the line: bin {quote(stem)}"
        names = [quote(other) for other in self._names()]
        more = ", ..." if len(names) > 12 else "."
        return did_you_mean(quote(name), names) or f"The names are {', '.join(names[:12])}{more}"

    def _names(self) -> Iterator[str]:
        yield from self.dataset.columns
        yield from self.definitions.lets
        for column, (_, statement) in self.definitions.binned.items():
            labels = statement.labels or n.DEFAULT_LABELS[3]
            yield from self._bins.get(column) or (f"{column}.{label}" for label in labels)
