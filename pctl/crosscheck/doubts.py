"""What in a case could hide a link from every method, or make one for every method."""

import numpy as np
from scipy.special import pdtrc

from pctl.crosscheck.protocol import Case, Series
from pctl.crosscheck.regression import residuals
from pctl.crosscheck.sources import Question
from pctl.data.axis import Indices

_ENOUGH_COINCIDENCES = 20
_FEEDBACK_STEPS = 12
_LEAST_OF_ITS_OWN = 0.03


def blind_spot(case: Case, question: Question) -> str:
    """Why a miss would say nothing about this case, if there is such a reason."""
    return _too_rare(case, question) or _shadowed(case)


def _shadowed(case: Case) -> str:
    """Holding a near copy of the cause fixed leaves nothing of the cause to test."""
    table, own = case.table, len(case.effect.lags) + len(case.earlier)
    if not case.others:
        return ""
    alone = residuals(table.cause, table.held[:, :own])
    left = residuals(table.cause, table.held).var(axis=0) / (alone.var(axis=0) + 1e-300)
    if left.min() > _LEAST_OF_ITS_OWN:
        return ""
    rivals = table.held[:, own:]
    closest = (np.abs(alone[:, left.argmin()] @ rivals) / (rivals.std(axis=0) + 1e-9)).argmax()
    twin, _ = case.held[own + closest]
    return f"{case.cause.name} moves too closely with {twin.name} to tell them apart"


def _too_rare(case: Case, question: Question) -> str:
    """A test that allows for rare events needs many coincidences, however striking a few are."""
    if max(case.cause.distinct, case.effect.distinct) > 2:
        return ""
    rows = case.table.rows
    exposed = follows(case.cause, rows, question.start, question.end)
    happened = case.effect.recorded[rows] > 0
    count = np.count_nonzero(exposed & happened)
    expected = exposed.sum() * happened.mean()
    if 0 < count < _ENOUGH_COINCIDENCES and pdtrc(count - 1, expected) < 0.01:
        return (
            f"the effect follows the cause more than by chance, but under {_ENOUGH_COINCIDENCES} "
            "times, which is too few to judge"
        )
    return ""


def follows(event: Series, rows: Indices, start: int, end: int) -> np.ndarray:
    """For each row, whether the event happened from `start` to `end` rows before it."""
    times = np.flatnonzero(event.recorded > 0)
    return np.searchsorted(times, rows - start, "right") > np.searchsorted(times, rows - end)


def hindsight(case: Case, levels_fitted: int) -> float:
    """The size of Nickell's (1981) bias, in standard errors.

    A fitted level holds a little of the future. If the effect feeds back into the cause, the
    adjusted cause therefore knows a little of the effect's next surprise, and with many short
    entities that adds up to a link in the wrong direction.
    """
    table, timeline = case.table, case.timeline
    unsampled = len(table.rows) * timeline.active.sum() / len(case.predicted)
    exposure = levels_fitted * np.sqrt(len(case.cause.lags) / unsampled)
    if levels_fitted == 1 or exposure < 0.2:
        return 0.0
    surprise = residuals(table.effect, np.column_stack([table.cause, table.held]))
    news = residuals(table.cause[:, 0], table.held).std()
    ahead = timeline.gather([(case.cause.values, -k) for k in range(_FEEDBACK_STEPS)], table.rows)
    feedback = np.cumsum(np.nan_to_num(ahead) @ surprise) / len(table.rows)
    # The feedback is measured on adjusted series, and very short ones hide most of it.
    exposure *= 1 + (8 / timeline.typical_length) ** 2
    return float(exposure * np.abs(feedback).max() / (surprise.std() * news + 1e-12))
