"""A cross-check by partial rank correlation.

Install it with `pip install ./examples/plugin`, then run `pctl crosscheck --method rank`.
"""

import numpy as np
from scipy.stats import spearmanr

from pctl.crosscheck.protocol import Case, Evidence, Method, Untestable
from pctl.crosscheck.regression import over_window, residuals


def rank_check(case: Case) -> Evidence:
    if min(case.cause.distinct, case.effect.distinct) < 10:
        raise Untestable("ranks need series with at least 10 different values")

    # Gaps, entities and context are dealt with: the table has only complete, comparable rows.
    table = case.table
    effect = residuals(table.effect, table.held)
    results = [spearmanr(lagged, effect) for lagged in residuals(table.cause, table.held).T]

    p_values = np.array([result.pvalue for result in results])
    best = int(p_values.argmin())
    return Evidence(
        statistic=results[best].statistic,
        p_value=over_window(p_values),
        detail=f"strongest at lag {case.cause.lags[best]}",
    )


method = Method(rank_check, needs=("scipy.stats",))
