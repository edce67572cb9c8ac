"""Effects that are a threshold on a number, such as `cnt > 550`.

What raises the number makes it pass the threshold more often. The number shows that at every
step, and the threshold only at the few steps near it, so such an effect is tested both ways.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from pctl.causes.series import Flag, Level
from pctl.data import bits
from pctl.logic.edges import side_of


@dataclass(frozen=True)
class Threshold:
    flag: int
    level: int
    """Series of the design."""
    direction: int
    """1 if the flag holds above the threshold, and -1 if below."""


def direction(flag: Flag, level: Level) -> int:
    """0 unless the flag holds just where the level is above some value, or just where below."""
    if flag.variables != level.variables:
        return 0
    seen = flag.known & level.known
    inside, outside = (
        level.raw[bits.unpack(side & seen, len(level.raw))] for side in (flag.words, ~flag.words)
    )
    return side_of(inside, outside)


def thresholds(
    flags: Iterable[tuple[int, Flag]], levels: list[tuple[int, Level]]
) -> list[Threshold]:
    """For flags and levels, each with its number."""
    found = []
    for number, flag in flags:
        sides = ((other, direction(flag, level)) for other, level in levels)
        found += [Threshold(number, other, side) for other, side in sides if side][:1]
    return found
