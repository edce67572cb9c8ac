"""Epsilon at each single lag, from which explanations fit their lag weights."""

from collections.abc import Sequence

import numpy as np

from pctl.causes.epsilon import Cells, epsilon
from pctl.causes.series import Values
from pctl.causes.stretches import Span, Stretch
from pctl.logic.kernels import spreads
from pctl.logic.planes import Planes
from pctl.logic.study import Measure, Proposition

_MOST_LAGS = 96
_ENOUGH_OCCURRENCES = 1500
LEAD_WORDS = 1536
_RIVAL_WORDS = 20_000


def profiles(
    parts: Sequence[Stretch],
    causes: Sequence[Proposition],
    rivals: Sequence[tuple[Proposition, Span]],
    effect: Planes | Measure,
    far: int,
) -> list[Values]:
    """For each cause, at the lags 1 to `far`. Of very many lags some are interpolated.

    A shape needs less than a verdict does. Long data is read only until a cause has occurred
    often enough, and against the first few `rivals`.
    """
    lags = np.arange(1, far + 1)
    if far > _MOST_LAGS:
        spaced = np.geomspace(1, far, _MOST_LAGS // 2), np.linspace(1, far, _MOST_LAGS // 2)
        lags = np.unique(np.concatenate(spaced).round().astype(np.int64))
    rivals = rivals[: max(3, _RIVAL_WORDS // sum(len(part.counted) for part in parts))]
    cells = np.zeros((len(causes), 2, 2, len(lags), len(rivals) + 1))
    for part in parts:
        wanting = np.flatnonzero(cells[:, 0, 0, 0, -1] < _ENOUGH_OCCURRENCES)
        if not len(wanting):
            break
        held, _ = part.once([rival.planes for rival, _ in rivals], [span for _, span in rivals])
        counter = Cells(part, effect, held)
        for place in wanting.tolist():
            planes = causes[place].planes
            sides = np.array([value := part.cut(planes.value), value ^ part.cut(planes.known)])
            cells[place] += counter.of(spreads(sides, 0, lags, lags), spreads(sides, 1, lags, lags))
    found = []
    for cause, counted in zip(causes, cells, strict=True):
        is_other = np.array([rival is not cause for rival, _ in rivals], bool)
        found.append(np.interp(np.arange(1, far + 1), lags, epsilon(counted, is_other, True)))
    return found
