"""PRISM's and Storm's explicit files."""

import networkx as nx
import numpy as np
import pytest

from pctl.api.checking import check
from pctl.errors import PctlError
from pctl.logic.kripke.files import read_model, write_model
from pctl.logic.kripke.structure import Kripke
from tests.check import chains

PRISM = {
    "tra": "# Transitions\n3 5\n0 0 0.333333\n0 1 0.333333 go\n\n0 2 0.333333\n1 1 1\n2 2 1\n",
    "lab": '# Labels\n0="init" 1="deadlock" 2="goal"\n0: 0\n2: 2\n',
    "sta": "# States\n(s,up)\n0:(0,false)\n1:(-1,true)\n2:(7,true)\n",
}
STORM = {
    "tra": "dtmc\n0 0 1\n1 0 0.25\n1 2 0.75\n2 2 1\n",
    "lab": "#DECLARATION\ninit goal\n#END\n1 init\n2 goal\n",
}


def written(folder, files):
    for suffix, text in files.items():
        (folder / f"m.{suffix}").write_text(text)
    return folder / "m.tra"


def test_prism_files(tmp_path):
    path = written(tmp_path, PRISM)
    assert check('P=? [ F "goal" ]', model=path).probability == pytest.approx(0.5, abs=1e-15)
    assert check("P=? [ X up & s < 0 ]", model=path).probability == pytest.approx(1 / 3)


def test_storm_files_with_another_initial_state(tmp_path):
    assert check('P=? [ F "goal" ]', model=written(tmp_path, STORM)).probability == 0.75


@pytest.mark.parametrize(
    ("files", "suffix", "old", "new", "message"),
    [
        (PRISM, "tra", "1 1 1", "1 1 0.9", "line 7: The probabilities out of state 1 sum to 0.9"),
        (PRISM, "tra", "0 2 0.3", "0 3 0.3", "line 6: The state 3 is out of range"),
        (PRISM, "tra", "2 2 1", "-2 2 1", "line 8: The state -2 is out of range"),
        (PRISM, "tra", "1 1 1\n", "", "line 7: State 1 has no transitions"),
        (PRISM, "tra", "2 2 1\n", "", "line 7: State 2 has no transitions"),
        (PRISM, "tra", "1 1 1", "1 1 one", "line 7: Cannot read '1 1 one'"),
        (PRISM, "tra", "1 1 1", "1 1", "line 7: Cannot read"),
        (PRISM, "tra", "1 1 1", "1 1 nan", "line 7: The probability nan"),
        (PRISM, "tra", "3 5", "3 6", "line 2: The header promises 6"),
        (PRISM, "tra", "3 5", "3 4 5", "line 2: Expected `dtmc`"),
        (PRISM, "lab", "2: 2", "2: 3", "line 4: The label 3 is not declared"),
        (PRISM, "lab", "2: 2", "9: 2", "line 4: The state 9 is out of range"),
        (PRISM, "sta", "(7,true)", "(7)", "line 5: Expected a number"),
        (STORM, "tra", "1 2 0.75", "1 9 0.75", "line 4: The state 9 is out of range"),
        (STORM, "tra", "0.75", "0.8", "line 3: The probabilities out of state 1 sum to 1.05"),
        (STORM, "tra", STORM["tra"], "dtmc\n", "line 1: No transitions"),
        (STORM, "lab", "2 goal", "2 gaol", "line 5: The label gaol is not declared"),
        (STORM, "lab", "#END\n", "", "line 1: #DECLARATION has no #END"),
    ],
)
def test_a_fault_is_reported_with_its_file_and_line(tmp_path, files, suffix, old, new, message):
    with pytest.raises(PctlError, match=f"m.{suffix}, {message}"):
        read_model(written(tmp_path, files | {suffix: files[suffix].replace(old, new)}))


def test_a_missing_label_file_is_named(tmp_path):
    with pytest.raises(PctlError, match=r"Cannot read .*m\.lab"):
        read_model(written(tmp_path, {"tra": STORM["tra"]}))


@pytest.mark.parametrize("storm", [False, True])
def test_what_is_written_reads_back(tmp_path, storm):
    model, _ = chains.shuffled(chains.random_sparse(200))
    write_model(model, tmp_path / "m.tra", storm=storm)
    again = read_model(tmp_path / "m.tra")
    assert abs(again.transitions - model.transitions).max() < 1e-15
    assert all(np.array_equal(again.labels[name], model.labels[name]) for name in model.labels)


def test_variables_are_written_too(tmp_path):
    write_model(read_model(written(tmp_path, PRISM)), tmp_path / "copy.tra")
    assert (tmp_path / "copy.sta").read_text() == PRISM["sta"].removeprefix("# States\n")


def test_labels_that_prism_cannot_spell_are_still_found(tmp_path):
    labels = {"temp.high": [0], "x > 1": [1], "x > -1": [0, 1], "温度": [1]}
    write_model(Kripke([[0, 1], [0, 1]], labels), tmp_path / "m.tra")
    assert '"temp_high" 3="x_gt_1"' in (tmp_path / "m.lab").read_text()
    formula = "temp.high & x > -1 & !(x > 1) & P>=1 [ X `温度` ]"
    assert check(formula, model=tmp_path / "m.tra").holds
    with pytest.raises(PctlError, match="both be written as a_b"):
        write_model(Kripke([[1]], {"a.b": [], "a b": []}), tmp_path / "m.tra")


def test_graphs(tmp_path):
    model = Kripke([[0.25, 0.75], [0, 1]], {'say "<hi>"': [1]})
    graph = nx.read_graphml(*write_model(model, tmp_path / "m.graphml"))
    assert graph.edges["0", "1"]["probability"] == 0.75
    assert graph.nodes["1"]["labels"] == 'say "<hi>"'
    dot = write_model(model, tmp_path / "m.dot")[0].read_text()
    assert r'1 [label="1\nsay \"<hi>\""];' in dot
    assert '0 -> 1 [label="0.75"];' in dot
