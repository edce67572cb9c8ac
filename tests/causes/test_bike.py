"""The bike study, on the public data."""

from pathlib import Path

import pytest

import pctl

RULES = Path(__file__).parents[2] / "rules" / "bike.pctl"


def test_windows_count_hours_and_not_rows(shared_data):
    rules = """
        time dteday + hours(hr)
        let rush = hr in {7, 8, 9, 17, 18, 19}
        let busy = cnt > mean(cnt) + 2 * std(cnt)
        test rush ~>[1h,3h] busy
    """
    row = pctl.run(rules, shared_data / "bike" / "hour.csv").causes(all=True).iloc[0]
    assert row["support"] == 4365
    assert (row["probability"], row["baseline"]) == pytest.approx((0.11638, 0.11169), abs=5e-6)


def test_warm_dry_hours_fill_the_docks_and_wet_nights_empty_them(shared_data):
    found = pctl.run(RULES, shared_data / "bike" / "hour.csv").causes()
    raising = found[found["direct_effect"] > 0].groupby("effect")["cause"].agg(set)
    assert "hum.low" in raising["high_total"]
    assert raising["high_total"] & {"temp.high", "atemp.high"}
    assert not raising["high_total"] & {"bad_weather", "night", "winter", "temp.low"}
    assert {"night", "bad_weather"} <= raising["low_total"]
