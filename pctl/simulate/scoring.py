"""How close found links are to a known graph, at the level of variables and without self-loops."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from pctl.errors import PctlError, did_you_mean

Edge = tuple[str, str]
EDGE_COLUMNS = ["cause", "effect", "window_start", "window_end", "p_value", "found"]
NAN = float("nan")


@dataclass(frozen=True)
class Score:
    """A ratio that has nothing to count is NaN. docs/simulation.md defines each field."""

    found: int
    true: int
    correct: float
    precision: float
    recall: float
    f1: float
    false_positive_rate: float
    shd: float
    auc: float
    exact_window: float


def read_truth(path: Path) -> pd.DataFrame:
    """An edge list: `cause`, `effect`, and optionally `lag` or `window_start` and `window_end`."""
    try:
        truth = pd.read_csv(path, dtype=str, keep_default_na=False, skipinitialspace=True)
        if "lag" in truth:
            truth = truth.assign(window_start=truth["lag"], window_end=truth["lag"])
        for column in truth.columns.intersection(["window_start", "window_end"]):
            truth[column] = pd.to_numeric(truth[column])
    except (OSError, ValueError) as error:
        raise PctlError(f"Cannot read the true graph {path}: {error}") from error
    if not {"cause", "effect"} <= set(truth):
        raise PctlError(
            f"{path} is not a list of true links.",
            hint="Give a CSV file with the columns cause and effect, and a row for each link.",
        )
    return truth


def variable_edges(relations: pd.DataFrame, found: Iterable[bool] | None = None) -> pd.DataFrame:
    """Relations between propositions as edges between their variables, one for each pair.

    `found` marks the relations that count as findings: all of them, unless given. The others
    only help to rank pairs for the AUC. A pair takes the window of its surest finding.
    """
    marks = [True] * len(relations) if found is None else found
    rows = [
        (cause, effect, row.window_start, row.window_end, row.p_value, bool(mark))
        for row, mark in zip(relations.itertuples(), marks, strict=True)
        for cause, effect in product(row.cause_variables, row.effect_variables)
    ]
    edges = pd.DataFrame(rows, columns=EDGE_COLUMNS).astype({"found": bool})
    edges = edges.sort_values(["found", "p_value"], ascending=[False, True], kind="stable")
    return edges.drop_duplicates(["cause", "effect"], ignore_index=True)


def score(edges: pd.DataFrame, truth: pd.DataFrame, variables: Collection[str]) -> Score:
    """Score edges, as `variable_edges` gives them, among all ordered pairs of `variables`."""
    true, pairs = _true_edges(truth, variables), len(variables) * (len(variables) - 1)
    edges = edges[edges["cause"] != edges["effect"]]
    windows = _windows(edges[edges["found"]])
    found = set(windows)
    correct = found & true
    exact = NAN
    if {"window_start", "window_end"} <= set(truth):
        true_windows = _windows(truth)
        exact = _ratio(sum(windows[edge] == true_windows[edge] for edge in correct), len(correct))
    shd = len({frozenset(edge) for edge in found ^ true})
    rates = _rates(len(found), len(true), len(correct), pairs)
    return Score(len(found), len(true), len(correct), *rates, shd, _auc(edges, true, pairs), exact)


def random_score(found: int, truth: pd.DataFrame, variables: Collection[str]) -> Score:
    """The exact mean score of all graphs that have `found` edges."""
    true, pairs = _true_edges(truth, variables), len(variables) * (len(variables) - 1)
    correct = _ratio(found * len(true), pairs)
    two_way = sum(edge[::-1] in true for edge in true) / 2
    one_way = len(true) - 2 * two_way
    unlinked, absent = pairs / 2 - one_way - two_way, pairs - found
    # Two variables add nothing to the distance if both directions between them are drawn right.
    matches = (
        unlinked * absent * (absent - 1) + one_way * found * absent + two_way * found * (found - 1)
    )
    shd = pairs / 2 - _ratio(matches, pairs * (pairs - 1))
    auc = 0.5 if 0 < len(true) < pairs else NAN
    return Score(
        found, len(true), correct, *_rates(found, len(true), correct, pairs), shd, auc, NAN
    )


def _true_edges(truth: pd.DataFrame, variables: Collection[str]) -> set[Edge]:
    edges = set(zip(truth["cause"], truth["effect"], strict=True))
    if unknown := sorted({name for edge in edges for name in edge}.difference(variables)):
        raise PctlError(
            f"The true graph names '{unknown[0]}', which is not a variable of the result.",
            hint=did_you_mean(unknown[0], variables) or "Check that both come from the same data.",
        )
    return {(cause, effect) for cause, effect in edges if cause != effect}


def _windows(edges: pd.DataFrame) -> dict[Edge, tuple[float, float]]:
    spans = edges.groupby(["cause", "effect"]).agg({"window_start": "min", "window_end": "max"})
    return {edge: (start, end) for edge, start, end in spans.astype(float).itertuples()}


def _rates(found: int, true: int, correct: float, pairs: int) -> tuple[float, float, float, float]:
    """Precision, recall, F1 and false positive rate. To find nothing in nothing is an F1 of 1."""
    f1 = 2 * correct / (found + true) if found + true else 1.0
    return _ratio(correct, found), _ratio(correct, true), f1, _ratio(found - correct, pairs - true)


def _auc(edges: pd.DataFrame, true: set[Edge], pairs: int) -> float:
    """The chance that a true pair has a smaller p-value than a false one. Ties count half."""
    p_values = edges["p_value"].astype(float).fillna(np.inf).to_numpy()
    listed = zip(edges["cause"], edges["effect"], strict=True)
    is_true = np.array([edge in true for edge in listed], bool)
    hits, misses = np.full(len(true), np.inf), np.full(pairs - len(true), np.inf)
    hits[: is_true.sum()] = p_values[is_true]
    misses[: (~is_true).sum()] = np.sort(p_values[~is_true])
    ahead = np.searchsorted(misses, hits, "left") + np.searchsorted(misses, hits, "right")
    return 1 - _ratio(int(ahead.sum()) / 2, len(hits) * len(misses))


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else NAN
