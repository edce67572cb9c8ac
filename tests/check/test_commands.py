"""`pctl check`, `pctl model`, `check` statements, and the Monty Hall example."""

import json
import runpy
from pathlib import Path

import pytest

import pctl
from tests.check.chains import knuth_yao_die

ROOT = Path(__file__).parents[2]
MONTY = runpy.run_path(str(ROOT / "examples" / "monty_hall.py"))


@pytest.fixture
def files(tmp_path):
    (tmp_path / "d.csv").write_text("a,b\n1,0\n0,1\n1,0\n0,0\n1,0\n0,1\n1,0\n0,1\n")
    pctl.write_model(knuth_yao_die(), tmp_path / "die.tra")


@pytest.mark.usefixtures("files")
class TestCommands:
    def test_a_row_on_data(self, cli):
        (row,) = json.loads(cli("check", "a ~>[1,1]>=0.8 b", "d.csv", "--format", "json").stdout)
        assert (row["probability"], row["holds"], row["support"]) == (0.75, False, 4)
        assert row["failures"] == [{"entity": None, "time": 2}]
        assert "fails at     time 2" in cli("check", "a ~>[1,1]>=0.8 b", "d.csv").stdout

    @pytest.mark.parametrize(
        ("words", "code"),
        [
            (["a ~>[1,1]>=0.8 b", "d.csv"], 0),
            (["a ~>[1,1]>=0.8 b", "d.csv", "--strict"], 1),
            (["a ~>[1,1]>=0.7 b", "d.csv", "--strict"], 0),
            (["a & b ~>[1,1]>=0.7 b", "d.csv", "--strict"], 1),
            (["P=? [ a ]", "d.csv", "--strict"], 2),
            (["P>=0.2 [ F six ]", "--model", "die.tra", "--strict"], 1),
            (["a"], 2),
            (["a", "d.csv", "--model", "die.tra"], 2),
            (["a", "d.csv", "--states"], 2),
            (["six", "--model", "die.tra", "--entity", "x"], 2),
        ],
    )
    def test_exit_codes(self, cli, words, code):
        assert cli("check", *words).exit_code == code

    def test_every_state(self, cli):
        words = 'P=? [ F "six" ]', "--model", "die.tra", "--format", "json"
        (row,) = json.loads(cli("check", *words).stdout)
        assert (row["probability"], row["holds"]) == (pytest.approx(1 / 6, abs=1e-12), None)
        rows = json.loads(cli("check", *words, "--states").stdout)
        assert [row["probability"] for row in rows[:3]] == pytest.approx([1 / 6, 0, 1 / 3])

    def test_a_learned_structure_can_be_checked(self, cli):
        assert "3 states" in cli("model", "d.csv", "-o", "m.tra").stdout
        result = cli("check", "P=? [ X b ]", "--model", "m.tra", "--format", "json")
        assert json.loads(result.stdout)[0]["probability"] == 0.75


@pytest.mark.parametrize(("switching", "wins"), [(1, 2 / 3), (0, 1 / 3)])
def test_monty_hall_on_the_structure(switching, wins):
    result = pctl.check("P=? [ F PlayerWins ]", model=MONTY["structure"](switching))
    assert result.probability == pytest.approx(wins, abs=1e-12)


def test_monty_hall_on_games_is_stored(tmp_path):
    games = MONTY["play"](MONTY["structure"](0.5), 3000)
    pctl.run(ROOT / "rules" / "monty_hall.pctl", games, db=tmp_path / "monty.db")
    checks = pctl.load(tmp_path / "monty.db").checks()
    assert checks.holds.tolist() == [True] * 5
    assert checks.low[0] < 2 / 3 < checks.high[0] < checks.low[0] + 0.06
    assert checks.low[1] < 1 / 3 < checks.high[1]


def test_the_example_writes_its_files(tmp_path, capsys):
    MONTY["main"](tmp_path)
    assert "switches wins with probability 0.666666666667" in capsys.readouterr().out
    assert pctl.check("P>0.6 [ F PlayerWins ]", model=tmp_path / "switching.tra").holds
