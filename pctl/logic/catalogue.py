"""The propositions and measures of a study, under the names that users see."""

import math
from collections.abc import Set

import numpy as np

from pctl.errors import PctlError, did_you_mean
from pctl.language import nodes as n
from pctl.language.printer import SPELLINGS, quote, show
from pctl.logic.binning import is_by_value
from pctl.logic.evaluate import Evaluator
from pctl.logic.planes import Planes
from pctl.logic.study import Bin, Measure, Proposition
from pctl.logic.values import as_array
from pctl.logic.windows import lookahead_of

_PAST_FOR: dict[type[n.Node], str] = {
    n.Next: "prev", n.Eventually: "once", n.Always: "historically",
    n.Until: "since", n.Unless: "since",
}  # fmt: skip


class Catalogue:
    """Starts with every 0/1 column, event type, `let` and bin. Causes and effects add to it."""

    def __init__(self, evaluator: Evaluator, effects: Set[n.Node]) -> None:
        self.axis = evaluator.axis
        self.propositions: dict[str, Proposition] = {}
        self.measures: dict[str, Measure] = {}
        self._evaluator, self._effects = evaluator, effects
        self._definitions = evaluator.definitions
        self._lookahead = lookahead_of(self._definitions, self.axis.clock)
        for name in evaluator.dataset.flags:
            self._add(name, n.Name(name))
        for name, let in self._definitions.lets.items():
            if not self._is_for_checks(let.name) and isinstance(evaluator.value(let.name), Planes):
                self._add(name, let.name)
        for column, statement in self._definitions.binned.values():
            self._add_bins(column, statement)
        self._declared = tuple(self.propositions)

    def matching(self, pattern: n.Pattern) -> list[Proposition]:
        stem = pattern.prefix.removesuffix(".")
        if pattern.prefix.endswith(".") and stem in self._definitions.binned:
            names = list(self._evaluator.bins(stem))
        else:
            names = [name for name in self._declared if name.startswith(pattern.prefix)]
        if names:
            return [self.propositions[name] for name in names]
        if not stem:
            hint = "The data has no 0/1 column. Make propositions with let or bin."
        elif stem in self._evaluator.dataset.columns or stem in self._definitions.lets:
            hint = f"To cut {stem} into bins, add the line: bin {quote(stem)}"
        else:
            patterns = [show(n.Pattern(f"{name}.")) for name in self._definitions.binned]
            hint = did_you_mean(show(pattern), patterns) or "Make propositions with let or bin."
        raise PctlError(f"{show(pattern)} matches no proposition.", pattern.span, hint)

    def cause(self, node: n.Node) -> str:
        name, timed = self._name(node), self._timed(node)
        if self._lookahead(timed):
            raise self._looks_ahead("A cause", timed)
        if timed is node:
            return name if name in self.propositions else self._add(name, node)
        # As an effect the same formula is timed at its start, and one name cannot mean both.
        return self._add(self._name(timed) if node in self._effects else name, timed)

    def effect(self, node: n.Node) -> str:
        name = self._name(node)
        if isinstance(self._evaluator.value(node), np.ndarray):
            if np.isnan(self._add_measure(name, node).values).all():
                raise PctlError(f"The effect {name} has no values in this data.", node.span)
            return name
        if name not in self.propositions:
            self._add(name, node)
        if not self.propositions[name].planes.value.any():
            hint = "Check its threshold or spelling. pctl inspect shows how often each holds."
            raise PctlError(f"The effect {name} never occurs in this data.", node.span, hint)
        return name

    def covered(self, nodes: tuple[n.Node, ...]) -> set[str]:
        """What one side of `forbid` is about. A column stands for all that is made of it alone."""
        names: set[str] = set()
        for node in nodes:
            if node == n.Pattern():
                names |= {*self.propositions, *self.measures}
            elif isinstance(node, n.Pattern):
                matches = self.matching(node)
                names |= {each.name for each in matches}
                names |= {each.bin.measure for each in matches if each.bin}
            else:
                value, name = self._evaluator.value(node), self._name(node)
                names.add(name)
                if name in self._definitions.binned:
                    names |= set(self._evaluator.bins(name))
                if not isinstance(value, Planes):
                    names |= {p.name for p in self.propositions.values() if p.variables == (name,)}
        return names

    def _name(self, node: n.Node) -> str:
        if isinstance(node, n.Name):
            return node.name
        name = show(node)
        while name in self._evaluator.dataset.columns or name in self._definitions.lets:
            name = f"({name})"
        return name

    def _add(self, name: str, node: n.Node, bin_: Bin | None = None) -> str:
        planes, ahead = self._evaluator.planes(node), self._lookahead(node)
        self.propositions[name] = Proposition(
            name=name,
            formula=show(node),
            variables=self._evaluator.variables(node),
            planes=planes,
            bin=bin_,
            ahead=None if math.isinf(ahead) else int(ahead),
        )
        self._add_compared_columns(node)
        return name

    def _add_bins(self, column: n.Name, statement: n.Bins) -> None:
        names = self._evaluator.bins(column.name)
        value = self._evaluator.value(column)
        # A 0/1 column is a proposition already, and a measure may not share its name.
        ordered = not is_by_value(statement, value) and not isinstance(value, Planes)
        if ordered:
            self._add_measure(column.name, column)
        for index, name in enumerate(names):
            self._add(name, n.Name(name), Bin(column.name, index, len(names)) if ordered else None)

    def _add_measure(self, name: str, node: n.Node) -> Measure:
        if name not in self.measures:
            if self._lookahead(node):
                raise self._looks_ahead("A number", node)
            values = as_array(self._evaluator.value(node), node, self.axis)
            self.measures[name] = Measure(name, self._evaluator.variables(node), values)
        return self.measures[name]

    def _add_compared_columns(self, node: n.Node) -> None:
        """A threshold keeps one bit of a number, and the rest of it may still confound."""
        profiles = self._evaluator.dataset.profiles
        for part in self._parts(node):
            if isinstance(part, n.Compare) and part.operator not in ("==", "!="):
                for name in self._evaluator.variables(part):
                    if name in profiles and profiles[name].kind == "number":
                        self._add_measure(name, n.Name(name))

    def _parts(self, node: n.Node) -> list[n.Node]:
        """The nodes of a formula, and of every `let` that it uses."""
        parts, seen = list(node.walk()), set()
        for part in parts:
            let = self._definitions.let_behind(part.name) if isinstance(part, n.Name) else None
            if let and let.name.name not in seen:
                seen.add(let.name.name)
                parts += let.value.walk()
        return parts

    def _is_for_checks(self, node: n.Node) -> bool:
        return any(isinstance(part, n.Probability | n.LeadsTo) for part in self._parts(node))

    def _timed(self, cause: n.Node) -> n.Node:
        """`f U[r,s] g` at the step where g completes it, and any other cause as it is.

        Of the steps at which it could have started, the latest asks least of f: r steps back.
        """
        node = cause
        while isinstance(node, n.Name) and node.name in self._definitions.lets:
            node = self._definitions.lets[node.name].value
        if not isinstance(node, n.Until) or self._lookahead(n.And((node.left, node.right))):
            return cause
        self._evaluator.planes(node)
        if not node.window.start.amount:
            return node.right
        before = n.Window(n.Duration(1), node.window.start)
        return n.And((node.right, n.Historically(node.left, before)))

    def _looks_ahead(self, what: str, node: n.Node) -> PctlError:
        future = [part for part in self._parts(node) if type(part) in _PAST_FOR]
        if self._is_for_checks(node):
            hint = "P and ~> belong in a check."
            return PctlError(f"{what} cannot hold a probability.", node.span, hint)
        # An until at the top is allowed, so the fault lies below it.
        part = future[1] if len(future) > 1 and isinstance(future[0], n.Until) else future[0]
        operator = SPELLINGS[type(part)]
        hint = f"Use the past operator {_PAST_FOR[type(part)]}."
        return PctlError(f"{what} cannot look ahead, and {operator} does.", part.span, hint)
