"""Tail probabilities and error rates against scipy."""

import numpy as np
import pytest
from scipy import stats

from pctl.causes.local_fdr import local_fdr
from pctl.causes.tails import binomial_root, q_values, saddlepoint_root, upper_tail


@pytest.mark.parametrize(("hits", "trials", "chance"), [(2, 20, 0.002), (9, 300, 0.005)])
def test_rare_counts_get_nearly_their_exact_tail(hits, trials, chance):
    """A normal tail is wrong here by many orders of magnitude."""
    root = binomial_root(*np.array([[hits], [trials * chance], [trials]], float))[0]
    exact = stats.binom(trials, chance)
    assert exact.sf(hits) < upper_tail(root) < exact.sf(hits - 1)
    ones = np.ones(trials)
    assert saddlepoint_root(hits - trials * chance, ones, chance * ones, ones) == pytest.approx(
        root, abs=0.01
    )


def test_rates_are_benjamini_and_hochbergs_where_evidence_fades_gradually():
    p = np.random.default_rng(0).permutation(np.linspace(0.01, 1, 200) ** 3)
    assert q_values(p, 200) == pytest.approx(stats.false_discovery_control(p))


def test_certain_findings_do_not_pay_for_a_doubtful_one():
    p = np.array([*[1e-30] * 40, 0.002])
    assert stats.false_discovery_control([*p, *[1] * 559])[40] < 0.05
    assert (q_values(p, 600) < 0.05).tolist() == [True] * 40 + [False]


def test_local_fdr_follows_a_known_mixture():
    rng = np.random.default_rng(0)
    values = np.concatenate([rng.normal(size=9500), rng.normal(5, size=500)])
    null = 0.95 * stats.norm.pdf(values)
    exact = null / (null + 0.05 * stats.norm.pdf(values, 5))
    rates = local_fdr(0.01 + values / 50, np.ones(len(values)))
    assert np.mean((rates < 0.2) == (exact < 0.2)) > 0.99
    assert np.isnan(local_fdr(values[:50], np.ones(50))).all()
