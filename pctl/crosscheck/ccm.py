"""Convergent cross mapping (Sugihara et al., 2012): the effect's history recalls its cause."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from pctl.crosscheck import surrogates
from pctl.crosscheck.protocol import Case, Evidence, Method, Untestable
from pctl.crosscheck.regression import PLAIN, cautious_p_value, residuals
from pctl.crosscheck.timeline import Floats

_MOST_ROWS = 2_000
_FEWEST_ROWS = 160
_DIMENSIONS = (2, 3, 4, 5)
_DIMENSION_ROWS = 400
_AHEAD = (1, 2, 3)
_FEWEST_VALUES = 9


def cross_map(case: Case) -> Evidence:
    history, causes = _states_and_targets(case)
    size, deterministic = _embedding(*(half[:_DIMENSION_ROWS] for half in np.split(history, 2)))
    evidence = _mapped(case, history, causes, size)
    if deterministic:
        return evidence
    # In noise the map misses most links and takes indirect ones for direct, so it may confirm a
    # regression but not overrule it.
    linear = cautious_p_value(case, case.table)
    reason = "a regression sees a link, and cross mapping cannot deny one in an effect this noisy"
    return replace(
        evidence,
        p_value=max(evidence.p_value, linear),
        detail=f"{evidence.detail}; the effect is noisy, and a regression gives p = {linear:.2g}",
        blind=reason if linear < PLAIN else "",
    )


def _mapped(case: Case, history: Floats, causes: Floats, size: int) -> Evidence:
    """Learn the map on the first half of the rows, and score it on the second."""
    lags, half = case.cause.lags, len(history) // 2
    library, states = history[:half, :size], history[half:, :size]

    def recalled(target: Floats) -> tuple[Floats, Floats]:
        """The guesses and the truth, on the scored half."""
        guess, truth = _simplex(library, states, target[:half]), target[half:]
        return guess - guess.mean(), truth - truth.mean()

    shifts = surrogates.shifts(half, lags[-1] + size, case.settings.seed)
    scores = np.empty((len(lags), 1 + len(shifts)))
    for k, lag in enumerate(lags):
        # What the effect already showed by then is no trace of the cause's action.
        guess, truth = recalled(residuals(causes[:, k], history[:, lag:]))
        scores[k] = surrogates.rotated_scores(truth, guess[:, None], shifts)[:, 0]
    best = int(scores[:, 0].argmax())
    p_value = surrogates.p_value(scores[best, 0], scores[:, 1:].max(axis=0))

    skill = _skill(*recalled(causes[:, best]))
    detail = f"E = {size}, skill {skill:.2f} at lag {lags[best]} from {half:,} points"
    if p_value >= 0.05:
        return Evidence(skill, p_value, f"{detail}, within the range of {len(shifts)} surrogates")
    few = max(half // 16, size + 4)
    small = _skill_of_small_libraries(library, states, causes[:, best], few)
    ahead = max(_skill(*recalled(target)) for target in causes[:, len(lags) :].T)
    detail += f" and {small:.2f} from {few}, {ahead:.2f} ahead in time, {len(shifts)} surrogates"
    if skill <= small:
        return Evidence(skill, 1.0, f"skill does not grow with the library: {detail}")
    # A driver's history also predicts what it drives, but ahead in time (Ye et al., 2015).
    lead = np.diff(np.arctanh(np.clip([max(ahead, 0), skill], -0.9999, 0.9999)))[0]
    if (backwards := float(ndtr(-lead * np.sqrt(half / 2)))) >= 0.05:
        return Evidence(skill, backwards, f"the map is no better back in time: {detail}")
    return Evidence(skill, p_value, detail)


def _states_and_targets(case: Case) -> tuple[Floats, Floats]:
    """The effect from lag 0 back, and the cause at its lags and then ahead, in two equal halves."""
    if min(case.cause.distinct, case.effect.distinct) < _FEWEST_VALUES:
        raise Untestable(
            f"cross mapping needs continuous series, and one side has under {_FEWEST_VALUES} values"
        )
    history = [(case.effect, lag) for lag in range(max(_DIMENSIONS) + 1)]
    targets = [(case.cause, lag) for lag in (*case.cause.lags, *(-step for step in _AHEAD))]
    others = [(other, lag) for other in case.others for lag in other.lags]
    rows, matrix = case.complete(history + targets + others)
    if len(rows) < _FEWEST_ROWS:
        raise Untestable(f"cross mapping needs {_FEWEST_ROWS} complete steps, not {len(rows)}")
    count = min(len(rows), _MOST_ROWS) // 2 * 2
    case.require_variation(rows[-count:])
    states, causes, held = np.hsplit(matrix[-count:], [len(history), len(history) + len(targets)])
    # Two effects of one driver recall each other, so what the other columns explain is taken out.
    return states, residuals(causes, held)


def _embedding(library: Floats, scored: Floats) -> tuple[int, bool]:
    """The fewest past values that forecast the effect about as well as any number does.

    Also whether that forecast clearly beats a linear one, the mark of deterministic dynamics.
    """
    pasts = (slice(1, 1 + size) for size in _DIMENSIONS)
    guesses = (_simplex(library[:, past], scored[:, past], library[:, 0]) for past in pasts)
    skills = np.array([_skill(guess, scored[:, 0]) for guess in guesses])
    linear = residuals(scored[:, 0], scored[:, 1:]).var() / (scored[:, 0].var() or 1.0)
    size = _DIMENSIONS[int(np.argmax(skills >= skills.max() - 0.02))]
    return size, bool(1 - skills.max() ** 2 < 0.8 * linear)


def _skill_of_small_libraries(library: Floats, states: Floats, target: Floats, few: int) -> float:
    """The skill when each stretch of `few` states is recalled from `few` of the library."""
    parts = [slice(start, start + few) for start in range(0, len(library) - few + 1, few)]
    guess = np.concatenate([_simplex(library[part], states[part], target[part]) for part in parts])
    return _skill(guess, target[len(library) :][: len(guess)])


def _simplex(library: Floats, states: Floats, target: Floats) -> Floats:
    """kedm's simplex projection of a target, from as many library states as there are states.

    kedm embeds an unbroken series by itself. Laying the coordinates end to end, with the number
    of rows as the delay, hands it states that were built around gaps and entities.
    """
    import kedm

    rows, size = library.shape
    flat = [np.ascontiguousarray(part.T[::-1], np.float32).ravel() for part in (library, states)]
    padded = np.tile(target.astype(np.float32), size)
    return kedm.simplex(*flat, target=padded, E=size, tau=rows, Tp=0).astype(float)


def _skill(guess: Floats, truth: Floats) -> float:
    return float(np.nan_to_num(np.corrcoef(guess, truth)[0, 1]))


method = Method(cross_map, needs=("kedm",), extra="ccm")
