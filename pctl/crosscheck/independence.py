"""Conditional independence tests on a case's series, in the form that tigramite calls."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import stdtr

from pctl.crosscheck import surrogates
from pctl.crosscheck.protocol import Case, Series, Untestable
from pctl.crosscheck.regression import NEGLIGIBLE
from pctl.crosscheck.timeline import Floats

Node = tuple[int, int]
"""As in tigramite: a variable's index, and a lag that is zero or negative."""
Test = Callable[[Node, Node, list[Node]], tuple[float, float]]
"""From two nodes and the conditions to a statistic and a p-value."""

CAUSE, EFFECT = 0, 1
MOST_ROWS = {"robust": 10_000, "cmiknn": 500}


class Oracle:
    """What tigramite's algorithms need of an independence test. Each test is run once."""

    significance = "analytic"
    confidence = None

    def __init__(self, test: Test) -> None:
        self._test = test
        self._results: dict[tuple[frozenset[Node], frozenset[Node]], tuple[float, float]] = {}

    def __deepcopy__(self, memo: object) -> "Oracle":
        # tigramite copies its test, which would copy the data and forget the results.
        return self

    def set_dataframe(self, dataframe: object) -> None:
        """The test has its own data, which knows about gaps and entities."""

    def get_confidence(self, *nodes: object, **options: object) -> None:
        """No intervals are asked for."""

    def run_test(
        self, X: list[Node], Y: list[Node], Z: list[Node], alpha_or_thres: float, **_: Any
    ) -> tuple[float, float, bool]:
        pair = frozenset(X + Y)
        key = (pair, frozenset(Z) - pair)
        if key not in self._results:
            self._results[key] = self._test(X[0], Y[0], sorted(key[1]))
        value, p_value = self._results[key]
        return value, p_value, p_value <= alpha_or_thres


class Nodes:
    """The columns of a case's nodes, on common rows unless gaps make those too few."""

    def __init__(self, case: Case, variables: list[Series], expected: set[Node]) -> None:
        self._case, self._variables = case, variables
        self._index: dict[Node, int] = {}
        nodes = sorted(expected)
        try:
            rows, matrix = case.complete((variables[index], -lag) for index, lag in nodes)
        except Untestable:
            return
        if len(rows) >= 0.6 * len(case.table.rows):
            self._index = {node: column for column, node in enumerate(nodes)}
            matrix -= matrix.mean(axis=0)
            self._matrix = matrix
            self._gram = self._matrix.T @ self._matrix

    def columns(self, nodes: list[Node]) -> Floats:
        if all(node in self._index for node in nodes):
            return self._matrix[:, [self._index[node] for node in nodes]]
        matrix = self._case.complete((self._variables[index], -lag) for index, lag in nodes)[1]
        return matrix - matrix.mean(axis=0)

    def gram(self, nodes: list[Node]) -> tuple[Floats, int]:
        """Centred cross-products, and the number of rows behind them."""
        if all(node in self._index for node in nodes):
            columns = [self._index[node] for node in nodes]
            return self._gram[columns][:, columns], len(self._matrix)
        matrix = self.columns(nodes)
        return matrix.T @ matrix, len(matrix)


def partial_correlation(nodes: Nodes, seed: int) -> Test:
    """tigramite's ParCorr, read off one matrix of cross-products and not refitted for each test."""

    def test(x: Node, y: Node, given: list[Node]) -> tuple[float, float]:
        gram, rows = nodes.gram([x, y, *given])
        left = gram[:2, :2]
        if given:
            inner = gram[2:, 2:] + 1e-12 * rows * np.eye(len(given))
            left = left - gram[:2, 2:] @ np.linalg.solve(inner, gram[2:, :2])
        if left[0, 0] <= NEGLIGIBLE * gram[0, 0] or left[1, 1] <= NEGLIGIBLE * gram[1, 1]:
            return 0.0, 1.0
        value = float(left[0, 1] / np.sqrt(left[0, 0] * left[1, 1]))
        freedom = rows - 2 - len(given)
        return value, 2 * stdtr(freedom, -abs(value) * (freedom / max(1 - value**2, 1e-16)) ** 0.5)

    return test


def rank_correlation(nodes: Nodes, seed: int) -> Test:
    from tigramite.independence_tests.robust_parcorr import RobustParCorr

    library = RobustParCorr(seed=seed)

    def test(x: Node, y: Node, given: list[Node]) -> tuple[float, float]:
        matrix = nodes.columns([x, y, *given])[-MOST_ROWS["robust"] :]
        return library.run_test_raw(matrix[:, :1], matrix[:, 1:2], matrix[:, 2:] if given else None)

    return test


def nearest_neighbours(nodes: Nodes, seed: int) -> Test:
    from tigramite.independence_tests.cmiknn import CMIknn

    # tigramite's own choice of a block length fails on NumPy 2.4.
    library = CMIknn(seed=seed, knn=0.1, sig_samples=60, sig_blocklength=10, workers=1)

    def test(x: Node, y: Node, given: list[Node]) -> tuple[float, float]:
        array = nodes.columns([x, y, *given])[-MOST_ROWS["cmiknn"] :].T.copy()
        roles = np.array([0, 1] + [2] * len(given))
        value = library.get_dependence_measure(array, roles)
        _, shuffled = library.get_shuffle_significance(array, roles, value, return_null_dist=True)
        return value, surrogates.p_value(value, shuffled)

    return test


TESTS = {"parcorr": partial_correlation, "robust": rank_correlation, "cmiknn": nearest_neighbours}
