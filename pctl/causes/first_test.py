"""Each pair's window, z score and first estimate, read off the shared regression."""

from collections.abc import Iterator

import numpy as np

from pctl.causes.carriers import Carriers
from pctl.causes.design import Design
from pctl.causes.evidence import Evidence
from pctl.causes.hypothesis import Estimate, Hypothesis, Window
from pctl.causes.questions import Question
from pctl.causes.series import Values
from pctl.causes.tails import LEVEL, upper_tail
from pctl.data.axis import Indices

Windows = tuple[Indices, Indices, Values]
"""First bands, last bands and z scores."""

_WORTH_KEEPING = 0.15


def hypotheses(design: Design, evidence: Evidence, question: Question) -> Iterator[Hypothesis]:
    direct, plain = evidence.direct, evidence.plain
    source = design.source_of[direct.series]
    rows = np.flatnonzero(question.pairs[source, direct.effect])
    if question.threshold:
        rows = rows[direct.lowering[rows] == 1]
    direct_window = _windows(evidence, rows, question, is_direct=True)
    plain_window = _windows(evidence, rows, question, is_direct=False)
    pair = source[rows] * len(design.effects) + direct.effect[rows]
    is_binned = np.array([bool(one.bins) for one in design.sources])[source[rows]]
    best = _strongest_of_each(pair, np.abs(direct_window[2]))
    plainest = _strongest_of_each(
        pair, np.where(is_binned, np.abs(plain_window[2]), plain_window[2])
    )
    sampled = np.isin(pair[best], pair[evidence.sampled[rows]])
    if question.is_search:
        strongest = np.maximum(np.abs(direct_window[2][best]), np.abs(plain_window[2][plainest]))
        hopeful = upper_tail(strongest) * question.windows**0.7
        # Among many pairs, a p-value has to be small in proportion to how few others are.
        share = min(1, 3 * (np.count_nonzero(hopeful < LEVEL) + 100) / question.pairs.sum().clip(1))
        keep = sampled | (hopeful < share * _WORTH_KEEPING / 2)
        best, plainest, sampled = best[keep], plainest[keep], sampled[keep]
    tests = np.array([len(one.series) for one in design.sources], float)[source[rows[best]]]
    if question.is_search:
        z = direct_window[2][best]
        tests *= direct.effective_windows(rows[best], question.first, question.last, z)
    carriers = Carriers(design, question)
    for row, one, other, count, is_sampled in zip(
        rows[best].tolist(),
        _described(evidence, question, rows, direct_window, best),
        _described(evidence, question, rows, plain_window, plainest),
        tests.tolist(),
        sampled.tolist(),
        strict=True,
    ):
        effect, court = int(plain.effect[row]), int(evidence.court_of[row])
        found = Hypothesis(question, effect, court, one, other, count, is_sampled=is_sampled)
        yield from carriers.of(found) if design.sources[source[row]].bins else [found]


def _windows(evidence: Evidence, rows: Indices, question: Question, is_direct: bool) -> Windows:
    pairs, spread = (evidence.direct, evidence.spread) if is_direct else (evidence.plain, 1)
    if question.is_search:
        first, last, z = pairs.best(
            rows, question.first, question.last, evidence.plain if is_direct else None
        )
    else:
        first, last = np.full(len(rows), question.first), np.full(len(rows), question.last)
        z = pairs.z(rows, first, last)
    if is_direct:
        z = pairs.given_other_lags(rows, first, last, z, (question.first, question.last))
    return first, last, z / spread * question.direction


def _strongest_of_each(labels: Indices, strength: Values) -> Indices:
    order = np.lexsort((-strength, labels))
    return order[np.diff(labels[order], prepend=-1) != 0]


def _described(
    evidence: Evidence, question: Question, rows: Indices, windows: Windows, chosen: Indices
) -> Iterator[Window]:
    design, rows = evidence.design, rows[chosen]
    first, last, z = windows[0][chosen], windows[1][chosen], windows[2][chosen]
    value, error = evidence.direct.estimate(rows, first, last)
    series, bands = evidence.direct.series[rows], design.bands
    starts, ends = bands.starts[first], bands.ends[last]
    units = np.array([getattr(design.series[effect], "unit", 1.0) for effect in design.effects])
    unit = units[evidence.direct.effect[rows]]
    if not bands.are_single:
        # A band counts a flag once, however often it held there.
        totals = evidence.moments.totals
        banded = np.cumsum(totals, axis=1)
        counted = banded[series, last + 1] - banded[series, first]
        occurrences = np.maximum(totals[series, 0] * (ends - starts + 1), 1)
        unit = unit * np.where(series < len(design.flags), counted / occurrences, 1)
    else:
        unit = unit * _less_echoes(evidence, rows, ends - starts + 1, value)
    value, margin = value * unit, 1.96 * evidence.spread * error * unit
    names = [one.name for one in design.series]
    ratio = evidence.plain.z(rows, first, last) * question.direction / np.where(z, z, np.inf)
    columns = (series, starts, ends, z, value, margin, ratio)
    for one, start, end, score, size, half, plain_ratio in zip(
        *(c.tolist() for c in columns), strict=True
    ):
        estimate = Estimate(size, size - half, size + half)
        yield Window(names[one], one, start, end, score, estimate, plain_ratio)


def _less_echoes(evidence: Evidence, rows: Indices, widths: Indices, values: Values) -> Values:
    """The factor on a slope between flags, for freeing the effect's own lags in the window.

    A cause that triggers once makes a repeat less likely. Holding that fixed overstates it.
    """
    design, effect = evidence.design, evidence.direct.effect[rows]
    own = evidence.courts[0].regression.coefficients[design.effects[effect], :, effect]
    overlap = (1 - np.arange(1, own.shape[1] + 1) / widths[:, None]).clip(0)
    applies = ~np.isnan(evidence.direct.rate[rows]) & (values > 0)
    return np.where(applies, 1 / (1 - (own * overlap).sum(axis=1).clip(-1, 0)), 1)
