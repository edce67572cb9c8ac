"""Arithmetic and the functions of the language."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pctl.data.axis import Axis
from pctl.errors import PctlError, did_you_mean
from pctl.language import nodes as n
from pctl.language.printer import show
from pctl.logic.sample import Floats, Sample
from pctl.logic.values import Value, as_array, as_number

_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "%": np.mod}
_EXAMPLES = {name: f"{name}(x)" for name in ("mean", "std", "median", "abs", "diff", "prev")} | {
    "quantile": "quantile(x, 0.9)"
}


def arithmetic(node: n.Arithmetic, left: Value, right: Value, axis: Axis) -> Floats | float:
    """Unknown where an operand is, and where the result is no number, as after dividing by 0."""
    operands = as_number(left, node.left, axis), as_number(right, node.right, axis)
    with np.errstate(all="ignore"):
        result = np.asarray(_OPERATORS[node.operator](*operands))
    result[np.isinf(result)] = np.nan
    return result if result.ndim else float(result)


def call(
    node: n.Call, evaluate: Callable[[n.Node], Value], axis: Axis, learned: dict[str, Any]
) -> Floats | float:
    """A statistic is taken from `learned` if it is there, and is put there otherwise."""
    name = node.function
    if name not in _EXAMPLES:
        hint = did_you_mean(name, _EXAMPLES) or f"The functions are {', '.join(_EXAMPLES)}."
        raise PctlError(f"There is no function called {name}.", node.span, hint)
    if len(node.arguments) != _EXAMPLES[name].count(",") + 1 or name == "prev":
        raise PctlError(f"{name} is called like this: {_EXAMPLES[name]}.", node.span)
    argument = node.arguments[0]
    if name == "abs":
        return np.abs(as_number(evaluate(argument), argument, axis))
    if name == "diff":
        return np.diff(as_array(evaluate(argument), argument, axis), prepend=np.nan)
    if (key := show(node)) not in learned:
        sample = Sample(as_array(evaluate(argument), argument, axis), axis)
        if name in ("mean", "std"):
            statistic = sample.mean() if name == "mean" else sample.std()
        else:
            share = 0.5 if name == "median" else evaluate(node.arguments[1])
            if not isinstance(share, float) or not 0 <= share <= 1:
                message, hint = "A quantile lies from 0 to 1.", f"Like {_EXAMPLES[name]}."
                raise PctlError(message, node.arguments[1].span, hint)
            statistic = float(sample.quantiles([share])[0])
        learned[key] = statistic if np.isfinite(statistic) else None
    return np.nan if learned[key] is None else float(learned[key])
