"""The sums and the shared regression against a dense design matrix."""

import numpy as np
import pandas as pd
import pytest

from pctl.api.reading import read_data, read_rules
from pctl.causes import gram
from pctl.causes.context import Context
from pctl.causes.design import Design
from pctl.causes.exposure import Exposure, Rows
from pctl.causes.regression import Moments, Regression
from pctl.data import bits
from pctl.logic.label import label
from pctl.progress import quiet

LAGS = 3


def fitted(entities, steps, monkeypatch):
    monkeypatch.setattr(gram, "_SHARD_VALUES", 1)
    rng, size = np.random.default_rng(steps), entities * steps
    data = pd.DataFrame(rng.random((size, 3)) < 0.2, columns=list("abe")).assign(
        x=rng.normal(size=size),
        unit=np.repeat(np.arange(entities), steps),
        time=np.tile(pd.date_range("2024-01-01", periods=steps, freq="h"), entities),
    )
    rules = read_rules(f"time time\nentity unit\nbin x into low, high\nfind * ~>[1,{LAGS}] e, x")
    design = Design.of(label(rules, read_data(rules, data, {}))[0])
    exposure = Exposure.of(design)
    context = Context.of(design.axis, exposure, LAGS)
    sums = gram.count_sums(design, exposure, context, map, quiet)
    rows = bits.ones(exposure.mask)
    lagged = np.stack([design.values_at(rows - lag) for lag in range(LAGS + 1)], axis=1)
    levels = context.matrix(*context.entries(Rows.at(rows))).toarray()
    return Regression(Moments(design, sums, context, exposure.steps), sums, context), lagged, levels


@pytest.mark.parametrize(("entities", "steps"), [(2, 2500), (150, 20)])
def test_sums_and_coefficients(entities, steps, monkeypatch):
    """Long traces are counted by recursion over the lags, and short ones lag by lag."""
    regression, lagged, levels = fitted(entities, steps, monkeypatch)
    sums = regression.sums
    assert sums.products == pytest.approx(np.einsum("iat,jbt->iajb", lagged, lagged), abs=1e-7)
    assert sums.context == pytest.approx(np.einsum("tc,iat->cia", levels, lagged), abs=1e-7)

    pasts = lagged[:, 1:].reshape(-1, len(levels)).T
    effects = lagged[regression.design.effects, 0].T
    dense = np.linalg.lstsq(np.hstack([pasts, levels]), effects, rcond=1e-10)[0][: pasts.shape[1]]
    assert regression.coefficients.reshape(dense.shape) == pytest.approx(dense, abs=1e-4)
