"""The peers of the benchmarks compute what they claim, so a comparison with them is fair."""

import numpy as np
import pytest
from statsmodels.api import OLS, add_constant

from benchmarks import dense, peers
from pctl.simulate.motifs import chain
from pctl.simulate.numeric import numeric_system
from pctl.simulate.recording import as_log
from pctl.simulate.scoring import score


def test_granger_equals_the_f_test_of_statsmodels():
    data = numeric_system(300, seed=4).data
    past = add_constant(data.shift([1, 2, 3]).dropna())
    for edge in peers.granger(data, 3).itertuples():
        fit = OLS(data[edge.effect][3:], past).fit()
        test = fit.f_test([f"{edge.cause}_{lag} = 0" for lag in (1, 2, 3)])
        assert edge.p_value == pytest.approx(float(test.pvalue), rel=1e-6)


def test_pcmci_points_from_cause_to_effect_at_the_right_lag():
    system = numeric_system(structure="chain", functions=["linear"])
    result = score(peers.pcmci(system.data, 5), system.links, system.variables)
    assert (result.recall, result.exact_window) == (1, 1)


def test_a_log_becomes_its_table_again():
    table = chain()
    rebuilt = peers.as_table(as_log(table).data)
    first = table.data.any(axis=1).idxmax()
    assert (rebuilt.to_numpy() == table.data[first : first + len(rebuilt)].to_numpy()).all()


def test_the_chunked_regression_equals_least_squares():
    data = chain().data
    design = np.column_stack([data.shift([1, 2])[2:], np.ones(len(data) - 2)])
    expected = np.linalg.lstsq(design, data[2:])[0]
    assert dense.lagged_regression(data.to_numpy().T, 2) == pytest.approx(expected, abs=1e-9)
