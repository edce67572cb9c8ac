"""The lags of a regression: one by one where that fits, and in widening bands where not."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pctl.data.axis import Indices

_GROWTH = 1.25


@dataclass(frozen=True, eq=False)
class Bands:
    """Band j holds the lags `starts[j]` to `ends[j]`. Together they run from 1 to `longest`."""

    starts: Indices
    ends: Indices

    @classmethod
    def up_to(cls, longest: int, most: int, windows: Iterable[tuple[int, int]] = ()) -> "Bands":
        """About `most` bands or fewer, such that each of `windows` is a run of whole bands."""
        if longest <= most:
            starts = np.arange(1, longest + 1)
            return cls(starts, starts)
        growth = _GROWTH ** (1 / 8)
        while len(edges := _geometric(longest, growth)) > most:
            growth *= growth**0.25
        edges |= {edge for start, end in windows for edge in (start, end + 1) if edge <= longest}
        starts = np.array(sorted(edges))
        return cls(starts, np.append(starts[1:] - 1, longest))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def longest(self) -> int:
        return int(self.ends[-1])

    @property
    def are_single(self) -> bool:
        return len(self) == self.longest

    def lags(self) -> list[tuple[int, int]]:
        return list(zip(self.starts.tolist(), self.ends.tolist(), strict=True))

    def covering(self, start: int, end: int | None) -> tuple[int, int]:
        """The first and the last band of a window."""
        last = len(self) - 1 if end is None else bisect_left(self._ends, end)
        return bisect_left(self._ends, start), last

    @cached_property
    def _ends(self) -> list[int]:
        return self.ends.tolist()


def windows_within(first: int, last: int) -> tuple[Indices, Indices]:
    """The first and the last band of every contiguous window between two bands."""
    firsts, lasts = np.triu_indices(last - first + 1)
    return firsts + first, lasts + first


def _geometric(longest: int, growth: float) -> set[int]:
    edges, edge = set(), 1
    while edge <= longest:
        edges.add(edge)
        edge = max(edge + 1, int(edge * growth))
    return edges
