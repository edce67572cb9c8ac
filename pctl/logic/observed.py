"""The steps at which everything that a formula looks at was observed.

Three-valued logic often knows more: `F<=5 e` is true at an e just before a gap. But it never knows
the failures there, so a share of the steps with a known answer would be too high.
"""

from functools import cache, reduce
from operator import and_

from pctl.data.axis import Axis
from pctl.data.bits import Words
from pctl.language import nodes as n
from pctl.logic import temporal
from pctl.logic.answer import unfolded
from pctl.logic.evaluate import Evaluator
from pctl.logic.planes import Planes
from pctl.logic.windows import in_steps

CONNECTIVES = (n.Not, n.And, n.Or, n.Implies, n.Iff)


def whole_window(
    known: Words, window: tuple[int, int | None], axis: Axis, *, back: bool = False
) -> Words:
    """Where every step of the window is known. An open one needs a first step in the trace."""
    every = temporal.historically if back else temporal.always
    planes, (start, end) = Planes(known, axis.inside), window
    return every(planes, start, end, axis).value & every(planes, start, start, axis).value


def observed(formula: n.Node, evaluator: Evaluator) -> Words:
    axis = evaluator.axis

    @cache
    def seen(node: n.Node) -> Words:
        node = unfolded(node, evaluator.definitions)

        def across(operand: n.Node, start: int, end: int | None) -> Words:
            return whole_window(seen(operand), (start, end), axis, back=isinstance(node, n.PAST))

        match node:
            case n.Stepwise(operand):
                return across(operand, 0 if isinstance(node, n.Rise | n.Fall) else 1, 1)
            case n.Windowed(operand, window):
                return across(operand, *in_steps(window, axis.clock))
            case n.Spanning(left, right, window):
                start, end = in_steps(window, axis.clock)
                # Only `unless` asks for its left side at the window's last step.
                last = end if end is None or isinstance(node, n.Unless) else end - 1
                sides = across(right, start, end)
                return sides if last == -1 else sides & across(left, 0, last)
        if isinstance(node, CONNECTIVES):
            return reduce(and_, map(seen, node.children()))
        return evaluator.planes(node).known

    return seen(formula)
