"""The command, the stored results and the plugin protocol."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import false_discovery_control

import pctl
from benchmarks import crosscheck_systems as systems
from benchmarks.crosschecks import analysis_of
from pctl.crosscheck import granger
from pctl.crosscheck.protocol import Evidence, Method
from pctl.errors import PctlError

RULES = "test x > 0 ~>[2,2] y > 0\ntest y > 0 ~>[1,2] x > 0\n"


@pytest.fixture
def frame():
    frame = systems.linear(np.random.default_rng(1))
    return frame.assign(z=np.roll(frame["x"], 1) + np.random.default_rng(2).normal(size=len(frame)))


@pytest.fixture
def stored(cli, tmp_path, frame):
    frame.to_csv(tmp_path / "data.csv", index=False)
    pctl.run(RULES, tmp_path / "data.csv", db=tmp_path / "pctl.db")
    return tmp_path


def rows_of(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_the_table_and_the_stored_agreement(cli, stored):
    header, line = cli("crosscheck").stdout.splitlines()
    assert header.split() == ["cause", "effect", "window", "granger", "pcmci", "ccm"]
    assert line.split()[-3:-1] == ["agrees", "agrees"]
    assert "granger" in cli("causes").stdout
    assert len(rows_of(cli("crosscheck", "--format", "json"))) == 3
    assert len(pctl.load().stored.crosschecks()) == 3


def test_all_adds_the_rejected_hypotheses(cli, stored):
    rows = rows_of(cli("crosscheck", "--all", "--method", "granger", "--format", "json"))
    assert [(row["cause"], row["outcome"]) for row in rows] == [
        ("x > 0", "agrees"),
        ("y > 0", "disagrees"),
    ]
    assert " ".join(rows[0]).startswith("cause effect method outcome statistic p_value detail")


def test_all_pairs_lists_only_what_pctl_did_not_find(cli, stored):
    rows = rows_of(cli("crosscheck", "--all-pairs", "--method", "pcmci", "--format", "json"))
    assert [(row["cause"], row["effect"]) for row in rows] == [("x", "z")]
    assert pctl.load().stored.crosschecks().empty


def test_changed_and_moved_data(cli, stored, frame):
    (stored / "data.csv").rename(stored / "moved.csv")
    frame.head(900).to_csv(stored / "data.csv", index=False)
    for words, message in (((), "has changed"), (("--data", "data.csv"), "not the data")):
        result = cli("crosscheck", *words)
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr
    assert rows_of(cli("crosscheck", "--data", "moved.csv", "--format", "json"))


@pytest.mark.parametrize(
    ("words", "message"),
    [(("--method", "grangr"), "Did you mean granger?"), (("--independence", "x"), "parcorr")],
)
def test_unknown_names(cli, stored, words, message):
    result = cli("crosscheck", *words)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_missing_extra_costs_nothing_else(cli, stored, monkeypatch):
    cli("crosscheck", "--method", "ccm")
    before = pctl.load().stored.crosschecks()["detail"][0]
    monkeypatch.setitem(sys.modules, "kedm", None)
    rows = rows_of(cli("crosscheck", "--format", "json"))
    assert [row["outcome"] for row in rows] == ["agrees", "agrees", "untestable"]
    assert "pip install" in rows[2]["detail"]
    assert "pip install" in cli("crosscheck").stdout
    assert before in set(pctl.load().stored.crosschecks()["detail"])
    with pytest.raises(PctlError, match=r"pip install .*\[ccm\]"):
        pctl.load().crosscheck("ccm")


def test_without_any_extra_there_is_still_an_opinion(cli, stored, monkeypatch):
    for module in ("statsmodels.tsa.stattools", "tigramite.pcmci", "kedm"):
        monkeypatch.setitem(sys.modules, module, None)
    first, *missing = rows_of(cli("crosscheck", "--format", "json"))
    assert (first["method"], first["outcome"]) == ("transfer-entropy", "agrees")
    assert ["pip install" in row["detail"] for row in missing] == [True] * 3


def test_all_pairs_counts_what_it_could_not_test(cli, stored):
    text = cli("crosscheck", "--all-pairs", "--method", "spatial").stdout
    assert "spatial: 6 of 6 pairs: each entity needs coordinates" in text


def test_each_untestable_cell_points_to_its_reason(cli, stored):
    lines = cli("crosscheck", "--method", "spatial", "--method", "varlingam").stdout.splitlines()
    assert lines[1].split()[-4:] == ["untestable", "[1]", "untestable", "[2]"]
    assert lines[-1].startswith("  [2] varlingam: the residuals are Gaussian")


def test_blind_misses_still_count_as_tests(frame, monkeypatch):
    supply = iter([0.001, 0.04, 0.5, 0.6])
    method = Method(lambda case: Evidence(0.0, next(supply), blind="too dark"))
    monkeypatch.setattr(granger, "method", method)
    rows = analysis_of(frame, "xy", "yx", "xz", "zy").crosscheck("granger", all=True)
    assert rows["outcome"].tolist() == ["agrees"] + ["untestable"] * 3
    assert rows["q_value"][0] == pytest.approx(0.004)
    assert rows["detail"][1] == "too dark"


def test_a_noisy_failing_method_costs_nothing_else(cli, stored, monkeypatch):
    def broken(case):
        print("chatter")
        raise ZeroDivisionError("oops")

    monkeypatch.setattr(granger, "method", Method(broken))
    first, second, _ = rows_of(cli("crosscheck", "--format", "json"))
    assert (first["outcome"], first["p_value"]) == ("untestable", None)
    assert "ZeroDivisionError: oops" in first["detail"]
    assert second["outcome"] == "agrees"


def test_outcomes_are_corrected_for_the_number_of_tests(frame, monkeypatch):
    p_values = [0.001, 0.04, 0.045, 0.5]
    supply = iter(p_values)
    monkeypatch.setattr(granger, "method", Method(lambda case: Evidence(0.0, next(supply))))
    calls = []
    rows = analysis_of(frame, "xy", "yx", "xz", "zy").crosscheck(
        "granger", all=True, progress=lambda *call: calls.append(call[1:])
    )
    assert rows["q_value"].to_numpy() == pytest.approx(false_discovery_control(p_values))
    assert rows["outcome"].tolist() == ["agrees", "disagrees", "disagrees", "disagrees"]
    assert calls[-1] == (4, 4)


def test_no_library_is_imported_until_it_is_used(stored):
    code = (
        "import sys, pctl; pctl.load().crosscheck('transfer-entropy');"
        "print({'statsmodels', 'tigramite', 'kedm', 'causallearn'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "set()\n"


def test_the_example_plugin_installs_and_runs(cli, stored, pytestconfig, monkeypatch):
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation"]
    plugin = pytestconfig.rootpath / "examples" / "plugin"
    subprocess.run([*pip, "--target", stored / "site", plugin], check=True, capture_output=True)
    assert cli("crosscheck", "--method", "rank").exit_code == 2
    monkeypatch.syspath_prepend(stored / "site")
    rows = rows_of(cli("crosscheck", "--all", "--method", "rank", "--format", "json"))
    assert [row["outcome"] for row in rows] == ["agrees", "disagrees"]
