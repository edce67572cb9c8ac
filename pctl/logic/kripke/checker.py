"""PCTL on a structure: the states that satisfy a formula, from the inside out."""

from functools import cached_property

import numpy as np
import pandas as pd

from pctl.data import bits
from pctl.data.axis import Axis
from pctl.data.clock import Clock
from pctl.data.dataset import Column, Dataset, Flag, Number
from pctl.errors import PctlError, did_you_mean
from pctl.language import nodes as n
from pctl.language.definitions import Definitions
from pctl.language.printer import show
from pctl.logic.answer import EXAMPLES, CheckResult, is_upper, meets, unfolded
from pctl.logic.evaluate import Evaluator
from pctl.logic.kripke.reachability import always, complement, until
from pctl.logic.kripke.search import Values, first_seed
from pctl.logic.kripke.structure import Kripke, States, identifier
from pctl.logic.windows import in_steps

TIE = 1e-10
"""A probability this close to a bound, relative to the bound's distance from 0 or 1, equals it."""
_PATHS = (n.Next, n.Eventually, n.Always, n.Until, n.Unless)


def label_of(node: n.Node) -> str:
    """The label that a proposition has in a structure learned over it."""
    return node.name if isinstance(node, n.Name) else show(node)


class Checker:
    """`definitions` gives the `let` names, and `clock` the length of a step."""

    def __init__(self, model: Kripke, definitions: Definitions, clock: Clock) -> None:
        self._model, self._definitions, self._clock = model, definitions, clock
        self._everywhere = np.ones(model.size, np.bool_)

    def check(self, formula: n.Node) -> CheckResult:
        """The answer in the initial state, or the least favourable one where there are several."""
        node, initial = self._unfolded(formula), self._model.initial
        bound = node.bound if isinstance(node, n.Probability | n.LeadsTo) else None
        places, notes = initial, []
        if isinstance(node, n.LeadsTo):
            values, places = self._leads_to(node)
            word = "highest" if is_upper(bound) else "lowest"
            notes.append(
                f"The probability is the {word} in any reachable state where the cause holds."
                if (places[initial] >= 0).any()
                else "No state where the cause holds can be reached."
            )
            places = places[initial]
        else:
            values = self._path(node.path if isinstance(node, n.Probability) else node)
        holds: States | None
        if bound:
            holds = _within(values, bound)
        else:
            is_question = isinstance(node, n.Probability | n.LeadsTo) or self._is_path(node)
            holds = None if is_question else values == 1
        low, high = np.fmin.reduce(values[initial]), np.fmax.reduce(values[initial])
        if varies := high - low > TIE * high:
            notes.append(f"The {len(initial):,} initial states give {low:.6g} to {high:.6g}.")
        failing = [] if holds is None else np.unique(places[~holds[initial]])[:EXAMPLES].tolist()
        return CheckResult(
            formula=show(formula),
            probability=None if np.isnan(low) else float(high if is_upper(bound) else low),
            holds=None if holds is None else not failing,
            low=float(low) if varies else None,
            high=float(high) if varies else None,
            failures=tuple({"state": state} for state in failing),
            note=" ".join(notes),
            states=pd.DataFrame({"probability": values, "holds": holds}).rename_axis("state"),
        )

    def satisfying(self, node: n.Node) -> States:
        if (label := self._label(node)) is not None:
            return label
        match node:
            case n.Name(name) if name in self._definitions.lets:
                return self.satisfying(self._definitions.lets[name].value)
            case n.Truth(truth):
                return self._everywhere if truth else ~self._everywhere
            case n.Not(operand):
                return ~self.satisfying(operand)
            case n.And(operands):
                return np.logical_and.reduce([self.satisfying(part) for part in operands])
            case n.Or(operands):
                return np.logical_or.reduce([self.satisfying(part) for part in operands])
            case n.Implies(left, right):
                return ~self.satisfying(left) | self.satisfying(right)
            case n.Iff(left, right):
                return self.satisfying(left) == self.satisfying(right)
            case n.Probability(path, bound) if bound:
                return _within(self._path(path), bound)
            case n.LeadsTo(bound=bound) if bound:
                return _within(self._leads_to(node)[0], bound)
            case n.Probability() | n.LeadsTo():
                hint = "Give it one, as in P>=0.9 [ F goal ] or a ~>[1,3]>=0.9 b."
                raise PctlError("A nested probability needs a bound.", node.span, hint)
            case _ if isinstance(node, _PATHS):
                hint = f"Put it in a P of its own, as in P>=1 [ {show(node)} ]."
                raise PctlError("This is true of a path, not of a state.", node.span, hint)
        self._require_variables(node)
        return bits.unpack(self._variables.planes(node).value, self._model.size)

    def _path(self, node: n.Node) -> Values:
        node, model, everywhere = self._unfolded(node), self._model, self._everywhere
        if not self._is_path(node):
            return self.satisfying(node).astype(np.float64)
        match node:
            case n.Not(operand):
                return complement(self._path(operand))
            case n.Next(operand):
                return until(model, everywhere, self.satisfying(operand), (1, 1))
            case n.Eventually(operand, window):
                return until(model, everywhere, self.satisfying(operand), self._steps(window))
            case n.Always(operand, window):
                return always(model, self.satisfying(operand), self._steps(window))
        assert isinstance(node, n.Spanning)
        hold, goal = self.satisfying(node.left), self.satisfying(node.right)
        return until(model, hold, goal, self._steps(node.window), weak=isinstance(node, n.Unless))

    def _leads_to(self, node: n.LeadsTo) -> tuple[Values, np.ndarray]:
        """AG[cause => P[F effect]] rests on the least favourable cause that a state can reach.

        Returns that cause's probability and its state: NaN and -1 where none can be reached.
        """
        chances = self._path(n.Eventually(node.effect, node.window))
        causes = np.flatnonzero(self.satisfying(node.cause)).astype(np.int32)
        order = np.argsort(-chances[causes] if is_upper(node.bound) else chances[causes])
        back = self._model.predecessors
        worst = first_seed(back.indptr, back.indices, causes[order])
        return np.where(worst >= 0, chances[worst], np.nan), worst

    def _is_path(self, node: n.Node) -> bool:
        node = self._unfolded(node)
        return self._is_path(node.operand) if isinstance(node, n.Not) else isinstance(node, _PATHS)

    def _unfolded(self, node: n.Node) -> n.Node:
        return node if self._label(node) is not None else unfolded(node, self._definitions)

    def _steps(self, window: n.Window) -> tuple[int, int | None]:
        return in_steps(window, self._clock)

    def _label(self, node: n.Node) -> States | None:
        """A label by its name, or by the spelling that it has in files."""
        labels, name = self._model.labels, label_of(node)
        if isinstance(node, n.Name | n.Compare):
            return labels.get(name, labels.get(identifier(name)))
        return labels.get(name)

    def _require_variables(self, node: n.Node) -> None:
        model = self._model
        for part in node.walk():
            if isinstance(part, (*n.PAST, *n.FUTURE)) or (
                isinstance(part, n.Call) and part.function != "abs"
            ):
                hint = "Learn a structure that has it as a proposition, or check it on data."
                raise PctlError("A single state does not settle this.", part.span, hint)
            if not isinstance(part, n.Name) or part.name in model.variables:
                continue
            if part.name in self._definitions.lets:
                self._require_variables(self._definitions.lets[part.name].value)
            elif part is node:
                names = [*model.labels, *model.variables]
                hint = did_you_mean(part.name, names) or f"It has {', '.join(names)}."
                raise PctlError(f"The structure has no label {part.name}.", part.span, hint)
            else:
                hint = did_you_mean(part.name, model.variables) or (
                    "Variables come from a .sta file beside the .tra. A label stands alone."
                )
                raise PctlError(f"The structure has no variable {part.name}.", part.span, hint)

    @cached_property
    def _variables(self) -> Evaluator:
        """The states as the rows of a table, so that comparisons mean what they do on data."""
        zero, none = np.zeros(1, np.int64), np.zeros(0, np.int64)
        axis = Axis(self._clock, ("",), zero, zero + self._model.size, zero, none, none, 0, False)
        columns: dict[str, Column] = {
            name: Flag(bits.pack(v), axis.inside) if v.dtype == bool else Number(v.astype(float))
            for name, v in self._model.variables.items()
        }
        rules = n.Rules(tuple(self._definitions.lets.values()))
        return Evaluator(rules, Dataset(axis, columns, {}))


def _within(values: Values, bound: n.Bound) -> States:
    """Where the bound is met. NaN, for a leads-to without a cause, meets any."""
    limit = bound.probability
    slack = max(TIE * min(limit, 1 - limit), 1e-15 * limit * (limit < 1))
    tied = (np.abs(values - limit) <= slack) & (values < 1)
    return meets(np.where(tied, limit, values), bound) | np.isnan(values)
