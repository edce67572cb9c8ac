"""Convergent cross mapping (Sugihara et al., 2012): the effect's history recalls its cause."""

import numpy as np
from scipy.special import ndtr

from pctl.crosscheck import surrogates
from pctl.crosscheck.protocol import Case, Evidence, Method, Untestable
from pctl.crosscheck.regression import residuals
from pctl.crosscheck.timeline import Floats

_MOST_ROWS = 2_000
_FEWEST_ROWS = 100
_DIMENSIONS = (2, 3, 4, 5)
_DIMENSION_ROWS = 400
_AHEAD = (1, 2, 3)
_FEWEST_VALUES = 9


def cross_map(case: Case) -> Evidence:
    """Learn the map on the first half of the rows, and score it on the second."""
    for side in (case.cause, case.effect):
        if side.distinct < _FEWEST_VALUES:
            raise Untestable(
                f"{side.name} takes only {side.distinct} values, and cross mapping needs "
                "continuous series to rebuild a state space"
            )
    lags = case.cause.lags
    history = [(case.effect, lag) for lag in range(max(_DIMENSIONS) + 1)]
    targets = [(case.cause, lag) for lag in (*lags, *(-step for step in _AHEAD))]
    others = [(other, lag) for other in case.others for lag in other.lags]
    rows, matrix = case.complete(history + targets + others)
    columns = range(len(history), len(history) + len(targets))
    if len(rows) < _FEWEST_ROWS:
        raise Untestable(f"cross mapping needs {_FEWEST_ROWS} complete steps, not {len(rows)}")
    half = min(len(rows), _MOST_ROWS) // 2
    case.require_variation(rows[-2 * half :])
    matrix = matrix[-2 * half :].copy()
    # Two effects of one driver recall each other, so what the other columns explain is taken out.
    matrix[:, columns] = residuals(matrix[:, columns], matrix[:, columns.stop :])
    library, scored = matrix[:half], matrix[half:]

    size = _dimension(library[:_DIMENSION_ROWS], scored[:_DIMENSION_ROWS])
    recalled = [_simplex(library[:, :size], scored[:, :size], library[:, k]) for k in columns]
    skills = np.array([_skill(*pair) for pair in zip(recalled, scored.T[columns], strict=True)])
    best = int(skills[: len(lags)].argmax())

    shifts = surrogates.shifts(half, lags[-1] + size, case.settings.seed)
    scores = np.max(
        [
            surrogates.rotated_scores(truth - truth.mean(), (guess - guess.mean())[:, None], shifts)
            for guess, truth in zip(recalled[: len(lags)], scored.T[columns], strict=False)
        ],
        axis=0,
    )[:, 0]
    p_value = surrogates.p_value(scores[0], scores[1:])

    few = max(half // 16, size + 4)
    small = _skill_of_small_libraries(library, scored, size, columns[best], few)
    ahead = skills[len(lags) :].max()
    detail = (
        f"E = {size}, skill {small:.2f} with {few} points and {skills[best]:.2f} with {half:,} "
        f"at lag {lags[best]}, {ahead:.2f} ahead in time, {len(shifts)} surrogates"
    )
    # A driver's history also predicts what it drives, but ahead in time (Ye et al., 2015).
    lead = np.diff(np.arctanh(np.clip([max(ahead, 0), skills[best]], -0.9999, 0.9999)))[0]
    backwards = float(ndtr(-lead * np.sqrt(half / 2)))
    if p_value < 0.05 and skills[best] <= small:
        return Evidence(skills[best], 1.0, f"skill does not grow with the library: {detail}")
    if p_value < 0.05 <= backwards:
        return Evidence(skills[best], backwards, f"the map is no better back in time: {detail}")
    return Evidence(skills[best], p_value, detail)


def _dimension(library: Floats, scored: Floats) -> int:
    """The fewest past values that forecast the effect about as well as any number does."""
    pasts = (slice(1, 1 + size) for size in _DIMENSIONS)
    guesses = (_simplex(library[:, past], scored[:, past], library[:, 0]) for past in pasts)
    skills = np.array([_skill(guess, scored[:, 0]) for guess in guesses])
    return _DIMENSIONS[int(np.argmax(skills >= skills.max() - 0.02))]


def _skill_of_small_libraries(
    library: Floats, scored: Floats, size: int, target: int, few: int
) -> float:
    """The skill when each stretch of `few` rows is recalled from `few` rows of the library."""
    parts = [slice(start, start + few) for start in range(0, len(library) - few + 1, few)]
    guesses = [_simplex(library[p, :size], scored[p, :size], library[p, target]) for p in parts]
    return _skill(np.concatenate(guesses), scored[: parts[-1].stop, target])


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
