"""Scores against a worked example, scikit-learn, and the mean over every possible graph."""

from dataclasses import asdict
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from pctl.errors import PctlError
from pctl.simulate.scoring import EDGE_COLUMNS, random_score, read_truth, score, variable_edges

NAMES = list("abcd")
TRUTH = pd.DataFrame(
    [("a", "b", 1, 2), ("b", "a", 1, 1), ("b", "c", 3, 3), ("c", "d", 1, 1), ("d", "d", 1, 1)],
    columns=EDGE_COLUMNS[:4],
)


def edges(pairs):
    return pd.DataFrame([(*pair, 1, 2, 0.0, True) for pair in pairs], columns=EDGE_COLUMNS)


def test_a_worked_example():
    result = score(edges(["ab", "bc", "dc", "aa"]), TRUTH, NAMES)
    assert asdict(result) == pytest.approx(
        {
            "found": 3,
            "true": 4,
            "correct": 2,
            "precision": 2 / 3,
            "recall": 1 / 2,
            "f1": 4 / 7,
            "false_positive_rate": 1 / 8,
            "shd": 2,
            "auc": (1 / 2 + 7 / 8) / 2,
            "exact_window": 1 / 2,
        }
    )


@pytest.mark.parametrize("seed", range(5))
def test_auc_equals_scikit_learns(seed):
    every = edges(permutations(NAMES, 2))
    every["p_value"] = np.random.default_rng(seed).integers(0, 5, len(every)) / 4
    labels = (every["cause"] + every["effect"]).isin(TRUTH["cause"] + TRUTH["effect"])
    stored = every[every["p_value"] < 1]
    assert score(stored, TRUTH, NAMES).auc == pytest.approx(
        roc_auc_score(labels, -every["p_value"])
    )


def test_the_random_score_is_the_mean_over_all_graphs():
    graphs = combinations(permutations(NAMES, 2), 2)
    mean = pd.DataFrame(asdict(score(edges(graph), TRUTH, NAMES)) for graph in graphs).mean()
    exact = pd.Series(asdict(random_score(2, TRUTH, NAMES)))
    assert exact.drop("exact_window").to_dict() == pytest.approx(
        mean.drop("exact_window").to_dict()
    )


def test_relations_become_one_edge_for_each_pair_of_variables():
    relations = pd.DataFrame(
        [(["a"], ["c"], 5, 5, 0.001), (["a", "b"], ["c"], 1, 2, 0.01), (["a"], ["c"], 3, 3, 0.02)],
        columns=["cause_variables", "effect_variables", *EDGE_COLUMNS[2:5]],
    )
    assert variable_edges(relations, [False, True, True]).to_numpy().tolist() == [
        ["a", "c", 1, 2, 0.01, True],
        ["b", "c", 1, 2, 0.01, True],
    ]
    assert score(variable_edges(relations[:0]), TRUTH, NAMES).f1 == 0
    assert score(variable_edges(relations[:0]), TRUTH[:0], NAMES).f1 == 1


def test_truth_files_keep_names_as_text(tmp_path):
    (tmp_path / "truth.csv").write_text("cause,effect,lag\n01,NA,1\n01,NA,2\n")
    truth = read_truth(tmp_path / "truth.csv")
    assert score(edges([("01", "NA")]), truth, ["01", "NA"]).exact_window == 1
    with pytest.raises(PctlError, match="'NA', which is not a variable"):
        score(edges([]), truth, ["01", "02"])


@pytest.mark.parametrize("text", ["", "from,to\na,b\n", "cause,effect,lag\na,b,soon\n"])
def test_bad_truth_files_are_refused(tmp_path, text):
    (tmp_path / "truth.csv").write_text(text)
    with pytest.raises(PctlError, match=r"truth\.csv"):
        read_truth(tmp_path / "truth.csv")
