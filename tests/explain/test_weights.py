"""The lag weight: its three constraints on any profile, and its fit against SciPy's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

from pctl.explain.decay import SCALES, SHAPES, decay, fit_decays
from pctl.explain.weights import NEGLIGIBLE
from tests.explain.built import weight_of

epsilons = st.floats(-1, 1, allow_subnormal=False) | st.just(float("nan"))


@given(st.lists(epsilons, max_size=50), st.integers(1, 40), st.integers(0, 20) | st.none())
def test_any_profile_gives_a_weight_that_meets_the_three_constraints(profile, start, extra):
    end = None if extra is None else start + extra
    weight, _ = weight_of(profile, start, end)
    lags = np.arange(1, 200)
    values = weight(lags)
    assert (values[start - 1 : end] == 1).all()
    assert ((values >= 0) & (values <= 1)).all()
    assert (np.diff(values[:start]) >= 0).all()
    assert (np.diff(values[start - 1 :]) <= 0).all()
    first, last = weight.lags(199)
    assert (values[(lags < first) | (lags > last)] <= NEGLIGIBLE).all()


def test_each_side_recovers_its_own_curve():
    before, after = decay(np.arange(7, 0, -1), 1.5, 2.0), decay(np.arange(1, 11), 3.0, 1.2)
    _, row = weight_of(0.3 * np.concatenate([before, [1, 1], after]), 8, 9)
    found = [row.before_scale, row.before_shape, row.after_scale, row.after_shape]
    assert found == pytest.approx([1.5, 2.0, 3.0, 1.2], rel=1e-4)
    assert row.fitted
    assert row.rmse < 1e-5


def test_a_tail_of_thousands_of_lags_is_fitted():
    profile = np.concatenate([np.ones(2000), decay(np.arange(1, 3001), 400.0, 1.5)])
    _, row = weight_of(profile, 1, 2000)
    assert [row.after_scale, row.after_shape] == pytest.approx([400, 1.5], rel=1e-3)


@pytest.mark.parametrize("profile", [[], [-0.1, 0.4, -0.2], [np.nan, 0.4, np.nan], [-1, -1, -1]])
def test_with_no_points_the_window_is_hard_and_marked(profile):
    weight, row = weight_of(profile, 2, 2)
    assert weight([1, 2, 3]).tolist() == [0, 1, 0]
    assert not row.fitted


def test_noise_beyond_a_negative_point_does_not_hold_the_curve_up():
    weight, _ = weight_of([0.5, -0.01, -0.01, 0.02, 0.01], 1, 1)
    assert weight([2])[0] == 0


def test_the_fit_is_as_close_as_scipys():
    rng, distances = np.random.default_rng(0), np.arange(1.0, 13)
    truth = np.stack([rng.uniform(0.5, 8, 60), rng.uniform(1, 4, 60)], axis=1)
    heights = np.abs(decay(distances, truth[:, :1], truth[:, 1:]) + rng.normal(0, 0.05, (60, 12)))
    for points, start, *ours in zip(heights, truth, *fit_decays(distances, heights), strict=True):

        def misses(parameters, points=points):
            return decay(distances, *parameters) - points

        peer = least_squares(misses, start, bounds=np.transpose([SCALES, SHAPES]))
        assert (misses(ours) ** 2).sum() <= 2 * peer.cost * 1.01
