"""Compression-complexity causality: does the cause change how hard the effect is to compress?"""

import numpy as np

from pctl.crosscheck import surrogates
from pctl.crosscheck.compression import complexity
from pctl.crosscheck.protocol import Case, Evidence, Method, Untestable
from pctl.crosscheck.regression import (
    bends,
    cautious_p_value,
    curved_terms,
    lost_by_sampling,
    over_window,
    residuals,
)

_MOST_ROWS = 3_000
_FEWEST_ROWS = 200
_SURROGATES = 99
PAST, PRESENT, STRIDE = 8, 4, 2


def compression_causality(case: Case) -> Evidence:
    """CCC at each lag, on the signs of what the held terms leave of both series."""
    table = case.table.at_most(_MOST_ROWS)
    if len(table.rows) < _FEWEST_ROWS:
        raise Untestable(f"compression needs {_FEWEST_ROWS} complete steps, not {len(table.rows)}")
    case.require_variation(table.rows)
    # The measure itself is nearly symmetric. Its direction comes from removing the effect's past.
    held = np.column_stack([table.held, bends(table.held), curved_terms(case, table)])
    left = residuals(np.column_stack([table.effect, table.cause]), held)
    if left[:, 0].var() < 1e-9 * table.effect.var():
        return Evidence(0.0, 1.0, "the effect follows exactly from the held terms")
    effect, *causes = np.ascontiguousarray((left > 0).T, np.int64)
    if min(effect.mean(), 1 - effect.mean(), causes[0].mean(), 1 - causes[0].mean()) < 0.1:
        raise Untestable("events this rare leave most windows empty, with nothing to compress")

    alone = complexity(effect, effect, PAST, PRESENT, STRIDE)

    def causality(cause: np.ndarray) -> float:
        return alone - complexity(effect, cause, PAST, PRESENT, STRIDE)

    values = np.array([causality(cause) for cause in causes])
    shifts = surrogates.shifts(
        len(effect), case.cause.lags[-1] + PAST, case.settings.seed, _SURROGATES
    )
    rotated = np.array([causality(np.roll(causes[0], by)) for by in shifts])
    # A link may make the effect easier or harder to compress.
    gaps, chance = np.abs(values - rotated.mean()), np.abs(rotated - rotated.mean())
    p_value = over_window(np.array([surrogates.p_value(gap, chance) for gap in gaps]))
    if min(case.cause.distinct, case.effect.distinct) <= 8:
        # The sign of a symbol's residual mirrors the symbol or the held terms, so proves little.
        p_value = max(p_value, cautious_p_value(case, table))
    best = int(gaps.argmax())
    detail = (
        f"CCC = {values[best]:.4f} at lag {case.cause.lags[best]}, against {rotated.mean():.4f} "
        f"for {len(shifts)} surrogates, {len(effect):,} rows"
    )
    return Evidence(values[best], p_value, detail, lost_by_sampling(case, len(effect)))


method = Method(compression_causality)
