"""Where to cut a number into bins. A value on an edge belongs to the bin below it."""

import numpy as np
from numpy.typing import NDArray

from pctl.language.nodes import Bins
from pctl.logic.sample import Floats, Sample


def edges_for(bins: Bins, count: int, sample: Sample) -> Floats:
    """The `count - 1` edges between the bins, lowest first."""
    if bins.method == "std":
        # An edge beyond the largest number only leaves its bin empty.
        with np.errstate(over="ignore"):
            return np.nan_to_num(sample.mean() + np.nan_to_num(sample.std()) * np.array(bins.cuts))
    if bins.method == "width":
        lowest, highest = sample.quantiles([0, 1])
        return np.linspace(lowest, highest, count + 1)[1:-1]
    return equal_count_edges(sample, count)


def equal_count_edges(sample: Sample, count: int) -> Floats:
    """The quantiles, unless ties would leave a bin empty.

    Then a value that is too common to share a bin gets one to itself, and the other bins divide
    the rest: a column that is 95% zero becomes zero, the lower and the upper half of the others.
    """
    edges = sample.quantiles(np.arange(1, count) / count)
    if np.diff(sample.count_up_to(edges), prepend=0, append=sample.size).all():
        return edges
    values = sample.distinct()
    if len(values) <= count:
        # Too few to fill every bin: the lowest value goes in the first, the highest in the last.
        homes = np.round(np.linspace(0, count - 1, len(values)))
        return values[np.searchsorted(homes, np.arange(count - 1), side="right") - 1]
    return values[_last_of_each_bin(np.diff(sample.count_up_to(values), prepend=0), count)[:-1]]


def _last_of_each_bin(weights: NDArray[np.int64], count: int) -> list[int]:
    """Cut a row of weights into `count` runs of similar weight, none of them empty."""
    lasts, pending = [], [(0, len(weights), count)]
    while pending:
        first, stop, count = pending.pop()
        part = weights[first:stop]
        if count <= 1:
            lasts += [stop - 1] * count
            continue
        heavy = int(part.argmax())
        before, after = heavy, len(part) - heavy - 1
        if part[heavy] * count > part.sum() and count > (before > 0) + (after > 0):
            share = part[:heavy].sum() / (part.sum() - part[heavy])
            fewest, most = max(before > 0, count - 1 - after), min(before, count - 1 - (after > 0))
            lower = int(np.clip(round(share * (count - 1)), fewest, most))
            lasts.append(first + heavy)
            pending += [(first, first + heavy, lower), (first + heavy + 1, stop, count - 1 - lower)]
        else:
            running = np.cumsum(part)[: len(part) - count + 1]
            last = first + int(np.abs(running - part.sum() / count).argmin())
            lasts.append(last)
            pending.append((last + 1, stop, count - 1))
    return sorted(lasts)


def side_of(inside: np.ndarray, outside: np.ndarray) -> int:
    """1 if the values inside a part all lie above the others, -1 if all below, and otherwise 0."""
    if not len(inside) or not len(outside):
        return 0
    return int(inside.min() > outside.max()) - int(inside.max() < outside.min())
