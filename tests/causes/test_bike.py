"""The bike study, on the public data."""

from pathlib import Path

import pctl

RULES = Path(__file__).parents[2] / "rules" / "bike.pctl"


def test_warm_dry_hours_fill_the_docks_and_wet_nights_empty_them(shared_data):
    found = pctl.run(RULES, shared_data / "bike" / "hour.csv").causes()
    raising = found[found["direct_effect"] > 0].groupby("effect")["cause"].agg(set)
    assert "hum.low" in raising["high_total"]
    assert raising["high_total"] & {"temp.high", "atemp.high"}
    assert not raising["high_total"] & {"bad_weather", "night", "winter", "temp.low"}
    assert {"night", "bad_weather"} <= raising["low_total"]
