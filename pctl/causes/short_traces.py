"""The bias from fitting a level to each of many short traces.

A trace's mean holds its future. Taking it out makes whatever the effect causes seem to lower the
effect (Nickell's bias). Traces half as long have about twice the bias, which measures it.
"""

import numpy as np
from scipy import sparse

from pctl.causes.exposure import Exposure
from pctl.causes.sample import Sample
from pctl.data.axis import Axis

_FEWEST_TRACES = 10


def has_short_traces(axis: Axis, exposure: Exposure) -> bool:
    """N levels of T steps each bias a z score by about sqrt(N / T), and more if series persist."""
    return len(axis.starts) >= max(_FEWEST_TRACES, 0.25 * exposure.steps**0.5)


def in_halves(sample: Sample, axis: Axis) -> Sample:
    """The same sample with a level for each half of each trace."""
    rows = sample.rows
    entity, steps = axis.entity_at(rows.positions), axis.steps_at(rows.positions) + rows.offsets
    middle = np.bincount(entity, rows.weights * steps) / np.bincount(entity, rows.weights).clip(1)
    half = 2 * entity + (steps > middle[entity])
    shares = rows.weights / np.bincount(half, rows.weights)[half]
    means = sparse.coo_array((shares, (half, np.arange(len(half))))).tocsr() @ sample.columns.T
    means[:, sample.CONSTANT] = 0
    return sample.with_columns(sample.columns - means[half].T)
