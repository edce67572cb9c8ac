"""Temporal operators on packed planes.

A window is `start` to `end` steps away, and an `end` of None runs to the edge of the trace.
Bounded windows see unknown steps outside the trace. Each operator is monotone, so its true and
its false steps are two separate computations on bits, one the dual of the other. No window may
look further than `axis.reach`, where the axis has several entities or folds.
"""

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis
from pctl.data.bits import Words
from pctl.logic.planes import Planes

_BACK, _AHEAD = 1, -1
"""The sign of the delay that brings a step from that direction to the present."""
_ANY, _ALL = np.bitwise_or, np.bitwise_and
_FULL = ~np.uint64(0)


def spread(words: Words, start: int, end: int) -> Words:
    """The OR of the delays `start` to `end` of the last axis. Negative delays look ahead."""
    return _combine_delays(words, start, end, _ANY)


def throughout(words: Words, start: int, end: int) -> Words:
    """The AND of the delays `start` to `end` of the last axis. Negative delays look ahead."""
    return _combine_delays(words, start, end, _ALL)


def once(planes: Planes, start: int, end: int | None, axis: Axis) -> Planes:
    return _sometime(planes, start, end, axis, _BACK)


def eventually(planes: Planes, start: int, end: int | None, axis: Axis) -> Planes:
    return _sometime(planes, start, end, axis, _AHEAD)


def historically(planes: Planes, start: int, end: int | None, axis: Axis) -> Planes:
    return ~once(~planes, start, end, axis)


def always(planes: Planes, start: int, end: int | None, axis: Axis) -> Planes:
    return ~eventually(~planes, start, end, axis)


def since(left: Planes, right: Planes, start: int, end: int | None, axis: Axis) -> Planes:
    """`right` held at some step of the window, and `left` at every step after it up to now."""
    return _up_to(left, right, start, end, axis, _BACK)


def until(left: Planes, right: Planes, start: int, end: int | None, axis: Axis) -> Planes:
    """`right` holds at some step of the window, and `left` from now to the step before it."""
    return _up_to(left, right, start, end, axis, _AHEAD)


def unless(left: Planes, right: Planes, start: int, end: int | None, axis: Axis) -> Planes:
    return until(left, right, start, end, axis) | always(left, 0, end, axis)


def _combine_delays(words: Words, start: int, end: int, combine: np.ufunc) -> Words:
    if start < 0 < end:
        # One side at a time, or bits that leave the array one way could not come back.
        ahead = _combine_delays(words, start, 0, combine)
        return combine(ahead, _combine_delays(words, 0, end, combine))
    sign, nearest = (_BACK, start) if start >= 0 else (_AHEAD, end)
    result, covered, width = bits.delay(words, nearest), 1, end - start + 1
    while covered < width:
        more = min(covered, width - covered)
        combine(result, bits.delay(result, sign * more), out=result)
        covered += more
    return result


def _inside(true: Words, false: Words, axis: Axis) -> Planes:
    return Planes(true & axis.inside, (true | false) & axis.inside)


def _sometime(planes: Planes, start: int, end: int | None, axis: Axis, sign: int) -> Planes:
    if end is None:
        return _up_to(Planes(axis.inside, axis.inside), planes, start, None, axis, sign)
    first, last = sorted((sign * start, sign * end))
    return _inside(spread(planes.value, first, last), throughout(planes.false, first, last), axis)


def _up_to(
    left: Planes, right: Planes, start: int, end: int | None, axis: Axis, sign: int
) -> Planes:
    left_false, right_false = left.false, right.false
    if end is None:
        edges = axis.starts if sign == _BACK else axis.stops - 1
        continues = axis.inside & ~bits.from_positions(edges, axis.size)
        true = _carry(right.value, left.value & continues, sign)
        possible = _carry(axis.inside & ~right_false, continues & ~left_false, sign)
        true, false = bits.delay(true, sign * start), ~bits.delay(possible, sign * start)
    else:
        width = end - start + 1
        true = _chain(right.value, left.value, sign * width, _ANY, _ALL)
        false = _chain(right_false, left_false, sign * width, _ALL, _ANY)
        true, false = bits.delay(true, sign * start), bits.delay(false, sign * start)
    if start:
        first, last = sorted((0, sign * (start - 1)))
        true &= throughout(left.value, first, last)
        false |= spread(left_false, first, last)
    return _inside(true, false, axis)


def _chain(goal: Words, path: Words, width: int, outer: np.ufunc, inner: np.ufunc) -> Words:
    """`goal | path & (the same one step on)`, unrolled |width| times, or the dual of that.

    `goal` and `path` double the steps they cover, and each set bit of the width prepends them.
    """
    stride, remaining = (1 if width > 0 else -1), abs(width)
    result = None
    while True:
        if remaining & 1:
            result = (
                goal if result is None else outer(goal, inner(path, bits.delay(result, stride)))
            )
        remaining >>= 1
        if not remaining:
            assert result is not None
            return result
        goal = outer(goal, inner(path, bits.delay(goal, stride)))
        path = inner(path, bits.delay(path, stride))
        stride *= 2


def _carry(goal: Words, path: Words, sign: int) -> Words:
    """`goal | path & (the same one step on)` without end, as an adder looks ahead for its carry.

    Each word is solved alone. What passes between words is the same problem, 64 times smaller.
    """
    shift, edge = (np.left_shift, 63) if sign == _BACK else (np.right_shift, 0)
    goal, blocked = goal.copy(), ~path
    for stride in (1, 2, 4, 8, 16, 32):
        goal |= shift(goal, stride) & ~blocked
        blocked |= shift(blocked, stride)
    if len(goal) > 1:
        edge_bit = np.uint64(1 << edge)
        leaving = _carry(bits.pack(goal & edge_bit != 0), bits.pack(blocked & edge_bit == 0), sign)
        goal |= ~blocked & bits.unpack(bits.delay(leaving, sign), len(goal)) * _FULL
    return goal
