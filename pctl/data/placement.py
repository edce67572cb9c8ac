"""Lays rows along an axis, and moves a column's cells to their positions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pctl.data.axis import Axis, Indices
from pctl.data.clock import Clock
from pctl.data.memory import GIB, Spool, total_memory
from pctl.data.rows import Rows
from pctl.errors import PctlError

MOST_POSITIONS = 1 << 33
_WORKING_BYTES = 24
"""What the later stages need for each position, beside the packed columns."""


@dataclass(frozen=True)
class Plan:
    """What an axis needs beside the steps at which something is recorded."""

    clock: Clock
    entities: tuple[str, ...]
    reach: int
    is_log: bool
    columns: int


def lay_out(entities: NDArray[np.int32], steps: Indices, plan: Plan) -> tuple[Axis, Indices]:
    """The axis through some steps, which are sorted by entity and step, and their positions."""
    positions = np.zeros(len(steps), np.int64)
    advances = np.subtract(steps[1:], steps[:-1], out=positions[1:])
    firsts = np.flatnonzero(entities[1:] != entities[:-1])
    reach = min(plan.reach, MOST_POSITIONS)
    advances[firsts] = 1 + max(reach, 1)
    widest = 2 * reach + 2
    idle = np.flatnonzero(advances > widest)
    folded = advances[idle] - widest
    advances[idle] = widest
    _refuse_too_large(advances.sum(dtype=np.float64) + 1, plan)
    np.cumsum(advances, out=advances)
    opening = np.concatenate([[0], firsts + 1])
    axis = Axis(
        plan.clock,
        tuple(plan.entities[code] for code in entities[opening].tolist()),
        starts=positions[opening],
        stops=positions[np.append(firsts, len(steps) - 1)] + 1,
        first_steps=steps[opening],
        folds=positions[idle] + reach + 1,
        folded=folded,
        reach=plan.reach,
        is_log=plan.is_log,
    )
    return axis, positions


def _refuse_too_large(size: float, plan: Plan) -> None:
    needed = size * (_WORKING_BYTES + plan.columns / 2)
    if size > MOST_POSITIONS or needed > total_memory():
        raise PctlError(
            f"The time grid would hold {size:,.0f} steps and need about {needed / GIB:,.0f} GiB, "
            f"where the limits are {MOST_POSITIONS:,} steps and {total_memory() / GIB:.0f} GiB.",
            hint=f"Use a longer step, or shorter windows: they now reach {plan.reach:,} steps.",
        )


@dataclass(frozen=True, eq=False)
class Placement:
    axis: Axis
    rows: Rows
    positions: Indices
    """The position of each of `rows`, in order. Several rows may share one."""
    spool: Spool

    @cached_property
    def firsts(self) -> Indices | None:
        """The first of the rows at each position, or None if no position has two."""
        fresh = self.positions[1:] != self.positions[:-1]
        return None if fresh.all() else np.concatenate([[0], np.flatnonzero(fresh) + 1])

    @cached_property
    def occupied(self) -> Indices:
        return self.positions if self.firsts is None else self.positions[self.firsts]

    @cached_property
    def is_identity(self) -> bool:
        """Whether the rows of the table already are the positions."""
        return (
            self.rows.order is None
            and self.firsts is None
            and len(self.positions) == self.axis.size
        )

    def spread(self, values: NDArray[Any], empty: Any, dtype: Any) -> NDArray[Any]:
        """One value for each occupied position, with `empty` at all others."""
        size = self.axis.size
        spread = np.empty(size, bool) if dtype is bool else self.spool.empty(size, dtype)
        spread[:] = empty
        if self._runs is None:
            spread[self.occupied] = values
        else:
            for first, after, position in self._runs:
                spread[position : position + after - first] = values[first:after]
        return spread

    @cached_property
    def _runs(self) -> list[tuple[int, int, int]] | None:
        """Stretches of consecutive positions, if they are long enough to copy one by one."""
        breaks = np.flatnonzero(np.diff(self.occupied) != 1) + 1
        if len(breaks) > len(self.occupied) // 500:
            return None
        firsts, afters = np.append(0, breaks), np.append(breaks, len(self.occupied))
        return list(
            zip(firsts.tolist(), afters.tolist(), self.occupied[firsts].tolist(), strict=True)
        )
