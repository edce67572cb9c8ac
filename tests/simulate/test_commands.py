"""`pctl simulate` and `pctl score`, as a user runs them."""

import json

import pandas as pd
import pytest

from pctl.simulate.catalog import KINDS
from pctl.simulate.events import event_network


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_in_the_help_and_writes_data_and_truth(cli, kind):
    assert kind in cli("simulate", "--help").stdout
    assert cli("simulate", kind, "--steps", 1000).exit_code == 0
    data, truth = pd.read_csv("simulated.csv"), pd.read_csv("simulated.truth.csv")
    assert len(data) == 1000 or list(data) == ["time", "event"]
    assert {*truth["cause"], *truth["effect"]} <= set(data)


def test_options_reach_the_generator(cli):
    words = "--types 6 --links 4 --max-lag 3 --seed 2 --bell -o a.parquet"
    cli("simulate", *words.split())
    expected = event_network(6, 4, max_lag=3, bell=True, seed=2)
    assert pd.read_parquet("a.parquet").equals(expected.data)
    assert pd.read_parquet("a.triggers.parquet").equals(expected.triggers)
    assert pd.read_csv("a.truth.csv").equals(expected.links)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evnts", "Did you mean events?"),
        ("fork --links 3", "no option links"),
        ("numeric --log", "table of events"),
        ("--log --gaps 0.1", "without gaps"),
        ("nights --gaps 0.1", "already a log"),
        ("--steps 99999999999", "fewer steps"),
        ("-o out.txt", ".csv or .parquet"),
        ("-o absent/out.csv", "Cannot write"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(cli, tmp_path, words, message):
    result = cli("simulate", *words.split())
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr


def test_a_discovered_chain_is_scored_against_its_truth(cli, tmp_path):
    cli("simulate", "chain", "-o", "chain.csv")
    cli("discover", "chain.csv", "--max-lag", 8)
    ours, random = json.loads(cli("score", "chain.truth.csv", "--format", "json").stdout)
    assert (ours["graph"], ours["f1"], ours["shd"], ours["auc"]) == ("pctl", 1, 0, 1)
    assert (random["found"], random["f1"]) == (2, pytest.approx(1 / 3))
    (tmp_path / "other.csv").write_text("cause,effect\na,z\n")
    assert "'z', which is not a variable" in cli("score", "other.csv").stderr
    assert cli("score", "absent.csv").exit_code == 2
