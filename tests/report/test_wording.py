"""What a reader is told beside the findings, and which of them come first."""

import numpy as np
import pandas as pd

import pctl
from pctl.report.bins import bin_ranges
from pctl.report.selection import leading, notable
from tests.report.made_up import words
from tests.store.sample import relation


def table(*relations):
    return pd.DataFrame([vars(each) for each in relations])


def test_the_range_shown_for_a_bin_selects_its_steps(cli, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 100, 3000)
    data = pd.DataFrame({"x": x, "on": rng.integers(0, 2, 3000)})
    data["e"] = (np.roll(x > 70, 1) & (rng.random(3000) < 0.5)).astype(int)
    rules = "bin x\nfind x.* ~>[1,2] e\ntest x.low & on ~>[1,1] e"
    analysis = pctl.run(rules, data, db="pctl.db")
    ranges = bin_ranges(analysis.stored)
    counts = analysis.stored.propositions().set_index("name")["steps_true"]
    for name in ("x.low", "x.medium", "x.high"):
        assert len(data.query(ranges[name])) == counts[name]
    assert ranges["x.low & on"] == ranges["x.low"]
    shown = f"x.high ({ranges['x.high']})"
    assert f"{shown} raises e" in cli("causes").stdout
    assert f"{shown} at" in cli("explain", "e", "--at", data["e"].idxmax()).stdout
    assert shown in words(analysis.report(tmp_path / "run.html"))
    assert shown in words(analysis.report(tmp_path / "events.html", end=50))


def test_the_second_of_two_tied_causes_yields_its_place():
    relations = table(
        relation(cause="a", verdict="tied", explained_by=("b",)),
        relation(cause="b", verdict="tied", explained_by=("a",)),
        relation(cause="c"),
    )
    assert leading(relations, 2)["cause"].tolist() == ["a", "c"]
    assert leading(relations, 3)["cause"].tolist() == ["a", "b", "c"]


def test_a_part_of_a_compound_is_not_held_up_as_a_false_cause():
    spurious = {"verdict": "spurious", "explained_by": ("a & b",), "statement": "find"}
    rejected = table(relation(cause="a", **spurious), relation(cause="c", **spurious))
    assert notable(rejected, 5, 5)["cause"].tolist() == ["c"]
