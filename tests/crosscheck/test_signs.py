"""A link of the opposite sign is no agreement."""

import numpy as np
import pandas as pd
import pytest

import pctl

SIGNED = ["granger", "pcmci", "pcmci-plus", "varlingam"]


def frame_with(*slopes):
    """`x` moves `y` by each slope, at lags 1, 2 and so on."""
    x, noise = np.random.default_rng(0).exponential(size=(2, 2_000))
    return pd.DataFrame({"x": x, "y": noise + np.convolve(x, [0, *slopes])[: len(x)]})


@pytest.mark.parametrize(
    "hypothesis", ["x > 1 ~>[1,1] y", "x < 1 ~>[1,1] y", "x < 1 ~>[1,1] y < 0"]
)
def test_the_sign_goes_by_the_end_of_the_column_and_the_verdict(hypothesis):
    outcomes = pctl.run(f"test {hypothesis}", frame_with(-0.8)).crosscheck(SIGNED)["outcome"]
    assert list(outcomes) == ["agrees"] * len(SIGNED)


def test_a_finding_against_the_slope_is_not_confirmed(cli):
    """`y` rises with `x`, and also jumps where `x` is lowest."""
    frame = frame_with(0.8)
    frame["y"] += 2 * (frame["x"].shift(1) < 0.1)
    frame.to_csv("data.csv", index=False)
    analysis = pctl.run("test x < 0.1 ~>[1,1] y", "data.csv", db="pctl.db")
    assert list(analysis.causes()["verdict"]) == ["significant"]
    rows = analysis.crosscheck([*SIGNED, "transfer-entropy"])
    assert list(rows["outcome"]) == ["disagrees"] * len(SIGNED) + ["agrees"]
    assert "disagrees (opposite sign)" in cli("crosscheck", "--method", "granger").stdout


def test_each_window_has_its_own_sign():
    rules = "find x > 1 ~>[1,1] y\nfind x > 1 ~>[3,3] y"
    analysis = pctl.run(rules, frame_with(0.9, 0, -0.5))
    assert set(analysis.causes()["verdict"]) == {"significant", "preventive"}
    assert set(analysis.crosscheck(SIGNED)["outcome"]) == {"agrees"}
