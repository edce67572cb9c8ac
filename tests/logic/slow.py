"""The meaning of a formula on one trace, a step at a time, straight from the definitions.

None is unknown, and so is every step outside the trace.
"""

import operator
from collections.abc import Iterable, Mapping
from typing import Any

from pctl.language import nodes as n

Trace = Mapping[str, list[Any]]

_BINARY = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "%": operator.mod, "==": operator.eq, "!=": operator.ne, "<": operator.lt,
    "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def negation(value: bool | None) -> bool | None:
    return None if value is None else not value


def some(values: Iterable[bool | None]) -> bool | None:
    result: bool | None = False
    for value in values:
        if value:
            return True
        if value is None:
            result = None
    return result


def every(values: Iterable[bool | None]) -> bool | None:
    return negation(some(map(negation, values)))


def evaluate(node: n.Node, trace: Trace) -> list[Any]:
    length = len(next(iter(trace.values())))
    if isinstance(node, n.Name):
        return trace[node.name]
    parts = [evaluate(part, trace) for part in node.children() if not isinstance(part, n.Window)]
    return [_at(node, parts, t, length) for t in range(length)]


def _at(node: n.Node, parts: list[list[Any]], t: int, length: int) -> Any:
    def value(part: int, step: int) -> Any:
        return parts[part][step] if 0 <= step < length else None

    now = [part[t] for part in parts]
    way = -1 if isinstance(node, n.Once | n.Historically | n.Since) else 1
    if isinstance(node, n.Windowed | n.Spanning):
        to_edge = t if way < 0 else length - 1 - t
        last = int(node.window.end.amount) if node.window.end else to_edge
        offsets = range(int(node.window.start.amount), last + 1)
    match node:
        case n.Number() | n.Text() | n.Truth():
            return node.value
        case n.Not():
            return negation(now[0])
        case n.And():
            return every(now)
        case n.Or():
            return some(now)
        case n.Implies():
            return some([negation(now[0]), now[1]])
        case n.Next():
            return value(0, t + 1)
        case n.Previous():
            return value(0, t - 1)
        case n.Rise():
            return every([now[0], negation(value(0, t - 1))])
        case n.Fall():
            return every([negation(now[0]), value(0, t - 1)])
        case n.Eventually() | n.Once():
            return some(value(0, t + way * i) for i in offsets)
        case n.Always() | n.Historically():
            return every(value(0, t + way * i) for i in offsets)
        case n.Spanning():
            reached, held = False, True
            for i in range(last + 1):
                if i in offsets:
                    reached = some([reached, every([held, value(1, t + way * i)])])
                held = every([held, value(0, t + way * i)])
                if reached or held is False:
                    break
            return some([reached, held]) if isinstance(node, n.Unless) else reached
    if None in now:
        return None
    match node:
        case n.Iff():
            return now[0] == now[1]
        case n.Negative():
            return -now[0]
        case n.Member():
            return now[0] in now[1:]
        case n.Arithmetic(symbol) | n.Compare(symbol):
            return None if symbol in "/%" and not now[1] else _BINARY[symbol](*now)
        case n.Call("abs"):
            return abs(now[0])
        case n.Call("diff"):
            return None if value(0, t - 1) is None else now[0] - value(0, t - 1)
    raise TypeError(node)
